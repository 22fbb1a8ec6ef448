import { toEntry } from '../audit/line.ts';
import type { PlanEvent } from '../define/events.ts';
import { type Repeating, repeat } from '../process/repeat.ts';
import type { TrailRow } from '../store/chain.ts';
import { hideUrlPasswords } from '../text/secrets.ts';
import type { PlanServices } from './services.ts';

const POLL_MS = 250;
const BATCH = 100;

const TYPES: Readonly<Record<string, PlanEvent['type']>> = {
  waiting: 'waiting',
  approved: 'approved',
  rejected: 'rejected',
  declined: 'declined',
  withdrawn: 'withdrawn',
  expired: 'expired',
  running: 'started',
  succeeded: 'finished',
  failed: 'finished',
  interrupted: 'finished',
};

/** An event, and the line of the trail that it comes from. */
export interface Recorded {
  readonly seq: number;
  /** `undefined` for a line that is no event. */
  readonly event: PlanEvent | undefined;
  /** Whether the plan ever waited for an approver. */
  readonly waited: boolean;
}

async function toRecorded(services: PlanServices, row: TrailRow): Promise<Recorded> {
  const seq = Number(row.seq);
  const type = TYPES[row.plan_status ?? ''];
  if (!type || !row.plan) return { seq, event: undefined, waited: false };
  // A plan that needed nobody is in the trail alone.
  const plan = await services.plans.find(row.plan);
  const waited = plan?.terms !== undefined;
  const hasPage =
    plan &&
    (services.transport === 'http' ||
      (waited && services.transport !== 'cli' && (await services.hasApprover(plan.owner, plan.terms))));
  const { outcome, partial, ends = seq } = toEntry(row);
  const sql = await services.store.open();
  const [started] = plan ? [] : await sql<TrailRow[]>`SELECT summary FROM askfirst_audit WHERE seq = ${ends}`;
  const event: PlanEvent = {
    type,
    id: row.plan,
    url: hasPage ? await services.linkTo(row.plan) : undefined,
    tool: row.tool,
    question: hideUrlPasswords(plan?.shown.question ?? started?.summary ?? ''),
    user: row.caller,
    approver: row.approved_by ?? undefined,
    outcome:
      type !== 'finished'
        ? undefined
        : partial && outcome === 'succeeded'
          ? 'partial'
          : (outcome as PlanEvent['outcome']),
    time: new Date(Number(row.at)).toISOString(),
  };
  return { seq, event, waited };
}

/** The next lines of the trail as events. Every transition is in the trail, whichever process made it. */
export async function eventsAfter(services: PlanServices, seq: number): Promise<Recorded[]> {
  const sql = await services.store.open();
  const rows = await sql<TrailRow[]>`
    SELECT seq, at, caller, tool, outcome, plan, plan_status, approved_by, details, NULL AS args FROM askfirst_audit
    WHERE seq > ${seq} ORDER BY seq LIMIT ${BATCH}`;
  const recorded: Recorded[] = [];
  for (const row of rows) recorded.push(await toRecorded(services, row));
  return recorded;
}

/** The number of the last line that was written before a time. */
export async function lastLineBefore({ store }: PlanServices, time: number): Promise<number> {
  const sql = await store.open();
  const [row] = await sql<
    TrailRow[]
  >`SELECT seq FROM askfirst_audit WHERE at < ${time} ORDER BY seq DESC LIMIT 1`;
  return Number(row?.seq ?? 0);
}

/** Passes events on to the listeners of `host.on`. Until there is one, it does nothing. */
export class PlanEvents {
  readonly #services: PlanServices;
  readonly #listeners = new Map<{ hear: (event: PlanEvent) => unknown }, number>();
  #polling: Repeating | undefined;
  #since = 0;
  #position: { readonly source: unknown; seq: number } | undefined;

  constructor(services: PlanServices) {
    this.#services = services;
  }

  /** Gives the function that removes the listener. */
  on(hear: (event: PlanEvent) => unknown): () => void {
    const listener = { hear };
    this.#listeners.set(listener, Date.now());
    if (!this.#polling) {
      this.#since = Date.now();
      this.#polling = repeat(POLL_MS, () => this.#deliver(), 'Events cannot be read');
      this.#services.plans.onMoved.add(this.#polling.now);
    }
    return () => void this.#listeners.delete(listener);
  }

  /** Delivers what is left, and stops. */
  async close(): Promise<void> {
    await this.#polling?.stop().then(() => this.#deliver().catch(() => {}));
  }

  async #deliver(): Promise<void> {
    const services = this.#services;
    if (!services.store.exists) return;
    await services.upkeep.endOverdue();
    const source = await services.store.open();
    // A SQLite store that has been replaced counts its lines from 1 again.
    if (!this.#position || (this.#position.source !== source && !services.store.isShared))
      this.#position = { source, seq: await lastLineBefore(services, this.#since) };
    const position = this.#position;
    for (
      let batch = await eventsAfter(services, position.seq);
      batch.length > 0;
      batch = await eventsAfter(services, position.seq)
    ) {
      for (const { seq, event } of batch) {
        position.seq = seq;
        if (event) this.#tell(event);
      }
    }
  }

  #tell(event: PlanEvent): void {
    const { hideSecrets } = this.#services.audit.masks;
    for (const [{ hear }, since] of this.#listeners) {
      if (Date.parse(event.time) < since) continue;
      Promise.try(hear, { ...event }).catch((error: unknown) =>
        console.error('A listener for plans failed:', hideSecrets(Bun.inspect(error))),
      );
    }
  }
}
