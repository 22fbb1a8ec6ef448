import type { ToolDefinition } from '../define/tool-definition.ts';
import type { Values } from '../schema/fields.ts';
import { digest } from '../text/json.ts';
import type { Plan } from './plan.ts';
import type { BoundTool, PlanServices } from './services.ts';

const listingDigests = new WeakMap<ToolDefinition, string>();

/** What a plan remembers of its tool. */
export function toolVersionOf({ tool, version }: BoundTool): string {
  const listed = listingDigests.get(tool) ?? digest(tool.listing).slice(0, 32);
  listingDigests.set(tool, listed);
  return `${listed} ${version}`;
}

/** An upgrade may reword a tool, so across versions only a changed question ends a plan. */
export function toolHasChanged(bound: BoundTool, { toolVersion, createdAt }: Plan): boolean {
  if (createdAt < bound.since) return true;
  const sameVersion = toolVersion?.slice(toolVersion.indexOf(' ') + 1) === bound.version;
  return sameVersion && toolVersion !== toolVersionOf(bound);
}

/** Ends a plan whose tool has changed or gone. */
export function outdate({ plans }: PlanServices, id: string): Promise<unknown> {
  const result = 'Its tool has changed or gone since it was made.';
  return plans.transition(id, 'outdate', { columns: { result }, line: { summary: result } });
}

/** Splits off the arguments that only steer the review, and are no part of the plan. */
export function withoutOwnArgs({ tool }: BoundTool, args: Values): Values {
  const own = tool.action.steps?.ownArgs;
  if (!own) return args;
  return Object.fromEntries(Object.entries(args).filter(([name]) => !own.includes(name)));
}

/** A plan's arguments as its steps get them. A default such as "now" keeps the value that it had. */
export function plannedArgs(bound: BoundTool, plan: Plan): Values {
  const { args } = bound.tool;
  // Without the review's own arguments, the rest may not make a whole.
  const whole = bound.tool.action.steps?.ownArgs?.length ? undefined : args.check(plan.args);
  const parsed = whole && !whole.problems ? whole.values : args.partial.parse(plan.args);
  return { ...withoutOwnArgs(bound, parsed), ...plan.parsed };
}

/** What the steps get as their plan: its data, or the arguments of a tool that has no `.plan()`. */
export function dataOf({ tool }: BoundTool, plan: Plan, args: Values): unknown {
  return tool.action.steps?.plan ? plan.data : args;
}
