/** @jsxImportSource hono/jsx */
import { countPlans, listPlans, newestOf, type Tab } from '../plans/history.ts';
import { fromEach, type Origin, originOf, type Sources } from '../plans/sources.ts';
import { PlanList } from './pages/plan-list.tsx';
import { SessionList } from './pages/session-list.tsx';
import { type Counts, TABS } from './pages/tabs.tsx';
import type { PageContext } from './protection.ts';

const SESSIONS_PER_PAGE = 50;

async function countsOf(all: Sources): Promise<Counts> {
  const { found } = await fromEach(all, async ({ services: { store, upkeep } }) => {
    await upkeep.endOverdue();
    return [{ waiting: await countPlans(store, 'waiting'), active: await countPlans(store, 'active') }];
  });
  return found.reduce(
    (sum, one) => ({ waiting: sum.waiting + one.waiting, active: sum.active + one.active }),
    { waiting: 0, active: 0 },
  );
}

/** The sessions that have several plans waiting. */
async function batchesIn(all: Sources): Promise<(Origin & { session: string; count: number })[]> {
  const { found } = await fromEach(all, async ({ services: { name, store } }) => {
    const rows = await (await store.open())<{ session: string; project: string | null; count: number }[]>`
      SELECT session, project, count(*) AS count FROM askfirst_plans JOIN askfirst_sessions ON askfirst_sessions.id = session
      WHERE status = 'waiting' GROUP BY session, project HAVING count(*) > 1 ORDER BY max(created_at) DESC LIMIT 5`;
    return rows.map(({ session, project, count }) => ({
      server: name,
      project: project ?? undefined,
      session,
      count: Number(count),
    }));
  });
  return found;
}

/** The plans of one tab, from every source. */
export async function planList(all: Sources, c: PageContext): Promise<Response> {
  const { tab: wanted = '', q = '', after } = c.req.query();
  const tab = Object.hasOwn(TABS, wanted) ? (wanted as Tab) : 'waiting';
  const query = q.trim().slice(0, 200);
  const counts = await countsOf(all);
  const { found, problems } = await fromEach(all, async (source) =>
    (await listPlans(source.services.store, tab, query, after)).map((plan) => ({ source, plan })),
  );
  const { page, older } = newestOf(found, tab);
  const rows = await Promise.all(
    page.map(async (one) => ({ plan: one.plan, origin: await originOf(one.source, one.plan.session) })),
  );
  const batches = tab === 'waiting' && !query ? await batchesIn(all) : [];
  const view = { tab, query, counts, rows, older, batches, problems, isFirstPage: !after };
  return c.html(<PlanList frame={c.var.frame} {...view} />);
}

export async function sessionList(all: Sources, c: PageContext): Promise<Response> {
  const before = Number(/^\d{1,15}$/.exec(c.req.query('before') ?? '')?.[0] ?? Number.MAX_SAFE_INTEGER);
  const counts = await countsOf(all);
  const { found, problems } = await fromEach(all, async ({ services: { name, audit } }) =>
    (await audit.sessions.latest(SESSIONS_PER_PAGE + 1, before)).map((session) => ({
      ...session,
      server: name,
    })),
  );
  const sessions = found.sort((a, b) => b.lastAt - a.lastAt).slice(0, SESSIONS_PER_PAGE);
  // Those that were at work in the same millisecond must not fall between two pages.
  const older = found.length > SESSIONS_PER_PAGE ? (found[SESSIONS_PER_PAGE]?.lastAt ?? 0) + 1 : undefined;
  return c.html(<SessionList frame={c.var.frame} {...{ sessions, older, counts, problems }} />);
}
