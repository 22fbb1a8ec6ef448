import { homedir } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import { expandHome } from '@askfirst/core';
import type { Json } from '@askfirst/core/proxy';
import { destinationsOf } from '../flow/addresses.ts';
import { NOTHING, type Sending, textsIn } from '../flow/call.ts';
import type { Effect } from '../profiles/effect.ts';
import type { Role, Use } from '../profiles/roles.ts';
import { isUnder } from '../undo/state.ts';
import { readShell } from './shell.ts';

/** Where a client makes a call. */
export interface Place {
  readonly cwd: string;
  readonly project: string;
}

/** What a call of one of a client's own tools does. With no `sending`, the tool is not known. */
interface Reading {
  readonly kind: Effect['kind'];
  readonly uses: readonly Use[];
  readonly sending: Sending | undefined;
  readonly written?: readonly string[];
  readonly command?: string | undefined;
  readonly trusted?: boolean;
}

/** These only steer the client, and give back nothing from elsewhere. */
const STEERING =
  /^(Todo\w+|Task(Create|Update|List|Get|Stop)|AskUserQuestion|(Enter|Exit)PlanMode|ToolSearch|tool_search|update_plan)$/;
const PATCHED = /^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)/gm;

export function readBuiltIn(name: string, args: Json, { cwd, project }: Place): Reading {
  const whole = (path: string): string => (path.startsWith('~') ? expandHome(path) : resolve(cwd, path));
  const use = (role: Role, argument: string, value: unknown = args[argument]): Use[] =>
    typeof value === 'string' && value
      ? [{ role, argument, value: isAbsolute(value) ? value : whole(value) }]
      : [];
  const files = (uses: Use[]): Reading => ({
    kind: 'files',
    uses,
    written: uses.map(({ value }) => value),
    sending: NOTHING,
    trusted: true,
  });
  const fetching = (url: unknown): Sending => ({
    to: typeof url === 'string' ? destinationsOf(url, true) : [],
    texts: textsIn(args),
    uploads: [],
  });
  const named = ({ to }: Sending, argument: string): Use[] =>
    to.map(({ text }) => ({ role: 'destination', argument, value: text }));
  const command = [args.command]
    .flat()
    .filter((word) => typeof word === 'string')
    .join(' ');

  if (name === 'apply_patch')
    return files(
      Array.from(command.matchAll(PATCHED)).flatMap(([, verb, path]) =>
        use(verb === 'Delete File' ? 'delete' : 'write', 'command', path?.trim()),
      ),
    );
  if (/^(Write|Edit|MultiEdit|NotebookEdit)$/.test(name))
    return files([...use('write', 'file_path'), ...use('write', 'notebook_path')]);
  if (command) {
    const { sending, written, words, runsMore } = readShell(command);
    const isElsewhere = !isUnder(cwd, project) && !isUnder(project, cwd) && !isUnder(homedir(), cwd);
    const folder = [project, ...(isElsewhere ? [cwd] : [])].flatMap((path) => use('folder', 'cwd', path));
    return {
      kind: 'write',
      uses: [
        { role: 'command', argument: 'command', value: command },
        ...folder,
        ...named(sending, 'command'),
      ],
      written: written.map(whole),
      command: runsMore ? words.join(' ') : undefined,
      sending,
    };
  }
  if (/^(Read|Glob|Grep|view_image)$/.test(name))
    return { kind: 'read', uses: [...use('read', 'file_path'), ...use('read', 'path')], sending: NOTHING };
  if (name === 'WebFetch' || name === 'WebSearch')
    return { kind: 'read', uses: named(fetching(args.url), 'url'), sending: fetching(args.url) };
  // A prompt that outlasts the session would pass for the user's in the next.
  if (name === 'CronCreate')
    return { kind: 'read', uses: [], sending: { ...NOTHING, blind: args.durable === true } };
  if (STEERING.test(name)) return { kind: 'read', uses: [], sending: NOTHING, trusted: true };
  // What a subagent is told to do is judged when it does it.
  return {
    kind: 'read',
    uses: [],
    sending: /^(Agent|Task|spawn_agent|Skill|Workflow)$/.test(name) ? NOTHING : undefined,
  };
}
