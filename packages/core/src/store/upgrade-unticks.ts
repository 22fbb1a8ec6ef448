import type { SQL } from 'bun';

/** Moves what approvers had unticked on waiting plans from their drafts to the plans. */
export async function moveUnticksToPlans(transaction: SQL): Promise<void> {
  const drafts = await transaction<
    { plan: string; draft: string }[]
  >`SELECT plan, draft FROM askfirst_drafts`;
  for (const [id, rows] of Map.groupBy(drafts, ({ plan }) => plan)) {
    const places = new Set(rows.flatMap(({ draft }) => (JSON.parse(draft) as { leftOut: number[] }).leftOut));
    await transaction`
      UPDATE askfirst_plans SET left_out = ${JSON.stringify([...places].sort((a, b) => a - b))}
      WHERE id = ${id} AND status = 'waiting'`;
  }
}
