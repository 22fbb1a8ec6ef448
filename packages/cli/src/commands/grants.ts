import { accountName, type Grant, Grants, timeLeft } from '@askfirst/core/runtime';
import { UsageError } from '../flags.ts';
import { jsonText, print, table } from '../output.ts';
import { type CommandCall, withState } from './command.ts';

const HEADER = ['ID', 'USER', 'SESSION', 'GRANTED BY', 'ENDS WITHIN', 'ALLOWS'];

function asJson({ id, user, session, tool, reach, covers, plan, approver, ...grant }: Grant): object {
  const [created, expires] = [grant.createdAt, grant.expiresAt].map((time) => new Date(time).toISOString());
  return { id, user, session, tool, remember: reach, covers, plan, approver, created, expires };
}

function toRow(grant: Grant): string[] {
  return [grant.id, grant.user, grant.session.slice(0, 8), grant.approver, timeLeft(grant), grant.covers];
}

/** `SERVER grants`, and `SERVER grants revoke ID` */
export function grants(call: CommandCall): Promise<number> {
  const [verb, id] = call.words;
  const revoking = `${call.settings.launcher ?? call.server.name} grants revoke ID`;
  if (verb !== undefined && (verb !== 'revoke' || !id))
    throw new UsageError(`To end a grant, run: ${revoking}`);
  return withState(call, async ({ services }) => {
    const stored = new Grants(services);
    if (id) {
      const grant = await stored.revoke(id, { via: 'terminal', by: accountName() });
      print(call.flags.json ? jsonText(asJson(grant), 2) : `Revoked the grant for ${grant.covers}.`);
      return 0;
    }
    const all = await stored.list();
    if (call.flags.json) print(jsonText(all.map(asJson), 2));
    else if (all.length === 0) print('No grant is in force.');
    else print(`${table([HEADER, ...all.map(toRow)])}\n\nEnd one with: ${revoking}`);
    return 0;
  });
}
