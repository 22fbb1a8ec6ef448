import type { GatedCall } from './call.ts';

const IDLE_MS = 30 * 60_000;

/** For each running server, its users' sessions, with the one that was used last at the end. */
const sessions = new WeakMap<object, Map<string, { readonly id: string; readonly usedAt: number }>>();

/** The session that a user is in, if they have made a call. */
export function currentSession(services: object, user: string): string | undefined {
  return sessions.get(services)?.get(user)?.id;
}

/** The id of a call's session: one stdio connection or, on HTTP, one user's calls to this process until they go idle. */
export function sessionOf(call: GatedCall): string {
  call.session ??= sessionNow(call);
  return call.session;
}

function sessionNow({ services, round }: GatedCall): string {
  const byUser = sessions.get(services) ?? new Map();
  sessions.set(services, byUser);
  const now = Date.now();
  for (const [user, { usedAt }] of services.transport === 'http' ? byUser : []) {
    if (now - usedAt < IDLE_MS) break;
    byUser.delete(user);
  }
  const { name } = round.peer.user;
  const known = byUser.get(name)?.id;
  const id: string = known ?? crypto.randomUUID();
  if (!known) {
    const project =
      services.transport === 'http' ? undefined : process.env.CLAUDE_PROJECT_DIR || process.cwd();
    services.audit.sessions.enter(id, { user: name, project, program: services.program });
  }
  byUser.delete(name);
  byUser.set(name, { id, usedAt: now });
  return id;
}
