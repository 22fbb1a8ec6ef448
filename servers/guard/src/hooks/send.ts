// This file is all that a hook's own process loads, so it imports nothing of the framework.
import { closeSync, mkdirSync, openSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { isatty } from 'node:tty';

const LONGEST_START_MS = 20_000;
const POLL_MS = 10;

/** The folder of the daemons' sockets, in the guard's state folder. */
function socketFolder(): string {
  const configured = process.env.ASKFIRST_STATE_HOME || process.env.XDG_STATE_HOME;
  const home = configured && isAbsolute(configured) ? configured : join(homedir(), '.local/state');
  return join(home, 'askfirst/askfirst-guard/hooks');
}

/** The daemon runs in another folder, where a relative path would mean something else. */
function anchored(word: string, at: number, words: readonly string[]): string {
  const whole = (path: string): string => (path.startsWith('~/') ? path : resolve(path));
  if (words[at - 1] === '--config') return whole(word);
  return word.startsWith('--config=') ? `--config=${whole(word.slice('--config='.length))}` : word;
}

function startDaemon(name: string, words: readonly string[]): Bun.Subprocess {
  const log = openSync(`${name}.log`, 'w', 0o600);
  const command = [process.execPath, '--no-env-file', '--config=/dev/null', Bun.main];
  const daemon = Bun.spawn([...command, 'hook-daemon', name, ...words], {
    stdio: ['ignore', 'ignore', log],
    detached: true,
  });
  closeSync(log);
  daemon.unref();
  return daemon;
}

async function answerTo(event: Uint8Array, given: readonly string[]): Promise<string> {
  const words = given.map(anchored);
  // A hook that is set up in another way, or has been upgraded, gets a daemon of its own.
  const settings = Object.entries(process.env).filter(([variable]) => variable.startsWith('ASKFIRST_GUARD_'));
  const name = Bun.hash(JSON.stringify([words, settings, Bun.main, statSync(Bun.main).ctimeMs])).toString(36);
  const folder = socketFolder();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // A socket's path may have only about a hundred bytes.
  process.chdir(folder);
  const query = new URLSearchParams({
    parent: String(process.ppid),
    project: (words[0] === 'claude-code' && process.env.CLAUDE_PROJECT_DIR) || '',
  });
  let daemon: Bun.Subprocess | undefined;
  for (const deadline = Date.now() + LONGEST_START_MS; Date.now() < deadline; await Bun.sleep(POLL_MS)) {
    const request = { unix: `${name}.sock`, method: 'POST', body: event, keepalive: false };
    const response = await fetch(`http://hook/?${query}`, request).catch(() => undefined);
    if (response?.ok) return response.text();
    if (response) throw new Error(await response.text());
    if (daemon?.exitCode || daemon?.signalCode)
      throw new Error(readFileSync(`${name}.log`, 'utf8').trim() || 'Its daemon has ended.');
    // One that ends without a fault has found another, which may just be stopping.
    if (daemon?.exitCode !== null) daemon = startDaemon(name, words);
  }
  throw new Error(`Its daemon did not answer within ${LONGEST_START_MS / 1000} s.`);
}

/**
 * `askfirst-guard hook`. It hands the event on stdin to a daemon, which it starts if there is none, and prints the
 * answer. It gives 2 if anything fails, which is what makes a client hold the call back.
 */
export async function sendEvent(words: readonly string[]): Promise<number> {
  try {
    if (isatty(0)) throw new Error('A client runs this, with an event on stdin.');
    await Bun.write(Bun.stdout, await answerTo(readFileSync(0), words));
    return 0;
  } catch (error) {
    // The line that `wrap` installs says how to repair it, since that also runs when this program cannot.
    console.error(`askfirst-guard hook: ${error instanceof Error ? error.message : error}`);
    return 2;
  }
}
