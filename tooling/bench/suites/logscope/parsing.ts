import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { interleaved, timed, verdict } from '../../src/measure.ts';
import type { Served } from '../../src/wire.ts';
import { generate } from './generate.ts';
import { call } from './speed.ts';

const BYTES = 200e6;

/** Measures the calls that parse every entry. `earlier` serves the same folder from another checkout. */
export async function measureParsing(
  server: Served,
  folder: string,
  earlier: Served | undefined,
): Promise<void> {
  const [text = 0, json = 0] = (['text', 'json'] as const).map((format) => {
    const path = join(folder, `small-${format}/app.log`);
    generate(path, BYTES, format);
    return statSync(path).size / 1000;
  });
  const summary =
    (app: string, by = server) =>
    (): Promise<number> =>
      timed(() => call(by, 'summarize_logs', { app }));
  const times = await interleaved(3, {
    text: summary('small-text'),
    json: summary('small-json'),
    earlier: earlier ? summary('small-text', earlier) : async () => Number.NaN,
    unique: () =>
      timed(() => call(server, 'count_logs', { app: 'small-text', by: ['request'], field: 'duration' })),
  });
  const rate = text / times.text;
  verdict('summarize_logs on text', rate, 'at least', 50, ' MB/s');
  if (earlier)
    verdict(
      `the same beside the other checkout's ${(text / times.earlier).toFixed(0)} MB/s`,
      times.earlier / times.text,
      'at least',
      1,
    );
  verdict(
    `summarize_logs on JSON, ${(json / times.json).toFixed(0)} MB/s, beside text`,
    json / times.json / rate,
    'at least',
    0.7,
  );
  verdict(
    `percentiles by a unique id, ${times.unique.toFixed(0)} ms, beside a summary`,
    times.unique / times.text,
    'at most',
    2,
  );
  for (const app of ['small-text', 'small-json']) rmSync(join(folder, app), { recursive: true });
}
