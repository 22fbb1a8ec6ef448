import type { Masks } from '../audit/masks.ts';
import { checkKeys } from '../define/keys.ts';
import type { Confirmation, ConfirmationTerms, ConfirmContext } from '../define/steps.ts';
import { DefinitionError } from '../errors.ts';
import { dataOf, plannedArgs } from '../plans/binding.ts';
import { REMEMBER_HINT, type RememberChoice } from '../plans/grants.ts';
import type { Plan } from '../plans/plan.ts';
import type { ServedTool } from '../plans/services.ts';
import type { ObjectSchema } from '../schema/json-schema.ts';
import { printable, printableLines } from '../text/printable.ts';
import { hideIn } from '../text/secrets.ts';
import { wrapLines } from '../text/wrap.ts';
import type { Worded } from './decide.ts';
import { withUndoNote } from './undoable.ts';

const TERM_TYPES: Readonly<Record<keyof ConfirmationTerms | 'waive', string>> = {
  message: 'string',
  needsReason: 'boolean',
  unattended: 'boolean',
  secondPerson: 'boolean',
  approverGroup: 'string',
  facts: 'object',
  warnings: 'list',
  selectable: 'boolean',
  waive: 'string',
};

/** A term of another type would be dropped like an unknown one: `unattended: 'false'` is not `false`. */
function checkTerms(said: object, subject: string): void {
  checkKeys(said, TERM_TYPES, subject);
  for (const [term, value] of Object.entries(said)) {
    const type = TERM_TYPES[term as keyof typeof TERM_TYPES];
    // No waiver is the safe reading of `waive: isSmall && 'why'`.
    if (value === undefined || term === 'waive') continue;
    if ((Array.isArray(value) ? 'list' : typeof value) !== type)
      throw new DefinitionError(
        subject,
        `"${term}" takes a value of type ${type}, not ${JSON.stringify(value)}.`,
      );
    if (term === 'approverGroup' && !value.trim())
      throw new DefinitionError(subject, '"approverGroup" is empty. Name a group, or leave it out.');
  }
}

/** The question of a tool that has none of its own. Secrets are hidden first, since a broken one would not be found. */
async function generalQuestion(plan: Plan, masks: Masks): Promise<string> {
  const shown = hideIn({ ...plan.args, ...plan.parsed }, await masks.forApprovers());
  const args = Object.entries(shown).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  // Clients cut a long line, but show a few.
  const lines = wrapLines(printable(args.join(', ')), 72, { trim: false });
  return [`Run ${plan.tool}? It may overwrite or delete data.`, ...lines].filter(Boolean).join('\n');
}

/** Why no question is needed, if a tool says so. A second person or a group is never waived. */
export function waiverIn(said: Confirmation | undefined, tool: string): string | undefined {
  if (typeof said !== 'object' || said === null) return undefined;
  checkTerms(said, `terms of tool ${tool}`);
  const { waive, secondPerson, approverGroup } = said as Partial<Worded>;
  return typeof waive === 'string' && waive.trim() && !secondPerson && approverGroup === undefined
    ? waive
    : undefined;
}

/** What a tool said, as terms. `mayWaive` is false if the question has to be put to someone. */
export async function wordedFrom(
  said: Confirmation | undefined,
  plan: Plan,
  masks: Masks,
  mayWaive = true,
): Promise<Worded> {
  if (typeof said === 'string') return { message: said };
  const waive = waiverIn(said, plan.tool);
  if (waive && mayWaive) return { message: waive, waive };
  const { waive: _waive, ...terms }: Partial<Worded> = said ?? {};
  return { ...terms, message: terms.message ?? (await generalQuestion(plan, masks)) };
}

/** Has a tool's `.confirm()` word its question for a plan. */
export async function wordConfirmation(
  bound: ServedTool,
  plan: Plan,
  ctx: ConfirmContext,
  mayWaive: boolean,
): Promise<Worded> {
  const args = plannedArgs(bound, plan);
  const data = dataOf(bound, plan, args);
  const said = await bound.tool.action.steps?.confirm?.(data, args, ctx);
  const worded = await wordedFrom(said, plan, bound.services.audit.masks, mayWaive);
  // An approval that was given before the tool had an undo still holds.
  if (plan.approval && plan.terms?.message === printableLines(worded.message)) return worded;
  return { ...worded, message: withUndoNote(bound, [data, args], worded.message) };
}

/**
 * The form of every confirmation. `confirm` has no default, so that an empty accept is no yes. `warnings` stand beside
 * it, because a client that cuts a long message would hide them there.
 */
export function confirmationForm(
  needsReason: boolean,
  prefill: string | undefined,
  choices: readonly RememberChoice[] = [],
  warnings: readonly string[] = [],
): ObjectSchema {
  const description = [
    ...warnings.map((warning) => `Warning: ${printable(warning)}`),
    'Yes to go ahead',
  ].join(' | ');
  const confirm = { type: 'boolean', title: 'Confirm', description };
  const remember = choices.length > 0 && {
    type: 'string',
    title: 'Remember',
    description: REMEMBER_HINT,
    oneOf: choices.map(({ value, title }) => ({ const: value, title })),
    default: 'once',
  };
  if (!needsReason)
    return { type: 'object', properties: { confirm, ...(remember && { remember }) }, required: ['confirm'] };
  const reason = {
    type: 'string',
    title: 'Reason',
    description: 'Why, for the audit trail',
    minLength: 1,
    ...(prefill && { default: printable(prefill) }),
  };
  return { type: 'object', properties: { confirm, reason }, required: ['confirm', 'reason'] };
}
