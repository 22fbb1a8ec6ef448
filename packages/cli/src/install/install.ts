import { ToolError } from '@askfirst/core';
import { accountName, messageOf, type Values } from '@askfirst/core/runtime';
import type { CommandCall } from '../commands/command.ts';
import { checkWords, parseFlags, UsageError } from '../flags.ts';
import { BUN_FLAGS, launcherFor, shellLine } from '../launcher.ts';
import { atTerminal, print, warn } from '../output.ts';
import { flagsOf, trailingOption } from '../server-flags.ts';
import { guarded, guardLineOf, isKeyNote, noting } from '../wrap/guard-line.ts';
import { clientNamed, type McpClient, placesOf } from './clients.ts';
import { entriesIn, withEntry, without } from './config-file.ts';
import { entryFor, relativeWords, spellFlags } from './entry.ts';
import { INSTALL_FLAGS } from './flags.ts';
import { describePlace } from './places.ts';
import { editPlace, type Launch, launchOf, listPlaces, registeredIn } from './registered.ts';
import { checkNoSecrets, needsOf, passingOn } from './variables.ts';

/** A server's flags, from the words that follow its name in a command that should serve stdio. */
export function servingFlags(server: CommandCall['server'], argv: readonly string[]): Values {
  const { own, common } = flagsOf(server);
  const trailing = trailingOption(server);
  const dashes = trailing && argv.includes('--') ? argv.indexOf('--') : argv.length;
  const { values, words: stray } = parseFlags(argv.slice(0, dashes), { ...own, ...common });
  const unfit = stray[0] ?? ['help', 'version', 'http'].find((name) => name in values)?.replace(/^/, '--');
  if (unfit !== undefined) {
    const advice = trailing && stray[0] ? 'Put another "--" before it' : 'Leave it out';
    throw new UsageError(`With ${JSON.stringify(unfit)} the server would not serve stdio. ${advice}.`);
  }
  return trailing && dashes < argv.length ? { ...values, [trailing]: argv.slice(dashes + 1) } : values;
}

async function offerBrowserApproval(call: CommandCall, client: McpClient, flags: Values): Promise<number> {
  // The installed server's plans are in the store that its own flags name.
  const launcher = launcherFor(call.server.name, flags.store as string | undefined) ?? call.server.name;
  const command = ['approver', 'add', accountName()];
  print(
    `\n${client.title} cannot show forms, so a destructive call waits until you approve it:\n` +
      `in a terminal with \`${launcher} approve ID\`, or in your browser.`,
  );
  if (atTerminal()) {
    const { drawYesOrNo } = await import('../client/draw.ts');
    if ((await drawYesOrNo('Set up browser approval now?')).action === 'accept') {
      const argv = [process.execPath, ...BUN_FLAGS, Bun.main, ...spellFlags(flags, false), ...command];
      return Bun.spawn(argv, { stdio: ['inherit', 'inherit', 'inherit'] }).exited;
    }
  }
  print(`To set up browser approval, run: ${launcher} ${shellLine(...command)}`);
  return 0;
}

/** A guard that `wrap` put in front of the entry stays in front of it. */
function behindAnyGuard(name: string, launch: Launch, present: Values, variables: readonly string[]): Launch {
  const before = launchOf(present);
  const line = typeof before === 'string' ? undefined : guardLineOf(before);
  if (!line?.upstream || guardLineOf(launch)) return launch;
  return guarded(
    noting(
      line.guard,
      line.added.filter((note) => !isKeyNote(note)),
    ),
    name,
    variables,
    launch,
    line.flags,
  );
}

/** `SERVER install CLIENT [--scope SCOPE] [--print] [-- server flags]` */
export async function install(call: CommandCall): Promise<number> {
  const { server, words } = call;
  const { name } = server;
  const dashes = words.includes('--') ? words.indexOf('--') : words.length;
  const ownWords = words.slice(0, dashes);
  const misplaced = ownWords.find((word) => /^--(?!(print|scope)(=|$))/.test(word));
  if (misplaced)
    throw new UsageError(`Put the server's flags after "--": ${name} install CLIENT -- ${misplaced}`);
  const own = parseFlags(ownWords, INSTALL_FLAGS);
  const client = clientNamed(own.words[0]);
  checkWords(own.words, 'CLIENT', `${name} install`);
  const [place] = placesOf(client, own.values.scope);
  // Dropping the `--read-only` of `SERVER --read-only install` would install more than was asked for.
  const beforeCommand = process.argv.slice(2, -words.length - 1);
  // The flags are checked now, because a client buries a server's complaint about them in a log.
  const flags = servingFlags(server, [...beforeCommand, ...words.slice(dashes + 1)]);
  checkNoSecrets(server, flags);
  const needs = await needsOf(server, flags);
  // A file that is missing may be there by the time the server starts, but its flags will be the same.
  if (needs.failure instanceof ToolError && needs.failure.outcome?.status === 'invalid_arguments')
    throw new UsageError(
      `${needs.failure.message}\nWith install, these go after a "--" of its own: ${name} install CLIENT -- …`,
    );
  if (needs.failure) warn(`${name} could not tell which variables it needs: ${messageOf(needs.failure)}`);
  const entry = entryFor(client, place, flagsOf(server).own, flags);

  let unset: string[] = [];
  function edit(text: string): string {
    const present = (entriesIn(client.format, text, place.section)[name] ?? {}) as Values;
    const { keys, left } = passingOn(client, needs, present);
    unset = left;
    const env = { ...(entry.env as Values), ...(keys.env as Values) };
    const { command, args } = behindAnyGuard(name, entry, present, [...Object.keys(env), ...needs.all]);
    const whole = { ...entry, command, args, ...keys, ...(keys.env !== undefined && { env }) };
    return withEntry(client.format, text, place.section, name, whole);
  }
  const where = describePlace(place);
  if (own.values.print) print(edit('').trimEnd());
  else if (editPlace(place, edit, ', or add the entry yourself: --print shows it'))
    print(`Registered ${name} in ${where}.\n${client.nextStep}`);
  else print(`${name} is already in ${where}.`);

  const say = own.values.print ? warn : print;
  const relative = relativeWords(client, place, flags[trailingOption(server) ?? '']);
  if (relative.length > 0)
    say(`${client.title} may start it in another folder. Give the full path of ${shellLine(...relative)}.`);
  if (unset.length > 0) {
    say(
      `${name} reads ${unset.join(', ')}, and ${client.title} passes on none of your variables.\n` +
        'Add those that you need to the entry\'s "env". Their values are never written for you.',
    );
  } else if (needs.inUse.length > 0)
    say(`${name} reads ${needs.inUse.join(', ')} from the environment that ${client.title} is started in.`);
  return own.values.print || client.hasForms || flags.readOnly || flags.unattended
    ? 0
    : offerBrowserApproval(call, client, flags);
}

/** `SERVER uninstall CLIENT [--scope SCOPE]` */
export function uninstall({ server: { name }, words, flags }: CommandCall): number {
  const client = clientNamed(words[0]);
  const places = placesOf(client, flags.scope);
  const found = places
    .flatMap((place) => registeredIn(client, place))
    .filter((server) => server.name === name);
  for (const { place, entry } of found) {
    const where = describePlace(place);
    if (entry.url !== undefined) {
      warn(`The ${name} in ${where} is a remote server, which \`install\` did not add. It was left there.`);
      continue;
    }
    editPlace(place, (text) => without(client.format, text, [...place.section, name]));
    print(`Removed ${name} from ${where}. Its plans, audit trail and other state are kept.`);
  }
  if (found.length === 0) print(`${name} is not in ${listPlaces(places)}.`);
  return found.some(({ entry }) => entry.url !== undefined) ? 1 : 0;
}
