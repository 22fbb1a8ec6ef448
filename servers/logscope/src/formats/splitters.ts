import { allEntries } from './entries.ts';
import { JsonSplitter } from './framing/json-splitter.ts';
import { ParagraphSplitter } from './framing/paragraph-splitter.ts';
import { RecordSink } from './framing/record-sink.ts';
import { TableSplitter } from './framing/table-splitter.ts';
import type { Dialect, Splitter, Visit } from './model.ts';
import { Unwrapper } from './unwrapper.ts';

/** Whether each line of a file shows by itself if it starts an entry, so that parsing can begin anywhere. */
export function isLineBased({ envelope, framing }: Pick<Dialect, 'envelope' | 'framing'>): boolean {
  return !envelope && !framing;
}

/** Whether a file's times show only once its lines are put together, as those of a table or of pretty JSON do. */
export function hasHiddenTimes({ envelope, framing, firstTime }: Dialect): boolean {
  return framing !== undefined || (envelope !== undefined && firstTime === undefined);
}

/** What turns the blocks of a file in this dialect into entries. */
export function splitterFor(
  dialect: Dialect,
  visit: Visit,
  onJoin?: (first: number, last: number) => void,
): Splitter {
  const { envelope, framing } = dialect;
  if (envelope) return new Unwrapper(visit, onJoin);
  if (!framing) return { add: (block) => allEntries(block, visit), end() {} };
  const sink = new RecordSink(visit, dialect);
  if (framing.kind === 'json') return new JsonSplitter(sink);
  return framing.kind === 'table'
    ? new TableSplitter(sink, dialect, framing)
    : new ParagraphSplitter(sink, framing.name);
}
