// Codex passes over a hook until it is trusted, and `codex exec` does so without a word. It keeps that trust in the
// user's config.toml, as a hash under a key that names the hook's file and position.
import { existsSync, realpathSync } from 'node:fs';
import { ToolError } from '@askfirst/core';
import { isRecord, type Values } from '@askfirst/core/runtime';
import manifest from '../../package.json' with { type: 'json' };
import { merge, parsesTo, valueAt, withValue } from '../install/config-file.ts';
import { codexUser } from '../install/places.ts';
import { editPlace } from '../install/registered.ts';
import { TOML } from '../install/toml.ts';
import type { Hook } from './hook-file.ts';
import { optionsIn } from './hook-line.ts';

const STATE = ['hooks', 'state'];

interface ListedHook {
  readonly key: string;
  readonly command?: string;
  readonly enabled: boolean;
  readonly currentHash: string;
  readonly trustStatus: string;
}

interface Listing {
  readonly hooks: readonly ListedHook[];
  readonly warnings?: readonly string[];
}

/** Asks Codex which hooks it loads in this folder. How it hashes them is its own affair. */
async function listHooks(codex: string): Promise<Listing> {
  await using child = Bun.spawn([codex, 'app-server'], { stdin: 'pipe', stderr: 'ignore', timeout: 20_000 });
  const requests = [
    { id: 1, method: 'initialize', params: { clientInfo: { name: 'askfirst', version: manifest.version } } },
    { method: 'initialized' },
    { id: 2, method: 'hooks/list', params: { cwds: [process.cwd()] } },
  ];
  child.stdin.write(requests.map((request) => `${JSON.stringify(request)}\n`).join(''));
  let said = '';
  for await (const chunk of child.stdout.pipeThrough(new TextDecoderStream())) {
    said += chunk;
    const answer = Bun.JSONL.parseChunk(said).values.find((message) => valueAt(message, ['id']) === 2);
    if (!answer) continue;
    const [listing] = (valueAt(answer, ['result', 'data']) ?? []) as Listing[];
    if (listing) return listing;
    break;
  }
  throw new ToolError('`codex app-server` did not list its hooks. Start Codex, and trust them under /hooks');
}

/** The event and position in a key, if it is one of this file's. */
function positionIn(file: string, key: string): string | undefined {
  const [, path = '', position] = /^(.*):(\w+:\d+:\d+)$/s.exec(key) ?? [];
  return existsSync(path) && realpathSync(path) === realpathSync(file) ? position : undefined;
}

/** Has Codex trust the guard's `count` hooks in a file, and no others. Gives whether that was news to it. */
export async function trustHooks(codex: string, file: string, count: number): Promise<boolean> {
  const { hooks, warnings = [] } = await listHooks(codex);
  const own = hooks.filter(({ key, command }) => optionsIn(command) && positionIn(file, key));
  if (own.length < count)
    throw new ToolError(
      warnings.join('; ') ||
        'Codex does not load them. It may be too old, have its hooks switched off, or not trust this project',
    );
  const trust = (text: string, { key, enabled, currentHash }: ListedHook): string =>
    merge(TOML, text, [...STATE, key], { trusted_hash: currentHash, ...(!enabled && { enabled: true }) });
  const idle = own.filter(({ enabled, trustStatus }) => !enabled || trustStatus !== 'trusted');
  return editPlace(codexUser(), (text) => idle.reduce(trust, text));
}

function stateIn(text: string): Values {
  const state = valueAt(TOML.parse(text), STATE);
  return isRecord(state) ? state : {};
}

function withoutState(text: string, key: string): string {
  const before = TOML.parse(text);
  const isLast = Object.keys(stateIn(text)).length === 1;
  const isAll = isLast && Object.keys(valueAt(before, ['hooks']) as Values).length === 1;
  const path = isAll ? ['hooks'] : isLast ? STATE : [...STATE, key];
  const edited = TOML.remove(text, path);
  if (parsesTo(TOML, edited, withValue(before, path, undefined))) return edited;
  throw new ToolError('the way it spells "hooks.state" cannot be edited without rewriting other entries');
}

const positionOf = ({ event, group, index }: Hook): string =>
  `${event.replace(/\B[A-Z]/g, '_$&').toLowerCase()}:${group}:${index}`;

/** Drops the trust in the guard's hooks. The user's hooks that move up in their place keep theirs. */
export function withdrawTrust(file: string, before: readonly Hook[], after: readonly Hook[]): void {
  const kept = before.filter(({ options }) => !options);
  const moves = before
    .map((hook) => {
      const moved = after[kept.indexOf(hook)];
      return { from: positionOf(hook), to: moved && positionOf(moved) };
    })
    .filter(({ from, to }) => from !== to);
  editPlace(codexUser(), (original) => {
    const stale = Object.entries(stateIn(original)).flatMap(([key, value]) =>
      moves.filter(({ from }) => from === positionIn(file, key)).map((move) => ({ ...move, key, value })),
    );
    return stale.reduce(
      (text, { from, to, key, value }) =>
        to ? merge(TOML, text, [...STATE, key.slice(0, -from.length) + to], value) : text,
      stale.map(({ key }) => key).reduce(withoutState, original),
    );
  });
}
