import { existsSync } from 'node:fs';
import { formatCount, type ServerDefinition, ToolError } from '@askfirst/core';
import { messageOf, type Values } from '@askfirst/core/runtime';
import { clientNamed, type McpClient, placesOf } from '../install/clients.ts';
import { servingFlags } from '../install/install.ts';
import { describePlace } from '../install/places.ts';
import { findRegistered, type Launch, launchOf, merged } from '../install/registered.ts';
import { needsOf } from '../install/variables.ts';
import { BUN_FLAGS } from '../launcher.ts';
import { print } from '../output.ts';
import { guardLineOf } from '../wrap/guard-line.ts';
import { hasGuardedUrl } from '../wrap/remote-entry.ts';
import { envFileVariables, readsEnvFiles, withoutEnvFiles } from './env-files.ts';
import { type Setting, settingOf } from './setting.ts';
import { trialStart } from './trial-start.ts';

interface Findings {
  readonly problems: string[];
  readonly notes: string[];
}

/** Why a command cannot even be run. */
function whyUnrunnable({ command, args = [] }: Launch, { env, cwd }: Setting): string | undefined {
  if (!existsSync(cwd)) return `Its working directory, ${cwd}, does not exist.`;
  if (!Bun.which(command, { PATH: env.PATH ?? '', cwd })) {
    return command.includes('/')
      ? `There is no program at ${command}.`
      : `There is no program ${JSON.stringify(command)} on the PATH that it gets. Give its full path.`;
  }
  const script = args[args.indexOf(BUN_FLAGS.at(-1) ?? '') + 1];
  const isGone = args.includes(BUN_FLAGS.at(-1) ?? '') && script?.startsWith('/') && !existsSync(script);
  return isGone ? `${script} is gone. Run \`install\` or \`wrap\` again.` : undefined;
}

/** A sentence for each wanted variable that is in this folder's `.env`, and that the entry goes without. */
function unreadVariables(client: McpClient, setting: Setting, isWanted: (name: string) => boolean): string[] {
  const fix =
    client.references === 'none'
      ? 'Add it to the entry\'s "env".'
      : `Export it where ${client.title} is started, or add it to the entry's "env".`;
  return [...(readsEnvFiles(setting) ? [] : envFileVariables())]
    .filter(([name]) => !setting.env[name] && isWanted(name))
    .map(([name, file]) => `${name} is set in ${file}, which the entry does not read. ${fix}`);
}

/** What only the server itself can tell about its entry. */
async function ownProblems(server: ServerDefinition, client: McpClient, setting: Setting): Promise<string[]> {
  const line = guardLineOf(setting);
  const args = (line && server.name !== 'askfirst-guard' ? line.upstream?.args : setting.args) ?? [];
  const firstFlag = args.findIndex((word) => word.startsWith('--') && !BUN_FLAGS.includes(word));
  const flags = servingFlags(server, firstFlag < 0 ? [] : args.slice(firstFlag));
  const lacking = (await needsOf(server, flags)).all.filter((name) => !setting.env[name]);
  const lost = withoutEnvFiles(() => lacking.filter((name) => process.env[name]));
  const fix = client.references === 'none' ? 'Add it to the entry\'s "env".' : 'Run `install` again.';
  const problems = lost.map((name) => `${name} is set in this shell, but would not reach the server. ${fix}`);
  problems.push(
    ...unreadVariables(client, setting, (name) => lacking.includes(name) && !lost.includes(name)),
  );
  if (!flags.store && !line && (setting.env.XDG_STATE_HOME || '') !== (process.env.XDG_STATE_HOME || '')) {
    problems.push(
      "Its XDG_STATE_HOME is not this shell's, so `approve` here would not see its plans. Run `install` again.",
    );
  }
  return problems;
}

async function examine(
  client: McpClient,
  name: string,
  entry: Values,
  server?: ServerDefinition,
): Promise<Findings> {
  const launch = launchOf(entry);
  if (typeof launch === 'string') throw new ToolError(launch);
  const setting = withoutEnvFiles(() => settingOf(client, entry, launch));
  const { problems, notes }: Findings = { problems: [], notes: [] };
  if (entry.enabled === false || entry.disabled === true) problems.push('Its entry is switched off.');
  const asked = setting.unknown.filter((reference) => /^\$\{(input|command|config):/.test(reference));
  if (asked.length > 0)
    return {
      problems: [`It could not be tried: only ${client.title} can fill in ${asked.join(', ')}.`],
      notes,
    };
  for (const reference of setting.unknown) notes.push(`${reference} has no value in this shell.`);
  const upstream = guardLineOf(setting)?.upstream;
  const unrunnable = whyUnrunnable(setting, setting) ?? (upstream && whyUnrunnable(upstream, setting));
  if (unrunnable) return { problems: [...problems, unrunnable], notes };
  if (
    client.desktop &&
    !(upstream ?? setting).command.includes('/') &&
    !(entry.env as Values | undefined)?.PATH
  )
    notes.push(
      `Its program is found on this shell's PATH, which ${client.title} may lack if a desktop starts it.`,
    );

  const seconds =
    typeof entry.startup_timeout_sec === 'number' ? entry.startup_timeout_sec : client.startSeconds;
  const { command, args, env, cwd } = setting;
  const trial = await trialStart({ command, args, env, cwd }, seconds);
  const said = trial.stderr && ` It said:\n${trial.stderr.replace(/^/gm, '    ')}`;
  // Without the server at hand, its variables are known only by its name and by its complaints.
  const prefix = `${name.replace(/\W/g, '_').toUpperCase()}_`;
  const seemsWanted = (variable: string): boolean =>
    variable.startsWith(prefix) || trial.stderr.split(/\W+/).includes(variable);
  if (!server) notes.push(...unreadVariables(client, setting, seemsWanted));
  if ('failure' in trial) {
    // Flags that the server refuses are reported in its own words already.
    const causes = server ? await ownProblems(server, client, setting).catch(() => []) : [];
    return { problems: [...problems, trial.failure + said], notes: [...causes, ...notes] };
  }
  notes.unshift(`It started in ${trial.milliseconds} ms, and offers ${formatCount(trial.tools, 'tool')}.`);
  if ((upstream || hasGuardedUrl(entry)) && trial.tools === 0)
    problems.push(`The guard started, but has no tools from the server behind it.${said}`);
  if (!server) return { problems, notes };
  if (!upstream && trial.version !== server.version)
    notes.push(
      `It is version ${trial.version}, and this is ${server.version}. \`install\` brings it up to date.`,
    );
  if (!client.hasForms)
    notes.push(`${client.title} cannot show forms, so a destructive call waits for \`approve\`.`);
  return { problems: [...problems, ...(await ownProblems(server, client, setting))], notes };
}

/** `askfirst doctor CLIENT [NAME...]`, or with a `server`, `SERVER doctor CLIENT`. */
export async function doctor(
  [clientName, ...names]: readonly string[],
  flags: Values,
  server?: ServerDefinition,
): Promise<number> {
  const client = clientNamed(clientName);
  let code = 0;
  const found = findRegistered(client, placesOf(client, flags.scope), server ? [server.name] : names);
  for (const { name, place, entry: own, overrides } of found) {
    const entry = merged([...overrides, own]);
    const title = `${name} in ${describePlace(place)}`;
    if (entry.url !== undefined) {
      print(`${title}: not tried\n  It is a remote server. Try it with \`askfirst list --url URL\`.`);
      continue;
    }
    const { problems, notes } = await examine(client, name, entry, server).catch(
      (error: unknown): Findings => {
        if (!(error instanceof ToolError)) throw error;
        return { problems: [`It could not be checked: ${messageOf(error).replace(/\.$/, '')}.`], notes: [] };
      },
    );
    if (found.some((other) => other.name === name && other.place !== place))
      notes.push(`Another scope has a server of this name too, and ${client.title} may use that one.`);
    const verdict = problems.length > 0 ? formatCount(problems.length, 'problem') : 'works';
    print([`${title}: ${verdict}`, ...problems, ...notes].join('\n  '));
    if (problems.length > 0) code = 1;
  }
  return code;
}
