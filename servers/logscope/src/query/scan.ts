import { formatCount, printable, ToolError } from '@askfirst/core';
import { type Block, blocks, type Reading } from '../bytes/blocks.ts';
import { Bomb, Unreadable } from '../bytes/stream.ts';
import type { LogEntry } from '../formats/model.ts';
import type { Assumptions } from '../formats/stamps.ts';
import { iso, Zone } from '../formats/zone.ts';
import { type FileIndex, INDEX_SIZES, type IndexSizes } from '../index/file-index.ts';
import { discover, explainAbsence } from '../sources/discover.ts';
import { journalSince } from '../sources/journal.ts';
import {
  type Cluster,
  codeOf,
  DENIED,
  type LogFile,
  labelOf,
  reasonFor,
  type Settings,
  type Skipped,
} from '../sources/source.ts';
import type { Account, Consumed } from '../threads/pool.ts';
import { type Sharing, usualSharing } from '../threads/split.ts';
import { FileScan } from './file-scan.ts';
import type { Matcher } from './filter.ts';
import type { FileScanContext, Wanted } from './part-reader.ts';

const PROGRESS_EVERY_MS = 200;
const MOST_NAMED = 6;
const IN_PART = ' (its start was read)';

/** What a job is run with. */
export interface JobContext {
  readonly settings: Settings;
  /** How a big file is shared among threads. The default suits the machine. */
  readonly sharing?: Sharing;
  readonly indexSizes?: IndexSizes;
  readonly progress: (done: number, total: number) => Promise<void>;
}

/** The part of every reply that says what was read and what was not. */
export interface Coverage {
  scanned: { files: number; bytes: number; lines: number; indexed_bytes?: number | undefined };
  skipped: Skipped[];
  note?: string;
}

/** An index that gave a job's answer, and was then found not to describe its file. */
export class StaleIndex extends Error {}

/** One job's reading of the logs, which keeps account of what it scanned and skipped. */
export class Scan {
  readonly settings: Settings;
  readonly zone: Zone;
  apps: string[] = [];
  /** Whether a cluster has answered. */
  reachedCluster = false;
  #files: LogFile[] = [];
  readonly #clusters = new Set<string>();
  /** The indexes that were used, and have been compared with their files only in part. */
  readonly #unproven = new Set<FileIndex>();
  readonly #sharing: Sharing;
  readonly #indexSizes: IndexSizes;
  readonly #assumed = new Map<LogFile, Assumptions>();
  readonly #indexed = new Map<LogFile, number>();
  readonly #progress: JobContext['progress'];
  readonly #read = new Map<LogFile, Consumed>();
  readonly #skipped = new Map<string, string>();
  readonly #warnings = new Set<string>();
  readonly #notes = new Set<string>();
  readonly #covered = { first: Number.POSITIVE_INFINITY, last: Number.NEGATIVE_INFINITY };
  /** The furthest line read of each file, and the time there. */
  readonly #ends = new Map<LogFile, { line: number; time: number }>();
  #bomb: string | undefined;
  #reported = performance.now();

  constructor(job: JobContext) {
    this.settings = job.settings;
    this.#progress = job.progress;
    this.#sharing = job.sharing ?? usualSharing();
    this.#indexSizes = job.indexSizes ?? INDEX_SIZES;
    this.zone = new Zone(job.settings.timezone);
  }

  /** Finds the files and clusters of the apps that a name or glob selects. The journal is read only from `since` on. */
  async discover(
    app: string | undefined,
    since: number = Number.NEGATIVE_INFINITY,
  ): Promise<{ files: LogFile[]; clusters: Cluster[] }> {
    const { apps, files: found, skipped, clusters = [] } = await discover(this.settings, app);
    const files = found.map((file) => journalSince(file, since));
    // A join looks for the same apps again.
    const known = new Map(this.#files.map((file) => [labelOf(file), file]));
    this.#files = this.#files.concat(files.filter((file) => !known.has(labelOf(file))));
    for (const { name } of clusters) this.#clusters.add(name);
    this.apps = [...apps];
    for (const { file, reason } of skipped) this.#skipped.set(file, reason);
    return { files: files.map((file) => known.get(labelOf(file)) ?? file), clusters };
  }

  /** Adds a sentence to the reply's note. */
  note(sentence: string): void {
    this.#notes.add(sentence);
  }

  /** Names a source that could not be read. */
  skip(label: string, reason: string): void {
    this.#skipped.set(label, reason);
  }

  /** From the first time to the last in the logs read so far. */
  get span(): { first: number; last: number } {
    const { first, last } = this.#covered;
    return { first, last: this.#ends.values().reduce((latest, { time }) => Math.max(latest, time), last) };
  }

  /** Widens the span of the logs that were read. */
  cover(first: number, last: number): void {
    this.#covered.first = Math.min(this.#covered.first, first);
    this.#covered.last = Math.max(this.#covered.last, last);
  }

  /**
   * Passes a file's blocks to `visit` until it returns `false`. A file that cannot be read is named in the
   * reply. What is read is added to `read`. Says whether all that was wanted could be read, and was as listed.
   */
  async blocks(
    file: LogFile,
    visit: (block: Block) => unknown,
    how: Partial<Reading> = {},
    read: Consumed = { bytes: 0, lines: 0, position: 0 },
  ): Promise<boolean> {
    let sound = true;
    const warn = (what: string): void => {
      this.#warnings.add(`${labelOf(file)} ${what}.`);
      sound &&= /^(?:grew|has) /.test(what);
    };
    const assumed = this.#assumed.get(file) ?? { zones: new Set(), year: false };
    this.#assumed.set(file, assumed);
    const before = read.position;
    try {
      for await (const block of blocks(file, { ...how, zone: this.zone, assumed, warn })) {
        read.bytes += block.bytes.length;
        read.lines += block.lines;
        read.position = before + block.position;
        this.#count(file, read);
        const { firstTime, ambiguous } = block.dialect;
        if (ambiguous) warn('has dates that could be day first; they were read month first');
        if (firstTime !== undefined) this.cover(firstTime, firstTime);
        this.#reach(file, block.firstLine + block.lines, block.timeAfter);
        if (visit(block) === false) break;
        if (performance.now() - this.#reported > PROGRESS_EVERY_MS) await this.#report();
      }
      if (!this.#read.has(file)) this.#read.set(file, read);
      return sound;
    } catch (error) {
      if (!(error instanceof Unreadable || codeOf(error))) throw error;
      const reason = reasonFor(error, file.path);
      if (error instanceof Bomb) this.#bomb = `${labelOf(file)} is ${reason}.`;
      this.#skipped.set(labelOf(file), read.bytes > 0 ? reason + IN_PART : reason);
      return false;
    }
  }

  /** Passes on a file's blocks from one at or before a line, which its index may know the place of. */
  blocksFrom(file: LogFile, line: number, visit: (block: Block) => unknown): Promise<void> {
    return new FileScan(file, this.contextOf(file)).blocksFrom(line, visit);
  }

  /** Visits a file's matching entries in order. Only what may hold one is read, and only what may be one is parsed. */
  async entries(
    file: LogFile,
    matcher: Matcher,
    visit: (entry: LogEntry) => void,
    wanted: Wanted = {},
  ): Promise<void> {
    const indexed = await new FileScan(file, this.contextOf(file)).entries(matcher, visit, wanted);
    if (indexed > 0) this.#indexed.set(file, Math.min(indexed, this.#indexed.get(file) ?? indexed));
  }

  /** What this thread has to account for, having read a part of a file. */
  account(file: LogFile): Account {
    return {
      warnings: [...this.#warnings],
      zones: this.#assumed.get(file)?.zones ?? new Set(),
      skipped: [...this.#skipped],
      last: this.#ends.get(file)?.time,
    };
  }

  /** Says what was scanned, skipped and left out, and when nothing was `found`, what there is instead. */
  async coverage(matcher: Matcher, found: number, baseline?: Matcher): Promise<Coverage> {
    if (this.#bomb && this.#files.filter((file) => matcher.admits(file)).length === 1)
      throw new ToolError(printable(this.#bomb));
    // An answer of nothing ends an inquiry, so it is worth comparing all of each file with its index.
    if (found === 0 && [...this.#unproven].filter((index) => !index.prove()).length > 0)
      throw new StaleIndex();
    const { app, date } = matcher.filter;
    const { first, last } = this.span;
    const notes = [...this.#notes];
    const nothingRead = this.#read.size === 0 && !this.reachedCluster;
    const failed = [...this.#clusters].filter((name) => this.#skipped.has(name));
    if (nothingRead && failed.length > 0)
      throw new ToolError(
        printable(failed.map((name) => `${name} cannot be read: ${this.#skipped.get(name)}.`).join(' ')),
      );
    if (failed.length > 0) notes.push(`${failed.join(', ')} failed, so entries are missing: see skipped.`);
    if (nothingRead) notes.push(await explainAbsence(this.settings, app, date));
    else if (found === 0)
      notes.push(
        first <= last
          ? `Nothing matched. The logs read cover ${iso(first)} to ${iso(last)}.`
          : 'Nothing matched. The logs read have no times.',
      );
    notes.push(...matcher.notes(this.settings));
    const earlier = baseline?.gaps.leftOut;
    if (earlier)
      notes.push(
        `Left out of the baseline, for lack of a level or a value to compare: ${formatCount(earlier, 'entry', 'entries')}.`,
      );
    const warnings = this.#allWarnings();
    notes.push(...warnings.slice(0, MOST_NAMED));
    if (warnings.length > MOST_NAMED)
      notes.push(`${warnings.length - MOST_NAMED} more files have such warnings.`);
    const skipped = [...this.#skipped]
      .map(([file, reason]) => ({ file: printable(file), reason: printable(reason) }))
      .sort((a, b) => Number(b.reason.startsWith(DENIED)) - Number(a.reason.startsWith(DENIED)));
    if (skipped.length > MOST_NAMED)
      notes.push(`${skipped.length - MOST_NAMED} more were skipped; narrow app to see them.`);
    const indexed = this.#indexed.values().reduce((sum, bytes) => sum + bytes, 0);
    return {
      scanned: {
        files: this.#read.size,
        bytes: this.#sum('bytes'),
        lines: this.#sum('lines'),
        ...(indexed > 0 && { indexed_bytes: indexed }),
      },
      skipped: skipped.slice(0, MOST_NAMED),
      ...(notes.length > 0 && { note: printable(notes.join(' ')) }),
    };
  }

  /** What the reading of one file needs from this job. */
  contextOf(file: LogFile): FileScanContext {
    return {
      sizes: this.#indexSizes,
      settings: this.settings,
      zone: this.zone,
      sharing: this.#sharing,
      relyOn: (index) => this.#unproven.add(index),
      absorb: (account, read, line) => this.#absorb(file, account, read, line),
      blocks: (visit, how, read) => this.blocks(file, visit, how, read),
      cover: (first, last) => this.cover(first, last),
      endsAt: (time) => this.#reach(file, Number.POSITIVE_INFINITY, time),
    };
  }

  /** Adds another thread's account of a part that ends before `line`. `read` has that part in it already. */
  #absorb(file: LogFile, { warnings, zones, skipped, last }: Account, read: Consumed, line: number): void {
    this.#count(file, read);
    for (const warning of warnings) this.#warnings.add(warning);
    for (const zone of zones) this.#assumed.get(file)?.zones.add(zone);
    for (const [label, reason] of skipped) this.#skipped.set(label, reason);
    this.#reach(file, line, last);
  }

  /** A second look at a file does not count twice. */
  #count(file: LogFile, read: Consumed): void {
    if (read.bytes > (this.#read.get(file)?.bytes ?? 0)) this.#read.set(file, read);
  }

  #reach(file: LogFile, line: number, time: number | undefined): void {
    if (time !== undefined && line >= (this.#ends.get(file)?.line ?? 0)) this.#ends.set(file, { line, time });
  }

  #allWarnings(): string[] {
    const zones = [...this.#assumed].flatMap(([file, { zones }]) =>
      zones.size === 0
        ? []
        : `${labelOf(file)} has times in ${[...zones].sort().join(', ')}, which is an unknown or ambiguous zone; they were read in ${this.zone.name}. Set --timezone to the zone that is meant.`,
    );
    return [...zones, ...this.#warnings];
  }

  #sum(what: 'bytes' | 'lines' | 'position'): number {
    return this.#read.values().reduce((sum, read) => sum + read[what], 0);
  }

  async #report(): Promise<void> {
    await this.#progress(
      this.#sum('position'),
      this.#files.reduce((sum, { size }) => sum + size, 0),
    );
    this.#reported = performance.now();
  }
}
