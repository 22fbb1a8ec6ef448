import { Database } from 'bun:sqlite';
import { closeSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { StoredOAuthClientInformation, StoredOAuthTokens } from '@modelcontextprotocol/client';
import { messageOf, ToolError } from '../../errors.ts';
import { defaultStateHome } from '../../store/store.ts';
import type { OAuthSettings } from '../settings.ts';

/** What is kept between runs. The SDK stamps the client and the tokens with their issuer, and sends them to no other. */
export interface Saved {
  client?: StoredOAuthClientInformation | undefined;
  tokens?: StoredOAuthTokens | undefined;
  /** The client that a person named for this sign-in, which the next one uses too. */
  named?: OAuthSettings | undefined;
  /** Scopes that the server has asked for since, which the next sign-in adds. */
  lacking?: string | undefined;
}

const LOCK_WAIT_MS = 60_000;
const LOCK_POLL_MS = 25;

/** The sign-in to the server at exactly one address. All of a user's processes share it, and nobody else can read it. */
export class SavedSignIn {
  readonly #file: string;

  constructor({ host, href }: URL) {
    const name = `${host.replace(/[^\w.-]/g, '_')}-${Bun.SHA256.hash(href, 'hex').slice(0, 16)}.json`;
    this.#file = join(defaultStateHome(), 'askfirst/.sign-ins', name);
  }

  read(): Saved {
    try {
      return { ...JSON.parse(readFileSync(this.#file, 'utf8')) };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return {};
      throw new ToolError(
        `${this.#file} cannot be read (${messageOf(error)}). Delete it, and sign in again.`,
      );
    }
  }

  /**
   * Saves what `change` gives, while no other process can. An issuer that rotates refresh tokens ends the whole sign-in
   * if one is used twice. The lock is SQLite's, which the system releases however a process ends.
   */
  async update(change: () => Saved | undefined | Promise<Saved | undefined>): Promise<void> {
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    using lock = new Database(this.#lockFile());
    for (const deadline = Date.now() + LOCK_WAIT_MS; !tryLock(lock); await Bun.sleep(LOCK_POLL_MS))
      if (Date.now() > deadline) throw new ToolError(`another process does not let go of ${this.#file}`);
    const next = await change();
    if (!next) return;
    writeFileSync(`${this.#file}.new`, JSON.stringify(next), { mode: 0o600, flush: true });
    renameSync(`${this.#file}.new`, this.#file);
  }

  #lockFile(): string {
    const file = `${this.#file}.lock`;
    try {
      // Only a new file is opened here: closing any descriptor of a file drops this process's lock on it.
      closeSync(openSync(file, 'wx', 0o600));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    return file;
  }
}

function tryLock(lock: Database): boolean {
  try {
    lock.run('PRAGMA journal_mode = OFF; BEGIN IMMEDIATE');
    return true;
  } catch (error) {
    if ((error as { code?: string }).code === 'SQLITE_BUSY') return false;
    throw error;
  }
}
