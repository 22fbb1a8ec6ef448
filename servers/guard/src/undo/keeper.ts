import { type Host, Secrets } from '@askfirst/core';
import { headline } from '@askfirst/core/proxy';
import type { Effect } from '../profiles/effect.ts';
import { CHANGING, valuesOf } from '../profiles/roles.ts';
import { locate } from '../rules/within.ts';
import { Disk, type Snapshot, statOf, type Taking } from './disk.ts';
import { filesOf } from './git.ts';
import { LONGEST_DIFFED, MOST_DIFFED, maskedDiffs, ownFiles } from './listing.ts';
import { withFooting } from './reversal.ts';
import { scopesOf } from './scopes.ts';
import { type Change, differences, type FileChange, isUnder, type Scope } from './state.ts';
import { type Limits, UndoStore } from './store.ts';

/** What is kept of the files that a call may change. */
export interface Kept {
  readonly scopes: readonly Scope[];
  readonly snapshot?: Snapshot;
  /** The files that the call may check out, whether they are there now or not. */
  readonly incoming?: readonly string[];
  /** Why they could not all be put back, as a clause. */
  readonly gap?: string | undefined;
}

/** What is kept for a call that is about to be sent. */
export interface Keeping extends Kept {
  /** Notes what the call changed. Without this, its change stays on record as one that was never seen to end. */
  end(gap?: string): void;
  /** For a call that may never have run: takes its change off the record, until it ends, if nothing has changed yet. */
  dropIfIdle(): void;
}

type Call = Pick<Change, 'line' | 'tool' | 'session' | 'gap'>;
type Changing = Pick<Effect, 'uses' | 'ignoredToo'> &
  Partial<Pick<Effect, 'revisions'>> &
  Pick<Taking, 'lenient'>;

/** Keeps what calls are about to change. */
export class Keeper implements Disposable {
  readonly #store: UndoStore;
  readonly #disk: Disk;
  readonly #secrets: Secrets;

  constructor(stateDir: string, secrets: Secrets = new Secrets()) {
    this.#secrets = secrets;
    this.#store = new UndoStore(stateDir);
    this.#disk = new Disk(locate(stateDir));
  }

  /** Finds out whether a call's files can be kept, by keeping them. That also makes `keep` quick. */
  rehearse(effect: Changing, limits: Limits): Kept {
    return this.#take(effect, limits, false, (kept) => kept);
  }

  /** When this returns with a snapshot, that is on disk. */
  keep(effect: Changing, limits: Limits, call: Call): Keeping {
    const kept = this.#take(effect, limits, true, (taken): Keeping => {
      const { scopes, snapshot, gap = call.gap } = taken;
      const files = Array.from(snapshot.states, ([path, before]) => ({ path, before }));
      const change = { ...call, at: Date.now(), scopes, files, gap, ended: false };
      const id = this.#store.add(change);
      return {
        ...taken,
        gap,
        end: (shortfall) => this.#end(id, { ...change, gap: gap ?? shortfall }, snapshot),
        dropIfIdle: () => this.#dropIfIdle(id, change, snapshot),
      };
    });
    if ('end' in kept) return kept;
    return {
      ...kept,
      dropIfIdle() {},
      end: () => limits.bytes > 0 && this.#noteUnkept(effect, call, kept.gap),
    };
  }

  [Symbol.dispose](): void {
    this.#store[Symbol.dispose]();
  }

  #take<T extends Kept>(
    { uses, ignoredToo, revisions = [], lenient }: Changing,
    limits: Limits,
    durable: boolean,
    record: (kept: Kept & { snapshot: Snapshot }) => T,
  ): T | Kept {
    if (limits.bytes === 0) return { scopes: [], gap: 'undo is turned off' };
    const store = this.#store;
    try {
      const scopes = scopesOf(uses);
      const incoming = scopes.flatMap(({ kind, path }) =>
        kind === 'worktree' ? revisions.flatMap((revision) => filesOf(path, revision)) : [],
      );
      return store.write(durable, () => {
        const snapshot = this.#disk.snapshot(scopes, { store, mostBytes: limits.bytes / 2, lenient });
        const skipped = snapshot.skipped
          .values()
          .find(
            (large) => ignoredToo || incoming.some((path) => isUnder(path, large) || isUnder(large, path)),
          );
        const gap = snapshot.gaps[0] ?? (skipped && `${skipped} is ignored by git, and too large to keep`);
        store.sweep(limits, () =>
          snapshot.states.values().flatMap((state) => (state.type === 'file' ? [state.hash] : [])),
        );
        return record({ scopes, snapshot, incoming, gap });
      });
    } catch (error) {
      return { scopes: [], gap: headline(error) };
    }
  }

  /** Without this, undoing its session would pass for complete. */
  #noteUnkept({ uses }: Changing, call: Call, gap: string | undefined): void {
    const scopes = valuesOf(uses, CHANGING).map((path): Scope => ({ path, kind: 'entry' }));
    try {
      this.#store.write(false, () =>
        this.#store.add({ ...call, at: Date.now(), scopes, files: [], gap, ended: true }),
      );
    } catch (error) {
      console.error(`That line ${call.line} of the trail has no undo could not be noted: ${headline(error)}`);
    }
  }

  #dropIfIdle(id: number, { scopes }: Change, { states, skipped }: Snapshot): void {
    try {
      if (differences(states, this.#disk.snapshot(scopes, { skipped }).states).length === 0)
        this.#store.write(false, () => this.#store.remove(id));
    } catch {
      // What cannot be looked at stays on record.
    }
  }

  /** Keeps what a call wrote, for its diff. The next change of that file needs it too. */
  #keepWritten(files: readonly FileChange[]): void {
    for (const { path } of files) {
      try {
        const stats = statOf(path);
        if (stats?.isFile() && stats.size <= LONGEST_DIFFED) this.#disk.stateOf(path, stats, this.#store);
      } catch {
        // Undo does not need it.
      }
    }
  }

  #end(id: number, change: Change, { states, skipped }: Snapshot): void {
    try {
      const changed = differences(
        states,
        this.#disk.snapshot(change.scopes, { skipped, lenient: true }).states,
      );
      const files = withFooting(changed, change.scopes, this.#disk);
      this.#store.write(false, () => {
        if (files.length === 0 && !change.gap) return this.#store.remove(id);
        const diffed = ownFiles({ ...change, files }).slice(0, MOST_DIFFED);
        this.#keepWritten(diffed);
        const masked = maskedDiffs(diffed, this.#store, this.#secrets);
        this.#store.replace(id, { ...change, files, masked, ended: true });
      });
    } catch (error) {
      console.error(`What line ${change.line} of the trail changed could not be noted: ${headline(error)}`);
    }
  }
}

const keepers = new WeakMap<Host, Keeper>();

/** The one keeper of a running guard. */
export function keeperOf(host: Host): Keeper {
  const known = keepers.get(host);
  if (known) return known;
  const keeper = new Keeper(host.stateDir, host.secrets);
  keepers.set(host, keeper);
  host.onClose(() => keeper[Symbol.dispose]());
  return keeper;
}
