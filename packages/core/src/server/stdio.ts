import type { ServerDefinition } from '../define/server.ts';
import { serveConnection } from '../transport/connection.ts';
import { notePastLimit } from '../transport/message-limits.ts';
import { StdioTransport } from '../transport/stdio-transport.ts';
import { claimStdout } from '../transport/stdout.ts';
import { capabilitiesIn } from '../transport/views.ts';
import type { Settings } from './settings.ts';
import { start } from './start.ts';

/** Clients greet a server at once. Whoever starts one by hand should soon hear if it cannot start. */
const GREETING_MS = 1000;
/** After stdin closes, calls have this long to answer, so that requests can be piped in. */
const ANSWER_MS = 1500;
/** A slow reader has this long to take the replies that are ready. */
const DELIVER_MS = 10_000;
/** Aborted calls then have this long to record their outcome. Clients kill 500 ms after their first signal. */
const WIND_DOWN_MS = 400;

async function waitWhile(condition: () => boolean, longestMs: number): Promise<void> {
  const deadline = performance.now() + longestMs;
  while (condition() && performance.now() < deadline) await Bun.sleep(5);
}

/** Serves stdio until stdin closes or a signal arrives, then ends the process, whatever timers remain. */
export async function serveStdio(definition: ServerDefinition, settings: Settings = {}): Promise<never> {
  const stdout = await claimStdout();
  const transport = new StdioTransport(Bun.stdin.stream(), Bun.file(stdout).writer());
  // One handler's stray promise must not take down the calls beside it.
  process.on('unhandledRejection', (error) => console.error(`${definition.name} ignored a failure:`, error));
  const firstClient = Promise.race([
    transport.first.then(capabilitiesIn),
    Bun.sleep(GREETING_MS) as Promise<undefined>,
  ]);
  const serving = start(definition, {
    ...settings,
    firstClient,
    caughtUp: transport.caughtUp,
    transport: 'stdio',
  }).then((runtime) => {
    transport.onPastLimit = (why, envelope) => void notePastLimit(runtime, why, envelope);
    const connection = serveConnection(runtime, transport);
    return () => connection.close().then(() => runtime.close());
  });

  const drained = transport.ended.then(async () => {
    await waitWhile(() => transport.busy, ANSWER_MS);
    await waitWhile(() => transport.undelivered, DELIVER_MS);
  });
  const signalled = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
  const told = Promise.race([drained, signalled]);
  await Promise.race([told, serving.then(() => told)]);
  await Promise.race([serving.then((stop) => stop()), Bun.sleep(WIND_DOWN_MS)]);
  if (transport.undelivered)
    console.error(`${definition.name} stopped with replies that its client never read.`);
  process.exit(transport.undelivered ? 1 : 0);
}
