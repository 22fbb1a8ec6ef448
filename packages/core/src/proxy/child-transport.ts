import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import type { Subprocess } from 'bun';
import { parseMessage } from '../text/exact.ts';
import { isRecord } from '../text/json.ts';
import { LineSplitter } from '../transport/lines.ts';
import type { Envelope } from '../transport/message-limits.ts';
import { DirectRequests } from './direct-requests.ts';
import { NO_REPLY } from './failure.ts';
import type { Program } from './settings.ts';
import { MARK_VARIABLE, startWatchdog } from './watchdog.ts';

const LONGEST_MESSAGE = 64 * 2 ** 20;
const LONGEST_REMARK = 2 ** 16;
/** With larger batches, the server sits idle while this process works, and the other way round. */
const LARGEST_BATCH = 8;
const LINES_KEPT = 20;
/** How many lines of stderr and junk are passed on in a second. */
const MOST_REMARKS = 200;
/** How long a server has to leave by itself, and how long its last output is waited for. */
const GRACE_MS = 200;

/** Hands over a stream's lines. Of one that passes `longest` bytes, `onLine` gets only the envelope. */
async function eachLine(
  stream: ReadableStream<Uint8Array>,
  longest: number,
  onLine: (line: string | Envelope) => void,
  caughtUp?: () => Promise<void> | undefined,
): Promise<void> {
  let lines = 0;
  const splitter = new LineSplitter(longest, (line) => {
    lines += 1;
    onLine(line);
  });
  for await (const chunk of stream) {
    lines = 0;
    splitter.push(chunk);
    // A server that floods its output must not starve the others.
    if (lines > 1000) await Bun.sleep(1);
    await caughtUp?.();
  }
  splitter.end();
}

/** Speaks to a program over stdio. Unlike the SDK's transport, it ends the program's descendants too. */
export class ChildTransport implements Transport {
  onclose: Transport['onclose'];
  onerror: Transport['onerror'];
  onmessage: Transport['onmessage'];
  /** The last lines that were no messages. The SDK knows a stdio transport by this field and `pid`. */
  readonly stderr: string[] = [];
  pid: number | undefined;
  /** How the program ended, once it has. */
  ending: string | undefined;
  readonly direct: DirectRequests = new DirectRequests((message) => this.#queue(message));

  readonly #program: Program;
  readonly #onRemark: (line: string) => void;
  readonly #caughtUp: () => Promise<void> | undefined;
  #child: Subprocess<'pipe', 'pipe', 'pipe'> | undefined;
  #stop: (() => void) | undefined;
  #unsent: string[] = [];
  #remarks = { second: 0, count: 0 };

  constructor(program: Program, onRemark: (line: string) => void, caughtUp: () => Promise<void> | undefined) {
    this.#caughtUp = caughtUp;
    this.#program = program;
    this.#onRemark = onRemark;
  }

  async start(): Promise<void> {
    const { command, cwd, env } = this.#program;
    const watchdog = startWatchdog();
    this.#stop = watchdog.release;
    const child = Bun.spawn([...command], {
      cwd,
      env: { ...env, [MARK_VARIABLE]: watchdog.mark },
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe'],
    });
    watchdog.watch(child.pid);
    this.#child = child;
    this.pid = child.pid;
    const output = eachLine(
      child.stdout,
      LONGEST_MESSAGE,
      (line) => (typeof line === 'string' ? this.#receive(line) : this.#turnAway(line)),
      this.#caughtUp,
    );
    const errors = eachLine(child.stderr, LONGEST_REMARK, (line) =>
      this.#remark(typeof line === 'string' ? line : '(a very long line)'),
    );
    const drained = Promise.allSettled([output, errors]);
    // A program that has closed its output can answer nothing more.
    void output.catch(() => {}).then(() => this.close());
    void child.exited.then(async (code) => {
      watchdog.release();
      await Promise.race([drained, Bun.sleep(GRACE_MS)]);
      this.ending ??= child.signalCode ? `was ended by ${child.signalCode}` : `exited with code ${code}`;
      this.onclose?.();
      this.direct.end();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#queue(message);
  }

  async close(): Promise<void> {
    const child = this.#child;
    if (child) {
      this.#flush();
      Promise.try(() => child.stdin.end()).catch(() => {});
      await Promise.race([child.exited, Bun.sleep(GRACE_MS)]);
    }
    this.#stop?.();
  }

  /** Calls that arrive together leave in one write. */
  #queue(message: JSONRPCMessage): void {
    const waiting = this.#unsent.push(`${JSON.stringify(message)}\n`);
    if (waiting === 1) setImmediate(() => this.#flush());
    else if (waiting === LARGEST_BATCH) this.#flush();
  }

  #flush(): void {
    const text = this.#unsent.join('');
    const stdin = this.#child?.stdin;
    this.#unsent = [];
    if (text && stdin)
      Promise.try(() => Promise.all([stdin.write(text), stdin.flush()])).catch(() => this.close());
  }

  #receive(line: string): void {
    // Junk with no line break of its own runs into the next message.
    const start = line.indexOf('{');
    let message: unknown;
    try {
      if (start >= 0) message = parseMessage(line.slice(start));
    } catch {}
    if (!isRecord(message) || message.jsonrpc !== '2.0') this.#remark(line, 'not MCP, on stdout: ');
    else if (!this.direct.take(message)) this.onmessage?.(message as JSONRPCMessage);
  }

  /** Fails the one request whose reply was too long. */
  #turnAway(envelope: Envelope): void {
    const { id, isAnswer } = envelope.read();
    const error = {
      code: NO_REPLY,
      message: `too large, at over ${LONGEST_MESSAGE / 2 ** 20} MiB`,
    };
    if (isAnswer) this.#receive(JSON.stringify({ jsonrpc: '2.0', id, error }));
    else this.#remark('(a very long line)');
  }

  #remark(line: string, label = ''): void {
    if (!line.trim()) return;
    const text = label + line.trimEnd().slice(0, LONGEST_REMARK);
    if (this.stderr.push(text) > LINES_KEPT) this.stderr.shift();
    const second = Math.floor(performance.now() / 1000);
    if (this.#remarks.second !== second) this.#remarks = { second, count: 0 };
    if (++this.#remarks.count <= MOST_REMARKS) this.#onRemark(text);
    else if (this.#remarks.count === MOST_REMARKS + 1) this.#onRemark('(more lines, left out)');
  }
}
