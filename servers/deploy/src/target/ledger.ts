import { abbreviates, sameSource, sameVersion, type Version } from '../versions/version.ts';
import type { Attempt, LedgerEntry } from './state.ts';

const MOST_ENTRIES = 100;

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
    // A failure that changed nothing, such as a build's, counts only against a version that was live already.
    const wasLive = entry.changed || (entry.from !== undefined && sameVersion(entry.from, entry.version));
    if (wasLive && hasFailed(entry)) judge(entry.version, false);
    judge(rolledBackFrom(entry, ledger), false);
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
  return goodVersions(ledger, verified).filter(
    (good) => !sameVersion(good, live) && earlier.some((version) => sameVersion(version, good)),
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
