import type { ServerContext } from '@modelcontextprotocol/server';
import type { RequestInfo } from '../define/context.ts';
import { rounded } from '../text/exact.ts';

/** A handler that passed its headers on would hand the caller's token to another system. */
const CREDENTIALS = ['authorization', 'proxy-authorization', 'cookie', 'mcp-session-id'];

/** One of the SDK's requests, as a handler sees it. Its parts are made only if the handler looks. */
export class SdkRequest implements RequestInfo {
  readonly id: RequestInfo['id'];
  readonly #ctx: ServerContext;

  constructor(ctx: ServerContext) {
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
