import type { Host } from '@askfirst/core';
import { type Config, loadConfig, projectOf, targetOf } from '../config/load.ts';
import { type Protection, protectionOf, rollbackProtectionOf } from '../config/schema.ts';
import type { Live } from '../drivers/driver.ts';
import { type OpenTarget, openTarget } from '../drivers/open.ts';
import {
  type BadVersion,
  badAmong,
  endedBadly,
  isGood,
  isVerifiedLive,
  lastChange,
  lastFailure,
  lastSetback,
  type Setback,
} from '../target/ledger.ts';
import { attemptOf, expireLock } from '../target/lock.ts';
import { type Attempt, readState, type State } from '../target/state.ts';
import { type Commit, Repository } from '../versions/repository.ts';
import { checkRequested, environmentIn, label, sameVersion, type Version } from '../versions/version.ts';
import { checkAfter } from './after.ts';
import { type Inputs, inputsOf, withTrueName } from './binding.ts';
import { Calls } from './calls.ts';
import { cautionsOn } from './cautions.ts';
import { canVerify, readLive } from './live.ts';
import { ledgerNotes } from './notes.ts';
import { probeNow } from './probes.ts';
import { frozenBy, imageInDoubt, lockedBy } from './refusals.ts';
import { chooseVersion } from './requested.ts';
import { destinationOf } from './wording.ts';
import type { Workspace } from './workspace.ts';

/** What a caller wants. */
export interface Request {
  readonly kind: Attempt['kind'];
  readonly service: string;
  readonly environment: string;
  readonly version?: string | undefined;
}

/** What would happen, as JSON. A field that is added needs a migration for the plans that are stored. */
export interface Plan extends Omit<Request, 'version'> {
  readonly version: Version;
  /**
   * `join` follows a deployment of this version that is running. `nothing` finds it live already, and so
   * does `check`, which verifies it because the ledger has not.
   */
  readonly action: 'start' | 'join' | 'check' | 'nothing';
  readonly joins?: Attempt | undefined;
  readonly live: Live;
  /** Whether that is only the ledger's word. */
  readonly liveIsRecorded: boolean;
  /** Absent when the clone cannot tell. */
  readonly commits?: { readonly added: number; readonly removed: number } | undefined;
  /** The version's own commit, shown in place of those. */
  readonly tip?: { readonly commit: string; readonly subject: string } | undefined;
  readonly protection: Protection;
  /** Whose approval counts, where the protection is `approval`. */
  readonly approverGroup?: string | undefined;
  /** Where it would go, in words. */
  readonly destination: string;
  /** Whether `after` and a freeze apply. They do not to going back to what was good here. */
  readonly isGated: boolean;
  /** Whether it is a rollback to a version that is not known to be good here. */
  readonly countsAsDeploy: boolean;
  readonly hasJustFailed: boolean;
  /** Other versions among the commits that it adds, which failed or were rolled back here. */
  readonly badVersions: readonly BadVersion[];
  readonly setback?: Setback | undefined;
  /** Whether the last deployment died, and so may have a step that is still changing the target. */
  readonly takesOver: boolean;
  /** Whether a check will run or, where there is nothing to do, whether one passed. */
  readonly verifies: boolean;
  /** The version's tag, if that now stands for another commit. */
  readonly movedTag?: string | undefined;
  /** For the dry run and the result. */
  readonly notes: readonly string[];
  /** For the dry run and the approver, not the result: they are about what might happen. */
  readonly cautions: readonly string[];
  /** The config, the ledger's latest entry, the tag and the other inputs must not change before it runs. */
  readonly configDigest: string;
  readonly ledgerHead?: string | undefined;
  readonly tagCommit?: string | undefined;
  readonly inputs: Inputs;
}

/** A plan, with the commits that it would add and take out. */
export interface Planned {
  readonly plan: Plan;
  readonly commits: Commit[];
}

async function actionFor(
  opened: OpenTarget,
  { lock, ledger }: State,
  live: Live,
  version: Version,
  host: Host,
): Promise<{ action: Plan['action']; note?: string }> {
  if (lock) return { action: 'join' };
  // Only the target's own word can skip a deployment, and not after one that broke off or failed.
  const isInDoubt = endedBadly(ledger) || lastFailure(ledger, version)?.changed === false;
  if (!opened.driver.live || !live.version || !sameVersion(live.version, version) || isInDoubt)
    return { action: 'start' };
  if (!canVerify(opened)) return { action: 'nothing' };
  if (!isVerifiedLive(ledger, version)) return { action: 'check' };
  const { problem, isUnanswered } = await probeNow(host, opened, live.version);
  if (isUnanswered) return { action: 'check' };
  if (!problem) return { action: 'nothing' };
  return {
    action: 'start',
    note: `When this was planned, ${label(version)} was live already, but failed its health check: ${problem}.`,
  };
}

async function planFor(config: Config, opened: OpenTarget, request: Request, host: Host): Promise<Planned> {
  const { kind, service, environment } = request;
  const { executor, driver } = opened;
  const { target } = executor;
  // An empty version is refused too: from a CI variable that was never set, HEAD would be a guess.
  if (request.version !== undefined && environmentIn(request.version) === undefined)
    checkRequested(request.version);
  executor.checkSecrets();

  const state = expireLock(await readState(driver.stateStore));
  const { lock, ledger, freeze } = state;
  const live = lock
    ? { version: lock.from, unknown: lock.from ? undefined : 'a deployment is running' }
    : await readLive(opened, ledger);
  const chosen = await chooseVersion(request, { config, opened, state, live, host });
  if (lock && !sameVersion(lock.version, chosen)) throw lockedBy(target, lock);
  const repository = new Repository(target.dir);
  const tagCommit = await repository.commitNamed(chosen);
  const movedTag = chosen.commit && tagCommit && tagCommit !== chosen.commit ? chosen.name : undefined;
  const mayBeRebuilt = movedTag !== undefined && driver.shipsByName === true;
  if (mayBeRebuilt && kind === 'deploy') throw imageInDoubt(movedTag);
  const isExempt = kind === 'rollback' && !mayBeRebuilt && isGood(ledger, chosen);
  if (freeze && !isExempt && !lock) throw frozenBy(target, freeze);

  const { action, note } = await actionFor(opened, state, live, chosen, host);
  const starts = action === 'start';
  const isGated = starts && !isExempt;
  // A host that is away is for the deployment to report, under an id and with its steps.
  if (starts && !live.isUnreachable) await driver.checkMove?.(live.version, chosen, kind);
  if (isGated) await checkAfter(config, target, chosen, host);

  const [between, inputs, cautions] = await Promise.all([
    live.version && repository.between(live.version, chosen),
    starts ? inputsOf(opened) : {},
    starts ? cautionsOn(opened, ledger, live, chosen, host) : [],
  ]);
  const version = withTrueName(opened, chosen, tagCommit);
  const tip = between ? undefined : await repository.describe(version);
  const commits = (between ?? (tip ? [tip] : [])).map((commit) => ({
    ...commit,
    subject: executor.secrets.mask(commit.subject),
  }));
  const addedIds = new Set(commits.flatMap(({ change, commit }) => (change === 'added' ? [commit] : [])));
  const added = addedIds.size;
  const plan: Plan = {
    kind,
    service,
    environment,
    version,
    action,
    joins: lock && attemptOf(lock),
    live,
    liveIsRecorded: !driver.live,
    commits: between && { added, removed: between.length - added },
    tip:
      between || !version.commit ? undefined : { commit: version.commit, subject: commits[0]?.subject ?? '' },
    protection: (isExempt ? rollbackProtectionOf : protectionOf)(environment, target.settings),
    approverGroup: target.settings.approver_group,
    destination: executor.secrets.mask(destinationOf(target)),
    isGated,
    countsAsDeploy: kind === 'rollback' && isGated,
    hasJustFailed: lastFailure(ledger, version) !== undefined,
    badVersions: badAmong(ledger, addedIds).filter((bad) => bad.version.commit !== version.commit),
    setback: lastSetback(ledger, version),
    takesOver: lastChange(ledger)?.status === 'interrupted',
    verifies: action === 'nothing' ? isVerifiedLive(ledger, version) : canVerify(opened),
    movedTag,
    notes: [...(note ? [note] : []), ...(ledger.length === 0 ? ledgerNotes([target], host) : [])],
    cautions,
    configDigest: config.digest,
    ledgerHead: ledger[0]?.id,
    tagCommit,
    inputs,
  };
  return { plan, commits };
}

/** Works out what a request would do. It changes nothing on the target. */
export async function makePlan(
  { file, host }: Workspace,
  request: Request,
  isDryRun: boolean,
): Promise<Planned> {
  const config = loadConfig(file);
  const target = targetOf(
    config,
    await projectOf(file, host.sharedStore),
    request.service,
    request.environment,
  );
  const planning = planFor(config, openTarget(target, host), request, host);
  // Until it starts a deployment, this call must keep `wait` from passing on an earlier one.
  await planning.catch(() => {});
  if (!isDryRun) await new Calls(host).asked(target);
  return planning;
}
