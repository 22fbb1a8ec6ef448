import { parseDuration, ToolError } from '@askfirst/core';
import type { Health } from '../config/schema.ts';
import type { OpenTarget } from '../drivers/open.ts';
import type { StepContext } from '../target/executor.ts';
import { awaitHealth, isPerHost, type Probe, probeOf, watchHealth } from '../target/health.ts';
import { label, sameSource, type Version } from '../versions/version.ts';
import { canVerify, liveLabel, readLive } from './live.ts';
import { onHost } from './wording.ts';

type HostName = string | undefined;

/** Runs a piece of work as a named step of a deployment. */
export type RunStep = <Result>(
  name: string,
  work: StepContext,
  run: () => Promise<Result>,
) => Promise<Result>;

/** The steps that check a release during a deployment. Each throws if the release does not pass. */
export class Checks {
  readonly #opened: OpenTarget;
  readonly #step: RunStep;
  readonly #health: Health | undefined;
  /** The check to make between hosts, where they all answer at one address. */
  #shared: Health | undefined;

  constructor(opened: OpenTarget, step: RunStep) {
    this.#opened = opened;
    this.#step = step;
    this.#health = opened.executor.target.settings.health;
  }

  /**
   * With `stable_for`, an address that the hosts share is watched after each of them too. Old hosts still
   * answer there, so the version is not looked for. One that fails already would hold up the fix.
   */
  async beforeHosts(work: StepContext): Promise<void> {
    const health = this.#health;
    const { executor, driver } = this.#opened;
    if (!health?.stable_for || isPerHost(health) || health.each_host === false || driver.hosts.length < 2)
      return;
    const problem = await probeOf(
      executor,
      health,
      undefined,
      undefined,
    )(parseDuration(health.timeout), work);
    if (problem) work.show(`Already ${problem.cause}, so it is checked only after the last host.\n`);
    else this.#shared = { ...health, expect_version: false };
  }

  /** Checks a host that has the new version, before the next one gets it. */
  async afterHost(version: Version, host: HostName, work: StepContext): Promise<void> {
    const isLast = host === this.#opened.driver.hosts.at(-1);
    const health = this.#health && isPerHost(this.#health) ? this.#health : isLast ? undefined : this.#shared;
    if (health) await this.#check(health, version, [host], work);
  }

  /** Checks the whole target, once every host has the new version. Says how sure the result is. */
  async afterAll(version: Version, work: StepContext): Promise<string> {
    const health = this.#health;
    if (health && !isPerHost(health)) await this.#check(health, version, [undefined], work);
    return this.#confirmLive(version, work);
  }

  /** Checks a host that has gone back. The others still have the bad release, so `stable_for` comes later. */
  async afterRestoringHost(version: Version, host: HostName, work: StepContext): Promise<void> {
    const health = this.#health && { ...this.#health, stable_for: undefined };
    if (health && isPerHost(health)) await this.#check(health, version, [host], work);
  }

  /** As `afterAll`, once `hosts` have gone back. */
  async afterRestoring(version: Version, hosts: readonly HostName[], work: StepContext): Promise<string> {
    const health = this.#health;
    if (health?.stable_for && isPerHost(health)) await this.#check(health, version, hosts, work);
    return this.afterAll(version, work);
  }

  /** Checks what was put back with no name, and so with no version to look for. */
  async afterPuttingBack(work: StepContext): Promise<void> {
    const health = this.#health && { ...this.#health, stable_for: undefined };
    if (health)
      await this.#check(health, undefined, isPerHost(health) ? this.#opened.driver.hosts : [undefined], work);
  }

  async #check(
    health: Health,
    version: Version | undefined,
    hosts: readonly HostName[],
    work: StepContext,
  ): Promise<void> {
    const { executor, driver } = this.#opened;
    const probes = hosts.map((host) => probeOf(executor, health, version, host));
    const probe: Probe = async (timeoutMs) =>
      (await Promise.all(probes.map((one) => one(timeoutMs, work)))).find(Boolean);
    const subject = `${version ? label(version) : 'what was put back'}${onHost(hosts.join(', '))}`;
    if (health.url || health.command)
      await this.#step(`Check the health of ${subject}`, work, () => awaitHealth(probe, health, work));
    if (!health.stable_for) return;
    const withDriver: Probe = async (timeoutMs) => {
      const cause = await driver.probe?.(work);
      return cause ? { cause } : probe(timeoutMs, work);
    };
    await this.#step(`Check that ${subject} stays healthy for ${health.stable_for}`, work, () =>
      watchHealth(withDriver, health, work),
    );
  }

  /** Throws unless the target agrees that the version is live. */
  async #confirmLive(version: Version, work: StepContext): Promise<string> {
    const { driver } = this.#opened;
    const name = label(version);
    const summary = canVerify(this.#opened)
      ? `${name} is live and verified.`
      : `${name} is deployed but not verified: there is no \`health\` check.`;
    if (!driver.live) return summary;
    return this.#step(`Check that ${name} is live`, work, async () => {
      await driver.confirm?.(work);
      const live = await readLive(this.#opened, [], work);
      if (live.isForeign) throw new ToolError(`The target does not have ${name} live: ${live.unknown}.`);
      if (live.unknown) {
        const known = canVerify(this.#opened) ? `${name} passed its check.` : summary;
        return `${known} The target could not confirm what is live: ${live.unknown}.`;
      }
      if (live.version && (live.version.name === version.name || sameSource(live.version, version)))
        return summary;
      throw new ToolError(`The target reports ${liveLabel(live)} as live, not ${name}.`);
    });
  }
}
