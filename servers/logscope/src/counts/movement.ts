import type { Group } from './groups.ts';

/** A rate or a p95 has moved once it is this many times what it was, or this many times less. */
const NOTABLE = { rate: 2, latency: 1.5 };
/** Fewer entries than this prove nothing. */
const FEW = 5;

/** How a group differs from its baseline. */
export interface Movement {
  /** Its entries a second, and its p95, over those of the baseline. */
  readonly rate_ratio?: number;
  readonly p95_ratio?: number;
  readonly change?: 'new' | 'gone' | 'failing' | 'slower' | 'faster' | 'surged' | 'dropped';
}

const rounded = (ratio: number): number => Number(ratio.toPrecision(3));

/**
 * How a group moved, and a score to rank by: the log of its largest ratio, weighed by how many entries it touches.
 * A move that is too small or too rare to name scores nothing. `scale` is the length of the period over the baseline's.
 */
export function movementOf(
  { periods: [now, before] }: Group,
  scale: number,
): { movement: Movement; score: number } {
  const expected = before.count * scale;
  const [p95, was] = [now.numbers?.spread()?.p95 ?? 0, before.numbers?.spread()?.p95 ?? 0];
  const rate = Math.log((now.count + 1) / (expected + 1));
  const latency = p95 > 0 && was > 0 ? Math.log(p95 / was) : 0;
  const failing = Math.log((now.errors + 1) / ((before.errors / Math.max(1, before.count)) * now.count + 1));
  const moves = [
    { change: 'failing', size: Math.max(0, failing), least: NOTABLE.rate, count: now.errors },
    {
      change: latency > 0 ? 'slower' : 'faster',
      size: Math.abs(latency),
      least: NOTABLE.latency,
      count: Math.min(now.count, before.count),
    },
    {
      change: rate > 0 ? 'surged' : 'dropped',
      size: Math.abs(rate),
      least: NOTABLE.rate,
      count: Math.max(now.count, expected),
    },
  ] as const;
  const scored = moves
    .map((move) => ({
      ...move,
      score: move.size * Math.log(1 + move.count) * (move.change === 'failing' ? 2 : 1),
    }))
    .sort((a, b) => b.score - a.score);
  const notable = scored.find(({ size, least, count }) => size >= Math.log(least) && count >= FEW);
  const change = before.count === 0 ? 'new' : now.count === 0 ? 'gone' : notable?.change;
  return {
    movement: {
      ...(change && { change }),
      ...(expected > 0 && { rate_ratio: rounded(now.count / expected) }),
      ...(p95 > 0 && was > 0 && { p95_ratio: rounded(p95 / was) }),
    },
    score: notable?.score ?? 0,
  };
}
