import type { Approval, ConfirmationTerms } from '../define/steps.ts';
import { foldName } from '../text/names.ts';

/** What it takes to approve a plan, and what approving does: the author's confirmation, with what core adds. */
export interface Terms extends ConfirmationTerms {
  /** It must be approved in a browser: by the `caller` where a token says who that is, else by `anyone`. */
  readonly browser?: 'caller' | 'anyone' | undefined;
  /** A question of the review went unanswered, so no later waiver or standing consent covers the plan. */
  readonly unreviewed?: true | undefined;
  /** Approval starts it: because of `--run-on-approval`, or because a client follows it as a task. */
  readonly starts?: 'flag' | 'task' | undefined;
}

/** Someone who decides on a plan. Only an approver who signed in through the issuer has `groups`. */
export interface Decider extends Pick<Approval, 'via' | 'by'> {
  readonly groups?: readonly string[] | undefined;
  /** The names under which they call the server. Without these, nothing shows that they are not the caller. */
  readonly callers?: readonly string[] | undefined;
}

/** Whether no form and no terminal can approve under these terms. */
export function needsBrowser(terms: Terms | undefined): boolean {
  return terms?.secondPerson === true || terms?.browser !== undefined || terms?.approverGroup !== undefined;
}

/** Why this person may not reject the plan of `owner`, if they may not. A terminal is the operator's own. */
export function whyNotRejecter(
  terms: Terms | undefined,
  owner: string,
  { via, by, callers = [by] }: Decider,
): string | undefined {
  return via === 'browser' && terms?.browser === 'caller' && !callers.includes(owner)
    ? `Only ${owner}, who made the call, may decide on this plan.`
    : undefined;
}

/** Why this person may not approve the plan of `owner` in this way, if they may not. */
export function whyNotApprover(
  terms: Terms | undefined,
  owner: string,
  decider: Decider,
): string | undefined {
  const { by, callers } = decider;
  if (needsBrowser(terms) && decider.via !== 'browser')
    return `This plan must be approved in a browser${terms?.secondPerson ? ', by a second person' : ''}.`;
  if (terms?.approverGroup !== undefined && !decider.groups?.includes(terms.approverGroup))
    return `Only a member of ${terms.approverGroup}, signed in through the issuer, may approve this plan.`;
  if (terms?.secondPerson && [by, ...(callers ?? [])].some((name) => foldName(name) === foldName(owner)))
    return `This plan needs a second person: ${owner} asked for it, so another approver must approve it.`;
  if (terms?.secondPerson && !callers)
    return (
      `This plan needs a second person, and the server cannot tell whether ${by} is ${owner}, who asked for it. ` +
      `An operator can bind ${by} to every name that their tokens give them, with the server's command: approver bind NAME CALLER...`
    );
  return whyNotRejecter(terms, owner, decider);
}
