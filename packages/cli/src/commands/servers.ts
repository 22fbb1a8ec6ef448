import {
  defaultStateHome,
  INBOX_NAME,
  loadLocalServers,
  type Origin,
  type Sources,
} from '@askfirst/core/runtime';
import { UsageError } from '../flags.ts';
import { jsonText, print, table, warn } from '../output.ts';
import { type CommandCall, withState } from './command.ts';

/** The servers that a command works on: one, or under `askfirst`, all of this user's. */
export interface Servers extends Sources {
  /** What a person types to reach them. */
  readonly command: string;
  /** Whether output has to say which server a line is of. */
  readonly areMany: boolean;
}

export const isForAll = ({ server }: CommandCall): boolean => server.name === INBOX_NAME;

export async function withServers(
  call: CommandCall,
  work: (servers: Servers) => Promise<number>,
): Promise<number> {
  const command = call.settings.launcher ?? call.server.name;
  if (!isForAll(call))
    return withState(call, ({ services }) =>
      work({ sources: [{ services }], problems: [], command, areMany: false }),
    );
  await using local = new (await loadLocalServers()).LocalServers(defaultStateHome());
  const { sources, problems } = local.list();
  const wanted = call.flags.server;
  const chosen = sources.filter(({ services }) => wanted === undefined || services.name === wanted);
  if (wanted !== undefined && chosen.length === 0 && problems.length === 0)
    throw new UsageError(
      `No server called ${JSON.stringify(wanted)} has a store here. These have: ${sources.map(({ services }) => services.name).join(', ') || 'none'}.`,
    );
  return await work({
    sources: chosen,
    problems: chosen.length > 0 && wanted !== undefined ? [] : problems,
    command,
    areMany: true,
  });
}

/** The first cells of a row, or with no `origin`, of the header. */
export function originCells({ areMany }: Servers, origin?: Origin): string[] {
  if (!areMany) return [];
  return origin ? [origin.server, origin.project ?? '-'] : ['SERVER', 'PROJECT'];
}

/** Names the servers that could not be read, and gives the exit code. */
export function exitAfter(problems: readonly string[]): number {
  for (const problem of problems) warn(problem);
  return problems.length > 0 ? 1 : 0;
}

/** Says that a list is empty, and no more surely than is known. */
export function noneFound(text: string, problems: readonly string[]): string {
  return problems.length > 0 ? `${text.slice(0, -1)} in the servers that could be read.` : text;
}

/** What a command lists, as JSON and as a table. */
interface Listing {
  readonly json: readonly object[];
  readonly header: readonly string[];
  readonly rows: readonly string[][];
  /** What is said in place of an empty table, and under any other. */
  readonly none: string;
  readonly next: string;
}

/** Prints a list in the form that was asked for, and gives the exit code. */
export function printList(
  { flags }: CommandCall,
  { json, header, rows, none, next }: Listing,
  problems: readonly string[],
): number {
  if (flags.json) print(jsonText(json, 2));
  else print(rows.length > 0 ? `${table([[...header], ...rows])}\n\n${next}` : noneFound(none, problems));
  return exitAfter(problems);
}
