import { Cursor } from '../disk/cursor.ts';
import { explain } from '../disk/errors.ts';
import { isWithin, relativeIfWithin, splitPath } from '../disk/names.ts';
import { type InUse, inUse, openFiles } from '../disk/open-files.ts';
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
import {
  type OperationContext,
  type OperationKind,
  type Report,
  type Run,
  runOperation,
  type Services,
} from './run.ts';
import { Tally } from './tally.ts';

type Value = DeleteItem['value'];

async function removeAll(
  { base, folder, pace, pages, done, failed }: Run<Value>,
  remover: Remover,
  permanent: boolean,
): Promise<void> {
  using cursor = new Cursor(base);
  using keptCursor = new Cursor(base);
  using tally = new Tally(permanent ? folder : undefined);
  for await (const { number, items, slots } of pages()) {
    for (const [index, entry] of items.entries()) {
      if (pace.due()) await pace.pause();
      tally.note(done.entries, `${number}/${index}`);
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
    tally.note(done.entries);
    if (folder && permanent) removeBatch(folder, String(number));
  }
}

/** What a deletion did. */
export interface DeleteReport extends Report {
  /** What a permanent one erased while a process held it open. */
  readonly stillOpen: InUse | undefined;
}

/** Deletes the entries that it is handed of an approved plan, and nothing else. */
export async function deletePlanned(
  selection: Selection,
  permanent: boolean,
  services: Services,
  ctx: OperationContext<Value>,
): Promise<DeleteReport> {
  const kind: OperationKind<Value> = {
    permanent,
    fingerprintOf,
    journalEntryOf: (entry) => [pathOf(entry), bytesOf(fingerprintOf(entry))],
  };
  const { directory } = selection;
  let stillOpen: InUse | undefined;
  const report = await runOperation(selection, kind, services, ctx, async (run) => {
    const open = permanent ? await openFiles((path) => isWithin(path, directory)) : undefined;
    const remover = new Remover(permanent, run.pace, open);
    try {
      await removeAll(run, remover, permanent);
      stillOpen = inUse(remover.stillOpen, (path) => relativeIfWithin(directory, path));
    } finally {
      // A folder that was erased only in part counts as one that stayed.
      if (remover.hasErased && run.done.entries < ctx.plan.count) ctx.markPartial();
    }
  });
  return { ...report, stillOpen };
}
