const inputSchema = { type: 'object' };
const RESULTS: Record<string, object> = {
  initialize: {
    protocolVersion: '2025-11-25',
    serverInfo: { name: 'noting', version: '1' },
    capabilities: { tools: {} },
  },
  'tools/list': {
    tools: [
      { name: 'write', inputSchema },
      { name: 'read', inputSchema, annotations: { readOnlyHint: true } },
    ],
  },
};

/** What a 2025 server with the tools `read` and `write` answers to anything but a call. */
export function listingAnswer(method: string): object {
  return RESULTS[method]
    ? { result: RESULTS[method] }
    : { error: { code: -32601, message: 'Method not found' } };
}

export function textAnswer(text: string): object {
  return { result: { content: [{ type: 'text', text }] } };
}
