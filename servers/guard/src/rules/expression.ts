import type { User } from '@askfirst/core';
import { headline, type Json } from '@askfirst/core/proxy';
import { Environment } from '@marcbachmann/cel-js';
import { within } from './within.ts';

/** What an expression can see of a call. */
export interface Facts {
  readonly tool: string;
  readonly args: Json;
  readonly user: User;
}

/** A CEL expression, ready to run. It throws if it cannot be evaluated. */
export type Expression = (facts: Facts) => unknown;

function environment(isWithin: typeof within): Environment {
  return new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true })
    .registerVariable('args', 'map')
    .registerVariable('tool', 'string')
    .registerVariable({
      name: 'user',
      schema: { name: 'string', authenticated: 'bool', groups: 'list<string>', claims: 'map' },
    })
    .registerFunction('within(string, string): bool', isWithin);
}

const LOCAL = environment(within);
const REMOTE = environment(() => {
  throw new Error("within() cannot see a remote server's disk");
});

/** What is wrong with an expression, if anything. A condition must give true or false. */
export function faultIn(source: string, isCondition: boolean): string | undefined {
  const { valid, type, error } = LOCAL.check(source);
  if (!valid)
    return `${headline(error)}. Write CEL over args.NAME, tool and user.name, such as: args.mode == "list"`;
  return isCondition && type !== 'bool' && type !== 'dyn'
    ? `This gives a ${type}. Make it a condition, such as: args.mode == "list"`
    : undefined;
}

export function compile(source: string, remote: boolean): Expression {
  const run = (remote ? REMOTE : LOCAL).parse(source);
  return ({ tool, args, user: { name, authenticated, groups = [], claims = {} } }) =>
    run({ tool, args, user: { name, authenticated, groups, claims } });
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
