import type { ContentBlock } from '../define/content.ts';
import { messageOf, ToolError } from '../errors.ts';
import { OUTCOME_UNKNOWN } from '../plans/settle.ts';
import { sendable } from './body.ts';
import type { Credentials } from './credentials.ts';
import { type ApiReply, readReply } from './reply.ts';
import type { ApiRequest } from './request.ts';
import { percent } from './styles.ts';

const MOST_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
/** The failures that come before the first byte of a request: no address, no connection, or no trusted certificate. */
const BEFORE_SENDING =
  /^(ConnectionRefused|ECONNREFUSED|FailedToOpenSocket|ENOTFOUND|EAI_AGAIN)$|CERT|UNABLE_TO_VERIFY/;
const MAY_HAVE_CHANGED = 'The change may have been made. Check before you repeat it.';
const LONGEST_ERROR_BODY = 4000;

/** What one request is sent with. */
export interface Sending {
  readonly credentials: Credentials;
  readonly isChange: boolean;
  readonly timeoutMs: number;
  readonly maxReplyBytes: number;
  readonly signal: AbortSignal;
}

function headersOf(request: ApiRequest, { headers: added }: Credentials): Headers {
  const headers = new Headers(request.headers);
  for (const [name, value] of Object.entries(added)) {
    const own = name.toLowerCase() === 'cookie' && headers.get('cookie');
    // The body that the person saw keeps its meaning.
    if (name.toLowerCase() === 'content-type' && request.body) continue;
    try {
      headers.set(name, own ? `${value}; ${own}` : value);
    } catch {
      throw new ToolError(
        `The server's own header ${JSON.stringify(name)} is not valid, so nothing was sent.`,
        { sent: false },
      );
    }
  }
  // The boundary is known only to `fetch`.
  if (request.body && 'parts' in request.body) headers.delete('content-type');
  return headers;
}

/** The server's own query parameters replace any of the same name. */
function withQuery(address: string, query: Credentials['query']): URL {
  const url = new URL(address);
  const added = Object.entries(query).map(([name, value]) => `${percent(name)}=${percent(value)}`);
  const kept = url.search
    .slice(1)
    .split('&')
    .filter((pair) => pair && !Object.keys(query).some((name) => new URLSearchParams(pair).has(name)));
  url.search = [...kept, ...added].join('&');
  return url;
}

/** Only a read follows a redirect, and only within its origin: no credential goes elsewhere, and no change goes twice. */
async function respond(
  request: ApiRequest,
  headers: Headers,
  sending: Sending,
  signal: AbortSignal,
): Promise<Response> {
  const { method, body } = request;
  const follows = !sending.isChange && ['GET', 'HEAD'].includes(method);
  let { url } = request;
  for (let hops = 0; ; hops++) {
    const response = await fetch(withQuery(url, sending.credentials.query), {
      method,
      headers,
      ...(body && { body: sendable(body) }),
      signal,
      redirect: 'manual',
      // Bun sends a request again if a connection that it had kept closes without an answer.
      keepalive: !sending.isChange,
      // Bun's own limit would end a longer `timeout` early.
      timeout: false,
    } as BunFetchRequestInit);
    const location = follows && REDIRECTS.includes(response.status) && response.headers.get('location');
    const next = location && URL.parse(location, url);
    if (!next || next.origin !== new URL(url).origin || hops === MOST_REDIRECTS) return response;
    await response.body?.cancel();
    url = next.href;
  }
}

function noAnswer(
  error: unknown,
  { url }: ApiRequest,
  { credentials, isChange, timeoutMs, signal }: Sending,
): ToolError {
  const { host } = new URL(url);
  const { code, name } = error as NodeJS.ErrnoException;
  const cause = credentials.secrets.hide(messageOf(error)).replace(/[.?]$/, '');
  if (BEFORE_SENDING.test(String(code)))
    return new ToolError(`${host} could not be reached (${code}), so nothing was sent.`, { sent: false });
  const what = signal.aborted
    ? `The call was cancelled before ${host} answered.`
    : name === 'TimeoutError'
      ? `${host} did not answer within ${timeoutMs / 1000} s.`
      : `${host} gave no answer: ${cause}.`;
  return isChange
    ? new ToolError(`${what} ${MAY_HAVE_CHANGED}`, { status: OUTCOME_UNKNOWN })
    : new ToolError(what);
}

/** A change that ends in a 5xx or an unclear redirect may have been made all the same, as behind a gateway that gave up. */
function failed(status: number, { head, body }: ApiReply, isChange: boolean): ToolError {
  const isRefused = (status >= 400 && status < 500) || status === 307 || status === 308;
  const isUnknown = isChange && !isRefused;
  const said = body?.type === 'text' ? body.text : '';
  const lines = [
    `The API answered ${head}`,
    said.length > LONGEST_ERROR_BODY ? `${said.slice(0, LONGEST_ERROR_BODY).toWellFormed()}…` : said,
    status < 400 && 'The redirect was not followed.',
    isChange && (isUnknown ? MAY_HAVE_CHANGED : 'It refused the request.'),
  ];
  return new ToolError(lines.filter(Boolean).join('\n'), {
    ...(isUnknown && { status: OUTCOME_UNKNOWN }),
    http_status: status,
  });
}

/** Sends a request once. Its failure is a `ToolError` that says whether a change may have been made. */
export async function send(request: ApiRequest, sending: Sending): Promise<ContentBlock[]> {
  const { credentials, isChange, timeoutMs, maxReplyBytes } = sending;
  const headers = headersOf(request, credentials);
  if (sending.signal.aborted) throw new ToolError('The call was cancelled, so nothing was sent.');
  const signal = AbortSignal.any([sending.signal, AbortSignal.timeout(timeoutMs)]);
  const response = await respond(request, headers, sending, signal).catch((error: unknown) => {
    throw noAnswer(error, request, sending);
  });
  const { status } = response;
  const reply = await readReply(response, request.url, maxReplyBytes, credentials.secrets);
  // A 303 is how a change that was made points to its result.
  if (!response.ok && status !== (isChange ? 303 : 304)) throw failed(status, reply, isChange);
  if (reply.failure && !isChange)
    throw new ToolError(`The API answered ${status}, but its reply broke off: ${reply.failure}`);
  const lines = [
    reply.head,
    isChange && status === 202 && 'The API has taken the request on, and may not have finished it.',
    isChange && status === 207 && 'Each part has a status of its own, and some may have failed.',
    reply.failure && `The API took the request, so do not repeat it. Its reply broke off: ${reply.failure}`,
  ];
  return [{ type: 'text', text: lines.filter(Boolean).join('\n') }, ...(reply.body ? [reply.body] : [])];
}
