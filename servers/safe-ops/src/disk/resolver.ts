import { existsSync } from 'node:fs';
import { realPath } from './folder.ts';
import { native, under } from './names.ts';

/** Where an absolute path leads. */
export interface Resolution {
  /** The path with its links resolved, as far as it exists. */
  readonly real: string;
  /** The names at its end that do not exist. */
  readonly missing: readonly string[];
  /** The links that it passes through, by their own real paths. */
  readonly links: readonly string[];
}

interface Step {
  readonly real: string;
  /** By name, what has been looked up in this folder. */
  readonly next: Map<string, Step | undefined>;
}

function stepTo(path: string): Step | undefined {
  try {
    return existsSync(native(path)) ? { real: realPath(path), next: new Map() } : undefined;
  } catch {
    return undefined;
  }
}

/** Resolves paths that need not exist. It asks the disk about each folder once, so it must not outlive a call. */
export class Resolver {
  readonly #top: Step = { real: '/', next: new Map() };

  resolve(path: string): Resolution {
    const names = path.split('/').filter((name) => name !== '');
    const links: string[] = [];
    let here = this.#top;
    for (const [depth, name] of names.entries()) {
      const location = under(here.real, name);
      if (!here.next.has(name)) here.next.set(name, stepTo(location));
      const step = here.next.get(name);
      if (!step) {
        const missing = names.slice(depth);
        return { real: under(here.real, missing.join('/')), missing, links };
      }
      if (step.real !== location) links.push(location);
      here = step;
    }
    return { real: here.real, missing: [], links };
  }
}

/** The real path of something that need not exist: links are resolved as far as it does. */
export function resolved(path: string): string {
  return new Resolver().resolve(path).real;
}
