import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listingAnswer, textAnswer } from '../servers/plain-answers.ts';
import { overHttp, overStdio, peakMegabytes, replyIn, requestFor, type Send } from '../src/wire.ts';
import { check, type Scenario } from './trial.ts';

const LENGTH = 4_000_000;
const MOST_MEGABYTES = 400;
const TOKEN = 'reader-0123456789abcdefghij';

async function answerOverHttp(request: Request): Promise<Response> {
  if (request.method !== 'POST') return new Response(null, { status: 405 });
  const { id, method } = (await request.json()) as { id?: number; method: string };
  if (id === undefined) return new Response(null, { status: 202 });
  const answer = method === 'tools/call' ? textAnswer('x'.repeat(LENGTH)) : listingAnswer(method);
  return Response.json({ jsonrpc: '2.0', id, ...answer });
}

/** A server behind the guard answers many calls at once, each at great length. */
export const longReplies: Scenario = async (trial) => {
  const { home } = trial.launch;
  const calls = trial.size(128, 32);
  const file = join(import.meta.dir, '../../../servers/guard/src/main.ts');
  const command = [process.execPath, join(import.meta.dir, '../servers/noting.ts')];
  writeFileSync(join(home, 'guard.yaml'), JSON.stringify({ servers: { one: { command } } }));
  writeFileSync(join(home, 'tokens'), `reader ${TOKEN} mcp:write\n`);
  using remote = Bun.serve({ hostname: '127.0.0.1', port: 0, idleTimeout: 0, fetch: answerOverHttp });
  writeFileSync(join(home, 'remote.yaml'), JSON.stringify({ servers: { one: { url: remote.url.href } } }));
  const peaks: string[] = [];
  for (const way of ['stdio', 'HTTP', 'HTTP with a token', 'stdio from a URL']) {
    const args = [
      '--config',
      way.endsWith('URL') ? 'remote.yaml' : 'guard.yaml',
      ...(way.endsWith('token') ? ['--tokens', 'tokens'] : []),
    ];
    await using served = await (way.startsWith('stdio') ? overStdio : overHttp)({ file, home, args });
    const overToken: Send = async (method, params) => {
      const { headers, body } = requestFor(method, params);
      const init = { method: 'POST', headers: { ...headers, authorization: `Bearer ${TOKEN}` }, body };
      return replyIn(await fetch((served as { url?: string }).url ?? '', init));
    };
    const send = way.endsWith('token') ? overToken : served.send;
    const lengths = await Promise.all(
      Array.from({ length: calls }, async () => {
        const reply = await send('tools/call', {
          name: 'read',
          arguments: { length: LENGTH, together: calls },
        });
        return reply.result?.content?.[0]?.text?.length;
      }),
    );
    const whole = lengths.filter((length) => length === LENGTH).length;
    check(whole === calls, `every reply arrives over ${way} (${whole} did)`);
    const peak = Math.round(await peakMegabytes(served.process.pid));
    peaks.push(`${peak} MB over ${way}`);
    check(peak < MOST_MEGABYTES, `the guard stays under ${MOST_MEGABYTES} MB (${peaks.join(', ')})`);
  }
  return `${calls} replies of ${LENGTH / 1e6} MB at once; at most ${peaks.join(', ')}`;
};
