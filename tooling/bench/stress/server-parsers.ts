import type { Block } from '../../../servers/logscope/src/bytes/blocks.ts';
import { detect } from '../../../servers/logscope/src/formats/dialect.ts';
import { fieldsOf } from '../../../servers/logscope/src/formats/fields.ts';
import type { LogEntry } from '../../../servers/logscope/src/formats/model.ts';
import { splitterFor } from '../../../servers/logscope/src/formats/splitters.ts';
import { Zone } from '../../../servers/logscope/src/formats/zone.ts';
import { PatternTable } from '../../../servers/logscope/src/patterns/table.ts';
import { Matcher } from '../../../servers/logscope/src/query/filter.ts';
import { redact } from '../../../servers/logscope/src/show/redact.ts';
import type { LogFile } from '../../../servers/logscope/src/sources/source.ts';
import { parseSize } from '../../../servers/safe-ops/src/select/criteria.ts';
import { fuzz } from './fuzz.ts';
import { check } from './trial.ts';

const SETTINGS = { dir: '', sources: [], system: undefined, timezone: 'UTC', redact: false };
const ZONE = new Zone('Europe/Berlin');
const NOW = Date.UTC(2026, 2, 4);
const FILE = { app: 'api', name: 'app.log', modified: NOW } as LogFile;

/** The openings of lines in each format that logscope tells apart. */
const OPENINGS = [
  '2026-03-04T10:00:00.123Z ERROR ',
  '2026-03-04 10:00:00,5 [main] WARN a.B - ',
  'Mar  4 10:00:00 host cron[1]: ',
  '<34>1 2026-03-04T10:00:00+01:00 host app 1 - [a b="',
  '127.0.0.1 - - [04/Mar/2026:10:00:00 +0000] "GET /',
  '{"level":50,"time":1772618400000,"msg":"',
  '{"log":"',
  'ts=1772618400 level=info msg="',
  '2026-03-04T10:00:00.000000001Z stdout P ',
  '192.0.2.1\t2026-03-04T10:00:00Z\tGET /a HTTP/1.1\t200\t',
  '502 [04/Mar/2026:10:00:00 +0000] "GET /a" target=1 ',
  '2026-03-04 10:00:00.000 UTC [1] LOG:  statement: \n\tSELECT ',
  'api-1  | {\napi-1  |   "a": ',
  'time=10:00:00 date=2026-03-04 tz=',
];
const PIECES = [
  '\n',
  '\n\tat ',
  ' ',
  '"',
  '\\',
  '{',
  '}',
  '[',
  ']',
  '(',
  '=',
  ':',
  '.',
  '/',
  '-',
  ',',
  '"a":',
  '1',
  '9e999',
  '\t',
  '\\x22',
  "'",
  ', 1',
  ' 500',
  'GET /',
  ', client: ',
  '\u00a0',
  'a',
  'A',
];
const SECRETS = ['password=', 'Bearer ', '://', 'eyJ', '-----BEGIN PRIVATE KEY-----', '\x1b[', '\0'];

/** Any text is a log: it is detected, split into entries, grouped and masked without a refusal. */
export const fuzzLogLines = fuzz(() => ({
  fragments: [...OPENINGS, ...PIECES, ...SECRETS],
  parse(input) {
    const dialect = detect(input.split('\n', 200), FILE, ZONE);
    const table = new PatternTable(SETTINGS, true);
    const visit = (entry: LogEntry): void => {
      check(
        entry.time === undefined || Number.isFinite(new Date(entry.time).getTime()),
        'a time is a real one',
      );
      fieldsOf(entry);
      table.add(entry, FILE, 0);
    };
    const block = { bytes: Buffer.from(input), dialect, firstLine: 1, timeBefore: undefined } as Block;
    const splitter = splitterFor(dialect, visit);
    splitter.add(block);
    splitter.end(dialect);
    redact(input);
  },
}));

function fuzzFilter(
  fragments: string[],
  filters: (input: string) => Matcher['filter'],
): ReturnType<typeof fuzz> {
  return fuzz(() => ({
    fragments,
    async parse(input) {
      using matcher = await Matcher.of(filters(input), ZONE, NOW);
      check(!Number.isNaN(matcher.period.since) && !Number.isNaN(matcher.period.until), 'a period has ends');
    },
  }));
}

/** Conditions of `where`. */
export const fuzzConditions = fuzzFilter(
  ['a=', 'status>=', '=', '~', '!', '<', ' ', '"', "'", '.', '1', 'a'],
  (input) => ({ where: [input] }),
);

/** The ends of a period. */
export const fuzzTimes = fuzzFilter(
  ['2026-03-04', 'T10:00', ':00', 'Z', '+01', '.', ' ', '1', '99', 'm', 'y', 'now', '-', ' ago'],
  (since) => ({ since }),
);

/** Ids from `summarize_logs`. */
export const fuzzPatternIds = fuzzFilter(['p', '0', 'z', '-', '.', 'abcdef'], (pattern) => ({ pattern }));

/** safe-ops' `larger_than`. */
export const fuzzSizes = fuzz(() => ({
  fragments: ['1', '0', '.', ',', ' ', 'e', '-', 'MB', 'k', 'iB', 'B'],
  parse: (input) => check(Number.isFinite(parseSize(input)), 'a size is finite'),
}));
