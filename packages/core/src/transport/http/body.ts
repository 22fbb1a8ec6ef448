import { INVALID_REQUEST, PARSE_ERROR } from '@modelcontextprotocol/server';
import { parseMessage } from '../../text/exact.ts';
import { Envelope, measure, TOO_DEEP } from '../message-limits.ts';
import { refusal } from './refusal.ts';
import { type Claim, SMALL_BODY } from './shares.ts';
import { within } from './within.ts';

const LARGEST_BODY = 4 * 1024 * 1024;
const DEADLINE_SECONDS = 30;
/** `{},` is three bytes on the wire, and about this many once it is parsed. */
const BYTES_PER_VALUE = 64;

const tooLarge = (largest: number): string => `A request may be at most ${largest} bytes. Send less.`;

async function readChunks(
  request: Request,
  admit: (size: number) => Response | undefined,
): Promise<string | Response> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    const refused = admit(size);
    if (refused) return refused;
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Bun.concatArrayBuffers(chunks));
}

/** A body's text, or the refusal of one that is too large, too slow, or beyond its user's share. */
export async function readText(request: Request, largest: number, claim?: Claim): Promise<string | Response> {
  const admit = (size: number): Response | undefined =>
    size <= largest ? claim?.takeBody(size) : refusal(413, tooLarge(largest));
  const declared = request.headers.get('content-length');
  const refused = admit(Number(declared));
  if (refused) return refused;
  // Reading at once is much quicker than through a stream, and HTTP holds a body to its declared length.
  const reading = declared === null ? readChunks(request, admit) : request.text();
  return (
    (await within<string | Response>(reading, DEADLINE_SECONDS * 1000)) ??
    refusal(408, `A request must arrive whole within ${DEADLINE_SECONDS} seconds. Send it again.`, {
      headers: { Connection: 'close' },
    })
  );
}

/** Hears of a body that is past a limit, before it is refused. */
export type OnPastLimit = (why: string, envelope?: Envelope) => Promise<void>;

/** Parses a request's body, once for everything that follows. A `Response` is the refusal. */
export async function readJson(
  request: Request,
  claim: Claim,
  onPastLimit?: OnPastLimit,
  largest = LARGEST_BODY,
): Promise<unknown> {
  try {
    const text = await readText(request, largest, claim);
    if (typeof text !== 'string') {
      if (text.status === 413) await onPastLimit?.(tooLarge(largest));
      return text;
    }
    const values = measure(text);
    if (typeof values === 'string') {
      const envelope = Envelope.of(text);
      await onPastLimit?.(values, envelope);
      const { id } = envelope.read();
      return refusal(values === TOO_DEEP ? 400 : 413, values, { code: INVALID_REQUEST, id });
    }
    const refused = claim.takeBody(values * BYTES_PER_VALUE);
    if (refused) return refused;
    // Bodies that arrive together then count together, so a user's share bounds what one turn of the event loop parses.
    if (claim.bodyBytes > SMALL_BODY) await new Promise(setImmediate);
    return parseMessage(text);
  } catch {
    return refusal(400, 'The body is not JSON. Send one JSON-RPC message.', { code: PARSE_ERROR });
  }
}
