import { closeSync, mkdirSync, openSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';

/** A word on one line in a hundred, and one on about one line in a million. */
export const WORDS = { common: 'timeout', rare: 'quarantined' } as const;

/** Text, JSON lines, and text as Docker's `json-file` driver and a CRI runtime wrap it. */
export type Format = 'text' | 'json' | 'docker' | 'cri';

const LINES_PER_PIECE = 50_000;
const RARE_EVERY = 20;

function messageOf(
  index: number,
  random: (below: number) => number,
): [level: string, logger: string, text: string] {
  const request = `request=${random(2 ** 30).toString(16)}`;
  if (index % 100 === 50)
    return [
      'WARN',
      'Client',
      `upstream Timeout after ${random(9000)}ms on 10.0.${random(9)}.${random(250)} ${request}`,
    ];
  const kind = random(4);
  if (kind === 0)
    return ['INFO', 'Http', `GET /api/orders/${random(1e6)} status=200 duration=${random(400)}ms ${request}`];
  if (kind === 1)
    return [
      'DEBUG',
      'Cache',
      `cache miss for key user:${random(1e5)} in region eu-west-${random(3)} ${request}`,
    ];
  if (kind === 2)
    return [
      'INFO',
      'Orders',
      `order ${random(1e7)} placed with ${random(9)} items total=${random(500)} ${request}`,
    ];
  return ['INFO', 'Pool', `connection ${random(64)} returned to the pool after ${random(90)}ms ${request}`];
}

/**
 * Writes a seeded application log of about `bytes`, in one of the formats. A piece repeats, a day later
 * each time. Gives the time of its last entry.
 */
export function generate(path: string, bytes: number, format: Format): number {
  let seed = 1;
  const random = (below: number): number => {
    seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((seed / 2 ** 32) * below);
  };
  const line = (time: string, level: string, logger: string, msg: string): string => {
    if (format === 'json') return `${JSON.stringify({ time, level, logger, msg })}\n`;
    const log = `${time} ${level} [worker-${random(16)}] shop.${logger}: ${msg}\n`;
    if (format === 'text') return log;
    // Runtimes write nanoseconds, without the zeros at their end.
    const nanos = `${time.slice(0, -1)}${String(random(1e6)).padStart(6, '0')}`.replace(/\.?0*$/, 'Z');
    const stream = level === 'WARN' ? 'stderr' : 'stdout';
    return format === 'cri'
      ? `${nanos} ${stream} F ${log}`
      : `${JSON.stringify({ log, stream, time: nanos })}\n`;
  };
  const piece = Array.from({ length: LINES_PER_PIECE }, (_, index) =>
    line(new Date(Date.UTC(2020, 0, 1) + index * 1500).toISOString(), ...messageOf(index, random)),
  ).join('');
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(path, 'w');
  let day = 0;
  for (let written = 0; written < bytes; day += 1) {
    const date = new Date(Date.UTC(2020, 0, 1 + day)).toISOString().slice(0, 10);
    // Each day's request ids are its own.
    written += writeSync(
      file,
      piece.replaceAll('2020-01-01T', `${date}T`).replaceAll('request=', `request=${day.toString(16)}`),
    );
    if (day % RARE_EVERY === 0)
      written += writeSync(file, line(`${date}T23:00:00.000Z`, 'ERROR', 'Disk', 'volume Quarantined'));
    if (day % RARE_EVERY === 1)
      written += writeSync(file, line(`${date}T00:00:00.000Z`, 'FATAL', 'Native', 'segfault in worker'));
  }
  closeSync(file);
  return Date.UTC(2020, 0, day) + (LINES_PER_PIECE - 1) * 1500;
}
