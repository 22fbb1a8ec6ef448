import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ToolError } from '@askfirst/core';
import type { McpClient } from '../install/clients.ts';
import { bunFor } from '../install/entry.ts';
import { codexHome } from '../install/places.ts';
import { rewrite } from '../install/rewrite.ts';
import { BUN_FLAGS, isTemporaryCopy, shellLine } from '../launcher.ts';
import { NOTE } from './guard-line.ts';

const PACKAGE = 'askfirst-guard';

/** Whether Bun can run this file as the guard: it is no shim of a version manager, and will not be swept away. */
function isGuard(program: string): boolean {
  if (!existsSync(program) || isTemporaryCopy(program)) return false;
  const manifest = join(dirname(realpathSync(program)).replace(/\/src$/, ''), 'package.json');
  return existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8')).name === PACKAGE;
}

/** The words that start the guard of this machine in a client. It is never fetched by name, which anybody could take. */
export function guardCommand(client: McpClient, ownPath: boolean): string[] {
  const home = dirname(Bun.main);
  const program = [
    Bun.which(PACKAGE),
    // Beside this package in the repository, and then in node_modules.
    join(home, '../../../servers/guard/src/main.ts'),
    join(home, '../../..', PACKAGE, 'main.cjs'),
  ].find((candidate) => candidate && isGuard(candidate));
  if (!program) {
    throw new ToolError(
      `${PACKAGE} is not installed. Install it from the repository or its tarball with \`bun add --global\`, and try again.`,
    );
  }
  // The guard must use the store that `approve` opens in this shell, and the entry's own `env` is not ours to change.
  const { XDG_STATE_HOME } = process.env;
  const state =
    client.desktop && XDG_STATE_HOME ? ['/usr/bin/env', `ASKFIRST_STATE_HOME=${XDG_STATE_HOME}`] : [];
  return [...state, bunFor(client, ownPath), ...BUN_FLAGS, program];
}

/**
 * One word that starts the guard, for Codex. A project may override an entry's `args` at any time. Bun would then run
 * them with no guard, whereas the guard refuses them.
 */
export function guardScript(command: readonly string[], write: boolean): string {
  const file = join(codexHome(), 'askfirst', PACKAGE);
  if (write)
    rewrite(
      file,
      () => `#!/bin/sh\ncase $1 in ${NOTE}*) shift ;; esac\nexec ${shellLine(...command)} "$@"\n`,
      0o755,
    );
  return file;
}
