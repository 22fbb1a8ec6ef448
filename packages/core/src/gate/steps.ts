import { askingContext, baseContext } from '../ask/context.ts';
import { fillMissing } from '../ask/missing.ts';
import type { ToolResult } from '../define/content.ts';
import { checkKeys } from '../define/keys.ts';
import { toResult } from '../define/result.ts';
import { type ApplyContext, Finished, type PlanItem, type Steps } from '../define/steps.ts';
import { ToolError } from '../errors.ts';
import { dataOf, plannedArgs } from '../plans/binding.ts';
import { approvedItems, type ItemWriter } from '../plans/items.ts';
import { asUnchanged } from '../plans/messages.ts';
import { decline } from '../plans/waiting.ts';
import type { Values } from '../schema/fields.ts';
import { frozenCopy } from '../text/json.ts';
import { Ended, type GatedCall, movedOn } from './call.ts';
import { type Candidate, candidateFor } from './candidate.ts';
import { wordConfirmation } from './confirmation.ts';
import { clear, propose } from './gate.ts';
import { CallPermit } from './permit.ts';
import { runUndoable } from './undoable.ts';

const finish = (result: unknown): Finished => new Finished(result);

async function runPlanStep({ tool, round }: GatedCall, given: Values, items: ItemWriter): Promise<unknown> {
  const returned = await tool.action.steps?.plan?.(tool.args.parse(given), { ...baseContext(round), finish });
  if (typeof returned !== 'object' || returned === null || !(Symbol.asyncIterator in returned))
    return returned;
  const generator = returned as AsyncGenerator<PlanItem | PlanItem[], unknown>;
  try {
    for (;;) {
      const { done, value } = await generator.next();
      if (done) return value;
      round.signal.throwIfAborted();
      await items.add(Array.isArray(value) ? value : [value]);
    }
  } finally {
    await generator.return(undefined);
  }
}

async function review(call: GatedCall, candidate: Candidate, given: Values): Promise<unknown> {
  const { tool, round } = call;
  const { plan } = candidate;
  try {
    // A change made to the data here would be lost if the plan had to wait.
    return await tool.action.steps?.review?.(
      frozenCopy(plan.data),
      { ...tool.args.partial.parse(given), ...plannedArgs(call, plan) },
      { ...askingContext(round), plan: candidate.items(), finish },
    );
  } catch (error) {
    if (!(error instanceof ToolError) || error.outcome?.status !== 'declined') throw error;
    await round.settled();
    const declined = await decline(
      call,
      await propose(call, candidate),
      plan.terms ?? { message: error.message },
    );
    throw declined
      ? new Ended({ status: 'refused', error: asUnchanged(error) })
      : await movedOn(call, plan.id);
  }
}

/** A call's arguments, less the two that every destructive tool takes. */
export function ownArguments({ tool }: Pick<GatedCall, 'tool'>, wire: Values): Values {
  if (tool.draft.repeats) return wire;
  const { plan: _plan, reason: _reason, ...args } = wire;
  return args;
}

/** Takes a call through `.plan`, `.review`, `.confirm`, the gate and `.apply`. */
export async function runSteps(call: GatedCall, steps: Steps, wire: Values): Promise<ToolResult> {
  const { tool, round } = call;
  const { starts } = round.options;
  // A call that selects a plan may leave out required arguments: the plan has them.
  const chosen: { plan?: string; reason?: string } =
    tool.draft.repeats || starts ? {} : (wire.plan ? tool.wireArgs.partial : tool.wireArgs).parse(wire);
  // Models fill optional strings with "".
  const named = starts ?? (chosen.plan || undefined);
  call.reason = chosen.reason?.trim() || undefined;
  const given = starts ? {} : named ? call.args : ownArguments(call, await fillMissing(tool, wire, round));
  const candidate = await candidateFor(call, named, given, {
    step: (items) => runPlanStep(call, given, items),
  });
  if (candidate instanceof Finished) return toResult(tool, candidate.result);
  call.candidate = candidate;
  if (candidate.plan.uncollected) throw await movedOn(call, candidate.plan.id);

  // `.review` runs for a new plan. For a stored plan it runs only if the call passes one of its `ownArgs`.
  const reviews = candidate.fresh || Object.keys(given).some((name) => steps.ownArgs?.includes(name) ?? true);
  const reviewed = reviews && steps.review && (await review(call, candidate, given));
  // Its result may hold the plan's id, as that of a dry run does.
  if (reviewed instanceof Finished) return candidate.store().then(() => toResult(tool, reviewed.result));

  const unreviewed = reviews ? round.unanswered : candidate.plan.terms?.unreviewed === true;
  // It is worded once for each call, so that the question that was shown is the one that is answered.
  const worded = await round.once('worded', () =>
    wordConfirmation(call, candidate.plan, { ...baseContext(round), plan: candidate.items() }, !unreviewed),
  );
  const clearance = await clear(call, candidate, worded, unreviewed);
  const { approval } = clearance;
  // Nobody has seen what standing consent covers, so its items are kept for whoever gave it.
  const isKept = approval.via === 'unattended' && candidate.plan.count > 0;
  const plan = isKept ? await candidate.store() : (clearance.plan ?? candidate.plan);
  const args = plannedArgs(call, plan);
  const permit = new CallPermit(call, { ...clearance, plan });
  return permit.run(async (ctx) => {
    const { via, by, reason } = approval;
    const asked = permit.plan?.reason ?? call.reason;
    const data = dataOf(call, plan, args);
    const applying: ApplyContext = {
      ...ctx,
      plan: approvedItems(candidate.items(), plan),
      approval: { via, by, reason: reason ?? asked, ownReason: permit.isByPerson ? reason : undefined },
      reason: asked,
      leftOut: plan.leftOut.length,
      async handOver(to) {
        // A subprocess is given as it is, with keys of its own.
        if (to?.pid === undefined) checkKeys(to, { pid: true }, `ctx.handOver of tool ${tool.name}`);
        return permit.handOver(to?.pid, candidate);
      },
    };
    return runUndoable(call, [data, args], ctx.line, async (keeping) =>
      toResult(tool, await steps.apply(data, args, { ...applying, ...keeping })),
    );
  });
}
