import { Database } from 'bun:sqlite';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../errors.ts';
import { INBOX_NAME } from '../inbox/address.ts';
import type { PlanSource, Sources } from '../plans/sources.ts';
import { CORE_MIGRATIONS } from '../store/schema.ts';
import { openState, type ServerState } from './state.ts';

interface Opened extends PlanSource {
  close(): Promise<void>;
}

/** The state of a server whose code is not at hand. Its own tables are left alone. */
export function stateOf(name: string, stateHome: string): ServerState {
  return openState({ name, version: '', setup: () => ({}) }, { stateHome, transport: 'cli' });
}

/** Differs once a store has been written to. Merely opening it makes an empty log. */
function stampOf(file: string): string {
  const [main, log] = [file, `${file}-wal`].map((one) => statSync(one, { throwIfNoEntry: false }));
  return `${main?.mtimeMs} ${log?.size ? log.mtimeMs : 0}`;
}

/** The stores of all the servers that have run as this user. Each is opened once, and new ones are found as they come. */
export class LocalServers implements AsyncDisposable {
  readonly #stateHome: string;
  readonly #opened = new Map<string, Opened & { readonly stamp: string }>();

  constructor(stateHome: string) {
    this.#stateHome = stateHome;
  }

  list(): Sources {
    const folder = join(this.#stateHome, 'askfirst');
    const names = existsSync(folder) ? readdirSync(folder).sort() : [];
    const [sources, problems]: [PlanSource[], string[]] = [[], []];
    for (const name of names.filter((one) => one !== INBOX_NAME)) {
      const file = join(folder, name, 'store.db');
      try {
        if (
          statSync(join(folder, name)).isDirectory() &&
          readdirSync(join(folder, name)).includes('store.db')
        )
          sources.push(this.#sourceOf(name, file));
      } catch (error) {
        problems.push(`${name} cannot be read. Its store is ${file}: ${messageOf(error)}`);
      }
    }
    return { sources, problems };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const { close } of this.#opened.values()) await close();
  }

  #sourceOf(name: string, file: string): Opened {
    const known = this.#opened.get(name);
    if (known && (!known.frozen || known.stamp === stampOf(file))) return known;
    this.#opened.delete(name);
    void known?.close();
    const source = this.#open(name, file);
    const opened = { ...source, stamp: stampOf(file) };
    this.#opened.set(name, opened);
    return opened;
  }

  /** Migrating the store of a server that is older than this program would lock that server out, so a copy is read. */
  #open(name: string, file: string): Opened {
    using database = new Database(file, { readwrite: true });
    database.run('PRAGMA busy_timeout = 2000');
    const hasVersions = database.query("SELECT 1 FROM sqlite_master WHERE name = 'askfirst_versions'").get();
    const version =
      hasVersions &&
      database.query("SELECT version FROM askfirst_versions WHERE name = 'core'").values()[0]?.[0];
    if (Number(version) >= CORE_MIGRATIONS.length) {
      const state = stateOf(name, this.#stateHome);
      return { services: state.services, close: state.close };
    }
    const home = mkdtempSync(join(tmpdir(), 'askfirst-'));
    const state = stateOf(name, home);
    mkdirSync(state.host.stateDir, { recursive: true });
    try {
      database.run('VACUUM INTO ?', [join(state.host.stateDir, 'store.db')]);
    } catch (error) {
      rmSync(home, { recursive: true });
      throw error;
    }
    return {
      services: state.services,
      frozen: `${name} last ran as an older release, so its plans can only be read here. Use its own \`approve\`, or upgrade it and start it once.`,
      close: () => state.close().finally(() => rmSync(home, { recursive: true })),
    };
  }
}
