import { type CliCommand, JSON_FLAG } from './command.ts';

const approvals = (): Promise<typeof import('./approvals.ts')> => import('./approvals.ts');

/** The commands for waiting plans and the audit trail. */
export const APPROVAL_COMMANDS: Readonly<Record<string, CliCommand>> = {
  approvals: {
    usage: '',
    description: 'List the plans that wait for approval',
    flags: {
      ...JSON_FLAG,
      serve: { type: 'boolean', description: 'Serve the approval pages on loopback, until Ctrl-C' },
      port: { type: 'integer', description: 'The port for --serve, if not any free one' },
    },
    run: async (call) =>
      call.flags.serve || call.flags.port !== undefined
        ? (await import('./approval-pages.ts')).servePages(call)
        : (await approvals()).listWaiting(call),
  },
  approver: {
    usage: 'add|bind|code|remove|list [NAME] [CALLER...]',
    description: 'Manage the people who may approve in a browser',
    run: async (call) => (await import('./approver.ts')).approver(call),
  },
  approve: {
    usage: '[ID]',
    description: 'Show a waiting plan in full, and ask whether it may run',
    flags: {
      all: { type: 'boolean', description: "Show a session's waiting plans, and take one decision for them" },
    },
    run: async (call) =>
      call.flags.all
        ? (await import('./approve-all.ts')).approveAll(call)
        : (await approvals()).approve(call),
  },
  reject: {
    usage: 'ID',
    description: 'End a waiting plan',
    flags: { reason: { type: 'string', description: 'Why, for the audit trail' } },
    run: async (call) => (await approvals()).reject(call),
  },
  audit: {
    usage: '[verify|prune]',
    description: 'Show the audit trail, check its chain, or remove its oldest lines',
    flags: {
      json: { type: 'boolean', description: 'Print JSON lines, with every field in full' },
      last: { type: 'integer', description: 'Only the newest N lines' },
      since: {
        type: 'string',
        description: 'Only lines from this date or UTC time on, or no older than 2h, 7d and so on',
      },
      user: { type: 'string', description: 'Only lines in which this user called or decided' },
      tool: { type: 'string', description: 'Only lines of this tool' },
      plan: { type: 'string', description: 'Only lines of this plan' },
      head: {
        type: 'string',
        description: 'For verify: a head from an earlier check, which the trail must still hold',
      },
      before: {
        type: 'string',
        description: 'For prune: remove the lines from before this date, time or age',
      },
      reason: { type: 'string', description: 'For prune: why, for the audit trail' },
    },
    run: async (call) => (await import('./audit.ts')).audit(call),
  },
};

/** `grants`. Few servers offer any, so one may use the name for a command of its own. */
export const GRANTS_COMMAND: CliCommand = {
  usage: '[revoke] [ID]',
  description: 'List the decisions that are remembered, or end one',
  flags: JSON_FLAG,
  run: async (call) => (await import('./grants.ts')).grants(call),
};

/** `undo`. A server with undoing of its own may use the name too. */
export const UNDO_COMMAND: CliCommand = {
  usage: '[ID...]',
  description: 'Take back changes, newest first, and by default the latest',
  flags: {
    session: {
      type: 'boolean',
      description: 'Take back every change of the latest session, or of the session of ID',
    },
    list: { type: 'boolean', description: 'List the changes that are kept, with their IDs' },
    yes: { type: 'boolean', description: 'Do not ask first' },
    ...JSON_FLAG,
  },
  run: async (call) => (await import('./undo.ts')).undo(call),
};
