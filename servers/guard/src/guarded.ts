import type { Host } from '@askfirst/core';
import { Upstream } from '@askfirst/core/proxy';
import type { Source } from './config/sources.ts';
import { Catalog } from './pins/catalog.ts';
import { PinStore } from './pins/pins.ts';

/** One guarded server, with all that belongs to it. */
export interface Guarded {
  readonly source: Source;
  readonly upstream: Upstream;
  readonly catalog: Catalog;
  readonly pins: PinStore;
  readonly host: Host;
  /** What the trail gets under `--unattended`. */
  readonly reason: string | undefined;
}

/** Starts every server at once. They stop when the host closes. */
export function startAll(sources: readonly Source[], host: Host, reason?: string): Guarded[] {
  const names = sources.map(({ name }) => name);
  return sources.map((source): Guarded => {
    for (const secret of source.secrets) host.maskSecret(secret);
    const pins = new PinStore(host, source.key);
    const catalog = new Catalog(source, pins, names);
    host.onClose(() => catalog.close());
    const upstream = new Upstream(source, host, (tools, server) => catalog.take(tools, server));
    return { source, upstream, catalog, pins, host, reason };
  });
}
