import { expect, test } from 'bun:test';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Timeline } from '../inbox/timelines.tsx';
import { happeningsOf } from '../plans/timeline.ts';
import { temporaryFolder } from '../testing/index.ts';
import { LocalServers, stateOf } from './local-servers.ts';

/** Starts a change in each of these sessions of the server `one`. */
async function work(home, sessions, then = (_sql) => {}) {
  const { services, close } = stateOf('one', home);
  for (const session of sessions) {
    services.audit.sessions.enter(session, { user: 'ada' });
    await services.audit.write({ user: 'ada', tool: session, outcome: 'started', summary: '', session });
  }
  await then(await services.store.open());
  await close();
}

test("an older release's store is copied once while it stays as it is", async () => {
  using home = temporaryFolder();
  await using local = new LocalServers(home.path);
  await work(home.path, ['a'], (sql) => sql`UPDATE askfirst_versions SET version = version - 1`);
  const [first] = local.list().sources;
  expect([first.frozen !== undefined, local.list().sources[0] === first]).toEqual([true, true]);
});

test('a timeline has the lines of its own session alone, however alike the ids', async () => {
  using home = temporaryFolder();
  await using local = new LocalServers(home.path);
  const ids = ['a_%', 'ab%', 'AB%', 'a"\\é'];
  await work(home.path, ids);
  const [{ services }] = local.list().sources;
  for (const id of ids) {
    const happenings = await happeningsOf(services, await services.audit.sessions.find(id), { limit: 9 });
    expect(happenings.map(({ line }) => line.tool)).toEqual([id]);
  }
});

test('a session is not said to be missing while a store cannot be read', async () => {
  using home = temporaryFolder();
  await using local = new LocalServers(home.path);
  mkdirSync(join(home.path, 'askfirst/one'), { recursive: true });
  writeFileSync(join(home.path, 'askfirst/one/store.db'), 'This is no database, and long enough to tell.');
  await expect(Timeline.find(local.list(), 'a')).rejects.toThrow('one cannot be read');
});
