import type { StepContext } from '../target/executor.ts';
import type { Attempt, StateStore } from '../target/state.ts';
import type { Version } from '../versions/version.ts';

/** What a target says is live: a version, nothing at all, or why it cannot tell. */
export interface Live {
  readonly version?: Version | undefined;
  readonly unknown?: string | undefined;
  /** With `unknown`: the target did answer, and what it holds is no one release. */
  readonly isForeign?: boolean;
  /** With `unknown`: a host could not be reached. */
  readonly isUnreachable?: boolean;
}

/** Why a version is made live. `restore` undoes the deployment that is running. */
export type Move = Attempt['kind'] | 'restore';

/** Somebody else changed the target during a deployment, so going back would undo their work. */
export class Superseded extends Error {}

/** One way to deploy. `host` is one of `hosts`. Locking, verifying and deciding to go back are not its job. */
export interface Driver {
  /** Where the lock and the ledger live. */
  readonly stateStore: StateStore;
  /** The places that change, one at a time. A target that changes as a whole has one, with no name. */
  readonly hosts: readonly (string | undefined)[];
  /** Whether `activate` itself waits until the version works. */
  readonly verifies: boolean;
  /** Whether it hands a version's name to a script, which may look that name up in git. */
  readonly looksUpNames?: boolean;
  /** Whether it ships whatever a registry has under a version's name, which may change when the tag moves. */
  readonly shipsByName?: boolean;
  /** Asks the target. Absent when there is no way to. */
  live?(): Promise<Live>;
  /** Where the target's names lead, by files outside the config. A plan is bound to it. */
  destination?(): Promise<string>;
  /** Refuses a change that the target could not carry out. */
  checkMove?(from: Version | undefined, to: Version, kind: Attempt['kind']): void | Promise<void>;
  /** Gets a version ready, without touching what is live. */
  prepare?(version: Version, kind: Attempt['kind'], work: StepContext): Promise<void>;
  /** Makes a version live. */
  activate(version: Version, move: Move, host: string | undefined, work: StepContext): Promise<void>;
  /** Throws unless what was made live, or else what is there, still works by the driver's own measure. */
  confirm?(work: StepContext): Promise<void>;
  /** Asks once, by that same measure. Gives the problem, if there is one, or throws `Unanswered`. */
  probe?(work: StepContext): Promise<string | undefined>;
  /** Undoes `activate` where no earlier version is known by name. Says whether there was anything to put back. */
  putBack?(host: string | undefined, work: StepContext): Promise<boolean>;
  /** Clears away what is no longer needed. `good` must stay within reach. */
  cleanUp?(succeeded: boolean, good: Version | undefined, work: StepContext): Promise<void>;
  /** Ends the steps that a dead deployment left running on the target. */
  endSteps?(): Promise<void>;
}
