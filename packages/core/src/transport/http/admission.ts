import type { Runtime } from '../../registry/runtime.ts';
import { notePastLimit } from '../message-limits.ts';
import { urgencyOf } from '../urgency.ts';
import type { Access } from './access.ts';
import { type OnPastLimit, readJson } from './body.ts';
import type { Endpoint } from './endpoint.ts';
import type { LocalToken } from './local-token.ts';
import type { HttpOptions } from './options.ts';
import { RateLimit } from './rate.ts';
import { refusal } from './refusal.ts';
import { type Claim, LOCAL_LIMITS, Shares, SMALL_BODY, USER_LIMITS } from './shares.ts';
import type { Site } from './site.ts';

const DEFAULT_RATE_LIMIT = 100;

type Read = (request: Request, user: string, claim: Claim, onPastLimit: OnPastLimit) => Promise<unknown>;

/** Reads the body of a request that counts against a rate limit. A `Response` is the refusal. */
function limitingRate(perSecond: number): Read {
  const rate = new RateLimit(perSecond);
  // What a user who is over the rate may still spend on answers, cancellations and pings.
  const reserve = new RateLimit(perSecond);
  const tooMany = (): Response =>
    refusal(429, `Too many requests: the limit is ${perSecond} a second. Wait a second.`, {
      headers: { 'Retry-After': '1' },
    });
  return async (request, user, claim, onPastLimit) => {
    const isPost = request.method === 'POST';
    if (rate.admits(user)) {
      const body = isPost ? await readJson(request, claim, onPastLimit) : undefined;
      // Each message of a 2025 batch is a request.
      return Array.isArray(body) && body.length > 1 && !rate.admits(user, body.length - 1) ? tooMany() : body;
    }
    const body = isPost ? await readJson(request, claim, undefined, SMALL_BODY) : undefined;
    const isUrgent =
      request.method === 'DELETE' || (!(body instanceof Response) && urgencyOf(body) !== 'call');
    return isUrgent && reserve.admits(user) ? body : tooMany();
  };
}

/** The handler of `/mcp`. It is one function and no chain of middleware, because every call takes it. */
export function admitting(
  runtime: Runtime,
  endpoint: Endpoint,
  site: Site,
  access: Access | undefined,
  localToken: LocalToken | undefined,
  origins: readonly string[],
  { rateLimit = access ? DEFAULT_RATE_LIMIT : 0, callLimit }: HttpOptions,
): (request: Request) => Promise<Response> {
  const limits = access ? USER_LIMITS : LOCAL_LIMITS;
  const shares = new Shares({ ...limits, calls: (callLimit ?? limits.calls) || Number.POSITIVE_INFINITY });
  const read: Read =
    rateLimit > 0
      ? limitingRate(rateLimit)
      : (request, _user, claim, onPastLimit) =>
          request.method === 'POST' ? readJson(request, claim, onPastLimit) : Promise.resolve(undefined);
  return async (request) => {
    const host = request.headers.get('host') ?? new URL(request.url).host;
    if (!site.answersTo(host)) return refusal(403, site.wrongHost());
    const origin = request.headers.get('origin');
    if (origin !== null && !site.isOwnOrigin(origin, host) && !origins.includes(origin))
      return refusal(403, 'Pages from that Origin may not call this server.');
    const caller = access ? await access.identify(request) : localToken?.refuse(request);
    if (caller instanceof Response) return caller;
    const user = caller?.clientId ?? '';
    const claim = shares.claim(user);
    const body = await read(request, user, claim, (why, envelope) =>
      notePastLimit(runtime, why, envelope, caller?.clientId),
    );
    if (!(body instanceof Response)) return await endpoint.serve(request, body, caller, claim);
    claim.release();
    return body;
  };
}
