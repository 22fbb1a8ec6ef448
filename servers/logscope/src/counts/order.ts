import type { Cell, Observation } from './cell.ts';

/** What groups can be ranked by. */
export const ORDERS = ['count', 'change', 'errors', 'share', 'sum', 'p50', 'p95', 'p99', 'max'] as const;

/** What groups are ranked by, the greatest first. */
export type Order = (typeof ORDERS)[number];

/** Whether an order goes by how large a group's numbers are, and not by how many entries it has. */
export function isByPercentile(order: Order): order is 'p50' | 'p95' | 'p99' | 'max' {
  return order === 'max' || order[0] === 'p';
}

/** A group's figure in an order other than `change`. */
export function figureOf(cell: Cell, order: Exclude<Order, 'change'>): number {
  if (order === 'count' || order === 'errors') return cell[order];
  if (order === 'share') return cell.meeting / Math.max(1, cell.count);
  return (order === 'sum' ? cell.numbers?.sum : cell.numbers?.spread()?.[order]) ?? Number.NEGATIVE_INFINITY;
}

/** How much some entries do to bring their group to the top of an order. It decides which groups a full table keeps. */
export function worthOf({ level, number = 0, meets, times }: Observation, order: Order): number {
  if (isByPercentile(order)) return number;
  if (order === 'sum') return number * times;
  if (order === 'count') return times;
  const counts = order === 'share' ? meets : level === 'error' || level === 'fatal';
  return counts ? times : times / (order === 'change' ? 4 : 1000);
}
