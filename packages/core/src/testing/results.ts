import { type ToolResult, textOf } from '../define/content.ts';
import { OUTCOME_KEY } from '../define/result.ts';
import type { Tool } from '../define/tool-definition.ts';
import type { DriverSetup } from './driver.ts';

const POLL_MS = 20;

/** A tool's result, with its parts at hand. */
export interface CallResult<Output = Record<string, unknown>> extends Omit<ToolResult, 'structuredContent'> {
  /** The value of the tool's `.output()`. An error has none. */
  readonly structuredContent?: Output;
  readonly isError: boolean;
  /** Its text blocks, joined. */
  readonly text: string;
  /** An error's machine fields. */
  readonly outcome: Record<string, unknown> | undefined;
  /** The task that the call became. `text` is then its status message. */
  readonly task?: TestTask<Output>;
}

type Declared<Each, Name> =
  Each extends Tool<infer Own, infer Output>
    ? string extends Own
      ? never
      : Name extends Own
        ? unknown extends Output
          ? never
          : Output
        : never
    : never;

/** The type of the `.output()` of the tool with this name, where the server's type tells. */
export type OutputIn<Tools extends readonly Tool[], Name> = [Declared<Tools[number], Name>] extends [never]
  ? Record<string, unknown>
  : Declared<Tools[number], Name>;

/** A task as `tasks/get` gives it. */
export interface TaskState {
  readonly status: 'working' | 'input_required' | 'completed' | 'failed' | 'cancelled';
  readonly statusMessage?: string;
  readonly inputRequests?: Record<string, { method: string; params?: Record<string, unknown> }>;
  readonly result?: ToolResult;
  readonly error?: { code: number; message: string };
}

/** A task, as a client with the extension follows it. */
export interface TestTask<Output = Record<string, unknown>> {
  readonly id: string;
  get(): Promise<TaskState>;
  cancel(): Promise<void>;
  /** Waits for its end, and answers its questions from the script. It throws if the task fails or is cancelled. */
  result(): Promise<CallResult<Output>>;
}

/** Puts a result's parts at hand. */
export function toCallResult(result: ToolResult): CallResult {
  const outcome = result._meta?.[OUTCOME_KEY] as CallResult['outcome'];
  return { ...result, isError: result.isError === true, text: textOf(result), outcome };
}

/** Follows a task. */
export function testTask(
  taskId: string,
  request: <Result>(method: string, params: Record<string, unknown>) => Promise<Result>,
  handlers: DriverSetup['handlers'],
): TestTask {
  const get = (): Promise<TaskState> => request('tasks/get', { taskId });
  return {
    id: taskId,
    get,
    cancel: async () => void (await request('tasks/cancel', { taskId })),
    async result() {
      for (;;) {
        const { status, result, error, inputRequests = {} } = await get();
        if (result) return toCallResult(result);
        if (error || status === 'cancelled') throw new Error(error?.message ?? 'The task was cancelled.');
        for (const [key, { method, params = {} }] of Object.entries(inputRequests))
          await request('tasks/update', {
            taskId,
            inputResponses: { [key]: await handlers[method]?.(params) },
          });
        await Bun.sleep(POLL_MS);
      }
    },
  };
}
