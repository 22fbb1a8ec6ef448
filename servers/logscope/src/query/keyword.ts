import { ODD_SPACES, withoutByteEscapes, withPlainSpaces } from '../bytes/text.ts';

/** ASCII that no JSON writer escapes, so that it is in a file's bytes if it is in the text. */
const SAFE = /[a-z\d _.:,;()[\]#@!?*%$-]+/gi;
const ESCAPE = /\\(?:u([\da-fA-F]{4})|x[2-9a-fA-F][\da-fA-F](?:\\x[89abAB][\da-fA-F]){0,3}|(["\\/]))/g;
/** Letters whose other case Unicode's simple folding does not reach. */
const SPECIAL: Readonly<Record<string, string>> = { ß: '(?:ß|ss)', ẞ: '(?:ß|ss)', İ: '[İi]', ı: '[ıI]' };

function isAscii(text: string): boolean {
  return Buffer.byteLength(text) === text.length;
}

/** A regex that finds a literal in any case, in any script, with accents composed or not, and any kind of space. */
export function literal(keyword: string): RegExp {
  const quote = (text: string): string =>
    text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&').replaceAll(' ', `[ ${ODD_SPACES}]`);
  if (isAscii(keyword)) return new RegExp(quote(keyword), 'i');
  const forms = new Set([keyword, keyword.normalize('NFC'), keyword.normalize('NFD')]);
  const spelled = [...forms].map((form) =>
    quote(form).replace(/[ßẞİı]/g, (letter) => SPECIAL[letter] ?? letter),
  );
  return new RegExp(spelled.join('|'), 'iu');
}

/** The longest part of a keyword that every match has in its bytes, give or take ASCII case. */
export function needleOf(keyword: string): string {
  // Under Unicode's folding, k also matches the Kelvin sign and s the long s.
  const certain = isAscii(keyword) ? keyword : keyword.normalize('NFC').replace(/[ks]/gi, '\0');
  return (certain.match(SAFE) ?? []).reduce((best, run) => (run.length > best.length ? run : best), '');
}

/** Whether no text in ASCII alone can match a keyword, as `ss` matches `ß`. */
export function needsUnicode(keyword: string): boolean {
  return !isAscii(keyword.normalize('NFKD').replace(/[ßẞı]|\u0307/g, ''));
}

/** Text with the escapes of JSON and of web servers read, so that `caf\u00e9` is found as `café`. */
export function unescaped(text: string): string {
  return text.replace(ESCAPE, (whole, hex: string | undefined, mark?: string) => {
    if (mark) return mark;
    const character = hex ? String.fromCharCode(Number.parseInt(hex, 16)) : withoutByteEscapes(whole);
    return character === '\n' || withPlainSpaces(character).match(SAFE) ? whole : character;
  });
}

/** Where a regex from `literal` first matches a text, as it is or with its escapes read. -1 if nowhere. */
export function findLiteral(regex: RegExp, text: string): number {
  const index = text.search(regex);
  return index < 0 && text.includes('\\') ? unescaped(text).search(regex) : index;
}

/** The test for the texts that have a keyword. */
export function hasLiteral(keyword: string): (text: string) => boolean {
  const regex = literal(keyword);
  return (text) => findLiteral(regex, text) >= 0;
}
