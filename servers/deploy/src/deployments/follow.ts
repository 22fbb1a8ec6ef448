import { type BaseContext, type Host, printableLines, shorten, ToolError } from '@askfirst/core';
import { loadConfig, projectOf, type Target, targetsOf } from '../config/load.ts';
import { openTarget } from '../drivers/open.ts';
import { expireLock, isAlive } from '../target/lock.ts';
import { readState } from '../target/state.ts';
import { label } from '../versions/version.ts';
import { type Deployment, Records } from './records.ts';
import { originOf, titleOf } from './wording.ts';
import type { Workspace } from './workspace.ts';

/** A store or a target that is away for less than this does not end the waiting. */
const UNREACHABLE_MS = 15_000;
const AFTER_INTERRUPTION =
  'its process died or fell silent, so what is live is uncertain. The next deploy or rollback ends any step that it left running, and takes over.';

async function fromStore(host: Host, id: string): Promise<Deployment | undefined> {
  const records = new Records(host);
  const first = await records.find(id);
  if (!first?.report.runner || first.report.status !== 'running' || isAlive(first.report.runner))
    return first;
  // It may have ended well between the read and the look at its process.
  const again = (await records.find(id)) ?? first;
  const { report } = again;
  if (report.status !== 'running' || (report.runner && isAlive(report.runner))) return again;
  const steps = report.steps.map((step) =>
    step.status === 'running' ? { ...step, status: 'interrupted' as const } : step,
  );
  const summary = `${titleOf(again.target, again.attempt)} was interrupted: ${AFTER_INTERRUPTION}`;
  return { ...again, report: { ...report, status: 'interrupted', changed: true, summary, steps } };
}

/** A deployment from another machine, of which the target knows the outcome but not the steps. */
async function fromTarget(host: Host, target: Target, id: string): Promise<Deployment | undefined> {
  const { lock, ledger } = expireLock(await readState(openTarget(target, host).driver.stateStore));
  const rest = { steps: [], output: '', changed: true, verified: false };
  const elsewhere = 'Its steps and output are on the machine that ran it.';
  if (lock?.id === id) {
    const summary = `${titleOf(target, lock)} is running, ${originOf(lock, lock.process.host)}. ${elsewhere}`;
    return { target, attempt: lock, report: { ...rest, status: 'running', summary } };
  }
  const entry = ledger.find((candidate) => candidate.id === id);
  if (!entry) return undefined;
  const { status, changed, verified, restored } = entry;
  const check = verified ? 'verified' : 'not verified';
  const ending = {
    succeeded: `succeeded, and was ${check}.`,
    failed: 'failed.',
    unverified: 'is unverified: the target could not be asked, and nothing was rolled back.',
    rolled_back: `was rolled back to ${restored ? label(restored) : 'what was there before'}, which was ${check}.`,
    interrupted: `was interrupted: ${AFTER_INTERRUPTION}`,
  }[status];
  const cause = entry.cause && status !== 'interrupted' ? ` ${printableLines(entry.cause)}` : '';
  const summary = `${titleOf(target, entry)} ${ending}${cause} ${elsewhere}`;
  return { target, attempt: entry, report: { ...rest, status, changed, verified, restored, summary } };
}

/** A deployment as it stands, from this store or else from the targets' ledgers. */
export async function findDeployment(
  { file, host }: Workspace,
  id: string,
  near?: Target,
): Promise<Deployment> {
  const own = await fromStore(host, id);
  if (own && (own.report.runner || own.report.status !== 'running')) return own;
  const known = own?.target ?? near;
  const targets = known ? [known] : targetsOf(loadConfig(file), await projectOf(file, host.sharedStore));
  const reads = await Promise.allSettled(targets.map((target) => fromTarget(host, target, id)));
  for (const read of reads) if (read.status === 'fulfilled' && read.value) return read.value;
  const unread = reads.flatMap((read) =>
    read.status === 'rejected' ? [` ${(read.reason as Error).message}`] : [],
  );
  throw new ToolError(
    `No deployment ${JSON.stringify(shorten(id, 40))} was found.${unread.join('')} list_services gives the latest ids.`,
    { status: 'unknown_deployment' },
  );
}

/** Waits for a deployment to end, for as long as the workspace and the caller allow. It never stops one. */
export async function follow(
  workspace: Workspace,
  id: string,
  { signal, progress }: Pick<BaseContext, 'signal' | 'progress'>,
  near?: Target,
): Promise<Deployment> {
  const started = Date.now();
  let deployment = await findDeployment(workspace, id, near);
  let seenAt = Date.now();
  let told = 0;
  let stepsTold = 0;
  let lineTold = '';
  for (;;) {
    const { status, steps, output, runner } = deployment.report;
    const line = shorten(output.trimEnd().split('\n').at(-1) ?? '', 200);
    const news = steps.slice(stepsTold).map(({ name }) => name);
    if (line && line !== lineTold && status === 'running') news.push(line);
    for (const message of news) progress(++told, undefined, message);
    stepsTold = steps.length;
    lineTold = line;
    const waited = Date.now() - started;
    if (status !== 'running' || signal.aborted || waited >= workspace.waitMs) return deployment;
    // Looking at the store is cheap; looking at a target is a round trip.
    await Bun.sleep(Math.min(runner ? Math.min(10 + waited / 50, 250) : 1000, workspace.waitMs - waited));
    try {
      deployment = await findDeployment(workspace, id, deployment.target);
      seenAt = Date.now();
    } catch (error) {
      if (Date.now() - seenAt < UNREACHABLE_MS) continue;
      throw new ToolError(`${id} may still be running, but cannot be followed. ${(error as Error).message}`, {
        id,
        status: 'outcome_unknown',
      });
    }
  }
}
