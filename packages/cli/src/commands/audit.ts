import { formatCount, parseDuration, shorten, ToolError } from '@askfirst/core';
import {
  type AuditEntry,
  accountName,
  loadDeciding,
  loadPrune,
  loadVerify,
  type PlanSource,
  pruneRecords,
  type TrailFilter,
} from '@askfirst/core/runtime';
import { flagName, UsageError } from '../flags.ts';
import { atTerminal, jsonText, print, table, warn } from '../output.ts';
import { type CommandCall, withState } from './command.ts';
import { exitAfter, isForAll, noneFound, originCells, withServers } from './servers.ts';
import { type Line, trailsOf } from './trails.ts';

const HEADER = ['LINE', 'TIME (UTC)', 'USER', 'TOOL', 'OUTCOME', 'APPROVAL', 'PLAN', 'REASON', 'WHAT'];
/** Lines are aligned and written this many at a time. */
const BATCH = 100;

function toRow({
  line,
  time,
  user,
  tool,
  outcome,
  partial,
  via,
  approver,
  plan,
  reason,
  summary,
  grant,
}: AuditEntry): string[] {
  const basis = via === 'grant' && grant ? `grant ${grant}` : via;
  const approval = approver && approver !== user ? `${basis} (${approver})` : (basis ?? '');
  const what = shorten(summary.split('\n', 1)[0] ?? '', 80);
  const ended = partial ? `${outcome} (partial)` : grant && via !== 'grant' ? `${outcome} ${grant}` : outcome;
  return [
    String(line),
    time.slice(0, 19).replace('T', ' '),
    user,
    tool,
    ended,
    approval,
    shorten(plan ?? '', 20),
    shorten(reason ?? '', 40),
    what,
  ];
}

/** A date, a time, or how long ago. With no zone it is UTC, as the trail's own times are. */
function timeFrom(given: unknown, flag: string): number {
  const text = String(given).trim();
  const [, day, clock = '00:00', zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/.exec(text) ?? [];
  // `Date.parse` takes 30 February for a day in March.
  const time =
    day && new Date(day).toJSON()?.startsWith(day) ? Date.parse(`${day}T${clock}${zone}`) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  try {
    return Date.now() - parseDuration(text);
  } catch {
    throw new UsageError(
      `${flag} takes a date such as 2026-03-01, a UTC time such as "2026-03-01 14:30", or an age such as 7d.`,
    );
  }
}

function show(call: CommandCall): Promise<number> {
  const { json, last, since, user, tool, plan } = call.flags;
  if (last !== undefined && !(typeof last === 'number' && Number.isSafeInteger(last) && last > 0))
    throw new UsageError('--last takes a whole number above 0.');
  const filter = {
    last,
    user,
    tool,
    plan,
    since: since === undefined ? since : timeFrom(since, '--since'),
  } as TrailFilter;
  return withServers(call, async (servers) => {
    const problems = [...servers.problems];
    const widths: number[] = [];
    let batch: Line[] = [];
    let printed = 0;
    const flush = (): boolean => {
      const header = printed ? [] : [[...originCells(servers), ...HEADER]];
      const text = json
        ? batch.map(({ entry, origin }) => jsonText({ ...entry, ...(servers.areMany && origin) })).join('\n')
        : table(
            [
              ...header,
              ...batch.map(({ entry, origin }) => [...originCells(servers, origin), ...toRow(entry)]),
            ],
            '',
            widths,
          );
      printed += batch.length;
      batch = [];
      return print(text);
    };
    for await (const line of trailsOf(servers, filter, problems))
      if (batch.push(line) === BATCH && !flush()) return 0;
    if (batch.length > 0) flush();
    const filtered = [since, user, tool, plan].some((value) => value !== undefined);
    if (!json && printed === 0)
      print(
        noneFound(filtered ? 'No line of the audit trail matches.' : 'The audit trail is empty.', problems),
      );
    return exitAfter(problems);
  });
}

async function verifyOne(
  { services: { store, name } }: PlanSource,
  kept: string | undefined,
  json: unknown,
  areMany: boolean,
): Promise<boolean> {
  if (!store.exists)
    throw new ToolError(`There is no store in ${store.place}, so there is no trail to verify.`);
  const verdict = await (await loadVerify()).verifyTrail(store, kept);
  const [server, trail] = areMany ? [name, `The audit trail of ${name}`] : [undefined, 'The audit trail'];
  if (verdict.fault !== undefined) {
    print(
      json ? jsonText({ server, intact: false, ...verdict }) : `${trail} is not intact. ${verdict.fault}`,
    );
    return false;
  }
  const { head, lines, prunedThrough } = verdict;
  const pruned = prunedThrough > 0 ? `, after a checkpoint for the lines up to ${prunedThrough}` : '';
  const advice = kept
    ? 'It still holds the head that you kept.'
    : 'Keep the head elsewhere: only --head catches a trail that was rewritten whole.';
  print(
    json
      ? jsonText({ server, intact: true, head: head.hash, lines, prunedThrough })
      : `${trail} is intact: ${formatCount(lines, 'line')}${pruned}.\nHead: ${head.hash}\n${advice}`,
  );
  return true;
}

function verify(call: CommandCall): Promise<number> {
  const kept = (call.flags.head as string | undefined)?.trim().toLowerCase();
  if (kept !== undefined && !/^[\da-f]{64}$/.test(kept))
    throw new UsageError('--head takes the 64 hexadecimal digits that `audit verify` printed.');
  return withServers(call, async (servers) => {
    if (servers.sources.length + servers.problems.length === 0)
      throw new ToolError('No server has a store here, so there is no trail to verify.');
    if (kept && servers.sources.length > 1)
      throw new UsageError("A head is one server's. Name it with --server.");
    const { fromEach } = await loadDeciding();
    const { found, problems } = await fromEach(servers, async (source) => [
      await verifyOne(source, kept, call.flags.json, servers.areMany),
    ]);
    return exitAfter(problems) || Number(found.includes(false));
  });
}

async function agreed(
  { settings, flags }: CommandCall,
  question: string,
): Promise<'terminal' | 'unattended' | undefined> {
  if (settings.unattended) {
    if (!String(flags.reason ?? '').trim())
      throw new UsageError('Under --unattended, pruning needs --reason. Nothing changed.');
    return 'unattended';
  }
  if (!atTerminal())
    throw new ToolError(
      'Pruning asks first, so it needs a terminal. In a script, give --unattended before the command, and --reason. Nothing changed.',
    );
  warn(question);
  const { drawYesOrNo } = await import('../client/draw.ts');
  return (await drawYesOrNo('Prune the audit trail?')).action === 'accept' ? 'terminal' : undefined;
}

function prune(call: CommandCall): Promise<number> {
  if (isForAll(call)) throw new UsageError("Prune a trail with its server's own `audit prune`.");
  if (call.flags.before === undefined) throw new UsageError('Say how far to prune, with --before DATE.');
  const before = timeFrom(call.flags.before, '--before');
  const date = new Date(before).toISOString();
  return withState(call, async ({ services: { store, audit } }) => {
    const { findPrunable, pruneTrail } = await loadPrune();
    const found = await findPrunable(store, before);
    if (!found) {
      print(`No line is from before ${date}.`);
      return 0;
    }
    const lines = formatCount(found.lines, 'line');
    const via = await agreed(
      call,
      `This removes ${lines} from before ${date}, what their changes kept for undo, and the records of the plans that had ended by then. It cannot be undone.`,
    );
    if (!via) {
      print('Nothing was removed.');
      return 1;
    }
    const by = { user: accountName(), via, reason: call.flags.reason as string | undefined };
    await pruneTrail(store, audit, found, by, (transaction) => pruneRecords(transaction, before));
    print(`Removed ${lines}, and left a checkpoint in their place.`);
    return 0;
  });
}

const ACTIONS: Readonly<Record<string, { flags: string[]; run: (call: CommandCall) => Promise<number> }>> = {
  '': { flags: ['json', 'last', 'since', 'user', 'tool', 'plan'], run: show },
  verify: { flags: ['json', 'head'], run: verify },
  prune: { flags: ['before', 'reason'], run: prune },
};

/** `SERVER audit [verify|prune]` */
export function audit(call: CommandCall): Promise<number> {
  const [word = ''] = call.words;
  const action = Object.hasOwn(ACTIONS, word) ? ACTIONS[word] : undefined;
  if (!action)
    throw new UsageError(`Unknown word ${JSON.stringify(word)}. Use audit, audit verify or audit prune.`);
  const stray = Object.keys(call.flags).find((flag) => flag !== 'server' && !action.flags.includes(flag));
  if (stray)
    throw new UsageError(
      `--${flagName(stray)} does not go with \`${`audit ${word}`.trim()}\`, which takes --${action.flags.join(', --')}.`,
    );
  return action.run(call);
}
