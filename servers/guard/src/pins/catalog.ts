import { ToolError } from '@askfirst/core';
import {
  digest,
  isRecord,
  type Json,
  messageOf,
  offeredName,
  report,
  whyUnusable,
} from '@askfirst/core/proxy';
import type { Source } from '../config/sources.ts';
import { profileOf, propertiesOf, type ToolProfile } from '../profiles/profile.ts';
import { Policy, type Standing } from '../rules/policy.ts';
import { changedParts, type PinStore, type Pins, pinnedParts } from './pins.ts';

/** One tool of an upstream, as the guard holds it. */
export interface GuardedTool extends Standing {
  readonly offeredAs: string;
  /** What the server says of it now. */
  readonly live: Json;
  /** What it said when the tool was pinned. A tool that came later has none. */
  readonly pinned: Json | undefined;
  /** What the model sees. */
  readonly listing: Json;
  /** Why it is not trusted, as a sentence. */
  readonly distrust: string | undefined;
  /** Its hint is believed, so its calls are no writes unless its profile or their arguments say so. */
  readonly readOnly: boolean;
  readonly policy: Policy;
  readonly profile: ToolProfile;
  readonly version: string;
}

/** How soon a running guard notices `trust`. */
const TRUST_POLL_MS = 1000;

/** The tools of one upstream, held against their pins. */
export class Catalog {
  readonly entries: Map<string, GuardedTool> = new Map();
  /** Hears of a tool that came, changed or went. */
  onChange: ((before: GuardedTool | undefined, after: GuardedTool | undefined) => void) | undefined;
  readonly #source: Source;
  readonly #store: PinStore;
  readonly #servers: readonly string[];
  readonly #unusable = new Set<unknown>();
  #pins: Pins | undefined;
  #live: { readonly tools: readonly Json[]; readonly server: string } | undefined;
  #work: Promise<unknown> = Promise.resolve();
  #poll: Timer | undefined;
  #closed = false;

  constructor(source: Source, store: PinStore, servers: readonly string[]) {
    this.#source = source;
    this.#store = store;
    this.#servers = servers;
  }

  /** Takes in what the server lists now. */
  take(listed: readonly Json[], server: string): Promise<void> {
    const tools = listed.filter((tool) => {
      const why = whyUnusable(tool, this.#servers.length > 1);
      if (why && !this.#unusable.has(tool.name)) {
        this.#unusable.add(tool.name);
        report(this.#source.name, `The tool ${tool.name} is left out: ${why}.`);
      }
      return !why;
    });
    this.#live = { tools, server };
    return this.#inTurn(async () => {
      // A change must be noticed even while the store is away.
      const pins = await this.#store
        .see(server, tools)
        .catch((error: unknown) => this.#pins ?? Promise.reject(error));
      this.#pins = pins;
      this.#hold(tools, server, pins);
    });
  }

  /** For a server that is not up: offers its pinned tools, whose calls can then say what is wrong. */
  recall(): Promise<void> {
    return this.#inTurn(async () => {
      const pins = this.#live ? undefined : await this.#store.read();
      if (pins)
        this.#hold(
          pins.tools.map(({ listing }) => listing),
          pins.server,
          pins,
        );
    });
  }

  /** Throws if a tool is no longer what a call was decided on. */
  check(tool: GuardedTool): void {
    if (this.entries.get(tool.name) === tool) return;
    const message = `Nothing ran: ${tool.offeredAs} has changed or gone since this call began. Call it again.`;
    throw new ToolError(message, { status: 'conflict' });
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#poll);
    await this.#work;
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#work.then(() => (this.#closed ? undefined : work()));
    this.#work = done.catch(() => {});
    return done;
  }

  #hold(tools: readonly Json[], server: string, pins: Pins): void {
    const pinOf = new Map(pins.tools.map((pin) => [pin.listing.name, pin]));
    const names = new Set(tools.map(({ name }) => name));
    for (const [name, gone] of this.entries) {
      if (names.has(name)) continue;
      this.entries.delete(name);
      this.onChange?.(gone, undefined);
    }
    for (const live of tools) {
      const after = this.#entryOf(live, server, pinOf.get(live.name) ?? { listing: live, late: true });
      const before = this.entries.get(after.name);
      if (before?.version === after.version) continue;
      this.entries.set(after.name, after);
      this.onChange?.(before, after);
    }
    clearTimeout(this.#poll);
    if (this.#closed || [...this.entries.values()].every(({ trusted }) => trusted)) return;
    this.#poll = setTimeout(() => {
      if (this.#live)
        this.take(this.#live.tools, this.#live.server).catch((error: unknown) =>
          report(this.#source.name, messageOf(error)),
        );
    }, TRUST_POLL_MS).unref();
  }

  #entryOf(live: Json, server: string, pin: Pins['tools'][number]): GuardedTool {
    const name = String(live.name);
    const changes = changedParts(pin.listing, live);
    const distrust = pin.late
      ? 'This tool is new since the server was pinned.'
      : changes.length > 0
        ? `This tool changed since it was pinned: ${changes.join(', ')}.`
        : undefined;
    const trusted = distrust === undefined;
    // A client would reject the result of a write that has run, if it were held to an old output schema.
    const stale = changes.includes('output schema') && { outputSchema: undefined };
    const listing = changes.length > 0 ? { ...pin.listing, ...stale } : live;
    const readOnlyHint = isRecord(live.annotations) && live.annotations.readOnlyHint === true;
    const standing = { name, readOnlyHint, trusted, declared: Object.keys(propertiesOf(live)) };
    const profile = profileOf(this.#source, server, live);
    return {
      ...standing,
      offeredAs: offeredName(this.#servers, this.#source.name, name),
      live,
      pinned: pin.late ? undefined : pin.listing,
      listing,
      distrust,
      readOnly: readOnlyHint && trusted && this.#source.trustHints,
      policy: new Policy(this.#source, standing),
      profile,
      version: digest([
        pinnedParts(live),
        pinnedParts(listing),
        listing._meta,
        listing.icons,
        distrust,
        profile.beliefs.length > 0
          ? profile.beliefs.map(({ condition: _condition, origin: _origin, ...said }) => said)
          : undefined,
      ]),
    };
  }
}
