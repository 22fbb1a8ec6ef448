import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { Round } from '../ask/round.ts';
import type { Outcome } from '../define/middleware.ts';
import type { ToolEntry } from '../registry/registry.ts';
import { completeArguments, refusedBy } from '../registry/tools.ts';
import type { Values } from '../schema/fields.ts';
import type { Job, TaskRow } from '../tasks/repository.ts';
import { tasksOf } from '../tasks/tasks.ts';
import { parseExact, rounded } from '../text/exact.ts';
import type { Exchange } from './peer.ts';

const POLL_INTERVAL_MS = 1000;

function summaryOf(task: TaskRow): Values {
  return {
    taskId: task.id,
    status: task.status,
    ...(task.message !== null && { statusMessage: task.message }),
    createdAt: new Date(Number(task.created_at)).toISOString(),
    lastUpdatedAt: new Date(Number(task.updated_at)).toISOString(),
    ttlMs: Number(task.expires_at) - Number(task.created_at),
    pollIntervalMs: POLL_INTERVAL_MS,
  };
}

function detailOf({ status, result, job }: TaskRow): Values {
  if (status === 'completed')
    return { result: { resultType: 'complete', ...(parseExact(result ?? '{}') as Values) } };
  if (status === 'failed') return { error: JSON.parse(result ?? '{}') };
  if (status !== 'input_required') return {};
  const { requests, responses } = JSON.parse(job ?? '') as Job;
  return {
    inputRequests: Object.fromEntries(
      Object.entries(requests).filter(([key]) => !Object.hasOwn(responses, key)),
    ),
  };
}

/** What a call answers when it has become a task. */
export function taskResult(task: TaskRow): Values {
  return { resultType: 'task', ...summaryOf(task) };
}

/** Starts a call of a `.task()` tool as a job. A destructive one asks all its questions from there. */
export async function startJob(
  { runtime }: Exchange,
  entry: ToolEntry,
  given: Values,
  round: Round,
  onStored: (task: TaskRow) => void,
): Promise<Outcome> {
  try {
    const { tool } = entry;
    const args = tool.isGated ? given : await completeArguments(tool, given, round);
    if (!tool.isGated) tool.args.parse(args);
    const task = await tasksOf(runtime).jobs.start(entry, args, round.peer, round.callId);
    onStored(task);
    return { status: 'task', task: task.id };
  } catch (error) {
    return refusedBy(error);
  }
}

/** Makes a task of a plan that waits. */
export function followPlan(
  { runtime, peer }: Exchange,
  tool: string,
  outcome: Extract<Outcome, { status: 'waiting' }>,
): Promise<TaskRow> {
  return tasksOf(runtime).follow(tool, outcome, peer);
}

/** Serves `tasks/get`, `tasks/update` and `tasks/cancel`. */
export async function serveTask(
  { runtime, peer, ctx }: Exchange,
  id: string,
  responses: Values | undefined,
): Promise<Values> {
  const tasks = tasksOf(runtime);
  const { method, inputResponses = responses, droppedInputResponseKeys: dropped = [] } = ctx.mcpReq;
  let found: TaskRow | boolean | undefined;
  if (method === 'tasks/get') found = await tasks.get(id, peer.caller);
  else if (method === 'tasks/cancel') found = await tasks.cancel(id, peer.caller);
  else if (inputResponses && dropped.length === 0)
    found = await tasks.update(id, rounded(inputResponses), peer.caller);
  else
    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      'tasks/update needs inputResponses, each a bare result.',
    );
  const relayed = found
    ? undefined
    : await runtime.relay?.task?.(method, { taskId: id, inputResponses }, peer.user);
  if (relayed) return { ...relayed, resultType: 'complete' };
  if (!found)
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'Task not found. It may have expired.');
  return { resultType: 'complete', ...(found !== true && { ...summaryOf(found), ...detailOf(found) }) };
}
