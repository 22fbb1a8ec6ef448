import { type ToolResult, textOf, UNRECORDED } from '../define/content.ts';
import type { Outcome } from '../define/middleware.ts';
import { errorResult, OUTCOME_KEY } from '../define/result.ts';
import type { Settlement } from '../define/steps.ts';
import { type ErrorFields, ToolError } from '../errors.ts';
import { isRecord } from '../text/json.ts';
import { storable } from '../text/printable.ts';
import { hideIn } from '../text/secrets.ts';
import type { LifecycleEvent } from './lifecycle.ts';
import type { Plan } from './plan.ts';
import type { PlanServices } from './services.ts';

/** The `status` of an error after which nobody can tell whether the change was made. */
export const OUTCOME_UNKNOWN = 'outcome_unknown';

/** How the run of an additive tool ends when its handler stops at a question. */
export const STOPPED_TO_ASK: ToolResult = {
  content: [{ type: 'text', text: 'It stopped to ask a question, and starts again with the answer.' }],
};

/** A result with more machine fields. */
export function withFields(result: ToolResult, fields: object): ToolResult {
  const known = result._meta?.[OUTCOME_KEY] as object | undefined;
  return { ...result, _meta: { ...result._meta, [OUTCOME_KEY]: { ...known, ...fields } } };
}

/** A result with another paragraph of text. */
export function withText(result: ToolResult, text: string): ToolResult {
  return { ...result, content: [...result.content, { type: 'text', text }] };
}

/** A result that says that only part of the change was made. A tool whose value says so has worded it itself. */
export function asPartial(result: ToolResult): ToolResult {
  const saysSo = isRecord(result.structuredContent) && result.structuredContent.partial === true;
  return withFields(saysSo ? result : withText(result, 'Only part of the change was made.'), {
    partial: true,
  });
}

/** A result as an outcome. One that was `thrown` is an error again, so that it is masked as any error is. */
export function outcomeOf(result: ToolResult, thrown: boolean): Outcome {
  if (!thrown) return { status: 'done', kind: 'tool', result };
  return {
    status: 'failed',
    error: new ToolError(textOf(result), result._meta?.[OUTCOME_KEY] as ErrorFields),
  };
}

/** How a result ends its plan. */
export function eventFor(
  result: ToolResult,
  uncertain: boolean,
): Extract<LifecycleEvent, 'succeed' | 'fail' | 'interrupt'> {
  return uncertain ? 'interrupt' : result.isError ? 'fail' : 'succeed';
}

/** A result as the trail tells of it. */
export function summaryOf(result: ToolResult): string {
  const content = result.content.filter(({ _meta }) => !_meta?.[UNRECORDED]);
  return textOf({ content }) || (JSON.stringify(result.structuredContent) ?? '');
}

/** The result as it is kept for the caller of a plan that may run with nobody waiting. */
export function replyOf({ audit }: PlanServices, plan: Plan, result: ToolResult): string | null {
  if (!plan.terms?.starts) return null;
  // The process that hands an error out may know other secrets than this one.
  return JSON.stringify(result.isError ? hideIn(result, audit.masks.hideSecrets) : result);
}

/** Ends a running plan with its result. False if it has ended already. */
export async function settle(
  services: PlanServices,
  plan: Plan,
  result: ToolResult,
  { partial, uncertain }: { readonly partial: boolean; readonly uncertain: boolean },
): Promise<boolean> {
  const { plans, audit } = services;
  const hide = await audit.masks.forRecords();
  const columns = {
    result: storable(hide(summaryOf(result))),
    partial: partial ? 1 : 0,
    reply: replyOf(services, plan, result),
  };
  return (await plans.transition(plan.id, eventFor(result, uncertain), { columns })) !== undefined;
}

/** `host.settlePlan` */
export async function settleHandedOver(
  services: PlanServices,
  id: string,
  { outcome, summary, value }: Settlement,
): Promise<boolean> {
  const plan = await services.plans.find(id);
  if (!plan) return false;
  const partial = outcome === 'partial' || plan.partial;
  const uncertain = outcome === 'interrupted';
  const result: ToolResult =
    outcome === 'failed' || uncertain
      ? errorResult({
          message: summary,
          outcome: { status: uncertain ? OUTCOME_UNKNOWN : outcome, plan: id, ...value },
        })
      : {
          content: [{ type: 'text', text: summary }],
          structuredContent: value ?? (await services.plans.reply(id))?.structuredContent,
        };
  return settle(services, plan, partial ? asPartial(result) : result, { partial, uncertain });
}
