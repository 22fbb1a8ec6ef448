import { formatCount, type Host, parseDuration, printableLines } from '@askfirst/core';
import { conditionOf, type Sketch, sketchSchema } from '../grants/sketch.ts';
import { isUnder } from '../undo/state.ts';

/** A rule that would have saved one question is no pattern. */
const FEWEST_SAVED = 2;
const MOST_RULES = 10;

/** What people said to the calls that have one sketch. */
interface Tally {
  readonly sketch: Sketch;
  yes: number;
  no: number;
}

interface Suggestion {
  readonly sketch: Sketch;
  readonly saved: number;
}

/** Whether a call lands within a rule's places. */
function allows(rule: Sketch, call: Sketch): boolean {
  return (
    call.folders.every((folder) => rule.folders.some((outer) => isUnder(folder, outer))) &&
    call.origins.every((origin) => rule.origins.includes(origin)) &&
    call.recipients.every((recipient) => rule.recipients.includes(recipient))
  );
}

/** The rules for calls that differ only in their folders. None is for a folder wider than one that was approved. */
function rulesFor(alike: readonly Tally[], refused: readonly Tally[]): Suggestion[] {
  const safe = alike.filter(
    ({ sketch, yes }) => yes > 0 && !refused.some((call) => allows(sketch, call.sketch)),
  );
  const saved = new Map<Sketch, number>();
  const length = ({ sketch }: Tally): number => Math.min(...sketch.folders.map((folder) => folder.length));
  for (const { sketch, yes } of safe.sort((a, b) => length(a) - length(b))) {
    const rule = saved.keys().find((wider) => allows(wider, sketch)) ?? sketch;
    saved.set(rule, (saved.get(rule) ?? 0) + yes);
  }
  return Array.from(saved, ([sketch, count]) => ({ sketch, saved: count }));
}

/** The rules that would have saved the most questions, less any for a place where a person said no to that tool. */
function suggestionsFrom(tallies: readonly Tally[]): Suggestion[] {
  const kindOf = ({ sketch }: Tally): string =>
    JSON.stringify({ ...sketch, folders: undefined, avoided: undefined });
  const toolOf = ({ sketch }: Tally): string => `${sketch.server} ${sketch.tool}`;
  const refusals = Map.groupBy(
    tallies.filter(({ no }) => no > 0),
    toolOf,
  );
  return [...Map.groupBy(tallies, kindOf).values()]
    .flatMap((alike) => rulesFor(alike, refusals.get(toolOf(alike[0] as Tally)) ?? []))
    .filter(({ saved }) => saved >= FEWEST_SAVED)
    .sort((a, b) => b.saved - a.saved)
    .slice(0, MOST_RULES);
}

function ruleLines({ sketch, saved }: Suggestion): string[] {
  return [
    `      # Would have saved ${formatCount(saved, 'question')}.`,
    `      - tools: ${JSON.stringify(sketch.tool)}`,
    '        when: >-',
    ...conditionOf(sketch).map((part, index) => `          ${index > 0 ? '&& ' : ''}${part}`),
    '        do: allow',
  ];
}

/** `askfirst-guard suggest`. It reads the trail, and starts no server. */
export async function suggest(since: string, host: Host, print: (text: string) => void): Promise<number> {
  const tallies = new Map<string, Tally>();
  let questions = 0;
  for await (const { outcome, via, note } of host.trail(Date.now() - parseDuration(since))) {
    const isYes = outcome === 'started' && (via === 'form' || via === 'terminal' || via === 'browser');
    if (!isYes && outcome !== 'declined' && outcome !== 'rejected') continue;
    questions += 1;
    const sketch = sketchSchema.safeParse(note).data;
    if (!sketch) continue;
    const tally = tallies.get(JSON.stringify(sketch)) ?? { sketch, yes: 0, no: 0 };
    tallies.set(JSON.stringify(sketch), tally);
    tally[isYes ? 'yes' : 'no'] += 1;
  }
  const found = suggestionsFrom([...tallies.values()]);
  const answered = `${formatCount(questions, 'question')} answered in the last ${since}`;
  if (found.length === 0) {
    print(
      `# No rule to suggest, from ${answered}. A rule has to save ${FEWEST_SAVED} that could be remembered.`,
    );
    return 0;
  }
  const lines = [
    `# These rules would have saved ${found.reduce((sum, { saved }) => sum + saved, 0)} of the ${answered}.`,
    "# Nothing was changed. Add those that you want after each server's own rules in its config.",
    'servers:',
    ...[...Map.groupBy(found, ({ sketch }) => sketch.server)].flatMap(([server, rules]) => [
      `  ${JSON.stringify(server)}:`,
      '    rules:',
      ...rules.flatMap(ruleLines),
    ]),
  ];
  print(printableLines(lines.join('\n')));
  return 0;
}
