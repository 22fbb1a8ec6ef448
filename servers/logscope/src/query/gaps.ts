import { formatCount } from '@askfirst/core';
import { detach } from '../bytes/text.ts';
import type { LogEntry, Origin } from '../formats/model.ts';
import { Excerpts } from '../show/excerpt.ts';
import { labelOf, type Settings } from '../sources/source.ts';

const SHOWN = { gaps: 6, characters: 160, kept: 9000 };

/** Why a filter could not judge an entry as it judges others. */
export type Doubt =
  | 'time'
  | 'level'
  /** It has no time of its own that can be read, and was judged by that of the entry before. */
  | 'borrowed'
  /** Below the level, but with a stack trace, which a crash may have printed with no header of its own. */
  | 'stack'
  /** It has a number whose unit is not known, or a value of another kind than `where` asks for. */
  | 'uncompared'
  /** It lacks the field after the colon, and is left out or, as under `not`, kept for that reason. */
  | `${'without' | 'kept'}:${string}`
  /** It lacks a field that a count's `share` asks about. */
  | `share:${string}`;

/** The entries that have one doubt, and the first of them. */
export interface Gap {
  count: number;
  example?: { readonly file: string; readonly line: number; readonly text: string } | undefined;
}

/** The entries that fitted all else in a filter, but lack what it asks about. */
export class Gaps {
  readonly found: Map<Doubt, Gap> = new Map();

  /** Counts an entry, or `times` entries like it. */
  add(doubt: Doubt, entry: LogEntry, origin: Origin, times = 1): void {
    const gap = this.#gap(doubt);
    gap.count += times;
    gap.example ??= {
      file: labelOf(origin),
      line: entry.line,
      text: detach(entry.text.slice(0, SHOWN.kept)),
    };
  }

  /** How many entries were left out for their level or their fields. */
  get leftOut(): number {
    return [...this.found].reduce(
      (sum, [doubt, { count }]) => sum + (/^(?:level|uncompared|without)/.test(doubt) ? count : 0),
      0,
    );
  }

  /** Whether entries with this doubt may be counted unseen, since there is one to show already. */
  hasExample(doubt: Doubt): boolean {
    return this.found.get(doubt)?.example !== undefined;
  }

  /** Adds entries that were counted elsewhere: by an index, or on another thread. */
  absorb(doubt: Doubt, { count, example }: Gap, linesBefore = 0): void {
    if (count === 0) return;
    const gap = this.#gap(doubt);
    gap.count += count;
    gap.example ??= example && { ...example, line: example.line + linesBefore };
  }

  /** A sentence for each doubt, with an entry that has it. `whyUncompared` words the one that depends on values. */
  notes(settings: Settings, whyUncompared: (entries: string) => string): string[] {
    const gaps = [...this.found].sort(([a, x], [b, y]) => y.count - x.count || (a < b ? -1 : 1));
    return gaps.map(([doubt, { count, example }], rank) => {
      const entries = formatCount(count, 'entry', 'entries');
      const said = doubt === 'uncompared' ? whyUncompared(entries) : sentence(doubt, entries);
      if (!example || rank >= SHOWN.gaps) return said;
      // Where a field is there but empty, that is the part to show.
      const name = /[:.]([^:.]+)$/.exec(doubt)?.[1];
      const excerpts = new Excerpts(settings, (whole) => (name ? whole.indexOf(name) : -1));
      const text = excerpts.line(example.text.replace(/\s*\n\s*/g, ' '), SHOWN.characters);
      return `${said} One is ${example.file}:${example.line}: «${text.replace(/[«»]/g, '"')}».`;
    });
  }

  #gap(doubt: Doubt): Gap {
    return this.found.getOrInsertComputed(doubt, () => ({ count: 0 }));
  }
}

function sentence(doubt: Doubt, entries: string): string {
  if (doubt === 'stack')
    return `Left out, with a stack trace under an info or debug line: ${entries}. That may be a crash: search without level.`;
  if (doubt === 'borrowed')
    return `Given the time of the entry before, for having none that can be read: ${entries}.`;
  const what = doubt.slice(doubt.indexOf(':') + 1).slice(0, 60);
  if (doubt.startsWith('share:')) return `In share, but with no ${what} to compare: ${entries}.`;
  return doubt.startsWith('kept:')
    ? `Kept although they have no ${what}: ${entries}.`
    : `Left out for having no ${what}: ${entries}.`;
}
