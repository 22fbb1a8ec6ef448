import { formatCount, shorten, ToolError } from '@askfirst/core';
import {
  accountName,
  type KeptChange,
  loadUndo,
  type ServerState,
  type UndoResult,
} from '@askfirst/core/runtime';
import { UsageError } from '../flags.ts';
import { atTerminal, jsonText, print, table, warn } from '../output.ts';
import { type CommandCall, withState } from './command.ts';

/** The exit code when some of what was asked for is back, and some is not. */
const LEFT = 3;

const UNFINISHED = 'This call did not finish. It may have made none, part or all of its change.';

const HEADER = ['ID', 'TIME (UTC)', 'USER', 'TOOL', 'STATUS', 'ARGUMENTS'];

function toRow({ line, time, user, tool, status, finished, args = {} }: KeptChange): string[] {
  const state = status === 'standing' && !finished ? 'unfinished' : status;
  const what = shorten(jsonText(args), 80);
  return [String(line), time.slice(0, 19).replace('T', ' '), user, tool, state, what];
}

function lineOf(word: string): number {
  if (/^\d{1,15}$/.test(word)) return Number(word);
  throw new UsageError(
    `${JSON.stringify(word)} is no ID. An ID is a line of the trail, as \`undo --list\` shows.`,
  );
}

/** The lines to undo, and what is left. */
interface Choice {
  readonly lines: readonly number[];
  readonly left: readonly UndoResult[];
}

const refused = (line: number, summary: string): UndoResult => ({ line, outcome: 'refused', summary });

/** Leaves the changes of `stops`, and all that are older than one of them. */
async function upTo(stops: readonly UndoResult[], { lines, left }: Choice): Promise<Choice> {
  const { skipped } = await loadUndo();
  const newest = Math.max(0, ...stops.map(({ line }) => line));
  const behind = lines.filter((line) => line < newest && !stops.some((stop) => stop.line === line));
  return {
    lines: lines.filter((line) => line > newest),
    left: [...stops, ...behind.map((line) => skipped(line, newest)), ...left].sort((a, b) => b.line - a.line),
  };
}

/** A session's changes. Only a person who is shown a call that did not finish can tell whether to undo it. */
async function ofSession(
  { services: { store } }: ServerState,
  history: readonly KeptChange[],
  session: string,
  isAsked: boolean,
): Promise<Choice> {
  const { changesOfSession, withoutRunning } = await loadUndo();
  const kept = new Map(history.map((change) => [change.line, change]));
  const [lines, stops, left]: [number[], UndoResult[], UndoResult[]] = [[], [], []];
  for (const { line, tool, isRunning } of await changesOfSession(store, session)) {
    const change = kept.get(line);
    if (isRunning || change?.status === 'running') stops.push(withoutRunning(line, { status: 'running' }));
    else if (!change) left.push(refused(line, `This call of ${tool} has no undo.`));
    else if (change.status === 'gone') left.push(withoutRunning(line, change));
    else if (change.canUndo && !change.finished && !isAsked)
      stops.push(
        refused(line, `${UNFINISHED} Check what it did. To undo it all the same, run \`undo ${line}\`.`),
      );
    else if (change.status !== 'undone') lines.push(line);
  }
  return upTo(stops, { lines, left });
}

/** The changes that a call means. */
async function choose(
  state: ServerState,
  history: readonly KeptChange[],
  named: readonly number[],
  flags: CommandCall['flags'],
): Promise<Choice> {
  if (flags.session) {
    const session = (named.length > 0 ? history.find(({ line }) => line === named[0]) : history[0])?.session;
    return session === undefined
      ? { lines: named, left: [] }
      : ofSession(state, history, session, !flags.yes);
  }
  const { withoutRunning } = await loadUndo();
  const latest = history.find(
    ({ canUndo, status }) => canUndo || status === 'running' || status === 'undoing',
  );
  const lines = named.length > 0 ? [...new Set(named)] : latest ? [latest.line] : [];
  const running = history.filter(({ line, status }) => status === 'running' && lines.includes(line));
  return upTo(
    running.map((change) => withoutRunning(change.line, change)),
    { lines, left: [] },
  );
}

async function agrees(changes: readonly KeptChange[], left: readonly UndoResult[]): Promise<boolean> {
  for (const { line, time, tool, args = {}, summary, finished } of changes) {
    warn(
      `${line}  ${time.slice(0, 19)}Z  ${tool}  ${shorten(jsonText(args), 200)}\n${summary.replace(/^/gm, '  │ ')}`,
    );
    if (!finished) warn(`  ${UNFINISHED}`);
  }
  for (const { line, summary } of left) warn(`${line} stays. ${summary}`);
  if (!atTerminal())
    throw new ToolError('Nothing was undone. Run this at a terminal, or give the IDs and add --yes.');
  const { drawYesOrNo } = await import('../client/draw.ts');
  return (await drawYesOrNo(`Undo ${formatCount(changes.length, 'change')} as shown?`)).action === 'accept';
}

function exitCodeOf(results: readonly UndoResult[]): number {
  if (results.length > 0 && results.every(({ outcome }) => outcome === 'undone')) return 0;
  return results.some(({ outcome }) => outcome === 'undone' || outcome === 'partial') ? LEFT : 1;
}

/** `SERVER undo [ID...]` */
export function undo(call: CommandCall): Promise<number> {
  const { list, session, yes, json } = call.flags;
  const named = call.words.map(lineOf);
  if (list && (session || yes)) throw new UsageError('--list takes no --session or --yes.');
  // Run twice, or after a change with no undo, it would take back an older change unseen.
  if (yes && !session && named.length === 0)
    throw new UsageError('--yes needs an ID or --session. `undo --list` shows the IDs.');
  if (session && named.length > 1) throw new UsageError('--session takes one ID at most.');
  return withState(call, async (state) => {
    const { keptChanges, undoChanges, withoutRunning } = await loadUndo();
    // An undo whose process died gets its ending first. Reading works without that.
    if (state.services.store.exists) await state.services.upkeep.endOverdue().catch(() => {});
    const history = await keptChanges(state.services.store);
    if (list) {
      const listed = history.filter(({ line }) => named.length === 0 || named.includes(line));
      if (json) print(jsonText(listed, 2));
      else
        print(
          listed.length > 0
            ? table([HEADER, ...listed.toReversed().map(toRow)])
            : 'There is nothing to undo.',
        );
      return 0;
    }
    const { lines, left } = await choose(state, history, named, call.flags);
    const wanted = new Set(lines);
    const shown = history.filter(({ line }) => wanted.has(line));
    if (!yes && shown.some(({ status }) => status !== 'undone') && !(await agrees(shown, left)))
      throw new ToolError('Nothing was undone.');
    const results: UndoResult[] = [];
    const report = (result: UndoResult): void => {
      results.push(result);
      if (!json) print(`${result.line} ${result.outcome}: ${result.summary}`);
    };
    // A line that was not shown is not undone unasked, even if it has kept something meanwhile.
    const unknown = [...wanted].filter((line) => !shown.some((change) => change.line === line));
    if (unknown.length > 0) {
      for (const line of unknown) report(withoutRunning(line, undefined));
      for (const { line } of shown)
        report({
          line,
          outcome: 'skipped',
          summary: `It was not tried, because line ${unknown[0]} has no undo.`,
        });
    } else {
      const by = { user: accountName(), via: yes ? 'script' : 'terminal' } as const;
      for await (const result of undoChanges(state, lines, by)) report(result);
    }
    left.forEach(report);
    if (json) print(jsonText(results, 2));
    else if (results.length === 0) print('There is nothing to undo.');
    return exitCodeOf(results);
  });
}
