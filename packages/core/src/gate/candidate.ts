import type { SQL } from 'bun';
import { Finished, type StoredPlan } from '../define/steps.ts';
import { ToolError } from '../errors.ts';
import { outdate, plannedArgs, toolHasChanged, toolVersionOf, withoutOwnArgs } from '../plans/binding.ts';
import { ItemWriter, storedPlan } from '../plans/items.ts';
import { unknownPlan, unusableReason } from '../plans/messages.ts';
import { type GrantOffer, type Plan, type PlanRow, toPlan, type Variant } from '../plans/plan.ts';
import { stamped } from '../plans/staleness.ts';
import type { Values } from '../schema/fields.ts';
import { digest, isJson, toJson } from '../text/json.ts';
import type { GatedCall } from './call.ts';
import { sessionOf } from './sessions.ts';

/** The plan that a call would run. While it is a `draft`, no other process knows of it. */
export interface Candidate {
  plan: Plan;
  /** Whether this call made it, so that nobody else knows its id yet. */
  readonly fresh: boolean;
  /** Stores it, if it is a draft. Another copy of the call may have been first, and then this gives that one's. */
  store(): Promise<Plan>;
  items(): StoredPlan;
  /** Removes the pages that a draft had no room for in memory. */
  forget?(): Promise<void>;
}

/** How a call makes its plan. */
export interface Planning {
  readonly targets?: readonly string[] | undefined;
  readonly offer?: GrantOffer | undefined;
  variants?(data: unknown, callDigest: string): Promise<Variant[]>;
  /** Gives the plan's data, or a `Finished`. */
  step(items: ItemWriter): Promise<unknown>;
}

/** Equal for calls of one tool, options and arguments. */
export function callDigestOf(call: GatedCall, given: Values): string {
  return digest([call.tool.name, call.options, withoutOwnArgs(call, given)]);
}

/** A stored plan that this call may run or collect. The arguments that it gives must agree with the plan's. */
async function selectPlan(call: GatedCall, id: string, given: Values): Promise<Plan> {
  const { tool, round, services } = call;
  const plan = await services.upkeep.current(id);
  if (!plan || plan.owner !== round.peer.user.name) throw unknownPlan(id);
  const refuse = (text: string): ToolError =>
    new ToolError(`Plan ${id} ${text}`, { status: 'conflict', plan: id });
  if (plan.tool !== tool.name) throw refuse(`belongs to ${plan.tool}. Pass it to that tool.`);
  if (!plan.uncollected) {
    const unusable = unusableReason(plan);
    if (unusable) throw unusable;
    const anew = `Call again${tool.draft.repeats ? '' : ' without `plan`'} to make a new one.`;
    if (plan.options !== call.options)
      throw refuse(`was made while the server had other options or another working directory. ${anew}`);
    if (toolHasChanged(call, plan)) throw refuse(`was made before ${tool.name} changed. ${anew}`);
  }
  const names = Object.keys(withoutOwnArgs(call, given)).filter(
    (name) => !Bun.deepEquals(given[name], plan.args[name]),
  );
  if (names.length === 0) return plan;
  const asked = tool.args.partial.parse(given);
  const planned = plannedArgs(call, plan);
  const conflict = names.find((name) => !Bun.deepEquals(asked[name], planned[name]));
  if (conflict === undefined) return plan;
  const was = plan.args[conflict] === undefined ? 'left out' : JSON.stringify(plan.args[conflict]);
  throw refuse(
    `conflicts with \`${conflict}\`, which was ${was} when it was made. Pass \`plan\` alone, or drop it to plan anew.`,
  );
}

/** For a tool that is run by repeating its call: the plan that this call repeats, if there is one. */
function repeatedPlan(call: GatedCall, given: Values): Promise<string | undefined> {
  const { round, services } = call;
  return round.once('repeats', async () => {
    for (const plan of await services.plans.repeatedBy(round.peer.user.name, callDigestOf(call, given))) {
      if (plan.uncollected || !toolHasChanged(call, plan)) return plan.id;
      await outdate(services, plan.id);
    }
    return undefined;
  });
}

async function draft(
  call: GatedCall,
  given: Values,
  { targets, offer, step, variants }: Planning,
): Promise<Candidate | Finished> {
  const { tool, round, services, options } = call;
  const { plans, planTtlMs, audit } = services;
  // The plan takes the call's id, so every copy of a resent round meets the same plan.
  const id = round.callId;
  const header = { tool: tool.name, owner: round.peer.user.name, options };
  const own = Object.entries(withoutOwnArgs(call, tool.args.parse(given)));
  const parsed = Object.fromEntries(own.filter(([, value]) => isJson(value)));
  const planned = { ...header, args: withoutOwnArgs(call, given), parsed };
  const row: Partial<PlanRow> = {
    ...header,
    id,
    status: 'draft',
    args: JSON.stringify(planned.args),
    parsed: JSON.stringify(parsed),
    targets: targets ? JSON.stringify(stamped(targets)) : null,
    offer: offer ? JSON.stringify(offer) : null,
    session: sessionOf(call),
    tool_version: toolVersionOf(call),
    call_digest: callDigestOf(call, given),
    created_at: Date.now(),
    expires_at: Date.now() + planTtlMs,
  };
  // A store that cannot be used is found out before the work of planning.
  await services.store.open();
  await services.upkeep.sweep();
  let hasRow = false;
  async function reserve(sql: SQL): Promise<boolean> {
    hasRow ||= await plans.insert(sql, row);
    return hasRow;
  }
  const subject = `${round.options.subject}, .plan()`;
  const hide = audit.masks.isEmpty ? undefined : await audit.masks.forApprovers();
  const items = new ItemWriter(id, subject, hide, async () => {
    const sql = await services.store.open();
    if (await reserve(sql)) return sql;
    throw new ToolError(`Plan ${id} is being made by another copy of this call.`, { plan: id });
  });
  let columns: Partial<PlanRow> | undefined;
  try {
    const returned = await services.traced('plan', tool.name, id, () => step(items));
    if (returned instanceof Finished) return returned;
    const data = toJson(returned, subject);
    const identity = digest([planned, data, await items.finish()]);
    // They are no part of its identity: the same call is the same plan, whatever else has come to wait.
    const others = (await variants?.(returned, row.call_digest as string)) ?? [];
    // Its time starts now, however long planning took.
    columns = {
      data,
      variants: others.length > 0 ? JSON.stringify(others) : null,
      item_count: items.count,
      digest: identity,
      expires_at: Date.now() + planTtlMs,
    };
  } finally {
    if (hasRow && !columns) await plans.discard(id).catch(() => {});
  }
  const isDraft = (): boolean => candidate.plan.status === 'draft';
  async function publish(): Promise<Plan> {
    if (!isDraft()) return candidate.plan;
    const published = await plans.together(async (move, sql) =>
      (await reserve(sql)) ? items.write(sql).then(() => move(id, 'publish', { columns })) : undefined,
    );
    candidate.plan = published ?? (await selectPlan(call, id, given));
    await round.once('planned', () => true);
    return candidate.plan;
  }
  let storing: Promise<Plan> | undefined;
  const candidate: Candidate = {
    plan: toPlan({ ...row, ...columns } as PlanRow),
    fresh: true,
    items: () => (isDraft() ? items.read(services.store) : storedPlan(services.store, candidate.plan)),
    async forget() {
      // The next sweeps would get to them too.
      if (hasRow && isDraft()) await plans.discard(id).catch(() => {});
    },
    store() {
      // The handler and a question that ends its round may both want it stored, and the pages can be written only once.
      storing ??= publish().finally(() => {
        storing = undefined;
      });
      return storing;
    },
  };
  // Only a stored plan keeps a round that is sent again from running twice.
  if (round.journal.rounds > 0) await candidate.store();
  round.beforeAsking = candidate.store;
  return candidate;
}

/** The plan of a call: one that it names or repeats, its own from an earlier round, or a new one. */
export async function candidateFor(
  call: GatedCall,
  named: string | undefined,
  given: Values,
  planning: Planning,
): Promise<Candidate | Finished> {
  const { tool, round, services } = call;
  const selected = named ?? (tool.draft.repeats ? await repeatedPlan(call, given) : undefined);
  const { saved, rounds } = round.journal;
  const isPlanned = saved.planned !== undefined || (rounds > 0 && (await services.plans.find(round.callId)));
  if (!selected && !isPlanned) return draft(call, given, planning);
  const plan = await selectPlan(call, selected ?? round.callId, given);
  return { plan, fresh: !selected, store: async () => plan, items: () => storedPlan(services.store, plan) };
}
