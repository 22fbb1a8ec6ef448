/** Where a plan stands. `docs/architecture.md` draws the table below. */
export type PlanStatus =
  | 'draft'
  | 'open'
  | 'waiting'
  | 'approved'
  | 'running'
  | 'merged'
  | 'declined'
  | 'rejected'
  | 'withdrawn'
  | 'expired'
  | 'succeeded'
  | 'failed'
  | 'interrupted';

/** One way for a plan to move. */
export interface Transition {
  readonly from: readonly PlanStatus[];
  readonly to: PlanStatus;
  /** The outcome in its line of the trail. A plan that has been put to nobody has none. */
  readonly line: string | undefined;
  /** Whether the plan's time must be left, or be up. The default is that it does not matter. */
  readonly time?: 'left' | 'up';
}

const TABLE = {
  /** Its items are all written. */
  publish: { from: ['draft'], to: 'open', line: undefined },
  /** Nobody answered. */
  wait: { from: ['open'], to: 'waiting', line: 'waiting', time: 'left' },
  /** Its caller asks again, perhaps with a reason or on other terms. */
  remind: { from: ['waiting'], to: 'waiting', line: 'waiting', time: 'left' },
  /** An identical plan is there already. The line names that one. */
  merge: { from: ['open'], to: 'merged', line: 'waiting', time: 'left' },
  approve: { from: ['waiting'], to: 'approved', line: 'approved', time: 'left' },
  /** The question or its terms have changed since it was approved. */
  lapse: { from: ['approved'], to: 'waiting', line: 'waiting', time: 'left' },
  /** Its approval would have started it, but a check failed. */
  hold: { from: ['approved'], to: 'approved', line: 'refused', time: 'left' },
  /** It is approved within its own call: by the form, a waiver or standing consent. */
  confirm: { from: ['open', 'waiting'], to: 'running', line: 'started', time: 'left' },
  /** It began with no stored plan, and hands its work over. Its line is in the trail already. */
  join: { from: ['open'], to: 'running', line: undefined },
  /** The form was accepted, but the change could not be sent. */
  keep: { from: ['open', 'waiting'], to: 'approved', line: 'refused', time: 'left' },
  /** The process that runs it is certain that nothing was sent. */
  giveBack: { from: ['running'], to: 'approved', line: 'refused' },
  /** An approval that was stored is used. */
  start: { from: ['approved'], to: 'running', line: 'started', time: 'left' },
  decline: { from: ['open', 'waiting', 'approved'], to: 'declined', line: 'declined', time: 'left' },
  reject: { from: ['waiting', 'approved'], to: 'rejected', line: 'rejected', time: 'left' },
  /** Its caller no longer wants it. */
  withdraw: { from: ['open', 'waiting', 'approved'], to: 'withdrawn', line: 'withdrawn', time: 'left' },
  expire: { from: ['waiting', 'approved'], to: 'expired', line: 'expired', time: 'up' },
  /** Its tool has changed or gone. */
  outdate: { from: ['waiting', 'approved'], to: 'expired', line: 'expired' },
  /** A process that was taken for dead may still report the truth. */
  succeed: { from: ['running', 'interrupted'], to: 'succeeded', line: 'succeeded' },
  fail: { from: ['running', 'interrupted'], to: 'failed', line: 'failed' },
  /** Nobody can tell whether the change was made. */
  interrupt: { from: ['running'], to: 'interrupted', line: 'interrupted' },
} as const satisfies Record<string, Transition>;

/** Something that can happen to a plan. */
export type LifecycleEvent = keyof typeof TABLE;

/** Every move that a plan can make. Only `giveBack` leads back from `running`, so its change is made at most once. */
export const TRANSITIONS: Readonly<Record<LifecycleEvent, Transition>> = TABLE;

const UNFINISHED: readonly PlanStatus[] = ['draft', 'open', 'waiting', 'approved', 'running'];

/** Whether a plan has come to its end, and is kept as a record. */
export function hasEnded(status: PlanStatus): boolean {
  return !UNFINISHED.includes(status) && status !== 'merged';
}

/** Whether a plan has been used. */
export function hasStarted(status: PlanStatus): boolean {
  return status === 'running' || status === 'succeeded' || status === 'failed' || status === 'interrupted';
}
