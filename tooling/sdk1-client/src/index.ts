import type { ClientOptions, Driver } from '@askfirst/core/testing';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
  ResultSchema,
} from '@modelcontextprotocol/sdk/types.js';

const REQUESTS = {
  'elicitation/create': ElicitRequestSchema,
  'sampling/createMessage': CreateMessageRequestSchema,
  'roots/list': ListRootsRequestSchema,
};

/** Drives the test kit with the SDK's 1.x client. */
export const sdk1Driver: Driver = async (transport, { capabilities, handlers, onNotification }) => {
  const client = new Client({ name: 'askfirst-sdk1', version: '0' }, { capabilities });
  for (const [method, schema] of Object.entries(REQUESTS)) {
    const handler = handlers[method];
    if (handler) client.setRequestHandler(schema, ({ params }) => handler({ ...params }) as never);
  }
  client.fallbackNotificationHandler = async ({ method, params }) => onNotification(method, params ?? {});
  await client.connect(transport as Transport);
  return {
    async request(method, params, { sameTools, ...options }) {
      const settings = { ...options, timeout: 600_000 };
      if (method !== 'tools/call') return client.request({ method, params }, ResultSchema, settings);
      // With the list in hand, the client checks each result against its tool's output schema.
      if (!sameTools) await client.listTools();
      return client.callTool(params as { name: string }, undefined, settings);
    },
    async subscribe(uri) {
      await client.subscribeResource({ uri });
      return () => client.unsubscribeResource({ uri });
    },
    close: () => client.close(),
  };
};

/** The clients that every server is tested with, for `describe.each`: a label, and options for `connect`. */
export const CLIENTS: [string, ClientOptions][] = [
  ['2026-07-28', { revision: '2026-07-28' }],
  ['2025-11-25', { revision: '2025-11-25' }],
  ['SDK 1.x', { revision: '2025-11-25', driver: sdk1Driver }],
];
