import { abbreviates, sameSource, sameVersion, type Version } from '../versions/version.ts';
import type { Attempt, LedgerEntry } from './state.ts';

/** How many deployments a ledger keeps. */
export const MOST_ENTRIES = 100;

type Ledger = readonly LedgerEntry[];

/** What a deployment left live, if that is known. */
function leftLive(entry: LedgerEntry): Version | undefined {
  return entry.status === 'succeeded' ? entry.version : entry.restored;
}

/** Whether an entry tells what is live: it touched that, or found its version there and checked it. */
function showsWhatIsLive({ changed, status }: LedgerEntry): boolean {
  return changed || status === 'succeeded';
}

/** The last deployment that touched what is live, or verified it. */
export function lastChange(ledger: Ledger): LedgerEntry | undefined {
  return ledger.find(showsWhatIsLive);
}

/** What is live, if nothing has been deployed by other means. */
export function recordedLive(ledger: Ledger): Version | undefined {
  const last = lastChange(ledger);
  return last && leftLive(last);
}

/** Whether the ledger's last word is that this version is live and passed a check. */
export function isVerifiedLive(ledger: Ledger, version: Version): boolean {
  const recorded = recordedLive(ledger);
  return recorded !== undefined && sameVersion(recorded, version) && lastChange(ledger)?.verified === true;
}

/** Whether the last change failed or broke off half way, so that a version that looks live may not work. */
export function endedBadly(ledger: Ledger): boolean {
  return lastChange(ledger) !== undefined && recordedLive(ledger) === undefined;
}

/** Whether a version is one that a deployment left live when it failed or broke off, or found live and failing. */
export function isLeftBroken(ledger: Ledger, version: Version): boolean {
  for (const entry of ledger) {
    const isIt = sameSource(entry.version, version);
    if (!showsWhatIsLive(entry)) {
      if (isIt && countsAgainst(entry)) return true;
      continue;
    }
    if (entry.status !== 'failed' && entry.status !== 'interrupted') return false;
    if (isIt || (entry.kind === 'rollback' && entry.from && sameSource(entry.from, version))) return true;
  }
  return false;
}

/** The version that a deploy found live, if that had got there by other means. */
export function foundLive(entry: LedgerEntry, ledger: Ledger): Version | undefined {
  const { kind, from } = entry;
  const earlier = ledger.slice(ledger.indexOf(entry) + 1);
  if (kind !== 'deploy' || !from || !entry.changed || !lastChange(earlier) || isLeftBroken(earlier, from))
    return undefined;
  const recorded = recordedLive(earlier);
  return recorded && sameVersion(recorded, from) ? undefined : from;
}

/** A failure that changed nothing, such as a build's, counts only against a version that was live already. */
function countsAgainst(entry: LedgerEntry): boolean {
  const { changed, from, version } = entry;
  return hasFailed(entry) && (changed || (from !== undefined && sameVersion(from, version)));
}

/**
 * The versions that went live and have not failed or been rolled back from since, latest first.
 * With `verified`, only those that passed a check.
 */
export function goodVersions(ledger: Ledger, verified: boolean): Version[] {
  const good: Version[] = [];
  const judged: Version[] = [];
  const judge = (version: Version | undefined, passes: boolean): void => {
    if (!version || judged.some((other) => sameVersion(other, version))) return;
    judged.push(version);
    if (passes) good.push(version);
  };
  for (const entry of ledger) {
    if (entry.verified || !verified) judge(leftLive(entry), true);
    if (countsAgainst(entry)) judge(entry.version, false);
    judge(rolledBackFrom(entry, ledger), false);
    if (!verified) judge(foundLive(entry, ledger), true);
  }
  return good;
}

/** Whether a version is a good one. A name alone does not vouch for whichever commit has that name now. */
export function isGood(ledger: Ledger, version: Version): boolean {
  return goodVersions(ledger, false).some(
    (good) =>
      sameVersion(good, version) && (good.commit === version.commit || abbreviates(good.name, version)),
  );
}

/** The good versions that were live before `live` was deployed, latest first. */
export function goodBefore(ledger: Ledger, live: Version, verified: boolean): Version[] {
  const deployed = ledger.findIndex(
    ({ kind, status, version }) => kind === 'deploy' && status === 'succeeded' && sameVersion(version, live),
  );
  const earlier = ledger.slice(deployed + 1).flatMap((entry) => leftLive(entry) ?? []);
  // What went out by other means has passed no check of ours, and is still what ran before.
  const found = ledger.slice(Math.max(deployed, 0)).flatMap((entry) => foundLive(entry, ledger) ?? []);
  const checked = goodVersions(ledger, verified);
  const isIn = (versions: Version[], good: Version): boolean =>
    versions.some((version) => sameVersion(version, good));
  return goodVersions(ledger, false).filter(
    (good) => !sameVersion(good, live) && (isIn(found, good) || (isIn(earlier, good) && isIn(checked, good))),
  );
}

/** The version that a `rollback` took out, or was taking out when it was interrupted. */
function rolledBackFrom(entry: LedgerEntry, ledger: Ledger): Version | undefined {
  const { kind, status, from, version } = entry;
  if (kind !== 'rollback' || (status !== 'succeeded' && status !== 'interrupted')) return undefined;
  // A service that is down, which is when people roll back, often cannot say what it runs.
  const left = from ?? recordedLive(ledger.slice(ledger.indexOf(entry) + 1));
  return left && !sameVersion(left, version) ? left : undefined;
}

function hasFailed({ status, cancelledBy, unreachable }: LedgerEntry): boolean {
  return (status === 'failed' || status === 'rolled_back') && cancelledBy === undefined && !unreachable;
}

/** The failure of a version, if that is how its latest attempt ended. */
export function lastFailure(ledger: Ledger, version: Version): LedgerEntry | undefined {
  const latest = ledger.find((entry) => !entry.unreachable && sameSource(entry.version, version));
  return latest && hasFailed(latest) ? latest : undefined;
}

/** A time when a version failed or was rolled back. */
export interface Setback {
  readonly what: 'failed' | 'was rolled back';
  readonly id: string;
  readonly at: number;
  /** The cause of the failure, or the reason for the rollback. */
  readonly why: string | undefined;
}

/** A version's latest setback, however it has fared since. */
export function lastSetback(ledger: Ledger, version: Version): Setback | undefined {
  for (const entry of ledger) {
    const { id, endedAt: at, cause, status } = entry;
    const left = rolledBackFrom(entry, ledger);
    if (sameSource(entry.version, version)) {
      if (hasFailed(entry)) return { what: 'failed', id, at, why: cause };
      if (status === 'rolled_back') return { what: 'was rolled back', id, at, why: cause };
    } else if (left && sameSource(left, version))
      return { what: 'was rolled back', id, at, why: entry.reason };
  }
  return undefined;
}

/** A version with its latest setback. */
export interface BadVersion extends Setback {
  readonly version: Version;
}

/** The versions among some commits that failed or were rolled back here, and have not been good since. Latest first. */
export function badAmong(ledger: Ledger, commits: ReadonlySet<string>): BadVersion[] {
  const settled = goodVersions(ledger, false);
  return knownVersions(ledger).flatMap((version) => {
    if (!commits.has(version.commit ?? '') || settled.some((other) => sameSource(other, version))) return [];
    settled.push(version);
    const setback = lastSetback(ledger, version);
    return setback ? [{ ...setback, version }] : [];
  });
}

/** Every version that the ledger names, latest first. */
export function knownVersions(ledger: readonly Attempt[]): Version[] {
  return ledger.flatMap(({ version, from }) => (from ? [version, from] : [version]));
}

/** Adds an entry and drops the oldest, but never the last one that left something verified. */
export function withEntry(ledger: Ledger, entry: LedgerEntry): LedgerEntry[] {
  const all = [entry, ...ledger];
  const lastVerified = all.find(({ verified }) => verified);
  return all.filter((kept, index) => index < MOST_ENTRIES || kept === lastVerified);
}
