import { keptByName } from './by-name.ts';

/** What an argument can mean. */
export const ROLES = [
  'read',
  'write',
  'move',
  'delete',
  'folder',
  'repository',
  'workdir',
  'destination',
  'sql',
  'command',
] as const;
export type Role = (typeof ROLES)[number];

/** The roles of a path that a call changes. */
export const CHANGING: readonly Role[] = ['write', 'move', 'delete', 'folder', 'repository'];

/** One value of a call, with its meaning. A relative path is there once for each file that it may mean. */
export interface Use {
  readonly role: Role;
  readonly argument: string;
  readonly value: string;
}

/** How far a call reaches. */
export interface Reach {
  /** `read` changes nothing, `files` changes only the paths in `uses`, and `write` may change anything. */
  readonly kind: 'read' | 'files' | 'write';
  readonly uses: readonly Use[];
}

/** The lists that a rule's condition can name, and the roles that each gathers. */
export const ROLE_LISTS: Readonly<Record<string, readonly Role[]>> = {
  reads: ['read', 'move'],
  writes: CHANGING,
  deletes: ['delete', 'move', 'folder'],
  destinations: ['destination'],
  sql: ['sql'],
  commands: ['command'],
};

export function valuesOf(uses: readonly Use[], roles: readonly Role[]): string[] {
  if (uses.length === 0) return [];
  return [...new Set(uses.filter(({ role }) => roles.includes(role)).map(({ value }) => value))];
}

const FILE_TO_WRITE =
  /^(filename|(out|output|save|export|download|dump|write|dest|destination)(to|as|(to)?(file)?(path|file|filename|dir|dirpath|directory|folder)))$/;
const PATH = /(path|file|dir|directory|folder)s?$|^(source|src|dest|destination|target)$/;

/** In a read, these say what to look for. */
const RECIPIENT =
  /(email(address(es)?)?|recipient|receiver|payee|participant|attendee|invitee|assignee|reviewer|phone(number)?|iban|webhook|endpoint)s?$|^(user|member|channel|owner|domain)(name|id)?s?$/;

function roleByName(argument: string, isRead: boolean): Role | undefined {
  const name = argument.toLowerCase().replace(/[-_]/g, '');
  if (FILE_TO_WRITE.test(name)) return 'write';
  if (PATH.test(name)) return isRead ? 'read' : 'write';
  if (/(url|uri)s?$|^(host|hostname|recipients?|to|cc|bcc)$/.test(name)) return 'destination';
  if (!isRead && RECIPIENT.test(name)) return 'destination';
  if (name === 'sql') return 'sql';
  return /^(command|cmd|script)$/.test(name) ? 'command' : undefined;
}

const roleInRead = keptByName((argument) => roleByName(argument, true));
const roleInWrite = keptByName((argument) => roleByName(argument, false));

/** The role that an argument's name suggests, for one that no profile knows. */
export function guessRole(argument: string, isRead: boolean): Role | undefined {
  return (isRead ? roleInRead : roleInWrite)(argument);
}

/** Whether an argument's name says that it is a file to write, whatever the tool's hint says. */
export function namesFileToWrite(argument: string): boolean {
  return guessRole(argument, true) === 'write';
}
