import type { ApplyContext } from '@askfirst/core';
import { Cursor } from '../disk/cursor.ts';
import { explain } from '../disk/errors.ts';
import { splitPath } from '../disk/names.ts';
import { compareWithKept } from '../duplicates/kept.ts';
import {
  addTo,
  bytesOf,
  type DeleteItem,
  fingerprintOf,
  isFolderFingerprint,
  pathOf,
} from '../select/entry.ts';
import type { Selection } from '../select/selection.ts';
import { removeBatch } from './journal.ts';
import { Remover } from './remover.ts';
import { type OperationKind, type Report, type Run, runOperation, type Services } from './run.ts';

type Value = DeleteItem['value'];

async function removeAll(
  { base, folder, pace, pages, done, failed }: Run<Value>,
  remover: Remover,
  permanent: boolean,
): Promise<void> {
  using cursor = new Cursor(base);
  using keptCursor = new Cursor(base);
  for await (const { number, items, slots } of pages()) {
    for (const [index, entry] of items.entries()) {
      if (pace.due()) await pace.pause();
      const fingerprint = fingerprintOf(entry);
      try {
        const [parent, name] = splitPath(pathOf(entry));
        const origin = { folder: cursor.to(parent), name };
        const slot = slots && { folder: slots, name: String(index) };
        const kept = 'kept' in entry.value ? entry.value.kept : undefined;
        if (isFolderFingerprint(fingerprint)) await remover.folder(origin, fingerprint, slot);
        else if (kept === undefined) remover.file(origin, fingerprint, slot);
        else remover.file(origin, fingerprint, slot, await compareWithKept(origin, kept, keptCursor, pace));
        addTo(done, fingerprint);
      } catch (error) {
        failed.add(pathOf(entry), explain(error));
      }
    }
    if (folder && permanent) removeBatch(folder, String(number));
  }
}

/** Deletes the entries that it is handed of an approved plan, and nothing else. */
export function deletePlanned(
  selection: Selection,
  permanent: boolean,
  services: Services,
  ctx: ApplyContext<Value>,
): Promise<Report> {
  const kind: OperationKind<Value> = {
    permanent,
    fingerprintOf,
    journalEntryOf: (entry) => [pathOf(entry), bytesOf(fingerprintOf(entry))],
  };
  return runOperation(selection, kind, services, ctx, async (run) => {
    const remover = new Remover(permanent, run.pace);
    try {
      await removeAll(run, remover, permanent);
    } finally {
      // A folder that was erased only in part counts as one that stayed.
      if (remover.hasErased && run.done.entries < ctx.plan.count) ctx.markPartial();
    }
  });
}
