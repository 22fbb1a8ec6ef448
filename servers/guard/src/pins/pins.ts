import type { Host, Migration } from '@askfirst/core';
import { digest, isRecord, type Json, parseExact, rounded } from '@askfirst/core/proxy';
import type { Source } from '../config/sources.ts';

/** The guard's own tables. Steps are only ever appended. */
export const MIGRATIONS: readonly Migration[] = [
  'CREATE TABLE guard_pins (upstream TEXT PRIMARY KEY, pins TEXT NOT NULL)',
];

/** A tool or prompt as it was first seen. One that came after the first sight is `late`, until it is trusted. */
export interface Pin {
  readonly listing: Json;
  readonly late?: true;
}

/** What is remembered of one server. */
export interface Pins {
  /** The name that it gave for itself. */
  readonly server: string;
  readonly tools: readonly Pin[];
  readonly prompts?: readonly Pin[] | undefined;
  /** Empty if it had none. */
  readonly instructions?: string | undefined;
  /** The tools that it listed last, and what it declared, to be offered while it starts. */
  readonly last?: { readonly tools: readonly unknown[]; readonly capabilities: Json } | undefined;
  /** What the same server is known by once its command has been edited. */
  readonly lineage?: readonly string[] | undefined;
  /** Whether the user had named it. */
  readonly isNamed?: boolean | undefined;
  /** When something was last pinned as trusted. */
  readonly trustedAt?: number | undefined;
}

/** What a server says, as far as it has been asked. */
export interface Said {
  readonly server?: string | undefined;
  readonly tools?: readonly Json[] | undefined;
  readonly prompts?: readonly Json[] | undefined;
  readonly instructions?: string | undefined;
  readonly capabilities?: Json;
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

/** The parts of a prompt that are pinned. */
export function promptParts({ title, description, arguments: args }: Json): Json {
  return { title, description, arguments: args };
}

/** The names of the parts that differ. A number is the same however it is spelled. */
export function changedParts(
  pinned: Json,
  live: Json,
  partsOf: (listing: Json) => Json = pinnedParts,
): string[] {
  const [before, after] = rounded([partsOf(pinned), partsOf(live)] as const);
  return Object.keys(before).filter((part) => digest([before[part]]) !== digest([after[part]]));
}

function seen(
  pins: readonly Pin[] | undefined,
  listed: readonly Json[] | undefined,
): readonly Pin[] | undefined {
  if (!pins) return listed?.map((listing) => ({ listing }));
  const known = new Set(pins.map(({ listing }) => listing.name));
  const added = (listed ?? []).filter(({ name }) => !known.has(name));
  return [...pins, ...added.map((listing) => ({ listing, late: true as const }))];
}

function trusted(pins: readonly Pin[] = [], listed: readonly Json[] = []): Pin[] {
  const names = new Set(listed.map(({ name }) => name));
  return [
    ...pins.filter(({ listing }) => !names.has(listing.name)),
    ...listed.map((listing) => ({ listing })),
  ];
}

/** One server's pins, in the store that all of a user's guards share. */
export class PinStore {
  readonly #host: Host;
  readonly #source: Pick<Source, 'key' | 'lineage' | 'isNamed'>;

  constructor(host: Host, source: Pick<Source, 'key' | 'lineage' | 'isNamed'>) {
    this.#host = host;
    this.#source = source;
  }

  /** Its pins, or those that it had before its command was edited. */
  async read(): Promise<Pins | undefined> {
    const text = await this.#text();
    return text === undefined ? this.#inherited({}) : (parseExact(text) as Pins);
  }

  /** Pins what has no pin yet, and gives all the pins. */
  see({ server, tools, prompts, instructions, capabilities = {} }: Said): Promise<Pins> {
    return this.#update({ server, tools }, (pins) => ({
      ...pins,
      server: pins?.server ?? server ?? '',
      tools: seen(pins?.tools, tools) ?? [],
      prompts: seen(pins?.prompts, prompts),
      instructions: pins?.instructions ?? instructions,
      last: tools ? { tools: tools.map(({ name }) => name), capabilities } : pins?.last,
      lineage: this.#source.lineage,
      isNamed: this.#source.isNamed,
      trustedAt: pins?.trustedAt ?? Date.now(),
    }));
  }

  /** Pins these anew, as trusted. */
  async trust({ tools, prompts, instructions }: Said): Promise<void> {
    await this.#update({}, (pins) => ({
      server: '',
      ...pins,
      tools: trusted(pins?.tools, tools),
      prompts: pins?.prompts && trusted(pins.prompts, prompts),
      instructions: instructions ?? pins?.instructions,
      trustedAt: Date.now(),
    }));
  }

  async #text(): Promise<string | undefined> {
    const sql = await this.#host.store();
    const [row] = await sql<
      { pins: string }[]
    >`SELECT pins FROM guard_pins WHERE upstream = ${this.#source.key}`;
    return row?.pins;
  }

  /**
   * Pins with no lineage say only what their server called itself. A name that was taken from a command may change with
   * any flag, so such a server is also known by its own name together with one of its tools.
   */
  async #inherited({ server, tools = [] }: Said): Promise<Pins | undefined> {
    const sql = await this.#host.store();
    const rows = await sql<{ pins: string }[]>`SELECT pins FROM guard_pins`;
    const all = rows
      .map(({ pins }) => parseExact(pins) as Pins)
      .sort((a, b) => (b.trustedAt ?? 0) - (a.trustedAt ?? 0));
    const { lineage, isNamed } = this.#source;
    const names = new Set(tools.map(({ name }) => name));
    const isAlike = (pins: Pins): boolean =>
      !isNamed &&
      pins.isNamed === false &&
      pins.server === server &&
      pins.tools.some(({ listing }) => names.has(listing.name));
    return (
      all.find((pins) => pins.lineage?.some((name) => lineage.includes(name)) ?? pins.server === server) ??
      all.find(isAlike)
    );
  }

  /** If another guard writes first, the change is made again on what it wrote. */
  async #update(said: Said, change: (pins: Pins | undefined) => Pins): Promise<Pins> {
    const { key } = this.#source;
    for (;;) {
      const before = await this.#text();
      const pins = change(before === undefined ? await this.#inherited(said) : (parseExact(before) as Pins));
      const after = JSON.stringify(pins);
      if (after === before) return pins;
      const sql = await this.#host.store();
      const written: unknown[] = await (before === undefined
        ? sql`INSERT INTO guard_pins (upstream, pins) VALUES (${key}, ${after}) ON CONFLICT DO NOTHING RETURNING upstream`
        : sql`UPDATE guard_pins SET pins = ${after} WHERE upstream = ${key} AND pins = ${before} RETURNING upstream`);
      if (written.length > 0) return pins;
    }
  }
}
