import type { Host } from '@askfirst/core';
import type { Bounds } from '../bounds/bounds.ts';
import type { Folder } from '../disk/folder.ts';
import type { Pace } from '../disk/pace.ts';
import type { Request } from '../select/criteria.ts';
import { withHiddenMatches } from '../select/hidden.ts';
import { checkRoom } from '../select/room.ts';
import { Search } from '../select/search.ts';
import { isTrashInWorkTree } from '../trash/place.ts';
import type { MoveItem, MoveSelection } from './item.ts';
import { MovePlanner } from './planner.ts';
import { type MoveRequest, targetsOf } from './request.ts';

/** Yields what a call would move, in batches, and ends with the summary. */
export async function* listMoves(
  base: Folder,
  given: Request & MoveRequest,
  { host, bounds, pace }: { readonly host: Host; readonly bounds: Bounds; readonly pace: Pace },
): AsyncGenerator<MoveItem[], MoveSelection> {
  const targets = await targetsOf(given, base.path, bounds, pace);
  // A list names what it means, so a folder on it needs no `folders`.
  const request = targets.paths ? { ...given, paths: targets.paths, folders: true } : given;
  using planner = new MovePlanner(base, targets, bounds);
  const found = yield* new Search(base, request, bounds, pace, planner).run((batch) =>
    checkRoom(host, batch),
  );
  const { clashes, copies } = planner;
  const isEmpty = found.totals.entries + found.skippedCount === 0;
  return {
    ...(isEmpty ? await withHiddenMatches(found, base, request, bounds, pace) : found),
    destination: targets.destination,
    // A process keeps a file that is only renamed, but not one that is copied.
    ...(copies === 0 && { open: undefined }),
    clashes,
    copies,
    refused: planner.refused,
    trashInWorkTree: copies > 0 && isTrashInWorkTree(base, bounds),
  };
}
