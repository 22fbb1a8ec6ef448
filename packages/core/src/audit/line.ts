import type { Approval } from '../define/steps.ts';
import type { Values } from '../schema/fields.ts';
import type { TrailRow } from '../store/chain.ts';
import { parseExact } from '../text/exact.ts';
import { storable } from '../text/printable.ts';
import { hideIn, hideUrlPasswords } from '../text/secrets.ts';
import type { Hide } from './masks.ts';

/** What goes into the trail: who, what, why, how it was approved, and how it ended. */
export interface AuditRecord {
  readonly user: string;
  readonly tool: string;
  /**
   * `started` is written before an action, and `succeeded`, `failed` or `interrupted` after it.
   * `waiting`, `approved`, `declined`, `rejected`, `withdrawn`, `expired` and `refused` changed
   * nothing. A server may add its own.
   */
  readonly outcome: string;
  readonly summary: string;
  readonly plan?: string | undefined;
  readonly args?: Values | undefined;
  readonly reason?: string | undefined;
  readonly via?: Approval['via'] | undefined;
  readonly approver?: string | undefined;
  /** Only part of the change was made. */
  readonly partial?: true | undefined;
  /** How many of the plan's items the approver left out. */
  readonly leftOut?: number | undefined;
  /** The number of the `started` line that this one ends, where no stored plan joins them. */
  readonly ends?: number | undefined;
  /** On the lines of an undo, the `started` line of the change that it takes back. */
  readonly undoes?: number | undefined;
  /** The session that made the call. */
  readonly session?: string | undefined;
  /** The grant that let the call run, or that was `granted` or `revoked`. */
  readonly grant?: string | undefined;
  /** What the tool noted of a call that a person decided on. It is masked already. */
  readonly note?: unknown;
}

/** A line of the trail. */
export interface AuditEntry extends AuditRecord {
  /** Its number. */
  readonly line: number;
  /** ISO 8601, in UTC. */
  readonly time: string;
  /** A digest of this line and of all before it. */
  readonly hash: string | undefined;
}

/** A line that is ready to be chained. */
export type NewRow = Omit<TrailRow, 'seq' | 'at' | 'hash'> & Pick<AuditRecord, 'session'>;

const LONGEST_TEXT = 4000;
const MOST_ARGUMENT_BYTES = 8000;

/** Arguments as JSON, or, if they are long, their beginning with the size and digest of the whole. */
function clipped(json: string): string {
  const bytes = Buffer.byteLength(json);
  if (bytes <= MOST_ARGUMENT_BYTES) return json;
  const sha256 = Bun.CryptoHasher.hash('sha256', json, 'hex');
  for (let length = MOST_ARGUMENT_BYTES; ; length = Math.floor(length * 0.9)) {
    const shorter = JSON.stringify({ clipped: json.slice(0, length).toWellFormed(), bytes, sha256 });
    if (Buffer.byteLength(shorter) <= MOST_ARGUMENT_BYTES) return shorter;
  }
}

/** Masks and clips a record. Only the line that starts an action keeps long arguments whole. */
export function toRow(record: AuditRecord, hide: Hide, planStatus?: string): NewRow {
  const text = (value: string | undefined): string | null =>
    value === undefined ? null : storable(value, LONGEST_TEXT);
  const json = record.args && JSON.stringify(record.args);
  // Walking long arguments is slow, and needless if no secret is known and they hold no URL.
  const args =
    hide === hideUrlPasswords && !json?.includes('://')
      ? json
      : record.args && JSON.stringify(hideIn(record.args, hide));
  const { partial, leftOut, ends, undoes, session, grant, note } = record;
  const details = JSON.stringify({ partial, leftOut, ends, undoes, session, grant, note });
  return {
    caller: storable(record.user, LONGEST_TEXT),
    tool: storable(record.tool, LONGEST_TEXT),
    outcome: storable(record.outcome, LONGEST_TEXT),
    summary: storable(hide(record.summary), LONGEST_TEXT),
    plan: text(record.plan),
    args: args === undefined ? null : record.outcome === 'started' ? args : clipped(args),
    reason: text(record.reason && hide(record.reason)),
    approved_via: record.via ?? null,
    approved_by: text(record.approver),
    plan_status: planStatus ?? null,
    details: details === '{}' ? null : details,
    session,
  };
}

/** A stored line as its readers get it. */
export function toEntry(row: TrailRow): AuditEntry {
  return {
    time: new Date(Number(row.at)).toISOString(),
    user: row.caller,
    tool: row.tool,
    outcome: row.outcome,
    summary: row.summary,
    plan: row.plan ?? undefined,
    args: row.args === null ? undefined : (parseExact(row.args) as Values),
    reason: row.reason ?? undefined,
    via: (row.approved_via as Approval['via'] | null) ?? undefined,
    approver: row.approved_by ?? undefined,
    ...(row.details !== null && (JSON.parse(row.details) as Partial<AuditRecord>)),
    line: Number(row.seq),
    hash: row.hash ?? undefined,
  };
}
