import type { Shape } from '../schema/json-schema.ts';
import type { PlainSchema, StandardObject } from '../schema/source.ts';
import type { Icon, ToolResult, WithContent } from './content.ts';
import type {
  AccessRule,
  Awaitable,
  BaseContext,
  Capability,
  Context,
  Effect,
  MissingQuestion,
  Parsed,
} from './context.ts';
import type { GateContext } from './gate.ts';
import type { AfterEnd, AfterUndo, AmongSteps, BeforeSteps } from './order.ts';
import type {
  ApplyContext,
  Confirmation,
  ConfirmContext,
  Finished,
  PlanContext,
  PlanData,
  PlanValue,
  ReviewContext,
  YieldsOther,
} from './steps.ts';
import type { Listing, Tool } from './tool-definition.ts';
import type { Flat, HoldsNotJson, InputOf, Misuse, OnlyIf, OutputOf, Unparsed } from './types.ts';
import type { Keeping, UndoOptions, UndoStep } from './undo.ts';

/** What else a handler may return beside its `Result`. The advice is there to show in the compiler's error. */
type Also<Result> = string extends Result
  ? Misuse<'To return an object, declare its .output() first.'>
  : WithContent<Result>;

type TakesReserved<Args> = string extends keyof Args
  ? false
  : keyof Args & ('plan' | 'reason') extends never
    ? false
    : true;
type Reserved = 'Every destructive tool already takes `plan` and `reason`. Rename your argument.';

/** `.plan()`. Its first two forms match only a mistake. */
interface PlanStep<Args, Result, Made> {
  <Returned>(
    step: ((args: Args, ctx: PlanContext<Result>) => Returned) & OnlyIf<YieldsOther<Returned>>,
  ): Misuse<'A plan yields { label, value } items, singly or in arrays.'>;
  <Returned>(
    step: ((args: Args, ctx: PlanContext<Result>) => Returned) &
      OnlyIf<HoldsNotJson<PlanData<Returned> | PlanValue<Returned>>>,
  ): Misuse<'A plan is stored as JSON. Use a string, number or array in place of a Date, Map, Set or bigint.'>;
  <Returned>(
    step: (args: Args, ctx: PlanContext<Result>) => Returned,
  ): PlannedTool<Args, Result, PlanData<Returned>, PlanValue<Returned>, Made>;
}

type Certain<Args, Name extends keyof Args> = Flat<
  Omit<Args, Name> & { [Key in Name]-?: Exclude<Args[Key], undefined> }
>;
type Uncertain<Args, Name extends PropertyKey> = Flat<Omit<Args, Name> & Partial<Args>>;
type IfDestructive<E, Step> = E extends 'destructive'
  ? Step
  : E extends undefined
    ? Misuse<'State the effect first: .destructive() comes before .plan() and .confirm().'>
    : Misuse<'Only a .destructive() tool has .plan(), .confirm() and .apply(). Others end in .run().'>;

type HandlerContext<E> = E extends 'destructive' ? ApplyContext<never> : Context;

type ApplyStep<Args, Result, Plan, Ctx, Made> = (
  step: (plan: Plan, args: Args, ctx: Ctx) => Awaitable<Result | Also<Result>>,
) => Made & AfterEnd;

type RunStep<Args, Result, Ctx, Made> = (
  handler: (args: Args, ctx: Ctx) => Awaitable<Result | Also<Result>>,
) => Made & AfterEnd;

/** A tool with an `.undo()` and no other steps, which needs only `.run()`. */
export interface RunnableTool<Args, Result, Ctx, Made> extends AfterUndo {
  readonly run: RunStep<Args, Result, Ctx, Made>;
}

/** A destructive tool that needs only `.apply()`. */
export interface UndoableTool<Args, Result, Plan, Ctx, Made>
  extends AmongSteps<'plan' | 'review' | 'confirm' | 'undo'> {
  readonly apply: ApplyStep<Args, Result, Plan, Ctx, Made>;
}

interface LastSteps<Args, Result, Plan, Value, Made> {
  /** Takes a change back, from what `.apply()` gave to `ctx.keepForUndo`. The question says that it can be undone. */
  undo<Kept>(
    step: UndoStep<Kept>,
    options?: UndoOptions<[plan: Plan, args: Args]>,
  ): UndoableTool<Args, Result, Plan, ApplyContext<Value> & Keeping<Kept>, Made>;
  /**
   * Makes the change, once, on the plan that was shown. A `ToolError` reaches the model in your words, and any other
   * error gets the note that part of the change may have been made.
   */
  readonly apply: ApplyStep<Args, Result, Plan, ApplyContext<Value>, Made>;
}

interface ConfirmStep<Args, Result, Plan, Value, Made> extends LastSteps<Args, Result, Plan, Value, Made> {
  /**
   * Words the question, or waives it. Without this step the tool gets a general question. It runs again before an
   * approved plan does. If the message, facts or warnings have changed, or the approval does not meet the new terms,
   * the plan waits again.
   */
  confirm(
    step: (plan: Plan, args: Args, ctx: ConfirmContext<Value>) => Awaitable<Confirmation>,
  ): ConfirmedTool<Args, Result, Plan, Value, Made>;
}

/** A destructive tool that can still be given an undo. */
export interface ConfirmedTool<Args, Result, Plan, Value, Made>
  extends LastSteps<Args, Result, Plan, Value, Made>,
    AmongSteps<'plan' | 'review' | 'confirm'> {}

/** A destructive tool that can still word its confirmation. */
export interface ReviewedTool<Args, Result, Plan, Value, Made>
  extends ConfirmStep<Args, Result, Plan, Value, Made>,
    AmongSteps<'plan' | 'review'> {}

/** A destructive tool with a plan. */
export interface PlannedTool<Args, Result, Plan, Value, Made>
  extends ConfirmStep<Args, Result, Plan, Value, Made>,
    AmongSteps<'plan'> {
  /**
   * Sees the plan, may ask, and may finish the call, as a dry run does. `ownArgs` names the arguments
   * that only steer this step, such as `dry_run`: the later steps do not get them, and a call that
   * passes `plan` without them skips the review. It cannot alter the plan, so a choice that changes what happens must
   * be an argument. Throw a `ToolError` with `status: 'declined'` to end the plan. If one of its questions goes
   * unanswered, neither a waiver nor `--unattended` covers that plan, in this call or a later one.
   */
  review<Own extends keyof Args & string = never>(
    step: (plan: Plan, args: Args, ctx: ReviewContext<Result, Value>) => Awaitable<Finished | undefined>,
    options?: { readonly ownArgs?: readonly Own[] },
  ): ReviewedTool<Flat<Omit<Args, Own>>, Result, Plan, Value, Made>;
}

/** Builds a tool. Each step returns a new builder, so a base can be shared. `Made` is the finished tool. */
export interface ToolBuilder<
  Args,
  Result,
  E extends Effect | undefined,
  Asked extends PropertyKey = never,
  Made extends Tool = Tool,
> extends BeforeSteps {
  /** What the tool does, for the model. Clients keep 4,096 characters. */
  describe(description: string): this;
  title(title: string): this;
  /** Each `src` is an `https:` or a `data:image/` URL. */
  icons(...icons: Icon[]): this;
  /**
   * Aborts `ctx.signal` and answers with an error after a time such as `30s`. Each round gets the whole time, and
   * waiting for a person does not count. A change that has begun may go on, so the error says that its outcome is
   * unknown, and the trail records how it really ends.
   */
  timeout(limit: string): this;
  /** Calling it again with the same arguments changes nothing more. */
  idempotent(): this;
  /** It reaches systems outside the server's own domain. */
  openWorld(): this;
  /** They are listed as `askfirst/tags` in `_meta`. */
  tags(...tags: string[]): this;
  /** Adds to the listing's `_meta`. */
  meta(meta: Readonly<Record<string, unknown>>): this;
  /** Answers error -32021 to a client that lacks one of these. */
  requires(...capabilities: Capability[]): this;
  /**
   * Allows this many rounds of questions beside the confirmation. The default is one. With sampling and roots a
   * call has ten rounds, and two more for each step above one, but the SDK's client gives up at ten.
   */
  asks(rounds: number): this;
  /** Offers it only to the users whom every such rule allows. The rules are checked again when a plan runs. */
  allow(rule: AccessRule): this;
  /**
   * Runs it as a durable job for a client that has the tasks extension. Other clients wait for it as usual.
   * In a job, `ctx.log` goes nowhere, and a question sets `input_required` until `tasks/update` answers it.
   * A thrown `ToolError` completes the task with an error result, and any other error fails a task that is not
   * destructive. A job on another machine counts as dead after 20 seconds of silence.
   */
  task(): this;
  /**
   * Attaches a page, which clients that show views draw the result with. Its scripts and styles are bundled into
   * it. A destructive tool that has none gets the plan view. The page follows the tool's `.allow` rules. A page
   * that is missing, as after a plain `bun build`, is not offered, and the server says so on stderr.
   *
   * @example
   * ```ts
   * import { tool } from '@askfirst/core';
   *
   * export const sales = tool('sales')
   *   .readOnly()
   *   .view(new URL('./views/sales.html', import.meta.url))
   *   .run(() => 'Up by 4%.');
   * ```
   */
  view(page: URL): this;

  /** It changes nothing. */
  readOnly(): ToolBuilder<Args, Result, 'read-only', Asked, Made>;
  /** It adds things, and never overwrites or removes any. */
  additive(): ToolBuilder<Args, Result, 'additive', Asked, Made>;
  destructive(this: OnlyIf<TakesReserved<Args>>): Misuse<Reserved>;
  /**
   * It may overwrite or remove things, so it runs only after a confirmation. Only an accepted form with
   * `confirm: true` approves, and a declined one also ends any identical plan that waits.
   *
   * A call that passes `plan` may leave the other arguments out, and must agree with those that it gives. A plan
   * belongs to its user, its tool, the server's options and, except over HTTP, the working directory. It keeps the
   * defaults that its arguments had when it was made. A user's identical calls share one waiting plan.
   *
   * With `repeatToRun` it takes no `plan`
   * or `reason`: once its plan is approved, the same user's first identical call runs it, or collects its result.
   */
  destructive(options?: {
    readonly repeatToRun: true;
  }): ToolBuilder<Args, Result, 'destructive', Asked, Made>;

  input<S extends Shape>(
    fields: S & OnlyIf<E extends 'destructive' ? TakesReserved<S> : false>,
  ): Misuse<Reserved>;
  /**
   * Sets the arguments with one whole schema: a zod object, any Standard Schema, or plain JSON Schema. Several
   * `.input` steps add up only if they are zod's. Some clients reject `$ref`, so a library's schema is listed
   * inlined, as JSON Schema 2020-12 with `additionalProperties: false`. Only a recursive one keeps a `$ref`.
   */
  input<S extends StandardObject | PlainSchema>(
    schema: S,
  ): ToolBuilder<Flat<Args & OutputOf<S>>, Result, E, Asked, Made>;
  /** Adds arguments, as zod schemas by name. Any others are refused. */
  input<S extends Shape>(fields: S): ToolBuilder<Flat<Args & Parsed<S>>, Result, E, Asked, Made>;
  /** Makes the result a value of one whole schema. */
  output<S extends StandardObject | PlainSchema>(
    schema: S,
    render?: (result: OutputOf<S>) => string,
  ): ToolBuilder<Args, InputOf<S>, E, Asked, Tool<Made['name'], OutputOf<S>>>;
  /** Makes the result a typed value. `render` words it for clients that show only text; the default is JSON. */
  output<S extends Shape>(
    fields: S,
    render?: (result: Parsed<S>) => string,
  ): ToolBuilder<Args, Unparsed<S>, E, Asked, Tool<Made['name'], Parsed<S>>>;
  /**
   * Stands in for another server's tool. It is listed exactly as given, but for its name. Arguments are
   * checked against `inputSchema` and are never altered, and the handler returns a whole result.
   * `ctx.client` passes the other server's questions on. With `.gated()`, checking the arguments is left to the
   * other server, and a number that a double would change comes as a `JSON.rawJSON` value.
   */
  verbatim(listing: Listing): ToolBuilder<Record<string, unknown>, ToolResult, E, Asked, Made>;
  /**
   * Makes an argument optional on the wire and certain in the handler, by asking for it. All missing arguments
   * share one form, so a function that words a question may find that another is missing too.
   */
  askIfMissing<Name extends keyof Args & string>(
    name: Name | Misuse<'Declare this argument with .input() before .askIfMissing().'>,
    question:
      | MissingQuestion
      | ((args: Uncertain<Args, Asked | Name>, ctx: BaseContext) => Awaitable<MissingQuestion>),
  ): ToolBuilder<Certain<Args, Name>, Result, E, Asked | Name, Made>;

  /** Takes a change back, from what `.run()` gave to `ctx.keepForUndo`. It comes just before `.run()`. */
  readonly undo: E extends 'additive' | 'destructive'
    ? <Kept>(
        step: UndoStep<Kept>,
        options?: UndoOptions<[args: Args]>,
      ) => RunnableTool<Args, Result, HandlerContext<E> & Keeping<Kept>, Made>
    : Misuse<'Only an .additive() or .destructive() tool has .undo(). State that effect first.'>;
  /** Ends the tool with its handler. A destructive one runs after a general confirmation, and cannot ask. */
  readonly run: E extends undefined
    ? Misuse<'State the effect first: .readOnly(), .additive() or .destructive().'>
    : RunStep<Args, Result, HandlerContext<E>, Made>;
  /**
   * Ends the tool with a handler that takes each change to `ctx.gate` itself, and returns a whole result. An approved
   * plan runs at the same user's first identical call.
   */
  readonly gated: E extends undefined
    ? Misuse<'State the effect first: .readOnly(), .additive() or .destructive().'>
    : (handler: (args: Args, ctx: GateContext) => Awaitable<ToolResult>) => Made & AfterEnd;
  /**
   * Looks, changes nothing, and gives JSON data. An async generator can first yield `{label, value}`
   * items, singly or in arrays; they go into the store and never through the client.
   */
  readonly plan: IfDestructive<E, PlanStep<Args, Result, Made>>;
  /** Words the question of a tool with no `.plan()`, whose plan is its arguments. */
  readonly confirm: IfDestructive<E, ConfirmStep<Args, Result, Args, never, Made>['confirm']>;
}
