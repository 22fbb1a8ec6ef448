import { ToolError } from '@askfirst/core';
import { type CallToolResult, SdkHttpError, UnauthorizedError } from '@modelcontextprotocol/client';
import type { InputResponses, TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { warn } from '../output.ts';
import type { Person } from './person.ts';

const POLL_MS = 500;
/** A server that restarts, or a network that drops, must not end a wait of hours. */
const MOST_FAILURES = 120;

/** Follows a task to its end. `interrupted` cancels it, which withdraws a plan that has not started and that no other call waits for. */
export async function followTask(
  tasks: TasksClientExtension,
  id: string,
  person: Person,
  interrupted: AbortSignal,
): Promise<CallToolResult> {
  let said: string | undefined;
  let cancelled = false;
  for (let failures = 0; ; await Bun.sleep(POLL_MS)) {
    let task: Awaited<ReturnType<typeof tasks.get>>;
    try {
      if (interrupted.aborted && !cancelled) await tasks.cancel(id);
      cancelled = interrupted.aborted;
      task = await tasks.get(id);
      failures = 0;
    } catch (error) {
      const isRefused =
        error instanceof UnauthorizedError || (error instanceof SdkHttpError && error.status === 401);
      if (isRefused || ++failures === MOST_FAILURES || interrupted.aborted)
        throw new ToolError(
          `Task ${id} can no longer be followed, and may still run: ${(error as Error).message}`,
        );
      if (failures === 1) warn(`The server does not answer (${(error as Error).message}). Still waiting.`);
      continue;
    }
    if (task.status === 'completed') return task.result as CallToolResult;
    if (task.status === 'failed') throw new ToolError(task.error.message);
    if (task.status === 'cancelled') throw new ToolError(task.statusMessage ?? 'The task was cancelled.');
    if (task.statusMessage && task.statusMessage !== said)
      warn(said ? task.statusMessage : `${task.statusMessage}\nWaiting. Ctrl-C cancels.`);
    said = task.statusMessage ?? said;
    if (task.status !== 'input_required') continue;
    for (const [key, { params }] of Object.entries(task.inputRequests))
      await tasks.update(id, { [key]: await person.answer({ ...params }) } as InputResponses);
  }
}
