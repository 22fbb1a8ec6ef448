import type { ToolResult } from './content.ts';
import type { Awaitable, BaseContext, Context } from './context.ts';
import type { Remember } from './grants.ts';
import type { ApplyContext, Approval, Confirmation, PlanItem } from './steps.ts';

/** What a call is about to do, beyond its tool and its arguments. */
export interface Action<Data = undefined> {
  /**
   * What it changes: absolute paths, or any other names. A name covers those that go on from it with `/`. The plan's
   * page warns when such a file has changed since it was planned. A token that may only read is refused any call
   * that has targets.
   */
  readonly targets?: readonly string[] | undefined;
  /** Stands in for the `reason` argument under `--unattended`. */
  readonly reason?: string | undefined;
  /** What the person may grant with their yes, for an hour of their session. Leave it out of a call that must always ask. */
  readonly remember?: Remember | undefined;
  /** Looks, and changes nothing. It runs once for each plan, and gives JSON data and the items to show. */
  readonly plan?:
    | (() => Awaitable<{ readonly data: Data; readonly items?: readonly PlanItem[] }>)
    | undefined;
  /**
   * Gives what `plan` would have, had these waiting plans changed the same files first, or nothing if that cannot be
   * told. An approver who approves them too sees this instead, and the permit's `planned` is this data.
   */
  after?(
    earlier: readonly EarlierPlan[],
    planned: Data,
  ): Awaitable<{ readonly data: Data; readonly items?: readonly PlanItem[] } | undefined>;
  /** With a waiver: the client decides instead, in a `dialog` that it shows the user, or by its own permissions. */
  readonly via?: 'dialog' | 'client' | undefined;
}

/** A call whose plan waits, or is approved and has not run. */
export interface EarlierPlan {
  readonly tool: string;
  readonly args: Readonly<Record<string, unknown>>;
  /** What its `plan` gave. */
  readonly planned: unknown;
}

/** The context of the work that a permit runs. */
export interface RunContext extends BaseContext, Pick<ApplyContext, 'markPartial'> {
  /** The number of its `started` line in the trail. */
  readonly line: number;
}

/** Leave to make one change. */
export interface Permit<Data = undefined> {
  /** The basis on which it may run. */
  readonly approval: Approval;
  /** What `plan` gave when the plan was made, which may be long ago. */
  readonly planned: Data;
  /**
   * Runs `work` once, between two lines of the trail. With `alone`, no other change to the same targets runs
   * beside it, in any process. If it throws a `ToolError` with `sent: false`, a person's approval holds.
   * Asking a question is an error once it has begun.
   */
  run(
    work: (ctx: RunContext) => Awaitable<string | ToolResult>,
    options?: { readonly alone?: boolean },
  ): Promise<ToolResult>;
}

/** Decides whether a change may be made. */
export interface Gate {
  /**
   * Gives a permit, or ends the call: with a question, a plan that waits, or a refusal. Let what it throws pass.
   * The handler starts again from the top with the answer, and when an approval starts its plan.
   * `terms` are what `.confirm()` would return, except `selectable`. With none, the question names the tool and its
   * arguments. A waived call is no plan: it is a line of the trail before the work, and one after.
   */
  admit<Data = undefined>(
    action: Action<Data>,
    terms?: Confirmation | ((planned: Data) => Confirmation),
  ): Promise<Permit<Data>>;
  /** Gives a permit if a grant of this session covers the call. If none does, go on to `admit`. */
  granted(action: Pick<Action, 'targets' | 'remember'>): Promise<Permit | undefined>;
  /** The places that this session's grants name, for any tool. */
  grantedPlaces(): Promise<string[]>;
}

/** A call that did not come over MCP, such as one that a client's hook reports. */
export interface OutsideCall {
  readonly tool: string;
  readonly args: Readonly<Record<string, unknown>>;
  readonly session: string;
  /** The folder that the session works in. */
  readonly project?: string | undefined;
}

/** The context of a `.gated()` handler. */
export interface GateContext extends Context {
  readonly gate: Gate;
  /** The id of one stdio connection or, on HTTP, of one user's calls until 30 idle minutes. */
  readonly session: string;
}
