import { INVALID_REQUEST, type JSONRPCErrorResponse, type RequestId } from '@modelcontextprotocol/server';
import type { Runtime } from '../registry/runtime.ts';
import { isRecord } from '../text/json.ts';

/** The most bytes in a message from a client on this machine. HTTP allows fewer. */
export const LONGEST_MESSAGE: number = 16 * 1024 * 1024;
const DEEPEST_NESTING = 64;
const MOST_VALUES = 200_000;
/** More than this of a message's top level is not kept. An honest one has a few short fields there. */
const LONGEST_ENVELOPE = 4096;

export const TOO_LONG: string = `A message may be at most ${LONGEST_MESSAGE} bytes. Send less.`;
export const TOO_DEEP: string = `A message may nest at most ${DEEPEST_NESTING} levels deep. Flatten it.`;
const TOO_MANY = `A message may hold at most ${MOST_VALUES} JSON values. Send less.`;

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN = 0x7b;
const CLOSE = 0x7d;
/** `[` and `{` differ in this bit alone, and so do `]` and `}`. */
const BRACE_BIT = 0x20;

/**
 * How many values some JSON holds, or the words for the limit that it passes. It looks before parsing,
 * because every validator after the parser recurses.
 */
export function measure(json: string): number | string {
  let values = 1;
  let depth = 0;
  let quoted = false;
  for (let at = 0; at < json.length; at += 1) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) quoted = !quoted;
    else if (quoted) at += code === BACKSLASH ? 1 : 0;
    else if (code === COMMA) values += 1;
    else if ((code | BRACE_BIT) === CLOSE) depth -= 1;
    else if ((code | BRACE_BIT) === OPEN) {
      values += 1;
      if (++depth > DEEPEST_NESTING) return TOO_DEEP;
    }
  }
  return values > MOST_VALUES ? TOO_MANY : values;
}

/** Keeps only the top level of a message that must not be parsed. Its id may be the last thing in it. */
export class Envelope {
  readonly #kept: number[] = [];
  /** One level more, which has the tool's name. It may outgrow its room where the top level does not. */
  readonly #withParams: number[] = [];
  #depth = 0;
  #quoted = false;
  #escaped = false;

  static of(json: string): Envelope {
    const envelope = new Envelope();
    envelope.push(Buffer.from(json));
    return envelope;
  }

  push(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length && this.#kept.length < LONGEST_ENVELOPE; at += 1) {
      const code = bytes[at] as number;
      const before = this.#depth;
      if (this.#escaped) this.#escaped = false;
      else if (code === QUOTE) this.#quoted = !this.#quoted;
      else if (this.#quoted) this.#escaped = code === BACKSLASH;
      else if ((code | BRACE_BIT) === OPEN) this.#depth += 1;
      else if ((code | BRACE_BIT) === CLOSE) this.#depth -= 1;
      const level = Math.min(before, this.#depth);
      if (level <= 1) this.#kept.push(code);
      if (level <= 2 && this.#withParams.length < LONGEST_ENVELOPE) this.#withParams.push(code);
    }
  }

  /** The message's id, if it has one, and whether it answers a request of the server's. */
  read(): { id: RequestId | undefined; isAnswer: boolean } {
    const { id, method } = fieldsOf(this.#kept);
    return typeof id === 'string' || typeof id === 'number'
      ? { id, isAnswer: method === undefined }
      : { id: undefined, isAnswer: false };
  }

  /** The tool that it calls, or else its method, as far as either is known. */
  get subject(): string | undefined {
    const { method } = fieldsOf(this.#kept);
    const { params } = fieldsOf(this.#withParams);
    const name = method === 'tools/call' && isRecord(params) ? params.name : undefined;
    return [name, method].find((text) => typeof text === 'string');
  }
}

/** What is no JSON-RPC message has no fields, and nobody waits for a reply to it. */
function fieldsOf(bytes: number[]): Record<string, unknown> {
  try {
    return { ...JSON.parse(Buffer.from(bytes).toString()) };
  } catch {
    return {};
  }
}

/** Puts a message that is past a limit in the trail. It has no envelope if it was not even read. */
export function notePastLimit(
  runtime: Runtime,
  why: string,
  envelope?: Envelope,
  user: string = runtime.localCaller().user.name,
): Promise<void> {
  const tool = envelope?.subject ?? 'unknown';
  return runtime.services.audit.note({ user, tool, outcome: 'refused', summary: why });
}

/** The error for a message that is past a limit. */
export function pastLimit(id: RequestId, message: string): JSONRPCErrorResponse {
  return { jsonrpc: '2.0', id, error: { code: INVALID_REQUEST, message } };
}
