import { ToolError } from '@askfirst/core';
import * as z from 'zod';

/** A client whose hooks the guard answers. */
export interface HookClient {
  readonly title: string;
  /** It puts a hook's question to the user. Codex would take that answer for a failure, and run the call. */
  readonly asks: boolean;
  /** It reports the end of every call that ran. Codex does not for one that outlasts its patience. */
  readonly reportsAll: boolean;
}

const HOOK_CLIENTS = {
  'claude-code': { title: 'Claude Code', asks: true, reportsAll: true },
  codex: { title: 'Codex', asks: false, reportsAll: false },
} satisfies Record<string, HookClient>;

export function clientNamed(name: string): HookClient {
  if (Object.hasOwn(HOOK_CLIENTS, name)) return HOOK_CLIENTS[name as keyof typeof HOOK_CLIENTS];
  throw new ToolError(
    `There are hooks for ${Object.keys(HOOK_CLIENTS).join(' and ')}, and none for "${name}".`,
  );
}

const text = z.string().nullish();

const eventSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string().min(1),
  transcript_path: text,
  cwd: text,
  /** Why a session starts. */
  source: text,
  prompt: text,
  /** The turn, as Claude Code and Codex name it. */
  prompt_id: text,
  turn_id: text,
  /** The subagent that makes a call, or that is given a prompt. */
  agent_id: text,
  tool_name: text,
  tool_input: z.record(z.string(), z.unknown()).nullish(),
  tool_use_id: text,
  tool_response: z.unknown().optional(),
  error: z.unknown().optional(),
});

export type HookEvent = z.output<typeof eventSchema>;

/** What a hook says of a call. It never says `allow`. */
export interface Objection {
  readonly decision: 'ask' | 'deny';
  readonly reason: string;
}

export function eventIn(json: string): HookEvent {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    throw new ToolError('The event on stdin is not JSON.');
  }
  const { data, error } = eventSchema.safeParse(value);
  if (data) return data;
  throw new ToolError(
    `The event on stdin has no usable "${error.issues[0]?.path.join('.') || 'hook_event_name'}".`,
  );
}

export function outputFor({ decision, reason }: Objection): object {
  return {
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision: decision,
      permissionDecisionReason: reason,
    },
  };
}
