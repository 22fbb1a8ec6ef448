// A server whose results never repeat.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const server = new McpServer({ name: 'pages', version: '1.0.0' });
server.registerTool('next_page', { annotations: { readOnlyHint: true } }, () => {
  const id = crypto.randomUUID();
  const text = `Page ${id}. See https://${id}.example/a, or write to ${id}@mail.example with token=${id}.`;
  return { content: [{ type: 'text', text }] };
});
void server.connect(new StdioServerTransport());
