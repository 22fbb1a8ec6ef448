import type { Host } from '@askfirst/core';
import { environmentsOf, loadConfig, projectOf, type Target, targetsOf } from '../config/load.ts';
import { protectionOf, rollbackProtectionOf } from '../config/schema.ts';
import { type OpenTarget, openTarget } from '../drivers/open.ts';
import { endedBadly, isVerifiedLive, lastChange, recordedLive } from '../target/ledger.ts';
import { expireLock } from '../target/lock.ts';
import { readState, type State } from '../target/state.ts';
import type { Version } from '../versions/version.ts';
import { historyOf } from './history.ts';
import { canVerify, readLive } from './live.ts';
import { ledgerNotes } from './notes.ts';
import { lastProbe, type ProbeResult, probeNow } from './probes.ts';
import type { Workspace } from './workspace.ts';

const timeOf = (ms: number): string => new Date(ms).toISOString();

/** The latest check of what is live: a probe, or else the one that its deployment made. */
async function lastCheck(
  host: Host,
  opened: OpenTarget,
  { ledger }: State,
  version: Version | undefined,
): Promise<ProbeResult | undefined> {
  const probed = await lastProbe(host, opened.executor.target);
  const deployedAt = lastChange(ledger)?.endedAt ?? 0;
  if (probed && probed.version === (version?.name ?? '') && probed.checkedAt >= deployedAt) return probed;
  if (version && isVerifiedLive(ledger, version))
    return { version: version.name, checkedAt: deployedAt, problem: undefined };
  return undefined;
}

async function statusOf(target: Target, host: Host, probes: boolean) {
  const { service, environment, settings } = target;
  const opened = openTarget(target, host);
  const notes: string[] = [];
  const state = await readState(opened.driver.stateStore).then(expireLock, (error: Error): State => {
    notes.push(error.message);
    return { ledger: [] };
  });
  const { ledger, freeze } = state;
  const { version, unknown } = await readLive(opened, ledger);
  if (unknown) notes.unshift(`What is live is unknown: ${unknown}.`);
  else if (endedBadly(ledger)) notes.unshift('The last deployment did not end well, so this may not work.');

  // A service that is down often cannot say what it runs.
  const expected = version ?? recordedLive(ledger);
  const canProbe = canVerify(opened) && (expected !== undefined || unknown !== undefined);
  const check =
    probes && canProbe
      ? await probeNow(host, opened, expected)
      : await lastCheck(host, opened, state, expected);
  if (check?.problem)
    notes.push(`The health check ${check.isUnanswered ? 'could not be made' : 'failed'}: ${check.problem}.`);
  if (probes && !canVerify(opened)) notes.push('There is no `health` check to probe with.');

  const [latest] = historyOf(state);
  return {
    service,
    environment,
    driver: settings.driver,
    protect: protectionOf(environment, settings),
    rollback_protect: rollbackProtectionOf(environment, settings),
    live: version?.name,
    live_source: unknown
      ? ('unknown' as const)
      : opened.driver.live
        ? ('target' as const)
        : ('ledger' as const),
    verified: version !== undefined && isVerifiedLive(ledger, version),
    healthy: check && !check.isUnanswered ? check.problem === undefined : undefined,
    checked_at: check && timeOf(check.checkedAt),
    frozen: freeze && { reason: freeze.reason, by: freeze.by, at: timeOf(freeze.at) },
    latest: latest && { id: latest.id, version: latest.version, status: latest.status },
    notes,
  };
}

/** What is live where. A target that cannot be reached says so, and does not hide the others. */
export async function overview({ file, host }: Workspace, probes: boolean) {
  const targets = targetsOf(loadConfig(file), await projectOf(file, host.sharedStore));
  const services = await Promise.all(targets.map((target) => statusOf(target, host, probes)));
  // Where the target itself says what is live, nothing in this list rests on the ledger alone.
  const byLedger = targets.filter(({ settings }) => settings.driver === 'command' && !settings.current);
  return { services, notes: ledgerNotes(byLedger, host) };
}

/** The names of a service's environments. */
export function environmentNames({ file }: Workspace, service: string): string[] {
  return Object.keys(environmentsOf(loadConfig(file), service));
}

/** Every service with its environments, or none while the config is missing or broken. */
export function configuredNames({ file }: Workspace): [string, string[]][] {
  try {
    return Object.entries(loadConfig(file).services).map(([name, { environments }]) => [
      name,
      Object.keys(environments),
    ]);
  } catch {
    return [];
  }
}
