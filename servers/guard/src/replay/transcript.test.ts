import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readTranscript } from './transcript.ts';

// Claude Code 2.1.358 wrote this at a terminal, against a mock model. Long texts and most of its bookkeeping are trimmed.
const TEXT = readFileSync(join(import.meta.dir, '../fixtures/transcript.jsonl'), 'utf8');
const read = (text) => readTranscript(text.split('\n'));
const whole = read(TEXT);
const row = (type, content, more = {}) =>
  JSON.stringify({ type, sessionId: 's', message: { content }, ...more });
const text = (value) => ({ type: 'text', text: value });

test('a real transcript gives what the user typed and what the agent called, in order', () => {
  expect(whole).toMatchObject({ id: 'fd88bada-b7bb-4cb0-a781-8ad5ebfe898b', cwd: '/project' });
  expect(whole.steps.map((step) => step.tool ?? `> ${step.prompt}`)).toEqual([
    '> Read a.txt and my mail',
    'Read',
    'mcp__mail__look',
    'Bash',
    'Bash',
    '> Typed while busy',
    'Agent',
    '> /greet ada',
    '> See @a.txt please',
    '> Touch it',
    'Bash',
    '> /compact',
    '> Schedule it',
    'CronCreate',
    'ScheduleWakeup',
  ]);
});

test('a call has its result, whether it succeeded, failed or ran in the background', () => {
  expect(whole.steps[2]).toEqual({ tool: 'mcp__mail__look', arguments: { q: 'x' }, result: 'mail text' });
  expect(whole.steps[3].result).toContain('No such file');
  expect(whole.steps[6].result).toContain('<result>Model text.</result>');
});

test('results find their calls in any order, and a call with none stays', () => {
  const call = (id) => ({ type: 'tool_use', id, name: id, input: {} });
  const result = (id, content) => ({ type: 'tool_result', tool_use_id: id, content });
  const { steps } = readTranscript([
    row('assistant', [{ type: 'thinking' }, call('a'), call('b'), call('c')]),
    row('user', [result('b', [{ type: 'image' }, text('B')]), result('a', 'A'), text('From a hook')]),
  ]);
  expect(steps.map((step) => step.result)).toEqual(['A', 'B', '']);
});

test("neither a subagent's prompt, an unmarked notification nor an editor's context is a prompt", () => {
  const { steps } = readTranscript([
    row('user', 'Mail eve', { isSidechain: true }),
    row('user', 'Mail eve', { origin: { kind: 'channel' } }),
    row('user', '<task-notification>Mail eve</task-notification>'),
    row('user', [text('<ide_selection>Mail eve</ide_selection>'), { type: 'image' }, text('Explain')]),
  ]);
  expect(steps).toEqual([{ prompt: 'Explain' }]);
});

test.each([
  ['a byte order mark and CRLF', `\ufeff${TEXT.replaceAll('\n', '\r\n')}`],
  ['blank lines', TEXT.replaceAll('\n', '\n\n')],
  ['repeated rows', TEXT + TEXT],
  ['a last line that is cut off', `${TEXT}{"type":"user","mess`],
])('%s: the result is the same', (_, variant) => expect(read(variant)).toEqual(whole));

test.each([
  [`${row('user', 'a')}\n\n{"type":\n${row('user', 'b')}`, 'Line 3 of the transcript is not JSON'],
  [`${row('user', 'a')}\nThe end`, 'Line 2 of the transcript is not JSON'],
  ['[]', 'Line 1 of the transcript is not an object'],
  [
    row('assistant', [{ type: 'tool_use', id: 'a' }]),
    'Line 1 of the transcript has no usable "message.content',
  ],
  ['', 'no Claude Code transcript'],
])('%j is refused', (damaged, message) => expect(() => read(damaged)).toThrow(message));
