import { printable, ToolError } from '@askfirst/core';
import { type Block, blocks, type Reading } from '../bytes/blocks.ts';
import { Bomb, Unreadable } from '../bytes/stream.ts';
import type { LogEntry } from '../formats/model.ts';
import type { Assumptions } from '../formats/stamps.ts';
import { iso, Zone } from '../formats/zone.ts';
import { INDEX_SIZES, type IndexSizes } from '../index/file-index.ts';
import { Excerpts } from '../show/excerpt.ts';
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
import { type Consumed, FileScan, type Wanted } from './file-scan.ts';
import type { Matcher } from './filter.ts';

const PROGRESS_EVERY_MS = 200;
const MOST_NAMED = 6;
const IN_PART = ' (its start was read)';

/** What a job is run with. */
export interface JobContext {
  readonly settings: Settings;
  /** How a big file is shared among threads. The default suits the machine. */
  readonly sharing?: { readonly threads: number; readonly leastBytes: number };
  readonly indexSizes?: IndexSizes;
  readonly progress: (done: number, total: number) => Promise<void>;
}

/** The part of every reply that says what was read and what was not. */
export interface Coverage {
  scanned: { files: number; bytes: number; lines: number; indexed_bytes?: number | undefined };
  skipped: Skipped[];
  note?: string;
}

/** What a scan of one part of a file has to account for. */
export interface Account {
  readonly read: Consumed;
  readonly warnings: string[];
  readonly skipped: [string, string][];
  readonly last: number;
}

/** One job's reading of the logs, which keeps account of what it scanned and skipped. */
export class Scan {
  readonly settings: Settings;
  readonly zone: Zone;
  /** The files of the apps that were asked for, each app's oldest first. */
  files: LogFile[] = [];
  clusters: Cluster[] = [];
  apps: string[] = [];
  /** Whether a cluster has answered. */
  reachedCluster = false;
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
    this.#indexSizes = job.indexSizes ?? INDEX_SIZES;
    this.zone = new Zone(job.settings.timezone);
  }

  /** Finds the files of the apps that a name or glob selects. The journal is read only from `since` on. */
  async discover(app: string | undefined, since: number = Number.NEGATIVE_INFINITY): Promise<void> {
    const { apps, files, skipped, clusters = [] } = await discover(this.settings, app);
    this.files = files.map((file) => journalSince(file, since));
    this.clusters = clusters;
    this.apps = [...apps];
    for (const { file, reason } of skipped) this.#skipped.set(file, reason);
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
        // A second look at a file does not count twice.
        if ((how.part && !how.part.firstLine) || read.bytes > (this.#read.get(file)?.bytes ?? 0))
          this.#read.set(file, read);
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
    return this.#scanOf(file).blocksFrom(line, visit);
  }

  /** Visits a file's matching entries in order. Only what may hold one is read, and only what may be one is parsed. */
  async entries(
    file: LogFile,
    matcher: Matcher,
    visit: (entry: LogEntry) => void,
    wanted: Wanted = {},
  ): Promise<void> {
    const indexed = await this.#scanOf(file).entries(matcher, visit, wanted);
    if (indexed > 0) this.#indexed.set(file, Math.min(indexed, this.#indexed.get(file) ?? indexed));
  }

  /** Visits the matching entries of every file. */
  async matches(
    matcher: Matcher,
    visit: (entry: LogEntry, file: LogFile) => void,
    wanted?: Wanted,
  ): Promise<void> {
    for (const file of this.files)
      if (matcher.admits(file)) await this.entries(file, matcher, (entry) => visit(entry, file), wanted);
  }

  /** The account so far of one file. */
  account(file: LogFile): Account {
    const read = this.#read.get(file) ?? { bytes: 0, lines: 0, position: 0 };
    return {
      read,
      warnings: this.#allWarnings(),
      skipped: [...this.#skipped],
      last: this.#ends.get(file)?.time ?? Number.NaN,
    };
  }

  /** Adds another thread's account of a later part of a file. */
  absorb(file: LogFile, { read, warnings, skipped, last }: Account): void {
    const own = this.account(file).read;
    this.#read.set(file, {
      bytes: own.bytes + read.bytes,
      lines: own.lines + read.lines,
      position: own.position + read.position,
    });
    for (const warning of warnings) this.#warnings.add(warning);
    for (const [label, reason] of skipped) this.#skipped.set(label, reason);
    if (Number.isFinite(last)) this.#reach(file, Number.POSITIVE_INFINITY, last);
  }

  /** Says what was scanned, skipped and left out, and when nothing was `found`, what there is instead. */
  async coverage(matcher: Matcher, found: number): Promise<Coverage> {
    if (this.#bomb && this.files.filter((file) => matcher.admits(file)).length === 1)
      throw new ToolError(printable(this.#bomb));
    const { app, date } = matcher.filter;
    const { first, last } = this.span;
    const notes = [...this.#notes];
    const nothingRead = this.#read.size === 0 && !this.reachedCluster;
    const failed = this.clusters.filter(({ name }) => this.#skipped.has(name));
    if (nothingRead && failed.length > 0)
      throw new ToolError(
        printable(failed.map(({ name }) => `${name} cannot be read: ${this.#skipped.get(name)}.`).join(' ')),
      );
    if (failed.length > 0)
      notes.push(`${failed.map(({ name }) => name).join(', ')} failed, so entries are missing: see skipped.`);
    if (nothingRead) notes.push(await explainAbsence(this.settings, app, date));
    else if (found === 0)
      notes.push(
        first <= last
          ? `Nothing matched. The logs read cover ${iso(first)} to ${iso(last)}.`
          : 'Nothing matched. The logs read have no times.',
      );
    notes.push(...matcher.notes(new Excerpts(this.settings)));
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

  #scanOf(file: LogFile): FileScan {
    return new FileScan(file, {
      indexDir: this.settings.indexDir,
      sizes: this.#indexSizes,
      blocks: (visit, how, read) => this.blocks(file, visit, how, read),
      cover: (first, last) => this.cover(first, last),
      endsAt: (time) => this.#reach(file, Number.POSITIVE_INFINITY, time),
    });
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
      this.files.reduce((sum, { size }) => sum + size, 0),
    );
    this.#reported = performance.now();
  }
}
