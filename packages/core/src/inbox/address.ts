import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasDied } from '../process/identity.ts';
import { PAGES_PATH } from './inbox.ts';

/** The name under which the inbox for all of a user's servers keeps its approvers and its address. */
export const INBOX_NAME = 'askfirst';

/** Where `askfirst inbox` listens, or did when it last ran. */
export interface InboxAddress {
  readonly port: number;
  readonly url: string;
  readonly isRunning: boolean;
}

export const addressFile = (stateHome: string): string =>
  join(stateHome, 'askfirst', INBOX_NAME, 'address.json');

export function inboxAddress(stateHome: string): InboxAddress | undefined {
  const file = addressFile(stateHome);
  if (!existsSync(file)) return undefined;
  try {
    const { port, process } = JSON.parse(readFileSync(file, 'utf8')) as { port: number; process: string };
    return {
      port,
      url: `http://127.0.0.1:${Number(port)}${PAGES_PATH}`,
      isRunning: !hasDied(process, undefined),
    };
  } catch {
    // The next `askfirst inbox` writes it anew.
    return undefined;
  }
}
