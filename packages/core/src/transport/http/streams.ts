import type { Claim } from './shares.ts';
import { within } from './within.ts';

const encoder = new TextEncoder();
/** Clients ignore a comment, and proxies take it for a sign of life. */
export const COMMENT = encoder.encode(': alive\n\n');
/** The headers of a stream of events. */
export const SSE_HEADERS = {
  'Content-Type': 'text/event-stream',
  'Cache-Control': 'no-cache, no-transform',
  'X-Accel-Buffering': 'no',
};

/** How long a response may be silent. It is under the shortest usual idle timeout, Bun's own 10 s. */
export const HEARTBEAT_MS = 5000;
/** A client that is this many bytes behind has stopped reading. */
const LONGEST_BACKLOG = 16 * 1024 * 1024;
/** The same, for a user who is over their share of bytes. */
const SHORT_BACKLOG = 1024 * 1024;
/** Bun takes all that a stream has queued, and asks for more only as the client reads. So this much is queued at a time. */
const PIECE = 64 * 1024;

/** A message's JSON as an event. */
export function eventOf(json: string): Uint8Array {
  return encoder.encode(`event: message\ndata: ${json}\n\n`);
}

function isStream(response: Response): boolean {
  return response.headers.get('content-type') === SSE_HEADERS['Content-Type'];
}

/** Passes on a body as it comes. What the client has not read of it counts against `claim`, which it releases. */
function relayed(
  source: ReadableStream<Uint8Array>,
  opening: Uint8Array | undefined,
  onEnd: () => void,
  claim: Claim | undefined,
): ReadableStream<Uint8Array> {
  const reader = source.getReader();
  let state: 'relaying' | 'emptying' | 'over' = 'relaying';
  const backlog: Uint8Array[] = [];
  let unread = 0;
  const finish = (): void => {
    if (state === 'over') return;
    state = 'over';
    claim?.setUnread(0);
    claim?.release();
  };
  const follow = (controller: ReadableStreamDefaultController<Uint8Array>): void => {
    while (state !== 'over' && (controller.desiredSize ?? 0) > 0) {
      const piece = backlog.shift();
      if (!piece) break;
      unread -= piece.length;
      controller.enqueue(piece);
    }
    if (state === 'over') return;
    // A piece keeps its whole message in memory, with the part that has left.
    claim?.setUnread(unread + (backlog[0]?.byteOffset ?? 0));
    if (state === 'relaying' || backlog.length > 0) return;
    finish();
    controller.close();
  };
  const relay = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      if (unread > (claim?.isOver ? SHORT_BACKLOG : LONGEST_BACKLOG)) break;
      // A chunk is a whole message, which a relay further out must not cut in the middle.
      const step = claim ? PIECE : read.value.length;
      for (let at = 0; at < read.value.length; at += step) backlog.push(read.value.subarray(at, at + step));
      unread += read.value.length;
      follow(controller);
    }
    await reader.cancel();
  };
  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        if (opening) controller.enqueue(opening);
        const ended = (): void => {
          if (state === 'relaying') state = 'emptying';
          follow(controller);
          onEnd();
        };
        // It fails only when the client has left.
        relay(controller).then(ended, ended);
      },
      pull: follow,
      cancel() {
        finish();
        return reader.cancel();
      },
    },
    new ByteLengthQueuingStrategy({ highWaterMark: PIECE }),
  );
}

/**
 * Calls `onEnd` once, when a response is over: at once, or when its stream ends or its client leaves.
 * A `claim` is released when the client has also taken the last of a stream.
 */
export function untilEnd(response: Response, onEnd: () => void, claim?: Claim): Response {
  const source = isStream(response) && response.body;
  // The headers leave with the first bytes.
  if (source) return new Response(relayed(source, COMMENT, onEnd, claim), response);
  onEnd();
  claim?.release();
  return response;
}

/** Like `untilEnd`, but a long reply of any kind holds `claim` until the client has read it. */
export async function untilRead(response: Response, onEnd: () => void, claim: Claim): Promise<Response> {
  if (response.status !== 200 || isStream(response)) return untilEnd(response, onEnd, claim);
  const body = await response.text();
  onEnd();
  if (body.length <= PIECE) {
    claim.release();
    return new Response(body, response);
  }
  const whole = new ReadableStream<Uint8Array>({
    start(controller) {
      controller.enqueue(encoder.encode(body));
      controller.close();
    },
  });
  return new Response(
    relayed(whole, undefined, () => {}, claim),
    response,
  );
}

async function* heartbeats(pending: Promise<Response>): AsyncGenerator<Uint8Array> {
  let response: Response | undefined;
  while (!response) {
    yield COMMENT;
    response = await within(pending, HEARTBEAT_MS);
  }
  if (isStream(response)) yield* response.body ?? [];
  else if (response.body) yield eventOf(await response.text());
}

/**
 * A quiet 2026-07-28 call sends nothing, not even headers, until its result, and proxies and clients
 * give up on such silence. One that takes long becomes a stream with a heartbeat.
 */
export async function keptAlive(pending: Promise<Response>): Promise<Response> {
  const prompt = await within(pending, HEARTBEAT_MS);
  if (prompt) return prompt;
  const chunks = heartbeats(pending);
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void chunks.return(undefined),
  });
  return new Response(body, { headers: SSE_HEADERS });
}
