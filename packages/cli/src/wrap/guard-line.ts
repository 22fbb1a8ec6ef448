import type { Launch } from '../install/registered.ts';

/** The guard's bin, its package's bundle, or its place in the repository. */
const GUARD = /(^|\/)(askfirst-guard(@[^/]+|\/main\.cjs)?|servers\/guard\/(src\/main\.ts|dist\/main\.cjs))$/;
/** What may come before the guard in a command. Anything else, such as `docker` or `ssh`, runs it elsewhere. */
const RUNNER = /(^|\/)(env|bun(\.exe)?|bunx)$/;

/** A variable beside the guard's name that nothing reads but `unwrap`, since the entry is its only record. */
export const NOTE = 'ASKFIRST_GUARD_ADDED=';
const ENV = '/usr/bin/env';

/** Whether a note names a key that the entry took from one that it overrides. Any other names a plugin's server. */
export function isKeyNote(note: string): boolean {
  return note === 'command' || note === 'args';
}

/** The words that start the guard, with a note of what `wrap` has added beside it. */
export function noting(guard: readonly string[], added: readonly string[]): readonly string[] {
  const words = guard.filter((word) => !word.startsWith(NOTE));
  if (added.length === 0) return words;
  // A script that stands alone must stay the command, and takes the note as its first word.
  if (words.length === 1 && words[0]?.endsWith('/askfirst/askfirst-guard'))
    return [...words, NOTE + added.join(',')];
  return [ENV, NOTE + added.join(','), ...words.slice(words[0] === ENV ? 1 : 0)];
}

/** A command line that starts the guard, in its parts. */
export interface GuardLine {
  /** The words that start the guard. */
  readonly guard: readonly string[];
  readonly flags: readonly string[];
  /** What `wrap` has added beside the guard. */
  readonly added: readonly string[];
  /** Absent if the guard has a config file or a URL instead. */
  readonly upstream: Launch | undefined;
}

/** Takes a command line apart, if it is the guard's. */
export function guardLineOf({ command, args = [] }: Launch): GuardLine | undefined {
  const words = [command, ...args];
  const dashes = words.includes('--') ? words.indexOf('--') : words.length;
  const before = words.slice(0, dashes);
  const at = before.findIndex((word) => GUARD.test(word));
  const isRun = (word: string): boolean => RUNNER.test(word) || /^(-|\w+=|x$|run$)/.test(word);
  if (at < 0 || !before.slice(0, at).every(isRun)) return undefined;
  const flags = before.slice(at + 1).filter((word) => !word.startsWith(NOTE));
  const [inner, ...rest] = words.slice(dashes + 1);
  const hadNoArgs = rest.length === 0 && flags.some((flag) => flag.startsWith('--name='));
  const upstream = inner === undefined ? undefined : { command: inner, args: hadNoArgs ? undefined : rest };
  const added =
    before
      .find((word) => word.startsWith(NOTE))
      ?.slice(NOTE.length)
      .split(',') ?? [];
  return { guard: before.slice(0, at + 1), flags, added, upstream };
}

/** Clients allow any name, and the guard only those that can be part of a tool's. */
export function fitted(name: string): string {
  const plain = name.replace(/[^\w-]+/g, '-').replace(/^[-_]+|-+$/g, '');
  return plain.slice(0, 48) || `server-${Bun.hash.crc32(name).toString(16)}`;
}

/**
 * The guard's command line in front of `upstream`, with any `flags` that it already has. The entry is the only
 * record of what `unwrap` restores, so `--name=NAME`, as one word, notes that the upstream had no `args` key.
 */
export function guarded(
  guard: readonly string[],
  name: string,
  variables: readonly string[],
  upstream: Launch | undefined,
  flags: readonly string[] = !upstream || upstream.args
    ? ['--name', fitted(name)]
    : [`--name=${fitted(name)}`],
  auto?: boolean,
): Launch {
  const isPassed = (variable: string): boolean =>
    flags.some(
      (flag, at) =>
        flag === `--pass-env=${variable}` || (flag === '--pass-env' && flags[at + 1] === variable),
    );
  const added = [...new Set(variables)].flatMap((variable) =>
    isPassed(variable) ? [] : ['--pass-env', variable],
  );
  const [command = '', ...args] = [
    ...guard,
    ...flags.filter((flag) => auto !== false || flag !== '--auto'),
    ...(auto && !flags.includes('--auto') ? ['--auto'] : []),
    ...added,
    ...(upstream ? ['--', upstream.command, ...(upstream.args ?? [])] : []),
  ];
  return { command, args };
}
