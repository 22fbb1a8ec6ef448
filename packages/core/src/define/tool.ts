import { merged, type Source } from '../schema/source.ts';
import type { Reply } from './content.ts';
import type { AccessRule, Capability } from './context.ts';
import { checkKeys, type Keys } from './keys.ts';
import type { Steps } from './steps.ts';
import type { ToolBuilder } from './tool-builder.ts';
import { defineTool, type Handling, type Missing, type ToolDraft } from './tool-definition.ts';
import type { Undo, UndoOptions } from './undo.ts';

const UNDO_KEYS: Keys<UndoOptions<[]>> = { when: true, idempotent: true };

function withUndo(draft: ToolDraft, step: Undo['step'], options?: Omit<Undo, 'step'>): ToolDraft {
  checkKeys(options, UNDO_KEYS, `.undo of tool ${draft.name}`);
  return { ...draft, undo: { ...options, step } };
}

// The builders below are untyped on purpose: `ToolBuilder` is their type, and says which step may follow which.

function stepBuilder(draft: ToolDraft, steps: Omit<Steps, 'apply'>) {
  return {
    review: (review: Steps['review'], options?: Pick<Steps, 'ownArgs'>): unknown => {
      checkKeys(options, { ownArgs: true }, `.review of tool ${draft.name}`);
      return stepBuilder(draft, { ...steps, review, ownArgs: options?.ownArgs });
    },
    confirm: (confirm: Steps['confirm']): unknown => stepBuilder(draft, { ...steps, confirm }),
    undo: (step: Undo['step'], options?: Omit<Undo, 'step'>): unknown =>
      stepBuilder(withUndo(draft, step, options), steps),
    apply: (apply: Steps['apply']): unknown => defineTool(draft, { steps: { ...steps, apply } }),
  };
}

function builder(draft: ToolDraft): unknown {
  const next = (change: Partial<ToolDraft>): unknown => builder({ ...draft, ...change });
  return {
    describe: (description: string) => next({ description }),
    title: (title: string) => next({ title }),
    idempotent: () => next({ idempotent: true }),
    openWorld: () => next({ openWorld: true }),
    tags: (...tags: string[]) => next({ tags: [...draft.tags, ...tags] }),
    meta: (meta: object) => next({ meta: { ...draft.meta, ...meta } }),
    requires: (...capabilities: Capability[]) => next({ requires: [...draft.requires, ...capabilities] }),
    asks: (asks: number) => next({ asks }),
    readOnly: () => next({ effect: 'read-only' }),
    additive: () => next({ effect: 'additive' }),
    destructive: (options?: { repeatToRun?: true }) => {
      checkKeys(options, { repeatToRun: true }, `.destructive of tool ${draft.name}`);
      return next({ effect: 'destructive', repeats: options?.repeatToRun || undefined });
    },
    allow: (rule: AccessRule) => next({ rules: [...draft.rules, rule] }),
    task: () => next({ task: true }),
    view: (view: URL) => next({ view }),
    input: (source: Source) => next({ input: merged(draft.input, source, `tool ${draft.name}`) }),
    output: (source: Source, render?: (result: unknown) => string) => next({ output: { source, render } }),
    verbatim: (listing: ToolDraft['verbatim']) => next({ verbatim: listing }),
    askIfMissing: (name: string, question: Missing) =>
      next({ missing: { ...draft.missing, [name]: question } }),
    undo: (step: Undo['step'], options?: Omit<Undo, 'step'>) => builder(withUndo(draft, step, options)),
    run: (run: (args: unknown, ctx: unknown) => unknown) =>
      draft.effect === 'destructive'
        ? stepBuilder(draft, {}).apply((_plan, args, ctx) => run(args, ctx))
        : defineTool(draft, { run }),
    gated: (gated: NonNullable<Handling['gated']>) => defineTool({ ...draft, repeats: true }, { gated }),
    plan: (plan: Steps['plan']) => stepBuilder(draft, { plan }),
    confirm: stepBuilder(draft, {}).confirm,
  };
}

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
export function tool(name: string): ToolBuilder<Record<never, never>, Reply, undefined> {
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
  return builder(draft) as ToolBuilder<Record<never, never>, Reply, undefined>;
}
