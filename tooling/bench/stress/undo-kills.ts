import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { bundle } from '@askfirst/build/bundle';
import { identifyProcess, processState } from '@askfirst/core';
import { bin, pictureOf, put } from '../../../servers/guard/src/fixtures/project.ts';
import { UndoStore } from '../../../servers/guard/src/undo/store.ts';
import { timed } from '../src/measure.ts';
import { overStdio } from '../src/wire.ts';
import { check, type Scenario, type Trial, until } from './trial.ts';
import { undoLines } from './undo-lines.ts';

const FILES = 12;
/** After each kill of a guard, so many undos are killed. */
const UNDOS = 9;
/** Later than any line that a guard writes here. */
const FIRST_UNDO = 1000;

/** Kills a guard under `--auto` while its server overwrites files, after a folder has been moved. */
async function killGuard(trial: Trial, file: string, project: string, state: string): Promise<void> {
  const args = ['--auto', '--', ...bin('mcp-server-filesystem', project)];
  const env = { HOME: trial.launch.home, XDG_STATE_HOME: state };
  const guard = await overStdio({ file, home: project, args, env });
  const call = (name: string, given: object): Promise<unknown> =>
    guard.send('tools/call', { name, arguments: given });
  await call('move_file', { source: `${project}/old`, destination: `${project}/moved` });
  const children = (await Bun.$`pgrep -P ${guard.process.pid}`.text()).trim().split('\n');
  const servers = children.map((pid) => identifyProcess(Number(pid)));
  let [sent, left] = [0, 6 + Math.floor(trial.random() * 20)];
  async function lane(): Promise<void> {
    while (left-- > 0)
      await call('write_file', { path: `${project}/${sent % FILES}`, content: `write ${++sent}` });
  }
  await Promise.race(Array.from({ length: 4 }, lane));
  await Bun.sleep(trial.random() * 2);
  await guard[Symbol.asyncDispose]();
  await until(() => servers.every((server) => processState(server) === 'ended'));
}

/** Kills guards in the middle of undoable writes, then kills the undos and redos of what they did. */
export const undoKilled: Scenario = async (trial) => {
  const { home } = trial.launch;
  const guard = await bundle(
    join(import.meta.dir, '../../../servers/guard/src/main.ts'),
    join(home, 'guard'),
  );
  const undoing = await bundle(join(import.meta.dir, '../servers/undoing.ts'), join(home, 'undoing'));
  const [project, state] = [join(home, 'project'), join(home, 'state')];
  const stateDir = join(state, 'askfirst/askfirst-guard');
  const rounds = trial.size(1000, 30) / (UNDOS + 1);
  let [unended, halfway] = [0, 0];
  for (let round = 0; round < rounds; round += 1) {
    for (const folder of [project, state]) rmSync(folder, { recursive: true, force: true });
    mkdirSync(project);
    for (let n = 0; n < FILES; n += 1)
      for (const folder of ['.', 'old/deep'])
        put(join(project, folder, String(n)), `${folder} ${n}`, n % 2 ? 0o755 : 0o640);
    symlinkSync('deep/0', join(project, 'old/link'));
    const original = pictureOf(project);
    await killGuard(trial, guard, project, state);

    let there = pictureOf(project);
    let left = new Map<string, string>() as ReadonlyMap<string, string>;
    const undoMs = await timed(() => {
      left = undoLines(stateDir, 0, FIRST_UNDO, FIRST_UNDO);
    });
    let here = pictureOf(project);
    check('moved' in there && !('moved' in here), 'the move ran unasked, and was undone');
    using store = new UndoStore(stateDir);
    const changes = store.changes();
    unended += changes.filter(({ ended }) => !ended).length;
    const oldest = new Map(changes.flatMap(({ files }) => files).map(({ path, before }) => [path, before]));
    for (const name of Object.keys({ ...original, ...here }).filter(
      (name) => here[name] !== original[name],
    )) {
      // The server's own temporary file may be all that a kill left of a write.
      if (!original[name]) continue;
      const kept = oldest.get(join(project, name));
      check(left.has(join(project, name)), `${name} is back, or was named as left`);
      check(
        kept?.type === 'file' && original[name].endsWith(` ${Buffer.from(store.contentOf(kept.hash))}`),
        `${name} is kept`,
      );
    }

    // Each undo takes back the two before it: the one that was killed, and the one that finished its work.
    for (
      let [n, from, line] = [0, FIRST_UNDO, FIRST_UNDO + 1];
      n < UNDOS;
      [n, from, line] = [n + 1, line, line + 2]
    ) {
      const child = Bun.spawn([process.execPath, undoing, stateDir, `${from}`, `${line}`]);
      check(!(await child.stdout.getReader().read()).done, 'the undo started');
      await Bun.sleep(trial.random() * undoMs * 0.7);
      child.kill('SIGKILL');
      await child.exited;
      const found = pictureOf(project);
      if (!Bun.deepEquals(found, here) && !Bun.deepEquals(found, there)) halfway += 1;
      check(undoLines(stateDir, from, line, line + 1).size === 0, 'a second undo leaves nothing');
      check(
        Bun.deepEquals(pictureOf(project), there),
        'every byte, mode and link is back, and nothing else is there',
      );
      [here, there] = [there, here];
    }
  }
  check(halfway > 0, 'the kills fell during undos');
  return `${rounds} guards killed with ${unended} writes in flight, and ${rounds * UNDOS} undos, ${halfway} of them halfway; nothing lost`;
};
