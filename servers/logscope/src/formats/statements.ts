import { bodyOf } from './body.ts';
import { KeyList } from './keys.ts';
import type { Fields, LogEntry } from './model.ts';

const REACH = 4000;
const VERBS =
  'SELECT|INSERT|UPDATE|DELETE|WITH|MERGE|REPLACE|CALL|CREATE|ALTER|DROP|TRUNCATE|COPY|VACUUM|BEGIN|COMMIT|ROLLBACK|SET';
const STARTS = new RegExp(String.raw`^\s*(?:/\*.{0,400}?\*/\s*|--.*\n\s*){0,5}\(?(?:${VERBS})\b`, 'i');
/** Where a statement starts: after a label in any case, or by words that only SQL has together. */
const LABELLED = /\b(?:statement|execute [^\s:]{1,80}|query|sql|hibernate):\s+/i;
const UNLABELLED =
  /\b(?:SELECT\s[\s\S]{0,2000}?\sFROM\s|INSERT\s+INTO\s|UPDATE\s+\S+\s+SET\s|DELETE\s+FROM\s|WITH\s+\S+\s+AS\s+\()/;
/** In lower case these words may be prose, unless they start a line of their own. */
const ON_OWN_LINE = new RegExp(String.raw`(?<=\n[ \t]{0,40})${UNLABELLED.source}`, 'i');
const KEYS = new KeyList(['statement', 'query', 'sql', 'db.statement', 'db.query.text']);
const COMMENT_OR_VALUE =
  /'(?:[^'\\]|\\.|'')*'?|\/\*[\s\S]*?(?:\*\/|$)|--.*|(?<![\w$."`])(?:\$\d+|-?\d+(?:\.\d+)?)\b/g;

/** A statement without its values, comments and line breaks, so that all runs of one query are the same text. */
export function normalStatement(sql: string): string {
  if (!STARTS.test(sql)) return sql;
  return sql
    .slice(0, REACH)
    .replace(COMMENT_OR_VALUE, (found) => (/^(?:\/\*|--)/.test(found) ? ' ' : '?'))
    .replace(/\s+/g, ' ')
    .replace(/\( ?\?(?: ?, ?\?)* ?\)(?: ?, ?\( ?\?(?: ?, ?\?)* ?\))*/g, '(?)')
    .replace(/[ ;]+$/, '')
    .trim();
}

/** The statement in a text, and where it starts. It goes on over indented lines, up to a stack's first frame. */
function statementIn(whole: string): { at: number; sql: string } | undefined {
  const text = whole.slice(0, REACH);
  const label = LABELLED.exec(text);
  const after = label ? label.index + label[0].length : -1;
  const marked = after >= 0 && STARTS.test(text.slice(after)) ? after : text.search(UNLABELLED);
  const at = marked < 0 && text.includes('\n') ? text.search(ON_OWN_LINE) : marked;
  return at < 0 ? undefined : { at, sql: text.slice(at).split(/\n(?:\d{4}-|\s+at )/, 1)[0] ?? '' };
}

/** Whether a text has an SQL statement in it. */
export function hasStatement(text: string): boolean {
  return statementIn(text) !== undefined;
}

/** The SQL statement that an entry tells of, without its values. */
export function statementOf(entry: LogEntry, fields: Fields): string | undefined {
  const sql =
    KEYS.find(fields, (value) => (typeof value === 'string' && STARTS.test(value) ? value : undefined)) ??
    statementIn(entry.head.format === 'text' ? bodyOf(entry) : entry.head.message)?.sql;
  return sql && normalStatement(sql);
}

/** The first line's message, with the rest of a statement that starts on that line or the next. */
export function withWholeStatement(message: string, entry: LogEntry): string {
  const body = bodyOf(entry);
  const end = entry.head.format === 'text' && !entry.oneLine ? body.indexOf('\n') : -1;
  if (end < 0) return message;
  const [first, below] = [message.trimEnd(), body.slice(end, end + REACH)];
  const found = statementIn(first + below);
  if (found && found.at < first.length) return first.slice(0, found.at) + normalStatement(found.sql);
  return STARTS.test(below) && (found || first.endsWith(':'))
    ? `${first} ${normalStatement(below)}`
    : message;
}
