import { isIP } from 'node:net';
import { requestInWords } from './access.ts';
import { parseHead, withClockJoined } from './head.ts';
import { levelNamed } from './levels.ts';
import type { Dialect, TextLayout } from './model.ts';
import { momentOfValue } from './stamps.ts';

/** A column is of a kind if this share of its cells are. */
const MOST_CELLS = 0.9;
const MOST = { lines: 40, columns: 40, characters: 4000 };
const IN_QUOTES = String.raw`(?:[^"\\]|\\.)*`;
/** The spaces that do not end a cell: those in a list, and before a time's clock or offset. */
const GOES_ON = String.raw`(?:(?<=,) (?=\S)|(?<=\d) : (?=\d)|(?<=\d{4}[-/]\d\d[-/]\d\d) (?=\d\d:)|(?<=:\d\d) (?=[+-]\d{4}))`;
const WORD = String.raw`[^\s"[]+(?:${GOES_ON}[^\s"[]+)*(?!${GOES_ON})`;
const METHOD = '(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|CONNECT|TRACE)';
/** What stands around a cell's value: a label such as `rt=` or LTSV's `status:`, and a quote or a bracket. */
const WRAPPING = /^(?:([A-Za-z_]\w{0,40})[=:](?!\/\/))?(["[]?)/;

/** Labels of columns that only look like the request's own status, address or time. */
const OF_SOMETHING_ELSE = /upstream|backend|bytes|size|length|^u[rch]t$/i;

type Test = (value: string, calendar: Dialect) => unknown;

const fits =
  (pattern: RegExp): Test =>
  (value) =>
    pattern.test(value);

/** The kinds of column, each of which is the first column that fits it. */
const KINDS: Readonly<Record<string, Test>> = {
  time: (value, calendar) =>
    /\d:\d\d|^1\d{9}(?:\.\d+|\d{3})?$/.test(value) && momentOfValue(withClockJoined(value), calendar),
  request: fits(new RegExp(String.raw`^${METHOD} \S`)),
  method: fits(new RegExp(`^${METHOD}$`)),
  path: fits(/^\/\S*$/),
  status: fits(/^(?:10[0-3]|20[0-8]|30[0-8]|4[0-3]\d|44[49]|451|49\d|50\d|51[01]|52\d)$/),
  level: (value) => levelNamed(value.trim()),
  ip: (value) => isIP(value),
  request_time: fits(/^\d{1,5}\.\d{3}$/),
};

/** How a file's cells are parted. Both are the sources of regexes, and neither can match in two ways. */
interface Parting {
  readonly gap: string;
  readonly bare: string;
  readonly cell: string;
}

/** A date and the clock in the next column are one cell. */
const dayThen = (mark: string): string => String.raw`\d{4}[-/]\d\d[-/]\d\d${mark}(?=\d\d:\d\d)`;

const PARTINGS: readonly Parting[] = [
  ...['\\t', '\\|', ';', ','].map((mark) => ({
    gap: mark,
    bare: `[^${mark}]*`,
    cell: `(?:"${IN_QUOTES}"|${dayThen(mark)}[^${mark}]*|(?!"|${dayThen(mark)})[^${mark}]*)`,
  })),
  { gap: ' +', bare: WORD, cell: String.raw`(?:(?:\w+[=:])?(?:"${IN_QUOTES}"|\[[^\]]*\])|${WORD})` },
];

const mostOf = <Item>(items: readonly Item[], test: (item: Item) => unknown): boolean =>
  items.filter(test).length >= items.length * MOST_CELLS;

/** The source of a regex for one column, which names its value for the first kind that fits and is not `taken`. */
function columnOf(
  cells: string[],
  place: number,
  parting: Parting,
  taken: Set<string>,
  labels: ReadonlySet<string>,
  blank: Dialect,
): string {
  const [opening = '', label, mark] = WRAPPING.exec(cells[0] ?? '') ?? [];
  const wrapped = opening !== '' && cells.every((cell) => cell.startsWith(opening));
  const [start, end] = wrapped ? [opening, mark === '[' ? ']' : (mark ?? '')] : ['', ''];
  const values = cells.map((cell) => cell.slice(start.length, cell.length - end.length).trim());
  const mayBe = (name: string): boolean =>
    (name === label || !labels.has(name)) && !OF_SOMETHING_ELSE.test(label ?? '');
  const kind = Object.keys(KINDS).find(
    (name) => !taken.has(name) && mayBe(name) && mostOf(values, (value) => KINDS[name]?.(value, blank)),
  );
  const name =
    kind ??
    (wrapped && label && !taken.has(label) && !(label in KINDS) && !/^(?:column\d+|target)$/.test(label)
      ? label
      : `column${place}`);
  const names = kind === 'request' ? ['request', 'method', 'path'] : [name];
  const looks = kind === 'request' ? !taken.has('method') && !taken.has('path') : kind === 'path';
  for (const one of names) taken.add(one);
  const inside = end === '"' ? IN_QUOTES : end ? '[^\\]]*' : start ? parting.bare : parting.cell;
  const path = String.raw`(?<path>(?:(?!${parting.gap})[^\s"?])*)`;
  // A path is a field without its query.
  const ahead = !looks ? '' : kind === 'path' ? `(?= *${path})` : `(?= *(?:(?<method>[A-Z]+) ${path})?)`;
  return `${RegExp.escape(start)}${ahead}(?<${kind === 'path' ? 'target' : name}>${inside})${RegExp.escape(end)}`;
}

function layoutWith(parting: Parting, lines: readonly string[], blank: Dialect): TextLayout | undefined {
  const cell = new RegExp(`(?:^|${parting.gap})(${parting.cell})(?=${parting.gap}|$)`, 'gy');
  const rows = lines.map((line) => Array.from(line.matchAll(cell), ([, text = '']) => text));
  const widths = rows.map(({ length }) => length).sort((a, b) => a - b);
  const width = Math.min(MOST.columns, widths[Math.floor(widths.length * (1 - MOST_CELLS))] ?? 0);
  if (width < 3) return undefined;
  const [full, taken] = [rows.filter(({ length }) => length >= width), new Set<string>()];
  // A column that is labelled with a kind, and holds one, comes before any that only looks like it.
  const labels = new Set(
    full[0]?.flatMap((text) => {
      const [opening = '', label = ''] = WRAPPING.exec(text) ?? [];
      const value = text.slice(opening.length).replace(/["\]]$/, '');
      return Object.hasOwn(KINDS, label) && KINDS[label]?.(value, blank) ? [label] : [];
    }),
  );
  const columns = Array.from({ length: width }, (_, index) =>
    columnOf(
      full.map((row) => row[index] ?? ''),
      index + 1,
      parting,
      taken,
      labels,
      blank,
    ),
  );
  const requests = taken.has('status') && (taken.has('path') || taken.has('method'));
  const messages = taken.has('level') && !taken.has('status') && parting.gap !== ' +';
  if (!taken.has('time') || !(requests || messages)) return undefined;
  if (messages) {
    const sizes = columns.map((source, index) =>
      source.includes('(?<column') ? full.reduce((sum, row) => sum + (row[index]?.length ?? 0), 0) : 0,
    );
    const longest = sizes.indexOf(Math.max(...sizes));
    if (!sizes[longest] || taken.has('message')) return undefined;
    columns[longest] = columns[longest]?.replace(/\(\?<column\d+>/, '(?<message>') ?? '';
  }
  return {
    name: 'columns',
    padded: true,
    pattern: new RegExp(`^${columns.join(parting.gap)}(?=${parting.gap}|$)`),
  };
}

/**
 * The layout of a format that its owner defined, as with nginx's `log_format`: each column is told by what it holds.
 * `undefined` if the lines have no such columns, or the general rules read them as well.
 */
export function learnColumns(sample: readonly string[], blank: Dialect): TextLayout | undefined {
  const lines = sample.slice(0, MOST.lines).filter(({ length }) => length < MOST.characters);
  const usual = lines.map((line) => parseHead(line, blank));
  if (usual.some((head) => head?.format === 'json' || head?.format === 'logfmt')) return undefined;
  for (const parting of PARTINGS) {
    const layout = layoutWith(parting, lines, blank);
    if (!layout || !mostOf(lines, (line) => layout.pattern.test(line))) continue;
    const needless = mostOf([...lines.entries()], ([index, line]) => {
      const [ours, theirs] = [parseHead(line, { ...blank, layout }), usual[index]];
      const status = theirs?.fields?.status ?? requestInWords(theirs?.message ?? '')?.status;
      return (
        theirs?.time !== undefined && theirs.level && (!ours?.fields?.status || status === ours.fields.status)
      );
    });
    return needless ? undefined : layout;
  }
  return undefined;
}
