import type { ServerDefinition } from '@askfirst/core';
import { type ListenOptions, loadHttp, type Values } from '@askfirst/core/runtime';
import { flagName, UsageError } from './flags.ts';
import { portFrom, wholeNumber } from './http-flags.ts';
import { warn } from './output.ts';
import type { Invocation } from './server-flags.ts';
import { stopSignal } from './signals.ts';
import { tokenFile } from './token-file.ts';

/** Aborted calls have this long to record their outcome. */
const WIND_DOWN_MS = 3000;

function limitFrom(flags: Values, name: string): number | undefined {
  if (flags[name] === undefined) return undefined;
  return wholeNumber(flags[name], 1e9, `--${flagName(name)} takes a whole number, or 0 for no limit.`);
}

function listenOptions(flags: Values): ListenOptions {
  const text = flags as Record<string, string | undefined>;
  const { oauthIssuer: issuer, oauthAudience: audience, oauthUserClaim: userClaim } = text;
  const { oauthGroupsClaim: groupsClaim, oauthReadScope: readScope, oauthWriteScope: writeScope } = text;
  const stray = Object.keys(flags).find((name) => /^(oauth|approver)[A-Z]/.test(name));
  if (issuer === undefined && stray) throw new UsageError(`--${flagName(stray)} needs --oauth-issuer URL.`);
  const { approverClientId: clientId, approverClientSecret: clientSecret, approverScope: scope } = text;
  if (clientId === undefined && flags.approverGroup)
    throw new UsageError('--approver-group needs --approver-client-id ID.');
  const approvers =
    clientId === undefined
      ? undefined
      : { clientId, clientSecret, scope, groups: (flags.approverGroup ?? []) as string[] };
  return {
    port: portFrom(flags.http, '--http'),
    host: text.host,
    // People paste the URL that they give to clients.
    url: text.publicUrl?.replace(/(?<!\/)\/mcp\/?$/, ''),
    tokens: text.tokens === undefined ? undefined : tokenFile(text.tokens),
    oauth:
      issuer === undefined
        ? undefined
        : { issuer, audience, userClaim, groupsClaim, readScope, writeScope, approvers },
    anyLocalUser: flags.anyLocalUser === true,
    allowOrigins: flags.allowOrigin as string[] | undefined,
    rateLimit: limitFrom(flags, 'rateLimit'),
    callLimit: limitFrom(flags, 'callLimit'),
  };
}

/** Serves HTTP until a signal arrives, then lets the calls in flight finish. A second signal aborts them. */
export async function serveHttp(server: ServerDefinition, { common, settings }: Invocation): Promise<number> {
  const { name } = server;
  const options = listenOptions(common);
  const listener = await (await loadHttp()).listen(server, settings, options);
  // One handler's stray promise must not take down the calls beside it.
  process.on('unhandledRejection', (error) => console.error(`${name} ignored a failure:`, error));
  const stopped = stopSignal();
  const { address, url } = listener;
  if (listener.tokenFile)
    warn(
      `Only you can call ${name}. askfirst needs no token, and other clients need the one in ${listener.tokenFile}`,
    );
  warn(`${name} is listening at ${address}/mcp${url === address ? '' : ` for ${url}/mcp`}`);
  await stopped;

  const hurry = new AbortController();
  const hurried = stopSignal().then(() => {
    hurry.abort();
    return Bun.sleep(WIND_DOWN_MS);
  });
  const closed = listener.close(hurry.signal);
  warn(`${name} stops when its calls have finished. Another signal aborts them.`);
  await Promise.race([closed, hurried]);
  return 0;
}
