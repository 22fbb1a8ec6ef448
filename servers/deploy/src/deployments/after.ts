import { type Host, ToolError } from '@askfirst/core';
import { type Config, type Target, targetOf } from '../config/load.ts';
import { openTarget } from '../drivers/open.ts';
import { goodVersions, recordedLive } from '../target/ledger.ts';
import { expireLock } from '../target/lock.ts';
import { readState } from '../target/state.ts';
import { label, sameSource, type Version } from '../versions/version.ts';
import { canVerify, readLive } from './live.ts';
import { ledgerNotes } from './notes.ts';
import { probeNow } from './probes.ts';
import { placeOf } from './wording.ts';

/** Refuses a version that the environment named by `after` has not verified, or that is failing there now. */
export async function checkAfter(
  config: Config,
  target: Target,
  version: Version,
  host: Host,
): Promise<void> {
  const { after } = target.settings;
  if (!after) return;
  const refusal = (...sentences: string[]): ToolError =>
    new ToolError(sentences.join(' '), { status: 'not_verified' });
  const rule = `${placeOf(target)} admits only versions verified in ${after}`;
  const earlier = openTarget(targetOf(config, target.project, target.service, after), host);
  const { lock, ledger } = expireLock(await readState(earlier.driver.stateStore));
  const verified = goodVersions(ledger, true);
  if (!verified.some((good) => sameSource(good, version))) {
    throw refusal(
      `${rule}, and ${label(version)} is not one.`,
      ...(verified[0] ? [`The latest verified there is ${label(verified[0])}.`] : []),
      canVerify(earlier)
        ? `Deploy it to ${after} first.`
        : `Give ${after} a \`health\` check, then deploy it there.`,
      ...ledgerNotes([earlier.executor.target], host),
    );
  }

  // While another version goes out there, the check says nothing about this one.
  if (!canVerify(earlier) || (lock && !sameSource(lock.version, version))) return;
  // A service that is down often cannot say what it runs, or answers with an error. Then the ledger's word counts.
  const { version: reported } = await readLive(earlier, ledger);
  const live = reported?.commit ? reported : (recordedLive(ledger) ?? reported);
  if (!live || !sameSource(live, version)) return;
  const { problem, isUnanswered } = await probeNow(host, earlier, live);
  if (!problem) return;
  if (isUnanswered)
    throw refusal(`${rule}, which could not be asked: ${problem}.`, 'Nothing changed. Call again.');
  throw refusal(
    `${rule}. ${label(version)} passed there once, but fails its health check there now: ${problem}.`,
    `Nothing changed. Mend ${after}, or deploy a version that works there, then call again.`,
  );
}
