import type { User } from '@askfirst/core';
import { headline, type Json, rounded } from '@askfirst/core/proxy';
import { Environment } from '@marcbachmann/cel-js';
import type { Flow } from '../flow/facts.ts';
import { ROLE_LISTS, type Use, valuesOf } from '../profiles/roles.ts';
import { givesPower, ownPlaces } from './power.ts';
import { named, within } from './within.ts';

/** What an expression can see of a call. */
export interface Facts {
  readonly tool: string;
  readonly args: Json;
  readonly user: User;
  /** For a rule: what the call's arguments mean. */
  readonly uses?: readonly Use[];
  /** For a rule: what the session has read. */
  readonly flow?: Pick<Flow, 'outside' | 'unvouched' | 'secret' | 'repeats'>;
}

/** A CEL expression, ready to run. It throws if it cannot be evaluated. */
export type Expression = (facts: Facts) => unknown;

function environment(isWithin: typeof within, hasRoles = true): Environment {
  const made = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true });
  for (const list of hasRoles ? Object.keys(ROLE_LISTS) : []) made.registerVariable(list, 'list<string>');
  const flow = { outside: 'bool', unvouched: 'list<string>', secret: 'bool', repeats: 'bool' };
  if (hasRoles) made.registerVariable({ name: 'flow', schema: flow });
  return made
    .registerVariable('args', 'map')
    .registerVariable('tool', 'string')
    .registerVariable({
      name: 'user',
      schema: { name: 'string', authenticated: 'bool', groups: 'list<string>', claims: 'map' },
    })
    .registerFunction('within(string, string): bool', isWithin)
    .registerFunction('named(string, string): bool', named)
    .registerFunction('powerful(string): bool', (path: string) => givesPower(path, ownPlaces([])));
}

const LOCAL = environment(within);
const NO_ROLES = environment(within, false);
const REMOTE = environment(() => {
  throw new Error("within() cannot see a remote server's disk");
});

/** What is wrong with an expression, if anything. A condition must give true or false. */
export function faultIn(source: string, isCondition: boolean, hasRoles: boolean): string | undefined {
  const { valid, type, error } = (hasRoles ? LOCAL : NO_ROLES).check(source);
  if (!valid)
    return `${headline(error)}. Write CEL over args.NAME, tool and user.name, such as: args.mode == "list"`;
  return isCondition && type !== 'bool' && type !== 'dyn'
    ? `This gives a ${type}. Make it a condition, such as: args.mode == "list"`
    : undefined;
}

/** The lists of roles that an expression names. */
export function roleListsIn(source: string): string[] {
  const code = source.replace(/"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/g, '');
  return Object.keys(ROLE_LISTS).filter((list) => new RegExp(`(?<![.?\\w])${list}\\b`).test(code));
}

/** A whole number too large for a double is compared digit for digit, as far as CEL's 64 bits go. */
function forCel(digits: string): unknown {
  return /^-?\d{16,19}$/.test(digits) ? BigInt(digits) : Number(digits);
}

export function compile(source: string, remote: boolean): Expression {
  const lists = roleListsIn(source);
  const run = (remote ? REMOTE : LOCAL).parse(source);
  return ({ tool, args, uses = [], flow, user: { name, authenticated, groups = [], claims = {} } }) =>
    run({
      ...Object.fromEntries(lists.map((list) => [list, valuesOf(uses, ROLE_LISTS[list] ?? [])])),
      ...(flow && {
        flow: {
          outside: flow.outside,
          unvouched: flow.unvouched,
          secret: flow.secret,
          repeats: flow.repeats,
        },
      }),
      tool,
      args: rounded(args, forCel),
      user: { name, authenticated, groups, claims },
    });
}

/** Gives true or false, or why the condition cannot be evaluated. */
export function test(condition: Expression, facts: Facts): boolean | string {
  try {
    const value = condition(facts);
    return typeof value === 'boolean' ? value : 'it gives neither true nor false';
  } catch (error) {
    return headline(error);
  }
}
