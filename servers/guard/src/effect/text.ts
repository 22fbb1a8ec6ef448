import { formatCount } from '@askfirst/core';
import { digest, isExact } from '@askfirst/core/proxy';
import { formatPatch, OMIT_HEADERS, structuredPatch } from 'diff';
import { type ScalarTag, stringify } from 'yaml';

/** Comparing two long and unlike texts takes quadratic time. Past this many edits, all of it counts as replaced. */
const MOST_EDITS = 2000;
const CONTEXT = 3;

/** YAML copies each line once for every level above it, so a small value can make a vast outline. */
const DEEPEST_OUTLINE = 24;
const LONGEST_OUTLINE = 20_000;

/** A number that keeps every digit. */
const EXACT: ScalarTag = {
  tag: '!exact',
  default: true,
  identify: isExact,
  resolve: Number,
  stringify: ({ value }) => JSON.stringify(value),
};

/** About how many lines a value's outline has. One that is too deep counts as endless. */
function outlineLength(value: unknown, depth = 0): number {
  if (typeof value === 'string') return value.split('\n', LONGEST_OUTLINE + 1).length;
  if (typeof value !== 'object' || value === null) return 1;
  if (depth === DEEPEST_OUTLINE) return Number.POSITIVE_INFINITY;
  return Object.values(value).reduce((sum: number, inner) => sum + outlineLength(inner, depth + 1), 1);
}

/** A JSON value for a person to read: indented, with long text as text. One too large for that stays whole, as JSON. */
export function readable(value: unknown): string {
  if (typeof value === 'string') return value;
  return outlineLength(value) > LONGEST_OUTLINE
    ? JSON.stringify(value)
    : stringify(value, { lineWidth: 0, blockQuote: 'literal', customTags: (tags) => [EXACT, ...tags] });
}

function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}

/** The hunks of a unified diff. It is empty if the texts are equal. */
export function unifiedDiff(before: string, after: string): string {
  if (before === after) return '';
  const patch = structuredPatch('', '', before, after, '', '', {
    context: CONTEXT,
    maxEditLength: MOST_EDITS,
  });
  if (patch) return formatPatch(patch, OMIT_HEADERS);
  const [gone, come] = [linesOf(before), linesOf(after)];
  const range = ({ length }: string[]): string => `${Math.min(1, length)},${length}`;
  const lines = [gone.map((line) => `-${line}`), come.map((line) => `+${line}`)].flat();
  return `@@ -${range(gone)} +${range(come)} @@\n${lines.join('\n')}\n`;
}

/** The lines of a diff's hunks, each with its number in the old text. A hunk's header says where it ends. */
function hunkLines(diff: string): { at: number; line: string }[] {
  const lines = [];
  let [at, oldLeft, newLeft] = [0, 0, 0];
  for (const line of diff.split('\n')) {
    if (oldLeft <= 0 && newLeft <= 0) {
      const header = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
      if (header)
        [at, oldLeft, newLeft] = [Number(header[1]), Number(header[2] ?? 1), Number(header[3] ?? 1)];
    } else if (!line.startsWith('\\')) {
      lines.push({ at, line });
      if (!line.startsWith('+')) [at, oldLeft] = [at + 1, oldLeft - 1];
      if (!line.startsWith('-')) newLeft -= 1;
    }
  }
  return lines;
}

/** Such as `+3 −40 lines`, or `undefined` if the text has no hunk. */
export function diffSize(diff: string): string | undefined {
  const lines = hunkLines(diff);
  const count = (sign: string): number => lines.filter(({ line }) => line.startsWith(sign)).length;
  return lines.length > 0 ? `+${count('+')} −${count('-')} lines` : undefined;
}

/** Equal for two diffs that change the same lines in the same surroundings, though one may show more of those. */
export function netChange(diff: string): string {
  const lines = hunkLines(diff);
  const isNearChange = (place: number): boolean =>
    lines.slice(Math.max(0, place - CONTEXT), place + CONTEXT + 1).some(({ line }) => /^[+-]/.test(line));
  return digest(lines.filter((_line, place) => isNearChange(place)));
}

export function lineCount(text: string): string {
  return formatCount(linesOf(text).length, 'line');
}
