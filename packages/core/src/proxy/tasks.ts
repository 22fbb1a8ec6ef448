import { RELATED_TASK_META_KEY } from '@modelcontextprotocol/client';
import type { ToolResult } from '../define/content.ts';
import type { ClientChannel, User } from '../define/context.ts';
import { isRecord } from '../text/json.ts';
import { TASKS_EXTENSION } from '../transport/peer.ts';
import type { Waiter } from './callers.ts';
import type { Connection, Sending } from './connection.ts';
import { ErrorAnswer, NoAnswer } from './failure.ts';
import type { Json } from './settings.ts';
import type { Upstream } from './upstream.ts';

const LONGEST_POLL_MS = 5000;

const answerers = new WeakMap<ClientChannel, (task: ToolResult) => void>();

/**
 * Runs a call whose server may answer with a task. The client then gets that task at once, while `work` goes on
 * until the task has ended, so that the trail says how it really did.
 */
export function orTask(
  { client }: Pick<Waiter, 'client'>,
  work: () => Promise<ToolResult>,
): Promise<ToolResult> {
  const { extensions } = client?.capabilities ?? {};
  if (!client || client.revision < '2026' || !isRecord(extensions) || !extensions[TASKS_EXTENSION])
    return work();
  return new Promise((resolve, reject) => {
    answerers.set(client, resolve);
    work().then(resolve, reject);
  });
}

/** Whether a call may be answered with a task: if its client can follow one, or if it is a write that has no client. */
export function takesTask({ client }: Waiter, isWrite: boolean): boolean {
  return client ? answerers.has(client) : isWrite;
}

/** Whether a 2025 server runs this tool only as a task. */
export function isTaskOnly({ execution }: Json): boolean {
  return isRecord(execution) && execution.taskSupport === 'required';
}

/** A listing for a client, who calls such a tool like any other. */
export function callable(listing: Json): Json {
  const { execution: _execution, ...rest } = listing;
  return isTaskOnly(listing) ? rest : listing;
}

/** Starts the task of such a tool, and waits for its result. Meanwhile the server can ask its questions. */
export async function callAsTask(connection: Connection, params: Json, sending: Sending): Promise<Json> {
  const started = await connection.request('tools/call', { ...params, task: {} }, sending);
  if (!isRecord(started.task)) return started;
  const { taskId } = started.task;
  try {
    const { _meta, ...result } = await connection.request('tasks/result', { taskId }, sending);
    const { [RELATED_TASK_META_KEY]: _task, ...meta } = isRecord(_meta) ? _meta : {};
    return Object.keys(meta).length > 0 ? { ...result, _meta: meta } : result;
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    connection.request('tasks/cancel', { taskId }).catch(() => {});
    // The task has begun, even if this request was turned away.
    throw new NoAnswer(error.message, true);
  }
}

/** Sends `tasks/get`, `tasks/update` or `tasks/cancel`. */
export function askAboutTask(upstream: Upstream, user: User, method: string, params: Json): Promise<Json> {
  return upstream.use({ user }, method === 'tasks/get', (connection) =>
    connection.request(method, params, { tasks: true }),
  );
}

/** Hands a write's task to its client, and gives the result that it ends with. */
export async function followTask(upstream: Upstream, { user, client }: Waiter, task: Json): Promise<Json> {
  const { taskId } = task;
  if (client) answerers.get(client)?.(task as unknown as ToolResult);
  const unknown = (why: string): NoAnswer =>
    new NoAnswer(`The task of ${upstream.settings.name} ${why}`, true);
  for (let state = task, pause = 50; ; pause = Math.min(pause * 2, LONGEST_POLL_MS)) {
    if (state.status === 'completed' && isRecord(state.result))
      return { ...state.result, resultType: undefined };
    if (state.status === 'failed' && isRecord(state.error)) throw new ErrorAnswer(state.error as never);
    if (state.status === 'cancelled') throw unknown('was cancelled.');
    if (state.status === 'input_required' && !client)
      await askAboutTask(upstream, user, 'tasks/cancel', { taskId }).catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, pause).unref());
    state = await askAboutTask(upstream, user, 'tasks/get', { taskId }).catch((error: Error) =>
      Promise.reject(unknown(`can no longer be followed: ${error.message}`)),
    );
  }
}
