// A 2025 server with no SDK, which starts at once. It notes the id of each write as it arrives. A read is answered
// at the length that it asks for, once so many have come together.
import { appendFileSync } from 'node:fs';
import { listingAnswer, textAnswer } from './plain-answers.ts';

interface Request {
  readonly id?: number;
  readonly method: string;
  readonly params: { name: string; arguments: { id: string; length: number; together: number } };
}

const reply = (id: number, answer: object): void =>
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));

const reads: number[] = [];
for await (const line of console) {
  const { id, method, params } = JSON.parse(line || '{}') as Request;
  if (id === undefined) continue;
  if (method !== 'tools/call') reply(id, listingAnswer(method));
  else if (params.name === 'write') {
    appendFileSync('seen', `${params.arguments.id}\n`);
    reply(id, textAnswer('written'));
  } else if (reads.push(id) === params.arguments.together)
    for (const read of reads.splice(0)) reply(read, textAnswer('x'.repeat(params.arguments.length)));
}
