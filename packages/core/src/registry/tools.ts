import { RoundContext } from '../ask/context.ts';
import { fillMissing } from '../ask/missing.ts';
import type { Round } from '../ask/round.ts';
import type { ToolResult } from '../define/content.ts';
import type { Outcome } from '../define/middleware.ts';
import { errorResult, toResult } from '../define/result.ts';
import type { ToolDefinition } from '../define/tool-definition.ts';
import { asToolError, ToolError } from '../errors.ts';
import { runAdditive } from '../gate/additive.ts';
import type { GatedCall } from '../gate/call.ts';
import { gateOf, throughGate } from '../gate/gate.ts';
import { sessionOf } from '../gate/sessions.ts';
import { ownArguments, runSteps } from '../gate/steps.ts';
import type { Values } from '../schema/fields.ts';
import { withoutNulls } from '../schema/walk.ts';
import { hideIn } from '../text/secrets.ts';
import { type Target, whileChanging, whyForbidden } from './pipeline.ts';
import type { ToolEntry } from './registry.ts';
import type { Runtime } from './runtime.ts';
import { withinTimeout } from './timeout.ts';

/** The arguments of a tool that is not destructive, completed by asking. They are still in their wire form. */
export function completeArguments(
  tool: ToolDefinition,
  given: Values,
  round: Round,
): Values | Promise<Values> {
  // For a destructive tool, an argument that is left out may widen what it does, so there `null` is an error.
  const args = tool.draft.verbatim ? given : withoutNulls(given, tool.wireArgs.schema);
  return tool.wireArgs === tool.args ? args : fillMissing(tool, args, round);
}

/** A failure from before a handler ran. */
export function refusedBy(error: unknown): Outcome {
  if (error instanceof ToolError) return { status: 'refused', error };
  throw error;
}

/** Checks a call once more just before its plan runs, since a question may have been open for long. */
function recheck({ registry }: Runtime, entry: ToolEntry, round: Round): void {
  const { name, effect } = entry.tool;
  if (round.timedOut) throw round.timedOut;
  if (registry.tool(name) !== entry)
    throw new ToolError(`${name} has changed or gone since this call began. Call it again.`, {
      status: 'conflict',
    });
  const forbidden = whyForbidden({ entry, name, effect }, round.peer.callerNow());
  if (forbidden) throw forbidden;
}

async function runTool(runtime: Runtime, entry: ToolEntry, given: Values, round: Round): Promise<Outcome> {
  const { tool } = entry;
  const { action } = tool;
  const gated = (args: Values): GatedCall => ({
    ...entry,
    services: runtime.services,
    round,
    args,
    recheck: () => recheck(runtime, entry, round),
  });
  if (action.steps) {
    const wire = tool.wireArgs.normalize(given);
    const call = gated(ownArguments(entry, wire));
    return throughGate(call, () => runSteps(call, action.steps, wire));
  }
  if (action.gated) {
    const call = gated(tool.args.normalize(given));
    const ctx = Object.assign(new RoundContext(round), { gate: gateOf(call), session: sessionOf(call) });
    return throughGate(call, async () => action.gated(tool.args.parse(call.args), ctx));
  }
  let wire: Values;
  let args: Values;
  try {
    const complete = completeArguments(tool, given, round);
    wire = complete instanceof Promise ? await complete : complete;
    args = tool.args.parse(wire);
  } catch (error) {
    return refusedBy(error);
  }
  if (tool.effect === 'additive') {
    const call = gated(wire);
    return whileChanging(
      runtime,
      throughGate(call, () => runAdditive(call, action.run, args)),
    );
  }
  return {
    status: 'done',
    kind: 'tool',
    result: toResult(tool, await action.run(args, new RoundContext(round))),
  };
}

/** A call of a tool. */
export function toolTarget(runtime: Runtime, entry: ToolEntry, args: Values): Target {
  const { name, effect, draft } = entry.tool;
  return {
    kind: 'tool',
    name,
    effect,
    entry,
    args,
    asks: draft.asks,
    subject: `tool ${name}`,
    relays: draft.verbatim !== undefined,
    handle(round) {
      const work = runTool(runtime, entry, args, round);
      return draft.timeoutMs ? withinTimeout(runtime, entry.tool, draft.timeoutMs, round, work) : work;
    },
  };
}

/** An error as it may leave the server: with no stack, no secret and no URL's password. */
export function maskedError(
  { services }: Pick<Runtime, 'services'>,
  error: unknown,
  subject: string,
): ToolError {
  const { hideSecrets } = services.audit.masks;
  const { message, outcome } = asToolError(services.store.explain(error), subject, hideSecrets);
  return new ToolError(hideSecrets(message), hideIn(outcome, hideSecrets));
}

/** What the caller of a tool is told of an outcome that ends its call. */
export function toToolResult(
  runtime: Pick<Runtime, 'services'>,
  name: string,
  outcome: Exclude<Outcome, { status: 'asking' | 'task' }>,
): ToolResult {
  if (outcome.status === 'done') return outcome.result as ToolResult;
  if (outcome.status !== 'waiting') return errorResult(maskedError(runtime, outcome.error, name));
  const { plan, url, message } = outcome;
  return errorResult(maskedError(runtime, new ToolError(message, { status: 'waiting', plan, url }), name));
}
