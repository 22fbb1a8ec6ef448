import { formatCount, printable, shorten, ToolError } from '@askfirst/core';
import {
  accountName,
  afterApproval,
  confirmationForm,
  loadDeciding,
  needsBrowser,
  originOf,
  type Plan,
  rememberChoices,
  repeatedRejection,
  type Sourced,
  timeLeft,
} from '@askfirst/core/runtime';
import { drawChoice, drawForm } from '../client/draw.ts';
import { atTerminal, print } from '../output.ts';
import type { CommandCall } from './command.ts';
import { exitAfter, noneFound, originCells, printList, type Servers, withServers } from './servers.ts';
import { showPlan } from './show-plan.ts';

const headOf = ({ shown }: Plan): string => shorten(shown.question.split('\n')[0] ?? '', 72);

function asJson({
  id,
  tool,
  owner,
  session,
  shown,
  count,
  terms,
  reason,
  createdAt,
  expiresAt,
}: Plan): object {
  const [created, expires] = [createdAt, expiresAt].map((time) => new Date(time).toISOString());
  const { args, question: message, facts, warnings } = shown;
  const startsOnApproval = terms?.starts !== undefined;
  return {
    id,
    tool,
    user: owner,
    session,
    args,
    items: count,
    message,
    facts,
    warnings,
    reason,
    created,
    expires,
    startsOnApproval,
  };
}

/** `approvals` */
export function listWaiting(call: CommandCall): Promise<number> {
  return withServers(call, async (servers) => {
    const { waitingIn, placeOfPlan } = await loadDeciding();
    const { found, problems } = await waitingIn(servers);
    const listed = await Promise.all(
      found.map(async ({ source, plan }) => ({ plan, origin: await originOf(source, plan.session) })),
    );
    const header = ['ID', ...originCells(servers), 'TOOL', 'ASKED BY', 'EXPIRES IN', 'QUESTION', 'WHERE'];
    const rows = listed.map(({ plan, origin }) => [
      plan.id,
      ...originCells(servers, origin),
      plan.tool,
      plan.owner,
      timeLeft(plan),
      headOf(plan),
      shorten(placeOfPlan(plan), 80),
    ]);
    const together = rows.length > 1 ? `, or several together with: ${servers.command} approve --all` : '';
    const json = listed.map(({ plan, origin }) => ({ ...asJson(plan), ...origin }));
    const next = `See one in full with: ${servers.command} approve ID${together}`;
    return printList(call, { json, header, rows, none: 'No plan is waiting.', next }, problems);
  });
}

/** A plan that waits or was approved. Any other id is a `ToolError` that says why. */
export async function undecided(servers: Servers, id: string): Promise<Sourced> {
  const { Approvals, planIn, writable } = await loadDeciding();
  const source = (await planIn(servers, id))?.source;
  if (!source)
    throw new ToolError(
      `No plan ${JSON.stringify(id)} is waiting. \`${servers.command} approvals\` lists those that are.`,
    );
  return { source, plan: await new Approvals(writable(source)).find(id) };
}

export function checkTerminal(): void {
  if (!atTerminal())
    throw new ToolError(
      'Approving needs a terminal, so that a person sees the plan. Run this command in one. Nothing changed.',
    );
}

/** The plans that wait, of which there is at least one. */
export async function allWaiting(servers: Servers): Promise<Sourced[]> {
  const { found, problems } = await (await loadDeciding()).waitingIn(servers);
  exitAfter(problems);
  if (found.length === 0) throw new ToolError(noneFound('No plan is waiting.', problems));
  return found;
}

async function chosen(servers: Servers): Promise<Sourced | undefined> {
  const waiting = await allWaiting(servers);
  checkTerminal();
  const { placeOfPlan } = await loadDeciding();
  const labelOf = ({ source, plan }: Sourced): string =>
    printable(
      `${servers.areMany ? `${source.services.name}: ` : ''}${headOf(plan)}  ${shorten(placeOfPlan(plan), 60)}`,
    );
  return waiting.length === 1 ? waiting[0] : drawChoice('Which plan?', waiting, labelOf);
}

async function approveOne({ command, areMany }: Servers, found: Sourced): Promise<number> {
  const { Approvals, asShown, writable } = await loadDeciding();
  const services = writable(found.source);
  const approvals = new Approvals(services);
  const plan = await asShown(found);
  if (plan.status === 'approved') {
    print(`Plan ${plan.id} is already approved. ${afterApproval(plan)}`);
    return 0;
  }
  if (plan.terms?.approverGroup !== undefined) {
    throw new ToolError(
      `A member of ${plan.terms.approverGroup} must sign in to the HTTP server and approve this plan at /approvals/${plan.id}. Nothing changed.`,
    );
  }
  if (needsBrowser(plan.terms)) {
    throw new ToolError(
      `Plan ${plan.id} must be approved in a browser${plan.terms?.secondPerson ? ', by a second person' : ''}. ` +
        `Open its link, or run \`${command} ${areMany ? 'inbox' : 'approvals --serve'}\`. Nothing changed.`,
    );
  }
  checkTerminal();
  const origin = areMany ? await originOf(found.source, plan.session) : undefined;
  await showPlan(plan, approvals.items(plan), await repeatedRejection(services.store, plan), origin);
  const unticked = `Less the ${formatCount(plan.leftOut.length, 'unticked item')} named above.`;
  const choices = rememberChoices(plan, plan.terms);
  const form = confirmationForm(plan.terms?.needsReason === true, plan.reason, choices);
  const { content } = await drawForm(
    plan.leftOut.length > 0 ? `${plan.shown.question}\n${unticked}` : plan.shown.question,
    // `once` is the way to leave `remember` out.
    { ...form, required: Object.keys(form.properties) },
  );
  if (content?.confirm !== true) {
    print(`Not approved. The plan still waits; \`${command} reject ${plan.id}\` ends it.`);
    return 1;
  }
  const reason = typeof content.reason === 'string' ? content.reason : undefined;
  const { remember = 'once' } = content;
  const approved = await approvals.approve(plan, { via: 'terminal', by: accountName(), reason, remember });
  print(`Approved. ${afterApproval(approved)}`);
  if (remember !== 'once')
    print(`It is remembered for the session that asked. \`${command} grants\` lists the grant.`);
  return 0;
}

/** `approve [ID]` */
export function approve(call: CommandCall): Promise<number> {
  return withServers(call, async (servers) => {
    const [id] = call.words;
    const found = id === undefined ? await chosen(servers) : await undecided(servers, id);
    if (found) return approveOne(servers, found);
    print('Nothing was approved.');
    return 1;
  });
}

/** `reject ID` */
export function reject(call: CommandCall): Promise<number> {
  return withServers(call, async (servers) => {
    const { source, plan } = await undecided(servers, call.words[0] ?? '');
    const reason = call.flags.reason as string | undefined;
    await new (await loadDeciding()).Approvals(source.services).reject(plan, {
      via: 'terminal',
      by: accountName(),
      reason,
    });
    print(`Rejected. Plan ${plan.id}${servers.areMany ? ` of ${source.services.name}` : ''} will not run.`);
    return 0;
  });
}
