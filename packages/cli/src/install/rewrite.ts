import * as fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { ToolError } from '@askfirst/core';

/** Dotfiles are often links into a repository. The link stays, and what it points at changes. */
function follow(path: string): string {
  if (fs.statSync(path, { throwIfNoEntry: false })) return fs.realpathSync(path);
  if (!fs.lstatSync(path, { throwIfNoEntry: false })) return path;
  return follow(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path)));
}

/** A file's text, which is empty if there is no such file. */
export function readText(path: string): string {
  if (!fs.existsSync(path)) return '';
  const bytes = fs.readFileSync(path);
  const text = bytes.toString();
  if (text.includes('\0') || !bytes.equals(Buffer.from(text))) throw new ToolError('it is not UTF-8 text');
  return text;
}

/** Throws if a file that exists could not be replaced. */
export function checkWritable(file: string): void {
  const path = follow(file);
  try {
    fs.accessSync(dirname(path), fs.constants.W_OK);
    if (fs.statSync(path).mode & 0o200) return;
  } catch {}
  throw new ToolError('its file is read-only');
}

/** Edits a text file, which need not exist, so that a reader sees all of the change or none. Gives whether it changed. */
export function rewrite(file: string, edit: (text: string) => string, mode = 0o666): boolean {
  const path = follow(file);
  const before = readText(path);
  const after = edit(before);
  if (after === before) return false;
  const existing = fs.statSync(path, { throwIfNoEntry: false });
  // A rename would replace even a file that its owner has made read-only.
  if (existing && (existing.mode & 0o200) === 0) throw new ToolError('it is read-only');
  fs.mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${crypto.randomUUID()}.tmp`;
  try {
    // Other servers' entries often hold keys, so the draft is never more readable than the file.
    fs.writeFileSync(draft, after, { flag: 'wx', mode: existing ? 0o600 : mode, flush: true });
    if (existing) {
      if (process.getuid?.() === 0) fs.chownSync(draft, existing.uid, existing.gid);
      fs.chmodSync(draft, existing.mode);
    }
    if (readText(path) !== before) throw new ToolError('another program changed it just now');
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
  return true;
}
