import { accept, type ClientOptions } from '@askfirst/core/testing';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { localHeaders, overHttp } from '../src/wire.ts';
import { check, runsOf, type Scenario } from './trial.ts';

/** A real SDK client over HTTP, whose person is `answer`. */
export async function httpClient(
  url: string,
  revision: ClientOptions['revision'],
  answer: (message: string) => Promise<Record<string, unknown>>,
): Promise<Client> {
  const client = new Client(
    { name: 'stress', version: '1' },
    {
      capabilities: { elicitation: { form: {} } },
      versionNegotiation: { mode: revision === '2026-07-28' ? { pin: revision } : 'legacy' },
    },
  );
  client.setRequestHandler(
    'elicitation/create',
    async ({ params }) => accept(await answer(params.message)) as never,
  );
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: localHeaders(url) } }),
  );
  return client;
}

/** 200 clients of both revisions hold a question open at once, then answer in a random order. */
export const crowd: Scenario = async (trial) => {
  const count = 200;
  await using served = await overHttp(trial.launch);
  const allAsked = Promise.withResolvers<void>();
  let asked = 0;
  const calls = Array.from({ length: count }, async (_, index) => {
    const label = `client ${index}`;
    const delay = trial.random() * 200;
    const client = await httpClient(served.url, index % 2 ? '2026-07-28' : '2025-11-25', async (message) => {
      if (++asked === count) allAsked.resolve();
      await allAsked.promise;
      await Bun.sleep(delay);
      const words = `${message} answered by ${label}`;
      return { confirm: true, reason: words, answer: words };
    });
    const { content } = await client.callTool({
      name: index % 4 < 2 ? 'change' : 'echo',
      arguments: { label },
    });
    await client.close();
    const expected = [{ type: 'text', text: `${label}:${label} answered by ${label}` }];
    check(Bun.deepEquals(content, expected), `${label} gets its own answer (${JSON.stringify(content)})`);
  });
  await Promise.all(calls);
  const runs = runsOf(trial);
  check(runs.length === count / 2 && new Set(runs).size === runs.length, 'each change ran once');
  return `${count} questions open at once, each answer in its own call`;
};
