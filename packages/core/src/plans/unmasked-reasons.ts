import { toRow } from '../audit/line.ts';
import type { Masks } from '../audit/masks.ts';
import type { AuditTrail } from '../audit/trail.ts';
import { executing } from '../store/connection.ts';
import type { Store } from '../store/store.ts';
import { printable, printableLines, storable } from '../text/printable.ts';
import { type Plan, type PlanRow, toPlan, type UnmaskedReason } from './plan.ts';

/** The column that keeps a reason back, if this process cannot mask it as the plan's server would. */
export function keptBack(
  masks: Masks,
  { maskedBy, unmaskedReasons = [] }: Plan,
  { reason, ...decision }: Omit<UnmaskedReason, 'reason'> & { readonly reason: string | undefined },
): Pick<PlanRow, 'unmasked_reasons'> | undefined {
  if (!reason || maskedBy === undefined || maskedBy === masks.setUpAs) return undefined;
  return { unmasked_reasons: JSON.stringify([...unmaskedReasons, { ...decision, reason }]) };
}

/** The result of a rejected plan. */
export function rejection(by: string, reason: string | undefined): string {
  return storable(`Rejected by ${printable(by)}${reason ? `: ${printableLines(reason)}` : '.'}`);
}

/** Masks and records the reasons that wait for this process. Of several replicas, one does. */
export async function recordReasons(store: Store, trail: AuditTrail): Promise<void> {
  const { masks } = trail;
  if (masks.setUpAs === undefined || masks.isEmpty) return;
  const rows = await (await store.open())<PlanRow[]>`
    SELECT * FROM askfirst_plans WHERE unmasked_reasons IS NOT NULL AND masked_by = ${masks.setUpAs}`;
  for (const row of rows) {
    const { id, owner, tool, unmaskedReasons = [] } = toPlan(row);
    const hide = await masks.forRecords();
    const rejected = unmaskedReasons.find(({ outcome }) => outcome === 'rejected');
    const columns: Partial<PlanRow> = {
      unmasked_reasons: null,
      reason: row.reason && storable(hide(row.reason)),
      ...(rejected && { result: rejection(rejected.approver, hide(rejected.reason)) }),
    };
    const lines = unmaskedReasons.map(({ outcome, ...said }) => ({
      row: toRow(
        { ...said, user: owner, tool, plan: id, outcome: 'reason', summary: `Why it was ${outcome}.` },
        hide,
      ),
    }));
    await store.transaction(async (sql) => {
      const taken = await sql`
        UPDATE askfirst_plans SET ${sql(columns)}
        WHERE id = ${id} AND unmasked_reasons = ${row.unmasked_reasons} AND status = ${row.status} RETURNING id`;
      if (taken.length > 0) await trail.append(executing(sql), lines);
    });
  }
}
