import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expandHome, ToolError } from '@askfirst/core';
import { headline, isRecord, type Json } from '@askfirst/core/proxy';
import * as z from 'zod';
import { readTranscript, type Transcript } from './transcript.ts';

const sessionSchema = z.object({
  id: z.union([z.string(), z.number()]).transform(String),
  prompt: z.string().nullish(),
  calls: z.array(
    z.object({
      tool: z.string(),
      arguments: z.record(z.string(), z.unknown()).nullish(),
      result: z.unknown().optional(),
    }),
  ),
});

const listedTools = z.array(z.looseObject({ name: z.string() }));
const toolsSchema = z.union([listedTools, z.object({ tools: listedTools }).transform(({ tools }) => tools)]);

/** A session to replay. A result is the text that the model got, or a whole MCP result. */
export interface Recording extends Omit<Transcript, 'steps'> {
  readonly steps: readonly ({ prompt: string } | { tool: string; arguments: Json; result?: unknown })[];
  /** Its calls were made by a client's own tools, or named as a client names those of MCP servers. */
  readonly isTranscript: boolean;
}

function textOfFile(file: string): string {
  try {
    const bytes = readFileSync(expandHome(file));
    return new TextDecoder('utf-8', { fatal: true }).decode(file.endsWith('.gz') ? gunzipSync(bytes) : bytes);
  } catch (error) {
    throw new ToolError(`${file} cannot be read as UTF-8 text: ${headline(error)}`);
  }
}

function jsonIn(text: string, where: string, advice: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new ToolError(`${where} is not JSON. ${advice}`);
  }
}

/** The tools in a file that holds the result of `tools/list`. */
export function readTools(file: string): Json[] {
  const advice = 'Give the result of tools/list: {"tools": [{"name": …}, …]}.';
  const { data } = toolsSchema.safeParse(jsonIn(textOfFile(file), file, advice));
  if (!data) throw new ToolError(`${file} is no list of tools, each with a name. ${advice}`);
  return data;
}

/** The sessions in a file that has one on each line, or the one in a Claude Code transcript. */
export function readRecordings(file: string): Recording[] {
  const lines = textOfFile(file).split('\n');
  const advice =
    'Give one session on each line: {"id": …, "prompt": …, "calls": [{"tool": …, "arguments": …, "result": …}]}.';
  const parse = (at: number): unknown => jsonIn(lines[at] as string, `Line ${at + 1} of ${file}`, advice);
  const filled = [...lines.keys()].filter((at) => lines[at]?.trim());
  if (filled[0] === undefined) throw new ToolError(`${file} is empty. ${advice}`);
  const first = parse(filled[0]);
  if (isRecord(first) && 'type' in first && !('calls' in first))
    return [{ ...readTranscript(lines), isTranscript: true }];
  return filled.map((at) => {
    const { data, error } = sessionSchema.safeParse(parse(at));
    if (!data)
      throw new ToolError(
        `Line ${at + 1} of ${file} has no usable "${error.issues[0]?.path.join('.') || 'calls'}". ${advice}`,
      );
    const calls = data.calls.map((call) => ({ ...call, arguments: call.arguments ?? {} }));
    return {
      id: data.id,
      steps: [...(data.prompt ? [{ prompt: data.prompt }] : []), ...calls],
      isTranscript: false,
    };
  });
}
