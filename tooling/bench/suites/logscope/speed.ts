import { appendFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { interleaved, timed, verdict } from '../../src/measure.ts';
import type { Served } from '../../src/wire.ts';
import { WORDS } from './generate.ts';

const ROUNDS = 5;
const MINUTE = 60_000;

/** A generated log, and a server that reads it as the app `text`. */
export interface Setting {
  readonly server: Served;
  readonly path: string;
  /** The time of the log's last entry. */
  readonly end: number;
  readonly indexDir: string;
  /** Starts another server on the same log and state folder. */
  start(): Promise<Served>;
}

/** Calls a tool, and gives its total. */
export async function call({ send }: Served, tool: string, args: Record<string, unknown>): Promise<number> {
  const { result, error } = await send('tools/call', { name: tool, arguments: { app: 'text', ...args } });
  if (!result || result.isError) throw new Error(error?.message ?? result?.content?.[0]?.text);
  return Number(result.structuredContent?.total);
}

/** ripgrep stops at the first match when its output is /dev/null, so it writes to a file. */
async function ripgrep(path: string, word: string): Promise<{ elapsed: number; lines: number }> {
  const output = join(dirname(path), '../rg.out');
  await Bun.write(output, '');
  const elapsed = await timed(
    () => Bun.spawn([rgPath, '-i', '-n', '-F', word, path], { stdout: Bun.file(output) }).exited,
  );
  return { elapsed, lines: (await Bun.file(output).text()).split('\n').length - 1 };
}

/** Times some work in turns with a search of the log by ripgrep. */
async function beside(
  path: string,
  what: string,
  target: number,
  ours: () => Promise<number>,
  word: string = WORDS.rare,
): Promise<void> {
  const times = await interleaved(ROUNDS, { ours, theirs: async () => (await ripgrep(path, word)).elapsed });
  verdict(
    `${what}, ${times.ours.toFixed(0)} ms beside ripgrep's ${times.theirs.toFixed(0)} ms`,
    times.ours / times.theirs,
    'at most',
    target,
  );
}

/** Measures the first question by time on an app's log, which has no index yet. */
export async function measureFirstSince(
  { server, path, end, indexDir }: Setting,
  app: string,
): Promise<void> {
  const since = new Date(end - 15 * MINUTE).toISOString();
  await beside(path, `the last 15 minutes of ${app}, first time`, 2, () => {
    rmSync(indexDir, { recursive: true, force: true });
    return timed(async () => {
      const total = await call(server, 'summarize_logs', { app, since });
      if (total < 601 || total > 602)
        throw new Error(`logscope found ${total} entries in the last 15 minutes of ${app}.`);
    });
  });
}

/** Measures each kind of call against a search by ripgrep. */
export async function measureSpeed(setting: Setting): Promise<void> {
  const { server, path, end, start } = setting;
  const compare = beside.bind(undefined, path);
  const timing = (tool: string, args: Record<string, unknown>): Promise<number> =>
    timed(() => call(server, tool, args));
  const check = async (args: Record<string, unknown>, word: string): Promise<void> => {
    const [total, { lines }] = [await call(server, 'search_log', args), await ripgrep(path, word)];
    if (total !== lines)
      throw new Error(`logscope found ${total} of ${JSON.stringify(args)}, and ripgrep ${lines}.`);
  };
  const before = (minutes: number): string => new Date(end - minutes * MINUTE).toISOString();
  const recent = { since: before(15) };

  for (const [kind, target] of [
    ['rare', 0.8],
    ['common', 1.2],
  ] as const) {
    const keyword = WORDS[kind];
    await check({ keyword }, keyword);
    await compare(`a ${kind} word`, target, () => timing('search_log', { keyword }), keyword);
  }
  const regex = { regex: 'seg(fault|v)' };
  await check(regex, 'segfault');
  await compare('a regex with a required word', 2, () => timing('search_log', regex));

  await measureFirstSince(setting, 'text');
  for (const tool of ['search_log', 'summarize_logs', 'count_logs', 'read_log', 'list_logs'])
    await compare(`the same again with ${tool}`, 0.3, () => timing(tool, recent));
  let days = 0;
  await compare('another window', 0.3, () => {
    days += 7;
    return timing('search_log', { since: before(days * 1440 + 15), until: before(days * 1440) });
  });
  await compare('after an append', 0.3, () => {
    appendFileSync(path, `${before(0)} INFO [worker-1] shop.Pool: appended\n`.repeat(100));
    return timing('search_log', recent);
  });
  await compare('in a new process', 1, async () => {
    await using fresh = await start();
    return await timed(() => call(fresh, 'search_log', recent));
  });

  await check({ level: 'fatal' }, ' fatal ');
  await compare('level fatal, once indexed', 0.3, () => timing('search_log', { level: 'fatal' }));
  await compare('count_logs with no filter, once indexed', 0.3, () => timing('count_logs', {}));
}
