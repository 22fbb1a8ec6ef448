/** An entry's level, message and fields. */
export type Said = readonly [
  level: 'debug' | 'info' | 'warn' | 'error',
  message: string,
  fields?: Readonly<Record<string, string | number>>,
];

type Style = (time: string, ...said: Said) => string;

const pairs = (fields: Said[2] = {}): string =>
  Object.entries(fields)
    .map(([name, value]) => ` ${name}=${/\s/.test(String(value)) ? JSON.stringify(value) : value}`)
    .join('');

/** `{"a.b": 1}` as `{"a": {"b": 1}}`. */
function nested(fields: Said[2] = {}): object {
  const record: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(fields)) {
    const [outer = '', inner] = name.split('.');
    record[outer] = inner ? { ...(record[outer] as object), [inner]: value } : value;
  }
  return record;
}

const STYLES: readonly Style[] = [
  (time, level, msg, fields) =>
    JSON.stringify({
      level: { debug: 20, info: 30, warn: 40, error: 50 }[level],
      time: Date.parse(time),
      ...nested(fields),
      msg,
    }),
  (time, level, message, fields) => JSON.stringify({ level, message, ...fields, timestamp: time }),
  (time, level, msg, fields) => `ts=${time} level=${level} msg=${JSON.stringify(msg)}${pairs(fields)}`,
  (time, level, msg, fields) =>
    `${time.replace('T', ' ').slice(0, -1)} ${level.toUpperCase().padEnd(5)} [main] ${msg}${pairs(fields)}`,
];

/** The logs of a few invented services, written from a seed. Times are seconds from the start of the window. */
export class Stage {
  /** The start of the window, and the seconds of the baseline before it and of the window itself. */
  static readonly START = Date.UTC(2026, 2, 4, 14);
  static readonly BASELINE = 3600;
  static readonly WINDOW = 1200;
  readonly #logs = new Map<string, { style: Style; lines: [number, string][] }>();
  #state: number;

  constructor(seed: number) {
    this.#state = Number(Bun.hash.xxHash32(String(seed)));
  }

  /** A number from `least` up to `most`. */
  between(least: number, most: number): number {
    this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) >>> 0;
    return least + (this.#state / 2 ** 32) * (most - least);
  }

  whole(least: number, most: number): number {
    return Math.floor(this.between(least, most + 1));
  }

  chance(share: number): boolean {
    return this.between(0, 1) < share;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.whole(0, items.length - 1)] as Item;
  }

  /** A word that no rule can know. */
  word(): string {
    return Array.from(
      { length: this.whole(2, 3) },
      () => this.pick([...'bdfgklmnprstvz']) + this.pick([...'aeiou']),
    ).join('');
  }

  hex(length: number): string {
    return Array.from({ length }, () => this.whole(0, 15).toString(16)).join('');
  }

  /** Writes an entry in the app's own style, or a line as it is. */
  log(app: string, second: number, said: Said | ((time: string) => string)): void {
    if (second < -Stage.BASELINE || second > Stage.WINDOW) return;
    const { style, lines } = this.#logs.getOrInsertComputed(app, () => ({
      style: this.pick(STYLES),
      lines: [],
    }));
    const time = new Date(Stage.START + Math.round(second * 1000)).toISOString();
    lines.push([second, typeof said === 'function' ? said(time) : style(time, ...said)]);
  }

  /** Calls `happen` at random times, `rate` times a second on average. */
  atRate(
    rate: number,
    happen: (second: number) => void,
    from: number = -Stage.BASELINE,
    to: number = Stage.WINDOW,
  ): void {
    const pause = (): number => -Math.log(1 - this.between(0, 1)) / rate;
    for (let second = from + pause(); second < to; second += pause()) happen(second);
  }

  /** Each app's log. */
  files(): [app: string, text: string][] {
    return [...this.#logs].map(([app, { lines }]) => [
      app,
      lines
        .sort(([a], [b]) => a - b)
        .map(([, line]) => `${line}\n`)
        .join(''),
    ]);
  }
}
