import { isRecord } from '../text/json.ts';
import type { Connection } from './connection.ts';
import { ErrorAnswer, NoAnswer } from './failure.ts';
import type { Json } from './settings.ts';

const LISTS = {
  tools: { method: 'tools/list', capability: 'tools', id: 'name' },
  prompts: { method: 'prompts/list', capability: 'prompts', id: 'name' },
  resources: { method: 'resources/list', capability: 'resources', id: 'uri' },
  resourceTemplates: { method: 'resources/templates/list', capability: 'resources', id: 'uriTemplate' },
} as const;

export type ListName = keyof typeof LISTS;

const MOST_PAGES = 1000;
const METHOD_NOT_FOUND = -32601;

/** Every entry on every page, once. `timeoutMs` is for all the pages together. */
export async function wholeList(connection: Connection, list: ListName, timeoutMs: number): Promise<Json[]> {
  const { method, capability, id } = LISTS[list];
  if (!connection.client.getServerCapabilities()?.[capability]) return [];
  const deadline = performance.now() + timeoutMs;
  const entries = new Map<unknown, Json>();
  const cursors = new Set<unknown>();
  for (let cursor: unknown; cursors.size < MOST_PAGES; ) {
    let page: Json;
    try {
      const left = Math.max(1, deadline - performance.now());
      page = await connection.request(method, cursor === undefined ? {} : { cursor }, { timeoutMs: left });
    } catch (error) {
      // Many servers have resources and no method for templates.
      if (error instanceof ErrorAnswer && error.code === METHOD_NOT_FOUND && !cursor) return [];
      throw error;
    }
    for (const entry of [page[list]].flat())
      if (isRecord(entry) && typeof entry[id] === 'string' && !entries.has(entry[id]))
        entries.set(entry[id], entry);
    cursor = page.nextCursor;
    // A cursor that comes round again has nothing new behind it.
    if (typeof cursor !== 'string' || cursors.has(cursor)) return [...entries.values()];
    cursors.add(cursor);
  }
  throw new NoAnswer(`Its ${method} has more than ${MOST_PAGES} pages.`, false);
}
