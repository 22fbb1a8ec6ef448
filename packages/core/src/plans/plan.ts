import type { Caller } from '../ask/peer.ts';
import type { Remember } from '../define/grants.ts';
import type { Approval, ConfirmationTerms, PlanItem } from '../define/steps.ts';
import type { Values } from '../schema/fields.ts';
import { parseExact } from '../text/exact.ts';
import type { PlanStatus } from './lifecycle.ts';
import type { Decider, Terms } from './terms.ts';

/** What people are shown of a plan. It is masked by the process that planned, since others may lack the masks. */
export interface Shown extends Pick<ConfirmationTerms, 'facts' | 'warnings'> {
  readonly question: string;
  readonly args: Values;
  /** Its tool takes no `plan` argument: an identical call runs it. */
  readonly repeats?: true | undefined;
}

/** What a plan would change, with a stamp for each file as it was on the machine that planned. */
export interface Targets {
  readonly host: string;
  readonly stamps: Readonly<Record<string, string | null>>;
}

/** What a plan does once some others have changed the same files. All but its data is masked. */
export interface Variant extends Pick<Shown, 'question' | 'warnings'> {
  readonly after: readonly string[];
  readonly data: unknown;
  readonly items: readonly Omit<PlanItem, 'value'>[];
}

/** How far a grant goes. */
export type Reach = 'here' | 'tool';

/** What approving a plan may grant, and to whom. It is fixed when the plan is made, and its words are masked. */
export interface GrantOffer extends Remember {
  readonly session: string;
  /** The process that holds the session. */
  readonly process: string;
}

/** A stored plan, less its items. */
export interface Plan {
  readonly id: string;
  readonly tool: string;
  /** The user whose call made it. Nobody else can use it. */
  readonly owner: string;
  /** What was known of that user at their last call. */
  readonly caller: Caller | undefined;
  readonly status: PlanStatus;
  /** A digest of the server's options and working directory when it was made. */
  readonly options: string;
  /** The server's version and a digest of the tool's listing when it was made. */
  readonly toolVersion: string | undefined;
  /** The arguments, in their wire form. */
  readonly args: Values;
  /** The arguments as they were parsed then, defaults included, less any that JSON cannot hold. */
  readonly parsed: Values;
  readonly data: unknown;
  readonly count: number;
  /** Equal for plans that would do the same. */
  readonly digest: string;
  /** Equal for plans of one tool, options and arguments. */
  readonly callDigest: string | undefined;
  /** What approving takes, once the plan has had to wait. */
  readonly terms: Terms | undefined;
  readonly shown: Shown;
  /** Why the caller asked for it. */
  readonly reason: string | undefined;
  readonly approval: (Approval & Decider) | undefined;
  /** The `setUpAs` of the server that made it wait, if that has secrets to mask. */
  readonly maskedBy?: string | undefined;
  readonly unmaskedReasons?: readonly UnmaskedReason[] | undefined;
  /** The places, from 0, of the items that the approver unticked. */
  readonly leftOut: readonly number[];
  /** Why its approval has not started it. */
  readonly held: string | undefined;
  readonly targets: Targets | undefined;
  readonly offer: GrantOffer | undefined;
  readonly session: string | undefined;
  readonly variants: readonly Variant[];
  /** The plans that it was approved to follow. */
  readonly after: readonly string[];
  /** The whole text of its result, or why it never ran. */
  readonly result: string | undefined;
  readonly partial: boolean;
  /** Whether it started by itself, and no call has had its result yet. */
  readonly uncollected: boolean;
  /** Whether only its record is left: what was shown, and its first items. */
  readonly archived: boolean;
  readonly createdAt: number;
  readonly expiresAt: number;
  readonly decidedAt: number | undefined;
  readonly startedAt: number | undefined;
  readonly endedAt: number | undefined;
}

type Count = number | string;

/** A plan as it is stored. */
export interface PlanRow {
  id: string;
  tool: string;
  owner: string;
  caller: string | null;
  status: PlanStatus;
  options: string;
  tool_version: string | null;
  call_digest: string | null;
  args: string;
  parsed: string;
  data: string | null;
  item_count: Count;
  digest: string | null;
  terms: string | null;
  /** Repeats `terms.starts`, for the query that looks for plans to start. */
  starts: string | null;
  shown: string | null;
  /** What the list of plans searches, folded. */
  search: string | null;
  asked_reason: string | null;
  /** The approver's. */
  reason: string | null;
  approved_via: Approval['via'] | null;
  approved_by: string | null;
  approver_groups: string | null;
  approver_callers: string | null;
  masked_by: string | null;
  unmasked_reasons: string | null;
  left_out: string | null;
  held: string | null;
  targets: string | null;
  offer: string | null;
  session: string | null;
  variants: string | null;
  runs_after: string | null;
  /** 1 once its task has been cancelled. */
  stop: number;
  result: string | null;
  /** The result as its caller gets it, for a plan that may run with nobody waiting. */
  reply: string | null;
  partial: number;
  collected: number;
  created_at: Count;
  expires_at: Count;
  decided_at: Count | null;
  started_at: Count | null;
  ended_at: Count | null;
  archive_at: Count | null;
}

/**
 * A reason that was typed to a process which does not know the server's secrets. A line of the trail can never be
 * changed, so the reason waits with its plan until the server has masked it, and then gets a line of its own.
 */
export interface UnmaskedReason {
  readonly via: Approval['via'];
  readonly approver: string;
  readonly outcome: 'approved' | 'rejected';
  readonly reason: string;
}

function parsed<T>(json: string | null): T | undefined {
  return json ? (parseExact(json) as T) : undefined;
}

function time(value: Count | null): number | undefined {
  return value ? Number(value) : undefined;
}

/** Reads a stored plan. */
export function toPlan(row: PlanRow): Plan {
  const terms = parsed<Terms>(row.terms);
  const args = parseExact(row.args) as Values;
  return {
    id: row.id,
    tool: row.tool,
    owner: row.owner,
    caller: parsed(row.caller),
    status: row.status,
    options: row.options,
    toolVersion: row.tool_version ?? undefined,
    args,
    parsed: parseExact(row.parsed) as Values,
    data: JSON.parse(row.data ?? 'null'),
    count: Number(row.item_count),
    digest: row.digest ?? '',
    callDigest: row.call_digest ?? undefined,
    terms,
    shown: parsed(row.shown) ?? { question: terms?.message ?? '', args },
    reason: row.asked_reason ?? undefined,
    approval: row.approved_via
      ? {
          via: row.approved_via,
          by: row.approved_by ?? '',
          reason: row.reason ?? undefined,
          ...(row.approver_groups && { groups: parsed<string[]>(row.approver_groups) }),
          ...(row.approver_callers && { callers: parsed<string[]>(row.approver_callers) }),
        }
      : undefined,
    maskedBy: row.masked_by ?? undefined,
    unmaskedReasons: parsed(row.unmasked_reasons),
    leftOut: parsed(row.left_out) ?? [],
    held: row.held ?? undefined,
    targets: parsed(row.targets),
    offer: parsed(row.offer),
    session: row.session ?? undefined,
    variants: JSON.parse(row.variants ?? '[]'),
    after: parsed(row.runs_after) ?? [],
    result: row.result ?? undefined,
    partial: row.partial === 1,
    uncollected: row.collected === 0,
    archived: Boolean(row.ended_at) && row.archive_at === null,
    createdAt: Number(row.created_at),
    expiresAt: Number(row.expires_at),
    decidedAt: time(row.decided_at),
    startedAt: time(row.started_at),
    endedAt: time(row.ended_at),
  };
}
