import type { Host } from '@askfirst/core';
import type { Live } from '../drivers/driver.ts';
import type { OpenTarget } from '../drivers/open.ts';
import type { LedgerEntry } from '../target/state.ts';
import { Repository } from '../versions/repository.ts';
import { label, sameSource, type Version } from '../versions/version.ts';
import { isOnlyBranch, wayBack } from './live.ts';
import { hasLocalLedger, WAY_BACK_FIX } from './notes.ts';

async function whyNoWayBack(opened: OpenTarget, { version }: Live, host: Host): Promise<string[]> {
  if (version && (await isOnlyBranch(opened, version)))
    return [
      `${version.name} is a branch, which may have moved since it went live. Make \`current\` print the commit.`,
    ];
  return !opened.driver.live && hasLocalLedger(opened.executor.target, host) ? [WAY_BACK_FIX] : [];
}

/** What stands in the way of undoing a deployment that fails, or would be a surprise then. */
export async function cautionsOn(
  opened: OpenTarget,
  ledger: readonly LedgerEntry[],
  live: Live,
  version: Version,
  host: Host,
): Promise<string[]> {
  const { executor, driver } = opened;
  const back = await wayBack(opened, ledger, live, version);
  if (!back) {
    if (driver.putBack && (live.version || live.unknown)) return [];
    const caution = 'If it fails, there is nothing to go back to, and the broken release stays live.';
    return [[caution, ...(await whyNoWayBack(opened, live, host))].join(' ')];
  }
  const cautions: string[] = [];
  if (live.version && !sameSource(live.version, back))
    cautions.push(
      `If it fails, it goes back to ${label(back)}, the last good version, not to ${label(live.version)}.`,
    );
  if (driver.looksUpNames && (await new Repository(executor.target.dir).lacks(back)))
    cautions.push(
      `If it fails, the way back is ${label(back)}, whose commit is not in this clone. ` +
        'If your script needs it, run `git fetch --tags`, with `--unshallow` in a shallow clone.',
    );
  return cautions;
}
