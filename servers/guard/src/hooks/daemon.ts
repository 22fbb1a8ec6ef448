import { Database } from 'bun:sqlite';
import { existsSync, rmSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Host } from '@askfirst/core';
import { messageOf } from '@askfirst/core/proxy';
import type { Selection } from '../config/sources.ts';
import { clientNamed, eventIn } from './event.ts';
import { Hooks } from './hooks.ts';

const TICK_MS = 1000;
/** With no client left, it waits this long for another. */
const LINGER_MS = 5000;
/** A client may stay open for days. Its memory is on disk, so an idle daemon can go. */
const IDLE_MS = 30 * 60_000;
const LARGEST_EVENT = 256_000_000;

/** A lock that the system frees however this process ends. There is none if another process has it. */
function lock(file: string): Database | undefined {
  const database = new Database(file);
  try {
    database.run('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return database;
  } catch (error) {
    database.close();
    if (String((error as { code?: unknown }).code).startsWith('SQLITE_BUSY')) return undefined;
    throw error;
  }
}

/**
 * Answers hooks on a socket in the working folder, until their clients are gone. It has the rules, the store and what
 * it knows of a project's files at hand, which each hook would otherwise have to load anew.
 */
export async function serveHooks(
  name: string,
  client: string,
  selection: Selection,
  host: Host,
): Promise<number> {
  const kind = clientNamed(client);
  using held = lock(`${name}.lock`);
  if (!held) return 0;
  await using hooks = new Hooks(kind, selection, host);
  const socket = resolve(`${name}.sock`);
  rmSync(socket, { force: true });
  let usedAt = Date.now();
  const server = Bun.serve({
    unix: `${name}.sock`,
    maxRequestBodySize: LARGEST_EVENT,
    async fetch(request, serving) {
      serving.timeout(request, 0);
      const query = new URL(request.url).searchParams;
      const from = { parent: Number(query.get('parent')), project: query.get('project') || undefined };
      try {
        const answer = await hooks.answer(eventIn(await request.text()), from);
        return new Response(answer && `${JSON.stringify(answer)}\n`);
      } catch (error) {
        return new Response(messageOf(error), { status: 500 });
      } finally {
        usedAt = Date.now();
      }
    },
  });
  const { ino } = statSync(socket);
  let isTold = false;
  process.once('SIGTERM', () => {
    isTold = true;
  });
  // Without its socket no hook can find it, as when the state folder has been removed.
  while (!isTold && existsSync(socket) && statSync(socket).ino === ino) {
    const need = await hooks.tend();
    if (need !== 'calls' && Date.now() - usedAt > (need === 'clients' ? IDLE_MS : LINGER_MS)) break;
    await Bun.sleep(TICK_MS);
  }
  await server.stop();
  return 0;
}
