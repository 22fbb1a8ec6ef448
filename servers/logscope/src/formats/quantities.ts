import type { Units } from './model.ts';

/** A number, and the unit that it was written with or is known to have. */
export interface Quantity {
  readonly number: number;
  readonly unit: string | undefined;
}

function scale(
  kind: string,
  factors: Readonly<Record<string, number>>,
): [string, { kind: string; factor: number }][] {
  return Object.entries(factors).flatMap(([names, factor]) =>
    names.split(' ').map((name): [string, { kind: string; factor: number }] => [name, { kind, factor }]),
  );
}

/** Each unit in milliseconds or in bytes. */
const UNITS = new Map([
  ...scale('time', {
    'ns nanos': 1e-6,
    'us µs μs usec micros microseconds': 1e-3,
    'ms msec msecs millis milliseconds': 1,
    's sec secs second seconds': 1e3,
    'min mins minute minutes': 6e4,
    'h hr hour hours': 36e5,
    'd day days': 864e5,
  }),
  ...scale('size', {
    'b bytes': 1,
    kb: 1e3,
    mb: 1e6,
    gb: 1e9,
    tb: 1e12,
    kib: 2 ** 10,
    mib: 2 ** 20,
    gib: 2 ** 30,
    tib: 2 ** 40,
  }),
]);
const WRITTEN = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)(?: ?([a-zµμ%]{1,12}))?$/i;
/** Go's way to write a minute or more. */
const COMPOUND = /^(?=\d+[hm]\d)(?:(\d+)h)?(?:(\d+)m)?(?:(\d+(?:\.\d+)?)s)?$/;
/** The fields whose unit is the same wherever they appear: those of nginx, MySQL, pino-http and others. */
const BY_NAME: readonly (readonly [RegExp, string])[] = [
  [/^(?:request_time|upstream_(?:response|connect|header)_time|rt|urt|uct|uht|query_time|lock_time)$/i, 's'],
  [/^(?:responseTime|ElapsedMilliseconds)$/, 'ms'],
  [/^event\.duration$/, 'ns'],
  [
    /(?:^|[_.-])bytes(?:$|[_-](?:sent|received|in|out|read|written)$)|[a-z]Bytes$|content[_-]?length$/,
    'bytes',
  ],
];
const SUFFIX = /(?<!per)(?:[_.( -]|(?<=[a-z])(?=[A-Z]))([A-Z]?[a-z]+|[A-Z]+)\)?$/;

/** The number in a value, with its unit. A bare `500m` keeps the unit `m`: it is as often millicores or metres. */
export function quantityIn(value: string): Quantity | undefined {
  // Most are a few digits, alone or before `ms`.
  let at = 0;
  let whole = 0;
  for (
    let code = value.charCodeAt(0);
    code >= 48 && code <= 57 && at < 15;
    code = ++at < value.length ? value.charCodeAt(at) : 0
  )
    whole = whole * 10 + code - 48;
  if (at > 0 && at === value.length) return { number: whole, unit: undefined };
  if (at > 0 && at === value.length - 2 && value.endsWith('ms')) return { number: whole, unit: 'ms' };
  const parts = WRITTEN.exec(value);
  const digits = parts?.[1];
  const written = parts?.[2];
  if (digits !== undefined) {
    const unit = written?.toLowerCase();
    return unit === undefined || UNITS.has(unit) || written === 'm' || unit === '%'
      ? { number: Number(digits), unit }
      : undefined;
  }
  const [compound, hours = 0, minutes = 0, seconds = 0] = COMPOUND.exec(value) ?? [];
  return compound
    ? { number: (Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds), unit: 's' }
    : undefined;
}

/**
 * The values that nginx lists when it tried several upstreams, as in `9.001, 0.030` or `10.0.0.1:80 : 10.0.0.2:80`.
 * A comma with no space also parts them, unless the value could be one number, as `502,200` is outside a status field.
 */
export function triesIn(value: string, field = ''): string[] | undefined {
  if (!/^[\d[u-]/.test(value)) return undefined;
  const isNumber = /^-?\d+(?:,\d+)+(?:\.\d+)?$|^-?[\d.]+,\d+$/.test(value) && !/status/i.test(field);
  const items = isNumber ? [] : value.split(/, ?| : /);
  return items.length > 1 && items.every((item) => /^(?:-|[\d.:]+|\[[\da-f:]+\]:\d+|unix:\S+)$/.test(item))
    ? items
    : undefined;
}

/** The unit that a field's name gives its bare numbers: `duration_ms`, `elapsedSeconds`, `request_time`. */
export function unitByName(name: string): string | undefined {
  const last = name.slice(name.lastIndexOf('.') + 1);
  const known = BY_NAME.find(([names]) => names.test(name) || names.test(last))?.[1];
  const suffix = (
    SUFFIX.exec(name)?.[1] ?? (/^(?:ms|millis|secs?|seconds)$/.test(name) ? name : '')
  ).toLowerCase();
  // `retries_min` and `plan_b` name no unit.
  return (
    known ??
    (UNITS.has(suffix) && !/^(?:min|[bdh]|day|hour|minute|second)$/.test(suffix) ? suffix : undefined)
  );
}

/** The unit of a field's bare numbers in one format, if it is known. */
export function unitOf(
  name: string,
  units: Units | undefined,
  byName: string | undefined,
): string | undefined {
  return units && Object.hasOwn(units, name) ? units[name] : byName;
}

/** What a unit measures, and its worth in milliseconds or bytes. Beside a time, `m` is minutes. */
export function measureOf(unit: string, beside?: string): { kind: string; factor: number } | undefined {
  return UNITS.get(unit === 'm' && UNITS.get(beside ?? '')?.kind === 'time' ? 'min' : unit);
}

/** A quantity in another unit. NaN if the two measure different things. */
export function convert(number: number, from: string, to: string): number {
  if (from === to) return number;
  const [source, target] = [measureOf(from, to), measureOf(to, from)];
  if (!source || source.kind !== target?.kind) return Number.NaN;
  // Rounded, so that 2.003 s is 2003 ms and not a hair more.
  return Number(((number * source.factor) / target.factor).toPrecision(15));
}
