// Turns what a caller wrote as `version` into one version.
import { type Host, ToolError } from '@askfirst/core';
import { type Config, type Target, targetOf } from '../config/load.ts';
import type { Live } from '../drivers/driver.ts';
import { type OpenTarget, openTarget } from '../drivers/open.ts';
import {
  endedBadly,
  foundLive,
  goodBefore,
  goodVersions,
  knownVersions,
  lastChange,
  recordedLive,
} from '../target/ledger.ts';
import { expireLock } from '../target/lock.ts';
import { type Attempt, readState, type State } from '../target/state.ts';
import { Repository } from '../versions/repository.ts';
import { environmentIn, label, sameVersion, type Version } from '../versions/version.ts';
import { canVerify, readLive } from './live.ts';
import { ledgerNotes } from './notes.ts';
import { lockedBy } from './refusals.ts';
import { placeOf } from './wording.ts';

/** What is live in another environment of a target's service. Throws unless that is one known version. */
async function liveIn(config: Config, target: Target, environment: string, host: Host): Promise<Version> {
  const source = targetOf(config, target.project, target.service, environment);
  const opened = openTarget(source, host);
  const refusal = (why: string): ToolError =>
    new ToolError(
      [`env:${environment} cannot be promoted: ${why}`, ...ledgerNotes([source], host)].join(' '),
      {
        status: 'not_promotable',
      },
    );
  const { lock, ledger } = expireLock(await readState(opened.driver.stateStore));
  if (lock) throw lockedBy(source, lock);
  const { version, unknown } = await readLive(opened, ledger);
  if (unknown) throw refusal(`what is live there is unknown, because ${unknown}. Pass a tag or a commit.`);
  if (!version) throw refusal(`nothing is live there. Deploy to ${environment} first.`);
  if (endedBadly(ledger))
    throw refusal(
      `it reports ${label(version)}, but its last deployment did not end well. Deploy there again first.`,
    );
  if (!version.commit && (await new Repository(source.dir).hasBranch(version.name)))
    throw refusal(
      `it reports the branch ${version.name}, which can move. Make \`current\` print the commit.`,
    );
  return version;
}

/** The version that a tag, a branch, a commit or `env:NAME` stands for. `known` stands in for missing history. */
export function resolveVersion(
  config: Config,
  target: Target,
  requested: string | undefined,
  known: readonly Version[],
  host: Host,
): Promise<Version> {
  const environment = environmentIn(requested);
  return environment === undefined
    ? new Repository(target.dir).resolve(requested, known)
    : liveIn(config, target, environment, host);
}

function lastGood(opened: OpenTarget, { ledger }: State, live: Live, host: Host): Version {
  const { target } = opened.executor;
  // After a deployment that broke off, the last good version is the way back even if it looks live.
  const leaving = endedBadly(ledger) ? undefined : (live.version ?? recordedLive(ledger));
  const verified = canVerify(opened);
  const last = lastChange(ledger);
  const replaced = !leaving && last && foundLive(last, ledger);
  if (replaced) return replaced;
  const [found] = leaving ? goodBefore(ledger, leaving, verified) : goodVersions(ledger, verified);
  if (found) return found;
  const problem = `The ledger of ${placeOf(target)} has no earlier good version. Pass \`version\` to name one.`;
  throw new ToolError([problem, ...ledgerNotes([target], host)].join(' '));
}

/** A script would look up a name that the ledger has no commit for, so that is done now, before the question. */
async function withItsCommit({ executor, driver }: OpenTarget, version: Version): Promise<Version> {
  if (version.commit || !driver.looksUpNames) return version;
  return new Repository(executor.target.dir).resolve(version.name, [version]);
}

/** The version that a deploy or a rollback would make live. */
export async function chooseVersion(
  { kind, version: requested }: { kind: Attempt['kind']; version?: string | undefined },
  {
    config,
    opened,
    state,
    live,
    host,
  }: { config: Config; opened: OpenTarget; state: State; live: Live; host: Host },
): Promise<Version> {
  const { target } = opened.executor;
  const { lock, ledger } = state;
  const known = knownVersions(lock ? [lock, ...ledger] : ledger);
  if (kind === 'deploy') return resolveVersion(config, target, requested, known, host);
  if (requested === undefined) {
    if (lock?.kind === 'deploy') throw lockedBy(target, lock);
    return lock?.version ?? withItsCommit(opened, lastGood(opened, state, live, host));
  }
  // Going back to v1 means the v1 that ran here, wherever the tag points now.
  const good = goodVersions(ledger, false);
  const version =
    [...good, ...knownVersions(ledger)].find(({ name }) => name === requested) ??
    (await resolveVersion(config, target, requested, known, host));
  // A commit and its tag may be two images, of which only one was good here.
  return withItsCommit(opened, good.find((other) => sameVersion(other, version)) ?? version);
}
