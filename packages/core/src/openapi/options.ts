import { closest } from 'fastest-levenshtein';
import type { AccessRule, Effect } from '../define/context.ts';
import { checkKeys, type Keys, settled } from '../define/keys.ts';
import type { ConfirmationTerms } from '../define/steps.ts';
import { DefinitionError } from '../errors.ts';
import type { Supplied } from './credentials.ts';
import type { Operation } from './operations.ts';

export const SUBJECT = 'openApiTools';

/** What to change about the tool of one operation. */
export interface Override
  extends Pick<ConfirmationTerms, 'needsReason' | 'unattended' | 'secondPerson' | 'approverGroup'> {
  readonly name?: string | undefined;
  readonly description?: string | undefined;
  /** By default a GET is `read-only`, and any other method `destructive`. Only a destructive tool asks first. */
  readonly effect?: Effect | undefined;
  /** Offers it only to the users whom this rule allows. */
  readonly allow?: AccessRule | undefined;
}

/** The options of `openApiTools`. */
export interface OpenApiOptions {
  /** Where every request goes. The default is the first of the document's `servers`. */
  readonly baseUrl?: string | URL | undefined;
  /** Added to every request, such as `Authorization`. Neither the model nor the trail sees them. */
  readonly headers?: Supplied | undefined;
  /** The same, for an API that takes its key in the query. */
  readonly query?: Supplied | undefined;
  /** The operations to offer, by id or by a test. The default is all. */
  readonly include?: readonly string[] | ((operation: Operation) => boolean) | undefined;
  /** Changes to single tools, by their operation's id or by a function. */
  readonly overrides?:
    | Readonly<Record<string, Override>>
    | ((operation: Operation) => Override | undefined)
    | undefined;
  /** How long one request may take with its reply, such as `2m`. The default is `30s`. */
  readonly timeout?: string | undefined;
  /** How much of a reply the model gets. The default is 100,000. */
  readonly maxReplyBytes?: number | undefined;
  /** Lets credentials go to another machine over plain HTTP. */
  readonly allowHttp?: boolean | undefined;
}

const OPTION_KEYS: Keys<OpenApiOptions> = {
  baseUrl: true,
  headers: true,
  query: true,
  include: true,
  overrides: true,
  timeout: true,
  maxReplyBytes: true,
  allowHttp: true,
};
const TERM_KEYS = { needsReason: true, unattended: true, secondPerson: true, approverGroup: true } as const;
const OVERRIDE_KEYS: Keys<Override> = {
  name: true,
  description: true,
  effect: true,
  allow: true,
  ...TERM_KEYS,
};

/** Refuses unknown options, and ids that no operation has: a misspelt one may be a safety setting. */
export function checkOptions(options: OpenApiOptions, operations: readonly Operation[]): void {
  checkKeys(options, OPTION_KEYS, SUBJECT);
  const { include, overrides, maxReplyBytes = 1 } = options;
  if (!(maxReplyBytes >= 1)) throw new DefinitionError(SUBJECT, '`maxReplyBytes` takes a number from 1.');
  const ids = operations.map(({ id }) => id);
  const named = [...(typeof include === 'function' ? [] : (include ?? [])), ...Object.keys(overrides ?? {})];
  const unknown = named.find((id) => !ids.includes(id));
  if (unknown !== undefined)
    throw new DefinitionError(
      SUBJECT,
      `the document has no operation "${unknown}". Did you mean "${closest(unknown, ids)}"?`,
    );
}

/** Whether an operation is to be offered. */
export function isIncluded({ include }: OpenApiOptions, operation: Operation): boolean {
  return typeof include === 'function'
    ? settled(include(operation), `include of ${SUBJECT}`)
    : (include?.includes(operation.id) ?? true);
}

/** An operation's override, with its effect settled. */
export function overrideOf(
  { overrides = {} }: OpenApiOptions,
  operation: Operation,
): Override & { readonly effect: Effect } {
  const subject = `override of ${operation.id}`;
  const given =
    typeof overrides === 'function'
      ? overrides(operation)
      : Object.hasOwn(overrides, operation.id)
        ? overrides[operation.id]
        : undefined;
  checkKeys(given, OVERRIDE_KEYS, subject);
  const effect = given?.effect ?? (operation.method === 'GET' ? 'read-only' : 'destructive');
  if (!['read-only', 'additive', 'destructive'].includes(effect))
    throw new DefinitionError(subject, 'its effect is "read-only", "additive" or "destructive".');
  const [term] =
    Object.entries(given ?? {}).find(([key, value]) => key in TERM_KEYS && value !== undefined) ?? [];
  if (term && effect !== 'destructive')
    throw new DefinitionError(
      subject,
      `a ${effect} tool does not ask, so "${term}" would do nothing. Add effect: 'destructive'.`,
    );
  return { ...given, effect };
}
