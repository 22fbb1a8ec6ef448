import { type Host, parseDuration, ToolError } from '@askfirst/core';
import { keyOf, type Target } from '../config/load.ts';
import type { OpenTarget } from '../drivers/open.ts';
import { isPerHost, probeOf } from '../target/health.ts';
import { Unanswered } from '../target/unanswered.ts';
import type { Version } from '../versions/version.ts';

const LONGEST_PROBE_MS = 20_000;

/** What one try of a target's health check found. */
export interface ProbeResult {
  /** The name of the version that was live, or "" if that was not known. */
  readonly version: string;
  readonly checkedAt: number;
  /** Absent if it passed. */
  readonly problem: string | undefined;
  /** With `problem`: the check could not be made, which says nothing of the service. */
  readonly isUnanswered?: boolean;
}

async function findProblem(
  { executor, driver }: OpenTarget,
  version: Version | undefined,
): Promise<string | undefined> {
  const { health } = executor.target.settings;
  const work = { signal: new AbortController().signal, show: () => {} };
  const cause = await driver.probe?.(work);
  if (cause || !health) return cause;
  const timeoutMs = Math.min(parseDuration(health.timeout), LONGEST_PROBE_MS);
  const hosts = isPerHost(health) ? driver.hosts : [undefined];
  const problems = await Promise.all(
    hosts.map((host) => probeOf(executor, health, version, host)(timeoutMs, work)),
  );
  const problem = problems.find(Boolean)?.cause;
  const missing = health.command ? executor.missingSecrets().join(', ') : '';
  return problem && missing ? `${problem}, and its secrets ${missing} are not set here` : problem;
}

/** Tries the health check of a target that has one, once on every host, and remembers the result. */
export async function probeNow(
  host: Host,
  opened: OpenTarget,
  version: Version | undefined,
): Promise<ProbeResult> {
  const found = await findProblem(opened, version).then(
    (problem) => ({ problem }),
    (error: unknown) => {
      if (error instanceof ToolError)
        return { problem: error.message, isUnanswered: error instanceof Unanswered };
      throw error;
    },
  );
  const result = { version: version?.name ?? '', checkedAt: Date.now(), ...found };
  const sql = await host.store();
  await sql`
    INSERT INTO deploy_probes (target, result) VALUES (${keyOf(opened.executor.target)}, ${JSON.stringify(result)})
    ON CONFLICT (target) DO UPDATE SET result = excluded.result`;
  return result;
}

/** The latest probe of a target through this store. */
export async function lastProbe(host: Host, target: Target): Promise<ProbeResult | undefined> {
  const sql = await host.store();
  const [row] = await sql<
    { result: string }[]
  >`SELECT result FROM deploy_probes WHERE target = ${keyOf(target)}`;
  return row && (JSON.parse(row.result) as ProbeResult);
}
