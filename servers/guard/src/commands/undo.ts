import { isUtf8 } from 'node:buffer';
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expandHome, formatBytes, formatCount, type Host, printable, ToolError } from '@askfirst/core';
import { headline } from '@askfirst/core/proxy';
import { unifiedDiff } from '../effect/text.ts';
import { locate } from '../rules/within.ts';
import { Disk } from '../undo/disk.ts';
import { historyOf, type PastChange, sessionOf } from '../undo/history.ts';
import { make, restore } from '../undo/restore.ts';
import { type Reversal, reversalOf } from '../undo/reversal.ts';
import { type FileChange, gitScopeOf, same } from '../undo/state.ts';
import { UndoStore } from '../undo/store.ts';
import { agrees, isAtTerminal } from './terminal.ts';

/** What `undo` was asked for. */
export interface UndoRequest {
  readonly id?: string | undefined;
  readonly session?: boolean | undefined;
  readonly list?: boolean | undefined;
  readonly copyTo?: string | undefined;
}

/** The exit code when some files were left as they are. */
const LEFT = 3;
const LONGEST_DIFFED = 1_000_000;

function title({ line, at, tool, files, scopes, ended, undone, gap }: PastChange): string {
  const own = files.filter(({ path }) => !gitScopeOf(path, scopes));
  const more = own.length > 1 ? ` and ${own.length - 1} more` : '';
  const where = own[0] ? own[0].path + more : (scopes[0]?.top ?? scopes[0]?.path ?? '');
  const note = undone ? ' (undone)' : !ended ? ' (never seen to end)' : gap ? ' (not all kept)' : '';
  return printable(`${line}  ${new Date(at).toISOString().slice(0, 19)}Z  ${tool}  ${where}${note}`);
}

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
  if ([now, then].some((bytes) => bytes.length > LONGEST_DIFFED || bytes.includes(0) || !isUtf8(bytes)))
    return `${head}\n  │ ${formatBytes(now.length)} now, and ${formatBytes(then.length)} afterwards`;
  const diff = unifiedDiff(now.toString(), then.toString()).trimEnd();
  return diff ? `${head}\n${diff.replace(/^/gm, '  │ ')}` : head;
}

/** The changes that a request means, newest first. */
function chosen({ id, session }: UndoRequest, history: readonly PastChange[], disk: Disk): PastChange[] {
  if (session && id === undefined) return sessionOf(history);
  const found = history.find((change) => {
    if (id !== undefined) return String(change.line) === id;
    if (change.undoes || change.undone) return false;
    const { steps, left } = reversalOf([change], disk);
    return steps.length + left.size > 0;
  });
  if (!found && id !== undefined)
    throw new ToolError(
      `Nothing is kept for line ${id} of the trail. \`askfirst-guard undo --list\` shows what can be undone.`,
    );
  if (session) return sessionOf(history, found);
  return found ? [found] : [];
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

/** `askfirst-guard undo`. */
export async function undo(request: UndoRequest, host: Host, print: (text: string) => void): Promise<number> {
  await host.store();
  using store = new UndoStore(host.stateDir);
  const disk = new Disk(locate(host.stateDir));
  const history = historyOf(store, disk);
  const changes = request.list ? history : chosen(request, history, disk);
  if (changes.length === 0) {
    print('There is nothing to undo.');
    return request.list ? 0 : 1;
  }
  print(changes.toReversed().map(title).join('\n'));
  if (request.list) return 0;
  if (request.copyTo) {
    const folder = resolve(expandHome(request.copyTo));
    print(`Copied ${formatCount(copy(changes, folder, store), 'file')} to ${folder}. Nothing else changed.`);
    return 0;
  }

  const reversal = reversalOf(changes, disk);
  const { steps } = reversal;
  const left = new Map(reversal.left);
  const printLeft = (paths: Reversal['left']): void => {
    for (const [path, why] of paths) print(`Left ${printable(path)}: ${printable(why)}.`);
  };
  print('');
  for (const step of steps) print(describe(step, reversal, store));
  printLeft(left);
  if (steps.length > 0) {
    if (!isAtTerminal() || !(await agrees(`Undo ${formatCount(changes.length, 'change')} as shown?`))) {
      print(`Nothing was undone.${isAtTerminal() ? '' : ' Run this at a terminal to undo it.'}`);
      return 1;
    }
    const args = { changes: changes.map(({ line }) => line), paths: steps.map(({ path }) => path) };
    const line = await host.audit({
      tool: 'undo',
      outcome: 'undoing',
      summary: `Undoing ${args.changes.join(', ')}.`,
      args,
    });
    const failed = restore(reversal, line, store, disk);
    printLeft(failed);
    for (const [path, why] of failed) left.set(path, why);
    const summary = `Put back ${formatCount(steps.length - failed.size, 'path')}${left.size > 0 ? `, and left ${left.size}` : ''}.`;
    await host.audit({
      tool: 'undo',
      outcome: 'undone',
      summary,
      args: { undo: line, left: [...left.keys()] },
    });
    print(`${summary} To take this back, run \`askfirst-guard undo ${line}\`.`);
  } else print(left.size > 0 ? 'Nothing was undone.' : 'Everything is already as it was.');
  if (left.size === 0) return 0;
  print('To get the earlier versions beside the present ones, add `--copy-to FOLDER`.');
  print('To undo an earlier change, give its ID from `askfirst-guard undo --list`.');
  return LEFT;
}
