import { ToolError } from '@askfirst/core';
import { accountName, type Grant, Grants, loadDeciding, originOf, timeLeft } from '@askfirst/core/runtime';
import { UsageError } from '../flags.ts';
import { jsonText, print } from '../output.ts';
import type { CommandCall } from './command.ts';
import { originCells, printList, withServers } from './servers.ts';

const HEADER = ['USER', 'SESSION', 'GRANTED BY', 'ENDS WITHIN', 'ALLOWS'];

function asJson({ id, user, session, tool, reach, covers, plan, approver, ...grant }: Grant): object {
  const [created, expires] = [grant.createdAt, grant.expiresAt].map((time) => new Date(time).toISOString());
  return { id, user, session, tool, remember: reach, covers, plan, approver, created, expires };
}

function toRow(grant: Grant): string[] {
  return [grant.user, grant.session.slice(0, 8), grant.approver, timeLeft(grant), grant.covers];
}

/** `grants`, and `grants revoke ID` */
export function grants(call: CommandCall): Promise<number> {
  const [verb, id] = call.words;
  const command = call.settings.launcher ?? call.server.name;
  if (verb !== undefined && (verb !== 'revoke' || !id))
    throw new UsageError(`To end a grant, run: ${command} grants revoke ID`);
  return withServers(call, async (servers) => {
    const { fromEach, writable } = await loadDeciding();
    const { found, problems } = await fromEach(servers, async (source) =>
      Promise.all(
        (await new Grants(source.services).list()).map(async (grant) => ({
          source,
          grant,
          origin: await originOf(source, grant.session),
        })),
      ),
    );
    if (id) {
      const source = found.find(({ grant }) => grant.id === id)?.source;
      if (!source)
        throw new ToolError(
          [
            `No grant ${JSON.stringify(id)} is in force. \`${command} grants\` lists those that are.`,
            ...problems,
          ].join('\n'),
        );
      const grant = await new Grants(writable(source)).revoke(id, { via: 'terminal', by: accountName() });
      print(call.flags.json ? jsonText(asJson(grant), 2) : `Revoked the grant for ${grant.covers}.`);
      return 0;
    }
    const rows = found.map(({ grant, origin }) => [
      grant.id,
      ...originCells(servers, origin),
      ...toRow(grant),
    ]);
    const json = found.map(({ grant, origin }) => ({ ...asJson(grant), ...origin }));
    const header = ['ID', ...originCells(servers), ...HEADER];
    const next = `End one with: ${command} grants revoke ID`;
    return printList(call, { json, header, rows, none: 'No grant is in force.', next }, problems);
  });
}
