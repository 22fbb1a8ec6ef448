import { expect, test } from 'bun:test';
import { chmodSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { temporaryFolder } from '@askfirst/core/testing';
import * as fc from 'fast-check';
import { pictureOf } from '../fixtures/project.ts';
import { Disk, statOf } from './disk.ts';
import { historyOf, sessionOf } from './history.ts';
import { Keeper } from './keeper.ts';
import { restore } from './restore.ts';
import { reversalOf } from './reversal.ts';
import { UndoStore } from './store.ts';

const LIMITS = { bytes: 1e9, ms: 1e9 };
const path = fc.constantFrom('a', 'b', 'd', 'd/a', 'd/e', 'd/e/a', 'a/a');
const edit = fc.record({
  does: fc.constantFrom('write', 'write', 'write', 'move', 'delete', 'link', 'chmod'),
  path,
  to: path,
  outside: fc.constantFrom(false, false, false, true),
});
const undo = fc.record({ does: fc.constantFrom('undo', 'undo', 'session'), pick: fc.nat() });

/** Makes an edit, as a server or a person would. Each write has a content of its own. */
function make(root, { does, path, to }, serial) {
  const [here, there] = [`${root}/${path}`, `${root}/${to}`];
  try {
    if (does === 'write') {
      mkdirSync(dirname(here), { recursive: true });
      writeFileSync(here, Buffer.from([serial, 0, 255, 13, 10]));
    } else if (does === 'move') renameSync(here, there);
    else if (does === 'delete') rmSync(here, { recursive: true });
    else if (does === 'link') symlinkSync(`${root}/b`, here);
    else chmodSync(here, statOf(here).isDirectory() ? 0o750 : 0o600);
  } catch {
    // A call that fails is part of the test.
  }
}

const changedPaths = (before, after) =>
  Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);

test('undo agrees with a model, whatever is written, moved, deleted, edited outside and undone', () => {
  const seen = { exact: 0, left: 0, redone: 0 };
  fc.assert(
    fc.property(fc.array(fc.oneof(edit, edit, undo), { minLength: 6, maxLength: 24 }), (moves) => {
      using folder = temporaryFolder();
      const [root, state] = [`${folder.path}/work`, `${folder.path}/state`];
      mkdirSync(root);
      using keeper = new Keeper(state);
      using store = new UndoStore(state);
      const disk = new Disk(state);
      /** The model: for each line, the whole folder before and after it. */
      const model = new Map();
      for (const [line, move] of moves.entries()) {
        const before = pictureOf(root);
        if (move.path) {
          const uses = [move.path, move.to].map((name) => ({ role: 'write', value: `${root}/${name}` }));
          const keeping = move.outside
            ? undefined
            : keeper.keep({ uses }, LIMITS, { line, tool: move.does, session: 's' });
          // A loop of links cannot be kept, and the guard would say so.
          if (keeping?.gap) continue;
          make(root, move, line);
          keeping?.end();
          if (!move.outside) model.set(line, { before, after: pictureOf(root) });
          if (keeping && changedPaths(before, pictureOf(root)).length > 0)
            expect(store.changes()[0].line).toBe(line);
          continue;
        }
        const history = historyOf(store, disk);
        const changes =
          move.does === 'session'
            ? sessionOf(history)
            : history.slice(move.pick % history.length).slice(0, 1);
        if (changes.length === 0) continue;
        const reversal = reversalOf(changes, disk);
        expect(restore(reversal, line, store, disk)).toEqual(new Map());
        const after = pictureOf(root);
        model.set(line, { before, after });

        const pictures = changes.map((change) => model.get(change.line));
        for (const name of Object.keys({
          ...before,
          ...after,
          ...Object.assign({}, ...pictures.flatMap(Object.values)),
        })) {
          const own = pictures.filter((picture) => picture.before[name] !== picture.after[name]);
          const isTheirs = own.some((picture) =>
            [picture.before[name], picture.after[name]].includes(before[name]),
          );
          // Work that is not the calls' own is never overwritten or removed.
          if (own.length === 0 || (!isTheirs && before[name])) expect(after[name]).toBe(before[name]);
          // Whatever is not named as left is back.
          if (own.length > 0 && !reversal.left.has(`${root}/${name}`))
            expect(after[name]).toBe(own.at(-1).before[name]);
        }
        // With nothing in between, all of it comes back.
        if (
          pictures.every((picture, n) => Bun.deepEquals(picture.after, n ? pictures[n - 1].before : before))
        ) {
          expect([after, reversal.left.size]).toEqual([pictures.at(-1).before, 0]);
          seen.exact += 1;
          if (changes[0].undoes) seen.redone += 1;
        }
        if (reversal.left.size > 0) seen.left += 1;
      }
    }),
    { seed: 25, numRuns: 100 },
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(3);
});
