import { existsSync, readFileSync } from 'node:fs';
import type { Json } from '@askfirst/core/proxy';
import { noteOutside } from '../flow/learning.ts';
import type { Memory } from '../flow/memory.ts';
import { notePrompt } from '../flow/vouching.ts';
import { NOT_TYPED, readTranscript } from '../replay/transcript.ts';
import type { HookEvent } from './event.ts';

/** With these an agent has text come back later as if the user had typed it. */
const PROMPTS_LATER = /^(CronCreate|ScheduleWakeup)$/;
/** For `@file` and for a slash command, the client adds text to the prompt, and no hook sees that. */
const BRINGS_TEXT = /^\/|(^|\s)@\S/;

/** Fills the new memory of a conversation that may have begun before: it was resumed, or the hooks came late. */
export function recall(memory: Memory, { hook_event_name, source, transcript_path: file }: HookEvent): void {
  const isStart = hook_event_name === 'SessionStart';
  if (isStart && (source === 'startup' || source === 'clear')) return;
  if (isStart) memory.set('outside');
  const text = file && existsSync(file) ? readFileSync(file, 'utf8') : '';
  try {
    for (const step of readTranscript(text.split('\n')).steps)
      if (!('prompt' in step)) {
        noteOwnPrompt(memory, step.tool, step.arguments);
        if (step.result) noteOutside(memory, step.tool, { content: step.result });
      } else noteTyped(memory, step.prompt);
  } catch {
    // Codex writes another format, in which this is the result of a call.
    if (/"(tool_result|\w+_call_output)"/.test(text)) memory.set('outside');
  }
}

const hashOf = (prompt: string): number => Bun.hash.xxHash32(`prompt ${prompt.trim()}`);

/** Remembers a text that the agent has arranged to be prompted with. */
export function noteOwnPrompt(memory: Memory, tool: string, { prompt }: Json): void {
  if (PROMPTS_LATER.test(tool) && typeof prompt === 'string') memory.secrets.add(hashOf(prompt));
}

/** Remembers a client's prompt unless the agent wrote it, and tells whether it did remember it. */
export function noteTyped(memory: Memory, prompt: string): boolean {
  if (memory.secrets.has(hashOf(prompt))) return false;
  notePrompt(memory, prompt);
  if (BRINGS_TEXT.test(prompt)) memory.set('outside');
  return true;
}

/** Remembers a prompt, and tells whether the user typed it. Clients report a subagent's words and results that way too. */
export function hearPrompt(memory: Memory, { prompt, agent_id }: HookEvent): boolean {
  const isTyped = !agent_id && !NOT_TYPED.test(prompt ?? '') && noteTyped(memory, prompt ?? '');
  if (!isTyped && !agent_id) noteOutside(memory, 'a task', { content: prompt });
  return isTyped;
}
