import { type Host, ToolError, type User } from '@askfirst/core';
import type { Bounds } from '../bounds/bounds.ts';
import type { Folder } from '../disk/folder.ts';
import { shown } from '../disk/names.ts';
import type { Pace } from '../disk/pace.ts';
import { chooseCopies } from '../duplicates/copies.ts';
import { NeededFiles } from '../duplicates/needed.ts';
import { countPassed, type KeepRule, type PassedOver } from '../duplicates/rules.ts';
import { Scans } from '../duplicates/scans.ts';
import { PathFilter } from '../trash/path-filter.ts';
import { isTrashInWorkTree } from '../trash/place.ts';
import type { Request } from './criteria.ts';
import type { DeleteItem } from './entry.ts';
import { withHiddenMatches } from './hidden.ts';
import { DELETIONS, type Lister } from './lister.ts';
import { checkRoom } from './room.ts';
import { Search } from './search.ts';
import type { Selection } from './selection.ts';

/** What a deletion asks for. */
export interface DeleteRequest extends Request {
  readonly permanent: boolean;
  readonly duplicates?: string | undefined;
  readonly keep?: KeepRule | undefined;
}

/** What listing a deletion needs. */
interface Listing {
  readonly host: Host;
  readonly bounds: Bounds;
  readonly user: User;
  readonly pace: Pace;
}

/** Lists the spare copies in a result of `find_duplicates`, which the request can narrow. */
async function* listCopies(
  base: Folder,
  id: string,
  rule: KeepRule,
  request: Request,
  { host, bounds, user, pace }: Listing,
): AsyncGenerator<DeleteItem[], Selection> {
  const scans = new Scans(host);
  const { directory, files, passedOver: before, includesNeeded } = await scans.summary(id, user);
  if (directory !== base.path)
    throw new ToolError(
      `Result ${id} is of ${shown(directory)}. Pass that as \`directory\`, and narrow it with \`paths\`.`,
    );
  // A file may have been committed, or linked to, since the search.
  const needed = await NeededFiles.under(base, bounds, pace);
  const passedOver: PassedOver = { ...before };
  const candidates = (await Array.fromAsync(scans.files(id, 0, files))).filter(
    ({ path, links = [] }) =>
      includesNeeded || ![path, ...links].some((name) => needed.passesOver(name, passedOver)),
  );
  const { paths, lister } = await chooseCopies(base, candidates, rule, pace);
  const filter = request.paths && new PathFilter(request.paths, directory);
  const chosen = filter ? paths.filter((path) => filter.takes(path)) : paths;
  for (const path of chosen) filter?.match(path);
  if (filter?.matchedNothing) {
    throw new ToolError(
      `No spare copy of result ${id} is at or under any of \`paths\`. The file that stays is never one: leave \`paths\` out of a dry run to see them all.`,
      { status: 'no_match' },
    );
  }
  const listed: PassedOver = {};
  const counting: Lister<DeleteItem> = {
    ...lister,
    itemFor(match) {
      const item = lister.itemFor(match);
      if (item) needed.passesOver(match.path, listed);
      return item;
    },
  };
  const search = new Search(base, { ...request, paths: chosen }, bounds, pace, counting);
  const selection = yield* search.run((batch) => checkRoom(host, batch));
  return { ...selection, keep: rule, passedOver, needed: countPassed(listed) };
}

/** Yields what a deletion would take, in batches, and ends with the summary. It changes nothing. */
export async function* listDeletions(
  base: Folder,
  request: DeleteRequest,
  listing: Listing,
): AsyncGenerator<DeleteItem[], Selection> {
  const { host, bounds, pace } = listing;
  const { duplicates, permanent } = request;
  if (duplicates === undefined && request.keep)
    throw new ToolError(
      '`keep` chooses among duplicates. Pass `duplicates`, the id from find_duplicates, too.',
    );
  if (duplicates !== undefined && request.folders)
    throw new ToolError('Duplicates are files, so `folders` does not apply. Leave it out.');
  const selection = yield* duplicates === undefined
    ? new Search(base, request, bounds, pace, DELETIONS).run((batch) => checkRoom(host, batch))
    : listCopies(base, duplicates, request.keep ?? 'oldest', request, listing);
  if (selection.totals.entries === 0) return withHiddenMatches(selection, base, request, bounds, pace);
  return { ...selection, trashInWorkTree: !permanent && isTrashInWorkTree(base, bounds) };
}
