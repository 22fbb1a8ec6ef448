import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import { type ContentBlock, UNRECORDED } from '../define/content.ts';
import { messageOf } from '../errors.ts';
import { formatBytes } from '../text/quantities.ts';
import type { Secrets } from '../text/secrets.ts';

/** The headers that say where to go on: to the next page, to what was made, or to a later try. */
const SHOWN_HEADERS =
  /^(link|location|etag|retry-after|(x-)?(total|next|page|per-page|pagination|continuation).*)$/;
const TEXT_TYPE = /^text\/|json|xml|yaml|javascript|urlencoded/i;
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;

/** A response, read and with its secrets hidden. */
export interface ApiReply {
  /** The status, the headers that matter, and a note if the body is not whole. */
  readonly head: string;
  readonly body: ContentBlock | undefined;
  /** Why the body broke off, if it did. */
  readonly failure: string | undefined;
}

/** Reads until there is more than `most`, and leaves the rest unread. */
async function readUpTo(response: Response, most: number): Promise<{ bytes: Buffer; failure?: string }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of response.body ?? []) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > most) break;
    }
    return { bytes: Buffer.concat(chunks) };
  } catch (error) {
    return { bytes: Buffer.alloc(0), failure: messageOf(error) };
  }
}

function decoded(bytes: Buffer, type: string): string {
  const charset = /charset="?([\w-]+)/i.exec(type)?.[1] ?? 'utf-8';
  try {
    return new TextDecoder(charset as Bun.Encoding).decode(bytes);
  } catch {
    // Servers name charsets that do not exist.
    return bytes.toString();
  }
}

/** Reads at most `limit` bytes of a response. */
export async function readReply(
  response: Response,
  url: string,
  limit: number,
  secrets: Secrets,
): Promise<ApiReply> {
  // A secret that lies across the limit must be read whole to be found.
  const margin = Math.max(0, ...[...secrets.spellings].map((spelling) => 2 * Buffer.byteLength(spelling)));
  const { bytes, failure } = await readUpTo(response, limit + margin);
  const type = response.headers.get('content-type') ?? '';
  const mimeType = type.split(';')[0]?.trim().toLowerCase() || 'application/octet-stream';
  const isCut = bytes.length > limit;
  const lines = [
    `${response.status} ${STATUS_CODES[response.status] ?? ''}`.trim(),
    ...[...response.headers]
      .filter(([name]) => SHOWN_HEADERS.test(name) && !/auth|secret/.test(name))
      .map((header) => header.join(': ')),
  ];
  let body: ContentBlock | undefined;
  if (bytes.length > 0 && (TEXT_TYPE.test(type) || isUtf8(bytes))) {
    const text = decoded(bytes.subarray(0, limit + margin), type);
    const cut = isCut ? decoded(bytes.subarray(0, limit), type).length : text.length;
    const end = secrets.spans(text).find(([start, stop]) => start < cut && cut < stop)?.[0] ?? cut;
    // A reply may hold a key that the API has just made.
    body = {
      type: 'text',
      text: secrets.hide(text.slice(0, end)).toWellFormed(),
      _meta: { [UNRECORDED]: true },
    };
    if (isCut)
      lines.push(
        `The body is cut after ${formatBytes(limit)}, and the rest is left out. To read more, use the API's paging or filters.`,
      );
  } else if (isCut) lines.push(`The body is left out: it is ${mimeType} of more than ${formatBytes(limit)}.`);
  else if (secrets.spans(bytes.toString()).length > 0)
    lines.push('The body is left out: it holds a credential.');
  else if (IMAGE_TYPE.test(mimeType) && bytes.length > 0)
    body = { type: 'image', mimeType, data: bytes.toBase64() };
  else if (bytes.length > 0)
    body = { type: 'resource', resource: { uri: url, mimeType, blob: bytes.toBase64() } };
  return { head: secrets.hide(lines.join('\n')), body, failure: failure && secrets.hide(failure) };
}
