import { parseDuration, shorten, ToolError } from '@askfirst/core';
import type { Health } from '../config/schema.ts';
import { PROXY_VARIABLES } from '../process/environment.ts';
import { label, mentions, type Version } from '../versions/version.ts';
import type { Executor, StepContext } from './executor.ts';
import { untilAnswered } from './unanswered.ts';

const SHORTEST_TRY_MS = 3000;
const LONGEST_REQUEST_MS = 10_000;
const LONGEST_ANSWER = 1 << 20;
const STABLE_PAUSE_MS = 500;

interface Reply {
  readonly failure: string | undefined;
  /** Where the version is looked for. */
  readonly answer: string;
  readonly errors?: string;
}

/** Why one try of a check failed. */
export interface Problem {
  /** Such as "its command exited with 1". */
  readonly cause: string;
  /** What the check printed or was answered, masked. */
  readonly output?: string;
}

/** One try of a check. It gives nothing if it passes. */
export type Probe = (timeoutMs: number, work: StepContext) => Promise<Problem | undefined>;

async function request(
  url: string,
  timeoutMs: number,
  usesProxy: boolean,
  { signal }: StepContext,
): Promise<Reply> {
  try {
    const response = await fetch(url, {
      signal: AbortSignal.any([signal, AbortSignal.timeout(Math.min(timeoutMs, LONGEST_REQUEST_MS))]),
      // A sign-in page at the end of a redirect is no sign of health, and a kept connection reaches the old process.
      redirect: 'manual',
      keepalive: false,
      headers: { 'cache-control': 'no-cache' },
      proxy: usesProxy ? undefined : false,
    });
    let answer = '';
    for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      answer += text;
      if (answer.length > LONGEST_ANSWER) break;
    }
    return { failure: response.ok ? undefined : `answered ${response.status}`, answer };
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException;
    return { failure: `did not answer (${typeof code === 'string' ? code : name})`, answer: '' };
  }
}

/** Whether a check is about one host, and so follows each of them. A command is told which in DEPLOY_HOST. */
export function isPerHost({ each_host, url, command, stable_for }: Health): boolean {
  return (
    url?.includes('{host}') === true || (each_host ?? (command !== undefined && stable_for !== undefined))
  );
}

/** The config's own check of a version, on one host or as a whole. */
export function probeOf(
  executor: Executor,
  health: Health,
  version: Version | undefined,
  host: string | undefined,
): Probe {
  const { command } = health;
  const url = health.url?.replaceAll('{host}', host?.replace(/^.*@/, '') ?? '');
  // The proxy that kubectl or git needs would not reach a private address, so a check uses one only if told to.
  const usesProxy = executor.target.settings.secrets.some((name) => PROXY_VARIABLES.includes(name));
  const run = async (text: string, timeoutMs: number, { signal }: StepContext): Promise<Reply> => {
    const script = { text, variables: executor.variables(version, host), timeoutMs, signal, show: () => {} };
    const { failure, stdout, stderr } = await executor.local.run(script);
    return { failure, answer: stdout, errors: stderr };
  };
  return async (timeoutMs, work) => {
    // The last try gets a fair chance, so that the error is the service's own.
    const limit = Math.max(timeoutMs, SHORTEST_TRY_MS);
    const reply = url
      ? await request(url, limit, usesProxy, work)
      : command && (await run(command, limit, work));
    if (!reply) return undefined;
    const { failure, answer, errors = '' } = reply;
    const isStale = health.expect_version && version && !mentions(answer, version);
    const problem = failure ?? (isStale ? `answered without the version ${label(version)}` : undefined);
    if (!problem) return undefined;
    const subject = url
      ? shorten(executor.secrets.mask(url.replace(/\/\/[^/]*@/, '//')), 100)
      : 'its command';
    const output = `${executor.secrets.mask(answer)}${errors}`.trim().slice(-2000);
    return { cause: `${subject} ${problem}${host && !url ? ` for ${host}` : ''}`, output };
  };
}

function failure(what: string, { cause, output }: Problem, work: StepContext): ToolError {
  if (output) work.show(`${output}\n`);
  return new ToolError(`The health check ${what}: ${cause}.`);
}

/** Tries a check until it passes. Throws with the last answer when its time is up. */
export async function awaitHealth(probe: Probe, health: Health, work: StepContext): Promise<void> {
  const deadline = Date.now() + parseDuration(health.timeout);
  for (let pause = 50; ; pause = Math.min(pause * 2, 1000)) {
    const problem = await probe(deadline - Date.now(), work);
    work.signal.throwIfAborted();
    if (!problem) return;
    if (Date.now() >= deadline) throw failure(`did not pass in ${health.timeout}`, problem, work);
    await Bun.sleep(Math.min(pause, deadline - Date.now()));
  }
}

/** Repeats a check that has passed until `stable_for` is over. Throws at its first failure. */
export async function watchHealth(probe: Probe, health: Health, work: StepContext): Promise<void> {
  const stableMs = parseDuration(health.stable_for ?? '0s');
  let started = performance.now();
  // The last try starts after the time is over, so that the whole of it is covered.
  for (let passedMs = 0; passedMs < stableMs; ) {
    await Bun.sleep(Math.min(STABLE_PAUSE_MS, stableMs / 4, stableMs - passedMs));
    passedMs = performance.now() - started;
    const tryOnce = (): ReturnType<Probe> => {
      // Time in which the target could not be asked proves nothing, so it does not count.
      started = performance.now() - passedMs;
      return probe(parseDuration(health.timeout), work);
    };
    const problem = await untilAnswered(tryOnce, { health }, work);
    work.signal.throwIfAborted();
    if (!problem) continue;
    const when = `${(passedMs / 1000).toFixed(1)} s into the ${health.stable_for} of \`stable_for\``;
    throw failure(`passed, then failed ${when}`, problem, work);
  }
}
