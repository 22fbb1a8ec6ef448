import { withPlainSpaces } from '../bytes/text.ts';

/** The levels, least severe first. */
export const LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal'] as const;

/** How severe an entry is. */
export type Level = (typeof LEVELS)[number];

const SPELLINGS: Readonly<Record<Level, string>> = {
  trace: 'trace trc finest finer verbose vrb silly',
  debug: 'debug dbg dbug fine',
  info: 'info inf information informational notice',
  warn: 'warn warning wrn',
  error: 'error err eror erro severe fail',
  fatal: 'fatal ftl crit critical alert emerg emergency panic dpanic',
};
const BY_NAME = new Map(
  LEVELS.flatMap((level) =>
    SPELLINGS[level]
      .split(' ')
      .flatMap((name) => [[name, level] as const, [name.toUpperCase(), level] as const]),
  ),
);
const BY_PRIORITY: readonly Level[] = ['fatal', 'fatal', 'fatal', 'error', 'warn', 'info', 'info', 'debug'];

/** The levels that glog and logcat write as one letter. */
export const BY_LETTER: Readonly<Record<string, Level>> = {
  V: 'trace',
  D: 'debug',
  I: 'info',
  W: 'warn',
  E: 'error',
  F: 'fatal',
};

/** The level that a word names, in any case. */
export function levelNamed(word: string): Level | undefined {
  return BY_NAME.get(word) ?? BY_NAME.get(word.toLowerCase());
}

/** The level of a syslog priority. */
export function levelOfPriority(priority: number): Level | undefined {
  return BY_PRIORITY[priority % 8];
}

/** The level of a number, on the scale that its key or its size shows. One under 10 is on too many scales to tell. */
function levelOfNumber(number: number, key: string): Level | undefined {
  if (/severity_?number$/i.test(key)) return LEVELS[Math.floor((number - 1) / 4)];
  if (key === 'levelno') return LEVELS[Math.min(5, Math.floor(number / 10))];
  if (key === 'level_value') return LEVELS[Math.floor(number / 10_000)];
  if (!/^(?:level|lvl)$/i.test(key)) return undefined;
  // pino and bunyan count from 10 to 60, and Monolog from 100 to 600.
  if (number >= 10 && number <= 60) return LEVELS[Math.floor(number / 10 - 1)];
  return number >= 100 && number <= 600 && number % 50 === 0
    ? LEVELS[Math.min(5, Math.floor(number / 100))]
    : undefined;
}

/** The level in the field of this name. */
export function levelOfValue(value: unknown, key = 'level'): Level | undefined {
  if (typeof value === 'number') return levelOfNumber(value, key);
  if (typeof value !== 'string') return undefined;
  // These keys more often hold something else, such as the status "fail" of a job.
  if (key === 'status' || key === 'priority')
    return /^(?:debug|info|warn(?:ing)?|error|fatal)$/i.test(value) ? levelNamed(value) : undefined;
  const named = levelNamed(value) ?? (value.length === 1 ? BY_LETTER[value] : undefined);
  if (named) return named;
  if (/^\d+$/.test(value)) return levelOfNumber(Number(value), key);
  // Layouts pad a level to a width. Go's slog writes ERROR+2, and OpenTelemetry SEVERITY_NUMBER_ERROR2.
  const bare = withPlainSpaces(value)
    .trim()
    .replace(/^SEVERITY_NUMBER_|[+-]?\d+$/g, '');
  return levelNamed(bare) ?? (/^(?:http|success|log)$/i.test(bare) ? 'info' : undefined);
}

/** A level's place in `LEVELS`. An entry with none ranks as info. */
export function severity(level: Level | null | undefined): number {
  return LEVELS.indexOf(level ?? 'info');
}
