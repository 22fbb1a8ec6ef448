import type { Awaitable, BaseContext, User } from './context.ts';
import type { PromptResult, ResourceResult } from './middleware.ts';

type Json = Record<string, unknown>;

/**
 * Passes on the resources and prompts of other servers. It gets whatever none of this server's own
 * answers. To pass on a JSON-RPC error, throw `new ToolError(message, { jsonrpc: { code, data } })`.
 */
export interface Relay {
  /** While this is set, calls wait for it, and the tools that are known so far are listed. */
  readonly starting?: Promise<void> | undefined;
  /** The `experimental` capabilities and the `extensions` to declare. */
  capabilities?(): Json;
  /** Answers `tasks/get`, `tasks/update` or `tasks/cancel` for a task that is not this server's own. */
  task?(method: string, params: Json, user: User): Awaitable<Json | undefined>;
  /** Hears a client's notification that core has no use for. `user` is there if a token proved it. */
  hear?(notification: { method: string; params?: Json | undefined }, user: string | undefined): void;
  /** Every entry of a list, as it goes on the wire. Core pages it. */
  list(what: 'resources' | 'resourceTemplates' | 'prompts', user: User): Awaitable<readonly Json[]>;
  /** `undefined` means that there is no such resource. */
  read(uri: string, ctx: BaseContext): Awaitable<ResourceResult | undefined>;
  /** `undefined` means that there is no such prompt. */
  prompt(
    name: string,
    args: Readonly<Record<string, string>>,
    ctx: BaseContext,
  ): Awaitable<PromptResult | undefined>;
  /** Takes the parameters of `completion/complete`, and gives its result. */
  complete(params: Json, user: User): Awaitable<Json | undefined>;
  /** Runs while a URI has subscribers, and gives the function that stops. `undefined` refuses the URI. */
  watch(uri: string, changed: () => void): (() => void) | undefined;
}
