import { ToolError } from '@askfirst/core';
import { CODE_MS, foldName, passphraseProblem, type ServerState } from '@askfirst/core/runtime';
import * as clack from '@clack/prompts';
import { checkWords, UsageError } from '../flags.ts';
import { atTerminal, print, table, warn } from '../output.ts';
import { type CommandCall, withState } from './command.ts';

function askHidden(message: string, problemWith: (typed: string) => string | undefined): Promise<unknown> {
  return clack.password({
    message,
    output: process.stderr,
    clearOnError: true,
    validate: (typed) => problemWith(typed ?? ''),
  });
}

/** Asks at the terminal for a new approver's passphrase, and stores its hash. False if the person cancels. */
export async function addApprover({ approvers, host }: ServerState, name: string): Promise<boolean> {
  if (!atTerminal()) {
    throw new ToolError(
      'Adding an approver needs a terminal, so that a person chooses the passphrase. Run this command in one.',
    );
  }
  await approvers.checkNew(name);
  const passphrase = await askHidden(`Passphrase for ${name}`, passphraseProblem);
  if (typeof passphrase !== 'string') return false;
  const repeated = await askHidden('The same again', (typed) =>
    typed === passphrase ? undefined : 'That differs from the first. Try again, or press Esc to start over.',
  );
  if (repeated !== passphrase) return false;
  await approvers.add(name, passphrase);
  await host.audit({ tool: 'approver', outcome: 'added', summary: `${name} may approve in a browser.` });
  print(`${name} can now approve in a browser. The result for a waiting plan gives its link.`);
  return true;
}

async function noSuchApprover({ approvers }: ServerState, name: string): Promise<ToolError> {
  const known = (await approvers.names()).join(', ') || 'none';
  return new ToolError(`${JSON.stringify(name)} is no approver. Approvers: ${known}.`);
}

async function removeApprover(state: ServerState, name: string): Promise<void> {
  const hadPassphrase = await hasPassphrase(state, name);
  if (!(await state.approvers.remove(name))) throw await noSuchApprover(state, name);
  const summary = hadPassphrase
    ? `${name} may no longer approve.`
    : `${name} is no longer bound to a caller.`;
  await state.host.audit({ tool: 'approver', outcome: 'removed', summary });
  print(hadPassphrase ? `${name} is signed out, and can no longer approve.` : summary);
}

async function hasPassphrase({ approvers }: ServerState, name: string): Promise<boolean> {
  return (await approvers.names()).some((known) => foldName(known) === foldName(name));
}

async function bindApprover(state: ServerState, name: string, callers: string[]): Promise<void> {
  await state.approvers.bind(name, callers);
  const summary = `${name} calls as ${callers.join(' and ')}, and can be the second person for anyone else.`;
  await state.host.audit({ tool: 'approver', outcome: 'bound', summary });
  print(summary);
  if (!(await hasPassphrase(state, name)))
    warn(
      `${name} has no passphrase here, so this counts for whoever signs in through the issuer as ${name}.`,
    );
  // A misspelt caller would let the approver pass as someone else.
  const sql = await state.services.store.open();
  for (const caller of callers) {
    const lines = await sql`SELECT 1 FROM askfirst_audit WHERE caller = ${caller} LIMIT 1`;
    if (lines.length === 0)
      warn(`The audit trail has no call by ${caller}. Check that their token names them just so.`);
  }
}

async function printCode(state: ServerState, name: string): Promise<void> {
  const code = await state.approvers.newCode(name);
  if (!code) throw await noSuchApprover(state, name);
  print(code);
  warn(`${name} can sign in once with this code and their passphrase, within ${CODE_MS / 60_000} minutes.`);
}

async function listApprovers({ approvers }: ServerState, title: string): Promise<void> {
  const rows = new Map((await approvers.names()).map((name) => [foldName(name), [name]]));
  for (const { name, callers } of await approvers.bindings()) {
    const [shown = `${name} (through the issuer)`] = rows.get(foldName(name)) ?? [];
    rows.set(foldName(name), [shown, `calls as ${callers.join(', ')}`]);
  }
  print(table([...rows.values()]).trimEnd() || `None yet. Add one with: ${title} add NAME`);
}

const USAGES: Record<string, string> = {
  add: 'NAME',
  bind: 'NAME CALLER...',
  code: 'NAME',
  remove: 'NAME',
  list: '',
};

/** `SERVER approver add|bind|code|remove|list` */
export function approver(call: CommandCall): Promise<number> {
  const [action = '', ...words] = call.words;
  const title = `${call.server.name} approver`;
  if (!Object.hasOwn(USAGES, action))
    throw new UsageError(
      `Usage: ${title} ${Object.entries(USAGES)
        .map((usage) => usage.join(' ').trim())
        .join(' | ')}`,
    );
  checkWords(words, USAGES[action] ?? '', `${title} ${action}`);
  const [name = '', ...callers] = words;
  return withState(call, async (state) => {
    if (action === 'add') return (await addApprover(state, name)) ? 0 : 1;
    if (action === 'bind') await bindApprover(state, name, callers);
    else if (action === 'code') await printCode(state, name);
    else if (action === 'remove') await removeApprover(state, name);
    else await listApprovers(state, title);
    return 0;
  });
}
