import * as z from 'zod';
import { Fields } from '../schema/fields.ts';
import type { Shape } from '../schema/json-schema.ts';
import type { TemplateParams } from '../uri/params.ts';
import { parameterNames, parseTemplate, type UriTemplate } from '../uri/template.ts';
import { type Completers, checkNames } from './completion.ts';
import type { Annotations, ResourceContent } from './content.ts';
import type { AccessRule, Awaitable, Context, Parsed } from './context.ts';
import { checkKeys, type Keys } from './keys.ts';
import type { Misplaced, Unfinished } from './order.ts';
import { listedMeta } from './tool-definition.ts';
import type { Flat, Misuse } from './types.ts';

/** What reading gives. `undefined` means that there is no such resource. */
export type ResourceReply = string | Uint8Array | ResourceContent | ResourceContent[] | undefined;

/** One of a template's resources, for `resources/list`. */
export interface ResourceEntry {
  readonly uri: string;
  readonly name: string;
  readonly description?: string;
  readonly size?: number;
}

/** A finished resource or template, to be returned from a server's `setup`. */
export interface Resource {
  readonly kind: 'resource';
  readonly uri: string;
}

type OnlyKnown<S, Params> = {
  [Name in Exclude<keyof S, keyof Params>]: Misuse<'The template has no such parameter.'>;
};

type AfterRead = Misplaced<
  | 'name'
  | 'title'
  | 'describe'
  | 'mimeType'
  | 'tags'
  | 'annotations'
  | 'allow'
  | 'asks'
  | 'params'
  | 'complete'
  | 'list'
  | 'watch',
  '.read() ends a resource. Move this step before it.'
>;

/** Builds a resource. Each step returns a new builder. */
export interface ResourceBuilder<Params> extends Unfinished<'kind' | 'uri', '.read()'> {
  name(name: string): this;
  title(title: string): this;
  describe(description: string): this;
  mimeType(mimeType: string): this;
  tags(...tags: string[]): this;
  annotations(annotations: Annotations): this;
  /** Offers it only to the users whom every such rule allows. */
  allow(rule: AccessRule): this;
  /** Allows this many rounds of questions. The default is one. */
  asks(rounds: number): this;
  /** Gives types to some of the template's parameters. The rest are strings. */
  params<S extends Shape>(
    fields: S & OnlyKnown<S, Params>,
  ): ResourceBuilder<Flat<Omit<Params, keyof S> & Parsed<S>>>;
  complete(completers: Completers<keyof Params>): this;
  /** Names the template's resources in `resources/list`. */
  list(list: () => Awaitable<readonly ResourceEntry[]>): this;
  /** Runs while a URI has subscribers. Call `changed` to tell them, and return a function that stops. */
  watch(watch: (params: Params, changed: () => void) => () => void): this;
  /** Ends the resource with its handler. A thrown `ToolError` becomes error -32602, and any other -32603. */
  read(read: (params: Params, ctx: Context) => Awaitable<ResourceReply>): Resource & AfterRead;
}

interface ResourceDraft {
  readonly name?: string;
  readonly title?: string;
  readonly description?: string;
  readonly mimeType?: string;
  readonly tags: readonly string[];
  readonly annotations?: Annotations;
  readonly rules: readonly AccessRule[];
  readonly asks: number;
  readonly params: Shape;
  readonly completers: Completers;
  readonly list?: () => Awaitable<readonly ResourceEntry[]>;
  readonly watch?: (params: unknown, changed: () => void) => () => void;
}

/** A resource as the runtime sees it. */
export interface ResourceDefinition extends Resource {
  readonly draft: ResourceDraft;
  readonly template: UriTemplate;
  readonly isTemplate: boolean;
  readonly params: Fields;
  readonly read: (params: unknown, ctx: Context) => Awaitable<ResourceReply>;
  /** Its entry in a list, less the URI. */
  readonly listing: { readonly name: string } & Readonly<Record<string, unknown>>;
}

const ANNOTATION_KEYS: Keys<Annotations> = { audience: true, priority: true, lastModified: true };

function defineResource(
  template: UriTemplate,
  draft: ResourceDraft,
  read: ResourceDefinition['read'],
): ResourceDefinition {
  const uri = template.source;
  const subject = `resource ${uri}`;
  const names = parameterNames(template);
  checkKeys(draft.annotations, ANNOTATION_KEYS, `.annotations of ${subject}`);
  checkNames(draft.params, names, '.params()', subject);
  checkNames(draft.completers, names, '.complete()', subject);
  const strings = Object.fromEntries(names.map((name) => [name, z.string().optional()]));
  const params = Fields.of({ ...strings, ...draft.params }, subject);
  const { name = uri, title, description, mimeType, annotations, tags } = draft;
  const listing = { name, title, description, mimeType, annotations, _meta: listedMeta(tags) };
  return Object.freeze({
    kind: 'resource',
    uri,
    draft,
    template,
    isTemplate: names.length > 0,
    params,
    read,
    listing,
  });
}

function builder(template: UriTemplate, draft: ResourceDraft): unknown {
  const next = (change: Partial<ResourceDraft>): unknown => builder(template, { ...draft, ...change });
  return {
    name: (name: string) => next({ name }),
    title: (title: string) => next({ title }),
    describe: (description: string) => next({ description }),
    mimeType: (mimeType: string) => next({ mimeType }),
    tags: (...tags: string[]) => next({ tags: [...draft.tags, ...tags] }),
    annotations: (annotations: Annotations) => next({ annotations }),
    allow: (rule: AccessRule) => next({ rules: [...draft.rules, rule] }),
    asks: (asks: number) => next({ asks }),
    params: (fields: Shape) => next({ params: { ...draft.params, ...fields } }),
    complete: (completers: Completers) => next({ completers: { ...draft.completers, ...completers } }),
    list: (list: ResourceDraft['list']) => next({ list }),
    watch: (watch: ResourceDraft['watch']) => next({ watch }),
    read: (read: ResourceDefinition['read']) => defineResource(template, draft, read),
  };
}

/**
 * Starts a resource at a URI, or at a template with `{name}`, `{+path}`, `{path*}` or `{?a,b}`. Fixed URIs win over
 * templates, which are tried in order. A URI is matched first, and its parameters are then decoded once.
 *
 * @example
 * ```ts
 * import { resource } from '@askfirst/core';
 *
 * export const greeting = resource('greetings://{name}')
 *   .mimeType('text/plain')
 *   .read(({ name }) => `Hello, ${name}.`);
 * ```
 */
export function resource<Template extends string>(
  uri: Template,
): ResourceBuilder<Flat<TemplateParams<Template>>> {
  const draft: ResourceDraft = { tags: [], rules: [], asks: 1, params: {}, completers: {} };
  return builder(parseTemplate(uri), draft) as ResourceBuilder<Flat<TemplateParams<Template>>>;
}
