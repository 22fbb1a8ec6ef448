import { isRecord, type Values } from '@askfirst/core/runtime';
import {
  type ConfigFormat,
  merge,
  parsesTo,
  type Span,
  splice,
  valueAt,
  without,
  withValue,
} from '../install/config-file.ts';
import { type Launch, launchOf } from '../install/registered.ts';

/** The next string of a JSON or TOML list, after any commas and comments. */
const NEXT_STRING =
  /(?:[\s,]|(?:#|\/\/)[^\n]*\n|\/\*.*?\*\/)*(""".*?"""|'''.*?'''|"(?:\\.|[^"\\])*"|'[^']*')/gsy;

function itemsOf(text: string, list: Span): Span[] {
  const inside = list.start + 1;
  return [...text.slice(inside, list.end).matchAll(NEXT_STRING)].map(({ index, 0: all, 1: item = '' }) => {
    const end = inside + index + all.length;
    return { start: end - item.length, end };
  });
}

/** How many words at their ends two lists share. */
function sharedEnd(one: readonly string[], other: readonly string[]): number {
  let count = 0;
  while (count < Math.min(one.length, other.length) && one.at(-1 - count) === other.at(-1 - count))
    count += 1;
  return count;
}

/** Changes only the first words of a command line, so the others keep their spelling, layout and comments. */
function respell(
  format: ConfigFormat,
  text: string,
  path: readonly string[],
  from: Launch,
  to: Launch,
): string {
  const command = format.find(text, [...path, 'command']);
  const list = format.find(text, [...path, 'args']);
  if (!command || !list) return text;
  const items = itemsOf(text, list);
  const spellings = [command, ...items].map(({ start, end }) => text.slice(start, end));
  const [before, after] = [from, to].map(({ command, args = [] }) => [command, ...args]) as [
    string[],
    string[],
  ];
  const shared = sharedEnd(before, after);
  const [first = '', ...words] = after.map((word, at) =>
    at < after.length - shared ? JSON.stringify(word) : spellings.at(at - after.length),
  );
  const kept = Math.min(shared, items.length, words.length);
  const start = items[0]?.start ?? list.start + 1;
  const end = (kept > 0 ? items.at(-kept)?.start : items.at(-1)?.end) ?? start;
  const comma = `,${/\r?\n[ \t]*$/.exec(text.slice(list.start, start))?.[0] ?? ' '}`;
  const head = [...words.slice(0, words.length - kept), ...(kept > 0 ? [''] : [])].join(comma);
  const edits = [
    { start, end, inserted: head },
    { ...command, inserted: first },
  ].sort((one, other) => other.start - one.start);
  return edits.reduce((edited, edit) => splice(edited, edit.start, edit.end, edit.inserted), text);
}

/** A configuration's text with another command line in the entry at `path`. Changing it back gives the same bytes. */
export function relaunch(
  format: ConfigFormat,
  text: string,
  path: readonly string[],
  from: Launch,
  to: Launch,
): string {
  const argsPath = [...path, 'args'];
  const root = format.parse(text);
  const launch = { command: to.command, args: to.args ?? [] };
  const expected = withValue(root, path, { ...(valueAt(root, path) as object), ...launch });
  const respelled = respell(
    format,
    from.args ? text : format.set(text, argsPath, [], 'command'),
    path,
    from,
    to,
  );
  // Within an inline table of TOML the values cannot be found, so the table is spelled afresh.
  const edited = parsesTo(format, respelled, expected) ? respelled : merge(format, text, path, launch);
  return to.args ? edited : without(format, edited, argsPath);
}

function withoutOthers(format: ConfigFormat, text: string, path: readonly string[], kept: Values): string {
  return Object.entries(valueAt(format.parse(text), path) as Values).reduce((edited, [key, value]) => {
    const wanted = kept[key];
    if (wanted === undefined) return without(format, edited, [...path, key]);
    return isRecord(value) && isRecord(wanted)
      ? withoutOthers(format, edited, [...path, key], wanted)
      : edited;
  }, text);
}

/** A configuration's text with the entry at `path` changed, and only in the keys that differ. */
export function reshape(
  format: ConfigFormat,
  text: string,
  path: readonly string[],
  from: Values,
  to: Values,
): string {
  // An override may have `args` alone. It is given a command for the moment, so that its words keep their spelling.
  const command = from.command ?? to.command;
  const [before = '', after = ''] = [from, to].map((one) => launchOf(one.args ? { command, ...one } : one));
  const relaunched =
    typeof before === 'string' || typeof after === 'string'
      ? text
      : relaunch(format, merge(format, text, path, { command }), path, before, after);
  return withoutOthers(format, merge(format, relaunched, path, to), path, to);
}
