import { formatCount, type Host, printable, ToolError } from '@askfirst/core';
import { firstAttempts } from '@askfirst/core/proxy';
import { type Selection, sourcesOf } from '../config/sources.ts';
import { readable, unifiedDiff } from '../effect/text.ts';
import { startAll } from '../guarded.ts';
import type { Catalog } from '../pins/catalog.ts';
import { PinStore, pinnedParts, promptParts, type Said } from '../pins/pins.ts';
import { COMMAND_START_MS } from './check.ts';
import { agrees, isAtTerminal } from './terminal.ts';

function difference(title: string, before: unknown, after: unknown): string {
  const diff = unifiedDiff(before ? readable(before) : '', readable(after));
  return `${printable(title)}\n${diff.trimEnd().replace(/^/gm, '  │ ')}`;
}

/** What a server says that is not as it was pinned, and each difference in words. */
function changesOf(catalog: Catalog): { said: Said; names: string[]; shown: string[] } {
  const tools = [...catalog.entries.values()].filter(({ trusted }) => !trusted);
  const prompts = catalog.changedPrompts;
  const instructions = catalog.instructionsChanged ? catalog.live.instructions : undefined;
  const others: [name: string, before: unknown, after: unknown][] = prompts.map(({ live, pinned }) => [
    `the prompt ${live.name}`,
    pinned && promptParts(pinned),
    promptParts(live),
  ]);
  if (instructions !== undefined) others.push(['its instructions', catalog.pins?.instructions, instructions]);
  return {
    said: { tools: tools.map(({ live }) => live), prompts: prompts.map(({ live }) => live), instructions },
    names: [...tools.map(({ name }) => name), ...others.map(([name]) => name)],
    shown: [
      ...tools.map(({ name, distrust, pinned, live }) =>
        difference(`${name}: ${distrust}`, pinned && pinnedParts(pinned), pinnedParts(live)),
      ),
      ...others.map(([name, before, after]) => difference(`Not as pinned: ${name}.`, before, after)),
    ],
  };
}

/** `askfirst-guard trust`. It exits with 0 only if everything ends up as it is pinned. */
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
  const pinnedBefore = await Promise.all(sources.map((source) => new PinStore(host, source).read()));
  const all = startAll(sources, host);
  await firstAttempts(
    all.map(({ upstream }) => upstream),
    COMMAND_START_MS,
    COMMAND_START_MS,
  );
  let code = 0;
  for (const [index, { source, upstream, catalog, pins }] of all.entries()) {
    const { name } = source;
    const { said, names, shown } = changesOf(catalog);
    if (!upstream.main.current) {
      print(upstream.main.outage);
      code = 1;
    } else if (names.length === 0)
      print(
        pinnedBefore[index]
          ? `${name}: everything is as it was pinned.`
          : `${name} had no pins. What it offers is pinned now.`,
      );
    else {
      const count = formatCount(names.length, 'change');
      print(`${name}: ${count} to review.\n\n${shown.join('\n\n')}\n`);
      const atTerminal = isAtTerminal();
      if (atTerminal && (await agrees(`Trust ${count} of ${name} as shown?`))) {
        const summary = `Pinned anew for ${name}: ${names.join(', ')}.`;
        await host.audit({ tool: 'trust', outcome: 'trusted', summary });
        // What is pinned is what was shown, whatever the server says by now.
        await pins.trust(said);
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
