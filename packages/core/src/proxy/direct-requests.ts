import {
  type JSONRPCMessage,
  type Progress,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
} from '@modelcontextprotocol/client';
import { isRecord } from '../text/json.ts';
import type { Json } from './settings.ts';

/** The SDK's client shares the connection, and counts its own ids from 0. */
const FIRST_ID = 1_000_000_000;

interface Pending {
  settle(outcome: Json | Error): void;
  progress(progress: Progress): void;
}

function outcomeOf({ result, error }: Json): Json | Error {
  if (isRecord(result)) {
    // It would make a 2026 client take the result for a question of the guard's.
    if ('resultType' in result) delete result.resultType;
    return result;
  }
  return isRecord(error) && Number.isInteger(error.code)
    ? new ProtocolError(Number(error.code), String(error.message), error.data)
    : new Error('its reply has neither a result nor an error');
}

/**
 * Requests to a 2025 server, past the SDK's client. That client parses each reply several times, which is most
 * of what forwarding costs, and it drops a malformed reply, which leaves the call open until its timeout.
 */
export class DirectRequests {
  readonly #send: (message: JSONRPCMessage) => unknown;
  readonly #pending = new Map<unknown, Pending>();
  #nextId = FIRST_ID;

  constructor(send: (message: JSONRPCMessage) => unknown) {
    this.#send = send;
  }

  /** Fails with the errors that the SDK's `request` would. */
  request(method: string, params: Json, options: RequestOptions): Promise<Json> {
    const { signal, timeout, resetTimeoutOnProgress, onprogress } = options;
    const id = this.#nextId++;
    const sent = onprogress ? { ...params, _meta: { ...(params._meta as Json), progressToken: id } } : params;
    return new Promise((resolve, reject) => {
      this.#send({ jsonrpc: '2.0', id, method, params: sent });
      const settle = (outcome: Json | Error): void => {
        this.#pending.delete(id);
        clearTimeout(timer);
        signal?.removeEventListener('abort', giveUp);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      const giveUp = (): void => {
        this.#send({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } });
        settle(new SdkError(SdkErrorCode.RequestTimeout, 'Request timed out'));
      };
      const progress = (update: Progress): void => {
        if (resetTimeoutOnProgress) timer.refresh();
        onprogress?.(update);
      };
      const timer = setTimeout(giveUp, timeout);
      signal?.addEventListener('abort', giveUp);
      this.#pending.set(id, { settle, progress });
    });
  }

  /** Takes a reply to one of these requests, or its progress. False if the message is anything else. */
  take(message: Json): boolean {
    const { method, params } = message;
    if (method === undefined) {
      const pending = this.#pending.get(Number(message.id));
      pending?.settle(outcomeOf(message));
      return pending !== undefined;
    }
    if (method !== 'notifications/progress' || !isRecord(params) || typeof params.progress !== 'number')
      return false;
    const pending = this.#pending.get(Number(params.progressToken));
    pending?.progress({
      progress: params.progress,
      total: typeof params.total === 'number' ? params.total : undefined,
      message: typeof params.message === 'string' ? params.message : undefined,
    });
    return pending !== undefined;
  }

  /** Fails every request that is still open. */
  end(): void {
    for (const { settle } of this.#pending.values())
      settle(new SdkError(SdkErrorCode.ConnectionClosed, 'Connection closed'));
  }
}
