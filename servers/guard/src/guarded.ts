import type { Host } from '@askfirst/core';
import { Upstream } from '@askfirst/core/proxy';
import type { Source } from './config/sources.ts';
import { Catalog } from './pins/catalog.ts';
import { PinStore } from './pins/pins.ts';

/** One guarded server, with all that belongs to it. */
export interface Guarded {
  /** It is replaced when the config is edited. */
  source: Source;
  readonly upstream: Upstream;
  readonly catalog: Catalog;
  readonly pins: PinStore;
  readonly host: Host;
  /** What the trail gets under `--unattended`. */
  readonly reason: string | undefined;
}

/** Starts one of the servers that have these names. It stops when the host closes. */
export function startOne(source: Source, names: readonly string[], host: Host, reason?: string): Guarded {
  for (const secret of source.secrets) host.maskSecret(secret);
  const pins = new PinStore(host, source);
  const catalog = new Catalog(source, pins, names);
  host.onClose(() => catalog.close());
  return { source, upstream: new Upstream(source, host, catalog), catalog, pins, host, reason };
}

/** Starts every server at once. */
export function startAll(sources: readonly Source[], host: Host): Guarded[] {
  const names = sources.map(({ name }) => name);
  return sources.map((source) => startOne(source, names, host));
}
