import { expect, spyOn, test } from 'bun:test';
import { Store } from '../store/store.ts';
import { temporaryFolder } from '../testing/index.ts';
import { ItemWriter, storedPlan } from './items.ts';

test.each([
  ['small pages share their writes', 40, 2],
  ['large pages are written one by one', 400, 11],
])('%s, and read back whole', async (_name, width, spills) => {
  using home = temporaryFolder();
  const store = new Store(home.path, 'sample');
  try {
    await (await store.open())`PRAGMA foreign_keys = OFF`;
    const items = Array.from({ length: 21_999 }, (_, n) => ({ label: `${n}`.padEnd(width + 10), value: n }));
    const opened = spyOn(store, 'open');
    const writer = new ItemWriter('plan', 'test', undefined, () => store.open());
    await writer.add(items);
    await writer.finish();
    expect(opened).toHaveBeenCalledTimes(spills);
    await writer.write(await store.open());
    const plan = storedPlan(store, { id: 'plan', count: writer.count });
    expect((await Array.fromAsync(plan.pages())).flat()).toEqual(items);
  } finally {
    await store.close();
  }
});
