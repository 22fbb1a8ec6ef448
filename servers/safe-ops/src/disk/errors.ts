/** Why one file or folder is left alone. It is reported, and the work goes on. */
export class EntryError extends Error {}

const DENIED =
  process.platform === 'darwin'
    ? "permission denied: check the folder's permissions, or give the client Full Disk Access in System Settings"
    : "permission denied: check the folder's owner and permissions (chmod u+rwx)";
const FULL = 'the disk is full: empty the trash, or delete with `permanent`';
const UNSUPPORTED = 'the disk does not support that kind of entry';
const NOT_A_FOLDER = 'a link or a file stands where a folder of its path should be';

const EXPLANATIONS: Readonly<Record<string, string>> = {
  EACCES: DENIED,
  EPERM: DENIED,
  ENOENT: 'it is no longer there',
  ENOSPC: FULL,
  EDQUOT: FULL,
  ELOOP: NOT_A_FOLDER,
  ENOTDIR: NOT_A_FOLDER,
  EROFS: 'its disk is mounted read-only',
  EBUSY: 'it is a mount point, or in use by the system',
  ENOSYS: UNSUPPORTED,
  ENOTSUP: UNSUPPORTED,
  EFBIG: 'it is too large for that disk',
  ENAMETOOLONG: 'its name is too long for that disk',
  EXDEV: 'it cannot be moved without copying it',
};

/** The code of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

/** Whether an error says that there is no room. */
export function isDiskFull(error: unknown): boolean {
  return codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT';
}

/** Words an `EntryError` or a system error. Anything else, such as a cancellation, is thrown on. */
export function explain(error: unknown): string {
  if (error instanceof EntryError) return error.message;
  const code = codeOf(error);
  if (!code || !/^E[A-Z\d]+$/.test(code)) throw error;
  return EXPLANATIONS[code] ?? `the system refused with ${code}`;
}

/** Runs `work`, and gives `undefined` if it fails with one of these codes. */
export function tolerating<T>(codes: readonly string[], work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (codes.includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

/** What `look` finds, or `undefined` if the system refuses it. */
export function ifReadable<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    explain(error);
    return undefined;
  }
}

/** The message of anything thrown, to follow "because". */
export function causeOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/\.$/, '');
}
