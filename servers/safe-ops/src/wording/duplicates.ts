import { formatBytes, formatCount } from '@askfirst/core';
import * as z from 'zod';
import { shown } from '../disk/names.ts';
import { countPassed } from '../duplicates/rules.ts';
import type { ScanFile, ScanSummary } from '../duplicates/scans.ts';
import { problems } from './fields.ts';
import { number, problemLines } from './phrases.ts';

/** Clients inline 50,000 characters of a result, of which the skipped files may take some. */
const MOST_CHARACTERS = 22_000;
const MOST_LINKS = 5;

const GROUP = z.object({
  group: z.int().describe('Its rank, from 1. A group too long for one page goes on in the next'),
  bytes: z.int().describe('The size of each file'),
  count: z.int().describe('How many files it has. Hard links to one file count once'),
  wasted_bytes: z.int().describe('The space that is freed if only the oldest stays'),
  files: z
    .array(
      z.object({
        path: z.string().describe('Relative to `directory`'),
        modified: z.string().optional().describe('When, in ISO 8601'),
        hard_links: z.array(z.string()).optional().describe('The first few other names of this same file'),
      }),
    )
    .describe('Its files on this page'),
});

/** The result of `find_duplicates`. */
export const DUPLICATES_RESULT = {
  directory: z.string().describe('The real path of the folder'),
  searched: z.int().describe('How many files were considered. Empty files and links are not'),
  passed_over: z.int().describe('How many were not, because a project, an application or a link needs them'),
  group_count: z.int().describe('How many groups of identical files there are'),
  duplicate_count: z.int().describe('How many files are spare, if one of each group stays'),
  wasted_bytes: z.int().describe('The space that deleting those would free'),
  groups: z.array(GROUP).describe('This page, from the group that wastes the most'),
  duplicates: z.string().optional().describe('The id of this result, for `duplicates` of safe_delete_files'),
  next_cursor: z.string().optional().describe('Pass it as `cursor` for the next page'),
  skipped: problems('What was not compared'),
  skipped_count: z.int().describe('How many were not compared'),
  notes: z.array(z.string()).describe('Warnings and next steps'),
};

type Result = z.output<z.ZodObject<typeof DUPLICATES_RESULT>>;

/** A page of up to `limit` groups, from the file at `offset`. A result without groups has no id. */
export async function duplicatesPage(
  summary: ScanSummary,
  stored?: { id: string; files: AsyncIterable<ScanFile>; offset: number; limit: number },
): Promise<Result> {
  const groups: Result['groups'] = [];
  let [next, characters] = [stored?.offset ?? 0, 0];
  for await (const { group, count, path, fingerprint, links, wasted } of stored?.files ?? []) {
    const [bytes, , modified] = fingerprint;
    const file = {
      path: shown(path),
      modified: new Date(modified).toJSON() ?? undefined,
      hard_links: links?.slice(0, MOST_LINKS).map(shown),
    };
    const isNew = group !== groups.at(-1)?.group;
    characters += JSON.stringify(file).length + (isNew ? 80 : 0);
    if (groups.length > 0 && (characters > MOST_CHARACTERS || (isNew && groups.length === stored?.limit)))
      break;
    if (isNew) groups.push({ group, bytes, count, wasted_bytes: wasted, files: [] });
    groups.at(-1)?.files.push(file);
    next += 1;
  }
  const cursor = stored && next < summary.files ? `${stored.id}:${next}` : undefined;
  const notes = [
    ...summary.notes,
    cursor && `For more, call again with cursor: "${cursor}".`,
    stored &&
      `To delete all but one of each group, call safe_delete_files with this directory, duplicates: "${stored.id}", and \`keep\`: "oldest", "newest" or "shortest_path".`,
  ];
  return {
    directory: shown(summary.directory),
    searched: summary.searched,
    passed_over: countPassed(summary.passedOver),
    group_count: summary.groups,
    duplicate_count: summary.files - summary.groups,
    wasted_bytes: summary.wastedBytes,
    groups,
    duplicates: stored?.id,
    next_cursor: cursor,
    skipped: summary.skipped,
    skipped_count: summary.skippedCount,
    notes: notes.filter((note) => typeof note === 'string'),
  };
}

function describeGroup({ group, bytes, count, wasted_bytes, files }: z.output<typeof GROUP>): string[] {
  const part = files.length < count ? `, ${number(files.length)} on this page` : '';
  return [
    `${group}. ${formatBytes(wasted_bytes)} wasted by ${formatCount(count, 'file')} of ${formatBytes(bytes)}${part}:`,
    ...files.map(
      ({ path, modified = '', hard_links }) =>
        `  ${modified.slice(0, 10)}  ${path}${hard_links ? ` (hard-linked as ${hard_links.join(', ')})` : ''}`,
    ),
  ];
}

/** The result as text. */
export function describeDuplicates(result: Result): string {
  const among = `among ${formatCount(result.searched, 'file')} in ${result.directory}`;
  return [
    result.group_count === 0
      ? `There are no duplicates ${among}.`
      : `Found ${formatCount(result.group_count, 'group')} of identical files ${among}. Keeping one of each would free ${formatBytes(result.wasted_bytes)}.`,
    ...result.groups.flatMap(describeGroup),
    ...problemLines('Not compared', result.skipped, result.skipped_count),
    ...result.notes,
  ].join('\n');
}
