import { askingContext } from '../ask/context.ts';
import type { ToolResult } from '../define/content.ts';
import { toResult } from '../define/result.ts';
import type { Handling } from '../define/tool-definition.ts';
import { STOPPED_TO_ASK } from '../plans/settle.ts';
import type { Values } from '../schema/fields.ts';
import type { GatedCall } from './call.ts';
import { CallPermit } from './permit.ts';
import { runUndoable } from './undoable.ts';

/**
 * Runs the handler of an additive tool between two lines of the trail. It may add something before it asks a question,
 * and no answer may ever come, so each round is a run of its own.
 */
export function runAdditive(
  call: GatedCall,
  handler: NonNullable<Handling['run']>,
  args: Values,
): Promise<ToolResult> {
  const { tool, round } = call;
  const approval = { via: 'waived', by: round.peer.user.name, reason: undefined } as const;
  const permit = new CallPermit(call, {
    approval,
    terms: { message: 'It only adds, so nobody is asked.' },
  });
  const ended: Promise<ToolResult> = permit.run(({ line }) => {
    round.hasBegunChange = false;
    return Promise.race([
      runUndoable(
        call,
        [args],
        line,
        async (keeping) => toResult(tool, await handler(args, { ...askingContext(round), ...keeping })),
        // A question that the handler left open must not start it again while its ending is written.
      ).finally(() => void round.holdOpen(() => ended.catch(() => {}))),
      round.stopped.then(() => STOPPED_TO_ASK),
    ]);
  });
  round.beforeAsking = () => ended;
  return ended;
}
