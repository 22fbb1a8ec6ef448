import type { Round } from '../ask/round.ts';
import type { Outcome } from '../define/middleware.ts';
import type { ToolDefinition } from '../define/tool-definition.ts';
import { ToolError } from '../errors.ts';
import { OUTCOME_UNKNOWN } from '../plans/settle.ts';
import { whileChanging } from './pipeline.ts';
import type { Runtime } from './runtime.ts';

/**
 * Answers a round that outlasts its tool's `.timeout()`, and aborts its signal. Nothing can stop a handler, so a change
 * that has begun stays a run until it ends, and the trail gets its true outcome.
 */
export function withinTimeout(
  runtime: Runtime,
  { name, effect }: ToolDefinition,
  limitMs: number,
  round: Round,
  work: Promise<Outcome>,
): Promise<Outcome> {
  const late = Promise.withResolvers<Outcome>();
  let timer = setTimeout(check, limitMs);
  function check(): void {
    const left = Math.min(limitMs, round.visitEndedAt + limitMs - performance.now());
    if (left > 0) {
      timer = setTimeout(check, left);
      return;
    }
    const tooLong = `${name} took longer than its limit of ${limitMs / 1000} s, and was told to stop.`;
    const mayHaveChanged = round.hasBegunChange || effect === 'additive';
    const error = mayHaveChanged
      ? new ToolError(
          `${tooLong} It may have made none, part or all of its change, so check before you call again.`,
          {
            status: OUTCOME_UNKNOWN,
          },
        )
      : new ToolError(effect === 'read-only' ? tooLong : `Nothing changed. ${tooLong}`, {
          status: 'timeout',
        });
    if (mayHaveChanged) void whileChanging(runtime, work);
    round.timeOut(error);
    late.resolve({ status: 'failed', error });
  }
  const stop = (): void => clearTimeout(timer);
  round.stopped.then(stop, stop);
  return Promise.race([late.promise, work]).finally(stop);
}
