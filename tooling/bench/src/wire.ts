import { existsSync, readFileSync } from 'node:fs';
import { childEnvironment } from '@askfirst/core';
import type { Subprocess } from 'bun';

/** A JSON-RPC reply, as far as the drivers look into it. */
export interface Reply {
  id?: number;
  error?: { code: number; message: string };
  result?: {
    tools?: unknown[];
    content?: { text?: string }[];
    structuredContent?: { text?: string; count?: number; total?: number };
    isError?: boolean;
    requestState?: string;
    inputRequests?: Record<string, { params: { message: string } }>;
  };
}

/** Sends one request. These drivers write JSON by hand, so that they cost far less than what they measure. */
export type Send = (method: string, params: Record<string, unknown>) => Promise<Reply>;

/** A server process to start. */
export interface Launch {
  readonly file: string;
  /** Its working directory and home. */
  readonly home: string;
  readonly args?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

/** A running server. */
export interface Served extends AsyncDisposable {
  readonly process: Subprocess<'pipe', 'pipe', 'pipe'>;
  readonly send: Send;
}

export type Revision = '2025-11-25' | '2026-07-28';

const CLIENT = { name: 'bench', version: '1' };

/** What 2026-07-28 wants in every request. */
export const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientInfo': CLIENT,
  'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } },
};

/** The parameters of a 2025 client's `initialize`. */
export function greeting(capabilities: object = {}): Record<string, unknown> {
  return { protocolVersion: '2025-11-25', capabilities, clientInfo: CLIENT };
}

/** Starts a server with nothing reading its output yet. */
function launch({ file, home, args = [], env }: Launch): Omit<Served, 'send'> {
  const child = Bun.spawn([process.execPath, file, ...args], {
    cwd: home,
    env: { ...childEnvironment(), HOME: home, ...env },
    stdio: ['pipe', 'pipe', 'pipe'],
  });
  const kill = (): void => child.kill('SIGKILL');
  // A run that is given up on must leave no server behind.
  process.on('exit', kill);
  return {
    process: child,
    async [Symbol.asyncDispose]() {
      process.off('exit', kill);
      kill();
      await child.exited;
    },
  };
}

/** Hands over the lines of a stream, a chunk's worth at a time. */
export async function readLines(
  stream: ReadableStream<Uint8Array>,
  onLines: (lines: string[]) => void,
): Promise<void> {
  const decoder = new TextDecoder();
  let held = '';
  for await (const chunk of stream) {
    const lines = (held + decoder.decode(chunk, { stream: true })).split('\n');
    held = lines.pop() ?? '';
    onLines(lines);
  }
}

/** Starts a server on stdio, and greets it if the revision has a greeting. */
export async function overStdio(what: Launch, revision: Revision = '2025-11-25'): Promise<Served> {
  const served = launch(what);
  const { stdin, stdout, stderr } = served.process;
  const waiting = new Map<number | undefined, (reply: Reply) => void>();
  const complaints = stderr.text();
  void readLines(stdout, (lines) => {
    for (const line of lines) {
      const reply = JSON.parse(line) as Reply;
      if ('method' in reply) continue;
      waiting.get(reply.id)?.(reply);
      waiting.delete(reply.id);
    }
  }).then(async () => {
    const message = `${what.file} exited: ${await complaints}`;
    for (const settle of waiting.values()) settle({ error: { code: 0, message } });
  });
  let queued = '';
  const write = (message: object): void => {
    if (!queued) {
      process.nextTick(() => {
        stdin.write(queued);
        stdin.flush();
        queued = '';
      });
    }
    queued += `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;
  };
  let id = 0;
  const send: Send = (method, params) =>
    new Promise((resolve) => {
      waiting.set(++id, resolve);
      write({ id, method, params: revision === '2026-07-28' ? { ...params, _meta: ENVELOPE } : params });
    });
  if (revision === '2025-11-25') {
    const { error } = await send('initialize', greeting());
    if (error) throw new Error(error.message);
    write({ method: 'notifications/initialized' });
  }
  return { ...served, send };
}

/** The headers and the body of one 2026-07-28 request. */
export function requestFor(
  method: string,
  params: Record<string, unknown>,
): { headers: Record<string, string>; body: string } {
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': method,
    ...(typeof params.name === 'string' && { 'mcp-name': params.name }),
  };
  const _meta = { ...ENVELOPE, ...(params._meta as object) };
  return { headers, body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } }) };
}

const localTokens = new Map<string, string>();

/** The header for a server of ours that `overHttp` started with no authentication. Any other gets none. */
export function localHeaders(url: string): Record<string, string> {
  const token = localTokens.get(url);
  return token ? { authorization: `Bearer ${token}` } : {};
}

/** Posts one 2026-07-28 request. */
export function post(
  url: string,
  method: string,
  params: Record<string, unknown>,
  signal?: AbortSignal,
): Promise<Response> {
  const { headers, body } = requestFor(method, params);
  return fetch(url, { method: 'POST', signal, headers: { ...headers, ...localHeaders(url) }, body });
}

/** A reply is JSON, or the last event of a stream. */
export async function replyIn(response: Response): Promise<Reply> {
  const body = await response.text();
  return JSON.parse(body.startsWith('{') ? body : body.slice(body.lastIndexOf('data: ') + 6)) as Reply;
}

/** Starts a server on a free loopback port. */
export async function overHttp(what: Launch): Promise<Served & { readonly url: string }> {
  const served = launch({ ...what, args: ['--http', '0', ...(what.args ?? [])] });
  const url = await new Promise<string>((resolve, reject) => {
    let said = '';
    void readLines(served.process.stderr, (lines) => {
      said = `${said}${lines.join('\n')}`.slice(-4000);
      const found = /http:\/\/127\.0\.0\.1:\d+\/mcp/.exec(said);
      if (!found) return;
      const file = /the one in (.*?http-token)/.exec(said)?.[1];
      if (file) localTokens.set(found[0], readFileSync(file, 'utf8').trim());
      said = '';
      resolve(found[0]);
    }).then(() => reject(new Error(`${what.file} exited: ${said}`)));
  });
  const send: Send = async (method, params) => replyIn(await post(url, method, params));
  return { ...served, send, url };
}

/** A process's resident memory, in MB. */
export async function residentMegabytes(pid: number): Promise<number> {
  return (Number(await Bun.$`ps -o rss= -p ${pid}`.text()) * 1024) / 1e6;
}

/** The most that a process has held, where the system keeps that, and otherwise what it holds now. */
export async function peakMegabytes(pid: number): Promise<number> {
  const status = `/proc/${pid}/status`;
  if (!existsSync(status)) return residentMegabytes(pid);
  return (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(status, 'utf8'))?.[1]) * 1024) / 1e6;
}
