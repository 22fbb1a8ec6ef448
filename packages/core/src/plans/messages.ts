import { ToolError } from '../errors.ts';
import { storable } from '../text/printable.ts';
import { formatCount, formatDuration } from '../text/quantities.ts';
import type { Plan } from './plan.ts';
import { forPeople } from './wording.ts';

const LONGEST_QUOTED_RESULT = 4000;

/** How long a plan has left. */
export function timeLeft({ expiresAt }: Pick<Plan, 'expiresAt'>): string {
  return formatDuration(expiresAt - Date.now());
}

/** The refusal for an id that names no plan of this user's. */
export function unknownPlan(id: string): ToolError {
  return new ToolError(
    `There is no plan ${JSON.stringify(id)}. It may have expired: call again without \`plan\` to make a new one.`,
    { status: 'unknown_plan' },
  );
}

/** Why a plan can no longer run, for its caller, if it cannot. */
export function unusableReason({
  id,
  status,
  result,
  partial,
  expiresAt,
  shown,
}: Plan): ToolError | undefined {
  const refusal = (text: string, as: string = status): ToolError =>
    new ToolError(`Plan ${id} ${text}`, { status: as, plan: id });
  const quoted = result ? `\n${storable(result, LONGEST_QUOTED_RESULT)}\n` : '';
  switch (status) {
    case 'succeeded':
    case 'failed': {
      const ended = partial && status === 'succeeded' ? 'was partly done,' : status;
      return refusal(
        `was already used, and a plan runs once. It ${ended} with: ${quoted.trimStart()}`,
        'already_used',
      );
    }
    case 'running':
    case 'interrupted':
      return refusal(`was already started, and a plan runs once.${quoted}`, 'already_used');
    case 'declined':
    case 'rejected':
    case 'withdrawn':
      return refusal(`was ${status}. Do not try again unless the user asks.${quoted}`);
    case 'merged':
      return refusal('gave way to an identical plan that was already waiting.', 'refused');
    case 'draft':
      return refusal('is still being made by another copy of this call.', 'refused');
    default: {
      if (status !== 'expired' && expiresAt > Date.now()) return undefined;
      const again = `Call again${shown.repeats ? '' : ' without `plan`'} to make a new one.`;
      return refusal(['has expired.', result, again].filter(Boolean).join(' '), 'expired');
    }
  }
}

/** Why a transition found a plan in another status than it expected. */
export function lostRace(id: string, plan: Plan | undefined): ToolError {
  if (!plan) return unknownPlan(id);
  return (
    unusableReason(plan) ??
    new ToolError(`Plan ${id} is now ${plan.status}. To go on, ${nextCall(plan)}.`, {
      status: plan.status,
      plan: id,
    })
  );
}

/** The call that runs a plan, or fetches its result. */
export function nextCall({ id, tool, shown }: Plan): string {
  return shown.repeats
    ? `call ${tool} again with exactly the same arguments`
    : `call ${tool} with plan: "${id}"`;
}

/** For whoever approves: what approving a plan does. */
export function effectOfApproval({ terms }: Plan): string {
  return terms?.starts
    ? 'Approving starts it at once, if its server is running.'
    : 'Approving does not start it: it runs when the agent calls again.';
}

/** For whoever has approved: what happens next. */
export function afterApproval(plan: Plan): string {
  const lapses = `The approval lapses in ${timeLeft(plan)}.`;
  if (plan.held) return `It has not started. ${forPeople(plan.held)} ${lapses}`;
  return plan.terms?.starts
    ? `It starts by itself, as soon as its server is running with the options that it had. ${lapses}`
    : `Nothing has run yet. Tell the agent that plan ${plan.id} is approved. ${lapses}`;
}

/** For an approver: why a plan can no longer be decided on. */
export function alreadyDecided({ id, status, approval, result }: Plan): string {
  if (status === 'rejected') return `Plan ${id} has already been rejected. ${result ?? ''}`.trim();
  if (status === 'declined') return `Plan ${id} was declined in its caller's client.`;
  if (status === 'withdrawn') return `Plan ${id} was withdrawn. ${result ?? ''}`.trim();
  if (status === 'expired') return `Plan ${id} has expired. ${result ?? ''}`.trim();
  const since = status === 'approved' ? '' : status === 'running' ? ', and is running' : ', and has run';
  return `Plan ${id} is already approved${approval ? ` by ${approval.by}` : ''}${since}.`;
}

/** What an approver left out, with the first few of those items. */
export function leftOutNote({ leftOut, count }: Plan, labels: readonly string[]): string {
  const more = leftOut.length > labels.length ? `, and ${leftOut.length - labels.length} more` : '';
  return `The approver left out ${leftOut.length} of ${formatCount(count, 'item')}, which stayed untouched: ${labels.join(', ')}${more}.`;
}

/** A refusal, saying that nothing changed. An author's own message may have said so already. */
export function asUnchanged({ message, outcome }: ToolError): ToolError {
  const used = outcome?.status === 'already_used';
  const note = used ? 'Nothing changed this time.' : 'Nothing changed.';
  const said = !used && /\bnothing (was )?changed\b/i.test(message);
  return new ToolError(said ? message : `${message}${message.endsWith('\n') ? '' : ' '}${note}`, {
    status: 'refused',
    ...outcome,
  });
}
