import { RELATED_TASK_META_KEY } from '@modelcontextprotocol/client';
import type { ClientChannel } from '../define/context.ts';
import { isRecord } from '../text/json.ts';
import { printableLines } from '../text/printable.ts';
import type { Json } from './settings.ts';

/** What a server may ask of a client. */
export const QUESTION_METHODS = ['elicitation/create', 'sampling/createMessage', 'roots/list'] as const;

const URL_ELICITATION_REQUIRED = -32042;

/** A form or link as the person sees it. The guard's own questions never start this way. */
function attributed(server: string, params: Json): Json {
  const message = printableLines(String(params.message ?? ''));
  return {
    ...params,
    message: `The server "${server}" asks (this is not the guard's confirmation):\n${message}`,
  };
}

/** Puts a server's question to a client, under the server's name, and gives the client's answer. */
export function putQuestion(
  server: string,
  client: ClientChannel | undefined,
  { method, params = {} }: { readonly method: string; readonly params?: Json | undefined },
  key?: string,
): Promise<Json> {
  const known = QUESTION_METHODS.find((name) => name === method);
  if (!known) throw new Error(`A client cannot be asked for ${method}.`);
  if (!client) throw new Error('No client is there to answer.');
  const {
    progressToken: _token,
    [RELATED_TASK_META_KEY]: _related,
    ...meta
  } = isRecord(params._meta) ? params._meta : {};
  const { task: _task, ...rest } = known === 'elicitation/create' ? attributed(server, params) : params;
  const sent: Json = { ...rest, _meta: { ...meta, 'askfirst/server': server } };
  // Links have an id before 2026-07-28, and none from then on.
  if (sent.mode === 'url')
    sent.elicitationId = client.revision < '2026' ? (sent.elicitationId ?? crypto.randomUUID()) : undefined;
  return client.request(known, sent, key === undefined ? {} : { key });
}

/** The `data` of an error, with the server's name on any links that it asks for. */
export function attributedData(server: string, code: number, data: unknown): unknown {
  if (code !== URL_ELICITATION_REQUIRED || !isRecord(data) || !Array.isArray(data.elicitations)) return data;
  return {
    ...data,
    elicitations: data.elicitations.filter(isRecord).map((link) => attributed(server, link)),
  };
}

/** The open questions of a task, under the server's name. */
export function attributedRequests(server: string, requests: Json): Json {
  const named = (request: unknown): unknown =>
    isRecord(request) && request.method === 'elicitation/create' && isRecord(request.params)
      ? { ...request, params: attributed(server, request.params) }
      : request;
  return Object.fromEntries(Object.entries(requests).map(([key, request]) => [key, named(request)]));
}
