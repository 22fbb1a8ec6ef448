import { type Host, ToolError, type User } from '@askfirst/core';
import type { Problem } from '../disk/problems.ts';
import type { FileFingerprint } from '../select/entry.ts';
import { checkRoom } from '../select/room.ts';
import type { PassedOver } from './rules.ts';

const FILES_PER_PAGE = 5000;
const KEPT_MS = 86_400_000;
const KEPT_PER_USER = 10;

/** One file on the disk, however many names it has. */
export interface FoundFile {
  readonly path: string;
  readonly fingerprint: FileFingerprint;
  /** Its other names among the matches. */
  readonly links: string[] | undefined;
}

/** Identical files. */
export interface Group {
  readonly files: readonly FoundFile[];
  /** The space that is freed if only the oldest stays. */
  readonly wasted: number;
  /** How many of the others free none. */
  readonly held: number;
}

/** The totals of a search for duplicates. */
export interface ScanSummary {
  readonly directory: string;
  readonly searched: number;
  readonly groups: number;
  /** The files of all its groups. */
  readonly files: number;
  readonly wastedBytes: number;
  readonly skipped: Problem[];
  readonly skippedCount: number;
  readonly notes: string[];
  readonly passedOver?: PassedOver | undefined;
  /** Whether the call asked for the files that projects and links need, too. */
  readonly includesNeeded?: boolean;
}

/** A file of a stored result, with the number of its group, from 1, and how many files that has. */
export interface ScanFile extends FoundFile {
  readonly group: number;
  readonly count: number;
  /** The space that its group wastes. */
  readonly wasted: number;
}

/** What most files and groups go without is left off the end. */
type Packed = [
  group: number,
  count: number,
  path: string,
  fingerprint: FileFingerprint,
  links?: string[],
  wasted?: number,
];

function* packed(groups: readonly Group[]): Generator<Packed> {
  for (const [index, { files, wasted }] of groups.entries()) {
    for (const { path, fingerprint, links = [] } of files)
      yield links.length > 0 || wasted !== fingerprint[0] * (files.length - 1)
        ? [index + 1, files.length, path, fingerprint, links, wasted]
        : [index + 1, files.length, path, fingerprint];
  }
}

/** The results of `find_duplicates`, kept for paging and for a deletion. */
export class Scans {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  /** Stores a result, and gives its id. Old results make way for it. */
  async save(user: User, summary: ScanSummary, groups: readonly Group[]): Promise<string> {
    const id = `dup-${crypto.getRandomValues(new Uint8Array(5)).toHex()}`;
    const sql = await this.#host.store();
    await sql`
      DELETE FROM safe_ops_scans WHERE created_at < ${Date.now() - KEPT_MS} OR (owner = ${user.name} AND id NOT IN (
        SELECT id FROM safe_ops_scans WHERE owner = ${user.name} ORDER BY created_at DESC LIMIT ${KEPT_PER_USER - 1}))`;
    await sql`INSERT INTO safe_ops_scans ${sql({ id, owner: user.name, created_at: Date.now() })}`;
    try {
      const files = [...packed(groups)];
      for (let first = 0; first < files.length; first += FILES_PER_PAGE) {
        const page = files.slice(first, first + FILES_PER_PAGE);
        await checkRoom(
          this.#host,
          page.map(([, , label]) => ({ label })),
        );
        await sql`INSERT INTO safe_ops_scan_pages ${sql({ scan: id, first_file: first, files: JSON.stringify(page) })}`;
        await new Promise(setImmediate);
      }
      // A result has its summary only once it is whole.
      await sql`UPDATE safe_ops_scans SET summary = ${JSON.stringify(summary)} WHERE id = ${id}`;
      return id;
    } catch (error) {
      await sql`DELETE FROM safe_ops_scans WHERE id = ${id}`.catch(() => {});
      throw error;
    }
  }

  /** The summary of one of this user's results, or a `ToolError`. */
  async summary(id: string, user: User): Promise<ScanSummary> {
    const sql = await this.#host.store();
    const [row] = /^[\w-]+$/.test(id)
      ? await sql<{ summary: string | null }[]>`
          SELECT summary FROM safe_ops_scans
          WHERE id = ${id} AND owner = ${user.name} AND created_at >= ${Date.now() - KEPT_MS}`
      : [];
    if (!row?.summary) throw unknownScan(id);
    return JSON.parse(row.summary) as ScanSummary;
  }

  /** The files of a result, group by group, from the one at `offset` up to the `total` of its summary. */
  async *files(id: string, offset: number, total: number): AsyncGenerator<ScanFile> {
    for (let first = offset - (offset % FILES_PER_PAGE); first < total; first += FILES_PER_PAGE) {
      const sql = await this.#host.store();
      const [row] = await sql<{ files: string }[]>`
        SELECT files FROM safe_ops_scan_pages WHERE scan = ${id} AND first_file = ${first}`;
      if (!row) throw unknownScan(id);
      const page = (JSON.parse(row.files) as Packed[]).slice(Math.max(0, offset - first));
      for (const [group, count, path, fingerprint, links, wasted = fingerprint[0] * (count - 1)] of page)
        yield { group, count, path, fingerprint, links: links?.length ? links : undefined, wasted };
    }
  }
}

function unknownScan(id: string): ToolError {
  return new ToolError(
    `There is no result ${JSON.stringify(id.slice(0, 60))} of find_duplicates. Your last ${KEPT_PER_USER} are kept, for a day. Call find_duplicates again.`,
  );
}
