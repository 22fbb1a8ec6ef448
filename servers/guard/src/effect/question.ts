import { formatCount, printable, shorten } from '@askfirst/core';
import { hideUrlPasswords, isExact, isRecord, type Json, wrapLines } from '@askfirst/core/proxy';
import { lineCount } from './text.ts';

/** What clients show of a question. */
const LINES = 4;
const WIDTH = 72;
/** No more of a value than this can be shown, so no more is worked on. */
const LONGEST_VALUE = 2000;

/** Names that say where a call lands. */
const TARGET = /path|file|dir|source|dest|target|name|url|uri|sql|command|branch|table|^id$|_id$/i;

export interface Wording {
  readonly server: string;
  readonly tool: string;
  readonly args: Json;
  /** The arguments to show first. */
  readonly show?: readonly string[] | undefined;
  /** The size of the change, such as `+3 −40 lines`. */
  readonly size?: string | undefined;
  /** Whether it can be undone, in a few words. */
  readonly undo?: string | undefined;
  /** What a preview found, if it is no diff. */
  readonly finding?: string | undefined;
  /** Why the session's past makes it ask. The first is shown whole, before all else. */
  readonly reasons?: readonly string[] | undefined;
  /** The most pressing come first. */
  readonly warnings: readonly string[];
}

/** A text, less its middle if it is too long to be shown. */
function ends(text: string): string {
  const half = LONGEST_VALUE / 2;
  if (text.length <= LONGEST_VALUE) return text;
  const [start, end] = [text.slice(0, LONGEST_VALUE), text.slice(-LONGEST_VALUE)].map(hideUrlPasswords);
  return `${start?.slice(0, half)}…${end?.slice(-half)}`.toWellFormed();
}

/** Shortens a text. A URL's password goes first, since the trail would not find what is left of one. */
function cut(text: string, columns: number): string {
  return shorten(width(text) > columns ? hideUrlPasswords(text) : text, columns);
}

/** A value on one line, with no quotes or escapes. */
export function inline(value: unknown, nested = false): string {
  if (typeof value === 'string') {
    if (value.trim() === '') return value ? '(blank)' : '(empty)';
    // The mark keeps what follows a line break from reading as part of a comment before it.
    const text = value
      .replace(/\r?\n$/, '')
      .replace(/[ \t]+/g, ' ')
      .replace(/ ?\r?\n\s*/g, ' ↵ ');
    return printable(ends(text));
  }
  if (isExact(value)) return value.rawJSON;
  if (typeof value !== 'object' || value === null) return String(value);
  const parts = Array.isArray(value)
    ? value.slice(0, 100).map((item) => inline(item, value.length > 1))
    : Object.entries(value).map(([key, inner]) => `${printable(ends(key))}: ${inline(inner, true)}`);
  if (parts.length === 0) return '(none)';
  const text = ends(parts.join(', '));
  return nested && (parts.length > 1 || isRecord(value)) ? `(${text})` : text;
}

/** How much there is of a value that a question may not show whole. */
function sizeOf(value: unknown): string | undefined {
  if (Array.isArray(value)) return value.length > 3 ? `${value.length} items` : undefined;
  if (typeof value !== 'string') return undefined;
  if (value.trimEnd().includes('\n')) return lineCount(value);
  return value.length > LINES * WIDTH ? formatCount(value.length, 'character') : undefined;
}

function phrase([name, value]: [string, unknown]): string {
  const size = sizeOf(value);
  return `${printable(ends(name))}${size ? ` (${size})` : ''}: ${inline(value)}`;
}

const width = (text: string): number => Bun.stringWidth(text);

function wrapped(text: string, room: number): string[] {
  const whole = wrapLines(text, WIDTH);
  if (whole.length <= room && whole.every((line) => width(line) <= WIDTH)) return whole;
  const lines = Bun.wrapAnsi(hideUrlPasswords(text), WIDTH, { hard: true }).split('\n');
  if (lines.length <= room) return lines;
  return room === 1
    ? [cut(text, WIDTH)]
    : [...lines.slice(0, room - 1), cut(lines.slice(room - 1).join(' '), WIDTH)];
}

/** Fits the arguments in `room` lines: the telling ones first, and a count of any that are left out. */
function argumentLines({ args, show = [] }: Wording, room: number): string[] {
  const rank = ([name, value]: [string, unknown]): number => {
    if (show.includes(name)) return show.indexOf(name) - show.length;
    if (value === true) return 1;
    return TARGET.test(name) ? 0 : value === false ? 4 : width(inline(value)) < 30 ? 2 : 3;
  };
  const phrases = Object.entries(args)
    .map((argument) => ({ argument, rank: rank(argument) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ argument }) => phrase(argument));
  const lines: string[] = [];
  while (phrases.length > 0 && lines.length < room) {
    const free = room - lines.length;
    let line = phrases.shift() ?? '';
    const fits = (): boolean =>
      width(`${line}, ${phrases[0]}`) <= WIDTH - (free === 1 && phrases.length > 1 ? 11 : 0);
    while (phrases.length >= free && fits()) line += `, ${phrases.shift()}`;
    const more = free === 1 && phrases.length > 0 ? ` (+${phrases.length} more)` : '';
    // A path is cut in its middle, which keeps the name of the file whole.
    const spare = /: \S+$/.test(line) ? 1 : Math.max(1, free - phrases.length);
    lines.push(...(more ? [cut(line, WIDTH - more.length) + more] : wrapped(line, spare)));
  }
  return lines;
}

/** The question, in four lines of 72 columns. Warnings leave at least one line to the arguments. */
export function wordQuestion(wording: Wording): string {
  const { server, tool, args, size, undo, finding, warnings, reasons = [] } = wording;
  const ending = (size ? ` ${size}` : '') + (undo ? ` (${undo})` : '');
  const head = cut(`Run ${tool} on ${server}?`, WIDTH - width(ending)) + ending;
  const why = reasons
    .slice(0, 1)
    .map((text) => printable(text) + (reasons.length > 1 ? ` (+${reasons.length - 1} more)` : ''));
  const left = LINES - 1 - Math.min(2, Math.ceil(width(why.join()) / WIDTH));
  const room = left - Math.min(1, Object.keys(args).length);
  const notes = warnings.slice(0, room).map((text, index) => {
    const more = index === room - 1 && warnings.length > room ? ` (+${warnings.length - room} more)` : '';
    const line = `! ${printable(text)}`;
    const fit = WIDTH - more.length;
    return (width(line) > fit ? `${Bun.sliceAnsi(hideUrlPasswords(line), 0, fit - 2)}…` : line) + more;
  });
  const found = finding !== undefined && notes.length < room ? [cut(`Preview: ${finding}`, WIDTH)] : [];
  return [
    head,
    ...why,
    ...argumentLines(wording, left - notes.length - found.length),
    ...found,
    ...notes,
  ].join('\n');
}
