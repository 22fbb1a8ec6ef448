import { Fields } from '../schema/fields.ts';
import type { Shape } from '../schema/json-schema.ts';
import { type Completers, checkNames } from './completion.ts';
import type { ContentBlock } from './content.ts';
import type { AccessRule, Awaitable, Context, Parsed } from './context.ts';
import type { Misplaced, Unfinished } from './order.ts';
import { listedMeta } from './tool-definition.ts';
import type { Flat } from './types.ts';

/** One message of a prompt. */
export interface PromptMessage {
  readonly role: 'user' | 'assistant';
  readonly content: string | ContentBlock;
}

/** What a prompt gives. A string is one message from the user. */
export type PromptReply = string | readonly PromptMessage[];

/** A finished prompt, to be returned from a server's `setup`. */
export interface Prompt {
  readonly kind: 'prompt';
  readonly name: string;
}

type AfterRender = Misplaced<
  'title' | 'describe' | 'tags' | 'allow' | 'asks' | 'input' | 'complete',
  '.render() ends a prompt. Move this step before it.'
>;

/** Builds a prompt. Each step returns a new builder. */
export interface PromptBuilder<Args> extends Unfinished<'kind' | 'name', '.render()'> {
  title(title: string): this;
  describe(description: string): this;
  tags(...tags: string[]): this;
  /** Offers it only to the users whom every such rule allows. */
  allow(rule: AccessRule): this;
  /** Allows this many rounds of questions. The default is one. */
  asks(rounds: number): this;
  /** Adds arguments. Clients send strings, which are parsed into these types. */
  input<S extends Shape>(fields: S): PromptBuilder<Flat<Args & Parsed<S>>>;
  complete(completers: Completers<keyof Args>): this;
  /** Ends the prompt with its handler. */
  render(render: (args: Args, ctx: Context) => Awaitable<PromptReply>): Prompt & AfterRender;
}

interface PromptDraft {
  readonly name: string;
  readonly title?: string;
  readonly description?: string;
  readonly tags: readonly string[];
  readonly rules: readonly AccessRule[];
  readonly asks: number;
  readonly input: Shape;
  readonly completers: Completers;
}

/** A prompt as the runtime sees it. */
export interface PromptDefinition extends Prompt {
  readonly draft: PromptDraft;
  readonly args: Fields;
  readonly render: (args: unknown, ctx: Context) => Awaitable<PromptReply>;
  /** Its entry in `prompts/list`. */
  readonly listing: { readonly name: string } & Readonly<Record<string, unknown>>;
}

/** Checks a draft for its author's mistakes, and works out once what every request needs. */
export function definePrompt(draft: PromptDraft, render: PromptDefinition['render']): PromptDefinition {
  const { name, title, description, tags } = draft;
  const subject = `prompt ${name}`;
  checkNames(draft.completers, Object.keys(draft.input), '.complete()', subject);
  const args = Fields.of(draft.input, subject);
  const listed = Object.entries(args.schema.properties).map(([argument, field]) => ({
    name: argument,
    description: field.description,
    required: args.schema.required?.includes(argument) ?? false,
  }));
  const listing = { name, title, description, arguments: listed, _meta: listedMeta(tags) };
  return Object.freeze({ kind: 'prompt', name, draft, args, render, listing });
}

function builder(draft: PromptDraft): unknown {
  const next = (change: Partial<PromptDraft>): unknown => builder({ ...draft, ...change });
  return {
    title: (title: string) => next({ title }),
    describe: (description: string) => next({ description }),
    tags: (...tags: string[]) => next({ tags: [...draft.tags, ...tags] }),
    allow: (rule: AccessRule) => next({ rules: [...draft.rules, rule] }),
    asks: (asks: number) => next({ asks }),
    input: (fields: Shape) => next({ input: { ...draft.input, ...fields } }),
    complete: (completers: Completers) => next({ completers: { ...draft.completers, ...completers } }),
    render: (render: PromptDefinition['render']) => definePrompt(draft, render),
  };
}

/**
 * Starts a prompt.
 *
 * @example
 * ```ts
 * import { prompt } from '@askfirst/core';
 * import * as z from 'zod';
 *
 * export const recap = prompt('recap')
 *   .input({ sentences: z.int().default(3) })
 *   .render(({ sentences }) => `Sum up my notes in ${sentences} sentences.`);
 * ```
 */
export function prompt(name: string): PromptBuilder<Record<never, never>> {
  return builder({ name, tags: [], rules: [], asks: 1, input: {}, completers: {} }) as PromptBuilder<
    Record<never, never>
  >;
}
