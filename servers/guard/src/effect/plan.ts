import { type BaseContext, type Confirmation, type PlanItem, ToolError } from '@askfirst/core';
import { isExact, type Json } from '@askfirst/core/proxy';
import type { Preview } from '../config/schema.ts';
import type { Guarded } from '../guarded.ts';
import type { GuardedTool } from '../pins/catalog.ts';
import type { Effect } from '../profiles/effect.ts';
import type { Decision } from '../rules/policy.ts';
import { rehearse, type Undoability, undoabilityOf } from '../undo/call.ts';
import { type Finding, runPreview } from './preview.ts';
import { wordQuestion } from './question.ts';
import { netChange, readable } from './text.ts';

/** What is stored of a call that asks, beside its arguments. */
export interface Planned {
  /** What the rules asked of an approver when it was planned. An approval always meets at least this. */
  readonly secondPerson: boolean;
  readonly group?: string | undefined;
  /** What the session had read by then. */
  readonly concerns?: readonly string[] | undefined;
  /** What the person is told about undo. */
  readonly undo?: Undoability | undefined;
  /** The client's roots, if they say where a path lies. An approved plan may start with no client. */
  readonly roots?: readonly string[] | undefined;
  /** The preview, as JSON, and what it found. */
  readonly preview?: { readonly spec: string; readonly finding: Finding };
}

const UNDO_WORDS = { all: 'can be undone', files: 'undo for files only', none: 'no undo' };

/** Finds out what a call would do, for the person who is asked. */
export async function planCall(
  guarded: Guarded,
  tool: GuardedTool,
  decision: Decision,
  effect: Effect,
  args: Json,
  ctx: BaseContext,
): Promise<{ data: Planned; items: PlanItem[] }> {
  const undo = effect.kind === 'read' ? undefined : undoabilityOf(effect, rehearse(guarded, effect));
  const data = {
    secondPerson: decision.action === 'approval',
    group: decision.group,
    concerns: decision.concerns,
    undo,
    roots: effect.roots,
  };
  // Inside a list or an object, long text would be shown as JSON.
  const items = Object.entries(args)
    .filter(
      ([, value]) =>
        typeof value === 'object' && !isExact(value) && /\\[n"]|.{80}/.test(JSON.stringify(value)),
    )
    .map(([name, value]) => ({ label: `The argument ${name}`, value: null, detail: readable(value) }));
  const preview = decision.preview ?? effect.preview;
  // A preview would reach the place in question before anyone has said yes.
  const isInQuestion = decision.concerns && effect.uses.some(({ role }) => role === 'destination');
  if (!preview || isInQuestion) return { data, items };
  const { finding, unanswered: _unanswered, ...shown } = await runPreview(guarded, tool, preview, args, ctx);
  return {
    data: { ...data, preview: { spec: JSON.stringify(preview), finding } },
    items: [...items, { ...shown, value: null }],
  };
}

/** The question, and what it takes to approve it. */
export function confirmationOf(
  { source, host }: Guarded,
  tool: GuardedTool,
  { action, because, group, show, doubt }: Decision,
  effect: Effect,
  planned: Planned,
  args: Json,
): Confirmation {
  const { failure, size, gist } = planned.preview?.finding ?? {};
  const warnings = [
    ...(tool.distrust ? [tool.distrust] : []),
    ...(failure ? [`The preview failed: ${failure}`] : []),
    ...effect.warnings,
  ];
  // A secret that is cut short could no longer be found and hidden.
  const shown = host.secrets.hideIn(args);
  return {
    message: wordQuestion({
      server: source.name,
      tool: tool.name,
      args: shown,
      show,
      size,
      undo: planned.undo && UNDO_WORDS[planned.undo.extent],
      finding: gist,
      reasons: planned.concerns,
      warnings,
    }),
    warnings: [...(planned.concerns?.slice(1) ?? []), ...warnings],
    // An approval lapses if the server's setup or the tool's version is another by the time it runs.
    facts: {
      Server: `${source.name} (setup ${source.setup})`,
      'Its tool': `${tool.name} (version ${tool.version.slice(0, 12)})`,
      'Asks because': doubt ? `${because}, whose condition could not be evaluated: ${doubt}` : because,
      ...(planned.undo?.why && { 'Cannot be undone in full because': planned.undo.why }),
      ...(tool.distrust && {
        'To see the change': '`askfirst-guard trust`, with the same config or command',
      }),
    },
    secondPerson: planned.secondPerson || action === 'approval',
    approverGroup: planned.group ?? group,
  };
}

/** Throws unless a preview still finds what the person was shown. */
export async function checkPreview(
  guarded: Guarded,
  tool: GuardedTool,
  { spec, finding }: NonNullable<Planned['preview']>,
  args: Json,
  ctx: BaseContext,
): Promise<void> {
  const again = await runPreview(guarded, tool, JSON.parse(spec) as Preview, args, ctx).catch(
    (error: unknown) => {
      throw ctx.signal.aborted ? new ToolError('Nothing ran: the call was cancelled.') : error;
    },
  );
  // A plan that follows others was shown a predicted diff, and has the digest of that.
  const predicted = again.diff === undefined ? undefined : netChange(again.diff);
  if (again.finding.digest === finding.digest || predicted === finding.digest) return;
  if (again.unanswered)
    throw new ToolError(`Nothing ran: the preview could not be made again. ${again.finding.failure}`, {
      status: 'unavailable',
      sent: false,
    });
  throw new ToolError('Nothing ran: the preview has changed since it was shown. Call again to ask anew.', {
    status: 'conflict',
  });
}
