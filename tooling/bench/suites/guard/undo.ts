import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bin, git, put } from '../../../../servers/guard/src/fixtures/project.ts';
import { Keeper } from '../../../../servers/guard/src/undo/keeper.ts';
import { UndoStore } from '../../../../servers/guard/src/undo/store.ts';
import { expectReply } from '../../src/load.ts';
import { interleaved, timed, verdict } from '../../src/measure.ts';
import { overStdio, type Served } from '../../src/wire.ts';

const WRITES = 600;
const FILES = 10_000;

const tenKilobytes = (): string =>
  Buffer.from(crypto.getRandomValues(new Uint8Array(7500))).toString('base64');

/** One write at a time through the real filesystem server, each with a new content. */
async function writes(guard: string, home: string): Promise<void> {
  const project = join(home, 'project');
  mkdirSync(project);
  const command = bin('mcp-server-filesystem', project);
  writeFileSync(
    join(home, 'allow.yaml'),
    JSON.stringify({ servers: { files: { command, rules: [{ tools: '*', do: 'allow' }] } } }),
  );
  const start = (...args: string[]): Promise<Served> =>
    overStdio({ file: guard, home: project, args, env: { HOME: home } });
  await using allowed = await start('--undo-megabytes', '0', '--config', join(home, 'allow.yaml'));
  await using undoable = await start('--auto', '--', ...command);
  const write =
    ({ send }: Served, name: string) =>
    (): Promise<number> => {
      const given = { path: join(project, name), content: tenKilobytes() };
      return timed(async () => {
        const reply = await send('tools/call', { name: 'write_file', arguments: given });
        expectReply(reply, reply.result?.content?.[0]?.text?.startsWith('Successfully'));
      });
    };
  const ms = await interleaved(WRITES, { allowed: write(allowed, 'a'), undoable: write(undoable, 'b') });
  using store = new UndoStore(join(home, '.local/state/askfirst/askfirst-guard'));
  if (store.changes().length !== WRITES) throw new Error('Not every undoable write was kept.');
  console.log(
    `A write of 10 kB: ${ms.allowed.toFixed(2)} ms allowed with undo off, ${ms.undoable.toFixed(2)} ms under --auto`,
  );
  verdict('an undoable write beside an allowed one', ms.undoable / ms.allowed, 'at most', 2);
}

/** A committed repository, of which one file changes before each snapshot. */
async function snapshots(home: string): Promise<void> {
  const top = join(home, 'repository');
  for (let n = 0; n < FILES; n += 1)
    put(join(top, `folder${n % 500}`, `file${n}.txt`), `line ${n}\n`.repeat(100));
  git(top, 'init', '-q');
  git(top, 'add', '.');
  git(top, '-c', 'gc.auto=0', 'commit', '-qm', 'All');
  // Neither git nor the guard trusts the time stamp of a file that has just been written.
  await Bun.sleep(2500);
  git(top, 'status');
  using keeper = new Keeper(join(home, 'kept'));
  let line = 0;
  async function snapshot(): Promise<number> {
    put(join(top, 'folder0/file0.txt'), tenKilobytes());
    const uses = [{ role: 'folder', argument: 'path', value: top }] as const;
    const started = performance.now();
    const keeping = keeper.keep(
      { uses, ignoredToo: false },
      { bytes: 2e9, ms: 1e9 },
      { line: ++line, tool: 'reset' },
    );
    const taken = performance.now() - started;
    if (keeping.gap) throw new Error(keeping.gap);
    keeping.end();
    return taken;
  }
  const first = await snapshot();
  const ms = await interleaved(15, { snapshot, git: () => timed(() => git(top, 'status')) });
  console.log(
    `A folder of ${FILES} files: ${first.toFixed(0)} ms for the first snapshot, ${ms.snapshot.toFixed(0)} ms for a later one, ${ms.git.toFixed(0)} ms for git status`,
  );
  verdict('a later snapshot beside git status', ms.snapshot / ms.git, 'at most', 3);
}

export async function measureUndo(guard: string, home: string): Promise<void> {
  await writes(guard, home);
  await snapshots(home);
}
