import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { identifyProcess, type ProcessId, processState } from '../process/identity.ts';

/** What a server on loopback leaves for its user's own clients, in a file that nobody else can read. */
interface Notice {
  readonly process: ProcessId;
  readonly token: string;
}

/** The tokens whose process was seen to be the one that wrote them. On macOS that look starts `ps`. */
const verified = new Set<string>();

function fileFor(stateHome: string, { hostname, port }: URL): string {
  return join(stateHome, 'askfirst/.listening', `${hostname}-${port || 80}.json`);
}

/** Says that this process holds an address, and which token it takes. Call the result before letting the address go. */
export function announce(stateHome: string, address: URL, token: string): () => void {
  const file = fileFor(stateHome, address);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const notice: Notice = { process: identifyProcess(), token };
  writeFileSync(`${file}.new`, JSON.stringify(notice), { mode: 0o600 });
  renameSync(`${file}.new`, file);
  return () => rmSync(file, { force: true });
}

function liveToken(file: string): string | undefined {
  if (!existsSync(file)) return undefined;
  try {
    const { process: owner, token } = JSON.parse(readFileSync(file, 'utf8')) as Notice;
    // This throws once the process has gone, or its pid is another user's.
    process.kill(owner.pid, 0);
    if (!verified.has(token) && processState(owner) !== 'running') return undefined;
    verified.add(token);
    return token;
  } catch {
    return undefined;
  }
}

/**
 * The user's own server at a URL, if one is running there. `localhost` becomes the address that the server holds,
 * since someone else can hold the same port on the other one.
 */
export function ownServerAt(stateHome: string, wanted: URL): { url: URL; token: string } | undefined {
  if (wanted.protocol !== 'http:') return undefined;
  for (const hostname of wanted.hostname === 'localhost' ? ['127.0.0.1', '[::1]'] : [wanted.hostname]) {
    const url = Object.assign(new URL(wanted), { hostname });
    const token = liveToken(fileFor(stateHome, url));
    if (token) return { url, token };
  }
  return undefined;
}
