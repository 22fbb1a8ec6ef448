import type { Awaitable, BaseContext, Context } from './context.ts';

/** One line of a plan: `label` is what a person reads, `value` the JSON that `.apply()` needs. */
export interface PlanItem<Value = unknown> {
  readonly label: string;
  readonly value: Value;
  /** More about it, for the approver. It may have several lines. */
  readonly detail?: string | undefined;
  /** What would change in it, as a unified diff. */
  readonly diff?: string | undefined;
}

/** The stored plan, as the steps after `.plan()` see it. */
export interface StoredPlan<Value = unknown> {
  /** What a later call passes as `plan`. */
  readonly id: string;
  /** How many items it has. */
  readonly count: number;
  /** All items, in order, a page at a time. */
  pages(): AsyncIterable<PlanItem<Value>[]>;
  /** Up to `limit` items from `offset`, counting from 0. */
  items(offset: number, limit: number): Promise<PlanItem<Value>[]>;
}

/** What `ctx.finish()` returns. Return it from the step to end the call there. */
export class Finished {
  readonly #result: unknown;

  constructor(result: unknown) {
    this.#result = result;
  }

  get result(): unknown {
    return this.#result;
  }
}

/** What `.confirm()` returns: the question, the question with its terms, or why none is needed. */
export type Confirmation = string | ConfirmationTerms | { readonly waive: string };

/** A confirmation's question and what it takes to approve it. */
export interface ConfirmationTerms {
  /** Clients show 4 lines of 72 columns: count, place and consequence come first. */
  readonly message: string;
  /** The person must say why. */
  readonly needsReason?: boolean;
  /** `false` keeps `--unattended` from covering this plan. */
  readonly unattended?: boolean;
  /** Only someone other than the caller may approve, in the browser, on an authenticated server. */
  readonly secondPerson?: boolean;
  /** Only a member of this group, signed in through the OpenID Connect issuer, may approve. */
  readonly approverGroup?: string | undefined;
  /**
   * Named facts that the approver sees whole, such as `{ Folder: '/srv/production/logs' }`. A client's form lacks them.
   * The search on the plan's page takes those that begin with `/` for the folders that the labels are in.
   */
  readonly facts?: Readonly<Record<string, string>> | undefined;
  /** What the approver must not miss. A form shows those that `message` lacks beside its Confirm field. */
  readonly warnings?: readonly string[] | undefined;
  /** The approver may untick items on the plan's page. `.apply()` then gets only the ticked ones. */
  readonly selectable?: boolean | undefined;
}

/** How a plan came to be approved. */
export interface Approval {
  readonly via:
    | 'form'
    | 'terminal'
    | 'browser'
    | 'script'
    | 'unattended'
    | 'waived'
    | 'grant'
    | 'dialog'
    | 'client';
  readonly by: string;
  readonly reason: string | undefined;
}

/** The context of `.plan()`, which runs once and so cannot ask. */
export interface PlanContext<Result> extends BaseContext {
  /** Return this to end the call with a result and no change. */
  readonly finish: (result: Result) => Finished;
}

/** The context of `.confirm()`. */
export interface ConfirmContext<Value = unknown> extends BaseContext {
  readonly plan: StoredPlan<Value>;
}

/** The context of `.review()`, the one step that can ask. */
export interface ReviewContext<Result, Value = unknown>
  extends Context,
    PlanContext<Result>,
    ConfirmContext<Value> {}

/** The context of `.apply()`. It cannot ask: the asking is over. */
export interface ApplyContext<Value = unknown> extends ConfirmContext<Value> {
  /** Its `reason` is the approver's, or else the caller's. `ownReason` is only ever one that the approver gave. */
  readonly approval: Approval & { readonly ownReason?: string | undefined };
  /** Why the caller asked for this, if they said. */
  readonly reason: string | undefined;
  /** How many items the approver unticked. `plan` has only the others. The result's `_meta` has it as `left_out`. */
  readonly leftOut: number;
  /**
   * Says that only part of the change was made. The result and the trail get `partial: true`. Some clients show the
   * model only the value of `.output()`, so say it there too.
   */
  readonly markPartial: () => void;
  /**
   * Says that the work goes on after this step, so that what the step returns or throws no longer
   * settles the plan. The plan stays `running` until some process calls `host.settlePlan`. It counts as
   * `interrupted` if the process `pid`, on this machine, ends first, if the step names no
   * process and then throws, or if a day passes.
   */
  readonly handOver: (to?: { readonly pid?: number | undefined }) => Promise<void>;
}

/** How work that was handed over ended. */
export interface Settlement {
  /** `interrupted` means that nobody can tell whether the change was made. */
  readonly outcome: 'succeeded' | 'partial' | 'failed' | 'interrupted';
  readonly summary: string;
  /** For a caller that still waits: the final value of the tool's `.output()`, or the machine fields of its error. */
  readonly value?: Readonly<Record<string, unknown>> | undefined;
}

type Unfinished<T> = Exclude<T, Finished>;

/** The data that a plan step gives, whether it returns it or is a generator that ends with it. */
export type PlanData<Returned> =
  Returned extends AsyncGenerator<unknown, infer Data, never>
    ? Unfinished<Data>
    : Unfinished<Awaited<Returned>>;

type ValueOf<Yielded> = Yielded extends readonly PlanItem<infer Value>[]
  ? Value
  : Yielded extends PlanItem<infer Value>
    ? Value
    : never;

/** The value of the items that a plan step yields. */
export type PlanValue<Returned> =
  Returned extends AsyncGenerator<infer Yielded, unknown, never> ? ValueOf<Yielded> : never;

/** Includes `true` if a plan step yields something other than items. */
export type YieldsOther<Returned> =
  Returned extends AsyncGenerator<infer Yielded, unknown, never>
    ? 0 extends 1 & Yielded
      ? false
      : Yielded extends { label: string } | readonly { label: string }[]
        ? false
        : true
    : false;

/** The steps of a destructive tool, with their types erased. */
export interface Steps {
  readonly plan?: (args: unknown, ctx: PlanContext<unknown>) => unknown;
  readonly review?: (plan: unknown, args: unknown, ctx: ReviewContext<unknown>) => Awaitable<unknown>;
  readonly ownArgs?: readonly string[] | undefined;
  readonly confirm?: (plan: unknown, args: unknown, ctx: ConfirmContext) => Awaitable<Confirmation>;
  readonly apply: (plan: unknown, args: unknown, ctx: ApplyContext) => Awaitable<unknown>;
}
