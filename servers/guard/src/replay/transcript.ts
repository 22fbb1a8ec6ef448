import { ToolError } from '@askfirst/core';
import * as z from 'zod';

interface RecordedCall {
  tool: string;
  arguments: Record<string, unknown>;
  /** What the model was shown. It is empty if the transcript ends first. */
  result: string;
}

/** What the user typed and what the agent called, in order. */
export interface Transcript {
  id: string;
  cwd?: string;
  steps: ({ prompt: string } | RecordedCall)[];
}

/** Takes blocks of any other type too, such as images and thinking, as `undefined`. */
const blockOtherThan = (...known: string[]) =>
  z.object({ type: z.string().refine((type) => !known.includes(type)) }).transform(() => undefined);

const textBlock = z.object({ type: z.literal('text'), text: z.string() });
const plainText = z.string().transform((text) => [{ type: 'text' as const, text }]);
const textContent = z.union([plainText, z.array(z.union([textBlock, blockOtherThan('text')]))]);
const block = z.union([
  textBlock,
  z.object({
    type: z.literal('tool_use'),
    id: z.string(),
    name: z.string(),
    input: z.record(z.string(), z.unknown()),
  }),
  z.object({ type: z.literal('tool_result'), tool_use_id: z.string(), content: textContent.default([]) }),
  blockOtherThan('text', 'tool_use', 'tool_result'),
]);

const marks = { isMeta: z.boolean().nullish(), origin: z.object({ kind: z.string() }).nullish() };
const messageRow = z.object({
  ...marks,
  type: z.enum(['user', 'assistant']),
  uuid: z.string().optional(),
  isSidechain: z.boolean().nullish(),
  isCompactSummary: z.boolean().nullish(),
  message: z.object({ content: z.union([plainText, z.array(block)]) }),
});
const queuedCommand = z.object({ ...marks, prompt: textContent });
const anyRow = z.looseObject({
  type: z.string(),
  sessionId: z.string().optional(),
  cwd: z.string().optional(),
  attachment: z.looseObject({ type: z.string() }).optional(),
});

type Block = z.infer<typeof block>;
type Message = z.infer<typeof messageRow>;

/** Claude Code files these under the user's name too: notifications, commands' output, and an editor's context. */
export const NOT_TYPED: RegExp =
  /^\s*(<(task-notification|system-reminder|(bash|local-command|ide|user-prompt-submit|teammate)[-_][\w-]+)[\s>]|\[Request interrupted by user)/;

function textsOf(blocks: readonly Block[]): string[] {
  return blocks.flatMap((one) => (one?.type === 'text' ? [one.text] : []));
}

function inTag(tag: string, text: string): string | undefined {
  const [start, end] = [text.indexOf(`<${tag}>`), text.indexOf(`</${tag}>`)];
  return start >= 0 && end > start ? text.slice(start + tag.length + 2, end) : undefined;
}

/** A slash command is stored in tags. */
function asTyped(text: string): string {
  const command = text.startsWith('<command-') && inTag('command-name', text);
  return command ? `${command} ${inTag('command-args', text) ?? ''}`.trim() : text;
}

function promptIn({ type, isMeta, isSidechain, isCompactSummary, origin, message }: Message): string {
  if (type !== 'user' || isMeta || isSidechain || isCompactSummary) return '';
  if ((origin && origin.kind !== 'human') || message.content.some((one) => one?.type === 'tool_result'))
    return '';
  return textsOf(message.content)
    .filter((text) => !NOT_TYPED.test(text))
    .map(asTyped)
    .join('\n');
}

function messageIn(row: z.infer<typeof anyRow>): Message | undefined {
  if (row.type === 'user' || row.type === 'assistant') return messageRow.parse(row);
  // What arrives while the agent is busy is no message of its own.
  if (row.attachment?.type !== 'queued_command') return undefined;
  const { prompt, ...rest } = queuedCommand.parse(row.attachment);
  return messageRow.parse({ ...row, ...rest, type: 'user', message: { content: prompt.filter(Boolean) } });
}

function damage(line: number, error: unknown): ToolError {
  const field = error instanceof z.ZodError ? error.issues[0]?.path.join('.') : undefined;
  const problem =
    field === undefined ? 'is not JSON' : field ? `has no usable "${field}"` : 'is not an object';
  return new ToolError(`Line ${line} of the transcript ${problem}. Repair or remove that line.`);
}

/**
 * Reads the lines of a Claude Code transcript, as under `~/.claude/projects`. The last line may be cut off, since the
 * session may still be running. A subagent's calls are in a transcript of its own, which has no prompts.
 */
export function readTranscript(lines: readonly string[]): Transcript {
  const steps: Transcript['steps'] = [];
  const calls = new Map<string, RecordedCall>();
  const seen = new Set<string>();
  let id: string | undefined;
  let cwd: string | undefined;

  function addResult(callId: string | undefined, texts: readonly string[]): void {
    const call = calls.get(callId ?? '');
    if (call) call.result = [call.result, ...texts].filter(Boolean).join('\n');
  }

  function add(message: Message): void {
    // A resumed session can repeat earlier rows.
    if (message.uuid && seen.has(message.uuid)) return;
    if (message.uuid) seen.add(message.uuid);
    const prompt = promptIn(message);
    if (prompt) steps.push({ prompt });
    for (const one of message.message.content) {
      if (one?.type === 'tool_use') {
        const call = { tool: one.name, arguments: one.input, result: '' };
        calls.set(one.id, call);
        steps.push(call);
      } else if (one?.type === 'tool_result') addResult(one.tool_use_id, textsOf(one.content));
      // The result of a call that ran in the background comes later, as a notification.
      else if (message.type === 'user' && one?.text.startsWith('<task-notification>'))
        addResult(inTag('tool-use-id', one.text), [one.text]);
    }
  }

  const last = lines.findLastIndex((line) => line.trim() !== '');
  for (const [index, line] of lines.entries()) {
    const text = line.trim();
    if (text === '') continue;
    try {
      const row = anyRow.parse(JSON.parse(text));
      id ??= row.sessionId;
      cwd ??= row.cwd;
      const message = messageIn(row);
      if (message) add(message);
    } catch (error) {
      if (!(index === last && error instanceof SyntaxError && text.startsWith('{')))
        throw damage(index + 1, error);
    }
  }
  if (id === undefined) throw new ToolError('This is no Claude Code transcript: no line has a "sessionId".');
  return { id, ...(cwd !== undefined && { cwd }), steps };
}
