/** Where logs are and how to show them. Paths are absolute. */
export interface Settings {
  readonly dir: string;
  readonly sources: readonly { readonly name: string; readonly glob: string }[];
  readonly system: { readonly logDir: string; readonly dockerDir: string } | undefined;
  readonly timezone: string | undefined;
  readonly redact: boolean;
  readonly clusters?: readonly Cluster[];
  /** Where the indexes are kept. Without it, none is used. */
  readonly indexDir?: string | undefined;
}

/** An app whose entries are the documents of an OpenSearch or Elasticsearch index. */
export interface Cluster {
  readonly name: string;
  /** The cluster's address, with no slash at its end. */
  readonly url: string;
  /** An index, an alias, a data stream or a pattern. */
  readonly index: string;
  /** The value of the Authorization header. */
  readonly authorization?: string | undefined;
  /** The file of the certificates to trust. */
  readonly caFile?: string | undefined;
}

/** Which of the journal's entries an app has. */
export interface JournalPart {
  /** The arguments with which `journalctl` gives them, and maybe some others. */
  readonly selector: readonly string[];
  /** The units that are apps of their own. */
  readonly units: readonly string[];
  /** The second from which it is read, if not from the start. */
  readonly from?: number;
}

/** One log: a file, or one unit's part of the journal. */
export interface LogFile {
  readonly app: string;
  /** Its path within the app. */
  readonly name: string;
  /** Its path on disk, with no links in it. */
  readonly path: string;
  readonly size: number;
  readonly modified: number;
  readonly inode: number;
  readonly journal?: JournalPart;
}

/** Something that was not read, and why. */
export interface Skipped {
  readonly file: string;
  readonly reason: string;
}

/** What is there to read. */
export interface Inventory {
  readonly apps: Set<string>;
  readonly files: LogFile[];
  readonly skipped: Skipped[];
  readonly clusters?: Cluster[];
}

/** How the reason for a permission failure starts, so that those can be listed first. */
export const DENIED = 'permission denied';

/** The `code` of a system error. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Why a path could not be read, with the fix where there is one. */
export function reasonFor(error: unknown, path: string): string {
  const code = codeOf(error);
  if (code === 'EACCES' || code === 'EPERM')
    return `${DENIED}: give this user read access to ${path}, by joining its group (often adm) or with setfacl`;
  if (code === 'ENOENT') return 'it is gone, a broken link, or has a name that is not UTF-8';
  return error instanceof Error ? error.message : String(error);
}

/** The day that a file named `YYYY-MM-DD.log` stands for, compressed or not. */
export function dayOf({ name }: Pick<LogFile, 'name'>): string | undefined {
  return /^(\d{4}-\d\d-\d\d)\.log(?:\.\d+)?(?:\.gz|\.zst)?$/.exec(name)?.[1];
}

/** What stays of a name as its file rotates: `app.log` for `app.log.2.gz` and `app.log-20260304`. */
export function familyOf(name: string): string {
  return name
    .replace(/\.(?:gz|zst)$/, '')
    .replace(/[-_.]?\d{4}-?\d\d-?\d\d(?:[-_.T]\d+)*/, '')
    .replace(/\.\d{1,4}(?=(?:\.log)?$)/, '');
}

/** A string by which files sort oldest first within their family: `.10`, `.2`, `.1`, then the live one. */
export function ageKey({ app, name }: LogFile): string {
  const date = /\d{4}-?\d\d-?\d\d/.exec(name)?.[0] ?? '~';
  const turn = Number(/\.(\d{1,4})(?:\.log)?(?:\.gz|\.zst)?$/.exec(name)?.[1] ?? -1);
  return [app, familyOf(name), date, 20_000 - turn, name].join('\0');
}

/** A file's name in replies. */
export function labelOf({ app, name }: Pick<LogFile, 'app' | 'name'>): string {
  return `${app}/${name}`;
}
