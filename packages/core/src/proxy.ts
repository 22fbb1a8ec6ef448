/** An MCP client for a server that stands in front of others, as the guard does. `mount()` is built on it. */

export { textOf } from './define/content.ts';
export { messageOf } from './errors.ts';
export { MASK } from './proxy/answers.ts';
export { firstAttempts } from './proxy/first-attempts.ts';
export { checkUnmasked, forward, metaOf, misfitFinder, whyUnusable } from './proxy/forward.ts';
export { offeredName } from './proxy/names.ts';
export { UpstreamRelay } from './proxy/relay.ts';
export { RemoteTransport, signInFor } from './proxy/remote-transport.ts';
export { headline, report } from './proxy/report.ts';
export type { Endpoint, Json, OAuthSettings, Program, UpstreamSettings } from './proxy/settings.ts';
export { isAdmitted, signInAtTerminal } from './proxy/sign-in/admission.ts';
export { isProtected, isReturnAddress, SignIn } from './proxy/sign-in/sign-in.ts';
export { callable, orTask } from './proxy/tasks.ts';
export { type About, type Observer, Upstream } from './proxy/upstream.ts';
export { isExact, parseExact, rounded } from './text/exact.ts';
export { digest, isRecord } from './text/json.ts';
export { credentialsOf, hideUrlPasswords } from './text/secrets.ts';
export { wrapLines } from './text/wrap.ts';
