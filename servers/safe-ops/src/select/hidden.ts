import type { Bounds } from '../bounds/bounds.ts';
import type { Folder } from '../disk/folder.ts';
import type { Pace } from '../disk/pace.ts';
import type { Request } from './criteria.ts';
import { DELETIONS } from './lister.ts';
import { Search } from './search.ts';
import { SAMPLE_SIZE, type Selection } from './selection.ts';

/** For a search that found nothing, looks in the hidden folders too, to say what they would add. */
export async function withHiddenMatches(
  selection: Selection,
  base: Folder,
  request: Request,
  bounds: Bounds,
  pace: Pace,
): Promise<Selection> {
  if (selection.hidden === 0) return selection;
  const lister = { ...DELETIONS, asksGit: false, warnsOfOpenFiles: false };
  const search = new Search(base, { ...request, include_hidden: true }, bounds, pace, lister);
  try {
    for await (const batch of search.run()) {
      const hiddenMatches = batch.slice(0, SAMPLE_SIZE).map(({ label }) => label);
      if (hiddenMatches.length > 0) return { ...selection, hiddenMatches };
    }
  } catch {
    // It found more than one call may take, or was cancelled. What the first search saw still holds.
  }
  return selection;
}
