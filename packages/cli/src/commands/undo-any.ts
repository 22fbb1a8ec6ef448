import { shorten, ToolError } from '@askfirst/core';
import { loadDeciding, messageOf, originOf, type PlanSource } from '@askfirst/core/runtime';
import { UsageError } from '../flags.ts';
import { jsonText, print, table } from '../output.ts';
import type { CommandCall } from './command.ts';
import { exitAfter, noneFound, type Servers, withServers } from './servers.ts';

type Deciding = Awaited<ReturnType<typeof loadDeciding>>;
type Undoing = InstanceType<Deciding['Undoing']>;

/** A server's undo, through the program that last served it. */
async function undoingOf({ services, frozen }: PlanSource): Promise<Undoing> {
  const [latest] = await services.audit.sessions.latest(1);
  if (frozen) throw new ToolError(`${services.name} last ran as an older release. Use its own \`undo\`.`);
  const undoing = (await loadDeciding()).Undoing.of(services, latest);
  if (undoing) return undoing;
  throw new ToolError(
    `${services.name} has made no change since its upgrade, so how it is started is not known. Use its own \`undo\`.`,
  );
}

async function lastStartIn({ services }: PlanSource): Promise<number | undefined> {
  const sql = await services.store.open();
  const [row] = await sql<
    { at: number }[]
  >`SELECT at FROM askfirst_audit WHERE outcome = 'started' ORDER BY seq DESC LIMIT 1`;
  return row?.at;
}

/** What the servers keep, oldest first. One whose `undo` cannot be run is among `unasked`. */
async function changesIn(servers: Servers) {
  const unasked: { startedAt: number; problem: string }[] = [];
  const { found, problems } = await (await loadDeciding()).fromEach(servers, async (source) => {
    const startedAt = await lastStartIn(source);
    if (startedAt === undefined) return [];
    const kept = await undoingOf(source)
      .then((undoing) => undoing.find())
      .catch((error: unknown) => {
        unasked.push({ startedAt, problem: messageOf(error) });
        return [];
      });
    return Promise.all(
      kept.map(async (change) => ({
        id: `${source.services.name}:${change.line}`,
        ...(await originOf(source, change.session)),
        ...change,
      })),
    );
  });
  return {
    changes: found.sort((a, b) => a.time.localeCompare(b.time) || a.line - b.line),
    problems,
    unasked,
  };
}

async function list(servers: Servers, json: unknown): Promise<number> {
  const { changes, problems, unasked } = await changesIn(servers);
  problems.push(...unasked.map(({ problem }) => problem));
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

/** The ID of the latest change that still stands. It is not guessed while a server that may have a later one cannot be asked. */
async function latestIn(servers: Servers): Promise<string> {
  const { changes, problems, unasked } = await changesIn(servers);
  const latest = changes.findLast(({ canUndo, status }) => canUndo || status === 'running');
  for (const { startedAt, problem } of unasked)
    if (!latest || startedAt >= Date.parse(latest.time)) problems.push(problem);
  if (problems.length > 0)
    throw new ToolError(
      `Which change is the latest cannot be told. Name one, or give --server.\n${problems.join('\n')}`,
    );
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
