import { isRecord } from '../text/json.ts';
import { TASKS_EXTENSION } from '../transport/peer.ts';
import type { Json } from './settings.ts';

/** What is declared while no client is known, and to a server that all clients share. */
export const ANY_CLIENT: Json = {
  elicitation: { form: {}, url: {} },
  sampling: {},
  roots: { listChanged: true },
};

/** What a server is told that a client can do. Tasks are declared call by call. */
export function declaredFor({
  elicitation,
  sampling,
  roots,
  experimental,
  extensions,
}: Readonly<Json>): Json {
  const { [TASKS_EXTENSION]: _tasks, ...others } = isRecord(extensions) ? extensions : {};
  const declared = {
    elicitation,
    sampling,
    // The server hears of the client's roots as a change.
    roots: roots && { ...roots, listChanged: true },
    experimental,
    extensions: Object.keys(others).length > 0 ? others : undefined,
  };
  return Object.fromEntries(Object.entries(declared).filter(([, value]) => value !== undefined));
}

const kinds = new WeakMap<Readonly<Json>, string>();

/** Equal for clients that can do the same things, however they spell that. Each call asks, so it is kept. */
export function kindOf(capabilities: Readonly<Json> = {}): string {
  return kinds.getOrInsertComputed(capabilities, () => {
    const { elicitation, sampling, roots, experimental, extensions } = declaredFor(capabilities);
    const names = (declared: unknown): string[] | undefined =>
      isRecord(declared) ? Object.keys(declared).sort() : undefined;
    // A bare `elicitation: {}` means forms.
    const asks = names(elicitation)?.join() ?? 'nothing';
    return JSON.stringify([
      asks || 'form',
      names(sampling),
      Boolean(roots),
      names(experimental) ?? [],
      names(extensions) ?? [],
    ]);
  });
}
