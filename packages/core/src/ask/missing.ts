import * as z from 'zod';
import { choices, valuesOf } from '../define/choices.ts';
import { checkQuestion, formFieldOf, type ToolDefinition } from '../define/tool-definition.ts';
import { ToolError } from '../errors.ts';
import type { Values } from '../schema/fields.ts';
import { Form } from '../schema/form.ts';
import { describeType } from '../schema/json-schema.ts';
import { baseContext } from './context.ts';
import { askForm } from './forms.ts';
import type { Round } from './round.ts';

interface Gap {
  readonly name: string;
  readonly message: string;
  readonly field: z.ZodType;
  readonly allowed: unknown[] | undefined;
}

async function describeGap(tool: ToolDefinition, name: string, known: Values, round: Round): Promise<Gap> {
  const source = tool.draft.missing[name] ?? name;
  const question =
    typeof source === 'function'
      ? await round.once(`missing:${name}`, () => source(known, baseContext(round)))
      : source;
  checkQuestion(question, round.options.subject);
  const { message, choices: offered } =
    typeof question === 'string' ? { message: question, choices: undefined } : question;
  const listed = tool.args.schema.properties[name];
  if (offered && valuesOf(offered).length === 0) {
    throw new ToolError(`${tool.name} needs \`${name}\`, and there is no value to choose from.`);
  }
  const declared = formFieldOf(tool.args, name) ?? z.string();
  const required = declared instanceof z.ZodOptional ? (declared.unwrap() as z.ZodType) : declared;
  const field = offered ? choices(offered) : required;
  return {
    name,
    message,
    field: listed?.description ? field.describe(listed.description) : field,
    allowed: offered ? valuesOf(offered) : listed?.enum,
  };
}

function noAnswer(tool: ToolDefinition, gaps: readonly Gap[], declined: boolean): ToolError {
  const needs = gaps.map(({ name, allowed }) => {
    const takes = describeType(allowed ? { enum: allowed } : (tool.args.schema.properties[name] ?? {}));
    return `\`${name}\` (${takes})`;
  });
  return new ToolError(
    `${declined ? 'The question was declined' : 'Nobody answered the question'}, so ${tool.name} did not run. ` +
      `Call again with ${needs.join(' and ')}. Use what the user said, or ask them: do not guess.`,
    {
      status: 'missing_arguments',
      missing: Object.fromEntries(gaps.map(({ name, allowed }) => [name, allowed ?? null])),
    },
  );
}

/** Completes a call's arguments, in their wire form, by asking for the missing ones in one form. */
export async function fillMissing(tool: ToolDefinition, given: Values, round: Round): Promise<Values> {
  const names = Object.keys(tool.draft.missing).filter((name) => given[name] === undefined);
  if (names.length === 0) return given;
  const known = tool.wireArgs.parse(given);
  const gaps = await Promise.all(names.map((name) => describeGap(tool, name, known, round)));
  const message = [...new Set(gaps.map((gap) => gap.message))].join('\n');
  const form = new Form(
    Object.fromEntries(gaps.map(({ name, field }) => [name, field])),
    round.options.subject,
  );
  const answer = await askForm(round, message, form, 'arguments');
  if (answer.action !== 'accept') throw noAnswer(tool, gaps, answer.action === 'decline');
  return { ...given, ...answer.given };
}
