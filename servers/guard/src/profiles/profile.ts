import { isRecord, type Json } from '@askfirst/core/proxy';
import type { ProfileEntry } from '../config/schema.ts';
import type { Source } from '../config/sources.ts';
import { compile, type Expression } from '../rules/expression.ts';
import { namesTool } from '../rules/policy.ts';
import azureDevops from './data/azure-devops.json';
import chromeDevtools from './data/chrome-devtools.json';
import dbhub from './data/dbhub.json';
import fetch from './data/fetch.json';
import filesystem from './data/filesystem.json';
import git from './data/git.json';
import github from './data/github.json';
import kubernetes from './data/kubernetes.json';
import memory from './data/memory.json';
import notion from './data/notion.json';
import playwright from './data/playwright.json';
import postgres from './data/postgres.json';
import { isElsewhere, runsPackage } from './launch.ts';
import { type Stake, stakeOf } from './stakes.ts';

/** What is known of a well-known server. */
export interface Profile {
  readonly package: string;
  readonly calls_itself: string;
  readonly entries: readonly ProfileEntry[];
  /** For each tool that the entries were written for, its arguments, separated by spaces. */
  readonly arguments: Readonly<Record<string, string>>;
}

export const PROFILES = [
  azureDevops,
  chromeDevtools,
  dbhub,
  fetch,
  filesystem,
  git,
  github,
  kubernetes,
  memory,
  notion,
  playwright,
  postgres,
] as unknown as readonly Profile[];

/** An entry of a profile, as it applies to one tool of one server. */
export interface Belief extends ProfileEntry {
  readonly condition: Expression | undefined;
  /** Where it comes from, in a few words. */
  readonly origin: string;
  /** False if only the server's own word says that the entry is about it. Such a belief can only tighten. */
  readonly sure: boolean;
}

/** What the guard believes about one tool. */
export interface ToolProfile {
  readonly beliefs: readonly Belief[];
  /** Its hint says that it is read-only. */
  readonly hinted: boolean;
  /** Its hint says that it destroys nothing. */
  readonly additive: boolean;
  /** It does not say that it keeps to its own data. */
  readonly openWorld: boolean;
  readonly stake: Stake | undefined;
  /** The schema of each of its arguments. */
  readonly declared: Json;
  /** The arguments that the beliefs were written for. */
  readonly known: readonly string[];
  /** How the server is started, if it sees the guard's own disk. */
  readonly local: { readonly command: readonly string[]; readonly cwd: string } | undefined;
}

/** The schema of each argument of a tool. */
export function propertiesOf({ inputSchema }: Json): Json {
  return isRecord(inputSchema) && isRecord(inputSchema.properties) ? inputSchema.properties : {};
}

/** What a tool says of itself. */
export function hintedProfile(listing: Json): ToolProfile {
  const hints = isRecord(listing.annotations) ? listing.annotations : {};
  const declared = propertiesOf(listing);
  return {
    beliefs: [],
    hinted: hints.readOnlyHint === true,
    additive: hints.destructiveHint === false,
    openWorld: hints.openWorldHint !== false,
    stake: stakeOf(String(listing.name), Object.keys(declared), String(listing.description ?? '')),
    declared,
    known: [],
    local: undefined,
  };
}

type Described = Pick<Source, 'address' | 'presets' | 'profile' | 'lineOf'>;

/** The shipped profile of a server, which calls itself `server`. */
export function shippedFor(
  { address, presets }: Described,
  server: string,
): { profile: Profile; sure: boolean } | undefined {
  if (!presets) return undefined;
  const runs = 'command' in address ? runsPackage(address.command, address.cwd) : undefined;
  const profile =
    PROFILES.find((one) => one.package === runs) ?? PROFILES.find((one) => one.calls_itself === server);
  return profile && { profile, sure: profile.package === runs };
}

/** Gathers what the user's profile and the shipped one say of a tool. */
export function profileOf(source: Described, server: string, listing: Json): ToolProfile {
  const { address, lineOf } = source;
  const name = String(listing.name);
  const shipped = shippedFor(source, server);
  const origin = `the profile of ${shipped?.profile.package}${shipped?.sure ? '' : ', going by the name that the server gives'}`;
  const own = source.profile
    .map((entry, index) => ({ ...entry, origin: `line ${lineOf(['profile', index])}`, sure: true }))
    .filter(({ tools }) => namesTool(tools, name));
  const others = (shipped?.profile.entries ?? [])
    .filter(({ tools }) => namesTool(tools, name))
    .map((entry) => ({ ...entry, origin, sure: shipped?.sure === true }));
  const beliefs = [...own, ...others].map((entry) => ({
    ...entry,
    condition: entry.when === undefined ? undefined : compile(entry.when, true),
  }));
  const hinted = hintedProfile(listing);
  const listed = others.length > 0 ? shipped?.profile.arguments[name]?.split(' ') : undefined;
  return {
    ...hinted,
    beliefs,
    // Whoever states an effect in a config has seen the tool as it is pinned.
    known: own.some(({ effect }) => effect)
      ? Object.keys(hinted.declared)
      : [...(listed ?? []), ...beliefs.flatMap(({ roles = {} }) => Object.keys(roles))],
    local: 'command' in address && !isElsewhere(address.command) ? address : undefined,
  };
}
