import { InMemoryTransport, type JSONRPCMessage, type Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Runtime } from '../registry/runtime.ts';
import { parseMessage } from '../text/exact.ts';
import { Envelope, LONGEST_MESSAGE, measure, notePastLimit, pastLimit, TOO_LONG } from './message-limits.ts';
import { createConnectedServer } from './sdk-server.ts';
import { trace } from './trace.ts';
import { declaresViews } from './views.ts';

/** A client's connection to a runtime. */
export interface Connection {
  /** Aborts the calls in flight. */
  close(): Promise<void>;
}

/** Sees each message on its way, and gives the one to pass on, if any. */
interface Tap {
  received(message: JSONRPCMessage): JSONRPCMessage | undefined;
  sent(message: JSONRPCMessage): JSONRPCMessage;
  closed?(): void;
}

/** A transport in front of another. */
function tapped(inner: Transport, tap: Tap): Transport {
  const outer: Transport = {
    start() {
      inner.onmessage = (message, extra) => {
        const passed = tap.received(message);
        if (passed) outer.onmessage?.(passed, extra);
      };
      inner.onerror = (error) => outer.onerror?.(error);
      inner.onclose = () => {
        tap.closed?.();
        outer.onclose?.();
      };
      return inner.start();
    },
    send: (message, options) => inner.send(tap.sent(message), options),
    close: () => inner.close(),
  };
  return outer;
}

/** Serves one client over a stream of messages, on whichever revision it opens with. */
export function serveConnection(runtime: Runtime, transport: Transport): Connection {
  const listening = new Map<unknown, () => void>();
  const release = (id: unknown): void => {
    listening.get(id)?.();
    listening.delete(id);
  };
  let views = false;
  const tap: Tap = {
    received(message) {
      if (runtime.debug) trace(runtime, '<-', message);
      if (!('method' in message)) return message;
      views ||= declaresViews(message);
      if (message.method === 'notifications/cancelled') release(message.params?.requestId);
      if (message.method !== 'subscriptions/listen' || !('id' in message)) return message;
      // The SDK answers this itself, so the watches learn of it from the wire.
      const held = runtime.watches.holdListened(message, runtime.localCaller().user);
      release(message.id);
      listening.set(message.id, held.release);
      return held.request;
    },
    sent(message) {
      if (runtime.debug) trace(runtime, '->', message);
      return message;
    },
    closed() {
      for (const id of [...listening.keys()]) release(id);
    },
  };
  return serveStdio(({ era }) => createConnectedServer(runtime, { era, views }), {
    transport: tapped(transport, tap),
  });
}

/** Serves a client in this process, and gives the transport for that client to connect to. */
export function serveLinked(runtime: Runtime): Transport {
  const [client, server] = InMemoryTransport.createLinkedPair();
  // As on a real wire, nothing but JSON gets across, and only within the limits.
  const tap: Tap = {
    received(message) {
      const json = JSON.stringify(message);
      const measured = Buffer.byteLength(json) > LONGEST_MESSAGE ? TOO_LONG : measure(json);
      if (typeof measured === 'number') return parseMessage(json) as JSONRPCMessage;
      const noted = notePastLimit(runtime, measured, Envelope.of(json));
      if (!('id' in message) || message.id === undefined) return undefined;
      const error = pastLimit(message.id, measured);
      if (!('method' in message)) return error;
      void noted.then(() => server.send(error));
      return undefined;
    },
    sent: (message) => JSON.parse(JSON.stringify(message)) as JSONRPCMessage,
  };
  serveConnection(runtime, tapped(server, tap));
  return client;
}
