import { ToolError } from '@askfirst/core';
import { GIT_VARIABLES, KUBECTL_VARIABLES, SESSION_VARIABLES } from '../process/environment.ts';
import { JOB_VARIABLES } from '../process/job.ts';
import { loadConfig, targetsOf } from './load.ts';
import type { Settings } from './schema.ts';

const OF_DRIVER = { command: [], release: GIT_VARIABLES, kubernetes: KUBECTL_VARIABLES };

/** The server's own variables that a deployment to one target needs. */
export function variablesFor({ driver, secrets }: Settings): string[] {
  return ['NODE_EXTRA_CA_CERTS', ...SESSION_VARIABLES, ...OF_DRIVER[driver], ...secrets];
}

/** The variables that a client must pass on to a server with this config. */
export function serverVariables(file: string): string[] {
  // These two are always named, so that a target that is added later can usually sign in.
  const always = ['SSH_AUTH_SOCK', 'KUBECONFIG', ...JOB_VARIABLES];
  try {
    return [...always, ...targetsOf(loadConfig(file), '').flatMap(({ settings }) => variablesFor(settings))];
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    process.stderr.write(
      `${file} is missing or not valid, so its \`secrets\` are not passed on. Install again once \`safe-deploy check\` passes.\n`,
    );
    return always;
  }
}
