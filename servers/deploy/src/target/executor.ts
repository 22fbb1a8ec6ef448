import { join, resolve } from 'node:path';
import { expandHome, parseDuration, printableLines, ToolError } from '@askfirst/core';
import type { Target } from '../config/load.ts';
import { proxyCredentials } from '../process/environment.ts';
import { Secrets } from '../process/secrets.ts';
import { type Script, type ScriptResult, Shell } from '../process/shell.ts';
import { during, SshConnection } from '../process/ssh.ts';
import type { Version } from '../versions/version.ts';

/** What a step of a running deployment is given. */
export interface StepContext {
  /** Aborts when the step must stop. */
  readonly signal: AbortSignal;
  /** Adds to the deployment's output. */
  readonly show: (text: string) => void;
}

/** The stdout of a script that succeeded. Any other is an error that names `what`. */
export function outputOf(
  what: string,
  { failure, stdout, stderr }: ScriptResult,
  Failure: new (message: string) => Error = ToolError,
): string {
  if (!failure) return stdout;
  const said = printableLines(stderr.trim().slice(-500));
  throw new Failure(`${what} ${failure}${said ? `: ${said}` : '.'}`);
}

/** A target with the means to run commands for it: its variables, its secrets and its time limit. */
export class Executor {
  readonly target: Target;
  readonly secrets: Secrets;
  readonly timeoutMs: number;
  /** Runs scripts on this machine, in the config's folder. */
  readonly local: Shell;
  /** A folder for the deployment that holds the lock. It is outside the project, and may not exist. */
  readonly scratch: string;
  readonly #stateDir: string;

  constructor(target: Target, stateDir: string) {
    const { project, service, environment, settings } = target;
    this.target = target;
    this.#stateDir = stateDir;
    this.secrets = new Secrets([
      ...settings.secrets.map((name) => process.env[name] ?? ''),
      ...proxyCredentials(),
    ]);
    this.timeoutMs = parseDuration(settings.timeout);
    this.local = this.shell(join(stateDir, 'steps', project, service, environment));
    this.scratch = join(stateDir, 'builds', project, service, environment);
  }

  ssh(host: string, configFile: string | undefined): SshConnection {
    const folders = { dir: this.target.dir, stateDir: this.#stateDir };
    return new SshConnection(host, configFile && this.path(configFile), folders);
  }

  shell(tokens: string, ssh?: SshConnection): Shell {
    return new Shell({ dir: this.target.dir, tokens, secrets: this.secrets, ssh });
  }

  /** A path from the config, on this machine. */
  path(path: string): string {
    return /^~(\/|$)/.test(path) ? expandHome(path) : resolve(this.target.dir, path);
  }

  /** The secrets that are not set. CI systems pass one that is not defined as "". */
  missingSecrets(): string[] {
    return this.target.settings.secrets.filter((name) => !process.env[name]);
  }

  /** Refuses to go on without a secret. */
  checkSecrets(): void {
    const { service, environment } = this.target;
    const missing = this.missingSecrets().join(', ');
    if (!missing) return;
    throw new ToolError(
      `${service} in ${environment} needs the secrets ${missing}. Start the server with those variables set.`,
    );
  }

  /** What commands get, beside the minimal environment. */
  variables(version?: Version, host?: string): Record<string, string> {
    const { service, environment, settings } = this.target;
    const all = {
      ...settings.env,
      ...Object.fromEntries(settings.secrets.map((name) => [name, process.env[name]])),
      DEPLOY_SERVICE: service,
      DEPLOY_ENVIRONMENT: environment,
      DEPLOY_VERSION: version?.name,
      DEPLOY_COMMIT: version?.commit,
      DEPLOY_HOST: host,
    };
    return Object.fromEntries(
      Object.entries(all).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])),
    );
  }

  /** Runs a script as a step, under the time limit. Its output goes to the deployment's. */
  async run(what: string, script: Script, work: StepContext, shell = this.local): Promise<void> {
    const { failure } = await shell
      .run({ ...script, ...work, timeoutMs: this.timeoutMs })
      .catch(during(what));
    if (failure) throw new ToolError(`${what} ${failure}.`);
  }
}
