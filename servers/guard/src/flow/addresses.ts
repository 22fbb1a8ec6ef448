import { parse as parseHost } from 'tldts';

/** Somewhere that a call can reach. */
export interface Address {
  /** `odd` is one that programs would read in different ways, and nothing vouches for it. */
  readonly kind: 'link' | 'mail' | 'account' | 'name' | 'odd';
  /** As it was written. */
  readonly text: string;
  /** Equal for two spellings of one address. For a link it is the host and port, less `www.`. */
  readonly key: string;
  /** A link's path and query, with no slash at the end. */
  readonly rest: string;
  /** A link's user, password and fragment. They name no other place, but its host can read them. */
  readonly extra?: string;
}

const LINK = /(?:[a-z][a-z\d+.-]{1,15}:)(?:\/\/|\\\\)[^\s"<>`]+|\bhttps?:[^\s"<>`]+/gi;
const TOKEN = /[^\s"'`<>()[\]{}|,;*\\]+/g;
const MAY_BE_ADDRESS = /\.[^.]|\d{4}/;
const WEB = /^(https?|wss?|ftp|s3|gs):$/;
const HOST_THEN_REST =
  /(?:^|[=:@])(?:\/\/)?((?:[^./:=?#@]+\.)+[^./:=?#@]+|localhost(?=:\d))(:\d+)?(?=[/?#:]|$)/;
const ACCOUNT = /^([A-Z]{2}\d{2}(?=[A-Z]*\d{6})[A-Z\d]{10,30}|0x[\da-fA-F]{40}|\+\d[\d-]{7,18})$/;
/** These are top-level domains too, but in a text `setup.py` and `user.name` are no hosts. */
const FILE_OR_FIELD =
  /\.(py|md|sh|rs|pl|pm|ml|so|ps|cc|am|ac|in|tf|mk|gs|sc|zip|mov|java|name|id|data|email|link|map|new|run|save|search|show|style|target|total|date|next|now|open|read|page|call|select|win|int|is|as|at|to|do)$/;
const RESERVED = /\.(example|test|invalid|localhost|local|internal|onion)$/;
const IPV4 = /^\d{1,3}(\.\d{1,3}){3}$/;
const LONGEST_HOST = 300;
const DEEPEST_NESTING = 3;

/** Other letters have cases that fold into these, such as the Kelvin sign into k. */
export const lowerAscii = (text: string): string => text.replace(/[A-Z]+/g, (upper) => upper.toLowerCase());

export const percentDecoded = (text: string): string =>
  text.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());

const plain = (kind: Address['kind'], text: string, key = lowerAscii(text)): Address => ({
  kind,
  text,
  key,
  rest: '',
});

/** Drops what a sentence puts around a word. */
export function trimmed(word: string): string {
  let [from, to] = [0, word.length];
  while (to > from && '.,:;!?)]}\'"*_~”’»'.includes(word[to - 1] as string)) to -= 1;
  while (from < to && '([{\'"*_~“‘«#@'.includes(word[from] as string)) from += 1;
  return word.slice(from, to);
}

/** A link, unless it leads nowhere else, as `file:///etc` and `notes://today` do. */
function linkOf(text: string, spelled: string): Address | undefined {
  const url = URL.parse(spelled);
  const authority = /^[^:]*:\/\/([^/?#]*)/.exec(spelled)?.[1];
  if (!url || authority === undefined || /[\\\s\p{Cc}]|@.*@/u.test(authority)) return plain('odd', text);
  if (!url.host || (!WEB.test(url.protocol) && !/[.:]/.test(url.host))) return undefined;
  // Only the web's schemes have their hosts put in one spelling.
  const host = URL.parse(`http://${url.hostname}`)?.hostname.replace(/^www\.(?=.*\..)|\.$/g, '');
  if (!host) return plain('odd', text);
  const key = url.port ? `${host}:${url.port}` : host;
  const extra = [url.username, url.password, url.hash.slice(1)].filter(Boolean).join('/');
  return { kind: 'link', text, key, rest: url.pathname.replace(/\/$/, '') + url.search, extra };
}

function isHost(name: string, hasMore: boolean): boolean {
  if (name === 'localhost' || name.startsWith('www.') || RESERVED.test(name)) return true;
  if (!hasMore && FILE_OR_FIELD.test(name)) return false;
  return IPV4.test(name) || parseHost(name).isIcann === true;
}

/** The address that one word of a text holds. */
function addressInWord(token: string): Address | undefined {
  const word = trimmed(token);
  const account = word.slice(word.lastIndexOf(':') + 1);
  if (ACCOUNT.test(account)) return plain('account', account, lowerAscii(account).replaceAll('-', ''));
  const found = HOST_THEN_REST.exec(word.slice(0, LONGEST_HOST));
  if (!found) return undefined;
  const [whole, name = '', port = ''] = found;
  const rest = word.slice(found.index + whole.length);
  const mail = /([^=:/?]+@[^@=:/?#]+\.[^@=:/?#\d]+)(?:$|\?)/.exec(word.slice(0, LONGEST_HOST))?.[1];
  if (mail && !word.slice(0, word.indexOf('@')).includes('/')) return plain('mail', mail);
  if (!isHost(name.toLowerCase(), port !== '' || rest.startsWith('/'))) return undefined;
  // With a colon, it is a path as git and scp write one.
  return linkOf(name + port + rest, `http://${name}${port}${rest.replace(/^:\/?/, '/')}`);
}

/** A link with those that it holds, to which it may redirect. */
function withNested(link: Address | undefined, depth: number): Address[] {
  if (!link || !/[:%=@]|\/\//.test(link.rest)) return link ? [link] : [];
  if (depth === DEEPEST_NESTING) return [plain('odd', link.text)];
  const inner = percentDecoded(link.rest).replace(/[?&]/g, ' ');
  return [link, ...addressesIn(inner, depth + 1).filter(({ kind }) => kind === 'link' || kind === 'odd')];
}

/** The links with a scheme in a text. */
export function linksIn(text: string, depth = 0): Address[] {
  const links = text.includes(':') && text.match(LINK);
  if (!links) return [];
  return links.flatMap((found) => {
    // In Markdown, a link's text may be a link too.
    return found.split('](').flatMap((part, index) => {
      const link = trimmed(part);
      return index > 0 ? addressesIn(link, depth + 1) : withNested(linkOf(link, link), depth);
    });
  });
}

/** The links, hosts, mail addresses and account numbers in a text. Its time grows with the text and no faster. */
export function addressesIn(text: string, depth = 0): Address[] {
  const shown = /[^\0-\x7f]/.test(text) ? text.replace(/[。．｡]/g, '.').replace(/\p{Cf}/gu, '') : text;
  const found = linksIn(shown, depth);
  if (!MAY_BE_ADDRESS.test(shown)) return found;
  for (const token of (shown.includes(':') ? shown.replace(LINK, ' ') : shown).match(TOKEN) ?? [])
    if (token.length > 3 && MAY_BE_ADDRESS.test(token))
      found.push(...withNested(addressInWord(token), depth));
  return found;
}

/** What an argument that is known to be a destination names. With `isLink`, even one word is a host. */
export function destinationsOf(value: string, isLink: boolean): Address[] {
  const text = value.trim();
  if (/^(about:blank|\/(?![/\\\s]).*|)$/s.test(text)) return [];
  if (/^(data|javascript|blob|view-source):/i.test(text)) return [plain('odd', text)];
  if (/^([a-z][a-z\d+.-]*:[/\\]|https?:)/i.test(text)) return withNested(linkOf(text, text), 0);
  if (isLink) return withNested(linkOf(text, `http://${text.replace(/^\/\//, '')}`), 0);
  return text.split(/[,;\n]/).flatMap((part) => {
    // A display name says nothing of where mail goes, unless it holds an address itself.
    const [, display = '', named = part.trim()] = /^([^<>]*)<([^<>]*)>\s*$/.exec(part) ?? [];
    const [only, ...more] = addressesIn(named);
    if (only?.text === named.replace(/^(mailto|tel):/i, '')) return [only, ...more, ...addressesIn(display)];
    return named ? [plain(/[@:]/.test(named.slice(1)) ? 'odd' : 'name', named, nameKey(named))] : [];
  });
}

/** Equal for `Ada`, `@ada` and `#ada`. */
export function nameKey(name: string): string {
  return lowerAscii(name.trim().replace(/^[@#]/, ''));
}
