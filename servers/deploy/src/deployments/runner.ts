import { type Host, identifyProcess, printableLines, ToolError } from '@askfirst/core';
import { type OpenTarget, openTarget } from '../drivers/open.ts';
import { HEARTBEAT_MS, release } from '../target/lock.ts';
import { clip, type LedgerEntry, readState } from '../target/state.ts';
import { Heartbeat } from './heartbeat.ts';
import { type Deployment, type Outcome, Records, type RunOrder } from './records.ts';
import { type Ended, Rollout } from './rollout.ts';
import { Transcript } from './transcript.ts';
import { titleOf } from './wording.ts';

const TICK_MS = 200;
const SAVE_PAUSES_MS = Array.from({ length: 9 }, () => HEARTBEAT_MS);
/** Few enough not to trip a firewall's rate limit, and in all longer than the 30 s for which it blocks. */
const RELEASE_PAUSES_MS = [2000, 8000, 22_000];

/** Runs the steps, and gives their outcome with its entry for the ledger, if the version was tried. */
async function roll(
  order: RunOrder,
  opened: OpenTarget,
  transcript: Transcript,
  heartbeat: Heartbeat,
): Promise<Ended & { entry?: LedgerEntry | undefined }> {
  const { target, attempt } = order;
  const state = await readState(opened.driver.stateStore).catch((error: Error) => error);
  if (state instanceof Error) {
    const summary = `${titleOf(target, attempt)} failed. ${state.message} Nothing that is live changed.`;
    return { status: 'failed', summary, changed: false, verified: false };
  }
  if (state.lock?.id !== attempt.id) throw new ToolError(`${attempt.id} no longer holds its lock.`);
  const rollout = new Rollout(order, opened, state.ledger, transcript, heartbeat);
  const { summary, ...ending } = await rollout.run();
  const { failure, hasTried } = rollout;
  const cause = failure.cause && clip(opened.executor.secrets.mask(failure.cause));
  const entry = { ...attempt, ...ending, ...failure, cause, endedAt: Date.now() };
  // A lost connection is worth a line in the history, and says nothing against the version.
  return { ...ending, summary, entry: hasTried || failure.unreachable ? entry : undefined };
}

async function retry(pausesMs: readonly number[], work: () => Promise<unknown>): Promise<unknown> {
  for (const pause of pausesMs) {
    try {
      return await work();
    } catch {
      await Bun.sleep(pause);
    }
  }
  return work();
}

/** Runs a recorded deployment to its end, in this process, which already holds its lock. */
export async function runDeployment(
  host: Host,
  id: string,
  settle: (plan: string, deployment: Deployment) => Promise<void>,
): Promise<void> {
  const records = new Records(host);
  const order = await records.find(id);
  if (order?.report.status !== 'running' || order.report.runner?.process.pid !== process.pid)
    throw new ToolError(`${id} is not this process's to run.`);
  const opened = openTarget(order.target, host);
  const { stateStore } = opened.driver;
  const transcript = new Transcript(opened.executor.secrets);
  const heartbeat = new Heartbeat(stateStore, id);
  const self = identifyProcess();

  let saved = { revision: 0, at: 0 };
  const save = (outcome: Outcome): Promise<void> => {
    saved = { revision: transcript.revision, at: Date.now() };
    const runner = { process: self, beatAt: saved.at };
    return records.save(id, { ...outcome, steps: transcript.steps, output: transcript.output, runner });
  };
  const tick = async (): Promise<void> => {
    const cancelledBy = await records.cancelledBy(id);
    if (cancelledBy) heartbeat.cancel(cancelledBy);
    if (transcript.revision !== saved.revision || Date.now() - saved.at > HEARTBEAT_MS)
      await save({ ...order.report, changed: true });
  };
  // A store that is away for a moment must not stop a deployment half way.
  let ticking: Promise<void> | undefined;
  const timer = setInterval(() => {
    ticking ??= tick()
      .catch(() => {})
      .finally(() => {
        ticking = undefined;
      });
  }, TICK_MS);

  const { summary, entry, ...ending } = await roll(order, opened, transcript, heartbeat);
  await heartbeat.stop();

  // The lock goes first, so that whoever sees the end can start the next deployment at once.
  const trouble = await retry(RELEASE_PAUSES_MS, () => release(stateStore, id, entry)).then(
    () => '',
    (error: Error) =>
      ` The lock could not be freed, so the ledger will show this as interrupted, and the next deployment takes over. ${error.message}`,
  );
  const outcome = { ...ending, summary: printableLines(opened.executor.secrets.mask(summary + trouble)) };
  const { target, attempt, plan } = order;
  const report = { ...outcome, steps: transcript.steps, output: transcript.output };
  const settlePlan = async (): Promise<unknown> => plan && settle(plan, { target, attempt, report });
  // The trail goes first too, but a fault in it must not keep the outcome from those who follow.
  const isSettled = await settlePlan().then(
    () => true,
    () => false,
  );
  clearInterval(timer);
  await ticking;
  // Unrecorded, a deployment that ended well would show as interrupted.
  await retry(SAVE_PAUSES_MS, () => save(outcome));
  if (!isSettled) await retry(SAVE_PAUSES_MS, settlePlan);
}
