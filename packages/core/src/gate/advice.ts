import type { Outcome } from '../define/middleware.ts';
import { nextCall, timeLeft } from '../plans/messages.ts';
import type { Plan } from '../plans/plan.ts';
import type { PlanServices } from '../plans/services.ts';
import { needsBrowser, type Terms } from '../plans/terms.ts';
import { describeType } from '../schema/json-schema.ts';
import type { GatedCall } from './call.ts';

/** The review's own arguments, which a model can supply in place of an answer. */
function argumentAdvice({ tool }: GatedCall, { unreviewed }: Terms): string {
  const open = unreviewed ? (tool.action.steps?.ownArgs ?? []) : [];
  if (open.length === 0) return '';
  const named = open.map((name) => `\`${name}\` (${describeType(tool.args.schema.properties[name] ?? {})})`);
  return `\nA question went unanswered, which ${named.join(' and ')} can settle. Pass what the user said, and do not guess.`;
}

/** Who can approve a plan and where, with its link if it has one. */
async function waysToApprove(
  services: PlanServices,
  { id, owner }: Plan,
  terms: Terms,
): Promise<{ advice: string; link: string | undefined }> {
  const { name, transport } = services;
  // The server's paths and database are no business of a remote caller.
  const launcher = transport === 'http' ? undefined : services.launcher;
  const command = (words: string): string =>
    `\`${name} ${words}\` in ${transport === 'http' ? 'a terminal on the server' : 'their own terminal'}` +
    (launcher ? ` (here that is: ${launcher} ${words})` : '');
  const operator = transport === 'http' ? 'An operator' : 'The user';
  const staffed = await services.hasApprover(owner, terms);
  // A listener would end with a terminal client that does not wait, before anyone could follow its link.
  const inbox = services.personalInbox();
  const lasts = transport !== 'cli' || terms.starts === 'task' || inbox?.isRunning;
  const link = (staffed || needsBrowser(terms)) && lasts ? await services.linkTo(id) : undefined;
  const isDown = inbox && !inbox.isRunning && link?.startsWith(inbox.url);
  const at = `${isDown ? 'the inbox that `askfirst inbox` starts, at ' : ''}${link}`;
  if (!needsBrowser(terms)) {
    const page = link ? ` Or an approver can sign in at ${at}\n` : ' ';
    return {
      link,
      advice: `${operator} can run ${command(`approve ${id}`)}.${page}Do not ${link ? 'do either' : 'run it'} for them.`,
    };
  }
  const member = terms.approverGroup === undefined ? undefined : `A member of ${terms.approverGroup}`;
  const who = terms.secondPerson ? `${member ?? 'An approver'} other than ${owner}` : (member ?? 'The user');
  const where = link ? `at ${at}` : `on the page that this serves: ${command('approvals --serve')}.`;
  // A token can name its user anything, and this goes into an operator's shell.
  const spelled = terms.browser === 'caller' && /^\w[\w@.+-]*$/.test(owner) ? owner : 'NAME';
  const binding = terms.secondPerson ? `, and \`${name} approver bind NAME CALLER\`` : '';
  const adding = command(`approver add ${spelled}`) + binding;
  const setUp = staffed ? '' : `No such approver is set up yet. ${operator} can run ${adding}. `;
  return { link, advice: `${who} must sign in and approve it ${where}\n${setUp}Do not do that for them.` };
}

function whyWaiting({ operator }: PlanServices, terms: Terms, lapsed: boolean): string {
  if (lapsed) return 'the question or its terms have changed since it was approved';
  if (terms.secondPerson) return 'this needs a second person';
  if (terms.approverGroup !== undefined) return `this needs a member of ${terms.approverGroup}`;
  if (terms.browser) return 'this server takes confirmations in a browser';
  return operator.approveIn === 'terminal'
    ? 'this server takes confirmations in a terminal'
    : 'no confirmation came back';
}

/** Tells the caller of a waiting plan what to do about it. */
export async function waitingOutcome(
  bound: GatedCall,
  plan: Plan,
  terms: Terms,
  lapsed: boolean,
): Promise<Outcome> {
  const { advice, link } = await waysToApprove(bound.services, plan, terms);
  const result = bound.round.peer.offers('tasks')
    ? 'this task has its result'
    : `${nextCall(plan)} to get its result`;
  const then = terms.starts
    ? `It starts when they approve. Then ${result}`
    : `Once they have, ${nextCall(plan)} to run it`;
  const message =
    `Nothing changed: ${whyWaiting(bound.services, terms, lapsed)}, so plan ${plan.id} waits for approval.\n` +
    `${terms.message}\n${advice} ${then}. It expires in ${timeLeft(plan)}.${argumentAdvice(bound, terms)}`;
  return { status: 'waiting', plan: plan.id, message, url: link };
}
