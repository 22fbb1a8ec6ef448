import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { entryPoint } from '@askfirst/core';
import type { Part } from '../bytes/blocks.ts';
import type { IndexSizes } from '../index/file-index.ts';
import type { Keep } from '../index/recorder.ts';
import type { Segment } from '../index/segment.ts';
import type { FieldAccount } from '../query/field-reader.ts';
import type { Filter } from '../query/filter.ts';
import type { Gaps } from '../query/gaps.ts';
import type { LogFile, Settings } from '../sources/source.ts';
import type { Task } from './task.ts';

/** How much of a file has been read. */
export interface Consumed {
  bytes: number;
  lines: number;
  position: number;
}

/** What a scan of one part of a file has to account for. */
export interface Account {
  readonly warnings: string[];
  /** The zones that were not understood. */
  readonly zones: ReadonlySet<string>;
  readonly skipped: [string, string][];
  readonly last: number | undefined;
}

/** What a thread needs to read a part as the rest of its file is read. */
export interface Assignment {
  readonly task: Task;
  readonly file: LogFile;
  readonly part: Part;
  readonly keep: Keep | undefined;
  readonly settings: Settings;
  readonly indexSizes: IndexSizes;
  readonly filter: Filter;
  readonly now: number;
  readonly needles: readonly string[];
  /** The fields that the call names, and no entry has had so far. */
  readonly missing: ReadonlySet<string>;
}

/** What came of an assignment. */
export interface Outcome {
  readonly findings: unknown;
  readonly segments: Segment[] | undefined;
  readonly read: Consumed;
  readonly account: Account;
  readonly fields: FieldAccount;
  readonly gaps: Gaps['found'];
}

/** Threads last as long as their process, so that later jobs find their code compiled. */
const threads: Worker[] = [];

/** Has the thread of this number do an assignment. It never rejects, since nobody may be waiting yet. */
export async function delegate(
  index: number,
  assignment: Assignment,
): Promise<Outcome | { failure: string }> {
  threads[index]?.postMessage(assignment);
  threads[index] ??= new Worker(entryPoint(new URL('../main.ts', import.meta.url)), {
    workerData: assignment,
  });
  const thread = threads[index];
  thread.ref();
  try {
    return (await once(thread, 'message'))[0];
  } catch (error) {
    return { failure: String(error) };
  } finally {
    thread.unref();
  }
}
