import { accountName } from '@askfirst/core';
import { isRecord, type Json, misfitFinder, offeredName } from '@askfirst/core/proxy';
import {
  type Common,
  commonOf,
  type Selection,
  type Source,
  sourcesOf,
  unnamedSource,
} from '../config/sources.ts';
import type { FlowCall } from '../flow/call.ts';
import { flowOf } from '../flow/flow.ts';
import { noteCall, noteResult } from '../flow/learning.ts';
import { Memory } from '../flow/memory.ts';
import { notePrompt } from '../flow/vouching.ts';
import { noteOwnPrompt, noteTyped } from '../hooks/conversation.ts';
import { judgeClientCall } from '../hooks/judge.ts';
import { clientCallOf, mcpNameOf } from '../hooks/tools.ts';
import { effectOf } from '../profiles/effect.ts';
import { profileOf, propertiesOf } from '../profiles/profile.ts';
import { wouldRunUnasked } from '../rules/auto.ts';
import { type Decision, Policy } from '../rules/policy.ts';
import { ownPlaces } from '../rules/power.ts';
import type { Recording } from './recordings.ts';

/** What the guard would have done with one call. */
export interface Replayed {
  readonly tool: string;
  readonly args: Json;
  readonly decision: 'allow' | 'ask' | 'deny';
  readonly reasons: readonly string[];
}

interface Judged {
  readonly call: FlowCall & { readonly written?: readonly string[] };
  readonly decision: Decision;
  readonly trustHints: boolean;
}

/** Judges recorded calls with the functions that judge live ones. It starts no server and opens no store. */
export class Replay {
  /** The tools that were called, and are not in the list. */
  readonly unlisted: Set<string> = new Set();
  readonly #common: Common;
  readonly #sources: readonly Source[];
  readonly #unnamed: Source;
  readonly #listings: ReadonlyMap<unknown, Json>;
  readonly #own: readonly string[];

  constructor(selection: Selection, tools: readonly Json[], stateDir: string) {
    this.#common = commonOf(selection);
    this.#sources = this.#common.hasServers ? sourcesOf(selection) : [];
    this.#unnamed = unnamedSource(this.#common);
    this.#listings = new Map(tools.map((listing) => [listing.name, listing]));
    this.#own = [stateDir, this.#common.configFile].filter((place) => place !== undefined);
  }

  /** Takes each question as answered with "yes, once". */
  run({ steps, cwd = process.cwd(), isTranscript }: Recording): Replayed[] {
    const memory = new Memory();
    return steps.flatMap((step) => {
      if ('prompt' in step) {
        (isTranscript ? noteTyped : notePrompt)(memory, step.prompt);
        return [];
      }
      const { tool, arguments: args, result } = step;
      const listed = isTranscript ? mcpNameOf(tool)?.tool : tool;
      const isRelayed = listed !== undefined && (!isTranscript || this.#listings.has(listed));
      noteOwnPrompt(memory, tool, args);
      const { call, decision, trustHints } = isRelayed
        ? this.#relayed(memory, listed, args, cwd)
        : this.#clients(memory, tool, args, cwd);
      const { action, because, concerns = [] } = decision;
      if (action !== 'deny') {
        noteCall(memory, call, call.written);
        noteResult(
          memory,
          call,
          isRecord(result) && 'content' in result ? result : { content: result },
          trustHints,
        );
      }
      const word = action === 'allow' || action === 'deny' ? action : 'ask';
      return { tool, args, decision: word, reasons: concerns.length > 0 ? concerns : [`(${because})`] };
    });
  }

  #clients(memory: Memory, name: string, args: Json, cwd: string): Judged {
    const call = clientCallOf(name, args, { cwd, project: cwd }, this.#common);
    return {
      call,
      ...judgeClientCall(memory, call, this.#common, this.#own),
      trustHints: this.#common.trustHints,
    };
  }

  /** With several servers in the config, a tool belongs to the one whose name it starts with. */
  #sourceOf(offered: string): [source: Source, name: string] {
    const names = this.#sources.map(({ name }) => name);
    for (const source of this.#sources)
      for (const name of [offered, offered.slice(source.name.length + 1)])
        if (offeredName(names, source.name, name) === offered) return [source, name];
    return [this.#unnamed, offered];
  }

  #relayed(memory: Memory, offered: string, args: Json, cwd: string): Judged {
    const [source, name] = this.#sourceOf(offered);
    const listed = this.#listings.get(offered) ?? this.#listings.get(name);
    if (!listed) this.unlisted.add(offered);
    const listing = { inputSchema: { type: 'object' }, ...listed, name };
    const profile = profileOf(source, '', listing);
    const policy = new Policy(source, {
      name,
      readOnlyHint: profile.hinted,
      trusted: true,
      declared: Object.keys(propertiesOf(listing)),
      misfit: misfitFinder(listing),
    });
    const user = { name: accountName(), authenticated: false };
    const call = { tool: { name, profile }, args, effect: effectOf(profile, { tool: name, args, user }) };
    const decision = policy.decide(
      args,
      user,
      call.effect,
      flowOf(memory, call, { config: source.vouch, granted: [] }),
    );
    const runs = wouldRunUnasked(source, decision, call.effect, [cwd], ownPlaces(this.#own));
    return {
      call,
      decision: runs ? { ...decision, action: 'allow' } : decision,
      trustHints: source.trustHints,
    };
  }
}
