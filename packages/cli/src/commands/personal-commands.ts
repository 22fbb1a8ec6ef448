import type { FlagSchemas } from '../flags.ts';
import { APPROVAL_COMMANDS, GRANTS_COMMAND, UNDO_COMMAND } from './approval-commands.ts';
import { type CliCommand, JSON_FLAG } from './command.ts';

const SERVER_FLAG: FlagSchemas = { server: { type: 'string', description: 'Only this server' } };

function forAll(
  command: CliCommand | undefined,
  description: string,
  changes: Partial<CliCommand> = {},
): CliCommand {
  const changed = { ...(command as CliCommand), description, ...changes };
  return { ...changed, flags: { ...changed.flags, ...SERVER_FLAG } };
}

const { approvals, approve, reject, audit, approver } = APPROVAL_COMMANDS;
const { before: _before, reason: _reason, ...readingFlags } = audit?.flags ?? {};

/** The commands of `askfirst` that work on all of a user's local servers. */
export const PERSONAL_COMMANDS: Readonly<Record<string, CliCommand>> = {
  inbox: {
    usage: '',
    description: 'Serve one inbox and one history for all your servers, on loopback',
    flags: { port: { type: 'integer', description: 'Move it to this port' } },
    run: async (call) => (await import('./inbox.ts')).inbox(call),
  },
  approvals: forAll(approvals, 'List the plans that wait, in all your servers', { flags: JSON_FLAG }),
  approve: forAll(approve, 'Show a waiting plan, or with --all several, and ask whether to approve'),
  reject: forAll(reject, 'End a waiting plan'),
  audit: forAll(audit, "Show all your servers' audit trails as one, or check them", {
    usage: '[verify]',
    flags: readingFlags,
  }),
  grants: forAll(GRANTS_COMMAND, 'List the decisions that are remembered, or end one'),
  undo: forAll(UNDO_COMMAND, 'Take back a change of any of your servers, by default the latest', {
    run: async (call) => (await import('./undo-any.ts')).undoAny(call),
  }),
  approver: {
    ...(approver as CliCommand),
    usage: 'add|code|remove|list [NAME]',
    description: 'Manage who may sign in to the inbox',
  },
};
