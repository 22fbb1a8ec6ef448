import { readFileSync } from 'node:fs';
import { expandHome, type Host } from '@askfirst/core';
import { messageOf, report } from '@askfirst/core/proxy';

const POLL_MS = 250;

function textOf(config: string): string | undefined {
  try {
    return readFileSync(expandHome(config), 'utf8');
  } catch {
    return undefined;
  }
}

/**
 * Notes a config as it is now, and gives the function that starts to watch for edits. It reads the file, since
 * editors and mounts replace one in ways that events miss. A fault is reported, and changes nothing.
 */
export function configWatcher(config: string, host: Host): (reload: () => Promise<void>) => void {
  let applied = textOf(config);
  let seen = applied;
  let turn: Promise<void> | undefined;
  async function look(reload: () => Promise<void>): Promise<void> {
    const before = seen;
    seen = textOf(config);
    // Half of a file that is being written may be valid, with its last rules missing.
    if (seen === applied || seen !== before) return;
    applied = seen;
    const [outcome, summary] = await reload().then(
      () => ['reloaded', `${config} was edited, and is in effect.`] as const,
      (error: unknown) => ['refused', `${messageOf(error)}\nThe rules from before stay in effect.`] as const,
    );
    report('config', summary);
    await host.audit({ tool: 'config', outcome, summary }).catch(() => {});
  }
  return (reload) => {
    const timer = setInterval(() => {
      turn ??= look(reload).finally(() => {
        turn = undefined;
      });
    }, POLL_MS).unref();
    host.onClose(() => {
      clearInterval(timer);
      return turn;
    });
  };
}
