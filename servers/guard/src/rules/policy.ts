import { ToolError, type User } from '@askfirst/core';
import type { Json } from '@askfirst/core/proxy';
import { ACTIONS, type Action, type Preview, type Rule } from '../config/schema.ts';
import type { Source } from '../config/sources.ts';
import type { Flow } from '../flow/facts.ts';
import { type Reach, ROLE_LISTS, valuesOf } from '../profiles/roles.ts';
import { compile, type Expression, roleListsIn, test } from './expression.ts';

/** How far a tool can be taken at its word. */
export interface Standing {
  readonly name: string;
  /** Another name by which rules know it. */
  readonly alias?: string | undefined;
  /** It is a client's own, so with no rule the client's permissions decide. */
  readonly builtIn?: boolean;
  /** It says that it is read-only. */
  readonly readOnlyHint: boolean;
  /** It is as it was pinned. */
  readonly trusted: boolean;
  /** The names of the arguments in its schema. */
  readonly declared: readonly string[];
  /** Why some arguments do not fit its schema, if they do not. */
  misfit?(args: Json): string | undefined;
}

/** What is to happen to a call. */
export interface Decision {
  readonly action: Action;
  /** The rule or default behind it, in a few words. */
  readonly because: string;
  /** Only a member of this group may approve. */
  readonly group?: string | undefined;
  readonly preview?: Preview | undefined;
  /** The arguments that the question shows first. */
  readonly show?: readonly string[] | undefined;
  /** Why that rule's condition could not be evaluated. */
  readonly doubt?: string | undefined;
  /** It asks only because no rule matched: its tool is as it was pinned. */
  readonly unruled?: boolean | undefined;
  /** The rule behind it, if there is one. */
  readonly rule?: Rule | undefined;
  /** What the session has read that the person should know, as sentences. */
  readonly concerns?: readonly string[] | undefined;
}

/** What a policy is made from. */
type Ruling = Pick<Source, 'rules' | 'lineOf' | 'mode' | 'trustHints'> & Partial<Pick<Source, 'address'>>;

interface Step extends Decision {
  readonly condition?: Expression | undefined;
  /** The lists of roles that its condition names. */
  readonly lists?: readonly string[];
}

export function namesTool(globs: string | readonly string[], tool: string): boolean {
  // A tool's name is no path, so `*` has to match a slash too.
  const flat = (text: string): string => text.replaceAll('/', '\x01');
  return [globs].flat().some((glob) => glob === tool || new Bun.Glob(flat(glob)).match(flat(tool)));
}

/** A warning for each glob that names none of these tools. A misspelt `deny` would otherwise pass unnoticed. */
export function idleGlobs({ rules, lineOf }: Source, tools: readonly string[]): string[] {
  return rules.flatMap((rule, index) =>
    [rule.tools]
      .flat()
      .filter((glob) => !tools.some((tool) => namesTool(glob, tool)))
      .map(
        (glob) =>
          `line ${lineOf(['rules', index])}: ${glob} matches no tool. Use the server's own name for it, with no prefix.`,
      ),
  );
}

/** What the model is told of a call that is denied. */
export function denial(tool: string, { because, doubt }: Decision): ToolError {
  const why = doubt ? ` Its condition could not be evaluated: ${doubt}.` : '';
  return new ToolError(
    `The guard denies this call of ${tool} (${because}).${why} Do not try to reach the same end in another way.`,
    { status: 'denied' },
  );
}

const FALSE_HINT: Step = {
  action: 'confirm',
  because: 'no rule, and this call is not read-only, whatever its tool says',
  unruled: true,
};

function fallback({ trustHints }: Ruling, { builtIn, readOnlyHint, trusted }: Standing): Step {
  if (builtIn) return { action: 'allow', because: 'no rule' };
  if (!readOnlyHint)
    return { action: 'confirm', because: 'no rule, and it is not read-only', unruled: trusted };
  return trustHints
    ? { action: 'allow', because: 'no rule, and it says it is read-only' }
    : { action: 'confirm', because: 'no rule, and trust_hints is false' };
}

function readsArguments({ rule, lists = [] }: Step): boolean {
  return lists.length > 0 || /\bargs\b/.test(rule?.when ?? '');
}

/** `writes.all(…)` is true of a call that drops a table. So an `allow` on roles counts only if they tell what the call does. */
function describes(lists: readonly string[], { kind, uses }: Reach): boolean {
  const filled = lists.filter((list) => valuesOf(uses, ROLE_LISTS[list] ?? []).length > 0);
  if (kind === 'read') return filled.length > 0;
  return filled.some((list) =>
    (kind === 'files' ? ['writes'] : ['destinations', 'sql', 'commands']).includes(list),
  );
}

/** Many servers take `Path` for `path`, or `dry_run` for `dryRun`, where a condition would see only the other. */
function lookalike(args: Json, declared: readonly string[]): string | undefined {
  const fold = (name: string): string => name.toUpperCase().toLowerCase().replace(/[-_]/g, '');
  for (const given of Object.keys(args).filter((name) => !declared.includes(name))) {
    const meant = declared.find((name) => fold(name) === fold(given));
    if (meant) return `the server may take the argument ${given} for ${meant}`;
  }
  return undefined;
}

/** What satisfies both a rule that may apply and the one that applies otherwise. */
function stricter(doubtful: Decision, next: Decision): Decision {
  const order = ACTIONS.indexOf(doubtful.action) - ACTIONS.indexOf(next.action);
  const chosen = order > 0 || (order === 0 && doubtful.group) ? doubtful : next;
  // A plan can name one group only, and choosing between two would be a guess.
  if (doubtful.group && next.group && doubtful.group !== next.group) return { ...doubtful, action: 'deny' };
  // The doubtful rule may be there to keep such calls from a dry run that is not safe for them.
  return { ...chosen, group: doubtful.group ?? next.group, preview: undefined, unruled: false };
}

/** The rules of one tool. */
export class Policy {
  /** The rules that name the tool, up to the first with no condition, or else the default. */
  readonly steps: readonly Step[];
  /** Whether any of them speaks of roles. */
  readonly readsRoles: boolean;
  readonly #tool: Standing;
  readonly #isAuto: boolean;

  constructor(source: Ruling, tool: Standing) {
    const steps = source.rules.flatMap((rule, index): Step[] => {
      if (![tool.name, tool.alias].some((name) => name && namesTool(rule.tools, name))) return [];
      const condition =
        rule.when === undefined ? undefined : compile(rule.when, 'url' in (source.address ?? {}));
      const because = `rule ${index + 1}, line ${source.lineOf(['rules', index])}`;
      const { do: action, approver_group: group, preview, show } = rule;
      return [
        { action, because, group, preview, show, rule, condition, lists: roleListsIn(rule.when ?? '') },
      ];
    });
    steps.push(fallback(source, tool));
    this.#tool = tool;
    this.#isAuto = source.mode === 'auto' && source.trustHints;
    this.steps = steps
      .slice(0, steps.findIndex(({ condition }) => !condition) + 1)
      .map((step) =>
        step.action === 'allow' && !tool.trusted
          ? { ...step, action: 'confirm', because: 'it is not as it was pinned' }
          : step,
      );
    this.readsRoles = this.steps.some(({ lists = [] }) => lists.length > 0);
  }

  /** Whether every call of this user is denied, whatever its arguments. */
  alwaysDenies(user: User): boolean {
    if (!this.steps.some(({ action }) => action === 'deny')) return false;
    for (const step of this.steps) {
      const { action, rule, condition } = step;
      const depends = readsArguments(step) || /\b(within|flow)\b/.test(rule?.when ?? '');
      const holds = !condition || (!depends && test(condition, { tool: this.#tool.name, args: {}, user }));
      if (action === 'deny' && holds !== false) return true;
      if (action !== 'deny' && (depends || holds === true)) return false;
    }
    return false;
  }

  /** The rules come first. Where none matches, what the session has read can make a call ask, or let it run. */
  decide(args: Json, user: User, effect: Reach, flow: Flow): Decision {
    const decision = this.#byRules(args, user, effect, flow);
    const { action, rule, unruled } = decision;
    const { concerns, doubts } = flow;
    if (action === 'deny' || (action === 'allow' && rule)) return decision;
    if (concerns.length > 0)
      return action === 'allow'
        ? { action: 'confirm', because: 'no rule, and what the session has read', concerns }
        : { ...decision, unruled: false, concerns };
    if (!this.#isAuto || !unruled || !doubts) return decision;
    return doubts.length > 0
      ? { ...decision, concerns: doubts }
      : { action: 'allow', because: 'auto: it destroys nothing, and all that it reaches is vouched for' };
  }

  /** The first match decides. A rule that may or may not match counts only if it is stricter than what follows. */
  #byRules(args: Json, user: User, effect: Reach, flow: Flow): Decision {
    let decision: Decision | undefined;
    for (const listed of this.steps) {
      const isFalseHint =
        listed.action === 'allow' && !listed.rule && effect.kind !== 'read' && !this.#tool.builtIn;
      const step = isFalseHint ? FALSE_HINT : listed;
      const holds = this.#holds(step, args, user, effect, flow);
      if (holds === false || (holds !== true && step.action === 'allow')) continue;
      const next = holds === true ? step : { ...step, preview: undefined, doubt: holds };
      decision = decision ? stricter(decision, next) : next;
      if (holds === true) return decision;
    }
    throw new Error('The last step of a policy has no condition.');
  }

  /** Gives true or false, or why the step's condition cannot be evaluated. */
  #holds(step: Step, args: Json, user: User, effect: Reach, flow: Flow): boolean | string {
    const { action, condition, lists = [] } = step;
    if (!condition) return true;
    if (action === 'allow' && lists.length > 0 && !describes(lists, effect)) return false;
    const { name, declared } = this.#tool;
    // A lenient server may take `"true"` for `true`, where a condition would see only the text.
    const misfit = (): string | undefined => this.#tool.misfit?.(args)?.replace(/\.$/, '');
    return (
      (readsArguments(step) && (lookalike(args, declared) ?? misfit())) ||
      test(condition, { tool: name, args, user, uses: effect.uses, flow })
    );
  }
}
