import { type BaseContext, ToolError, type ToolResult } from '@askfirst/core';
import {
  digest,
  forward,
  headline,
  isRecord,
  type Json,
  messageOf,
  parseExact,
  rounded,
  textOf,
} from '@askfirst/core/proxy';
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/client/validators/cf-worker';
import type { Preview } from '../config/schema.ts';
import { NO_FLOW } from '../flow/facts.ts';
import type { Guarded } from '../guarded.ts';
import type { Catalog, GuardedTool } from '../pins/catalog.ts';
import { effectOf } from '../profiles/effect.ts';
import { propertiesOf } from '../profiles/profile.ts';
import { workdirOf } from '../profiles/workdir.ts';
import { compile } from '../rules/expression.ts';
import { inline } from './question.ts';
import { diffSize, readable, unifiedDiff } from './text.ts';

/** What a preview found, in short. It is stored with the plan. */
export interface Finding {
  /** Equal for previews that found the same. All that failed are alike. */
  readonly digest: string;
  readonly failure?: string;
  readonly size?: string;
  readonly gist?: string;
}

/** A finding, with its whole text for the approver. */
export interface Previewed {
  readonly finding: Finding;
  /** The server gave no answer, so the finding says nothing of the effect. */
  readonly unanswered?: boolean;
  readonly label: string;
  readonly diff?: string;
  readonly detail?: string;
}

const PREVIEW_MS = 30_000;

/** Why this preview may never be made for a tool, whatever the call. */
export function whyUnfit(catalog: Catalog, entry: GuardedTool, preview: Preview): string | undefined {
  const name = preview.tool ?? entry.name;
  const previewer = catalog.entries.get(name);
  if (!previewer) return `there is no tool ${name}`;
  if (!previewer.trusted) return `${name} is not as it was pinned`;
  if (name !== entry.name && !previewer.readOnlyHint) return `${name} is not read-only`;
  if (name === entry.name && (preview.from || Object.keys(preview.with ?? {}).length === 0))
    return 'it would make the call itself';
  // A server ignores an argument that it does not know, and the dry run would be the real thing.
  const unknown = Object.keys({ ...preview.from, ...preview.with }).find(
    (key) => !Object.hasOwn(propertiesOf(previewer.live), key),
  );
  if (unknown) return `${name} has no argument ${unknown}`;
  if (preview.diff && !Object.hasOwn(propertiesOf(entry.live), preview.diff))
    return `${entry.name} has no argument ${preview.diff}`;
  return undefined;
}

/** The call that a preview makes. It throws if that call may not be made. */
function callOf(
  guarded: Guarded,
  entry: GuardedTool,
  preview: Preview,
  given: Json,
  { user }: BaseContext,
): [GuardedTool, Json] {
  const { catalog, source } = guarded;
  const unfit = whyUnfit(catalog, entry, preview);
  const previewer = catalog.entries.get(preview.tool ?? entry.name);
  if (unfit || !previewer) throw new Error(unfit);
  const itself = previewer.name === entry.name;
  // Some servers ignore case, and would let a `DRYRUN: false` win over the added `dryRun: true`.
  const stray = itself && Object.keys(given).find((key) => !Object.hasOwn(propertiesOf(entry.live), key));
  if (stray) throw new Error(`${entry.name} has no argument ${stray}, which could undo its dry run`);
  // An argument that only the other tool knows, such as `head`, would let the caller shape the preview.
  const common = Object.entries(given).filter(([key]) =>
    [entry, previewer].every(({ live }) => Object.hasOwn(propertiesOf(live), key)),
  );
  const derived = Object.entries(preview.from ?? {}).map(([key, expression]) => {
    const value = compile(expression, 'url' in source.address)({ tool: entry.name, args: given, user });
    const spelled = (_key: string, inner: unknown): unknown =>
      typeof inner === 'bigint' ? parseExact(String(inner)) : inner;
    return [key, parseExact(JSON.stringify(value, spelled))];
  });
  const args = { ...(itself ? given : Object.fromEntries([...common, ...derived])), ...preview.with };
  const schema = structuredClone(rounded(previewer.live.inputSchema)) as Json;
  if (!new CfWorkerJsonSchemaValidator().getValidator(schema)(rounded(args)).valid)
    throw new Error(`its arguments do not fit the schema of ${previewer.name}`);
  const effect = effectOf(previewer.profile, { tool: previewer.name, args, user }, [], workdirOf(guarded));
  if (!itself && effect.kind !== 'read') throw new Error(`this call of ${previewer.name} is not read-only`);
  const { action, because } = previewer.policy.decide(args, user, effect, NO_FLOW);
  if (itself ? action === 'deny' : action !== 'allow')
    throw new Error(`${previewer.name} is not allowed (${because})`);
  return [previewer, args];
}

/** A result as data, if that is what its text holds. */
function dataOf(result: ToolResult): unknown {
  const text = textOf(result);
  const { structuredContent } = result;
  if (structuredContent && !Object.values(structuredContent).includes(text)) return structuredContent;
  try {
    return parseExact(text);
  } catch {
    return text;
  }
}

/** Of data, the lists say most: the files that would go, the rows that match. */
function gistOf(data: unknown): string {
  const lists = Object.entries(isRecord(data) ? data : {}).filter((pair): pair is [string, unknown[]] =>
    Array.isArray(pair[1]),
  );
  if (lists.length === 0) return inline(data);
  const named = (list: unknown[]): string =>
    list.length > 0 && list.every((item) => typeof item === 'string') ? ` (${inline(list)})` : '';
  const filled = lists.filter(([, list]) => list.length > 0);
  return (filled.length > 0 ? filled : lists)
    .map(([key, list]) => `${key}: ${list.length}${named(list)}`)
    .join(', ');
}

function present(result: ToolResult, preview: Preview, against: unknown, label: string): Previewed {
  const text = textOf(result);
  const isMissing =
    result.isError === true && preview.missing !== undefined && text.includes(preview.missing);
  if (result.isError && !isMissing) throw new Error(text || 'it gave an error');
  const found = isMissing ? 'missing' : digest([result.content, result.structuredContent]);
  if (preview.diff) {
    const diff = unifiedDiff(isMissing ? '' : text, readable(against ?? ''));
    const size = diffSize(diff) ?? (isMissing ? 'empty' : 'no change');
    return { label, diff, finding: { digest: found, size: isMissing ? `new, ${size}` : size } };
  }
  const data = isMissing ? 'Nothing is there yet.' : dataOf(result);
  const diff = [isRecord(data) ? data.diff : data].find((part) => typeof part === 'string');
  const size = diff && diffSize(diff);
  if (size)
    return { label, diff: diff.replace(/^(`{3,})diff\n(.*)\1\s*$/s, '$2'), finding: { digest: found, size } };
  return { label, detail: readable(data), finding: { digest: found, gist: gistOf(data).slice(0, 1000) } };
}

/** Makes a preview's call, if it may be made, and writes it to the trail. A failure is a finding too. */
export async function runPreview(
  guarded: Guarded,
  entry: GuardedTool,
  preview: Preview,
  given: Json,
  ctx: BaseContext,
): Promise<Previewed> {
  const { host, upstream, catalog, source } = guarded;
  const label = `Preview, from ${preview.tool ?? `${entry.name} with ${inline(preview.with)}`}`;
  try {
    const [previewer, args] = callOf(guarded, entry, preview, given, ctx);
    // The line comes first, so that no preview is made without one.
    await host.audit({
      user: ctx.user,
      tool: previewer.offeredAs,
      outcome: 'previewed',
      summary: `A preview of ${entry.offeredAs}.`,
      args,
    });
    const result = await forward(
      upstream,
      previewer.live,
      args,
      { user: ctx.user, signal: ctx.signal, progress: ctx.progress, client: rootsOnly(ctx) },
      {
        isWrite: false,
        timeoutMs: Math.min(PREVIEW_MS, source.timeoutMs),
        check: () => catalog.check(previewer),
      },
    );
    return present(result, preview, host.secrets.hideIn(given[preview.diff ?? '']), label);
  } catch (error) {
    ctx.signal.throwIfAborted();
    const failure = headline(error).slice(0, 500);
    await host.audit({
      user: ctx.user,
      tool: entry.offeredAs,
      outcome: 'preview_failed',
      summary: failure,
      args: given,
    });
    const unanswered = error instanceof ToolError && error.outcome?.status === 'unavailable';
    return {
      unanswered,
      label: `${label}, failed`,
      detail: messageOf(error),
      finding: { digest: 'failed', failure },
    };
  }
}

/** A preview reports no progress and asks the person nothing, but it must see the folders that the call will see. */
function rootsOnly({ client }: BaseContext): BaseContext['client'] {
  return (
    client && {
      ...client,
      meta: {},
      capabilities: { roots: client.capabilities.roots },
      request: (method, ...rest) =>
        method === 'roots/list'
          ? client.request(method, ...rest)
          : Promise.reject(new Error('A preview cannot ask.')),
    }
  );
}
