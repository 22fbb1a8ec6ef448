import { dirname, join } from 'node:path';
import { ToolError } from '@askfirst/core';
import { isRecord, messageOf, type Values } from '@askfirst/core/runtime';
import { merge, valueAt, without } from '../install/config-file.ts';
import { JSONC } from '../install/jsonc.ts';
import { CLAUDE_MANAGED, checkoutOf, claudeHome, filesIn, type Place, place } from '../install/places.ts';
import { editPlace } from '../install/registered.ts';
import { readText } from '../install/rewrite.ts';

const DENIED = 'deniedMcpServers';
const ALLOWED = 'allowedMcpServers';

/** What Claude Code knows a server by: its whole command line, or its URL. */
export type Target = readonly string[] | string;

/** The object in a JSON file, which is empty if there is no such file. */
export function readObject(file: string): Values {
  try {
    const value = JSONC.parse(readText(file).replace(/^\ufeff/, ''));
    return isRecord(value) ? value : {};
  } catch (error) {
    throw new ToolError(`${file} cannot be read: ${messageOf(error)}`);
  }
}

/** A `*` stands for anything, and a pattern with no path takes any. */
function fitsUrl(pattern: string, address: string): boolean {
  const url = URL.parse(address);
  const [, origin = '', path = '/*'] = /^((?:[^/]*\/\/)?[^/]*)(\/.*)?$/s.exec(pattern) ?? [];
  const fits = (glob: string, text: string): boolean =>
    new RegExp(`^${glob.split('*').map(RegExp.escape).join('.*')}$`).test(text);
  if (!url) return fits(pattern, address);
  const host = `${url.protocol}//${url.hostname.replace(/\.$/, '')}`;
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  return (
    [`${host}:${port}`, ...(url.port ? [] : [host])].some((text) => fits(origin.toLowerCase(), text)) &&
    [url.pathname, url.pathname + url.search].some((text) => fits(path, text))
  );
}

/** The settings that Claude Code has in a folder. */
export class ClaudeSettings {
  /** From the weakest. */
  readonly #files: readonly { readonly file: string; readonly values: Values }[];

  constructor(folder: string) {
    const files = [
      join(claudeHome(), 'settings.json'),
      join(folder, '.claude/settings.json'),
      join(checkoutOf(folder) ?? folder, '.claude/settings.local.json'),
      join(folder, '.claude/settings.local.json'),
      join(claudeHome(), 'remote-settings.json'),
      join(CLAUDE_MANAGED, 'managed-settings.json'),
      ...filesIn(join(CLAUDE_MANAGED, 'managed-settings.d'), '*.json'),
    ];
    this.#files = files.map((file) => {
      try {
        return { file, values: readObject(file) };
      } catch {
        // Claude Code passes over a file that it cannot read, too.
        return { file, values: {} };
      }
    });
  }

  isEnabled(plugin: string): boolean {
    return Boolean(
      this.#files
        .map(({ values }) => valueAt(values, ['enabledPlugins', plugin]))
        .findLast((on) => on !== undefined),
    );
  }

  /** The setting that keeps a user's hooks from running, if one does. */
  hookObstacle(): string | undefined {
    const switched = this.#files.findLast(({ values }) => values.disableAllHooks !== undefined);
    if (switched?.values.disableAllHooks) return `disableAllHooks is set in ${switched.file}`;
    const managed = this.#files.slice(4).find(({ values }) => values.allowManagedHooksOnly);
    return managed && `allowManagedHooksOnly is set in ${managed.file}`;
  }

  /** The setting that denies a server, if one does. */
  denial(name: string | undefined, target: Target): string | undefined {
    const denying = this.#files.find(({ values }) =>
      rulesIn(values, DENIED).some((rule) => (name && rule.serverName === name) || names(rule, target)),
    );
    return denying && `${DENIED} in ${denying.file}`;
  }

  /** The setting that keeps a server from starting, if one does. */
  obstacle(name: string, target: Target): string | undefined {
    const managedOnly = this.#files.some(({ values }) => values.allowManagedMcpServersOnly === true);
    const lists = this.#files
      .slice(managedOnly ? 4 : 0)
      .filter(({ values }) => Array.isArray(values[ALLOWED]));
    const rules = lists.flatMap(({ values }) => rulesIn(values, ALLOWED));
    // Once a list names commands or URLs, a name no longer admits a server of that kind.
    const exact = rules.filter(
      (rule) => (typeof target === 'string' ? 'serverUrl' : 'serverCommand') in rule,
    );
    const isAllowed =
      exact.length > 0
        ? exact.some((rule) => names(rule, target))
        : rules.some((rule) => rule.serverName === name);
    return (
      this.denial(name, target) ?? (lists[0] && !isAllowed ? `${ALLOWED} in ${lists[0].file}` : undefined)
    );
  }
}

function rulesIn(values: Values, key: string): Values[] {
  return [values[key]].flat().filter(isRecord);
}

function names({ serverUrl, serverCommand }: Values, target: Target): boolean {
  return typeof target === 'string'
    ? typeof serverUrl === 'string' && fitsUrl(serverUrl, target)
    : Bun.deepEquals(serverCommand, target);
}

/** The settings that apply wherever an entry does: the user's own in one repository, or else those for every folder. */
export function settingsBeside({ scope, file }: Place): Place {
  const folder = scope === 'local' ? process.cwd() : dirname(file);
  const project =
    scope === 'user' ? undefined : (checkoutOf(folder) ?? (scope === 'local' ? folder : undefined));
  return place(
    'user',
    project ? join(project, '.claude/settings.local.json') : join(claudeHome(), 'settings.json'),
  );
}

/** Adds servers to a file's denials by name, and takes others out. */
export function changeDenials(settings: Place, add: readonly string[], remove: readonly string[]): void {
  editPlace(settings, (text) => {
    const before = [valueAt(JSONC.parse(text), [DENIED]) ?? []].flat();
    const isAmong = (servers: readonly string[], rule: unknown): boolean =>
      servers.some((serverName) => Bun.deepEquals(rule, { serverName }));
    const rules = [
      ...before.filter((rule) => !isAmong([...add, ...remove], rule)),
      ...add.map((serverName) => ({ serverName })),
    ];
    if (rules.length > 0) return merge(JSONC, text, [DENIED], rules);
    return before.length > 0 ? without(JSONC, text, [DENIED]) : text;
  });
}
