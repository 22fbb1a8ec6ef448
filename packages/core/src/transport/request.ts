import type { RequestOptions, ServerContext } from '@modelcontextprotocol/server';
import type * as z from 'zod';
import type { ClientRequest } from '../ask/peer.ts';
import type { RequestInfo } from '../define/context.ts';
import type { Values } from '../schema/fields.ts';
import { rounded } from '../text/exact.ts';

type SdkParts = 'id' | 'method' | '_meta' | 'signal' | 'envelope' | 'notify' | 'log';
type RoundParts = 'requestState' | 'inputResponses' | 'droppedInputResponseKeys';

/** What core uses of the SDK's context for a request. */
export interface RequestContext {
  readonly http?: Pick<NonNullable<ServerContext['http']>, 'authInfo' | 'req'> | undefined;
  readonly mcpReq: Pick<ServerContext['mcpReq'], SdkParts | RoundParts> & {
    send(request: ClientRequest, schema: z.ZodType<Values>, options: RequestOptions): Promise<Values>;
  };
}

/** A handler that passed its headers on would hand the caller's token to another system. */
const CREDENTIALS = ['authorization', 'proxy-authorization', 'cookie', 'mcp-session-id'];

/** One of the SDK's requests, as a handler sees it. Its parts are made only if the handler looks. */
export class SdkRequest implements RequestInfo {
  readonly id: RequestInfo['id'];
  readonly #ctx: RequestContext;

  constructor(ctx: RequestContext) {
    this.id = ctx.mcpReq.id;
    this.#ctx = ctx;
  }

  get meta(): RequestInfo['meta'] {
    return rounded(this.#ctx.mcpReq._meta ?? {});
  }

  get headers(): Headers {
    const headers = new Headers(this.#ctx.http?.req?.headers);
    for (const name of CREDENTIALS) headers.delete(name);
    return headers;
  }
}
