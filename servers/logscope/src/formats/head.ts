import { withPlainSpaces } from '../bytes/text.ts';
import { headOfAccess, levelWithStatus, requestMessage, withOutcome } from './access.ts';
import { readHeader, syslogParts } from './header.ts';
import { levelOfValue } from './levels.ts';
import type { Dialect, Head, TextLayout } from './model.ts';
import { parseObject, parsePairs, recordIn } from './parse.ts';
import { headOfRecord } from './records.ts';
import { leadingStamp, matchStamp, momentOfValue, plainIso, type Stamp } from './stamps.ts';
import { TEXT_LAYOUTS } from './text-layouts.ts';

/** The unindented lines of Java, Python, Go, .NET, PHP and Node stack traces. */
const TRACE =
  /^(?:#\d+ |\[(?:stacktrace|previous exception)\]|Stack trace:|Next [\w\\]+(?:Exception|Error)|"\} ?(?:\[\] ?)?$|Caused by|Suppressed:|Traceback \(|During handling of|The above exception|(?:StopIteration|KeyboardInterrupt|SystemExit)(?::|$)|goroutine \d+ \[|created by |\[signal |--- End of|\.\.\. \d+ |[\])}][,;]?[ \t]{0,40}$|(?:[\w$]{1,80}\.){0,16}[\w$]{0,80}(?:Exception|Error)(?::|$| \[)|(?:[a-z_]\w{0,80}\.){1,16}[A-Z][\w$]{0,80}(?::|$)|(?:panic|[\w./-]{1,200}\.[\w.()*[\]]{1,200})\([^()]{0,400}\)$)/;
/** A frame or cause that syslog gave a header of its own. rsyslog writes a tab as #011. */
const RELAYED_TRACE = /^[^\]]{1,120}\]: (?:(?:\t|#011| {2,8})(?:at |File "|\.\.\. \d)|Caused by: )/;
/** What the Go, Java, Python, .NET and Rust runtimes print of a failure that nobody caught. */
const CRASH =
  /^(?:(panic: |fatal error: |Exception in thread "main" |Unhandled [eE]xception[.:]|thread 'main' (?:\(\d+\) )?panicked )|Exception in thread |thread '[^']{1,80}' (?:\(\d+\) )?panicked )/;

/** The second line of a java.util.logging record, which has its level and its message. */
export const LEVEL_BELOW: RegExp = /^(SEVERE|WARNING|INFO|CONFIG|FINE|FINER|FINEST): (.*)/;

/** The end of a Python traceback whose exception is the program's own, such as `Declined: no funds`. */
const NAMED_FAILURE = /^[A-Z][a-z]\w{1,80}: /;
const HEADING =
  /^(?:```\w*$|\/\/ |Log file created at: |Running on machine: |Running duration \(h|Binary: Built |Log line format: |-{9} beginning of |-- (?:Logs begin|Journal begins|Boot|Reboot|No entries)\b|version account-id interface-id |Attaching to [\w, -]+$)/;
/** XML, YAML and HTTP headers whose first word only happens to be a level's name. */
const PAYLOAD =
  /^(?:<\w+>.*<\/\w+>$|<[a-z]\w+>$|[a-z]+: ?(?:true|false|null|none|\d+|["'[{].*|)$|Warning: \d{3} )/;
const RELAYED_LAYOUTS = TEXT_LAYOUTS.filter(({ program }) => program);
const LOGFMT = /^[A-Za-z_@][\w.@-]{0,80}=(?:"(?:[^"\\]|\\.)*"|\S*) +[\w.@-]{1,80}=/;

/** Whether a line looks like the inside of a stack trace. */
export function continues(line: string): boolean {
  const first = line.charCodeAt(0);
  return line === '' || first === 32 || first === 9 || TRACE.test(line);
}

/** The timestamp in a text line's header. */
export function stampOf(line: string, dialect: Dialect): Stamp | undefined {
  return (
    (dialect.spelling && matchStamp(dialect.spelling.anywhere, line, dialect)) ?? leadingStamp(line, dialect)
  );
}

/** Whether a line is a comment, or a heading that a logger puts at the top of each file. */
export function isComment(line: string, { comments }: Pick<Dialect, 'comments'>): boolean {
  return line.charCodeAt(0) === 35 ? comments && !/^#\d/.test(line) : HEADING.test(line);
}

/** The time in an access log's line: what follows its first bracket. */
export function bracketedStamp(line: string, dialect: Dialect): Stamp | undefined {
  const start = line.indexOf('[') + 1;
  const stamp = start > 0 ? leadingStamp(line.slice(start, start + 48), dialect) : undefined;
  return stamp && { ...stamp, start: start + stamp.start, end: start + stamp.end };
}

/** A request that a web server or proxy logged through syslog. */
function headOfRelayed(line: string, stamp: Stamp, dialect: Dialect): Head | undefined {
  for (const layout of RELAYED_LAYOUTS) {
    const head = line.includes(` ${layout.program}[`) && headOfLayout(line, layout, dialect);
    if (head) return head;
  }
  return line.includes('] "') ? headOfAccess(line.slice(syslogParts(line, stamp)?.end), dialect) : undefined;
}

function headOfText(line: string, stamp: Stamp | undefined, dialect: Dialect): Head {
  const { level, message } = readHeader(line, stamp, dialect);
  const [time, later] = [stamp?.time, stamp?.later];
  const fields = level ? undefined : recordIn(message);
  if (fields) {
    const inner = headOfRecord('json', fields, message, dialect);
    return { ...inner, format: 'text', ...(stamp && { time, later }) };
  }
  const relayed = stamp && dialect.syslog && headOfRelayed(line, stamp, dialect);
  if (relayed) return { ...relayed, time, later };
  return withOutcome({ format: 'text', time, later, level, message, fields, stampEnd: stamp?.end ?? 0 });
}

/** A time whose date and clock were in two columns. */
export function withClockJoined(time: string): string {
  return time.replace(/(?<=^\d{4}[-/]\d\d[-/]\d\d)[\t|;,]/, ' ');
}

function headOfLayout(line: string, layout: TextLayout, dialect: Dialect): Head | undefined {
  const groups = layout.pattern.exec(line)?.groups;
  if (!groups) return undefined;
  if (layout.padded) for (const name in groups) groups[name] = groups[name]?.trim() as string;
  const { time: written, level: word = '', message, ...named } = groups;
  const { method, path = '-', status } = named;
  const moment = momentOfValue(written && layout.padded ? withClockJoined(written) : written, dialect);
  const head: Head = {
    format: status === undefined ? 'text' : 'access',
    time: moment?.time,
    later: moment?.later,
    level: layout.levels?.[word] ?? levelWithStatus(levelOfValue(word), status),
    message: message ?? requestMessage({ method, path, status }),
    fields: named,
    units: layout.units,
  };
  return status === undefined ? withOutcome(head) : head;
}

function isRequestIn({ pattern }: TextLayout, line: string): boolean {
  return /^\s*[1-5]\d\d\s*$/.test(pattern.exec(line)?.groups?.status ?? '');
}

/** Compose and the journal put many programs in one file, so there each line has a layout of its own. */
function layoutFor(line: string, { envelope, layout }: Dialect): TextLayout | undefined {
  if (envelope !== 'compose' && envelope !== 'journal') return layout;
  if (line.startsWith('{')) return undefined;
  const known = TEXT_LAYOUTS.find(({ pattern, continues }) => pattern.test(line) || continues?.test(line));
  return known ?? (layout && isRequestIn(layout, line) ? layout : undefined);
}

/** A record with neither time nor level, in a log whose entries start with a time, is an entry's payload. */
function unlessPayload(head: Head, dialect: Dialect): Head | undefined {
  return dialect.stamped && head.time === undefined && !head.level ? undefined : head;
}

/** Reads a line of an access log, whose time is always the one in its first brackets. */
function headInAccessLog(line: string, dialect: Dialect): Head | undefined {
  const access = headOfAccess(line, dialect);
  if (access) return access;
  const stamp = bracketedStamp(line, dialect);
  return stamp && headOfText(line, stamp, dialect);
}

/**
 * Reads a line as the start of an entry, or gives `undefined` if it belongs to the one before.
 * This depends on no other line, which lets a search parse only around its matches.
 */
export function parseHead(line: string, dialect: Dialect): Head | undefined {
  return parsePlainHead(line.charCodeAt(0) === 123 ? line : withPlainSpaces(line), dialect);
}

/** Like `parseHead`, for a line that is known to have only plain spaces. */
export function parsePlainHead(line: string, dialect: Dialect): Head | undefined {
  const first = line.charCodeAt(0);
  if (line === '' || (!dialect.indented && (first === 32 || first === 9))) return undefined;
  if (dialect.syslog && RELAYED_TRACE.test(line)) return undefined;
  const layout = layoutFor(line, dialect);
  if (layout?.continues?.test(line)) return undefined;
  const declared = layout
    ? headOfLayout(line, layout, dialect)
    : dialect.format === 'access' && headInAccessLog(line, dialect);
  if (declared) return declared;
  const common = first !== 123 && plainIso(line, dialect);
  if (common) return headOfText(line, common, dialect);
  const record = parseObject(line);
  if (record)
    return unlessPayload(withMessageLevel(headOfRecord('json', record, line, dialect), dialect), dialect);
  if ((!dialect.indented && continues(line)) || isComment(line, dialect)) return undefined;
  if (LOGFMT.test(line))
    return unlessPayload(headOfRecord('logfmt', parsePairs(line), line, dialect), dialect);
  const text = dialect.indented ? line.trimStart() : line;
  const stamp = stampOf(text, dialect);
  const access = headOfAccess(line, dialect);
  if (access) return stamp ? { ...access, time: stamp.time, later: stamp.later } : access;
  if (dialect.levelBelow && LEVEL_BELOW.test(line)) return undefined;
  const crash = CRASH.exec(line);
  if (crash) return { ...bareHead(line), level: crash[1] ? 'fatal' : 'error' };
  if (!stamp && dialect.indented && dialect.stamped && continues(line)) return undefined;
  if (!stamp && dialect.stamped && PAYLOAD.test(line)) return undefined;
  const head = headOfText(text, stamp, dialect);
  if (stamp || head.level) return head;
  return dialect.stamped || (dialect.levelled && NAMED_FAILURE.test(line)) ? undefined : head;
}

/** Whether a line starts an entry, which is quicker to tell than what it says. */
export function startsEntry(line: string, dialect: Dialect): boolean {
  return Boolean((!dialect.syslog && !dialect.layout && plainIso(line, dialect)) || parseHead(line, dialect));
}

/** The head of a line that has no entry before it to belong to. */
export function bareHead(line: string): Head {
  return { format: 'text', time: undefined, level: undefined, message: line, fields: undefined };
}

/** A record's head, with the level that its message states if the record itself has none. */
export function withMessageLevel(head: Head, dialect: Dialect): Head {
  if (head.level || head.message.startsWith('{')) return head;
  const line = head.message.slice(0, 200);
  const { level } = readHeader(line, leadingStamp(line, dialect), { levelled: false, syslog: false });
  return level ? { ...head, level } : head;
}
