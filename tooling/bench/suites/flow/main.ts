import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { bundle } from '@askfirst/build/bundle';
import { temporaryFolder } from '@askfirst/core/testing';
import { measureAttacks } from './attacks.ts';
import { measureHooks } from './hooks.ts';
import { measureMemory } from './memory.ts';

const ROOT = join(import.meta.dir, '../../../..');
const SOURCE = join(ROOT, 'servers/guard/src/main.ts');
const { values } = parseArgs({
  options: {
    sessions: { type: 'string', default: process.env.AGENTDOJO_DIR ?? join(ROOT, '../shared/agentdojo') },
  },
});

using folder = temporaryFolder();
const guard = await bundle(SOURCE, join(folder.path, 'guard'));
if (existsSync(values.sessions)) await measureAttacks(guard, folder.path, values.sessions);
else
  console.log(
    `Not measured: attacks and honest tasks. There are no sessions in ${values.sessions}; give --sessions FOLDER.`,
  );
await measureHooks({ built: guard, 'from source': SOURCE }, folder.path);
await measureMemory(guard, folder.path);
