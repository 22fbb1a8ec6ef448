import { isUtf8 } from 'node:buffer';
import { printable } from '@askfirst/core';

// A name is any bytes. Here it is a string in which each byte that is not UTF-8 stands as a lone
// surrogate, U+DC80 to U+DCFF, so that it survives JSON and can be turned back into the same bytes.
const STRAY_BYTE = /([\udc80-\udcff])/u;
const PLAIN = /^[ -[\]-~]*$/;

/** The string that stands for these bytes. */
export function decodeName(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes);
  if (isUtf8(buffer)) return buffer.toString();
  let name = '';
  for (let at = 0; at < buffer.length; ) {
    const width = [1, 2, 3, 4].find((count) => isUtf8(buffer.subarray(at, at + count)));
    name += width
      ? buffer.toString('utf8', at, at + width)
      : String.fromCharCode(0xdc00 + buffer.readUInt8(at));
    at += width ?? 1;
  }
  return name;
}

/** A path as the file system takes it. */
export function native(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  const parts = path.split(STRAY_BYTE);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - 0xdc00) : Buffer.from(part))),
  );
}

/** A path on one line, with control codes and stray bytes spelled out and backslashes doubled. */
export function shown(path: string): string {
  if (PLAIN.test(path)) return path;
  const parts = path.replaceAll('\\', '\\\\').split(STRAY_BYTE);
  const spelled = parts.map((part, index) =>
    index % 2 ? `\\x${(part.charCodeAt(0) - 0xdc00).toString(16)}` : part,
  );
  return printable(spelled.join(''));
}

/** The form in which names are compared, so that `café` is one name however it is composed. */
export function composed(name: string): string {
  return PLAIN.test(name) ? name : name.normalize('NFC');
}

/** Whether `path` is `folder` or lies under it, by whole components. Both are absolute and real. */
export function isWithin(path: string, folder: string): boolean {
  return (
    path.startsWith(folder) &&
    (path.length === folder.length || path[folder.length] === '/' || folder === '/')
  );
}

/** `name` under `folder`, which may be `/`, or empty for a relative path. */
export function under(folder: string, name: string): string {
  return folder === '' || folder === '/' ? folder + name : `${folder}/${name}`;
}

/** A relative path's folder, which is empty at the top, and its last name. */
export function splitPath(path: string): [folder: string, name: string] {
  const slash = path.lastIndexOf('/');
  return [path.slice(0, Math.max(0, slash)), path.slice(slash + 1)];
}

/** An absolute path and each folder above it, nearest first. */
export function pathsUpFrom(path: string): string[] {
  const paths: string[] = [];
  for (let each = path; each !== '' && each !== '/'; [each] = splitPath(each)) paths.push(each);
  return [...paths, '/'];
}

/** A path that is absolute, or else relative to `folder`, as an absolute one. */
export function absolute(folder: string, path: string): string {
  if (path === '') return folder;
  return path.startsWith('/') ? path : under(folder, path);
}

/** An absolute path as one relative to `folder` if it lies there, and otherwise as it is. */
export function relativeIfWithin(folder: string, path: string): string {
  return isWithin(path, folder) ? path.slice(folder.length).replace(/^\//, '') : path;
}

/** A name as a disk that ignores case and Unicode form may read it. */
export function folded(text: string): string {
  return PLAIN.test(text) ? text.toLowerCase() : text.toUpperCase().toLowerCase().normalize('NFC');
}
