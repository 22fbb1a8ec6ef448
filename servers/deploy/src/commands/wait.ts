import { shorten, ToolError } from '@askfirst/core';
import { loadConfig, projectOf, selectTargets } from '../config/load.ts';
import { Calls } from '../deployments/calls.ts';
import { findDeployment, follow } from '../deployments/follow.ts';
import type { Deployment } from '../deployments/records.ts';
import { resolveVersion } from '../deployments/requested.ts';
import { parseSince } from '../deployments/since.ts';
import { placeOf } from '../deployments/wording.ts';
import type { Workspace } from '../deployments/workspace.ts';
import { currentJob, isInJob } from '../process/job.ts';
import { render, toResult } from '../tools/result.ts';
import { settleIfInterrupted } from '../tools/settlement.ts';
import { Repository } from '../versions/repository.ts';
import { environmentIn, label, sameSource } from '../versions/version.ts';

type Print = (text: string) => void;

/** Which deployments to wait for, and what they must have deployed. */
export interface Selection {
  readonly id?: string | undefined;
  readonly service?: string | undefined;
  readonly environment?: string | undefined;
  readonly version?: string | undefined;
  readonly since?: string | undefined;
}

const timeOf = (ms: number): string => new Date(ms).toISOString();
const warn = (text: string): void => void process.stderr.write(`${text}\n`);

/** Follows a deployment to its end and prints it. Says whether it succeeded, with the wanted version. */
async function see(
  workspace: Workspace,
  id: string,
  version: string | undefined,
  print: Print,
): Promise<{ deployment: Deployment; passed: boolean }> {
  const progress = (_done: number, _total?: number, message?: string): void => warn(`… ${message}`);
  const deployment = await follow(workspace, id, { signal: new AbortController().signal, progress });
  await settleIfInterrupted(workspace.host, deployment);
  const { target, attempt, report } = deployment;
  print(render(toResult(deployment)));
  const passed = report.status === 'succeeded';
  if (version === undefined) return { deployment, passed };
  const wanted =
    environmentIn(version) === undefined
      ? await new Repository(target.dir).resolve(version, [attempt.version])
      : await resolveVersion(loadConfig(workspace.file), target, version, [], workspace.host);
  if (sameSource(wanted, attempt.version)) return { deployment, passed };
  print(`That deployment is of ${label(attempt.version)}, not ${label(wanted)}.`);
  return { deployment, passed: false };
}

function nothingStarted(
  { service, environment }: Selection,
  since: number | undefined,
  job: string | undefined,
): ToolError {
  const what = `No deployment${service ? ` of ${service}` : ''}${environment ? ` to ${environment}` : ''} was started`;
  if (job === undefined)
    return new ToolError(
      `${what} from here${since ? ` since ${timeOf(since)}` : ''}, so none has succeeded.`,
    );
  return new ToolError(
    `${what} in this job (${shorten(job, 80)}), so none has succeeded. If one was started by a server that ` +
      "does not get this job's variables, give its id, or --since with the time at which the job began.",
  );
}

/** `safe-deploy wait`. It gives 0 only if this job has a deployment, and each one succeeded. */
export async function wait(workspace: Workspace, selection: Selection, print: Print): Promise<number> {
  const { id, version } = selection;
  const since = selection.since === undefined ? undefined : parseSince(selection.since, '--since');
  if (id !== undefined) {
    if ((selection.service ?? selection.environment ?? since) !== undefined)
      throw new ToolError('Give an id, or --service, --environment and --since, but not both.');
    return (await see(workspace, id, version, print)).passed ? 0 : 1;
  }

  const job = since === undefined ? currentJob() : undefined;
  const hasNoStart = job === undefined && since === undefined;
  if (hasNoStart && isInJob())
    throw new ToolError(
      "This CI job has no id that safe-deploy knows, so an earlier job's success could pass for its own. " +
        'Give --since with the time at which it began, or set SAFE_DEPLOY_JOB to its id for the whole job.',
    );
  const { file, host } = workspace;
  const calls = new Calls(host);
  const targets = selectTargets(loadConfig(file), await projectOf(file, host.sharedStore), selection);
  // All are looked at before any is followed, since one may end while another is waited for.
  const latest = await Promise.all(
    targets.map(async (target) => {
      const call = await calls.latest(target, job, since ?? 0);
      const found =
        hasNoStart && call?.deployment ? await findDeployment(workspace, call.deployment) : undefined;
      return { target, call, isEarlier: found?.report.status === 'succeeded' };
    }),
  );
  const passes: boolean[] = [];
  for (const { target, call, isEarlier } of latest) {
    if (!call) continue;
    const seen =
      call.deployment === undefined ? undefined : await see(workspace, call.deployment, version, print);
    // A call that met the lock of a running deployment does not undo that deployment's success.
    const endedAt = Math.max(call.startedAt, seen?.deployment.report.runner?.beatAt ?? 0);
    const isOutdated = !seen || call.askedAt > endedAt;
    if (isOutdated)
      print(
        `The latest call for ${placeOf(target)}, at ${timeOf(call.askedAt)}, started no deployment: ` +
          'it was refused, or nobody has confirmed it.',
      );
    if (isOutdated || !isEarlier) passes.push(!isOutdated && seen.passed);
    else
      print(
        `That call, at ${timeOf(call.startedAt)}, had ended before this command began, so it does not count.`,
      );
  }
  if (passes.length > 0) return passes.every(Boolean) ? 0 : 1;
  if (!latest.some(({ isEarlier }) => isEarlier)) throw nothingStarted(selection, since, job);
  throw new ToolError(
    'No deployment is running, and an earlier success cannot stand for one that never started. ' +
      'Give the id of the one that you mean, or --since with the time at which you asked for it.',
  );
}
