import { isSpecType } from '@modelcontextprotocol/client';
import { CallToolResultSchema } from '@modelcontextprotocol/core';
import { type ToolResult, textOf } from '../define/content.ts';
import { OUTCOME_KEY } from '../define/result.ts';
import { ToolError } from '../errors.ts';
import { Fields } from '../schema/fields.ts';
import { hotParser } from '../schema/hot.ts';
import type { PlainSchema } from '../schema/source.ts';
import { rounded } from '../text/exact.ts';
import { isRecord } from '../text/json.ts';
import { MASK } from './answers.ts';
import type { Waiter } from './callers.ts';
import { NoAnswer, toToolError } from './failure.ts';
import type { Json } from './settings.ts';
import { callAsTask, followTask, isTaskOnly, takesTask } from './tasks.ts';
import type { Upstream } from './upstream.ts';

/** What a call may carry beside its arguments. */
export interface Forwarding {
  readonly isWrite: boolean;
  readonly meta?: Json | undefined;
  readonly timeoutMs?: number | undefined;
  /** Runs last before the call is sent, and may throw. */
  readonly check?: () => void;
}

const parseToolResult = hotParser(CallToolResultSchema);

const TRACE_KEYS = ['traceparent', 'tracestate', 'baggage'];

/** Why a tool cannot be offered. Clients refuse a whole list for one malformed entry, so among several it must be exact. */
export function whyUnusable(tool: Json, amongSeveral: boolean): string | undefined {
  const { inputSchema } = tool;
  if (!isRecord(inputSchema) || (inputSchema.type ?? 'object') !== 'object')
    return 'its inputSchema is not that of an object';
  return amongSeveral && !isSpecType.Tool(rounded(tool)) ? 'its listing is not valid MCP' : undefined;
}

/** Gives what is wrong with a call's arguments by its tool's schema, as far as that can be read here. */
export function misfitFinder({ inputSchema, name }: Json): (args: Json) => string | undefined {
  let fields: Fields | undefined;
  return (args) => {
    try {
      fields ??= Fields.verbatim(inputSchema as PlainSchema, String(name));
      return fields.check(rounded(args)).problems?.[0];
    } catch {
      return undefined;
    }
  };
}

/** Refuses a write that would put a mask in the place of the secret that it stands for. */
export function checkUnmasked(args: Json): void {
  if (!JSON.stringify(args).includes(MASK)) return;
  throw new ToolError(
    `Nothing changed: this call holds ${MASK}, which stands for a secret that was hidden from you. Writing it would destroy that secret. Change only the other parts, as with an edit, or ask the user to do it.`,
    { status: 'refused' },
  );
}

/** The `_meta` to pass on. A person never sees it, so a call that they approved carries only its trace. */
export function metaOf({ client }: Waiter, traceOnly = false): Json | undefined {
  const passed = Object.entries(client?.meta ?? {}).filter(([key]) =>
    traceOnly
      ? TRACE_KEYS.includes(key)
      : key !== 'progressToken' && !key.startsWith('io.modelcontextprotocol/'),
  );
  return passed.length > 0 ? Object.fromEntries(passed) : undefined;
}

/** A server's answer as the result for this caller. It throws if the answer does not say how the call ended. */
function resultOf(
  server: string,
  { outputSchema }: Json,
  answer: Json,
  { client }: Waiter,
  isWrite: boolean,
): ToolResult {
  answer.content ??= [];
  // Some servers spell out that there is none.
  if (answer.structuredContent === null && !outputSchema) delete answer.structuredContent;
  // The SDK would refuse a malformed result as "invalid params", as if the write had not run.
  if (isWrite ? !parseToolResult(answer).success : !Array.isArray(answer.content))
    throw new NoAnswer(`${server} answered with something that is no tool result.`, true);
  const result = answer as unknown as ToolResult;
  // Another Askfirst server may itself not know what became of a write.
  if (result.isError && (result._meta?.[OUTCOME_KEY] as Json | undefined)?.status === 'outcome_unknown')
    throw new NoAnswer(`${server} said: ${textOf(result)}`, true);
  // Before 2026-07-28, structured content is an object. The SDK lists any other under the key `result`.
  const { structuredContent } = result;
  if (structuredContent === undefined || !client || client.revision >= '2026') return result;
  const fits = isRecord(structuredContent) && (!isRecord(outputSchema) || outputSchema.type === 'object');
  return fits ? result : { ...result, structuredContent: { result: structuredContent } };
}

/** Calls a server's tool, once. `listing` is what the server says of that tool. */
export async function forward(
  upstream: Upstream,
  listing: Json,
  args: Json,
  caller: Waiter,
  { isWrite, meta, timeoutMs, check }: Forwarding,
): Promise<ToolResult> {
  const { name, address } = upstream.settings;
  try {
    const schema = listing.inputSchema as Json;
    const params = { name: listing.name, arguments: args, ...(meta && { _meta: meta }) };
    const tasks = takesTask(caller, isWrite);
    const answer = await upstream.use(caller, !isWrite, (connection) => {
      check?.();
      if (isTaskOnly(listing) && !connection.modern)
        return callAsTask(connection, params, { caller, timeoutMs });
      const mirrors =
        'url' in address && connection.modern && JSON.stringify(schema).includes('"x-mcp-header"');
      return connection.request('tools/call', params, {
        caller,
        timeoutMs,
        tasks,
        mirrored: mirrors ? rounded(schema) : undefined,
      });
    });
    if (answer.resultType !== 'task') return resultOf(name, listing, answer, caller, isWrite);
    upstream.noteTask(answer.taskId, caller.user);
    if (!isWrite) return answer as unknown as ToolResult;
    return resultOf(name, listing, await followTask(upstream, caller, answer), caller, isWrite);
  } catch (error) {
    throw toToolError(error, isWrite);
  }
}
