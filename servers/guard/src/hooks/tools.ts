import { homedir } from 'node:os';
import { isAbsolute, relative, resolve } from 'node:path';
import { accountName, expandHome, shorten } from '@askfirst/core';
import type { Json } from '@askfirst/core/proxy';
import type { Common } from '../config/sources.ts';
import { destinationsOf } from '../flow/addresses.ts';
import { type FlowCall, NOTHING, type Sending, textsIn } from '../flow/call.ts';
import type { Flow } from '../flow/facts.ts';
import { flowOf } from '../flow/flow.ts';
import type { Memory } from '../flow/memory.ts';
import { onlyAdds } from '../flow/request.ts';
import { type Effect, effectOf } from '../profiles/effect.ts';
import { hintedProfile } from '../profiles/profile.ts';
import type { Role, Use } from '../profiles/roles.ts';
import { wordsOfName } from '../profiles/stakes.ts';
import { type Decision, Policy } from '../rules/policy.ts';
import { aliasesIn, namesPower } from '../rules/power.ts';
import { locatable } from '../rules/within.ts';
import { isUnder } from '../undo/state.ts';
import { readShell } from './shell.ts';

/** Where a client makes a call. */
export interface Place {
  readonly cwd: string;
  readonly project: string;
}

/** A call of one of the client's own tools, or of an MCP server that no guard relays. */
export interface ClientCall extends FlowCall {
  readonly tool: FlowCall['tool'] & { readonly policy: Policy };
  /** The paths that it is seen to write. */
  readonly written: readonly string[];
  /** The text of a command that may do more than work on files. */
  readonly command?: string | undefined;
  readonly place: Place;
}

type Reading = Pick<ClientCall, 'sending' | 'command'> & {
  readonly kind: Effect['kind'];
  readonly uses: readonly Use[];
  readonly written?: readonly string[];
  readonly trusted?: boolean;
};

const MCP = /^mcp__(.+?)__(.+)$/s;
const READING = /^(get|list|read|search|find|fetch|view|show|describe|lookup|look|count|browse)$/;
const CHANGING_WORD = /^(and|or|delete|remove|update|create|set|send|write|replace|mark)$/;
/** These only steer the client, and give back nothing from elsewhere. */
const STEERING =
  /^(Todo\w+|Task(Create|Update|List|Get|Stop)|AskUserQuestion|(Enter|Exit)PlanMode|ToolSearch|tool_search|update_plan)$/;
const PATCHED = /^\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\s*$/gm;
/** What would switch the hook off, or answer its question. */
const SELF =
  /\baskfirst(-guard)?(\/main\.cjs)? .{0,200}?\b(approver?|inbox|trust|hook|unwrap|uninstall|undo)\b|\.claude\/settings|\.codex\/(hooks|config)/;

/** The server and the tool in the name that a client gives an MCP tool. */
export function mcpNameOf(name: string): { server: string; tool: string } | undefined {
  const [, server, tool] = MCP.exec(name) ?? [];
  return server && tool ? { server, tool } : undefined;
}

function readBuiltIn(name: string, args: Json, { cwd, project }: Place): Reading {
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
        use(verb === 'Delete File' ? 'delete' : 'write', 'command', path),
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

/** A client's events carry no hints, so an MCP tool is known by its name alone. */
function hintsFor(tool: string): Json {
  const words = wordsOfName(tool);
  const readOnlyHint =
    words.slice(0, 2).some((word) => READING.test(word)) && !words.some((word) => CHANGING_WORD.test(word));
  return { readOnlyHint, destructiveHint: !onlyAdds(tool) };
}

export function clientCallOf(name: string, args: Json, place: Place, common: Common): ClientCall {
  const mcp = mcpNameOf(name);
  const annotations = mcp ? hintsFor(mcp.tool) : { readOnlyHint: true };
  const properties = Object.fromEntries(Object.keys(args).map((argument) => [argument, {}]));
  const profile = hintedProfile({ name: mcp?.tool ?? name, annotations, inputSchema: { properties } });
  const policy = new Policy(common, {
    name,
    alias: mcp?.tool,
    builtIn: !mcp,
    readOnlyHint: profile.hinted,
    trusted: true,
    declared: Object.keys(args),
  });
  const tool = { name: mcp?.tool ?? name, profile, policy };
  const guessed = effectOf(profile, { tool: name, args, user: localUser() });
  if (mcp) return { tool, args, effect: guessed, written: [], place };
  const { kind, uses, written = [], trusted = false, sending, command } = readBuiltIn(name, args, place);
  const effect = sending
    ? { ...guessed, kind, uses, trusted, sure: true, local: kind !== 'read' }
    : { ...guessed, kind };
  return { tool, args, effect, sending, written, command, place };
}

const localUser = (): { name: string; authenticated: false } => ({
  name: accountName(),
  authenticated: false,
});

/** Why a call that changes the guard, the client's settings or the like has to ask. `own` holds the guard's own places. */
function whyPowerful(
  { written, command = '', place }: ClientCall,
  own: readonly string[],
  outside: boolean,
): string[] {
  const paths = [...written, ...locatable(written)];
  const isOwn = (path: string): boolean => SELF.test(path) || own.some((one) => isUnder(path, one));
  if (paths.some(isOwn) || SELF.test(command) || own.some((one) => command.includes(one)))
    return ['It may change the guard or its hooks, or answer in your place.'];
  if (!outside || paths.length === 0) return [];
  const aliases = aliasesIn(place.project);
  const powerful = paths.find(
    (path) =>
      namesPower(isUnder(path, place.project) ? relative(place.project, path) : path, []) ||
      aliases.some((alias) => isUnder(path, alias)),
  );
  return powerful
    ? [`The agent has read outside text, and ${shorten(powerful, 60)} decides what runs or holds keys.`]
    : [];
}

/** Judges a client's call by the same flow and rules as a relayed one. It changes nothing. */
export function judgeClientCall(
  memory: Memory,
  call: ClientCall,
  { vouch }: Common,
  own: readonly string[],
  granted: readonly string[] = [],
): { flow: Flow; decision: Decision } {
  const followed = flowOf(memory, call, { config: vouch, granted });
  const flow = { ...followed, concerns: [...followed.concerns, ...whyPowerful(call, own, followed.outside)] };
  return { flow, decision: call.tool.policy.decide(call.args, localUser(), call.effect, flow) };
}
