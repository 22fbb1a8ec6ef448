import type { Host, Migration } from '@askfirst/core';
import { digest, isRecord, type Json } from '@askfirst/core/proxy';

/** The guard's own tables. Steps are only ever appended. */
export const MIGRATIONS: readonly Migration[] = [
  'CREATE TABLE guard_pins (upstream TEXT PRIMARY KEY, pins TEXT NOT NULL)',
];

/** What is remembered of one server. */
export interface Pins {
  /** The name that it gave for itself. */
  readonly server: string;
  /** Each tool as it was first seen. One that came after the first sight is `late`, until it is trusted. */
  readonly tools: readonly { readonly listing: Json; readonly late?: true }[];
}

const HINT_DEFAULTS = {
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: true,
};

/** The parts of a tool that are pinned. A hint that is left out is the same as its default spelled out. */
export function pinnedParts({ title, description, inputSchema, outputSchema, annotations }: Json): Json {
  const hints = { ...HINT_DEFAULTS, ...(isRecord(annotations) && annotations) };
  return { title, description, 'input schema': inputSchema, 'output schema': outputSchema, hints };
}

/** The names of the parts that differ. */
export function changedParts(pinned: Json, live: Json): string[] {
  const [before, after] = [pinnedParts(pinned), pinnedParts(live)];
  return Object.keys(before).filter((part) => digest([before[part]]) !== digest([after[part]]));
}

/** One server's pins, in the store that all of a user's guards share. */
export class PinStore {
  readonly #host: Host;
  readonly #key: string;

  constructor(host: Host, key: string) {
    this.#host = host;
    this.#key = key;
  }

  async read(): Promise<Pins | undefined> {
    const text = await this.#text();
    return text === undefined ? undefined : (JSON.parse(text) as Pins);
  }

  /** Pins the tools that have no pin yet, and gives all the pins. */
  see(server: string, tools: readonly Json[]): Promise<Pins> {
    return this.#update((pins) => {
      if (!pins) return { server, tools: tools.map((listing) => ({ listing })) };
      const known = new Set(pins.tools.map(({ listing }) => listing.name));
      const late = tools
        .filter(({ name }) => !known.has(name))
        .map((listing) => ({ listing, late: true as const }));
      return late.length > 0 ? { ...pins, tools: [...pins.tools, ...late] } : pins;
    });
  }

  /** Pins these tools anew, as trusted. */
  async trust(tools: readonly Json[]): Promise<void> {
    const names = new Set(tools.map(({ name }) => name));
    await this.#update((pins) => ({
      server: pins?.server ?? '',
      tools: [
        ...(pins?.tools ?? []).filter(({ listing }) => !names.has(listing.name)),
        ...tools.map((listing) => ({ listing })),
      ],
    }));
  }

  async #text(): Promise<string | undefined> {
    const sql = await this.#host.store();
    const [row] = await sql<{ pins: string }[]>`SELECT pins FROM guard_pins WHERE upstream = ${this.#key}`;
    return row?.pins;
  }

  /** If another guard writes first, the change is made again on what it wrote. */
  async #update(change: (pins: Pins | undefined) => Pins): Promise<Pins> {
    for (;;) {
      const before = await this.#text();
      const pins = change(before === undefined ? undefined : (JSON.parse(before) as Pins));
      const after = JSON.stringify(pins);
      if (after === before) return pins;
      const sql = await this.#host.store();
      const written: unknown[] = await (before === undefined
        ? sql`INSERT INTO guard_pins (upstream, pins) VALUES (${this.#key}, ${after}) ON CONFLICT DO NOTHING RETURNING upstream`
        : sql`UPDATE guard_pins SET pins = ${after} WHERE upstream = ${this.#key} AND pins = ${before} RETURNING upstream`);
      if (written.length > 0) return pins;
    }
  }
}
