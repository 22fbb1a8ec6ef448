import { dlopen } from 'bun:ffi';
import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { parseEnv } from 'node:util';
import type { Setting } from './setting.ts';

/** The files that Bun loads from the folder that it is started in. A later one wins. */
function envFiles(): string[] {
  const mode = ['production', 'test'].find((name) => name === process.env.NODE_ENV) ?? 'development';
  return ['.env', `.env.${mode}`, '.env.local', `.env.${mode}.local`];
}

/** The variables that this folder's `.env` files set, each with the file that does. */
export function envFileVariables(): Map<string, string> {
  const present = envFiles().filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
  return new Map(
    present.flatMap((file) =>
      Object.entries(parseEnv(readFileSync(file, 'utf8').trim())).flatMap(([name, value]) =>
        value ? [[name, file] as const] : [],
      ),
    ),
  );
}

/** Bun mixes `.env` into `process.env`, and leaves the C library's copy as the shell gave it. */
function isExported(name: string): boolean {
  try {
    const library = dlopen(process.platform === 'darwin' ? 'libSystem.B.dylib' : 'libc.so.6', {
      getenv: { args: ['cstring'], returns: 'ptr' },
    });
    return library.symbols.getenv(Buffer.from(`${name}\0`)) !== null;
  } catch {
    // Where the C library is out of reach, a false alarm is better than a false pass.
    return process.execArgv.includes('--no-env-file');
  }
}

/** Runs `work` with the shell's own variables, which are all that a client would have. */
export function withoutEnvFiles<T>(work: () => T): T {
  const loaded = [...envFileVariables().keys()].filter((name) => name in process.env && !isExported(name));
  const values = Object.fromEntries(loaded.map((name) => [name, process.env[name]]));
  for (const name of loaded) delete process.env[name];
  try {
    return work();
  } finally {
    Object.assign(process.env, values);
  }
}

/** Whether an entry loads this folder's `.env` by itself. None that `install` writes does. */
export function readsEnvFiles({ command, args, cwd }: Setting): boolean {
  const runsFile = basename(command) === 'bun' && args[0] !== 'x';
  return runsFile && !args.includes('--no-env-file') && cwd === process.cwd();
}
