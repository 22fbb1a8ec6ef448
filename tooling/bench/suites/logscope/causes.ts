import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { spawn, temporaryFolder } from '@askfirst/core/testing';
import { countTokens } from 'gpt-tokenizer';
import { median, verdict } from '../../src/measure.ts';
import { incidentOf, KINDS } from './incident.ts';
import { Stage } from './stage.ts';

const LIMITS = { items: 5, tokens: 2000 };

interface Summary {
  onset?: string;
  leads?: { text: string }[];
  patterns: { template: string }[];
}

/** Measures how often the first summary of a generated incident names its cause, from seed `first` on. */
export async function measureCauses(main: string, first: number, count: number): Promise<void> {
  using folder = temporaryFolder();
  const dir = join(folder.path, 'logs');
  await using client = await spawn(main, { args: ['--dir', dir, '--timezone', 'UTC'] });
  const outcomes: { seed: number; kind: string; found: boolean; tokens: number; off: number }[] = [];
  for (let seed = first; seed < first + count; seed += 1) {
    const { kind, files, onset, tells } = incidentOf(seed);
    rmSync(dir, { recursive: true, force: true });
    for (const [app, text] of files) await Bun.write(join(dir, app, 'app.log'), text);
    const reply = await client.call('summarize_logs', {
      since: new Date(Stage.START).toISOString(),
      baseline: `${Stage.BASELINE}s`,
    });
    if (reply.isError) throw new Error(reply.text);
    const summary = reply.structuredContent as unknown as Summary;
    const items = [
      ...(summary.leads ?? []).map(({ text }) => text),
      ...summary.patterns.map(({ template }) => template),
    ];
    // A client gives its model one of the two forms.
    const tokens = Math.max(countTokens(reply.text), countTokens(JSON.stringify(summary)));
    const named = items.slice(0, LIMITS.items).some((item) => tells.every((tell) => item.includes(tell)));
    outcomes.push({
      seed,
      kind,
      found: named && tokens < LIMITS.tokens,
      tokens,
      off: Math.abs(Date.parse(summary.onset ?? '') - onset) / 1000,
    });
  }
  for (const kind of KINDS) {
    const own = outcomes.filter((outcome) => outcome.kind === kind);
    const missed = own.filter(({ found }) => !found).map(({ seed }) => seed);
    console.log(
      `        ${kind}: ${own.length - missed.length} of ${own.length}${missed.length > 0 ? `, missing seeds ${missed.join(', ')}` : ''}`,
    );
  }
  console.log(
    `        the onset is off by a median of ${median(outcomes.map(({ off }) => off)).toFixed(1)} s`,
  );
  verdict(
    `cause among the first five items, of ${count} incidents`,
    (100 * outcomes.filter(({ found }) => found).length) / count,
    'at least',
    90,
    '%',
  );
  verdict(
    'the longest reply',
    Math.max(...outcomes.map(({ tokens }) => tokens)),
    'at most',
    LIMITS.tokens,
    ' tokens',
  );
}
