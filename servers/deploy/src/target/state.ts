import { ToolError } from '@askfirst/core';
import * as z from 'zod';

const FORMAT = 1;
const MOST_ATTEMPTS = 20;

/** The most characters that a reason or a cause takes up in a state, which must fit in a ConfigMap. */
export const LONGEST_TEXT = 400;

const version = z.object({ name: z.string(), commit: z.string().optional() });

const attempt = z.looseObject({
  id: z.string(),
  kind: z.enum(['deploy', 'rollback']),
  version,
  from: version.optional(),
  /** Who asked, and why. Without `approval`, the reason may be an approver's. */
  by: z.string(),
  reason: z.string().optional(),
  approval: z
    .object({ via: z.string(), by: z.string().optional(), reason: z.string().optional() })
    .optional(),
  startedAt: z.number(),
});

const holder = attempt.extend({
  process: z.object({
    host: z.string(),
    scope: z.string(),
    pid: z.int().min(1),
    started: z.string().optional(),
  }),
  beatAt: z.number(),
  cancelledBy: z.string().optional(),
});

const entry = attempt.extend({
  status: z.enum(['succeeded', 'failed', 'rolled_back', 'interrupted', 'unverified']),
  /** Whether it touched what is live. */
  changed: z.boolean(),
  /** Whether what it left live passed a check. */
  verified: z.boolean(),
  restored: version.optional(),
  /** Why it did not succeed. */
  cause: z.string().optional(),
  /** Whether a connection failed, which is not the version's fault. */
  unreachable: z.boolean().optional(),
  cancelledBy: z.string().optional(),
  endedAt: z.number(),
});

const freeze = z.object({ reason: z.string(), by: z.string(), at: z.number() });

const state = z.looseObject({
  format: z.literal(FORMAT),
  lock: holder.optional(),
  freeze: freeze.optional(),
  ledger: z.array(entry),
});

/** What a deployment sets out to do, and for whom. */
export type Attempt = z.output<z.ZodObject<typeof attempt.shape>>;
/** The deployment that holds the lock. */
export type Holder = z.output<z.ZodObject<typeof holder.shape>>;
/** A deployment that has ended. */
export type LedgerEntry = z.output<z.ZodObject<typeof entry.shape>>;

/** An order to refuse deploys. */
export type Freeze = z.output<typeof freeze>;

/** A target's lock, freeze and ledger, newest first. They are one document, so they change as one. */
export interface State {
  readonly lock?: Holder | undefined;
  readonly freeze?: Freeze | undefined;
  readonly ledger: readonly LedgerEntry[];
}

/** A document with the stamp of its last write. */
export interface Stamped {
  readonly text: string;
  readonly stamp: string;
}

/** Where a target's state is kept. */
export interface StateStore {
  /** For messages. */
  readonly place: string;
  read(): Promise<Stamped | undefined>;
  /** Writes only if the stamp is still the one that was read, and says whether it was. */
  swap(stamp: string | undefined, text: string): Promise<boolean>;
}

/** A reason or a cause, cut to the length that a state keeps. */
export function clip(text: string): string {
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT - 1).toWellFormed()}…` : text;
}

function parse(stateStore: StateStore, stamped: Stamped | undefined): State {
  if (!stamped) return { ledger: [] };
  try {
    return state.parse(JSON.parse(stamped.text));
  } catch {
    throw new ToolError(
      `The lock and ledger in ${stateStore.place} are damaged, or were written by a newer safe-deploy. ` +
        'They were left untouched. Upgrade, or move them away to start a new ledger.',
    );
  }
}

/** A target's state as it is now. */
export async function readState(stateStore: StateStore): Promise<State> {
  return parse(stateStore, await stateStore.read());
}

/** Changes a target's state atomically. `change` may run more than once, and gives nothing to leave it be. */
export async function updateState(
  stateStore: StateStore,
  change: (current: State) => State | undefined | Promise<State | undefined>,
): Promise<State> {
  for (let tries = 0; tries < MOST_ATTEMPTS; tries += 1) {
    const stamped = await stateStore.read();
    const current = parse(stateStore, stamped);
    const next = await change(current);
    if (!next) return current;
    if (await stateStore.swap(stamped?.stamp, JSON.stringify({ ...current, ...next, format: FORMAT })))
      return next;
    await Bun.sleep(Math.random() * 50);
  }
  throw new ToolError(`The lock in ${stateStore.place} keeps changing. Try again.`);
}
