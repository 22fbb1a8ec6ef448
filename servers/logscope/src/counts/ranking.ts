import type { Group } from './groups.ts';
import { type Movement, movementOf } from './movement.ts';
import { figureOf, type Order } from './order.ts';

/** A group, and with a baseline, how it moved. */
export interface Ranked {
  readonly group: Group;
  readonly movement: Movement | undefined;
}

/** Puts groups in an order. `scale` is the length of the period over that of the baseline, if there is one. */
export function rank(groups: readonly Group[], order: Order, scale: number | undefined): Ranked[] {
  return groups
    .map((group) => {
      const [now] = group.periods;
      const moved = scale === undefined ? undefined : movementOf(group, scale);
      const score = order === 'change' ? (moved?.score ?? 0) : figureOf(now, order);
      return {
        group,
        movement: moved?.movement,
        score,
        errors: order === 'change' ? now.errors : 0,
        count: now.count,
      };
    })
    .sort(
      (a, b) =>
        b.score - a.score || b.errors - a.errors || b.count - a.count || (a.group.key < b.group.key ? -1 : 1),
    );
}
