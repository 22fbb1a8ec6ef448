import type { Approval, ConfirmationTerms } from '../define/steps.ts';
import type { Plan } from '../plans/plan.ts';
import type { Operator } from '../plans/services.ts';
import { type Terms, whyNotApprover } from '../plans/terms.ts';
import { printableLines } from '../text/printable.ts';

/** What a tool's `.confirm()` said. A waiver comes with the question to ask if it cannot be used. */
export interface Worded extends ConfirmationTerms {
  readonly waive?: string | undefined;
}

/** What is known of the call. */
export interface CallFacts {
  readonly authenticated: boolean;
  readonly reason: string | undefined;
  /** A question of the review went unanswered. Going ahead unasked would then be a guess. */
  readonly unreviewed: boolean;
  /** The client can follow a waiting plan as a task. */
  readonly followsTasks: boolean;
}

/** What a plan needs next. */
export type Decision =
  | { readonly action: 'run'; readonly approval: Approval; readonly terms: Terms }
  | { readonly action: 'form' | 'link' | 'wait'; readonly terms: Terms }
  | { readonly action: 'refuse'; readonly status: string; readonly message: string };

type Known = Pick<Plan, 'owner' | 'terms' | 'approval' | 'leftOut'>;

function termsFor(
  plan: Known,
  { waive: _waive, ...worded }: Worded,
  call: CallFacts,
  operator: Operator,
): Terms {
  const namesApprover = worded.secondPerson || worded.approverGroup !== undefined;
  const inBrowser = operator.approveIn === 'browser' && !namesApprover;
  // Whoever has approved was told what would happen, and a task that follows the plan must not lose it.
  const starts = plan.approval
    ? plan.terms?.starts
    : call.followsTasks
      ? 'task'
      : (plan.terms?.starts ?? (operator.runOnApproval ? 'flag' : undefined));
  return {
    ...worded,
    message: printableLines(worded.message),
    ...(inBrowser && { browser: call.authenticated ? 'caller' : 'anyone' }),
    ...(call.unreviewed && { unreviewed: true }),
    ...(starts && { starts }),
  };
}

/** Since an approval was given, the question may have changed or its terms become stricter. */
function stillCovers({ owner, terms: seen, approval, leftOut }: Known, terms: Terms): boolean {
  if (!approval || terms.message !== seen?.message || (terms.needsReason && !approval.reason)) return false;
  if (leftOut.length > 0 && !terms.selectable) return false;
  const same = Bun.deepEquals([terms.facts, terms.warnings], [seen.facts, seen.warnings]);
  return same && !whyNotApprover(terms, owner, approval);
}

function refuse(message: string, status = 'refused'): Decision {
  return { action: 'refuse', status, message };
}

/** Decides whether a plan may run, and if not, who must be asked. It reads and changes nothing. */
export function decide(plan: Known, worded: Worded, call: CallFacts, operator: Operator): Decision {
  const { owner, approval } = plan;
  const { reason } = call;
  if (worded.waive !== undefined && !call.unreviewed)
    return {
      action: 'run',
      approval: approval ?? { via: 'waived', by: owner, reason },
      terms: { message: worded.waive },
    };
  const terms = termsFor(plan, worded, call, operator);
  if (terms.secondPerson && !call.authenticated) {
    return refuse(
      'This needs the approval of a second person, which only a server on HTTP with authentication can collect.',
    );
  }
  if (terms.approverGroup !== undefined && !operator.singleSignOn) {
    return refuse(
      `This needs the approval of a member of ${terms.approverGroup}, which only a server on HTTP whose approvers sign in through an OpenID Connect issuer can collect.`,
    );
  }
  if (approval)
    return stillCovers(plan, terms) ? { action: 'run', approval, terms } : { action: 'wait', terms };
  if (terms.secondPerson || terms.approverGroup !== undefined) return { action: 'wait', terms };
  if (terms.browser) return { action: 'link', terms };
  // A form cannot name what stays, so the page or a terminal has to.
  if (plan.leftOut.length > 0) return { action: 'wait', terms };
  if (!operator.unattended) return { action: operator.approveIn === 'terminal' ? 'wait' : 'form', terms };
  if (call.unreviewed || terms.unattended === false) return { action: 'wait', terms };
  return reason
    ? { action: 'run', approval: { via: 'unattended', by: owner, reason }, terms }
    : refuse(
        'This change needs a `reason`, for the audit trail. Call again with one that says why.',
        'reason_required',
      );
}
