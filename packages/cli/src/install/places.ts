import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expandHome } from '@askfirst/core';
import { isRecord } from '@askfirst/core/runtime';
import { type ConfigFormat, valueAt } from './config-file.ts';
import { JSONC } from './jsonc.ts';
import { readText } from './rewrite.ts';
import { TOML } from './toml.ts';

/** One list of servers in one of a client's files. */
export interface Place {
  readonly scope: 'user' | 'project' | 'local';
  readonly file: string;
  /** The keys that lead to the servers. */
  readonly section: readonly string[];
  /** The places whose entries its own override key by key, from the weakest. */
  readonly over?: readonly Place[];
}

export function place(scope: Place['scope'], file: string, ...section: string[]): Place {
  return { scope, file: resolve(file), section };
}

export function isSamePlace(one: Place, other: Place): boolean {
  return one.file === other.file && Bun.deepEquals(one.section, other.section);
}

/** A place, for a message. */
export function describePlace({ file, scope, section }: Place): string {
  return scope === 'local' && section.length > 0 ? `${file} (local scope of ${section[1]})` : file;
}

/** A folder and those above it, from the nearest. */
function upFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...upFrom(dirname(folder))];
}

/** The top of the git checkout that a folder is in. */
export function checkoutOf(folder: string): string | undefined {
  return upFrom(folder).find((above) => existsSync(join(above, '.git')));
}

/** The folders that may be the project's, from the working directory up to the top of its checkout, if it has one. */
export function projectFolders(start: string = process.cwd()): string[] {
  const folders = upFrom(start);
  return folders.slice(0, folders.indexOf(checkoutOf(start) ?? '/') + 1);
}

/** A project's file in the working directory, where `install` would make it, and wherever else it exists. */
export function inProject(
  file: string,
  section: string,
  folders: readonly string[] = projectFolders(),
): Place[] {
  return folders
    .filter((folder) => folder === process.cwd() || existsSync(join(folder, file)))
    .map((folder) => place('project', join(folder, file), section));
}

/** The files under a folder that a glob matches. */
export function filesIn(folder: string, glob: string): string[] {
  return existsSync(folder)
    ? [...new Bun.Glob(glob).scanSync({ cwd: folder, absolute: true, dot: true })].sort()
    : [];
}

/** The projects that a client's own file lists. If it does not parse, reading its servers says so. */
function projectsIn(format: ConfigFormat, file: string): string[] {
  try {
    const projects = valueAt(format.parse(readText(file).replace(/^\ufeff/, '')), ['projects']);
    return Object.keys(isRecord(projects) ? projects : {}).filter((folder) => existsSync(folder));
  } catch {
    return [];
  }
}

export function claudeHome(): string {
  return process.env.CLAUDE_CONFIG_DIR || expandHome('~/.claude');
}

/** Where an organisation keeps its settings for Claude Code. */
export const CLAUDE_MANAGED =
  process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

const claudeFile = (): string => join(process.env.CLAUDE_CONFIG_DIR || expandHome('~'), '.claude.json');

/** Claude Code files a folder's local servers under the top of its git repository, which its worktrees share. */
function repositoryRoot(): string {
  const checkout = checkoutOf(process.cwd());
  if (!checkout) return process.cwd();
  const git = join(checkout, '.git');
  const pointer = statSync(git).isFile() ? readFileSync(git, 'utf8') : '';
  return resolve(checkout, /^gitdir: (.*)\/\.git\/worktrees\//.exec(pointer)?.[1] ?? '.');
}

/** Claude Code reads `.mcp.json` in every folder above, past the top of a repository too. */
export function claudePlaces(): Place[] {
  return [
    ...inProject('.mcp.json', 'mcpServers', upFrom(process.cwd())),
    place('user', claudeFile(), 'mcpServers'),
    place('local', claudeFile(), 'projects', repositoryRoot(), 'mcpServers'),
  ];
}

export function claudePlacesElsewhere(): Place[] {
  return [
    place('user', join(CLAUDE_MANAGED, 'managed-mcp.json'), 'mcpServers'),
    ...projectsIn(JSONC, claudeFile()).flatMap((folder) => [
      ...inProject('.mcp.json', 'mcpServers', upFrom(folder)),
      place('local', claudeFile(), 'projects', folder, 'mcpServers'),
    ]),
  ];
}

export function codexHome(): string {
  return process.env.CODEX_HOME || expandHome('~/.codex');
}

const CODEX_PROJECT_FILE = '.codex/config.toml';
export const codexUser = (): Place => place('user', join(codexHome(), 'config.toml'), 'mcp_servers');

/** Codex lays a folder's file over those above it in the same checkout, and those over the user's. */
function codexLayer(layer: Place): Place {
  const folder = dirname(dirname(layer.file));
  const above = checkoutOf(folder) ? projectFolders(folder).slice(1).reverse() : [];
  const over = inProject(CODEX_PROJECT_FILE, 'mcp_servers', above).filter(
    (one) => !isSamePlace(one, codexUser()),
  );
  return isSamePlace(layer, codexUser()) ? layer : { ...layer, over: [codexUser(), ...over] };
}

/** Where a checkout has files for Codex, in subfolders too. */
function codexFoldersIn(project: string): string[] {
  const git = Bun.which('git');
  const list = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '-co', '--', `*/${CODEX_PROJECT_FILE}`];
  const files =
    git && checkoutOf(project) ? Bun.spawnSync([git, '-C', project, ...list]).stdout.toString() : '';
  return [project, ...(files.match(/[^\0]+/g) ?? []).map((file) => resolve(project, file, '../..'))];
}

export function codexPlaces(): Place[] {
  return [codexUser(), ...inProject(CODEX_PROJECT_FILE, 'mcp_servers').map(codexLayer)];
}

export function codexPlacesElsewhere(): Place[] {
  const folders = projectsIn(TOML, codexUser().file).flatMap(codexFoldersIn);
  const profiles = filesIn(codexHome(), '*.config.toml').map((file) => place('user', file, 'mcp_servers'));
  return [
    place('user', '/etc/codex/config.toml', 'mcp_servers'),
    ...profiles.map((profile) => ({ ...profile, over: [codexUser()] })),
    ...inProject(CODEX_PROJECT_FILE, 'mcp_servers', folders).map(codexLayer),
  ];
}
