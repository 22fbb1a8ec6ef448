import { BY_LETTER, type Level, levelNamed, levelOfPriority } from './levels.ts';
import type { Dialect } from './model.ts';
import type { Stamp } from './stamps.ts';

/** What is left of a text line once its header is read. */
export interface Header {
  readonly level: Level | undefined;
  readonly message: string;
}

type Habits = Pick<Dialect, 'levelled' | 'syslog'>;

const PRIORITY = /^<(\d{1,3})>(1 )?/;
const RFC_5424 = / (\S+) (\S+) (\S+) \S+ (?:-|(?:\[(?:[^\]\\]|\\.){0,2000}\])+) ?\ufeff?/y;
const HOST_AND_PROGRAM = / ([\w.@/-]+) +([^\s:[]+)(?:\[(\d+)\])?: /y;
const BRACKETS = String.raw`\[(?:[^[\]]|\[[^[\]]{0,200}\]){0,300}\]`;
/** Threads, process ids, separators, and the dotted name of a logger or source file. */
const CONTEXT = new RegExp(
  String.raw`(?:[\s\]|:,)>]|-+\s|${BRACKETS}|\d+(?: ---|#\d+:)|\*\d+ ){0,40}` +
    String.raw`(?:[\w$/-]{1,60}(?:\.[\w$-]{1,60}){1,12}(?<!Exception|Error)(?::\w+)??(?::\d+)?[:\]]?\s(?:[\s:|]|-+\s|${BRACKETS}){0,40})?`,
  'y',
);
const COLUMNS = /(?:\|[^\s|]{0,80}){1,6}\|/y;
const LETTER_LEVEL = /(?: +\d+){0,2} +([VDIWEF])[ /][^:]{1,60}: /y;
const GLOG_SOURCE = / +\d+ \S+\] /y;

function endOf(pattern: RegExp, line: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(line) ? pattern.lastIndex : at;
}

function matchAt(pattern: RegExp, line: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(line);
}

function isLetter(code: number): boolean {
  return (code | 32) >= 97 && (code | 32) <= 122;
}

const USUAL_LEVELS = (['info', 'debug', 'warn', 'error'] as const).map((level) => ({
  level,
  word: ` ${level.toUpperCase()} `,
}));

/** Finds a level among the header's fields. Ordinary words mean that the message has begun. */
function findLevel(
  line: string,
  from: number,
  to: number,
  levelled: boolean,
): { level: Level; end: number } | undefined {
  for (const { level, word } of USUAL_LEVELS)
    if (
      line.charCodeAt(from + 1) === word.charCodeAt(1) &&
      from + word.length <= to &&
      line.startsWith(word, from)
    )
      return { level, end: from + word.length - 1 };
  let words = 0;
  let fields = 0;
  let depth = 0;
  for (let at = from; at < to && fields < 14; ) {
    const code = line.charCodeAt(at);
    if (!isLetter(code)) {
      if (code === 91) depth += 1;
      if (code === 93 && depth > 0) depth -= 1;
      if (code === 34 || code === 123) return undefined;
      at += 1;
      continue;
    }
    const start = at;
    while (at < to && isLetter(line.charCodeAt(at))) at += 1;
    const before = start === 0 ? ' ' : line.charAt(start - 1);
    const after = line.charAt(at) || ' ';
    const level = at - start >= 3 && at - start <= 13 ? levelNamed(line.slice(start, at)) : undefined;
    if (level && ' \t[|<(:.,'.includes(before) && ' \t]|>):,'.includes(after)) {
      const capitals = line.charCodeAt(at - 1) < 97;
      const fenced = after !== ' ' && after !== ':' && after !== ',' && before !== '.' && before !== ' ';
      const padded = fields === 0 && (after === '\t' || levelled || (after === ':' && code > 96));
      if (fenced || padded || (capitals && (words === 0 || levelled || line[at + 1] === '-')))
        return { level, end: at };
    }
    fields += 1;
    if (depth === 0 && before === ' ' && after === ' ' && line.charCodeAt(at - 1) > 96) words += 1;
    if (words > 1) return undefined;
  }
  return undefined;
}

/** The host, program and process of a syslog line in either RFC form, and where its message starts. */
export function syslogParts(
  line: string,
  stamp: Stamp,
): { fields: (string | undefined)[]; end: number } | undefined {
  const found = matchAt(PRIORITY.exec(line)?.[2] ? RFC_5424 : HOST_AND_PROGRAM, line, stamp.end);
  return found ? { fields: found.slice(1), end: stamp.end + found[0].length } : undefined;
}

/** Splits a text line into its level and its message. */
export function readHeader(line: string, stamp: Stamp | undefined, { levelled, syslog }: Habits): Header {
  let at = stamp?.end ?? 0;
  let level: Level | undefined;
  // `dmesg -r`, and a service that writes for the journal, give a priority and no time.
  const alone = !stamp && line[0] === '<' ? PRIORITY.exec(line) : null;
  if (alone) return { level: levelOfPriority(Number(alone[1])), message: line.slice(alone[0].length) };
  if (stamp && stamp.start > 0) {
    const priority = PRIORITY.exec(line);
    level = priority
      ? levelOfPriority(Number(priority[1]))
      : findLevel(line, 0, stamp.start, levelled)?.level;
  }
  if (stamp && (syslog || line[0] === '<')) at = syslogParts(line, stamp)?.end ?? at;
  else if (stamp && isLetter(line.charCodeAt(0)) && /^[IWEF]\d{4} /.test(line))
    return { level: BY_LETTER[line.charAt(0)], message: line.slice(endOf(GLOG_SOURCE, line, at)) };

  if (!level) {
    const lettered = stamp && line[4] !== '-' ? matchAt(LETTER_LEVEL, line, at) : null;
    if (lettered)
      return { level: BY_LETTER[lettered[1] ?? ''], message: line.slice(at + lettered[0].length) };
    const found = findLevel(line, at, Math.min(line.length, at + 160), levelled);
    level = found?.level;
    at = found?.end ?? at;
  }
  if (at === 0) return { level, message: line };
  if (line[at] === '|') at = endOf(COLUMNS, line, at);
  return { level, message: line.slice(endOf(CONTEXT, line, at)) || line.slice(at) };
}
