import { composed, shown, splitPath } from '../disk/names.ts';
import { relativePath } from '../select/named.ts';

/** The `paths` of a restore, or of a deletion of duplicates. Each takes the entry of that name, and every entry under it. */
export class PathFilter {
  readonly #wanted: ReadonlySet<string>;
  readonly #unmatched: Set<string>;

  constructor(paths: readonly string[], directory: string) {
    this.#wanted = new Set(paths.map((path) => composed(relativePath(path, directory))));
    this.#unmatched = new Set(this.#wanted);
  }

  /** The paths that no entry has been counted for. */
  get unmatched(): ReadonlySet<string> {
    return this.#unmatched;
  }

  /** Whether none of the paths has been matched. */
  get matchedNothing(): boolean {
    return this.#unmatched.size === this.#wanted.size;
  }

  takes(entry: string): boolean {
    return spellings(entry).some((spelling) => this.#wanted.has(spelling));
  }

  /** Notes that the paths which take this entry have matched something. */
  match(entry: string): void {
    for (const spelling of spellings(entry)) this.#unmatched.delete(spelling);
  }
}

/** Each way to name an entry, or a folder above it. */
function spellings(entry: string): string[] {
  const found: string[] = [];
  for (let path = entry; path !== ''; [path] = splitPath(path))
    found.push(composed(path), composed(shown(path)));
  return found;
}
