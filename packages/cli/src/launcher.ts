import { readFileSync, realpathSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { publicAddress } from '@askfirst/core/runtime';

/** Keeps Bun from loading the `.env` and `bunfig.toml` of whatever folder a server is started in. */
export const BUN_FLAGS: readonly string[] = ['--no-env-file', '--config=/dev/null'];

const RUNNER_CACHE = /^(.*\/(?:\.?bunx-\d+[-/].*?|_npx\/[^/]+))\/node_modules\//;

/** Words as a line for a shell. */
export function shellLine(...words: readonly string[]): string {
  const quote = (word: string): string =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
  return words.map(quote).join(' ');
}

/** The folders of the PATH, less those that `bunx` and package scripts add for this process alone. */
export function lastingPath(): string[] {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return folders.filter((folder) => isAbsolute(folder) && !/node_modules\/\.bin|\/bun-node-/.test(folder));
}

/** Where the user's own shell finds a program. */
export function onLastingPath(program: string): string | null {
  return Bun.which(program, { PATH: lastingPath().join(delimiter) });
}

/** Whether `bunx` or `npx` fetched a program, which will then be swept away. */
export function isTemporaryCopy(program = Bun.main): boolean {
  return RUNNER_CACHE.test(program);
}

function readManifest(folder: string): { version?: string; dependencies?: Record<string, string> } {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
}

/** The `name@version` that fetches a temporary copy again, if it came from a registry. */
export function fetchedAs(): string | undefined {
  const cache = RUNNER_CACHE.exec(Bun.main)?.[1];
  if (!cache) return undefined;
  try {
    const [name, range = ''] = Object.entries(readManifest(cache).dependencies ?? {})[0] ?? [];
    // A registry's package of the same name could be anybody's.
    if (!name || /[/:]/.test(range)) return undefined;
    return `${name}@${readManifest(join(cache, 'node_modules', name)).version}`;
  } catch {
    // A half-swept cache is no reason for a server not to start.
    return undefined;
  }
}

function commandFor(name: string): string[] {
  const installed = onLastingPath(name);
  if (installed && realpathSync(installed) === realpathSync(Bun.main)) return [name];
  const bun = onLastingPath('bun') ? 'bun' : process.execPath;
  const fetched = fetchedAs();
  if (!fetched) return [bun, ...BUN_FLAGS, Bun.main];
  return onLastingPath('bunx') ? ['bunx', fetched] : [bun, 'x', fetched];
}

/** How another program can start this server again. */
export function programFor(): string[] {
  const fetched = fetchedAs();
  return fetched ? [process.execPath, 'x', fetched] : [process.execPath, ...BUN_FLAGS, Bun.main];
}

/** How a person's own shell can reach this server and its state, unless its name is enough. */
export function launcherFor(name: string, store?: string): string | undefined {
  const stateHome = process.env.ASKFIRST_STATE_HOME || process.env.XDG_STATE_HOME;
  const command = shellLine(...commandFor(name));
  // A model reads this, so the password is left to PGPASSWORD.
  if (store !== undefined) return `${command} --store ${shellLine(publicAddress(store))}`;
  if (stateHome) return `XDG_STATE_HOME=${shellLine(stateHome)} ${command}`;
  return command === name ? undefined : command;
}
