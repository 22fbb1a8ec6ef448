import {
  type ClientCapabilities,
  MissingRequiredClientCapabilityError,
  ProtocolError,
  ProtocolErrorCode,
} from '@modelcontextprotocol/server';
import type { Capability } from '../define/context.ts';
import type { Outcome } from '../define/middleware.ts';
import { OUTCOME_KEY } from '../define/result.ts';
import {
  type PlanFields,
  planLine,
  SHOW_PLAN,
  VIEW_TYPE,
  VIEWS_EXTENSION,
  WITHDRAW_PLAN,
} from '../define/view.ts';
import { withText } from '../plans/settle.ts';
import type { Target } from '../registry/pipeline.ts';
import type { ToolEntry } from '../registry/registry.ts';
import { toolTarget, toToolResult } from '../registry/tools.ts';
import type { Values } from '../schema/fields.ts';
import type { TaskRow } from '../tasks/repository.ts';
import { rounded } from '../text/exact.ts';
import { relayedError } from './errors.ts';
import { pageOf } from './paging.ts';
import { type Exchange, TASKS_EXTENSION } from './peer.ts';
import { runRounds } from './rounds.ts';

/** Codex waits about a second for tools, so a relay that is still starting gets no longer to renew its own. */
const STARTING_MS = 200;

/** Answers error -32021 to a client that lacks one of these. */
export function checkRequirements({ peer }: Exchange, subject: string, needed: readonly Capability[]): void {
  const missing = needed.filter((capability) => !peer.offers(capability));
  if (missing.length === 0) return;
  const lacks = (capability: Capability): true | undefined => missing.includes(capability) || undefined;
  const requiredCapabilities: ClientCapabilities = {
    ...(lacks('sampling') && { sampling: {} }),
    ...(lacks('roots') && { roots: {} }),
    ...((lacks('tasks') || lacks('views')) && {
      extensions: {
        ...(lacks('tasks') && { [TASKS_EXTENSION]: {} }),
        ...(lacks('views') && { [VIEWS_EXTENSION]: { mimeTypes: [VIEW_TYPE] } }),
      },
    }),
    ...((lacks('forms') || lacks('links')) && {
      elicitation: { ...(lacks('forms') && { form: {} }), ...(lacks('links') && { url: {} }) },
    }),
  };
  throw new MissingRequiredClientCapabilityError(
    { requiredCapabilities },
    `${subject} needs a client with ${missing.join(' and ')}.`,
  );
}

function unknownTool({ runtime, peer }: Exchange, name: string): ProtocolError {
  const offered = runtime.registry.tools(peer.user).map(({ tool }) => tool.name);
  const listed = offered.slice(0, 100).join(', ') + (offered.length > 100 ? ', and more' : '');
  return new ProtocolError(
    ProtocolErrorCode.InvalidParams,
    `Unknown tool ${JSON.stringify(name.slice(0, 200))}. Tools: ${listed || 'none'}.`,
  );
}

function toReply(
  { runtime, peer }: Exchange,
  { tool }: ToolEntry,
  { name, relays }: Target,
  outcome: Exclude<Outcome, { status: 'asking' | 'task' }>,
): object {
  const relayed = relays && outcome.status === 'failed' && relayedError(runtime, outcome.error);
  if (relayed) throw relayed;
  const result = toToolResult(runtime, name, outcome);
  if (!tool.isGated || tool.draft.view || !peer.offers('views')) return result;
  const fields = result._meta?.[OUTCOME_KEY] as PlanFields | undefined;
  return fields?.plan && result.content ? withText(result, planLine(fields)) : result;
}

/** For a client with the tasks extension, a `.task()` tool becomes a job, and a plan that waits becomes a task. */
async function callWithTasks(exchange: Exchange, entry: ToolEntry, target: Target): Promise<object> {
  const { followPlan, startJob, taskResult } = await import('./tasks.ts');
  let job: TaskRow | undefined;
  const asJob: Target['handle'] = (round) =>
    startJob(exchange, entry, target.args, round, (task) => {
      job = task;
    });
  return runRounds(
    exchange,
    entry.tool.draft.task ? { ...target, handle: asJob } : target,
    async (outcome) => {
      if (outcome.status === 'task') return taskResult(job as TaskRow);
      if (outcome.status === 'waiting') return taskResult(await followPlan(exchange, target.name, outcome));
      return toReply(exchange, entry, target, outcome);
    },
  );
}

/** These names are the plan view's, also where an upstream server has tools of the same names. */
function isForPlanView({ peer }: Exchange, name: string): boolean {
  return (name === SHOW_PLAN || name === WITHDRAW_PLAN) && peer.offers('views');
}

/** Serves `tools/list`. */
export async function listTools(exchange: Exchange, cursor: string | undefined): Promise<object> {
  const { runtime, peer } = exchange;
  if (runtime.relay?.starting) await Promise.race([runtime.relay.starting, Bun.sleep(STARTING_MS)]);
  const all = runtime.registry.tools(peer.user).filter(({ tool }) => !isForPlanView(exchange, tool.name));
  const { page, nextCursor } = pageOf(all, cursor, ({ order }) => order);
  if (!peer.offers('views')) return { tools: page.map(({ tool }) => tool.listing), nextCursor };
  const views = await runtime.views();
  const hasPlans = !cursor && all.some(({ tool }) => tool.effect === 'destructive');
  return { tools: [...page, ...(hasPlans ? views.tools : [])].map(views.listingOf), nextCursor };
}

/** Serves `tools/call`. A tool's own failures come back as error results, for the model to read. */
export function callTool(exchange: Exchange, name: string, args: Values): Promise<object> {
  const { runtime } = exchange;
  const starting = runtime.relay?.starting;
  if (starting) return starting.then(() => callTool(exchange, name, args));
  if (!isForPlanView(exchange, name)) return callEntry(exchange, runtime.registry.tool(name), name, args);
  return runtime.views().then(({ tools }) =>
    callEntry(
      exchange,
      tools.find(({ tool }) => tool.name === name),
      name,
      args,
    ),
  );
}

function callEntry(
  exchange: Exchange,
  entry: ToolEntry | undefined,
  name: string,
  args: Values,
): Promise<object> {
  if (!entry) throw unknownTool(exchange, name);
  const { draft, isGated } = entry.tool;
  if (draft.requires.length > 0) checkRequirements(exchange, name, draft.requires);
  const target = toolTarget(exchange.runtime, entry, entry.tool.isRelayed ? args : rounded(args));
  if ((draft.task || isGated) && exchange.peer.offers('tasks')) return callWithTasks(exchange, entry, target);
  return runRounds(exchange, target, (outcome) =>
    toReply(exchange, entry, target, outcome as Exclude<typeof outcome, { status: 'task' }>),
  );
}
