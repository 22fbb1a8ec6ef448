import { formatCount } from '@askfirst/core';
import { digest, isExact } from '@askfirst/core/proxy';
import { formatPatch, OMIT_HEADERS, structuredPatch } from 'diff';
import { type ScalarTag, stringify } from 'yaml';

/** Comparing two long and unlike texts takes quadratic time. Past this many edits, all of it counts as replaced. */
const MOST_EDITS = 2000;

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
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: MOST_EDITS });
  if (patch) return formatPatch(patch, OMIT_HEADERS);
  const [gone, come] = [linesOf(before), linesOf(after)];
  const range = ({ length }: string[]): string => `${Math.min(1, length)},${length}`;
  const lines = [gone.map((line) => `-${line}`), come.map((line) => `+${line}`)].flat();
  return `@@ -${range(gone)} +${range(come)} @@\n${lines.join('\n')}\n`;
}

/** The lines that a diff adds and removes, or `undefined` if the text has no hunk. A hunk's header says where it ends. */
function changedLines(diff: string): { added: string[]; removed: string[] } | undefined {
  const [added, removed]: [string[], string[]] = [[], []];
  let [oldLeft, newLeft, hunks] = [0, 0, 0];
  for (const line of diff.split('\n')) {
    if (oldLeft <= 0 && newLeft <= 0) {
      const header = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
      if (!header) continue;
      [oldLeft, newLeft] = [Number(header[1] ?? 1), Number(header[2] ?? 1)];
      hunks += 1;
    } else if (!line.startsWith('\\')) {
      if (line.startsWith('+')) added.push(line.slice(1));
      else oldLeft -= 1;
      if (line.startsWith('-')) removed.push(line.slice(1));
      else newLeft -= 1;
    }
  }
  return hunks > 0 ? { added, removed } : undefined;
}

/** Such as `+3 −40 lines`, or `undefined` if the text has no hunk. */
export function diffSize(diff: string): string | undefined {
  const lines = changedLines(diff);
  return lines && `+${lines.added.length} −${lines.removed.length} lines`;
}

/** Equal for two diffs that add and remove the same lines, wherever their hunks start. */
export function netChange(diff: string): string {
  const { added = [], removed = [] } = changedLines(diff) ?? {};
  return digest([added, removed]);
}

export function lineCount(text: string): string {
  return formatCount(linesOf(text).length, 'line');
}
