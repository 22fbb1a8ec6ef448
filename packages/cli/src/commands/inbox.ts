import { renameSync, writeFileSync } from 'node:fs';
import { ToolError } from '@askfirst/core';
import {
  accountName,
  addressFile,
  defaultStateHome,
  inboxAddress,
  loadLocalServers,
  loadPages,
  messageOf,
  processName,
} from '@askfirst/core/runtime';
import { portFrom } from '../http-flags.ts';
import { atTerminal, print, warn } from '../output.ts';
import { stopSignal } from '../signals.ts';
import { addApprover } from './approver.ts';
import { type CommandCall, withState } from './command.ts';

const USUAL_PORT = 7411;

/** `askfirst inbox`. It keeps the port that it first got, so that links and bookmarks last. */
export function inbox(call: CommandCall): Promise<number> {
  const stateHome = defaultStateHome();
  const known = inboxAddress(stateHome);
  const given = call.flags.port === undefined ? undefined : portFrom(call.flags.port, '--port');
  if (known?.isRunning) {
    if (given && given !== known.port)
      throw new ToolError(`The inbox is already running, at ${known.url}. Stop it first.`);
    print(`The inbox is already running, at ${known.url}`);
    return Promise.resolve(0);
  }
  return withState(call, async (state) => {
    const { services, approvers } = state;
    if ((await approvers.names()).length === 0) {
      if (atTerminal()) warn('Choose a passphrase to sign in with. It is good for all your servers.');
      else warn('Nobody can sign in yet. At a terminal, run: askfirst approver add NAME');
      if (atTerminal() && !(await addApprover(state, accountName()))) return 1;
    }
    await using local = new (await loadLocalServers()).LocalServers(stateHome);
    const { listenForPages } = await loadPages();
    const listen = async (port: number) =>
      listenForPages({ services, approvers, sources: () => local.list() }, port);
    const port = given ?? known?.port;
    const { url, close } = await listen(port ?? USUAL_PORT).catch((error: unknown) => {
      if (port === undefined) return listen(0);
      throw new ToolError(
        `Another program has port ${port} (${messageOf(error)}). Do not sign in there. Stop it, or move the inbox with --port.`,
      );
    });
    const stopped = stopSignal();
    const file = addressFile(stateHome);
    writeFileSync(`${file}.new`, JSON.stringify({ port: Number(new URL(url).port), process: processName() }));
    renameSync(`${file}.new`, file);
    // Opening every store now makes the first page as quick as the others.
    await Promise.allSettled(local.list().sources.map((source) => source.services.store.open()));
    print(`The inbox for all your servers is at ${url} until Ctrl-C.`);
    await stopped;
    await close();
    return 0;
  });
}
