import type { GrantScope, Remember } from '@askfirst/core';
import { digest, isRecord, type Json } from '@askfirst/core/proxy';
import type { Flow } from '../flow/facts.ts';
import type { Guarded } from '../guarded.ts';
import type { GuardedTool } from '../pins/catalog.ts';
import type { Effect } from '../profiles/effect.ts';
import { guessRole } from '../profiles/roles.ts';
import type { Decision } from '../rules/policy.ts';
import { namesPower, ownPlaces } from '../rules/power.ts';
import { type Places, placesOf } from './places.ts';
import { sketchOf } from './sketch.ts';

/** Arguments that hold what is written or sent, and say nothing of where or how. */
const CONTENT = /^(contents?|text|body|html|subject|title|message|description|comment|summary)$/i;
/** A person has to be able to read all that they grant. */
const LONGEST_PLACES = 200;
const MOST_USES = 100;

/**
 * The arguments that `here` holds to their values. If a profile bounds the call, those are its switches and modes.
 * Otherwise any argument could name a place, so only content and the known places may vary.
 */
function fixedArguments({ profile }: GuardedTool, { kind, sure, uses }: Effect, args: Json): Json {
  const isFixed = ([name, value]: [string, unknown]): boolean => {
    const hasRole = uses.some(({ argument }) => argument.split('.')[0] === name);
    if (hasRole && (sure || [value].flat().every((item) => typeof item === 'string'))) return false;
    if (!sure || kind === 'write') return !(CONTENT.test(name) && typeof value === 'string');
    const field = profile.declared[name];
    return typeof value === 'boolean' || (isRecord(field) && 'enum' in field);
  };
  return Object.fromEntries(Object.entries(args).filter(isFixed));
}

/** Whether the places that the guard can see are the ones that matter. */
function isPlaced({ profile }: GuardedTool, { kind, uses, roots }: Effect, { folders }: Places): boolean {
  const has = (wanted: string): boolean => uses.some(({ role }) => role === wanted);
  // A read is not held up to ask for the client's roots, so its relative paths may mean more files.
  if (folders.length > 0 && (!profile.local || (kind === 'read' && roots))) return false;
  // This is how a remote gets into `.git/config`.
  if (has('repository') && has('destination')) return false;
  return uses.some(({ role }) => kind === 'read' || role !== 'read');
}

function hereOf(
  named: string,
  key: unknown,
  { folders, origins, recipients }: Places,
): GrantScope | undefined {
  const phrase = (word: string, names: readonly string[]): string =>
    names.length > 0 ? ` ${word} ${names.join(' and ')}` : '';
  const where = phrase('under', folders) + phrase('at', origins) + phrase('to', recipients);
  if (where.length > LONGEST_PLACES) return undefined;
  const places = [...folders, ...origins, ...recipients.map((name) => `to:${digest(name)}`)];
  return { covers: named + where, key: digest(key), places };
}

/** Any arguments are safe only where none can name a place or a command, and the tool reads or only adds to its own data. */
function isHarmless({ source }: Guarded, { profile }: GuardedTool, effect: Effect, args: Json): boolean {
  const namesPlace =
    effect.uses.length > 0 ||
    profile.beliefs.some(({ roles, warning }) => roles || warning) ||
    Object.keys(profile.declared).some((name) => guessRole(name, false)) ||
    Object.values(args).some(
      (value) => typeof value === 'string' && !/\s/.test(value) && namesPower(value, []),
    );
  if (namesPlace) return false;
  if (effect.kind === 'read') return effect.sure || source.trustHints;
  return source.trustHints && profile.additive && !profile.openWorld;
}

/** What a person may grant with their yes to this call. The same decides whether an earlier grant covers it. */
export function rememberOf(
  guarded: Guarded,
  tool: GuardedTool,
  decision: Decision,
  effect: Effect,
  args: Json,
  flow: Flow,
): Remember | undefined {
  const { source, host } = guarded;
  const { action, group, doubt, because } = decision;
  if (action !== 'confirm' || group !== undefined || doubt || !tool.trusted) return undefined;
  if (effect.warnings.length > 0 || effect.uses.length > MOST_USES) return undefined;
  // A yes to one rule's question is none to another's.
  const key = [source.setup, source.rules, source.profile, tool.version, because, effect.kind];
  const named = `${tool.name} on ${source.name}`;
  const places = placesOf(effect, ownPlaces([host.stateDir, source.configFile]));
  if (!places) return undefined;
  const fixed = fixedArguments(tool, effect, args);
  const roles = [...new Set(effect.uses.map(({ role }) => role))].sort();
  const held = Object.entries(fixed).filter(([name, value]) => value !== false || isOnByDefault(tool, name));
  const here = isPlaced(tool, effect, places)
    ? hereOf(named, [key, roles, Object.fromEntries(held)], places)
    : undefined;
  const any = flow.concerns.length === 0 && isHarmless(guarded, tool, effect, args);
  if (!here && !any) return undefined;
  return {
    here,
    tool: any ? { covers: `${named} with any arguments`, key: digest(key) } : undefined,
    // Whoever wrote a rule that asks wants to be asked.
    note:
      !decision.rule && !flow.secret
        ? sketchOf(source.name, tool.name, effect, args, any ? {} : fixed, places)
        : undefined,
  };
}

/** For a client's own tool, a grant does no more than vouch for the places that the call reaches. */
export function rememberPlaces(
  tool: string,
  { rule }: Decision,
  flow: Flow,
  effect: Effect,
): Remember | undefined {
  const places = placesOf({ ...effect, uses: effect.uses.filter(({ role }) => role === 'destination') }, []);
  return places &&
    !rule &&
    flow.unvouched.length > 0 &&
    effect.uses.some(({ role }) => role === 'destination')
    ? { here: hereOf(tool, tool, places) }
    : undefined;
}

/** Whether `false` may differ from leaving the argument out. */
function isOnByDefault({ profile }: GuardedTool, name: string): boolean {
  const field = profile.declared[name];
  return !isRecord(field) || field.default !== false;
}
