import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expandHome, ToolError } from '@askfirst/core';
import { messageOf, type Values } from '@askfirst/core/runtime';
import { UsageError } from '../flags.ts';
import { clientNamed, type McpClient } from '../install/clients.ts';
import { checkoutOf, claudeHome, codexHome, type Place, place, projectFolders } from '../install/places.ts';
import { editPlace } from '../install/registered.ts';
import { readText } from '../install/rewrite.ts';
import { onLastingPath } from '../launcher.ts';
import { print, warn } from '../output.ts';
import { ClaudeSettings } from './claude-settings.ts';
import { trustHooks, withdrawTrust } from './codex-trust.ts';
import { type Hook, hooksIn, withHooks, withoutHooks } from './hook-file.ts';
import { FAILED, type HookClient, type HookOptions, hooksFor } from './hook-line.ts';

/** A file that is to hold the guard's hooks, with the options of those that it has. */
export interface HookPlan {
  readonly place: Place;
  readonly present: HookOptions | undefined;
}

function hookClientOf(client: McpClient): HookClient | undefined {
  return (['claude-code', 'codex'] as const).find((name) => clientNamed(name) === client);
}

function requireHookClient(client: McpClient): HookClient {
  const name = hookClientOf(client);
  if (name) return name;
  throw new UsageError(`--hooks is for claude-code and codex, and not for ${client.title}.`);
}

/** The files that can hold a client's hooks here. The first is where new ones go. */
function hookPlaces(client: McpClient, scope: unknown): Place[] {
  const inProject = (kind: Place['scope'], file: string, folders = projectFolders()): Place[] =>
    folders.map((folder) => place(kind, join(folder, file)));
  const top = checkoutOf(process.cwd()) ?? process.cwd();
  const all = {
    'claude-code': [
      place('user', join(claudeHome(), 'settings.json')),
      ...inProject('project', '.claude/settings.json'),
      ...inProject('local', '.claude/settings.local.json', [top, ...projectFolders()]),
    ],
    codex: [place('user', join(codexHome(), 'hooks.json')), ...inProject('project', '.codex/hooks.json')],
    none: [],
  }[hookClientOf(client) ?? 'none'].filter((one) => scope === undefined || one.scope === scope);
  return all.filter((one) => one === all.find(({ file }) => file === one.file));
}

const textOf = ({ file }: Place): string => readText(file).replace(/^\ufeff/, '');

function hooksAt(at: Place): Hook[] {
  try {
    return hooksIn(textOf(at));
  } catch (error) {
    throw new ToolError(`${at.file} was left untouched: ${messageOf(error)}.\nFix that and try again.`);
  }
}

function installed(client: McpClient, scope: unknown): HookPlan[] {
  // A broken file that has none of the guard's hooks must not stop the work on the others.
  return hookPlaces(client, scope)
    .filter(({ file }) => existsSync(file) && readFileSync(file).includes(FAILED))
    .map((place) => ({ place, present: hooksAt(place).find(({ options }) => options)?.options }))
    .filter(({ present }) => present);
}

function configFile(config: unknown): string | undefined {
  if (config === undefined) return undefined;
  const file = resolve(expandHome(String(config)));
  if (statSync(file, { throwIfNoEntry: false })?.isFile()) return file;
  throw new ToolError(
    `There is no file ${file} for the hooks' rules. Give --hooks --config one that exists.`,
  );
}

/** Where `wrap` is to write hooks. Those that are installed are kept up to date even without `--hooks`. */
export function hookPlans(client: McpClient, names: readonly string[], flags: Values): HookPlan[] {
  if (flags.config !== undefined && !flags.hooks) throw new UsageError('--config goes with --hooks.');
  if (!flags.hooks)
    return names.length === 0 && flags.hooks === undefined ? installed(client, flags.scope) : [];
  const name = requireHookClient(client);
  configFile(flags.config);
  const plans = installed(client, flags.scope);
  if (plans.length > 0) return plans;
  const [other] = installed(client, undefined);
  if (other)
    throw new ToolError(
      `The hooks are in ${other.place.file} already, and a second set would judge each call twice. To move them, first run \`askfirst unwrap ${name} --hooks\`.`,
    );
  return hookPlaces(client, flags.scope)
    .slice(0, 1)
    .map((place) => ({ place, present: undefined }));
}

/** Throws why the client will not run the hooks in a file, or sees to it that it does. Gives whether that took a change. */
async function activate(client: HookClient, at: Place, count: number): Promise<boolean> {
  try {
    JSON.parse(textOf(at));
  } catch {
    throw new ToolError('the client passes over a file that has comments or trailing commas');
  }
  if (client === 'claude-code') {
    const obstacle = new ClaudeSettings(process.cwd()).hookObstacle();
    if (obstacle) throw new ToolError(obstacle);
    return false;
  }
  const codex = onLastingPath('codex');
  if (!codex) {
    warn(
      'Codex will not run the hooks until you trust them. `codex` is not on the PATH, so do that under its /hooks.',
    );
    return false;
  }
  const isNews = await trustHooks(codex, at.file, count);
  if (isNews) print('Told Codex to trust these hooks, and no others.');
  return isNews;
}

/** Writes the hooks, and says what became of them. `autoIfNew` is the answer to the offer of `--auto`. */
export async function installHooks(
  client: McpClient,
  plans: readonly HookPlan[],
  guard: readonly string[],
  flags: Values,
  autoIfNew: boolean,
): Promise<{ code: number; written: boolean }> {
  let [code, written] = [0, false];
  for (const { place: at, present } of plans) {
    const name = requireHookClient(client);
    const hooks = hooksFor(name, guard, {
      config: configFile(flags.config ?? present?.config),
      auto: (flags.auto as boolean | undefined) ?? present?.auto ?? autoIfNew,
    });
    if (flags.print) {
      warn(`In ${at.file}:`);
      print(withHooks('', hooks).trimEnd());
      continue;
    }
    const changed = editPlace(at, (text) => withHooks(text, hooks));
    written ||= changed;
    print(
      changed
        ? `${present ? 'Updated' : 'Installed'} the hooks in ${at.file}.`
        : `Left the hooks in ${at.file} as they are.`,
    );
    try {
      if (changed || flags.hooks) written = (await activate(name, at, Object.keys(hooks).length)) || written;
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      warn(`The hooks in ${at.file} will not run: ${messageOf(error).replace(/\.$/, '')}.`);
      code = 1;
    }
  }
  return { code, written };
}

/** Takes the guard's hooks out of a client's files, and gives whether there were any. */
export function removeHooks(client: McpClient, flags: Values): boolean {
  if (flags.hooks) requireHookClient(client);
  const plans = installed(client, flags.scope);
  if (flags.hooks && plans.length === 0) print(`${client.title} has none of the guard's hooks here.`);
  for (const { place: at } of plans) {
    if (flags.print) {
      warn(`The hooks in ${at.file} would be removed.`);
      continue;
    }
    const before = hooksAt(at);
    editPlace(at, withoutHooks);
    print(`Removed the hooks from ${at.file}.`);
    if (hookClientOf(client) === 'codex') withdrawTrust(at.file, before, hooksAt(at));
  }
  return plans.length > 0;
}
