import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import {
  expandHome,
  formatBytes,
  formatCount,
  type Host,
  printable,
  printableLines,
  ToolError,
} from '@askfirst/core';
import { headline } from '@askfirst/core/proxy';
import { locate } from '../rules/within.ts';
import { Disk } from '../undo/disk.ts';
import { historyOf, type PastChange, sessionOf } from '../undo/history.ts';
import { asJson, diffOf, titleOf } from '../undo/listing.ts';
import { make, restore } from '../undo/restore.ts';
import { type Reversal, reversalOf } from '../undo/reversal.ts';
import { type FileChange, gitScopeOf, same } from '../undo/state.ts';
import { UndoStore } from '../undo/store.ts';
import { agrees, isAtTerminal } from './terminal.ts';

/** What `undo` was asked for. */
export interface UndoRequest {
  readonly ids: readonly string[];
  readonly yes?: boolean | undefined;
  readonly json?: boolean | undefined;
  readonly session?: boolean | undefined;
  readonly list?: boolean | undefined;
  readonly copyTo?: string | undefined;
}

/** The exit code when some files were left as they are. */
const LEFT = 3;

function describe({ path, before, after }: FileChange, { scopes }: Reversal, store: UndoStore): string {
  const name = printable(path) + ((after ?? before)?.type === 'folder' ? '/' : '');
  const modes = [before, after].map((state) =>
    state && 'mode' in state ? state.mode.toString(8) : undefined,
  );
  const notes = [
    after?.type === 'link' && `a link to ${printable(after.target)}`,
    modes[0] && modes[1] && modes[0] !== modes[1] && `mode ${modes.join(' to ')}`,
  ].filter(Boolean);
  const head = `${after ? 'Restore' : 'Remove'} ${name}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`;
  if (gitScopeOf(path, scopes)) return head;
  const now = before?.type === 'file' ? readFileSync(path) : Buffer.of();
  const then = after?.type === 'file' ? Buffer.from(store.contentOf(after.hash)) : Buffer.of();
  const diff = diffOf(now, then)?.trimEnd();
  if (diff === undefined)
    return `${head}\n  │ ${formatBytes(now.length)} now, and ${formatBytes(then.length)} afterwards`;
  return diff ? `${head}\n${diff.replace(/^/gm, '  │ ')}` : head;
}

function named(id: string, history: readonly PastChange[]): PastChange {
  const found = history.find(({ line }) => String(line) === id);
  if (found) return found;
  throw new ToolError(
    `Nothing is kept for line ${id} of the trail. \`askfirst-guard undo --list\` shows what can be undone.`,
  );
}

/** The changes that a request means, newest first. */
function chosen({ ids, session }: UndoRequest, history: readonly PastChange[], disk: Disk): PastChange[] {
  const given = ids.map((id) => named(id, history));
  if (session) return sessionOf(history, given[0]);
  if (given.length > 0) return history.filter((change) => given.includes(change));
  const latest = history.find((change) => {
    if (change.undoes || change.undone) return false;
    const { steps, left } = reversalOf([change], disk);
    return steps.length + left.size > 0;
  });
  return latest ? [latest] : [];
}

/** Writes the files as they were before `changes` under a new folder, each at its whole path. */
function copy(changes: readonly PastChange[], folder: string, store: UndoStore): number {
  try {
    mkdirSync(folder, 0o700);
  } catch (error) {
    throw new ToolError(`Name a new folder in one that exists. ${headline(error)}`);
  }
  const oldest = new Map(changes.flatMap(({ files }) => files).map(({ path, before }) => [path, before]));
  const changed = new Set(
    changes.flatMap(({ files }) =>
      files.flatMap(({ path, before, after }) => (same(before, after) ? [] : path)),
    ),
  );
  const files = [...oldest].flatMap(([path, state]) =>
    state?.type === 'file' && changed.has(path) ? { path: join(folder, path), state } : [],
  );
  for (const { path, state } of files) {
    mkdirSync(dirname(path), { recursive: true });
    make(path, state, store);
  }
  return files.length;
}

function list({ ids, json }: UndoRequest, history: readonly PastChange[], store: UndoStore): string {
  const changes = history.filter(({ line }) => ids.length === 0 || ids.includes(String(line)));
  if (json)
    return JSON.stringify(
      changes
        .filter(({ undoes }) => !undoes)
        .map((change) => asJson(change, ids.length > 0 ? store : undefined)),
    );
  return changes.toReversed().map(titleOf).join('\n') || 'There is nothing to undo.';
}

/** What came of each change, as every server's `undo --json` has it. */
function resultsOf(
  changes: readonly PastChange[],
  { steps, whole }: Reversal,
  left: Reversal['left'],
  undoLine?: number,
): object[] {
  const restored = new Set(steps.flatMap(({ path }) => (left.has(path) ? [] : path)));
  return changes.map(({ line, files, scopes }) => {
    const isOwn = (path: string): boolean =>
      files.some((file) => file.path === path) || scopes.some((scope) => (scope.top ?? scope.path) === path);
    const stayed = [...left].filter(([path]) => isOwn(path)).map(([path, why]) => `Left ${path}: ${why}.`);
    const isBack = whole.includes(line) && stayed.length === 0;
    const outcome = isBack ? 'undone' : files.some(({ path }) => restored.has(path)) ? 'partial' : 'refused';
    return {
      line,
      outcome,
      summary: isBack ? 'Its files are as they were.' : stayed.slice(0, 20).join('\n'),
      undoLine,
    };
  });
}

/** Makes a reversal's steps between two lines of the trail. It gives the first of them, and the paths that failed. */
async function takeBack(
  changes: readonly PastChange[],
  reversal: Reversal,
  { host, store, disk }: { host: Host; store: UndoStore; disk: Disk },
): Promise<{ line: number; failed: Reversal['left']; summary: string }> {
  const { steps } = reversal;
  const args = { changes: changes.map(({ line }) => line), paths: steps.map(({ path }) => path) };
  const line = await host.audit({
    tool: 'undo',
    outcome: 'undoing',
    summary: `Undoing ${args.changes.join(', ')}.`,
    args,
  });
  const failed = restore(reversal, line, store, disk);
  const left = [...new Set([...reversal.left.keys(), ...failed.keys()])];
  const summary = `Put back ${formatCount(steps.length - failed.size, 'path')}${left.length > 0 ? `, and left ${left.length}` : ''}.`;
  await host.audit({ tool: 'undo', outcome: 'undone', summary, args: { undo: line, left } });
  return { line, failed, summary };
}

/** `askfirst-guard undo`. */
export async function undo(
  request: UndoRequest,
  host: Host,
  output: (text: string) => void,
): Promise<number> {
  const { ids, session, yes, json, copyTo } = request;
  // Run twice, it would take back an older change unseen.
  if (yes && !session && ids.length === 0)
    throw new ToolError('--yes needs an ID or --session. `undo --list` shows the IDs.');
  await host.store();
  using store = new UndoStore(host.stateDir);
  const disk = new Disk(locate(host.stateDir));
  const history = historyOf(store, disk);
  if (request.list) {
    output(list(request, history, store));
    return 0;
  }
  const print = json ? (text: string): void => console.error(printableLines(text)) : output;
  const changes = chosen(request, history, disk);
  if (changes.length === 0) {
    output(json ? '[]' : 'There is nothing to undo.');
    return 1;
  }
  print(changes.toReversed().map(titleOf).join('\n'));
  if (copyTo) {
    const folder = resolve(expandHome(copyTo));
    print(`Copied ${formatCount(copy(changes, folder, store), 'file')} to ${folder}. Nothing else changed.`);
    return 0;
  }

  const reversal = reversalOf(changes, disk);
  const printLeft = (paths: Reversal['left']): void => {
    for (const [path, why] of paths) print(`Left ${printable(path)}: ${printable(why)}.`);
  };
  print('');
  for (const step of reversal.steps) print(describe(step, reversal, store));
  printLeft(reversal.left);
  const question = `Undo ${formatCount(changes.length, 'change')} as shown?`;
  if (reversal.steps.length > 0 && !yes && !(isAtTerminal() && (await agrees(question)))) {
    print(`Nothing was undone.${isAtTerminal() ? '' : ' Run this at a terminal to undo it.'}`);
    return 1;
  }
  const done =
    reversal.steps.length > 0 ? await takeBack(changes, reversal, { host, store, disk }) : undefined;
  const left = new Map([...reversal.left, ...(done?.failed ?? [])]);
  if (done) printLeft(done.failed);
  print(
    done
      ? `${done.summary} To take this back, run \`askfirst-guard undo ${done.line}\`.`
      : left.size > 0
        ? 'Nothing was undone.'
        : 'Everything is already as it was.',
  );
  if (json) output(JSON.stringify(resultsOf(changes, reversal, left, done?.line)));
  if (left.size === 0) return 0;
  print('To get the earlier versions beside the present ones, add `--copy-to FOLDER`.');
  print('To undo an earlier change, give its ID from `askfirst-guard undo --list`.');
  return LEFT;
}
