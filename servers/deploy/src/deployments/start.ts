import { type ApplyContext, type Host, identifyProcess, ToolError } from '@askfirst/core';
import { type Config, loadConfig, projectOf, targetOf } from '../config/load.ts';
import { secretsOf } from '../config/secrets.ts';
import { type OpenTarget, openTarget } from '../drivers/open.ts';
import { acquire, attemptOf, expireLock, release } from '../target/lock.ts';
import { type Attempt, clip, readState } from '../target/state.ts';
import { label, sameVersion } from '../versions/version.ts';
import { checkAfter } from './after.ts';
import { changedInput, tagChange } from './binding.ts';
import { Calls } from './calls.ts';
import { spawnDetached } from './detached.ts';
import { checkLive, readLive } from './live.ts';
import type { Plan } from './plan.ts';
import { BLANK, Records, type RunOrder } from './records.ts';
import { frozenBy, lockedBy, stale } from './refusals.ts';
import { placeOf, titleOf } from './wording.ts';
import type { Workspace } from './workspace.ts';

/** The plan that is being carried out: who asked and why, how it was approved, and the means to hand it over. */
export type Consent = Pick<ApplyContext, 'user' | 'reason' | 'approval' | 'signal' | 'handOver'> & {
  readonly plan: { readonly id: string };
};

/** The deployment to follow. */
export interface Started {
  readonly id: string;
  /** Whether this plan started its runner, which then settles the plan. */
  readonly isOwn: boolean;
}

/** A call that had nothing to do is recorded too, so that it has an id and `wait` finds it. */
async function recordNothing(host: Host, opened: OpenTarget, plan: Plan, order: RunOrder): Promise<Started> {
  // The plan may come from a dry run, some time ago.
  const { lock, ledger } = expireLock(await readState(opened.driver.stateStore));
  if (lock || ledger[0]?.id !== plan.ledgerHead)
    throw stale(`Another deployment of ${placeOf(order.target)} ran`);
  checkLive(await readLive(opened, ledger), plan.live);
  const caveat = plan.verifies ? '' : ' The ledger has no record of its passing a check.';
  const summary = `${placeOf(order.target)} already has ${label(plan.version)} live, so nothing was done.${caveat}`;
  await new Records(host).add(order, { ...BLANK, status: 'succeeded', summary, verified: plan.verifies });
  return { id: order.attempt.id, isOwn: false };
}

async function join(host: Host, { target }: RunOrder, other: Attempt): Promise<Started> {
  await new Records(host).join({ target, attempt: attemptOf(other) });
  return { id: other.id, isOwn: false };
}

/** The lock is taken in the runner's name, so that it is free again whichever of the two processes dies. */
async function launch(
  host: Host,
  { driver }: OpenTarget,
  plan: Plan,
  order: RunOrder,
  consent: Consent,
): Promise<Started> {
  const { target, attempt } = order;
  const runner = spawnDetached('run-deployment', target, host);
  try {
    const process = identifyProcess(runner.pid);
    const { lock, freeze, ledger } = await acquire(
      driver.stateStore,
      { ...attempt, process },
      (state) => state.ledger[0]?.id === plan.ledgerHead && !(state.freeze && plan.isGated),
    );
    if (lock?.id !== attempt.id) {
      if (freeze && plan.isGated) throw frozenBy(target, freeze);
      // An identical call got there first, and may even have finished.
      const [head, previous] = ledger;
      const duplicate =
        lock ?? (head?.status === 'succeeded' && previous?.id === plan.ledgerHead ? head : undefined);
      if (duplicate && sameVersion(duplicate.version, plan.version))
        return await join(host, order, duplicate);
      throw lock ? lockedBy(target, lock) : stale(`Another deployment of ${placeOf(target)} ran`);
    }
    const summary = `${titleOf(target, attempt)} is running.`;
    try {
      if (consent.signal.aborted)
        throw new ToolError('The call was stopped before the deployment began. Nothing changed.');
      await new Records(host).add(order, { ...BLANK, summary, runner: { process, beatAt: Date.now() } });
      await consent.handOver({ pid: runner.pid });
    } catch (error) {
      await release(driver.stateStore, attempt.id, undefined);
      throw error;
    }
    runner.stdin.write(attempt.id);
    return { id: attempt.id, isOwn: true };
  } finally {
    await runner.stdin.end();
  }
}

function attemptFor(plan: Plan, { user, reason, approval }: Consent, config: Config): Attempt {
  const secrets = secretsOf(config);
  const kept = (text: string | undefined): string | undefined => text && clip(secrets.mask(text));
  const { via, by } = approval;
  return {
    id: `d-${crypto.getRandomValues(new Uint8Array(5)).toHex()}`,
    kind: plan.kind,
    version: plan.version,
    from: plan.live.version,
    by: user.name,
    reason: kept(reason),
    approval:
      via === 'waived' || via === 'unattended' ? { via } : { via, by, reason: kept(approval.ownReason) },
    startedAt: Date.now(),
  };
}

async function carryOut(
  host: Host,
  config: Config,
  opened: OpenTarget,
  plan: Plan,
  consent: Consent,
): Promise<Started> {
  const { target } = opened.executor;
  const { version, tagCommit } = plan;
  const moved = await tagChange(target, version, tagCommit);
  if (moved) throw stale(moved);
  // With no question asked, nobody relied on what a dead deployment's step had left live.
  const expected = plan.takesOver && consent.approval.via === 'waived' ? undefined : plan.live;
  const attempt = attemptFor(plan, consent, config);
  const order = {
    target,
    attempt,
    plan: consent.plan.id,
    expected,
    onlyChecks: plan.action === 'check',
    tagCommit,
  };
  if (plan.joins) {
    // The plan may come from a dry run. An old success says nothing of what is live now.
    const { lock, ledger } = expireLock(await readState(opened.driver.stateStore));
    if ((lock ?? ledger[0])?.id !== plan.joins.id) throw stale(`${plan.joins.id} ended`);
    return join(host, order, plan.joins);
  }
  if (plan.action === 'nothing') return recordNothing(host, opened, plan, order);
  opened.executor.checkSecrets();
  if (plan.isGated) await checkAfter(config, target, version, host);
  const changed = await changedInput(opened, plan.inputs);
  if (changed) throw stale(`${changed} changed`);
  return launch(host, opened, plan, order, consent);
}

/** Carries out an approved plan. */
export async function start({ file, host }: Workspace, plan: Plan, consent: Consent): Promise<Started> {
  const config = loadConfig(file);
  if (config.digest !== plan.configDigest) throw stale(`${file} changed`);
  const target = targetOf(config, await projectOf(file, host.sharedStore), plan.service, plan.environment);
  const calls = new Calls(host);
  await calls.asked(target);
  const started = await carryOut(host, config, openTarget(target, host), plan, consent);
  // It is running by now, so the caller must get its id. Without this record, `wait` fails, which is safe.
  await calls.started(target, started.id).catch(() => {});
  return started;
}
