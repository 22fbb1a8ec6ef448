import { JSONRPCRequestSchema } from '@modelcontextprotocol/core';
import {
  INTERNAL_ERROR,
  INVALID_REQUEST,
  isJSONRPCErrorResponse,
  isJSONRPCNotification,
  isJSONRPCResultResponse,
  type JSONRPCMessage,
  type JSONRPCRequest,
  PARSE_ERROR,
  type Transport,
} from '@modelcontextprotocol/server';
import type { FileSink } from 'bun';
import { messageOf } from '../errors.ts';
import { hotParser } from '../schema/hot.ts';
import { parseMessage } from '../text/exact.ts';
import { isRecord } from '../text/json.ts';
import { InFlight, MOST_BYTES, MOST_CALLS } from './in-flight.ts';
import { LineSplitter } from './lines.ts';
import { Envelope, LONGEST_MESSAGE, measure, pastLimit, TOO_LONG } from './message-limits.ts';
import { urgencyOf } from './urgency.ts';

/** With larger batches, the client sits idle while the server works, and the other way round. */
const LARGEST_BATCH = 4;

/** A relay takes in no more while its client has this much to read. */
const FAR_BEHIND = 1024 * 1024;

/** JSON-RPC's code for an error of the server's own. */
const SERVER_ERROR = -32000;
const AT_LIMIT =
  `You have ${MOST_CALLS} calls, or ${MOST_BYTES / 2 ** 20} MiB of them, in flight, which is the limit. ` +
  'Nothing changed. Wait for one to finish, or cancel it.';

const parseRequest = hotParser(JSONRPCRequestSchema);

/** The SDK's own check, compiled once it is in steady use. */
function isRequest(value: unknown): value is JSONRPCRequest {
  return isRecord(value) && 'id' in value && 'method' in value && parseRequest(value).success;
}

/** The id to refuse a malformed message under, if it was meant as a request. */
function requestIdOf(value: unknown): unknown {
  return isRecord(value) && 'method' in value && ['string', 'number'].includes(typeof value.id)
    ? value.id
    : null;
}

/** JSON-RPC by lines, on Bun's own streams. Replies made in one turn of the event loop share a write. */
export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;
  /** Hears of each message that is past a limit, from `start` on. */
  onPastLimit?: (why: string, envelope: Envelope) => void;
  /** Resolves when the client has closed its end. */
  readonly ended: Promise<void>;

  readonly #first = Promise.withResolvers<JSONRPCMessage>();
  /** The client's first message, if it comes before `start`. */
  readonly first: Promise<JSONRPCMessage> = this.#first.promise;

  readonly #output: FileSink;
  readonly #end: () => void;
  readonly #unanswered = new InFlight();
  readonly #started = Promise.withResolvers<void>();
  /** What arrived before `start`. */
  #early: JSONRPCMessage[] | undefined = [];
  #queued: string[] = [];
  /** Settles once a full pipe has taken all that was written to it. */
  #blocked: Promise<void> = Promise.resolve();
  /** How much of that it has yet to take. */
  #backlog = 0;

  constructor(input: ReadableStream<Uint8Array>, output: FileSink) {
    this.#output = output;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.ended = promise;
    this.#end = resolve;
    // Reading starts now, so that the client's leaving is noticed even while the server is being set up.
    this.#read(input).then(resolve, resolve);
  }

  /** Whether a request still waits for its reply. */
  get busy(): boolean {
    return !this.#unanswered.isEmpty;
  }

  /** Whether some reply has yet to leave this process. */
  get undelivered(): boolean {
    return this.#backlog > 0 || this.#queued.length > 0;
  }

  /** What to wait for, if the client is far behind in reading. */
  readonly caughtUp = (): Promise<void> | undefined =>
    this.#backlog > FAR_BEHIND ? this.#blocked : undefined;

  async start(): Promise<void> {
    // Whoever started this is still attaching its handlers.
    await undefined;
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const message of early) this.onmessage?.(message);
    this.#started.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    if (!('method' in message)) this.#unanswered.remove(message.id);
    try {
      this.#write(message);
    } catch (error) {
      // Otherwise its request would wait for ever.
      if ('method' in message) throw error;
      this.#refuse(message.id, INTERNAL_ERROR, `The result is not JSON: ${messageOf(error)}`);
    }
    return this.#blocked;
  }

  async close(): Promise<void> {
    this.onclose?.();
    this.#flush();
    await this.#blocked;
  }

  async #read(input: ReadableStream<Uint8Array>): Promise<void> {
    const lines: (string | Envelope)[] = [];
    const splitter = new LineSplitter(LONGEST_MESSAGE, (line) => lines.push(line));
    let isFirst = true;
    for await (const chunk of input) {
      splitter.push(chunk);
      for (const line of lines.splice(0)) {
        // The SDK builds its schemas for 2026-07-28 on first need, and from here on zod compiles them.
        // For earlier revisions, which open with `initialize`, that costs more at start than it saves.
        if (isFirst && typeof line === 'string' && !line.includes('"initialize"'))
          await import('zod/compile');
        isFirst = false;
        if (!this.#unanswered.hasRoom(false))
          await this.#started.promise.then(() => this.#unanswered.pause());
        this.#receive(line);
      }
      // A client that stops reading stops being read, so replies cannot pile up here.
      if (this.#backlog > LONGEST_MESSAGE) await this.#blocked;
    }
    splitter.end();
    for (const line of lines) this.#receive(line);
  }

  #receive(line: string | Envelope): void {
    if (line instanceof Envelope) {
      this.#turnAway(line, TOO_LONG);
      return;
    }
    const measured = measure(line);
    if (typeof measured === 'string') {
      this.#turnAway(Envelope.of(line), measured);
      return;
    }
    let message: unknown;
    try {
      message = parseMessage(line);
    } catch {
      if (line.trim())
        this.#refuse(null, PARSE_ERROR, 'That line is not JSON. Send one JSON-RPC message a line.');
      return;
    }
    if (isRequest(message)) {
      if (!this.#admit(message, line.length)) return;
    } else if (isJSONRPCNotification(message)) {
      if (message.method === 'notifications/cancelled') this.#unanswered.remove(message.params?.requestId);
    } else if (!isJSONRPCResultResponse(message) && !isJSONRPCErrorResponse(message)) {
      this.#refuse(requestIdOf(message), INVALID_REQUEST, 'That is not a JSON-RPC 2.0 message.');
      return;
    }
    this.#deliver(message);
  }

  #deliver(message: JSONRPCMessage): void {
    if (!this.#early) this.onmessage?.(message);
    else if (this.#early.push(message) === 1) this.#first.resolve(message);
  }

  /** Tells whoever waits on a message that is past a limit: the client for a request, the server for an answer. */
  #turnAway(envelope: Envelope, why: string): void {
    void this.#started.promise.then(() => this.onPastLimit?.(why, envelope));
    const { id, isAnswer } = envelope.read();
    if (id !== undefined && isAnswer) this.#deliver(pastLimit(id, why));
    else this.#refuse(id ?? null, INVALID_REQUEST, why);
  }

  /** Counts a request as in flight, or refuses it. */
  #admit(request: JSONRPCRequest, size: number): boolean {
    if (request.method === 'subscriptions/listen') return true;
    const urgency = urgencyOf(request);
    const isAdmitted = urgency === 'signal' || this.#unanswered.hasRoom(urgency === 'answer');
    if (isAdmitted) this.#unanswered.add(request.id, size);
    else this.#refuse(request.id, SERVER_ERROR, AT_LIMIT);
    return isAdmitted;
  }

  #refuse(id: unknown, code: number, message: string): void {
    this.#write({ jsonrpc: '2.0', id, error: { code, message } });
  }

  #write(message: object): void {
    this.#queued.push(`${JSON.stringify(message)}\n`);
    if (this.#queued.length === 1) process.nextTick(this.#flush);
    else if (this.#queued.length >= LARGEST_BATCH) this.#flush();
  }

  readonly #flush = (): void => {
    if (this.#queued.length === 0) return;
    const text = this.#queued.join('');
    this.#queued = [];
    try {
      const written = this.#output.write(text);
      const flushed = this.#output.flush();
      if (typeof written !== 'number' || typeof flushed !== 'number') {
        this.#backlog += text.length;
        this.#blocked = Promise.all([written, flushed])
          .catch(this.#giveUp)
          .then(() => {
            this.#backlog -= text.length;
          });
      }
    } catch {
      this.#giveUp();
    }
  };

  /** Nobody is reading any more. */
  readonly #giveUp = (): void => {
    this.#unanswered.clear();
    this.#end();
  };
}
