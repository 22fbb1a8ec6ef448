import * as z from 'zod';
import { DefinitionError } from '../errors.ts';
import { Fields } from '../schema/fields.ts';
import { Form } from '../schema/form.ts';
import type { JsonSchema, ObjectSchema, Shape } from '../schema/json-schema.ts';
import { type PlainSchema, type Source, type Validator, validatorOf } from '../schema/source.ts';
import { checkNames } from './completion.ts';
import type { Icon, ToolResult } from './content.ts';
import type {
  AccessRule,
  Awaitable,
  BaseContext,
  Capability,
  Context,
  Effect,
  MissingQuestion,
} from './context.ts';
import type { GateContext } from './gate.ts';
import { checkKeys, type Keys } from './keys.ts';
import { MISPLACED } from './order.ts';
import type { Steps } from './steps.ts';
import type { Undo } from './undo.ts';

/** A tool's entry in `tools/list`. */
export interface Listing {
  readonly inputSchema: PlainSchema;
  readonly [field: string]: unknown;
}

/** A finished tool, to be returned from a server's `setup`. */
export interface Tool<Name extends string = string, Output = unknown> {
  readonly kind: 'tool';
  readonly name: Name;
  readonly effect: Effect;
  /** Never set. It carries the type of the tool's `.output()` to the test kit. */
  readonly '~output'?: Output;
}

const QUESTION_KEYS: Keys<Exclude<MissingQuestion, string>> = { message: true, choices: true };

/** An `.askIfMissing()` question, with its types erased. */
export type Missing = MissingQuestion | ((args: unknown, ctx: BaseContext) => Awaitable<MissingQuestion>);

/** Refuses an unknown key in an `.askIfMissing()` question. Without its `choices`, any answer would pass. */
export function checkQuestion(question: Missing, subject: string): void {
  if (typeof question === 'object') checkKeys(question, QUESTION_KEYS, `.askIfMissing of ${subject}`);
}

/** What a builder has collected so far. */
export interface ToolDraft {
  readonly name: string;
  readonly description?: string;
  readonly title?: string;
  readonly icons?: readonly Icon[];
  readonly timeoutMs?: number;
  readonly effect?: Effect;
  readonly idempotent: boolean;
  readonly openWorld: boolean;
  readonly tags: readonly string[];
  readonly meta: Readonly<Record<string, unknown>>;
  readonly requires: readonly Capability[];
  readonly asks: number;
  readonly rules: readonly AccessRule[];
  readonly task: boolean;
  readonly view?: URL;
  /** It takes no `plan` or `reason`: once its plan is approved, an identical call runs it. */
  readonly repeats?: true | undefined;
  readonly verbatim?: Listing | undefined;
  readonly undo?: Undo;
  readonly input: Source;
  readonly missing: Readonly<Record<string, Missing>>;
  readonly output?: { readonly source: Source; readonly render: ((result: unknown) => string) | undefined };
}

/** What a tool does when called: runs a handler, one that goes to the gate itself, or the steps of approval. */
export type Handling =
  | { readonly run: (args: unknown, ctx: Context) => Awaitable<unknown>; gated?: never; steps?: never }
  | { readonly gated: (args: unknown, ctx: GateContext) => Awaitable<ToolResult>; run?: never; steps?: never }
  | { readonly steps: Steps; run?: never; gated?: never };

/** A tool as the runtime sees it. */
export interface ToolDefinition extends Tool {
  readonly draft: ToolDraft;
  readonly action: Handling;
  /** Whether its calls may come to the gate. */
  readonly isGated: boolean;
  /** It is `.verbatim()` and `.gated()`: its arguments are for another server to check, and keep every digit. */
  readonly isRelayed: boolean;
  /** The arguments that a handler gets. */
  readonly args: Fields;
  /** The arguments that a client may send: asked ones optional, plus `reason` and `plan`. */
  readonly wireArgs: Fields;
  readonly result: Validator | undefined;
  /** Its entry in `tools/list`. */
  readonly listing: Readonly<Record<string, unknown>>;
}

const LONGEST_DESCRIPTION = 4096;

const APPROVAL_ARGS: Shape = {
  reason: z
    .string()
    .max(2000)
    .optional()
    .describe('Why, for the audit trail. It prefills the question; it is not consent'),
  plan: z
    .string()
    .max(64)
    .optional()
    .describe('The id of a stored plan, from a dry run or an unanswered call'),
};

/** The `_meta` of a listing, where tags travel. */
export function listedMeta(
  tags: readonly string[],
  meta: Readonly<Record<string, unknown>> = {},
): object | undefined {
  const all = { ...meta, ...(tags.length > 0 && { 'askfirst/tags': tags }) };
  return Object.keys(all).length > 0 ? all : undefined;
}

/** The zod schema that asks for an argument in a form. Another library's schema has its own say afterwards. */
export function formFieldOf(args: Fields, name: string): z.ZodType | undefined {
  const listed = args.shape ? undefined : args.schema.properties[name];
  if (!listed) return args.shape?.[name];
  const simple = { string: z.string, integer: z.int, number: z.number, boolean: z.boolean }[
    String(listed.type)
  ];
  const field: z.ZodType = listed.enum?.every((value) => typeof value === 'string')
    ? z.enum(listed.enum)
    : (simple?.() ?? z.object({}));
  return listed.default === undefined ? field : field.default(listed.default);
}

function wireArgsOf(draft: ToolDraft, args: Fields, subject: string): Fields {
  const asked = Object.keys(draft.missing);
  for (const [name, question] of Object.entries(draft.missing)) {
    checkQuestion(question, subject);
    const field = formFieldOf(args, name);
    if (!field)
      throw new DefinitionError(subject, `.askIfMissing('${name}') names no argument. Add it to .input().`);
    if (new Form({ [name]: field }, subject).schema.properties[name]?.default !== undefined) {
      throw new DefinitionError(
        subject,
        `"${name}" has a default, so it is never missing. Drop the default or the question.`,
      );
    }
  }
  if (!takesPlan(draft)) return asked.length > 0 ? args.with(asked, {}) : args;
  if (draft.verbatim)
    throw new DefinitionError(
      subject,
      'a verbatim tool takes no `plan`. Use .destructive({ repeatToRun: true }).',
    );
  const taken = Object.keys(APPROVAL_ARGS).find((name) => name in (args.shape ?? args.schema.properties));
  if (taken)
    throw new DefinitionError(
      subject,
      `every destructive tool already takes "${taken}". Remove or rename yours.`,
    );
  return args.with(asked, APPROVAL_ARGS);
}

function takesPlan({ effect, repeats }: ToolDraft): boolean {
  return effect === 'destructive' && !repeats;
}

/** A call may pass `plan` alone, so what the other arguments must be is listed as holding without one. */
function unlessPlanned(schema: ObjectSchema): ObjectSchema {
  const rules = [
    'required',
    'allOf',
    'anyOf',
    'oneOf',
    'if',
    'then',
    'else',
    'dependentRequired',
    'minProperties',
  ];
  const entries = Object.entries(schema);
  const conditional = Object.fromEntries(entries.filter(([keyword]) => rules.includes(keyword)));
  if (Object.keys(conditional).length === 0) return schema;
  // Models read descriptions more surely than they read `else`.
  const noted = ([name, field]: [string, JsonSchema]): [string, JsonSchema] => {
    const description = [field.description?.replace(/\.$/, ''), 'Required, unless `plan` is given'];
    return [
      name,
      schema.required?.includes(name)
        ? { ...field, description: description.filter(Boolean).join('. ') }
        : field,
    ];
  };
  return {
    ...Object.fromEntries(entries.filter(([keyword]) => !rules.includes(keyword))),
    type: 'object',
    properties: Object.fromEntries(Object.entries(schema.properties).map(noted)),
    if: { type: 'object', required: ['plan'] },
    else: { type: 'object', ...conditional },
  };
}

function listedDescription({ description, missing }: ToolDraft, subject: string): string | undefined {
  const asked = Object.keys(missing).map((name) => `\`${name}\``);
  const note = `If the user has not said which ${asked.join(' or ')}, leave it out and they will be asked.`;
  const whole = [description, asked.length > 0 && note].filter(Boolean).join(' ');
  if (whole.length > LONGEST_DESCRIPTION) {
    throw new DefinitionError(
      subject,
      `clients cut a description at ${LONGEST_DESCRIPTION} characters. Shorten it.`,
    );
  }
  return whole || undefined;
}

/** Checks a draft for its author's mistakes, and works out once what every call needs. */
export function defineTool(draft: ToolDraft, action: Handling): ToolDefinition {
  const { name, effect } = draft;
  const subject = `tool ${name}`;
  if (!/^[\w.-]{1,128}$/.test(name)) {
    throw new DefinitionError(subject, 'a name is 1 to 128 letters, digits, "_", "-" or ".". Rename it.');
  }
  if (!effect)
    throw new DefinitionError(subject, 'state its effect: .readOnly(), .additive() or .destructive().');
  if (action.steps && effect !== 'destructive') {
    throw new DefinitionError(
      subject,
      'only a .destructive() tool has .plan(), .confirm() and .apply(). Use .run().',
    );
  }
  if (draft.undo && (effect === 'read-only' || action.gated))
    throw new DefinitionError(subject, '.undo() is for a tool that makes its change in .run() or .apply().');
  if (action.gated && (draft.output || Object.keys(draft.missing).length > 0))
    throw new DefinitionError(
      subject,
      'a .gated() tool returns a whole result, and has no .output() or .askIfMissing().',
    );
  if (draft.view && !/^file:.*\.html$/.test(String(draft.view))) {
    throw new DefinitionError(
      subject,
      'a view is an HTML file. Give its path as new URL(PATH, import.meta.url).',
    );
  }
  const isRelayed = Boolean(draft.verbatim && action.gated);
  const args = draft.verbatim
    ? Fields.verbatim(draft.verbatim.inputSchema, subject, isRelayed)
    : Fields.of(draft.input, subject);
  const own = Object.fromEntries(action.steps?.ownArgs?.map((own) => [own, true]) ?? []);
  checkNames(own, Object.keys(args.shape ?? args.schema.properties), 'ownArgs', subject);
  const wireArgs = wireArgsOf(draft, args, subject);
  const result = draft.output && validatorOf(draft.output.source, subject);
  const listing = draft.verbatim
    ? { ...draft.verbatim, name }
    : {
        name,
        title: draft.title,
        ...(draft.icons && { icons: draft.icons }),
        description: listedDescription(draft, subject),
        inputSchema: takesPlan(draft) ? unlessPlanned(wireArgs.schema) : wireArgs.schema,
        outputSchema: result?.toJson('output'),
        annotations: {
          readOnlyHint: effect === 'read-only',
          destructiveHint: effect === 'destructive',
          idempotentHint: draft.idempotent,
          openWorldHint: draft.openWorld,
        },
        _meta: listedMeta(draft.tags, draft.meta),
      };
  return Object.freeze({
    __proto__: MISPLACED.afterEnd,
    kind: 'tool',
    name,
    effect,
    draft,
    action,
    isGated: !action.run,
    isRelayed,
    args,
    wireArgs,
    result,
    listing,
  });
}
