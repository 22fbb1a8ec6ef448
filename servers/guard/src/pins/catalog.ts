import { ToolError } from '@askfirst/core';
import {
  type About,
  digest,
  isRecord,
  type Json,
  messageOf,
  misfitFinder,
  type Observer,
  offeredName,
  report,
  whyUnusable,
} from '@askfirst/core/proxy';
import type { Source } from '../config/sources.ts';
import { profileOf, propertiesOf, type ToolProfile } from '../profiles/profile.ts';
import { Policy, type Standing } from '../rules/policy.ts';
import {
  changedParts,
  type Pin,
  type PinStore,
  type Pins,
  pinnedParts,
  promptParts,
  type Said,
} from './pins.ts';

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

/** The tools, prompts and instructions of one upstream, held against their pins. */
export class Catalog implements Observer {
  readonly entries: Map<string, GuardedTool> = new Map();
  /** Hears of a tool that came, changed or went. */
  onChange: ((before: GuardedTool | undefined, after: GuardedTool | undefined) => void) | undefined;
  /** What the server says now. */
  live: Said = {};
  /** What was pinned, as it was last read. */
  pins: Pins | undefined;
  #source: Source;
  readonly #store: PinStore;
  #servers: readonly string[];
  readonly #unusable = new Set<unknown>();
  #work: Promise<unknown> = Promise.resolve();
  #poll: Timer | undefined;
  #reported = '';
  #closed = false;

  constructor(source: Source, store: PinStore, servers: readonly string[]) {
    this.#source = source;
    this.#store = store;
    this.#servers = servers;
  }

  /** The advice that the model gets, which is the pinned one. */
  get instructions(): string | undefined {
    return this.pins?.instructions || undefined;
  }

  /** What the server declared when it last ran. */
  get capabilities(): Json | undefined {
    return this.pins?.last?.capabilities;
  }

  get instructionsChanged(): boolean {
    return this.live.instructions !== undefined && this.live.instructions !== this.pins?.instructions;
  }

  /** The prompts that are new or have changed, each with its pin if it has one. */
  get changedPrompts(): { readonly live: Json; readonly pinned: Json | undefined }[] {
    return (this.live.prompts ?? []).flatMap((live) => {
      const pinned = this.pins?.prompts?.find(
        ({ listing, late }) => listing.name === live.name && !late,
      )?.listing;
      return pinned && changedParts(pinned, live, promptParts).length === 0 ? [] : { live, pinned };
    });
  }

  /** Takes in what the server lists now. */
  tools(listed: readonly Json[], { name: server, instructions = '', capabilities }: About): Promise<void> {
    const tools = listed.filter((tool) => {
      const why = whyUnusable(tool, this.#servers.length > 1);
      if (why && !this.#unusable.has(tool.name)) {
        this.#unusable.add(tool.name);
        report(this.#source.name, `The tool ${tool.name} is left out: ${why}.`);
      }
      return !why;
    });
    return this.#take({ server, tools, instructions, capabilities });
  }

  /** A prompt that has changed is listed as it was pinned, and a new one not at all. */
  async prompts(prompts: readonly Json[]): Promise<Json[]> {
    await this.#take({ prompts });
    const changed = this.changedPrompts;
    return prompts.flatMap((prompt) => {
      const change = changed.find(({ live }) => live.name === prompt.name);
      return change ? (change.pinned ? [change.pinned] : []) : [prompt];
    });
  }

  checkPrompt(name: string): void {
    if (this.changedPrompts.some(({ live }) => live.name === name))
      throw new ToolError(
        `The prompt ${name} is not as it was pinned. Review it with \`askfirst-guard trust\`.`,
      );
  }

  /** Takes a config, first or edited. While the server is not up, its pinned tools are offered. */
  configure(source: Source, servers: readonly string[]): Promise<void> {
    [this.#source, this.#servers] = [source, servers];
    return this.#inTurn(async () => {
      const pins = this.pins ?? (await this.#store.read());
      if (!pins) return;
      this.pins = pins;
      const pinned = pins.tools
        .map(({ listing }) => listing)
        .filter(({ name }) => pins.last?.tools.includes(name) ?? true);
      this.#hold(this.live.tools ?? pinned, this.live.server ?? pins.server, pins);
    });
  }

  /** Ends the offer of every tool, for a server that is no longer guarded. */
  async withdraw(): Promise<void> {
    await this.close();
    this.#hold([], '', { server: '', tools: [] });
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

  #take(said: Said): Promise<void> {
    this.live = { ...this.live, ...said };
    return this.#inTurn(async () => {
      const { live } = this;
      // A change must be noticed even while the store is away.
      const pins = await this.#store.see(live).catch((error: unknown) => this.pins ?? Promise.reject(error));
      this.pins = pins;
      this.#hold(live.tools ?? [], live.server ?? '', pins);
      const changed = this.changedPrompts.map((prompt) => `the prompt ${prompt.live.name}`);
      const listed = [...(this.instructionsChanged ? ['its instructions'] : []), ...changed].join(', ');
      if (listed && listed !== this.#reported)
        report(this.#source.name, `Not as pinned: ${listed}. Review that with \`askfirst-guard trust\`.`);
      this.#reported = listed;
    });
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
      // New rules apply to the tool as it is offered, so its plans stay.
      if (
        before?.version === after.version &&
        before.readOnly === after.readOnly &&
        before.offeredAs === after.offeredAs
      ) {
        Object.assign(before, after);
        continue;
      }
      this.entries.set(after.name, after);
      this.onChange?.(before, after);
    }
    clearTimeout(this.#poll);
    const isTrusted = !this.instructionsChanged && [...this.entries.values()].every(({ trusted }) => trusted);
    if (this.#closed || isTrusted) return;
    this.#poll = setTimeout(() => {
      if (this.live.tools)
        this.#take({}).catch((error: unknown) => report(this.#source.name, messageOf(error)));
    }, TRUST_POLL_MS).unref();
  }

  #entryOf(live: Json, server: string, pin: Pin): GuardedTool {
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
    const standing = {
      name,
      readOnlyHint,
      trusted,
      declared: Object.keys(propertiesOf(live)),
      misfit: misfitFinder(live),
    };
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
