import { isExact } from './exact.ts';
import { percentDecode } from './names.ts';

/** What stands in for a secret. */
export const HIDDEN = '***';

/** Passwords are often pasted unescaped, so one may hold a slash or an `@`. */
const URL_PASSWORD = /(\w{0,32}:\/\/[^\s:/@[]{0,256}:)([^\s@]{1,512})(?:@[^\s@"']{1,512}){0,8}@/g;
const PASSWORD_PARAMETER = /([?&;](?:password|passwd|pwd)=)[^\s&;"']+/gi;

/** The paths of web URLs often hold an `@`, and a quoted URL may be followed by one. */
function isPort(head: string, rest: string): boolean {
  return (/^(?:http|ws)s?:/i.test(head) ? /^\d{1,5}[/?#"',;)]/ : /^\d{1,5}(?:[,;)]|(?:\/.*)?["'])/).test(
    rest,
  );
}

/** Hides the password of each URL in a text. */
export function hideUrlPasswords(text: string): string {
  if (!text.includes('://')) return text;
  return text
    .replace(PASSWORD_PARAMETER, `$1${HIDDEN}`)
    .replace(URL_PASSWORD, (all, head: string, rest: string) =>
      isPort(head, rest) ? all : `${head}${HIDDEN}@`,
    );
}

/** The stretches of a text that must stay whole, if `hideUrlPasswords` is to find what it hides. In order, and apart. */
export function passwordSpans(text: string): [start: number, end: number][] {
  if (!text.includes('://')) return [];
  const urls = [...text.matchAll(URL_PASSWORD)].filter(([, head = '', rest = '']) => !isPort(head, rest));
  const parameters = [...text.matchAll(PASSWORD_PARAMETER)];
  // A parameter counts only in a text that has a URL.
  const found = [...urls, ...parameters, ...(parameters.length > 0 ? text.matchAll(/\w{0,32}:\/\//g) : [])];
  return joined(found.map(({ index, 0: all }) => [index, index + all.length]));
}

function joined(spans: [number, number][]): [number, number][] {
  const apart: [number, number][] = [];
  for (const span of spans.sort(([a], [b]) => a - b)) {
    const last = apart.at(-1);
    if (last && span[0] < last[1]) last[1] = Math.max(last[1], span[1]);
    else apart.push(span);
  }
  return apart;
}

/** A copy of a JSON value with `hide` applied to each of its strings and keys. */
export function hideIn<T>(value: T, hide: (text: string) => string): T {
  if (typeof value === 'string') return hide(value) as T;
  if (typeof value !== 'object' || value === null || isExact(value)) return value;
  if (Array.isArray(value)) return value.map((item: unknown) => hideIn(item, hide)) as T;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [hide(key), hideIn(inner, hide)]),
  ) as T;
}

/**
 * Connection strings are not always URLs that `URL` parses: they list several hosts, begin with `jdbc:`,
 * or hold an unescaped password. In doubt, text counts as part of the place and not as a credential.
 */
const CONNECTION =
  /^(?<scheme>(?:[a-z][\w+.-]*:)+\/\/)(?:(?<user>[^:/@?#;]*)(?::(?!\d+[,/?;])(?<password>[^?]*?))?@(?![^/?;]*@))?(?<place>[^?;]*)(?<parameters>.*)$/is;
const USER_PARAMETER = /^(?:user(?:name| id)?|uid)$/i;
const SECRET_PARAMETER =
  /(?:pass(?:word|wd|phrase)?|pwd|secret|token|signature|credentials?|(?:^|api|access|secret|account|private|auth)[-_]?key|^sig)$/i;

/** A URL without its user, its password and the parameters that name a credential. Other text is `undefined`. */
export function withoutCredentials(text: string): { url: string; credentials: string[] } | undefined {
  const parts = CONNECTION.exec(text)?.groups;
  if (!parts) return undefined;
  const { scheme, user = '', password, place, parameters = '' } = parts;
  // A URL with a user and no password carries its token there.
  const credentials = [password || user];
  const kept: string[] = [];
  for (const parameter of parameters.split(/[?&;]/)) {
    const [name = '', ...value] = parameter.split('=');
    if (SECRET_PARAMETER.test(name)) credentials.push(value.join('='));
    else if (name && !USER_PARAMETER.test(name)) kept.push(parameter);
  }
  return { url: `${scheme}${place}?${kept.join('&')}`, credentials: credentials.filter(Boolean) };
}

/** The credentials in a URL, as they are written there and decoded. One of a letter or two would garble every text. */
export function credentialsOf(text: string): string[] {
  const found = withoutCredentials(text)?.credentials.filter(({ length }) => length > 3) ?? [];
  return [...found, ...found.map(percentDecode)];
}

/** A secret as programs are likely to print it: as it is, encoded, or a line at a time. */
function spellingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  // Base64 depends on where a value starts, as in `user:token`. These are the letters that only the value decides.
  const inBase64 = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toBase64()
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  // A shorter piece, such as the `}` of a key file, is too common to hide.
  const pieces = [
    bytes.toBase64({ omitPadding: true }),
    ...inBase64,
    ...value.split('\n').map((line) => line.trim()),
  ];
  const whole = [
    value,
    value.trim(),
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value.toWellFormed()),
  ];
  return value.trim() ? [...whole, ...pieces.filter(({ length }) => length >= 8)] : [];
}

/** The protocol's own words, which a short secret could be part of. */
const PROTOCOL_WORD =
  /^(type|text|image|audio|resource(_link)?|contents?|data|blob|uri|mimeType|structuredContent)$/;

/** Values to hide wherever they appear. */
export class Secrets {
  /** Every text that is hidden. */
  readonly spellings: Set<string> = new Set();

  constructor(values: readonly string[] = []) {
    for (const value of values) this.add(value);
  }

  /** Hides this value from now on, and if it is a URL, its credentials. */
  add(value: string): void {
    for (const spelling of [value, ...credentialsOf(value)].flatMap(spellingsOf))
      this.spellings.add(spelling);
  }

  /** Where secrets lie in a text, in order, with overlapping ones joined. */
  spans(text: string): [start: number, end: number][] {
    const found: [number, number][] = [];
    for (const value of this.spellings)
      for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + 1))
        found.push([at, at + value.length]);
    return joined(found);
  }

  readonly hide = (text: string): string => this.#replaced(text, HIDDEN);

  #replaced(text: string, mask: string): string {
    let [masked, done] = ['', 0];
    for (const [start, end] of this.spans(text))
      [masked, done] = [masked + text.slice(done, start) + mask, end];
    return masked + text.slice(done);
  }

  /** A JSON value with its strings and keys masked. MCP's own tags and its base64 stay whole. */
  hideIn<Value>(value: Value, mask: string = HIDDEN): Value {
    if (typeof value === 'string') return this.#replaced(value, mask) as Value;
    if (this.spellings.size === 0 || typeof value !== 'object' || value === null || isExact(value))
      return value;
    if (Array.isArray(value)) return value.map((item: unknown) => this.hideIn(item, mask)) as Value;
    const { type, uri } = value as Record<string, unknown>;
    const stays = (key: string): boolean =>
      (key === 'type' && PROTOCOL_WORD.test(String(type))) ||
      (key === 'data' && (type === 'image' || type === 'audio')) ||
      (key === 'blob' && uri !== undefined);
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [
        PROTOCOL_WORD.test(key) ? key : this.#replaced(key, mask),
        stays(key) ? inner : this.hideIn(inner, mask),
      ]),
    ) as Value;
  }
}
