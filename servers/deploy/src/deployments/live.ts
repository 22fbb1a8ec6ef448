import { ToolError } from '@askfirst/core';
import type { Live } from '../drivers/driver.ts';
import type { OpenTarget } from '../drivers/open.ts';
import { ConnectionError } from '../process/ssh.ts';
import type { StepContext } from '../target/executor.ts';
import { endedBadly, goodVersions, isLeftBroken, knownVersions, recordedLive } from '../target/ledger.ts';
import type { LedgerEntry } from '../target/state.ts';
import { untilAnswered } from '../target/unanswered.ts';
import { Repository } from '../versions/repository.ts';
import { abbreviates, isCommitId, label, sameVersion, type Version } from '../versions/version.ts';

/** Most targets give only a name. The ledger knows its commit even after a tag has moved, so it goes first. */
async function withCommit(version: Version, dir: string, ledger: readonly LedgerEntry[]): Promise<Version> {
  if (version.commit) return version;
  const { name } = version;
  const recorded = [recordedLive(ledger), ...knownVersions(ledger)].find((known) => known?.name === name);
  const found = recorded ?? (await new Repository(dir).find(name));
  // A branch names whatever was on it at the time, which nobody knows now.
  if (found && (found.name === name || abbreviates(name, found))) return found;
  return isCommitId(name) ? { name, commit: name } : version;
}

/** What the target itself reports, or else what the ledger last recorded. With `work`, it asks until it is answered. It never throws. */
export async function readLive(
  { executor, driver }: OpenTarget,
  ledger: readonly LedgerEntry[],
  work?: StepContext,
): Promise<Live> {
  if (!driver.live) {
    const version = recordedLive(ledger);
    if (version) return { version };
    const why = endedBadly(ledger) ? 'the last deployment did not end well' : 'the ledger has no deployment';
    return { unknown: `there is no \`current\` command, and ${why}` };
  }
  try {
    const ask = driver.live.bind(driver);
    const live = await (work ? untilAnswered(ask, executor.target.settings, work) : ask());
    if (!live.version) return live;
    const version = await withCommit(live.version, executor.target.dir, ledger);
    // An image that is tagged with a short commit id does not exist under the long one.
    return { version: driver.looksUpNames ? version : { ...version, name: live.version.name } };
  } catch (error) {
    const unknown = executor.secrets.mask((error as Error).message).replace(/\.$/, '');
    return error instanceof ConnectionError ? { unknown, isUnreachable: true } : { unknown };
  }
}

/** Whether two readings agree. Two that could not tell count as the same. */
function sameLive(a: Live, b: Live): boolean {
  if (a.version && b.version) return sameVersion(a.version, b.version);
  return !a.version && !b.version && !a.unknown === !b.unknown;
}

/** Throws unless what is live is what a plan expects. A reading that failed is not called a change. */
export function checkLive(now: Live, expected: Live | undefined): void {
  if (now.isUnreachable) throw new ConnectionError(`${now.unknown}.`);
  if (!expected || sameLive(now, expected)) return;
  const problem = expected.isUnreachable
    ? `A host could not be reached when this was planned, so nobody saw that ${liveLabel(now)} is live.`
    : now.unknown && !now.isForeign
      ? `What is live was ${liveLabel(expected)} when this was planned, and cannot be told now: ${now.unknown}.`
      : `What is live changed after this was planned, from ${liveLabel(expected)} to ${liveLabel(now)}.`;
  throw new ToolError(`${problem} Call again, without \`plan\`.`, { status: 'stale' });
}

/** Whether a version is known only as a branch, which a script would take to mean whatever is on it now. */
export async function isOnlyBranch({ executor, driver }: OpenTarget, version: Version): Promise<boolean> {
  if (version.commit || !driver.looksUpNames) return false;
  return new Repository(executor.target.dir).hasBranch(version.name);
}

/**
 * The version that a failed deployment of `version` goes back to: what was live before it, whoever put that there.
 * Where that is unknown or broken, it is the ledger's last good one. With none, a driver puts back what it found.
 */
export async function wayBack(
  opened: OpenTarget,
  ledger: readonly LedgerEntry[],
  before: Live,
  version: Version,
): Promise<Version | undefined> {
  if (before.isForeign && opened.driver.putBack && !endedBadly(ledger)) return undefined;
  const live = before.version && !isLeftBroken(ledger, before.version) ? before.version : undefined;
  const good = goodVersions(ledger, canVerify(opened))[0];
  const isReported = opened.driver.live && live && !sameVersion(live, version);
  for (const back of isReported ? [live, good] : [good, live])
    if (back && !(await isOnlyBranch(opened, back))) return back;
  return undefined;
}

/** What is live, in a word. */
export function liveLabel({ version, unknown }: Live): string {
  return version ? label(version) : unknown ? 'unknown' : 'nothing';
}

/** Whether the target can prove that a release works. */
export function canVerify({ executor, driver }: OpenTarget): boolean {
  return driver.verifies || executor.target.settings.health !== undefined;
}
