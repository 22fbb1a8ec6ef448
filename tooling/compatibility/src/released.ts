import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { $ } from 'bun';

/** The commits whose stored formats every later release must open, oldest first. */
export const RELEASES = ['5058c28', 'ba788d4'] as const;

/** The root of this checkout. */
export const ROOT: string = join(import.meta.dir, '../../..');

/** Unpacks a released commit into a new folder under `parent`, with its dependencies, and gives that folder. */
export async function checkOutReleased(parent: string, commit: (typeof RELEASES)[number]): Promise<string> {
  const folder = join(parent, commit);
  const archive = join(parent, `${commit}.tar`);
  mkdirSync(folder);
  const { exitCode } = await $`git archive --output ${archive} ${commit}`.cwd(ROOT).nothrow();
  if (exitCode !== 0) throw new Error(`This clone lacks commit ${commit}. Run: git fetch --unshallow`);
  await $`tar -xf ${archive} && ${process.execPath} install --frozen-lockfile --silent`.cwd(folder);
  return folder;
}
