import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import { overlap } from '../audit/runs.ts';
import type { Store } from '../store/store.ts';
import { printable } from '../text/printable.ts';
import { variantOf } from './order.ts';
import type { Plan, PlanRow, Targets } from './plan.ts';

/** Differs once a file has been written, made or removed. A folder's own times say nothing of what is in it. */
function stampOf(target: string): string | null {
  if (!target.startsWith('/')) return null;
  try {
    const found = statSync(target, { bigint: true });
    return found.isFile() ? `${found.ino} ${found.size} ${found.mtimeNs}` : null;
  } catch {
    return 'missing';
  }
}

/** A plan's targets as they are now, before anything is previewed. */
export function stamped(targets: readonly string[]): Targets {
  return { host: hostname(), stamps: Object.fromEntries(targets.map((target) => [target, stampOf(target)])) };
}

async function whyStale(store: Store, plan: Plan): Promise<string | undefined> {
  const { targets, status, createdAt, after } = plan;
  // It shows what comes of those plans' changes, and is checked against the file before it runs.
  if (variantOf(plan, after)) return undefined;
  if (!targets || (status !== 'waiting' && status !== 'approved')) return undefined;
  const so = 'since this plan was made, so what it shows may be out of date.';
  const changed = Object.entries(targets.host === hostname() ? targets.stamps : {}).find(
    ([target, stamp]) => stampOf(target) !== stamp,
  );
  if (changed) return `${printable(changed[0])} has changed ${so}`;
  const sql = await store.open();
  const since = await sql<Pick<PlanRow, 'id' | 'targets'>[]>`
    SELECT id, targets FROM askfirst_plans
    WHERE ended_at >= ${createdAt} AND status || '' IN ('succeeded', 'interrupted') AND targets IS NOT NULL`;
  const other = since.find((row) =>
    overlap(Object.keys(targets.stamps), Object.keys((JSON.parse(row.targets ?? '') as Targets).stamps)),
  );
  return other && `Plan ${other.id} has changed the same place ${so}`;
}

export function withWarning(plan: Plan, warning: string): Plan {
  return { ...plan, shown: { ...plan.shown, warnings: [warning, ...(plan.shown.warnings ?? [])] } };
}

/** A plan to show, with a warning if there is a sign that it no longer shows what it would do. */
export async function withStaleness(store: Store, plan: Plan): Promise<Plan> {
  const why = await whyStale(store, plan);
  return why ? withWarning(plan, why) : plan;
}
