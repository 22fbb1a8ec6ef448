import { formatCount, printable, shorten } from '@askfirst/core';
import { misuse } from '../config/remote.ts';
import type { Selection } from '../config/sources.ts';
import { inline } from '../effect/question.ts';
import { readRecordings, readTools } from '../replay/recordings.ts';
import { Replay, type Replayed } from '../replay/replay.ts';

/** What `replay` was asked for. */
export interface ReplayRequest extends Selection {
  readonly file: string;
  readonly tools?: string | undefined;
  readonly json?: boolean | undefined;
}

function describe({ tool, args, decision, reasons }: Replayed, index: number): string[] {
  if (decision === 'allow') return [];
  const head = shorten(`${index + 1}. ${decision} ${printable(tool)}  ${inline(args)}`, 110);
  return [`  ${head}`, ...reasons.map((reason) => `     ${printable(reason)}`)];
}

/** `askfirst-guard replay`. */
export function replay(request: ReplayRequest, stateDir: string, print: (text: string) => void): number {
  const recordings = readRecordings(request.file);
  if (!request.tools && recordings.some(({ isTranscript }) => !isTranscript))
    throw misuse(
      'Give --tools FILE, with the tools/list result for these sessions. Only a transcript needs none.',
    );
  const replaying = new Replay(request, request.tools ? readTools(request.tools) : [], stateDir);
  const counts = { allow: 0, ask: 0, deny: 0 };
  let silent = 0;
  for (const recording of recordings) {
    const calls = replaying.run(recording);
    const decisions = calls.map(({ decision }) => decision);
    for (const decision of decisions) counts[decision] += 1;
    const lines = calls.flatMap(describe);
    if (lines.length === 0) silent += 1;
    if (request.json) print(JSON.stringify({ id: recording.id, decisions }));
    else if (lines.length > 0) print([printable(recording.id), ...lines, ''].join('\n'));
  }
  if (replaying.unlisted.size > 0)
    console.error(
      `${request.tools} does not list ${shorten(printable([...replaying.unlisted].join(', ')), 200)}. A tool with no listing has no hints, so it asks.`,
    );
  if (!request.json)
    print(
      `Of ${formatCount(counts.allow + counts.ask + counts.deny, 'call')}, ${counts.ask} would ask and ${counts.deny} would be denied. ` +
        `${silent} of ${formatCount(recordings.length, 'session')} would run with no question.`,
    );
  return 0;
}
