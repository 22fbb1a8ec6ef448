import type { Round } from '../ask/round.ts';
import type { Outcome } from '../define/middleware.ts';
import type { Approval } from '../define/steps.ts';
import { ToolError } from '../errors.ts';
import { collect } from '../plans/collect.ts';
import { lostRace } from '../plans/messages.ts';
import type { Plan, Reach } from '../plans/plan.ts';
import type { ServedTool } from '../plans/services.ts';
import type { Terms } from '../plans/terms.ts';
import type { Values } from '../schema/fields.ts';

/** One round of a call that may come to the gate, and how far it has got. */
export interface GatedCall extends ServedTool {
  readonly round: Round;
  /** Throws if the tool has changed or its caller has lost access since the call began. */
  readonly recheck: () => void;
  /** The tool's own arguments, as they were sent. */
  readonly args: Values;
  /** Its session, once that is known. By default it is the one of its connection. */
  session?: string | undefined;
  /** Why the caller asks for it. */
  reason?: string | undefined;
  /** The plan that it would run, once that is known. */
  candidate?: { readonly plan: Plan; readonly fresh: boolean; forget?(): Promise<void> };
  /** What the gate gave it. */
  permit?: { readonly hasRun: boolean; keep(error: ToolError): Promise<ToolError | undefined> };
}

/** Why a change may be made now. One that was waived outright has no plan. */
export interface Clearance {
  readonly plan?: Plan | undefined;
  readonly approval: Approval;
  readonly terms: Terms;
  /** The grant that stands in for a question. */
  readonly grant?: string | undefined;
  /** The grant that the person gave with their answer to the form. */
  readonly remember?: Reach | undefined;
}

/** Thrown through a handler whose call the gate has ended. */
export class Ended extends ToolError {
  readonly ending: Outcome;

  constructor(ending: Outcome) {
    const error = 'error' in ending && ending.error instanceof ToolError ? ending.error : undefined;
    super(error?.message ?? 'The gate has ended this call.', error?.outcome ?? { status: ending.status });
    this.ending = ending;
  }
}

/** Ends a call that has changed nothing, and whose line is in the trail already. */
export function refusal(message: string, fields: Values): Ended {
  return new Ended({ status: 'refused', error: new ToolError(message, fields) });
}

/** For a plan that another call or process got to first. If it started by itself, its result is this call's. */
export async function movedOn(call: GatedCall, id: string): Promise<ToolError> {
  const { round, services } = call;
  const collected = round.options.starts ? undefined : await collect(call, id, round.signal);
  return collected ? new Ended(collected) : lostRace(id, await services.plans.find(id));
}
