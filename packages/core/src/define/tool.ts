import { DefinitionError, messageOf } from '../errors.ts';
import { merged, type Source } from '../schema/source.ts';
import { parseDuration } from '../text/quantities.ts';
import type { Icon, Reply } from './content.ts';
import type { AccessRule, Capability } from './context.ts';
import { checkKeys, type Keys } from './keys.ts';
import { MISPLACED } from './order.ts';
import type { Steps } from './steps.ts';
import type { ToolBuilder } from './tool-builder.ts';
import { defineTool, type Handling, type Missing, type Tool, type ToolDraft } from './tool-definition.ts';
import type { Undo, UndoOptions } from './undo.ts';

const UNDO_KEYS: Keys<UndoOptions<[]>> = { when: true, idempotent: true };
const ICON_KEYS: Keys<Icon> = { src: true, mimeType: true, sizes: true, theme: true };
const CAPABILITIES: Record<Capability, true> = {
  forms: true,
  links: true,
  sampling: true,
  roots: true,
  tasks: true,
  views: true,
};
/** Timers overflow after 24.8 days. */
const LONGEST_TIMEOUT_MS = 24 * 86_400_000;

function checkedIcon(icon: Icon, subject: string): Icon {
  if (typeof icon === 'object') checkKeys(icon, ICON_KEYS, `.icons of ${subject}`);
  if (/^(https:\/\/|data:image\/)/i.test(icon.src)) return icon;
  throw new DefinitionError(subject, 'an icon is { src }, with an https: URL or a data:image/ one.');
}

function timeoutOf(limit: string, subject: string): number {
  try {
    const ms = parseDuration(String(limit));
    if (ms >= 1 && ms <= LONGEST_TIMEOUT_MS) return ms;
    throw new Error('Give a duration from 1ms to 24d.');
  } catch (error) {
    throw new DefinitionError(`.timeout of ${subject}`, messageOf(error));
  }
}

/** The function that a step was given. Settings beside it would be dropped, and they may be safety settings. */
function only<Handler>(step: string, [handler, ...more]: readonly [Handler, ...unknown[]]): Handler {
  if (typeof handler === 'function' && more.length === 0) return handler;
  const terms = 'Terms such as secondPerson go in what the function of .confirm() returns.';
  throw new DefinitionError(`.${step}()`, `it takes one function.${more.length > 0 ? ` ${terms}` : ''}`);
}

function withUndo(draft: ToolDraft, step: Undo['step'], options?: Omit<Undo, 'step'>): ToolDraft {
  checkKeys(options, UNDO_KEYS, `.undo of tool ${draft.name}`);
  if (draft.undo) throw new DefinitionError('.undo()', 'a tool has it at most once.');
  return { ...draft, undo: { ...options, step } };
}

// The builders below are untyped on purpose: `ToolBuilder` is their type, and says which step may follow which.

function stepBuilder(draft: ToolDraft, steps: Omit<Steps, 'apply'>): unknown {
  const review = (review: Steps['review'], options?: Pick<Steps, 'ownArgs'>): unknown => {
    checkKeys(options, { ownArgs: true }, `.review of tool ${draft.name}`);
    return stepBuilder(draft, { ...steps, review, ownArgs: options?.ownArgs });
  };
  const confirm = (...given: [Steps['confirm']]): unknown =>
    stepBuilder(draft, { ...steps, confirm: only('confirm', given) });
  const undo = (step: Undo['step'], options?: Omit<Undo, 'step'>): unknown =>
    stepBuilder(withUndo(draft, step, options), steps);
  return {
    __proto__: MISPLACED.amongSteps,
    // A step that came again would replace the first, and its terms with it.
    ...(!draft.undo && !steps.confirm && !steps.review && { review }),
    ...(!draft.undo && !steps.confirm && { confirm }),
    ...(!draft.undo && { undo }),
    apply: (...given: [Steps['apply']]) =>
      defineTool(draft, { steps: { ...steps, apply: only('apply', given) } }),
  };
}

function builder(draft: ToolDraft): unknown {
  const next = (change: Partial<ToolDraft>): unknown => builder({ ...draft, ...change });
  return {
    __proto__: MISPLACED.beforeSteps,
    describe: (description: string) => next({ description }),
    title: (title: string) => next({ title }),
    icons: (...icons: Icon[]) =>
      next({
        icons: [...(draft.icons ?? []), ...icons.map((icon) => checkedIcon(icon, `tool ${draft.name}`))],
      }),
    timeout: (limit: string) => next({ timeoutMs: timeoutOf(limit, `tool ${draft.name}`) }),
    idempotent: () => next({ idempotent: true }),
    openWorld: () => next({ openWorld: true }),
    tags: (...tags: string[]) => next({ tags: [...draft.tags, ...tags] }),
    meta: (meta: object) => next({ meta: { ...draft.meta, ...meta } }),
    requires: (...capabilities: Capability[]) => {
      for (const name of capabilities)
        checkKeys({ [name]: true }, CAPABILITIES, `.requires of tool ${draft.name}`);
      return next({ requires: [...draft.requires, ...capabilities] });
    },
    asks: (asks: number) => next({ asks }),
    readOnly: () => next({ effect: 'read-only' }),
    additive: () => next({ effect: 'additive' }),
    destructive: (options?: { repeatToRun?: true }) => {
      checkKeys(options, { repeatToRun: true }, `.destructive of tool ${draft.name}`);
      return next({ effect: 'destructive', repeats: options?.repeatToRun || undefined });
    },
    allow: (...given: [AccessRule]) => next({ rules: [...draft.rules, only('allow', given)] }),
    task: () => next({ task: true }),
    view: (view: URL) => next({ view }),
    input: (source: Source) => next({ input: merged(draft.input, source, `tool ${draft.name}`) }),
    output: (source: Source, render?: (result: unknown) => string) => next({ output: { source, render } }),
    verbatim: (listing: ToolDraft['verbatim']) => next({ verbatim: listing }),
    askIfMissing: (name: string, question: Missing) =>
      next({ missing: { ...draft.missing, [name]: question } }),
    undo: (step: Undo['step'], options?: Omit<Undo, 'step'>) => builder(withUndo(draft, step, options)),
    run: (...given: [(args: unknown, ctx: unknown) => unknown]) => {
      const run = only('run', given);
      const apply: Steps['apply'] = (_plan, args, ctx) => run(args, ctx);
      return defineTool(draft, draft.effect === 'destructive' ? { steps: { apply } } : { run });
    },
    gated: (gated: NonNullable<Handling['gated']>) => defineTool({ ...draft, repeats: true }, { gated }),
    plan: (...given: [Steps['plan']]) => stepBuilder(draft, { plan: only('plan', given) }),
    confirm: (...given: [Steps['confirm']]) => stepBuilder(draft, { confirm: only('confirm', given) }),
  };
}

type NewTool<Name extends string> = ToolBuilder<Record<never, never>, Reply, undefined, never, Tool<Name>>;

/**
 * Starts a tool. It must state its effect before it can end in `.run()` or `.apply()`.
 *
 * @example
 * ```ts
 * import { rm } from 'node:fs/promises';
 * import { shorten, tool } from '@askfirst/core';
 * import * as z from 'zod';
 *
 * export const remove = tool('remove')
 *   .describe('Delete a file.')
 *   .destructive()
 *   .input({ path: z.string() })
 *   .confirm(({ path }) => `Delete ${shorten(path, 60)}?`)
 *   .apply(async ({ path }) => {
 *     await rm(path);
 *     return 'Deleted.';
 *   });
 * ```
 */
export function tool<Name extends string>(name: Name): NewTool<Name> {
  const draft: ToolDraft = {
    name,
    idempotent: false,
    openWorld: false,
    tags: [],
    meta: {},
    requires: [],
    rules: [],
    task: false,
    asks: 1,
    input: {},
    missing: {},
  };
  return builder(draft) as NewTool<Name>;
}
