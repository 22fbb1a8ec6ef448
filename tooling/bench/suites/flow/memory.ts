import { join } from 'node:path';
import { expectReply, inParallel } from '../../src/load.ts';
import { median, verdict } from '../../src/measure.ts';
import { overStdio, residentMegabytes } from '../../src/wire.ts';

/** One session in which every result has new words, a new link, a new address and a new secret. */
export async function measureMemory(guard: string, home: string): Promise<void> {
  const args = ['--', process.execPath, join(import.meta.dir, 'pages.ts')];
  await using served = await overStdio({ file: guard, home, args });
  const megabytes: number[] = [];
  // The first calls make memory grow while the code is compiled.
  for (let part = -4; part < 20; part += 1) {
    await inParallel(5000, 16, async () => {
      const reply = await served.send('tools/call', { name: 'next_page', arguments: {} });
      expectReply(reply, reply.result?.content?.[0]?.text?.startsWith('Page'));
    });
    if (part >= 0) megabytes.push(await residentMegabytes(served.process.pid));
  }
  const [early, late] = [median(megabytes.slice(0, 5)), median(megabytes.slice(-5))];
  console.log(
    `Memory over 100,000 results that all differ: ${early.toFixed(0)} MB in the first quarter, ${late.toFixed(0)} MB in the last`,
  );
  verdict('growth of memory', late / early, 'at most', 1.1);
}
