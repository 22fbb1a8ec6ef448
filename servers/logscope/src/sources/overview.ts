import { namesOf } from '../formats/fields.ts';
import type { LogEntry } from '../formats/model.ts';
import { layoutOf } from '../formats/records.ts';
import type { LogFile } from './source.ts';

/** What a look at an app's logs has found. */
export class Overview {
  readonly files: LogFile[] = [];
  readonly formats = new Set<string>();
  readonly layouts = new Set<string>();
  readonly fields = new Map<string, number>();
  first = Number.POSITIVE_INFINITY;
  last = Number.NEGATIVE_INFINITY;
  entries = 0;
  timed = 0;
  levelled = 0;

  cover(first: number | undefined, last = first): void {
    this.first = Math.min(this.first, first ?? this.first);
    this.last = Math.max(this.last, last ?? this.last);
  }

  /** Counts an entry of a sample that stands for `weight` times its size. */
  sample(entry: LogEntry, weight: number): void {
    const { head, dialect, time, level, wrapped } = entry;
    for (const name of namesOf(entry)) this.fields.set(name, (this.fields.get(name) ?? 0) + 1);
    const layout = dialect.layout ?? (head.fields && layoutOf(head.fields));
    if (layout) this.layouts.add(layout.name);
    this.entries += weight;
    if ((wrapped ? time : head.time) !== undefined) this.timed += weight;
    if (level) this.levelled += weight;
  }
}
