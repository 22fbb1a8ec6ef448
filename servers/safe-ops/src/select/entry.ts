import type { PlanItem } from '@askfirst/core';
import { shown } from '../disk/names.ts';
import type { Survey } from '../disk/survey.ts';
import type { EntryStats } from '../disk/syscalls.ts';

/**
 * A file or link as it was seen. `ctime` is 0 for a hard-linked one, where its other names alter it,
 * and is left out where it equals `mtime`, which makes most plans a quarter smaller.
 */
export type FileFingerprint = readonly [bytes: number, ino: number, mtime: number, ctime?: number];

/** A whole folder as it was seen. */
export interface FolderFingerprint {
  readonly files: number;
  readonly bytes: number;
  readonly linkedBytes: number;
  readonly print: string;
}

/** What tells whether an entry is still what the person saw. */
export type Fingerprint = FileFingerprint | FolderFingerprint;

/** A line of a plan. Most labels are the path itself, which is then not stored twice. */
export type DeleteItem = PlanItem<
  | FileFingerprint
  | {
      readonly path: string;
      readonly mark: Fingerprint;
      /** For a duplicate, the path of the identical file that stays. */
      readonly kept?: string;
    }
>;

/** How much a number of entries amounts to. A folder is one entry, however many files it holds. */
export interface Totals {
  entries: number;
  folders: number;
  files: number;
  bytes: number;
  linkedBytes: number;
}

/** Totals of nothing. */
export function noTotals(): Totals {
  return { entries: 0, folders: 0, files: 0, bytes: 0, linkedBytes: 0 };
}

/** Tells the two kinds of fingerprint apart. */
export function isFolderFingerprint(fingerprint: Fingerprint): fingerprint is FolderFingerprint {
  return !Array.isArray(fingerprint);
}

/** The size of a file, or of all the files in a folder. */
export function bytesOf(fingerprint: Fingerprint): number {
  return isFolderFingerprint(fingerprint) ? fingerprint.bytes + fingerprint.linkedBytes : fingerprint[0];
}

/** Counts one entry. */
export function addTo(totals: Totals, fingerprint: Fingerprint): void {
  totals.entries += 1;
  if (isFolderFingerprint(fingerprint)) {
    totals.folders += 1;
    totals.files += fingerprint.files;
    totals.bytes += fingerprint.bytes;
    totals.linkedBytes += fingerprint.linkedBytes;
  } else {
    totals.files += 1;
    totals[fingerprint[3] === 0 ? 'linkedBytes' : 'bytes'] += fingerprint[0];
  }
}

/** The fingerprint of a file or a link. */
export function fileFingerprint(stats: EntryStats): FileFingerprint {
  const { size, ino, mtimeMs, ctimeMs, nlink } = stats;
  if (nlink > 1) return [size, ino, mtimeMs, 0];
  return ctimeMs === mtimeMs ? [size, ino, mtimeMs] : [size, ino, mtimeMs, ctimeMs];
}

/** Whether this is the same file, unchanged. Once it has been `moved`, its change time says nothing. */
export function isSameFile(
  [bytes, ino, mtime, ctime = mtime]: FileFingerprint,
  stats: EntryStats,
  moved: boolean,
): boolean {
  const untouched = moved || ctime === 0 || stats.ctimeMs === ctime;
  return (
    untouched && stats.ino === ino && stats.size === bytes && stats.mtimeMs === mtime && !stats.isDirectory()
  );
}

/** The fingerprint of a folder. */
export function folderFingerprint(survey: Survey): FolderFingerprint {
  const { files, bytes, linkedBytes } = survey;
  return { files, bytes, linkedBytes, print: survey.digest.toString(36) };
}

/** Whether this is the same folder, with the same contents. */
export function isSameFolder(fingerprint: FolderFingerprint, survey: Survey): boolean {
  return fingerprint.print === survey.digest.toString(36);
}

/** Makes a line of a plan. A folder's label ends in a slash. */
export function entryOf(path: string, fingerprint: Fingerprint): DeleteItem {
  if (isFolderFingerprint(fingerprint))
    return { label: `${shown(path)}/`, value: { path, mark: fingerprint } };
  const label = shown(path);
  return { label, value: label === path ? fingerprint : { path, mark: fingerprint } };
}

/** The path under the plan's directory. */
export function pathOf({ label, value }: DeleteItem): string {
  return 'path' in value ? value.path : label;
}

/** What the entry was when it was seen. */
export function fingerprintOf({ value }: DeleteItem): Fingerprint {
  return 'path' in value ? value.mark : value;
}
