import { createInterface } from 'node:readline/promises';
import { formatCount, type Host, printable, ToolError } from '@askfirst/core';
import { firstAttempts } from '@askfirst/core/proxy';
import { type Selection, sourcesOf } from '../config/sources.ts';
import { readable, unifiedDiff } from '../effect/text.ts';
import { startAll } from '../guarded.ts';
import type { GuardedTool } from '../pins/catalog.ts';
import { PinStore, pinnedParts } from '../pins/pins.ts';
import { COMMAND_START_MS } from './check.ts';

function difference({ name, pinned, live, distrust }: GuardedTool): string {
  const diff = unifiedDiff(pinned ? readable(pinnedParts(pinned)) : '', readable(pinnedParts(live)));
  return `${printable(name)}: ${distrust}\n${diff.trimEnd().replace(/^/gm, '  │ ')}`;
}

async function agrees(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `).catch(() => ''), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** `askfirst-guard trust`. It exits with 0 only if every tool ends up as it is pinned. */
export async function trust(
  selection: Selection,
  only: string | undefined,
  host: Host,
  print: (text: string) => void,
): Promise<number> {
  const known = sourcesOf(selection);
  const sources = known.filter(({ name }) => only === undefined || name === only);
  if (sources.length === 0)
    throw new ToolError(
      `There is no server ${only}. Use one of: ${known.map(({ name }) => name).join(', ')}.`,
    );
  const pinnedBefore = await Promise.all(sources.map(({ key }) => new PinStore(host, key).read()));
  const all = startAll(sources, host);
  await firstAttempts(
    all.map(({ upstream }) => upstream),
    COMMAND_START_MS,
    COMMAND_START_MS,
  );
  let code = 0;
  for (const [index, { source, upstream, catalog, pins }] of all.entries()) {
    const { name } = source;
    const changed = [...catalog.entries.values()].filter(({ trusted }) => !trusted);
    if (!upstream.main.current) {
      print(upstream.main.outage);
      code = 1;
    } else if (!pinnedBefore[index])
      print(`${name} had no pins under this name and command. Its tools are pinned now.`);
    else if (changed.length === 0) print(`${name}: every tool is as it was pinned.`);
    else {
      const count = formatCount(changed.length, 'tool');
      print(`${name}: ${count} to review.\n\n${changed.map(difference).join('\n\n')}\n`);
      const atTerminal = process.stdin.isTTY && process.stderr.isTTY;
      if (atTerminal && (await agrees(`Trust ${count} of ${name} as shown?`))) {
        const summary = `Pinned anew for ${name}: ${changed.map((entry) => entry.name).join(', ')}.`;
        await host.audit({ tool: 'trust', outcome: 'trusted', summary });
        // What is pinned is what was shown, whatever the server says by now.
        await pins.trust(changed.map(({ live }) => live));
        print(summary);
      } else {
        print(
          `Nothing was pinned for ${name}.${atTerminal ? '' : ' Run this at a terminal to accept the changes.'}`,
        );
        code = 1;
      }
    }
  }
  return code;
}
