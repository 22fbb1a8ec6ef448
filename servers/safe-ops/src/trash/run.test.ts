import { expect, mock, test } from 'bun:test';
import { Bounds } from '../bounds/bounds.ts';
import { Folder } from '../disk/folder.ts';
import { Pace } from '../disk/pace.ts';
import { moves, sandbox, snapshot } from '../fixtures/sandbox.ts';
import { movePlanned } from '../move/move.ts';
import { listMoves } from '../move/plan.ts';
import { listDeletions } from '../select/deletions.ts';
import { deletePlanned } from './delete.ts';
import { emptyPlanned, measureContents } from './empty.ts';
import { Operations } from './operations.ts';

const REQUEST = { pattern: '*', include_hidden: false, folders: false, flatten: false, permanent: false };

function servicesOf(box, { host }) {
  const bounds = new Bounds({ root: [box.home], protect: [], maxFiles: 100 }, host.stateDir);
  return { host, bounds, operations: new Operations(host), pace: new Pace() };
}

async function planned(list, box, services, request = {}) {
  using base = Folder.open(box.dir);
  await services.host.store();
  const batches = list(base, { ...REQUEST, ...request }, services);
  const items = [];
  for (let next = await batches.next(); ; next = await batches.next()) {
    if (next.done) return { selection: next.value, items };
    items.push(...next.value);
  }
}

/** The context of an `.apply` that is handed these items, one to a page. The store fails at page `failsAt`. */
function handed(items, failsAt = -1) {
  async function* pages() {
    for (const [index, item] of items.entries()) {
      if (index === failsAt) throw new Error('database is locked');
      yield [item];
    }
  }
  return {
    plan: {
      id: 'plan',
      count: items.length,
      pages,
      items: async (from, limit) => items.slice(from, from + limit),
    },
    approval: {},
    keepForUndo: async () => {},
    user: { name: 'me', authenticated: false },
    signal: new AbortController().signal,
    progress() {},
    markPartial: mock(),
    log: { warning() {} },
  };
}

test('any part of a plan with a swap and a chain moves only where a name is free', async () => {
  const names = ['a', 'b', 'c', 'd'];
  using box = sandbox(names);
  const before = snapshot(box.dir);
  await using client = await box.connect();
  const services = servicesOf(box, client);
  for (let subset = 1; subset < 16; subset += 1) {
    const { selection, items } = await planned(listMoves, box, services, {
      moves: moves('a>b', 'b>a', 'c>d', 'd>e'),
    });
    const has = (name) => (subset & (1 << names.indexOf(name))) !== 0;
    const { operation } = await movePlanned(
      selection,
      services,
      handed(items.filter(({ value }) => has(value[0]))),
    );
    expect(box.contents()).toEqual({
      ...(has('a') && has('b') ? { a: 'b', b: 'a' } : { a: 'a', b: 'b' }),
      [has('c') && has('d') ? 'd' : 'c']: 'c',
      [has('d') ? 'e' : 'd']: 'd',
    });
    await client.run('restore_files', { operation });
    expect(snapshot(box.dir)).toEqual(before);
  }
});

test.each([
  ['deletion', listDeletions, {}, (selection, ...rest) => deletePlanned(selection, false, ...rest)],
  ['move', listMoves, { to: 'n' }, movePlanned],
])(
  'when the store fails in a %s, the error names the operation, which can be undone',
  async (_name, list, request, apply) => {
    using box = sandbox(['a', 'b']);
    await using client = await box.connect();
    const services = servicesOf(box, client);
    const { selection, items } = await planned(list, box, services, request);
    const ctx = handed(items, 1);
    const { message, outcome } = await apply(selection, services, ctx).catch((error) => error);
    expect(message).toContain(`after 1 of 2, as operation ${outcome.operation}, because database is locked`);
    expect(ctx.markPartial).toHaveBeenCalled();
    await client.run('restore_files', { operation: outcome.operation });
    expect(box.files()).toEqual(['a', 'b']);
  },
);

test('emptying erases only the operations that it is handed, and says where the store failed', async () => {
  using box = sandbox(['a', 'b', 'c']);
  await using client = await box.connect();
  const services = servicesOf(box, client);
  const items = [];
  for (const name of box.files()) {
    const { operation } = await client.remove({ paths: [name] });
    items.push({ value: await measureContents(await services.operations.get(operation), new Pace()) });
  }
  const ctx = handed(items.slice(1), 1);
  const { message } = await emptyPlanned(services, ctx).catch((error) => error);
  expect(message).toContain(`after erasing 1 file, at operation ${items[1].value.operation}`);
  expect(ctx.markPartial).toHaveBeenCalled();
  expect((await client.run('list_operations')).operations.map(({ restorable }) => restorable)).toEqual([
    1, 0, 1,
  ]);
});
