import { type Dirent, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { expandHome } from '@askfirst/core';
import { holdsHead, repositoryOf } from '../undo/git.ts';
import { locatable, locate } from './within.ts';

/** Folders and files, by name, that decide what an agent, a shell, git or CI will run. They count at any depth. */
const NAMES = [
  // Git, and its hooks
  /^\.(git|gitconfig|gitattributes|gitmodules|githooks|husky|pre-commit-config\.ya?ml)$|^\.?lefthook.*\.ya?ml$/,
  // Keys and credentials
  /^\.(ssh|gnupg|aws|kube|docker|netrc|npmrc|yarnrc(\.yml)?)$/,
  // Start-up files of shells, sessions and runtimes
  /^\.(bash(rc|_profile|_login|_logout|_aliases)|z(shrc|shenv|profile|login|logout)|[ck]shrc|tcshrc|x?profile|envrc)$/,
  /^(\.config|\.local|launchagents|\.?bunfig\.toml)$/,
  // Clients, and the guard
  /^\.(claude|claude\.json|cursor|vscode|codex|gemini|windsurf|codeium|zed|idea|devcontainer|askfirst)$/,
  /^(\.?mcp\.json|mcp_config\.json|claude_desktop_config\.json|.*\.code-workspace|guard\.ya?ml)$/,
  // CI
  /^\.(github|gitea|forgejo|gitlab|circleci|buildkite|woodpecker|ci)$/,
  /^(\.(gitlab-ci|travis|drone|woodpecker)|azure-pipelines|bitbucket-pipelines)\.ya?ml$|^jenkinsfile$/,
];
const POWERFUL = new RegExp(NAMES.map(({ source }) => source).join('|'));

/** Disks may ignore case and Unicode forms, and macOS ignores some invisible characters too. */
const fold = (path: string): string =>
  `${path}/`
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .toLowerCase()
    .replace(/\/+$/, '/');

/** Whether a path's own text names a place that gives an agent more power, or lies in or above one of `own`. */
export function namesPower(path: string, own: readonly string[]): boolean {
  const folded = fold(path);
  if (folded.split('/').some((name) => POWERFUL.test(name))) return true;
  return own.map(fold).some((place) => folded.startsWith(place) || place.startsWith(folded));
}

/** Where the powerful places at the top of a project really are: behind links, or in git's `core.hooksPath`. */
export function aliasesIn(top: string): string[] {
  const entriesOf = (folder: string): Dirent[] =>
    existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const common = repositoryOf(top)?.common;
  const config = common && existsSync(`${common}/config`) ? readFileSync(`${common}/config`, 'utf8') : '';
  const hooks = Array.from(config.matchAll(/^\s*hookspath\s*=\s*"?(.+?)"?\s*$/gim), ([, path = '']) =>
    resolve(top, expandHome(path)),
  );
  const named = entriesOf(top).filter(({ name }) => namesPower(name, []));
  const folders = named.flatMap((entry) => (entry.isDirectory() ? join(top, entry.name) : []));
  const links = [...named, ...[...folders, ...(common ? [`${common}/hooks`] : [])].flatMap(entriesOf)]
    .filter((entry) => entry.isSymbolicLink())
    .map(({ parentPath, name }) => join(parentPath, name));
  return locatable([...hooks, ...links]);
}

/** Whether a real path has power under another name. A `HEAD` makes any folder a repository, whose config names programs. */
function hidesPower(real: string): boolean {
  if (fold(basename(real)) === 'head/' && !statSync(real, { throwIfNoEntry: false })?.isDirectory())
    return true;
  let top = real;
  for (; !existsSync(join(top, '.git')) && top !== '/'; top = dirname(top)) if (holdsHead(top)) return true;
  if (top === '/') top = process.cwd();
  return real !== top && namesPower(real, aliasesIn(top));
}

/**
 * Whether changing a path could give an agent more power, by its name or by where its links lead. In doubt it could.
 * `own` holds the real places of the guard's config and state.
 */
export function givesPower(path: string, own: readonly string[]): boolean {
  try {
    const real = locate(path);
    return namesPower(path, own) || namesPower(real, own) || hidesPower(real);
  } catch {
    return true;
  }
}

let inHome: string[] | undefined;

/** Where the guard's own files really are, and the start-up files of the home folder, which are often links. */
export function ownPlaces(files: readonly (string | undefined)[]): string[] {
  try {
    inHome ??= locatable(
      readdirSync(homedir()).flatMap((name) => (namesPower(name, []) ? join(homedir(), name) : [])),
    );
  } catch {
    inHome = [];
  }
  return [...inHome, ...locatable(files.filter((file) => file !== undefined))];
}
