import { formatCount, printable, shorten, ToolError } from '@askfirst/core';
import {
  accountName,
  afterApproval,
  confirmationForm,
  loadDeciding,
  originOf,
  repeatedRejection,
  type Sourced,
  type Step,
} from '@askfirst/core/runtime';
import { drawChoice, drawForm, drawTicks } from '../client/draw.ts';
import { print, warn } from '../output.ts';
import { allWaiting, checkTerminal, undecided } from './approvals.ts';
import type { CommandCall } from './command.ts';
import { type Servers, withServers } from './servers.ts';
import { showPlan } from './show-plan.ts';

/** The waiting plans of the session of plan `id`, or of the one that the person picks. */
async function batchOf(servers: Servers, id: string | undefined): Promise<readonly Sourced[] | undefined> {
  const named = id === undefined ? undefined : await undecided(servers, id);
  const waiting = await allWaiting(servers);
  checkTerminal();
  const keyOf = ({ source, plan }: Sourced): string => `${source.services.name} ${plan.session}`;
  const sessions = Map.groupBy(waiting, keyOf);
  if (named) return sessions.get(keyOf(named));
  if (sessions.size === 1) return waiting;
  const labels = new Map<readonly Sourced[], string>();
  for (const plans of sessions.values()) {
    const [{ source, plan }] = plans as [Sourced];
    const { server, project } = await originOf(source, plan.session);
    labels.set(
      plans,
      `${formatCount(plans.length, 'plan')} of ${server}${project ? ` in ${project}` : ''}, from ${plan.id} on`,
    );
  }
  labels.set(waiting, `All ${waiting.length} plans`);
  return drawChoice('Which session?', [...labels.keys()], (plans) => printable(labels.get(plans) ?? ''));
}

async function show(servers: Servers, { source, plan, barred }: Step, place: number): Promise<void> {
  const { Approvals } = await loadDeciding();
  warn(`\n━━ ${place}. ${plan.shown.question}`);
  const origin = servers.areMany ? await originOf(source, plan.session) : undefined;
  const rejected = await repeatedRejection(source.services.store, plan);
  await showPlan(plan, new Approvals(source.services).items(plan), rejected, origin, true);
  if (barred) warn(`Not included: ${barred}`);
}

/** `approve --all [ID]`. It covers just the plans that it shows, whatever comes to wait meanwhile. */
export function approveAll(call: CommandCall): Promise<number> {
  return withServers(call, async (servers) => {
    const { decideSteps, placeOfPlan, stepsOf, versionOf } = await loadDeciding();
    const decider = { via: 'terminal', by: accountName() } as const;
    const nothing = new ToolError('Nothing was approved. The plans still wait.');
    const plans = await batchOf(servers, call.words[0]);
    if (!plans) throw nothing;
    const shown = await stepsOf(plans, decider, () => true);
    for (const [at, step] of shown.entries()) await show(servers, step, at + 1);

    const open = shown.filter(({ barred }) => !barred);
    const labelOf = (step: Step): string =>
      printable(`${shown.indexOf(step) + 1}. ${step.plan.tool}  ${shorten(placeOfPlan(step.plan), 70)}`);
    const ticks =
      open.length > 0 ? await drawTicks('Untick with Space what should stay waiting', open, labelOf) : [];
    const steps = await stepsOf(plans, decider, ({ plan }) => ticks.some((step) => step.plan.id === plan.id));
    // With one write to a file left out, the next has another diff.
    for (const [at, step] of steps.entries()) {
      const before = shown[at] as Step;
      if (!ticks.includes(before) || (!step.barred && versionOf(step.plan) === versionOf(before.plan)))
        continue;
      warn(`\nWith those ticks, plan ${at + 1} does something else:`);
      await show(servers, step, at + 1);
    }

    const ticked = steps.filter((step) => step.ticked);
    if (ticked.length === 0) throw nothing;
    const form = confirmationForm(
      ticked.some(({ plan }) => plan.terms?.needsReason),
      undefined,
      [],
    );
    const question = `Approve ${ticked.length} of ${formatCount(steps.length, 'plan')}, as shown?`;
    const { content } = await drawForm(question, { ...form, required: Object.keys(form.properties) });
    if (content?.confirm !== true) throw nothing;
    const reason = typeof content.reason === 'string' ? content.reason : undefined;
    const approved = await decideSteps(steps, 'approve', { ...decider, reason });
    for (const plan of approved) print(`Approved ${plan.id}. ${afterApproval(plan)}`);
    return 0;
  });
}
