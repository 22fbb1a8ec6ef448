import { claimStdout, serveLinked, start } from '@askfirst/core/runtime';
import type { CommandCall } from '../commands/command.ts';
import { call, list, read, type Target } from './actions.ts';
import type { ClientCommandName } from './flags.ts';
import { prompt } from './prompt.ts';
import { openSession } from './session.ts';

/** Runs the terminal client against this very server, over a linked transport. */
export async function runLocally(
  action: ClientCommandName,
  { server, settings, words, flags }: CommandCall,
): Promise<number> {
  const target: Target = {
    // What a handler prints must not end up in the middle of `--json`.
    stdout: await claimStdout(),
    async session(options, work) {
      await using cleanUp = new AsyncDisposableStack();
      const running = await start(server, {
        ...settings,
        transport: 'cli',
        answeredVia: () => options.person.via,
      });
      cleanUp.defer(() => running.close());
      const session = await openSession(serveLinked(running), { ...options, interrupt: running.interrupt });
      cleanUp.defer(() => session.client.close());
      return await work(session);
    },
  };
  return { list, call, read, prompt }[action](target, words, flags);
}
