// What a plan depends on outside the config and the ledger. It must be the same when the plan runs.
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { printable } from '@askfirst/core';
import type { Target } from '../config/load.ts';
import { scriptsIn } from '../config/scripts.ts';
import type { OpenTarget } from '../drivers/open.ts';
import { Repository } from '../versions/repository.ts';
import type { Version } from '../versions/version.ts';

/** Digests, by the words for what each is a digest of. */
export type Inputs = Readonly<Record<string, string>>;

const digestOf = (content: string | Buffer): string => Bun.SHA256.hash(content, 'hex').slice(0, 16);

function digestOfFile(path: string): string {
  try {
    return statSync(path).isFile() ? digestOf(readFileSync(path)) : 'not a file';
  } catch {
    return 'unreadable';
  }
}

/** The commands that run in the config's folder, by their fields. */
export function localCommands({ settings }: Target): Record<string, string | undefined> {
  const own = settings.driver === 'command' && {
    deploy: settings.deploy,
    rollback: settings.rollback,
    current: settings.current,
  };
  return { ...own, 'health.command': settings.health?.command };
}

/** The scripts that a deployment would run from the config's folder, and where it would go. */
export async function inputsOf({ executor: { target }, driver }: OpenTarget): Promise<Inputs> {
  const scripts = Object.values(localCommands(target)).flatMap((command) => scriptsIn(command ?? ''));
  const destination = target.settings.driver === 'kubernetes' ? "The context's cluster" : "A host's address";
  return {
    "The repository's origin": target.project,
    [destination]: digestOf((await driver.destination?.()) ?? ''),
    ...Object.fromEntries(
      scripts.map(({ path }) => [`The script ${printable(path)}`, digestOfFile(resolve(target.dir, path))]),
    ),
  };
}

/** The first of a plan's inputs that is no longer the same. */
export async function changedInput(opened: OpenTarget, planned: Inputs): Promise<string | undefined> {
  const now = await inputsOf(opened);
  return Object.keys(planned).find((name) => now[name] !== planned[name]);
}

/** Says how a version's tag has changed, unless it is where it was when planned, or on the version's commit. */
export async function tagChange(
  { dir }: Target,
  version: Version,
  planned: string | undefined,
): Promise<string | undefined> {
  if (!version.commit) return undefined;
  const now = await new Repository(dir).commitNamed(version);
  if (now === planned || now === version.commit) return undefined;
  return now
    ? `The tag ${version.name} moved from ${(planned ?? version.commit).slice(0, 10)} to ${now.slice(0, 10)}`
    : `The tag ${version.name} was deleted`;
}

/**
 * A version under a name that is safe to hand to its driver. `tagCommit` is what its name stands for now.
 * A script would look up a tag that has moved, and get another commit, so it is given the commit's id.
 */
export function withTrueName(
  { driver }: OpenTarget,
  version: Version,
  tagCommit: string | undefined,
): Version {
  const { commit } = version;
  const hasMoved = commit && driver.looksUpNames && tagCommit !== undefined && tagCommit !== commit;
  return hasMoved ? { name: commit, commit } : version;
}
