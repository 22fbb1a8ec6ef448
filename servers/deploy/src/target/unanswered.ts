import { parseDuration } from '@askfirst/core';
import type { Settings } from '../config/schema.ts';
import { ConnectionError } from '../process/ssh.ts';
import type { StepContext } from './executor.ts';

const LEAST_TRIES = 3;
const PAUSE_MS = 500;

/** A target could not be asked. The release may be fine, so that is no reason to go back. */
export class Unanswered extends ConnectionError {}

/** Asks until the target answers. It gives up after the time that a health check has, but not before `notBefore`. */
export async function untilAnswered<Answer>(
  ask: () => Promise<Answer>,
  { health }: Pick<Settings, 'health'>,
  { signal, show }: StepContext,
  notBefore = 0,
): Promise<Answer> {
  const deadline = Math.max(notBefore, Date.now() + parseDuration(health?.timeout ?? '30s'));
  for (let tries = 1; ; tries += 1) {
    try {
      return await ask();
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Unanswered) || (tries >= LEAST_TRIES && Date.now() > deadline)) throw error;
      if (tries === 1) show(`${error.message}\nTrying again.\n`);
    }
    await Bun.sleep(PAUSE_MS);
  }
}
