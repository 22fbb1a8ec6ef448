import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { hasDied, identifyProcess, type ProcessId } from '@askfirst/core';
import { digest } from '@askfirst/core/proxy';
import { Memory } from './memory.ts';

/** A running guard, as the hooks of its client see it. */
export interface Relaying {
  /** What the client calls it, if `--name` tells. */
  readonly name?: string | undefined;
  readonly tools: readonly string[];
}

/** A client may be started anew for each turn of one conversation, so what it leaves is kept for this long. */
const GRACE_MS = 10 * 60_000;

const nameOf = (value: unknown): string => digest(value).slice(0, 24);

/**
 * What the guards and hooks of one user share, as files in the state folder:
 *
 * - `NAME.memory` is the memory of a conversation that hooks report, or else of a client's process.
 * - `NAME.owner` names the process without which that memory is of no more use.
 * - `CLIENT.PID.guard` says what a guard relays.
 * - `CLIENT.latest` names a client's latest conversation, and `CALL.call` that of a call which is on its way to a guard.
 */
export class FlowFolder {
  readonly #path: string;
  readonly #mapped = new Map<string, { readonly memory: Memory; readonly inode: number }>();

  constructor(stateDir: string) {
    this.#path = join(stateDir, 'flow');
  }

  /** The memory of a conversation, by its id, or of a client. `isNew` hears of one that was not there. */
  open(of: string | ProcessId, owner: ProcessId, isNew?: (memory: Memory) => void): Memory {
    const name = nameOf(of);
    const found = this.#find(name);
    if (found) return found;
    const bytes = Memory.blank();
    isNew?.(new Memory(bytes));
    this.#write(`${name}.owner`, JSON.stringify(owner));
    // Of several processes that make it at once, one wins, and none sees it half made.
    this.#write(`${name}.memory`, bytes, (from, to) => {
      try {
        linkSync(from, to);
      } catch (error) {
        if (!existsSync(to)) throw error;
      } finally {
        rmSync(from);
      }
    });
    return this.#find(name) as Memory;
  }

  /** The memory of a conversation or a client, if there is one. */
  find(of: string | ProcessId): Memory | undefined {
    return this.#find(nameOf(of));
  }

  drop(of: string | ProcessId): void {
    this.#drop(nameOf(of));
  }

  /** Tells a client's guards which conversation it is in now. */
  announce(client: ProcessId, conversation: string): void {
    const name = nameOf(conversation);
    if (this.#read(`${nameOf(client)}.latest`) === name) return;
    this.#write(`${name}.owner`, JSON.stringify(client));
    this.#write(`${nameOf(client)}.latest`, name);
  }

  /** Tells them which conversation one call belongs to, until the result is disposed of. A client may hold several. */
  expect(call: string, conversation: string): Disposable {
    this.#write(`${nameOf(call)}.call`, nameOf(conversation));
    return { [Symbol.dispose]: () => rmSync(join(this.#path, `${nameOf(call)}.call`), { force: true }) };
  }

  /** Gives the function with which a client's guard finds the conversation of a call, if hooks have reported one. */
  conversationsOf(client: ProcessId): (call: unknown) => Memory | undefined {
    const latest = `${nameOf(client)}.latest`;
    return (call) => {
      const name = (typeof call === 'string' && this.#read(`${nameOf(call)}.call`)) || this.#read(latest);
      return name ? this.#find(name) : undefined;
    };
  }

  /** Says what this process relays for a client. `key` tells the guards of one process apart. */
  enter(client: ProcessId, key: string, relaying: Relaying): void {
    this.#write(
      `${nameOf(client)}.${key}.guard`,
      JSON.stringify({ ...relaying, process: identifyProcess() }),
    );
  }

  /** The last guard of a client to leave takes its memory along. */
  leave(client: ProcessId, key: string): void {
    rmSync(join(this.#path, `${nameOf(client)}.${key}.guard`), { force: true });
    if (this.guardsOf(client).length === 0) this.drop(client);
  }

  guardsOf(client: ProcessId): Relaying[] {
    const prefix = nameOf(client);
    return this.#files()
      .filter((file) => file.startsWith(prefix) && file.endsWith('.guard'))
      .flatMap((file) => this.#living<Relaying>(file, 'process') ?? []);
  }

  /** Removes what killed processes have left. */
  sweep(): void {
    const isOld = (file: string): boolean =>
      (statSync(join(this.#path, file), { throwIfNoEntry: false })?.mtimeMs ?? 0) < Date.now() - GRACE_MS;
    for (const file of this.#files().filter(isOld)) {
      const [name = '', kind] = [file.split('.')[0], file.split('.').at(-1)];
      const isOfUse =
        kind === 'guard'
          ? this.#living(file, 'process')
          : this.#living(`${kind === 'latest' || kind === 'call' ? this.#read(file) : name}.owner`);
      if (!isOfUse) rmSync(join(this.#path, file), { force: true });
    }
  }

  /** What a file holds, if the process that it names is alive. */
  #living<Held>(file: string, field?: string): Held | undefined {
    const text = this.#read(file);
    const held = text && JSON.parse(text);
    return held && !hasDied(field ? held[field] : held, undefined) ? held : undefined;
  }

  #find(name: string): Memory | undefined {
    const file = join(this.#path, `${name}.memory`);
    const inode = statSync(file, { throwIfNoEntry: false })?.ino;
    if (this.#mapped.get(name)?.inode !== inode) this.#mapped.delete(name);
    if (inode !== undefined && !this.#mapped.has(name))
      this.#mapped.set(name, { memory: new Memory(Bun.mmap(file, { shared: true })), inode });
    return this.#mapped.get(name)?.memory;
  }

  #drop(name: string): void {
    this.#mapped.delete(name);
    for (const kind of ['memory', 'owner']) rmSync(join(this.#path, `${name}.${kind}`), { force: true });
  }

  #files(): string[] {
    return existsSync(this.#path) ? readdirSync(this.#path) : [];
  }

  #read(file: string): string | undefined {
    const path = join(this.#path, file);
    try {
      return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw error;
    }
  }

  #write(
    file: string,
    content: string | Uint8Array,
    place: (from: string, to: string) => void = renameSync,
  ): void {
    mkdirSync(this.#path, { recursive: true, mode: 0o700 });
    const draft = join(this.#path, `${process.pid}.draft`);
    writeFileSync(draft, content, { mode: 0o600 });
    place(draft, join(this.#path, file));
  }
}
