import { type Document, type Scalar, visit } from 'yaml';

const QUOTE_IT = 'Put a value in quotes if it starts with *, !, @, { or [, or has ": " or " #" in it.';

/** A place where YAML would not read what was meant. */
export interface Misreading {
  readonly offset: number;
  readonly fix: string;
}

/** The text with its comments blanked out, and those of its scalars that `hides` picks. Offsets stay the same. */
function blanked(text: string, document: Document, hides: (scalar: Scalar) => boolean): string {
  const blank = (part: string): string => ' '.repeat(part.length);
  const withoutComments = (part: string): string => part.replace(/(?<=^|[ \t\n])#[^\n]*/g, blank);
  let result = '';
  visit(document, {
    Scalar(_role, scalar) {
      const [start = 0, end = 0] = scalar.range ?? [];
      if (start < result.length) return;
      result += withoutComments(text.slice(result.length, start));
      result += hides(scalar) ? blank(text.slice(start, end)) : text.slice(start, end);
    },
  });
  return result + withoutComments(text.slice(result.length));
}

/** What saving in another encoding, or copying from a page, leaves in a file. */
function strayCharacter(text: string, document: Document): Misreading | undefined {
  const garbled = blanked(text, document, () => false).search(/[\0\ufffd]/);
  if (garbled >= 0) return { offset: garbled, fix: 'This is not UTF-8. Save the file as UTF-8.' };
  const bare = blanked(text, document, ({ type }) => type !== 'PLAIN');
  const fence = bare.search(/^```/m);
  if (fence >= 0)
    return { offset: fence, fix: 'This is a Markdown code fence. Remove it, and the other one.' };
  // YAML takes these spaces for letters, so a name or a glob with one would match nothing.
  const offset = bare.search(/[^\S \t\n]|[\u200b-\u200f\u2060]/);
  if (offset < 0) return undefined;
  const code = text.charCodeAt(offset).toString(16).toUpperCase().padStart(4, '0');
  return {
    offset,
    fix: `This has a non-breaking or invisible space (U+${code}). Type a plain space there, or remove it. If it belongs to a value, put that in quotes.`,
  };
}

function syntaxFault({ errors, warnings }: Document): Misreading | undefined {
  // An unknown tag is only a warning to YAML, which would drop the `!grep` of a command.
  const fault = errors[0] ?? warnings[0];
  if (!fault) return undefined;
  const fix =
    fault.code === 'MULTIPLE_DOCS'
      ? 'Keep one document: remove this `---`.'
      : `${fault.message}. Indent with spaces, and give each key once. ${QUOTE_IT}`;
  return { offset: fault.pos[0], fix };
}

function unquotedValue(document: Document): Misreading | undefined {
  let found: Misreading | undefined;
  visit(document, {
    Alias(_role, alias) {
      if (alias.resolve(document)) return;
      const fix = `YAML reads *${alias.source} as an alias, and no &${alias.source} comes before it. ${QUOTE_IT}`;
      found ??= { offset: alias.range?.[0] ?? 0, fix };
    },
    Scalar(_role, { tag, range }) {
      // A condition or a command would lose its "!", and so mean the opposite.
      if (tag === '!') found ??= { offset: range?.[0] ?? 0, fix: `YAML drops this "!". ${QUOTE_IT}` };
    },
  });
  return found;
}

/** The first place where a file is no YAML, or is YAML that says something else than it seems to. */
export function misreading(text: string, document: Document): Misreading | undefined {
  return strayCharacter(text, document) ?? syntaxFault(document) ?? unquotedValue(document);
}
