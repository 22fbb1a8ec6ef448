import type { Cluster } from '../source.ts';

/** The cluster is asked to stop by the first of these, and is given up on after the second. */
export const TIMEOUT = { search: '25s', requestMs: 40_000 } as const;
const LONGEST_REPLY = 48 << 20;

/** A cluster that could not answer. The message says why, and what to do. */
export class ClusterError extends Error {}

interface Failure {
  readonly error?:
    | string
    | { readonly reason?: string; readonly root_cause?: { readonly reason?: string }[] };
}

function explain(status: number, { error }: Failure, { index }: Cluster): string {
  if (status === 401)
    return 'the cluster wants other credentials (401): set LOGSCOPE_OPENSEARCH_USERNAME and LOGSCOPE_OPENSEARCH_PASSWORD, or LOGSCOPE_OPENSEARCH_API_KEY';
  if (status === 403) return `permission denied (403): give this user the read permission on ${index}`;
  if (status >= 300 && status < 400)
    return `the cluster redirects (${status}): give --opensearch its final address`;
  const reason = typeof error === 'string' ? error : (error?.root_cause?.[0]?.reason ?? error?.reason);
  return `the cluster answered ${status}${reason ? `: ${reason.slice(0, 200)}` : ''}`;
}

async function textOf({ body }: Response): Promise<string> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of body ?? []) {
    size += piece.length;
    if (size > LONGEST_REPLY)
      throw new ClusterError('its documents are too large to fetch: narrow the filter');
    pieces.push(piece);
  }
  return Buffer.concat(pieces).toString();
}

/** Keeps the digits of an integer that a double cannot hold. */
function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const inexact =
    typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? '');
  return inexact ? context?.source : value;
}

/** Sends one of the two requests that logscope makes. Both only read. */
export async function request<Reply>(
  cluster: Cluster,
  endpoint: '_search' | '_field_caps?fields=*',
  body?: object,
): Promise<Reply> {
  const { url, index, authorization, caFile } = cluster;
  try {
    const response = await fetch(`${url}/${encodeURIComponent(index)}/${endpoint}`, {
      method: body ? 'POST' : 'GET',
      headers: { 'content-type': 'application/json', ...(authorization && { authorization }) },
      body: body && JSON.stringify(body),
      // Credentials must not follow a redirect.
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT.requestMs),
      ...(caFile && { tls: { ca: await Bun.file(caFile).text() } }),
    });
    const text = await textOf(response);
    const reply = text.startsWith('{')
      ? JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined)
      : undefined;
    if (!response.ok) throw new ClusterError(explain(response.status, reply ?? {}, cluster));
    if (!reply?.[body ? 'hits' : 'fields'])
      throw new ClusterError(`${url} does not answer as OpenSearch or Elasticsearch does`);
    return reply;
  } catch (error) {
    if (error instanceof ClusterError) throw error;
    const { name, message, code = '' } = error as NodeJS.ErrnoException;
    if (name === 'TimeoutError')
      throw new ClusterError(`${url} timed out after ${TIMEOUT.requestMs / 1000} s: narrow since and until`);
    const fix = /CERT|SIGNATURE/.test(code)
      ? 'name the file of its certificate authority in LOGSCOPE_OPENSEARCH_CA'
      : 'check that it runs, and --opensearch';
    throw new ClusterError(`${url} cannot be reached (${message.slice(0, 120)}): ${fix}`);
  }
}
