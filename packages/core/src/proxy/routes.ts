import { fitsTemplate } from '../uri/template.ts';
import { qualified, unqualified } from './names.ts';
import type { Upstream } from './upstream.ts';

/** A server, and its own name for something. */
export type Route = readonly [Upstream, string];

const MOST_URIS = 100_000;

const headOf = (template: string): string => template.replace(/\{.*/s, '');

/** Which of several servers each URI belongs to. The first to offer one keeps it, and any other's is qualified. */
export class Routes {
  readonly #uris = new Map<string, Upstream>();
  readonly #templates = new Map<string, Upstream>();

  /** The URI under which a server's resource is offered, in a list or in a link. */
  offer(upstream: Upstream, uri: string, isListed: boolean): string {
    // A resource that is listed by name comes before another server's template.
    const owner = (isListed ? this.#uris.get(uri) : this.#ownerOf(uri)) ?? upstream;
    if (owner !== upstream || (!this.#uris.has(uri) && this.#uris.size >= MOST_URIS))
      return qualified(upstream.settings.name, uri);
    this.#uris.set(uri, upstream);
    return uri;
  }

  /** The same for a template. Two whose beginnings agree may give the same URI. */
  offerTemplate(upstream: Upstream, template: string): string {
    const head = headOf(template);
    const clashes = [...this.#templates].some(
      ([other, owner]) =>
        owner !== upstream && (head.startsWith(headOf(other)) || headOf(other).startsWith(head)),
    );
    if (clashes) return qualified(upstream.settings.name, template);
    this.#templates.set(template, upstream);
    return template;
  }

  /** Where an offered URI or template leads. */
  find(all: readonly Upstream[], offered: string): Route | undefined {
    const [name, own = offered] = unqualified(offered) ?? [];
    const owner =
      name === undefined
        ? (this.#templates.get(offered) ?? this.#ownerOf(offered))
        : all.find(({ settings }) => settings.name === name);
    return owner && [owner, own];
  }

  /** Forgets what the servers that are not among these have offered. */
  keep(all: readonly Upstream[]): void {
    for (const owners of [this.#uris, this.#templates])
      for (const [offered, owner] of owners) if (!all.includes(owner)) owners.delete(offered);
  }

  #ownerOf(uri: string): Upstream | undefined {
    return this.#uris.get(uri) ?? [...this.#templates].find(([template]) => fitsTemplate(template, uri))?.[1];
  }
}
