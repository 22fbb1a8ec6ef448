import { firstLineOf, withPlainSpaces } from '../bytes/text.ts';
import { bodyOf } from '../formats/body.ts';
import { parseHead } from '../formats/head.ts';
import type { Dialect, LogEntry } from '../formats/model.ts';

/** A header is learned from at least this many lines, and must fit this share of them. */
const EVIDENCE = { lines: 20, mostLines: 600, share: 0.9 };
const MOST = { columns: 14, wordsInARow: 3, tagWords: 5, width: 120, characters: 400 };

const BRACKETED = String.raw`\[(?:[^[\]]|\[[^[\]]{0,80}\]){0,160}\]`;
const ENCLOSED = String.raw`(?:${BRACKETED}|\([^()]{1,80}\)|<[^<>]{0,160}>|\{[^{}"]{1,80}\})`;
const TOKEN = String.raw`(?:(?:${ENCLOSED}|"[^"]{1,60}")\S*|\S+)(?=\s|$)`;
const TOKENS = new RegExp(TOKEN, 'g');
const CALENDAR_WORD = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun),?';
const LEVEL_WORD = '(?:[VDIWEF]|TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|FATAL|Debug|Info|Warning|Error):?';
/** What seldom stands at the same place in every message, unless that place is in the header. */
const MARKER = String.raw`(?:${ENCLOSED}\S*|[^\w\s]+|\S*\d:\d\d:\d\d\S*|\d{4}[-./]\d\d[-./]\d\d\S*|${CALENDAR_WORD}|${LEVEL_WORD})(?=\s|$)`;
const NUMBERED = String.raw`(?:${MARKER}|(?=\S*\d)\S+(?=\s|$))`;
/** What ends the name of a program or logger. */
const TAG_ENDS = [String.raw`(?:-+|\|+|=?>+|::)(?=\s)`, String.raw`(?:${BRACKETED})?\S*:(?=\s)`];

const EVENT =
  /^\W*(?:[a-z]{3,}(?:ed|ing)|start|stop|begin|end|open|close|read|write|create|update|delete|add|remove|get|put|post|send|sent|accept|allow|deny|drop|reject|ok|success|failure|login|logout|(?:in)?valid|cannot|no|not|new)\W*$/i;

const whole = (source: string): RegExp => new RegExp(`^${source}$`);
const [IS_MARKER, IS_NUMBERED] = [whole(MARKER), whole(NUMBERED)];
const share = <Item>(items: readonly Item[], test: (item: Item) => unknown): number =>
  items.filter(test).length / items.length;
const wordsOf = (text: string): string[] => text.match(/(?<![\w./-])[A-Za-z]{2,}(?![\w/-]|\.\w)/g) ?? [];

/** Whether values say what happened, as in "Started backup" and "Stopped backup". Any of those can lead any message. */
const areEvents = (values: readonly string[]): boolean =>
  share([...new Set(values)], (value) => EVENT.test(value)) >= 0.3;

/**
 * Whether some values say nothing of the messages after them: several kinds of message come with several values.
 * A host or a thread is like that. The first word of a message is not.
 */
function isIndependent(rows: readonly (readonly [value: string, message: string])[]): boolean {
  const kinds = Map.groupBy(rows, ([, message]) => wordsOf(message).join());
  kinds.delete('');
  const mixed = [...kinds.values()].filter((kind) => new Set(kind.map(([value]) => value)).size > 1);
  const common = kinds
    .values()
    .filter(({ length }) => length >= 4)
    .toArray();
  if (share(common, (kind) => mixed.includes(kind)) < 0.5) return false;
  const values = new Set(mixed.flat().map(([value]) => value));
  // One odd line does not make a kind mixed.
  const strays = mixed.reduce(
    (sum, kind) =>
      sum +
      kind.length -
      Math.max(
        ...Map.groupBy(kind, ([value]) => value)
          .values()
          .map(({ length }) => length),
      ),
    0,
  );
  return (
    mixed.length >= 3 &&
    !areEvents([...values]) &&
    values.size >= 2 &&
    mixed.flat().length >= rows.length * 0.6 &&
    strays >= rows.length * 0.1 &&
    (values.size > 2 || mixed.length > 4)
  );
}

/** A header of fields between bars, tabs or semicolons. */
function delimited(rests: readonly string[]): string | undefined {
  for (const [mark, source] of [
    ['|', '\\|'],
    ['\t', '\\t'],
    [';', ';'],
  ] as const) {
    const counts = rests.map((rest) => rest.split(mark).length - 1).sort((a, b) => a - b);
    const count = counts[Math.floor(counts.length * 0.03)] ?? 0;
    if (count < 2) continue;
    const sizes = Array.from({ length: count + 1 }, (_, field) =>
      rests.reduce((sum, rest) => sum + (rest.split(mark)[field]?.replace(/[^A-Za-z]/g, '').length ?? 0), 0),
    );
    const message = sizes.lastIndexOf(Math.max(...sizes));
    if (message > 0) return `(?:[^${source}]{0,200}${source}){${message}}`;
  }
  return undefined;
}

/** The headers that end where names of one word or several are padded to a width. */
function padded(rests: readonly string[]): string[] {
  return Array.from({ length: MOST.width }, (_, index) => index + 3)
    .filter(
      (width) =>
        share(rests, (rest) => rest[width - 1] === ' ' && /\S/.test(rest[width] ?? '')) >= 0.98 &&
        share(rests, (rest) => rest[width - 2] === ' ') >= 0.5 &&
        isIndependent(rests.map((rest) => [wordsOf(rest.slice(0, width)).join(), rest.slice(width)])),
    )
    .map((width) => String.raw`(?:.{${width - 1}} (?=\S))?`);
}

/**
 * The columns that lead each line: markers, numbers, and the words that lie between them or vary freely. It gives
 * all of them, then one fewer, and so on.
 */
function columns(rests: readonly string[]): string[] {
  const rows = rests.map((rest) => rest.match(TOKENS) ?? []);
  const headers = [''];
  let words: string[] = [];
  for (let column = 0; column < MOST.columns && words.length <= MOST.wordsInARow; column += 1) {
    const cells = rows.flatMap((row) => (row.length > column + 1 ? [row[column] ?? ''] : []));
    if (cells.length < rows.length * EVIDENCE.share) break;
    let kind: string | undefined;
    if (share(cells, (cell) => IS_MARKER.test(cell)) >= EVIDENCE.share) kind = MARKER;
    else if (words.length === 0 && share(cells, (cell) => IS_NUMBERED.test(cell)) >= 0.98) kind = NUMBERED;
    else if (
      isIndependent(
        rows.map((row) => [(row[column] ?? '').replace(/.*\d.*/, '0'), row.slice(column + 1).join(' ')]),
      )
    )
      kind = TOKEN;
    words.push(String.raw`\s*${kind ?? TOKEN}`);
    if (!kind) continue;
    headers.unshift(headers[0] + words.join(''));
    words = [];
  }
  return headers;
}

/** The name of a program or logger that follows the columns, in as many words as it takes. */
function tag(rests: readonly string[]): string {
  for (const end of TAG_ENDS) {
    const source = String.raw`\s*(?:${TOKEN}\s+){0,${MOST.tagWords}}?${end}`;
    const pattern = new RegExp(`^${source}`);
    const rows = rests.flatMap((rest) => {
      const found = pattern.exec(rest)?.[0];
      return found ? [[found.trim(), rest.slice(found.length)] as const] : [];
    });
    if (rows.length < rests.length * EVIDENCE.share) continue;
    // A few names that each come before all kinds of message are names, however they look.
    const names = rows.map(([name, message]) => [wordsOf(name).join(' '), message] as const);
    if (
      share(names, ([name]) => name.split(' ').some((word) => EVENT.test(word))) < 0.1 &&
      isIndependent(names)
    )
      return `(?:${source})?`;
    if (share(rows, ([name]) => /(?:^| )[A-Za-z]+ [a-z]+(?: [a-z]+| -|:)/.test(name)) > 0.1) continue;
    // A name is short, and does not end inside brackets. What is not like that is the start of a message.
    if (share(rows, ([name]) => name.split(/\s+/).length > 3 || /\[[^\]]*$/.test(name)) > 0.2) continue;
    const named = share(rows, ([name]) => /\w[.[(/_@$]\w|[a-z][A-Z]|\d/.test(name)) >= 0.5;
    if (named || isIndependent(rows)) return `(?:${source})?`;
  }
  return '';
}

/** What a file's lines have between their time and their message, as its own first lines show. */
function learn(dialect: Dialect): RegExp | undefined {
  const lines = dialect.sample
    .slice(0, MOST.columns * 100)
    .flatMap((line) => {
      const head = parseHead(line, dialect);
      return head?.stampEnd === undefined
        ? []
        : [{ rest: line.slice(head.stampEnd), usual: head.message.length }];
    })
    .slice(0, EVIDENCE.mostLines);
  if (lines.length < EVIDENCE.lines) return undefined;
  const rests = lines.map(({ rest }) => rest.slice(0, MOST.characters));
  const after = (source: string): string[] => {
    const pattern = new RegExp(`^${source}`);
    return rests.map((rest) => rest.replace(pattern, ''));
  };
  const kinds = (source: string): number =>
    new Set(after(source).map((message) => wordsOf(message).join())).size;
  // A name of one word or of two shifts the columns after it, so the tag may be better looked for from earlier on.
  const [{ source } = { source: '' }] = [delimited(rests) ?? [...columns(rests), ...padded(rests)]]
    .flat()
    .map((leading) => {
      const name = tag(after(leading));
      const source = String.raw`${leading}${name}(?:[\s:|]|-\s)*`;
      return { source, named: Number(name !== ''), kinds: kinds(source) };
    })
    .sort((a, b) => a.kinds - b.kinds || b.named - a.named);
  const messages = after(source);
  // In a log of one or two kinds of message, words that are always there are as likely the message as a header.
  const few = new Set(messages.map((message) => wordsOf(message).slice(0, 2).join())).size < 3;
  if (
    few &&
    kinds('') <= kinds(source) &&
    share(rests, (rest) => wordsOf(new RegExp(`^${source}`).exec(rest)?.[0] ?? '').length) > 0.5
  )
    return undefined;
  const helps = lines.some(
    ({ rest, usual }, index) =>
      rest.length - ((rests[index]?.length ?? 0) - (messages[index]?.length ?? 0)) < usual,
  );
  return helps ? new RegExp(`^${source}`) : undefined;
}

const learned = new WeakMap<readonly string[], RegExp | undefined>();

/** An entry's message, without what its file puts before every message. */
export function messageOf(entry: LogEntry): string {
  const { head, dialect } = entry;
  if (head.stampEnd === undefined) return head.message;
  if (!learned.has(dialect.sample)) learned.set(dialect.sample, learn(dialect));
  const header = learned.get(dialect.sample);
  if (!header) return head.message;
  const rest = withPlainSpaces(firstLineOf(bodyOf(entry)).slice(head.stampEnd));
  const message = rest.slice(header.exec(rest.slice(0, MOST.characters))?.[0].length ?? 0);
  return message !== '' && message.length < head.message.length ? message : head.message;
}
