import { elicit, formQuestion } from '../ask/forms.ts';
import { askLink } from '../ask/links.ts';
import { reachOf, rememberChoices } from '../plans/grants.ts';
import type { Plan } from '../plans/plan.ts';
import type { Terms } from '../plans/terms.ts';
import type { Proposal } from '../plans/waiting.ts';
import { isRecord } from '../text/json.ts';
import type { Clearance, GatedCall } from './call.ts';
import { confirmationForm } from './confirmation.ts';

/** The key of the link question, in a call's journal. */
const LINK_KEY = 'approval';

/** Puts the confirmation to the caller as a form. */
export async function askInForm(
  { round, services }: GatedCall,
  { plan, reason }: Proposal,
  terms: Terms,
): Promise<Pick<Clearance, 'approval' | 'remember'> | 'declined' | 'unanswered'> {
  const choices = rememberChoices(plan, terms);
  const hide = await services.audit.masks.forApprovers();
  const unsaid = terms.warnings
    ?.filter((warning) => !terms.message.includes(warning))
    .map((warning) => hide(warning));
  const form = confirmationForm(terms.needsReason === true, reason, choices, unsaid);
  const question = formQuestion(round, hide(terms.message), form, {
    key: 'confirmation',
    kind: 'confirmation',
    boundTo: `${plan.id}:${plan.digest}`,
  });
  const reaction = await elicit(round, question, round.keyFor(question));
  const content = reaction.action === 'accept' && isRecord(reaction.content) ? reaction.content : {};
  if (reaction.action === 'decline' || content.confirm === false) return 'declined';
  const typed = typeof content.reason === 'string' ? content.reason.trim() : '';
  // Some clients accept with nothing filled in. That is no yes, and no person's no either.
  if (content.confirm !== true || (terms.needsReason && !typed)) return 'unanswered';
  const approval = { via: services.answeredVia(), by: plan.owner, reason: typed || undefined };
  return { approval, remember: reachOf(choices, content.remember) };
}

/** The link to a plan's page, if the client can show it and someone could approve there. */
export async function sendableLink(
  { round, services }: GatedCall,
  plan: Plan,
  terms: Terms,
): Promise<string | undefined> {
  const sendable = round.peer.offers('links') && (await services.hasApprover(plan.owner, terms));
  return sendable ? services.linkTo(plan.id) : undefined;
}

/** Whether this call has sent its link, and had an answer. */
export function hasSentLink({ round }: GatedCall): boolean {
  return round.journal.answers[LINK_KEY] !== undefined;
}

/**
 * Sends the caller to the plan's page, and returns when it has been decided there or the wait is over.
 * The client's answer decides nothing: opening a link is no approval, and some clients decline every link unseen.
 */
export async function askByLink(
  { round, services }: GatedCall,
  id: string,
  message: string,
  link: string,
): Promise<void> {
  const completed = async (): Promise<boolean> => (await services.plans.find(id))?.status !== 'waiting';
  const hide = await services.audit.masks.forApprovers();
  await askLink(round, hide(message), link, { key: LINK_KEY, completed }, 'confirmation');
}
