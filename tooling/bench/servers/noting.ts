// A 2025 server with no SDK, which starts at once and notes the id of each write as it arrives.
import { appendFileSync } from 'node:fs';

const RESULTS: Record<string, object> = {
  initialize: {
    protocolVersion: '2025-11-25',
    serverInfo: { name: 'noting', version: '1' },
    capabilities: { tools: {} },
  },
  'tools/list': { tools: [{ name: 'write', inputSchema: { type: 'object' } }] },
  'tools/call': { content: [{ type: 'text', text: 'written' }] },
};

for await (const line of console) {
  const { id, method, params } = JSON.parse(line || '{}') as {
    id?: number;
    method: string;
    params: { arguments: { id: string } };
  };
  if (method === 'tools/call') appendFileSync('seen', `${params.arguments.id}\n`);
  const result = RESULTS[method];
  const answer = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
}
