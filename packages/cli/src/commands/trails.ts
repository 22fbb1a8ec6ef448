import {
  type AuditEntry,
  messageOf,
  type Origin,
  originOf,
  type PlanSource,
  type TrailFilter,
} from '@askfirst/core/runtime';
import type { Servers } from './servers.ts';

/** A line of one server's trail. */
export interface Line {
  readonly entry: AuditEntry;
  readonly origin: Origin;
}

async function* linesOf(source: PlanSource, filter: TrailFilter): AsyncGenerator<Line> {
  const { upkeep, audit } = source.services;
  // A plan that has expired, or whose process has died, gets its line first. Reading works without that.
  await upkeep.endOverdue().catch(() => {});
  const origins = new Map<string | undefined, Origin>();
  for await (const entry of audit.read(filter)) {
    if (origins.size > 1000) origins.clear();
    const origin = origins.get(entry.session) ?? (await originOf(source, entry.session));
    origins.set(entry.session, origin);
    yield { entry, origin };
  }
}

/** The lines of several trails in the order of their times. A trail that fails is added to `problems`. */
async function* merged(
  { sources, areMany }: Servers,
  filter: TrailFilter,
  problems: string[],
): AsyncGenerator<Line> {
  const readers = sources.map((source) => ({
    name: source.services.name,
    lines: linesOf(source, filter),
    head: undefined as Line | undefined,
  }));
  async function advance(reader: (typeof readers)[number]): Promise<void> {
    try {
      reader.head = (await reader.lines.next()).value;
    } catch (error) {
      if (!areMany) throw error;
      reader.head = undefined;
      problems.push(`${reader.name} cannot be read. ${messageOf(error)}`);
    }
  }
  await Promise.all(readers.map(advance));
  for (;;) {
    let [earliest] = readers;
    for (const reader of readers)
      if (reader.head && (!earliest?.head || reader.head.entry.time < earliest.head.entry.time))
        earliest = reader;
    if (!earliest?.head) return;
    yield earliest.head;
    await advance(earliest);
  }
}

/** The lines of the servers' trails that pass a filter, oldest first. */
export async function* trailsOf(
  servers: Servers,
  filter: TrailFilter,
  problems: string[],
): AsyncGenerator<Line> {
  const lines = merged(servers, filter, problems);
  if (filter.last === undefined || servers.sources.length === 1) yield* lines;
  else yield* (await Array.fromAsync(lines)).slice(-filter.last);
}
