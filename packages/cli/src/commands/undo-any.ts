import { shorten, ToolError } from '@askfirst/core';
import { loadDeciding, originOf, type PlanSource } from '@askfirst/core/runtime';
import { UsageError } from '../flags.ts';
import { jsonText, print, table } from '../output.ts';
import type { CommandCall } from './command.ts';
import { exitAfter, noneFound, type Servers, withServers } from './servers.ts';

type Deciding = Awaited<ReturnType<typeof loadDeciding>>;
type Undoing = InstanceType<Deciding['Undoing']>;

/** A server's undo, through the program that last served it. */
async function undoingOf({ services, frozen }: PlanSource): Promise<Undoing> {
  const [latest] = await services.audit.sessions.latest(1);
  const undoing = !frozen && (await loadDeciding()).Undoing.of(services, latest);
  if (undoing) return undoing;
  throw new ToolError(`It has not said how it is started. Use \`${services.name} undo\`.`);
}

async function changesIn(servers: Servers) {
  const { found, problems } = await (await loadDeciding()).fromEach(servers, async (source) => {
    const sql = await source.services.store.open();
    if ((await sql`SELECT 1 FROM askfirst_audit WHERE outcome = 'started' LIMIT 1`).length === 0) return [];
    const kept = await (await undoingOf(source)).find();
    return Promise.all(
      kept.map(async (change) => ({
        id: `${source.services.name}:${change.line}`,
        ...(await originOf(source, change.session)),
        ...change,
      })),
    );
  });
  return { changes: found.sort((a, b) => a.time.localeCompare(b.time) || a.line - b.line), problems };
}

async function list(servers: Servers, json: unknown): Promise<number> {
  const { changes, problems } = await changesIn(servers);
  const rows = changes.map(({ id, project = '-', time, tool, status, summary }) => [
    id,
    project,
    time.slice(0, 19).replace('T', ' '),
    tool,
    status,
    shorten(summary.split('\n')[0] ?? '', 80),
  ]);
  if (json) print(jsonText(changes.toReversed(), 2));
  else if (rows.length === 0) print(noneFound('There is nothing to undo.', problems));
  else print(table([['ID', 'PROJECT', 'TIME (UTC)', 'TOOL', 'STATUS', 'WHAT'], ...rows]));
  return exitAfter(problems);
}

/** The ID of the latest change that still stands. It is not guessed while a server cannot be read. */
async function latestIn(servers: Servers): Promise<string> {
  const { changes, problems } = await changesIn(servers);
  if (problems.length > 0)
    throw new ToolError(
      `Which change is the latest cannot be told. Name one, or give --server.\n${problems.join('\n')}`,
    );
  const latest = changes.findLast(({ canUndo, status }) => canUndo || status === 'running');
  if (!latest) throw new ToolError('There is nothing to undo.');
  return latest.id;
}

/** `askfirst undo [SERVER:LINE...]`. The server's own `undo` shows the change, asks, and does the work. */
export function undoAny(call: CommandCall): Promise<number> {
  const { list: isList, session, yes, json } = call.flags;
  if (isList && (call.words.length > 0 || session || yes))
    throw new UsageError('--list takes no ID, --session or --yes.');
  if (yes && call.words.length === 0)
    throw new UsageError('--yes needs an ID. `askfirst undo --list` shows them.');
  return withServers(call, async (servers) => {
    if (isList) return list(servers, json);
    const ids = (call.words.length > 0 ? call.words : [await latestIn(servers)]).map(
      (id) => /^(.+):(\d+)$/.exec(id) ?? [],
    );
    const name = ids[0]?.[1];
    const source = servers.sources.find(({ services }) => services.name === name);
    if (!source || ids.some(([, server]) => server !== name))
      throw new UsageError('Give IDs of one server, each as SERVER:LINE. `askfirst undo --list` shows them.');
    const flags = Object.entries({ session, yes, json }).flatMap(([flag, isSet]) =>
      isSet ? `--${flag}` : [],
    );
    if (!json) print(`In ${name}:`);
    return (await undoingOf(source)).atTerminal([...ids.map(([, , line]) => String(line)), ...flags]);
  });
}
