import type { SQL } from 'bun';
import { targetsOf, touches } from './order.ts';
import { type Plan, type PlanRow, toPlan } from './plan.ts';
import type { Move } from './repository.ts';

/** The plans that a new one's place in line depends on, oldest first, with itself among them. */
async function lineOf(sql: SQL, plan: Plan): Promise<Plan[]> {
  if (!touches(plan, targetsOf(plan))) return [];
  const rows = await sql<PlanRow[]>`
    SELECT * FROM askfirst_plans
    WHERE id = ${plan.id} OR (status IN ('waiting', 'approved') AND expires_at > ${Date.now()}
      AND owner = ${plan.owner} AND targets IS NOT NULL)
    ORDER BY created_at, id`;
  const open = rows.map(toPlan);
  // A move, or a folder, ties the order of several files together.
  const targets = new Set(targetsOf(plan));
  const line = new Set<Plan>();
  for (const target of targets)
    for (const other of open.filter((one) => !line.has(one) && touches(one, [target]))) {
      line.add(other);
      for (const more of targetsOf(other)) targets.add(more);
    }
  return open.filter((one) => line.has(one));
}

function isRetryOf(copy: Plan, first: Plan | undefined): boolean {
  const identity = (plan: Plan | undefined): unknown => [plan?.digest, plan?.terms, plan?.toolVersion];
  return copy.status === 'waiting' && Bun.deepEquals(identity(copy), identity(first));
}

/** Withdraws all of some plans, or none if one has been decided on meanwhile. `twin` is the one that the call joins. */
async function withdrawAll(
  move: Move,
  sql: SQL,
  twin: Plan,
  copies: Plan[],
  firsts: Plan[],
): Promise<boolean> {
  // Every row is locked before the trail is, in the order that all transitions keep. Joining changes the twin's.
  const locked = await sql<Pick<PlanRow, 'id'>[]>`
    UPDATE askfirst_plans SET status = status
    WHERE id IN ${sql([twin, ...copies].map(({ id }) => id))} AND status = 'waiting' RETURNING id`;
  if (locked.filter(({ id }) => id !== twin.id).length < copies.length) return false;
  for (const [at, { id }] of copies.entries()) {
    const result = `It was a retry of plan ${firsts[at]?.id}, which takes its place.`;
    await move(id, 'withdraw', { columns: { result }, line: { summary: result } });
  }
  return true;
}

/**
 * Which of the identical plans a new one is a retry of, if any. The files must end as the latest calls leave them, so
 * the third of the writes A, B, A is a plan of its own. A further B makes A, B a retry as a whole: the second A is
 * then withdrawn, so that an agent which retries its calls in turn does not pile up plans.
 */
export async function retriedBy(move: Move, sql: SQL, plan: Plan, twins: Plan[]): Promise<Plan | undefined> {
  const line = twins.length > 0 ? await lineOf(sql, plan) : [];
  if (line.length === 0) return twins[0];
  const placeOf = ({ id }: Plan): number => line.findIndex((one) => one.id === id);
  const own = placeOf(plan);
  const isInTheWay = (other: Plan): boolean =>
    other.digest !== plan.digest && touches(other, targetsOf(plan));
  for (const twin of twins.toReversed()) {
    const at = placeOf(twin);
    if (at < 0) continue;
    // Of calls that are made at once, a later one may have come to wait first.
    const between = line.slice(Math.min(at, own) + 1, Math.max(at, own));
    if (!between.some(isInTheWay)) return twin;
    const firsts = line.slice(Math.max(0, at - between.length), at);
    const isWhole = at < own && between.every((copy, place) => isRetryOf(copy, firsts[place]));
    if (isWhole && (await withdrawAll(move, sql, twin, between, firsts))) return twin;
  }
  return undefined;
}
