import { ToolError } from '@askfirst/core';
import { type Live, type Move, Superseded } from '../drivers/driver.ts';
import type { OpenTarget } from '../drivers/open.ts';
import { ConnectionError } from '../process/ssh.ts';
import type { StepContext } from '../target/executor.ts';
import { goodVersions, lastChange } from '../target/ledger.ts';
import type { LedgerEntry } from '../target/state.ts';
import { Unanswered } from '../target/unanswered.ts';
import { Repository } from '../versions/repository.ts';
import { label, sameSource, type Version } from '../versions/version.ts';
import { tagChange, withTrueName } from './binding.ts';
import { Checks } from './checks.ts';
import type { Heartbeat } from './heartbeat.ts';
import { canVerify, checkLive, isOnlyBranch, liveLabel, readLive, wayBack } from './live.ts';
import type { Outcome, RunOrder } from './records.ts';
import type { Transcript } from './transcript.ts';
import { onHost, placeOf, titleOf } from './wording.ts';

/** How a deployment ended. */
export type Ended = Outcome & { readonly status: LedgerEntry['status'] };
type Restored = Pick<Outcome, 'summary' | 'verified' | 'restored'>;
type HostName = string | undefined;

const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** One deployment, from reading what is live to its outcome. The caller holds the lock. */
export class Rollout {
  /** Whether it got as far as trying the version. One that did not says nothing about it. */
  hasTried = false;
  /** What stopped it, for the ledger. A cancellation that comes after a failure does not excuse the version. */
  failure: Pick<LedgerEntry, 'cause' | 'cancelledBy' | 'unreachable'> = {};
  readonly #order: RunOrder;
  readonly #opened: OpenTarget;
  readonly #ledger: readonly LedgerEntry[];
  readonly #transcript: Transcript;
  readonly #heartbeat: Heartbeat;
  readonly #checks: Checks;
  readonly #touched: HostName[] = [];
  #before: Live = {};

  constructor(
    order: RunOrder,
    opened: OpenTarget,
    ledger: readonly LedgerEntry[],
    transcript: Transcript,
    heartbeat: Heartbeat,
  ) {
    this.#order = order;
    this.#opened = opened;
    this.#ledger = ledger;
    this.#transcript = transcript;
    this.#heartbeat = heartbeat;
    this.#checks = new Checks(opened, (name, work, run) => this.#step(name, work, run));
  }

  async run(): Promise<Ended> {
    const outcome = await this.#deploy().catch((error: unknown) => this.#recover(error));
    const { cleanUp } = this.#opened.driver;
    if (!cleanUp || !this.hasTried || this.#heartbeat.lost.aborted) return outcome;
    const work = { signal: this.#heartbeat.lost, show: this.#transcript.show };
    try {
      await this.#step('Tidy up', work, () =>
        cleanUp.call(this.#opened.driver, outcome.status === 'succeeded', this.#good(), work),
      );
      return outcome;
    } catch (error) {
      return { ...outcome, summary: `${outcome.summary} Old releases were left behind: ${messageOf(error)}` };
    }
  }

  async #deploy(): Promise<Ended> {
    const { executor, driver } = this.#opened;
    const { target, attempt, expected } = this.#order;
    const { version, kind } = attempt;
    const work = { signal: this.#heartbeat.stopped, show: this.#transcript.show };

    const last = lastChange(this.#ledger);
    if (last?.status === 'interrupted') {
      await this.#step(`End the steps that ${last.id} left running`, work, () =>
        Promise.all([executor.local.endSteps(), driver.endSteps?.()]),
      );
    }
    await this.#step('Check what is live', work, async () => {
      this.#before = await readLive(this.#opened, this.#ledger, work);
      checkLive(this.#before, expected);
    });
    await this.#checkTag('after this was planned. Call again, without `plan`.');
    this.hasTried = true;
    if (this.#order.onlyChecks) return this.#onlyCheck(work);
    const { prepare } = driver;
    if (prepare)
      await this.#step(`Prepare ${label(version)}`, work, () => prepare.call(driver, version, kind, work));
    await this.#checks.beforeHosts(work);
    for (const host of driver.hosts) {
      await this.#activate(version, kind, host, work);
      if (driver.looksUpNames)
        await this.#checkTag('while the command ran, so it may have shipped another commit.');
      await this.#checks.afterHost(version, host, work);
    }
    const state = await this.#checks.afterAll(version, work);
    const summary = `${titleOf(target, attempt)} succeeded. ${state}`;
    return { status: 'succeeded', summary, changed: true, verified: canVerify(this.#opened) };
  }

  async #onlyCheck(work: StepContext): Promise<Ended> {
    const { target, attempt } = this.#order;
    const { version } = attempt;
    for (const host of this.#opened.driver.hosts) await this.#checks.afterHost(version, host, work);
    const state = await this.#checks.afterAll(version, work);
    const summary = `${placeOf(target)} already has ${label(version)} live, so nothing was done but to check it. ${state}`;
    return { status: 'succeeded', summary, changed: false, verified: true };
  }

  async #recover(error: unknown): Promise<Ended> {
    const { cancelledBy, lost } = this.#heartbeat;
    this.failure = cancelledBy
      ? { cause: `It was cancelled by ${cancelledBy}.`, cancelledBy }
      : { cause: messageOf(error), unreachable: error instanceof ConnectionError || undefined };
    const title = titleOf(this.#order.target, this.#order.attempt);
    const changed = this.#touched.length > 0;
    const cause = cancelledBy
      ? `${title} was cancelled by ${cancelledBy}.`
      : `${title} failed. ${messageOf(error)}`;
    const failed = (rest: string): Ended =>
      lost.aborted
        ? {
            status: 'interrupted',
            summary: `${title} lost its lock to another deployment, and stopped.`,
            changed,
            verified: false,
          }
        : { status: 'failed', summary: `${cause} ${rest}`, changed, verified: false };
    if (this.#order.onlyChecks && this.hasTried && !cancelledBy && !this.failure.unreachable)
      return failed('That version was live already, so it was only checked. Call again to deploy it anew.');
    if (lost.aborted || !changed) return failed('Nothing that is live changed.');
    if (error instanceof Unanswered && !cancelledBy) {
      const summary =
        `${title} is unverified: the target could not be asked. ${error.message.replace(/\.?$/, '.')} That says nothing against the release, ` +
        'so it was not rolled back, and it may be live. Tell the user. Once the target answers, deploy it again to verify it, or call rollback.';
      return { status: 'unverified', summary, changed, verified: false };
    }
    if (error instanceof Superseded) return failed('Their change was left in place.');
    try {
      const back = await this.#goBack();
      if (back) return { ...back, status: 'rolled_back', summary: `${cause} ${back.summary}`, changed };
      return failed(`There is no earlier good version to go back to. ${await this.#warning()}`);
    } catch (second) {
      if (second instanceof Superseded) return failed(`${second.message} Their change was left in place.`);
      const also = `Going back failed too. ${messageOf(second)}`;
      this.failure = { ...this.failure, cause: `${this.failure.cause} ${also}` };
      return failed(`${also} ${await this.#warning()}`);
    }
  }

  /** Goes back to what was live. If that does not work either, it goes on to the last good version. */
  async #goBack(): Promise<Restored | undefined> {
    // A cancellation asks for exactly this, so only the loss of the lock stops it.
    const work = { signal: this.#heartbeat.lost, show: this.#transcript.show };
    const earlier = await wayBack(this.#opened, this.#ledger, this.#before, this.#order.attempt.version);
    const good = this.#good();
    if (!good || (earlier && sameSource(earlier, good)) || (await isOnlyBranch(this.#opened, good)))
      return this.#restore(earlier, work);
    try {
      const restored = await this.#restore(earlier, work);
      if (!earlier) await this.#checks.afterPuttingBack(work);
      return restored;
    } catch (error) {
      if (error instanceof Superseded || error instanceof ConnectionError) throw error;
      const restored = await this.#restore(good, work);
      const why = `What was live before it did not work either. ${messageOf(error)}`;
      return restored && { ...restored, summary: `${why} ${restored.summary}` };
    }
  }

  /** Puts back every host that was changed, the latest first. One that fails does not stop the others. */
  async #restore(earlier: Version | undefined, work: StepContext): Promise<Restored | undefined> {
    const { driver } = this.#opened;
    const repository = new Repository(this.#order.target.dir);
    const version = earlier && withTrueName(this.#opened, earlier, await repository.commitNamed(earlier));
    // Hosts that were not reached can still differ from the version that the others go back to.
    const isUniform = !version || (this.#before.version && sameSource(this.#before.version, version));
    const failures: unknown[] = [];
    let putBack = false;
    const hosts = isUniform ? this.#touched : driver.hosts;
    for (const host of hosts.toReversed()) {
      try {
        if (version) {
          await this.#activate(version, 'restore', host, work);
          await this.#checks.afterRestoringHost(version, host, work);
        } else if (await this.#putBack(host, work)) putBack = true;
      } catch (error) {
        if (error instanceof Superseded) throw error;
        failures.push(error);
      }
    }
    if (failures.length > 0) {
      const Failure = failures.every((error) => error instanceof ConnectionError)
        ? ConnectionError
        : ToolError;
      throw new Failure(failures.map(messageOf).join(' '));
    }
    if (!version)
      return putBack
        ? { summary: 'What was there before was put back, but not verified.', verified: false }
        : undefined;
    const summary = `It was rolled back. ${await this.#checks.afterRestoring(version, hosts, work)}`;
    return { summary, verified: canVerify(this.#opened), restored: version };
  }

  async #putBack(host: HostName, work: StepContext): Promise<boolean | undefined> {
    const { driver } = this.#opened;
    if (!driver.putBack) return false;
    return this.#step(`Put back what was there${onHost(host)}`, work, async () =>
      driver.putBack?.(host, work),
    );
  }

  async #activate(version: Version, move: Move, host: HostName, work: StepContext): Promise<void> {
    const { driver } = this.#opened;
    await this.#step(
      `${move === 'deploy' ? 'Deploy' : 'Go back to'} ${label(version)}${onHost(host)}`,
      work,
      () => {
        if (!this.#touched.includes(host)) this.#touched.push(host);
        return driver.activate(version, move, host, work);
      },
    );
  }

  async #checkTag(when: string): Promise<void> {
    const { target, attempt, tagCommit } = this.#order;
    const change = await tagChange(target, attempt.version, tagCommit);
    if (change) throw new ToolError(`${change} ${when}`);
  }

  async #warning(): Promise<string> {
    const live = this.#opened.driver.live
      ? await readLive(this.#opened, [])
      : { unknown: 'there is no `current` command' };
    const state = live.unknown
      ? `What is live is unknown: ${live.unknown}.`
      : `The target reports ${liveLabel(live)} as live.`;
    return `${state} The service may be down: tell the user.`;
  }

  #good(): Version | undefined {
    return goodVersions(this.#ledger, canVerify(this.#opened))[0];
  }

  async #step<Result>(name: string, { signal }: StepContext, work: () => Promise<Result>): Promise<Result> {
    await this.#heartbeat.check();
    signal.throwIfAborted();
    return this.#transcript.step(name, work);
  }
}
