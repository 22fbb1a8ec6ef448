import { DefinitionError } from '../errors.ts';
import type { Misuse } from './types.ts';

const SETTINGS = [
  'describe',
  'title',
  'icons',
  'idempotent',
  'openWorld',
  'tags',
  'meta',
  'requires',
  'asks',
  'allow',
  'task',
  'timeout',
  'view',
  'readOnly',
  'additive',
  'destructive',
  'input',
  'output',
  'verbatim',
  'askIfMissing',
] as const;

const STEPS = ['plan', 'review', 'confirm', 'undo', 'apply'] as const;

const ORDER = 'The order is .plan(), .review(), .confirm(), .undo(), .apply(), each at most once.';
const SETTING_FIRST = 'This step comes before .plan(), .confirm() and .undo(). Move it up.';
const ENDS_IN_APPLY = 'A tool with .plan() or .confirm() ends in .apply(), not in .run() or .gated().';
const NEEDS_PLAN = '.review() looks at a plan, so it comes straight after .plan().';
const ENDS_IN_RUN = '.apply() follows .plan() or .confirm(). A tool with neither ends in .run().';
const ENDED = '.run() or .apply() ends a tool. Move this step before it.';

/** Steps that cannot be called here, each with the advice that the compiler's error shows. */
export type Misplaced<Name extends string, Advice extends string> = {
  readonly [Step in Name]: Misuse<Advice>;
};

/** Makes a builder that is offered too early fail with advice, and not with a list of what it lacks. */
export type Unfinished<Key extends string, Ending extends string> = Misplaced<
  Key,
  `This is not finished. End it with ${Ending}.`
>;

type Setting = (typeof SETTINGS)[number];
type Step = (typeof STEPS)[number];
type UnfinishedTool = Unfinished<'kind' | 'name' | 'effect', '.run() or .apply()'>;

/** What cannot be called before `.plan()`, `.confirm()` or `.undo()`. */
export type BeforeSteps = UnfinishedTool &
  Misplaced<'review', typeof NEEDS_PLAN> &
  Misplaced<'apply', typeof ENDS_IN_RUN>;

/** What cannot be called after `.plan()` or `.confirm()`. `Past` are the steps whose place has gone by. */
export type AmongSteps<Past extends string> = UnfinishedTool &
  Misplaced<Setting, typeof SETTING_FIRST> &
  Misplaced<'run' | 'gated', typeof ENDS_IN_APPLY> &
  Misplaced<Past, typeof ORDER>;

/** What cannot be called after the `.undo()` of a tool with no other steps. */
export type AfterUndo = UnfinishedTool &
  Misplaced<Setting, typeof SETTING_FIRST> &
  Misplaced<'apply', typeof ENDS_IN_RUN> &
  Misplaced<'plan' | 'review' | 'confirm' | 'undo', typeof ORDER>;

/** What cannot be called on a finished tool. */
export type AfterEnd = Misplaced<Setting | Step | 'run', typeof ENDED>;

/** Steps that only throw their advice. */
function refusing(advice: Readonly<Record<string, string>>): object {
  const refuse = (step: string, text: string) => (): never => {
    throw new DefinitionError(`.${step}()`, text);
  };
  return Object.fromEntries(Object.entries(advice).map(([step, text]) => [step, refuse(step, text)]));
}

/** The same advice as prototypes for the builders, because Bun runs code without compiling it. */
export const MISPLACED: Readonly<Record<'beforeSteps' | 'amongSteps' | 'afterEnd', object>> = {
  beforeSteps: refusing({ review: NEEDS_PLAN, apply: ENDS_IN_RUN }),
  amongSteps: refusing({
    ...Object.fromEntries(SETTINGS.map((step) => [step, SETTING_FIRST])),
    run: ENDS_IN_APPLY,
    gated: ENDS_IN_APPLY,
    ...Object.fromEntries(STEPS.map((step) => [step, ORDER])),
  }),
  afterEnd: refusing(Object.fromEntries([...SETTINGS, ...STEPS, 'run'].map((step) => [step, ENDED]))),
};
