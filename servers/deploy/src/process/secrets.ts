import { Secrets as KnownSecrets } from '@askfirst/core';

/** The start of a secret that is shorter than this is too common to hide. */
const SHORTEST_PIECE = 8;

/** Text that arrives in chunks, and leaves with its secrets masked. */
export interface MaskedStream {
  write(chunk: string): void;
  end(): void;
}

/** Secrets that can also be hidden in a stream. */
export class Secrets extends KnownSecrets {
  readonly mask: (text: string) => string = this.hide;

  /** Holds back whatever may turn out to be the start of a secret. */
  stream(emit: (text: string) => void): MaskedStream {
    let held = '';
    return {
      write: (chunk) => {
        const text = held + chunk;
        const open = this.#firstUnfinished(text);
        const cut = this.spans(text).find(([start, end]) => start < open && open < end)?.[0] ?? open;
        held = text.slice(cut);
        if (cut > 0) emit(this.mask(text.slice(0, cut)));
      },
      // A step that is killed can stop in the middle of a secret.
      end: () => emit(held.length >= SHORTEST_PIECE ? '***' : this.mask(held)),
    };
  }

  #firstUnfinished(text: string): number {
    let first = text.length;
    for (const value of this.spellings) {
      for (let at = Math.max(0, text.length - value.length + 1); at < first; at += 1) {
        if (text[at] === value[0] && value.startsWith(text.slice(at))) first = at;
      }
    }
    return first;
  }
}
