import { shorten, ToolError } from '@askfirst/core';
import { loadConfig, projectOf, selectTargets, type Target, targetOf } from '../config/load.ts';
import { openTarget } from '../drivers/open.ts';
import { MOST_ENTRIES } from '../target/ledger.ts';
import { expireLock } from '../target/lock.ts';
import { type Attempt, type LedgerEntry, readState, type State } from '../target/state.ts';
import { ledgerNotes } from './notes.ts';
import type { Status } from './records.ts';
import { parseSince } from './since.ts';
import { placeOf } from './wording.ts';
import type { Workspace } from './workspace.ts';

/** One deployment, as the history shows it. */
export interface HistoryRow {
  readonly id: string;
  readonly kind: Attempt['kind'];
  readonly version: string;
  readonly commit?: string | undefined;
  readonly from?: string | undefined;
  readonly by: string;
  readonly reason?: string | undefined;
  readonly approved_by?: string | undefined;
  readonly approved_via?: string | undefined;
  readonly approval_reason?: string | undefined;
  readonly started_at: string;
  readonly status: Status;
  readonly verified: boolean;
  readonly cause?: string | undefined;
  readonly restored?: string | undefined;
  readonly restored_verified?: boolean | undefined;
  readonly cancelled_by?: string | undefined;
  readonly ended_at?: string;
}

/** Which deployments to list. */
export interface HistoryQuery {
  readonly service?: string | undefined;
  readonly environment?: string | undefined;
  /** Only those that started at this time or later. */
  readonly since?: string | undefined;
  readonly limit: number;
  /** The id after which to go on. */
  readonly cursor?: string | undefined;
}

type TargetRow = HistoryRow & Pick<Target, 'service' | 'environment'>;

function runningRow({ id, kind, version, from, by, reason, approval, startedAt }: Attempt): HistoryRow {
  return {
    id,
    kind,
    version: version.name,
    commit: version.commit,
    from: from?.name,
    by,
    reason,
    approved_by: approval?.by,
    approved_via: approval?.via,
    approval_reason: approval?.reason,
    started_at: new Date(startedAt).toISOString(),
    status: 'running',
    verified: false,
  };
}

/** An entry's `verified` is about what it left live, which after a failure is the restored version. */
function endedRow(entry: LedgerEntry): HistoryRow {
  const { status, verified, restored } = entry;
  return {
    ...runningRow(entry),
    status,
    verified: verified && status === 'succeeded',
    cause: entry.cause,
    restored: restored?.name,
    restored_verified: restored && verified,
    cancelled_by: entry.cancelledBy,
    ended_at: new Date(entry.endedAt).toISOString(),
  };
}

/** A state's deployments, newest first. */
export function historyOf({ lock, ledger }: State): HistoryRow[] {
  return [...(lock ? [runningRow(lock)] : []), ...ledger.map(endedRow)];
}

async function readHistory({ host }: Workspace, target: Target): Promise<HistoryRow[]> {
  return historyOf(expireLock(await readState(openTarget(target, host).driver.stateStore)));
}

/** A target's deployments, newest first. */
export async function history(workspace: Workspace, service: string, environment: string) {
  const { file, host } = workspace;
  const target = targetOf(loadConfig(file), await projectOf(file, host.sharedStore), service, environment);
  const deployments = await readHistory(workspace, target);
  return {
    service,
    environment,
    deployments,
    notes: deployments.length === 0 ? ledgerNotes([target], host) : [],
  };
}

/** A page of the deployments of several targets. One that cannot be read is named, and hides no other. */
export async function listDeployments(
  workspace: Workspace,
  { limit, cursor, since, ...names }: HistoryQuery,
): Promise<{ deployments: TargetRow[]; next_cursor: string | undefined; notes: string[] }> {
  const { file, host } = workspace;
  const config = loadConfig(file);
  const targets = selectTargets(config, await projectOf(file, host.sharedStore), names);
  // A day alone starts at midnight UTC, the zone in which times are listed.
  const from = since ? parseSince(since.replace(/^\d{4}-\d\d-\d\d$/, '$&T00:00:00Z'), '`since`') : 0;
  const isWanted = ({ started_at }: HistoryRow): boolean => Date.parse(started_at) >= from;
  const notes: string[] = [];
  const rowsOf = (target: Target): Promise<TargetRow[]> =>
    readHistory(workspace, target).then(
      (found) => found.map((row) => ({ service: target.service, environment: target.environment, ...row })),
      (error: Error) => {
        notes.push(`The deployments of ${placeOf(target)} could not be read. ${error.message}`);
        return [];
      },
    );
  const ledgers = await Promise.all(targets.map(rowsOf));
  if (notes.length === targets.length) throw new ToolError(notes.join(' '));
  for (const ledger of since ? ledgers : []) {
    const oldest = ledger[MOST_ENTRIES - 1];
    if (oldest && isWanted(oldest))
      notes.push(
        `The ledger of ${oldest.service} in ${oldest.environment} is whole only from ${oldest.started_at} on.`,
      );
  }
  const rows = ledgers.flat().filter(isWanted);
  // One ledger is in order already, even if the clocks that wrote it disagree.
  if (targets.length > 1) rows.sort((a, b) => Date.parse(b.started_at) - Date.parse(a.started_at));
  const start = cursor ? rows.findIndex(({ id }) => id === cursor) + 1 : 0;
  if (cursor && start === 0)
    throw new ToolError(
      `The cursor ${JSON.stringify(shorten(cursor, 40))} is not in this list. Call again without it.`,
    );
  const deployments = rows.slice(start, start + limit);
  if (rows.length === 0 && since)
    notes.push(`Only those since ${new Date(from).toISOString()} were looked for.`);
  if (rows.length === 0) notes.push(...ledgerNotes(targets, host));
  return {
    deployments,
    next_cursor: start + limit < rows.length ? deployments.at(-1)?.id : undefined,
    notes,
  };
}
