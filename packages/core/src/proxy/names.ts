import { digest } from '../text/json.ts';

const LONGEST = 64;

function hashed(text: string, identity: readonly string[]): string {
  return `${text.replace(/[^\w-]/g, '_').slice(0, LONGEST - 9)}_${digest(identity).slice(0, 8)}`;
}

/**
 * The name under which a tool or prompt is offered. It depends on the servers' names alone, never on
 * which server started first or on what else they offer.
 */
export function offeredName(
  servers: readonly string[],
  server: string,
  name: string,
  isAlone: boolean = servers.length === 1,
): string {
  if (isAlone) return /^[\w.-]{1,128}$/.test(name) ? name : hashed(name, [name]);
  const joined = `${server}_${name}`;
  // `git` with `hub_push` would be the same as `git_hub` with `push`.
  const claimed = servers.some((other) => other.length > server.length && joined.startsWith(`${other}_`));
  return /^[\w-]+$/.test(joined) && joined.length <= LONGEST && !claimed
    ? joined
    : hashed(joined, [server, name]);
}

/** A URI that names its server too, for when two servers offer the same one. */
export function qualified(server: string, uri: string): string {
  // Hosts take only this scheme for a view.
  return `${uri.startsWith('ui:') ? 'ui://askfirst-guard' : 'askfirst-guard://server'}/${server}/${uri}`;
}

/** The server and the URI in one of those. */
export function unqualified(uri: string): string[] | undefined {
  return /^(?:ui:\/\/askfirst-guard|askfirst-guard:\/\/server)\/([^/]+)\/(.*)$/s.exec(uri)?.slice(1);
}
