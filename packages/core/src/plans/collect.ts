import type { Outcome } from '../define/middleware.ts';
import { ToolError } from '../errors.ts';
import type { Plan } from './plan.ts';
import type { ServedTool } from './services.ts';
import { OUTCOME_UNKNOWN, outcomeOf } from './settle.ts';

const POLL_MS = 100;

/** How a plan that has run ended, as its own call would have heard. */
export async function keptOutcome({ services: { plans }, tool }: ServedTool, plan: Plan): Promise<Outcome> {
  const { id, status, result = '' } = plan;
  const reply = status === 'interrupted' ? undefined : await plans.reply(id);
  if (reply) return outcomeOf(reply, status === 'failed' && !tool.draft.verbatim);
  const as = status === 'interrupted' ? OUTCOME_UNKNOWN : status === 'failed' ? status : 'already_used';
  const error = new ToolError(
    `Plan ${id} ${status === 'interrupted' ? 'was interrupted' : status}. ${result}`,
    { status: as, plan: id },
  );
  return { status: 'failed', error };
}

/** Waits for a plan that started by itself, and gives its whole result. `undefined` if another call has had it. */
export async function collect(
  bound: ServedTool,
  id: string,
  signal: AbortSignal,
): Promise<Outcome | undefined> {
  const { services } = bound;
  for (;;) {
    const plan = await services.upkeep.current(id);
    if (!plan?.uncollected) return undefined;
    // A call that has been cancelled would take the result with it.
    if (signal.aborted)
      throw new ToolError(`The call was cancelled, and plan ${id} goes on.`, {
        status: 'already_used',
        plan: id,
      });
    if (plan.status !== 'running') {
      const outcome = await keptOutcome(bound, plan);
      return (await services.plans.markCollected(id)) ? outcome : undefined;
    }
    await Bun.sleep(POLL_MS);
  }
}
