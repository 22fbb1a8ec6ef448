import {
  type BaseContext,
  type GateContext,
  type RunContext,
  ToolError,
  type ToolResult,
} from '@askfirst/core';
import { checkUnmasked, forward, type Json, metaOf } from '@askfirst/core/proxy';
import { planAfter } from './effect/following.ts';
import { checkPreview, confirmationOf, planCall } from './effect/plan.ts';
import { targetsOf } from './effect/targets.ts';
import { askedAlike } from './flow/asked.ts';
import { type FlowCall, sendingOf } from './flow/call.ts';
import type { Flow } from './flow/facts.ts';
import { flowOf } from './flow/flow.ts';
import { noteCall, noteResult } from './flow/learning.ts';
import type { Memory } from './flow/memory.ts';
import { rememberOf } from './grants/scopes.ts';
import type { Guarded } from './guarded.ts';
import type { GuardedTool } from './pins/catalog.ts';
import { type Effect, effectOf } from './profiles/effect.ts';
import { rootsOf } from './profiles/roots.ts';
import { inWorkdir, workdirOf } from './profiles/workdir.ts';
import { autoOf } from './rules/auto.ts';
import { denial } from './rules/policy.ts';
import { sendKept } from './undo/call.ts';
import type { Kept } from './undo/keeper.ts';

/** What the session's past says of a call. Once a person has been asked, that stays as it was. */
async function follow({ source }: Guarded, memory: Memory, call: FlowCall, ctx: GateContext): Promise<Flow> {
  const sending = sendingOf(call);
  const flowWith = (granted: readonly string[]): Flow =>
    flowOf(memory, call, { config: source.vouch, granted }, sending);
  const flow = flowWith([]);
  if (sending.to.length === 0 && flow.concerns.length === 0) return flow;
  return ctx.once('flow', async () =>
    flow.unvouched.length > 0 ? flowWith(await ctx.gate.grantedPlaces()) : flow,
  );
}

/**
 * One guarded call, from its rules to its result. It starts again from the top when an answer comes, or when an
 * approval starts it, so the rules always judge the disk as it is just before the call.
 */
export async function guardCall(
  guarded: Guarded,
  tool: GuardedTool,
  args: Json,
  memory: Memory,
  ctx: GateContext,
): Promise<ToolResult> {
  const { upstream, catalog, reason } = guarded;
  const facts = { tool: tool.name, args, user: ctx.user };
  const effectWith = (roots: readonly string[]): Effect =>
    effectOf(tool.profile, facts, roots, workdirOf(guarded));
  let effect = effectWith([]);
  const isWrite = !tool.readOnly || effect.kind !== 'read';
  if (effect.roots && (isWrite || tool.policy.readsRoles)) effect = effectWith(await rootsOf(ctx));
  async function send(caller: BaseContext, meta: Json | undefined): Promise<ToolResult> {
    const call = { tool, args, effect };
    noteCall(memory, call);
    try {
      const result = await inWorkdir(guarded, effect, () =>
        forward(upstream, tool.live, args, caller, { isWrite, meta, check: () => catalog.check(tool) }),
      );
      noteResult(memory, call, { ...result }, guarded.source.trustHints);
      return result;
    } catch (error) {
      // A server's error is its text too.
      if (error instanceof ToolError && error.outcome?.jsonrpc)
        noteResult(memory, call, { content: error.message, isError: true }, false);
      throw error;
    }
  }

  const flow = await follow(guarded, memory, { tool, args, effect }, ctx);
  const decision = tool.policy.decide(args, ctx.user, effect, flow);
  if (decision.action === 'deny') throw denial(tool.offeredAs, decision);
  // With no client, an approval has started the call, and has to be used up.
  if (decision.action === 'allow' && !isWrite && ctx.client) return send(ctx, metaOf(ctx));
  if (isWrite) checkUnmasked(args);
  const targets = isWrite ? targetsOf(guarded.source, effect) : undefined;

  const keepAndSend = (
    run: RunContext,
    meta: Json | undefined,
    objection: (kept: Kept) => string | undefined,
  ): Promise<ToolResult> =>
    sendKept(guarded, effect, { line: run.line, tool: tool.offeredAs, session: ctx.session }, objection, () =>
      send(run, meta),
    );

  const unasked =
    decision.action === 'allow'
      ? { waive: `Allowed (${decision.because}).`, objection: () => undefined }
      : await autoOf(guarded, decision, effect, ctx);
  if (unasked) {
    const permit = await ctx.gate.admit({ targets }, { waive: unasked.waive });
    return permit.run((run) => keepAndSend(run, metaOf(run), unasked.objection), { alone: effect.local });
  }

  // Not every server announces a change, so a tool is listed again before it is asked about, and before it runs.
  const checkListed = (): Promise<void> => upstream.refresh(ctx).then(() => catalog.check(tool));
  const remember = rememberOf(guarded, tool, decision, effect, args, flow);
  // A grant answers a concern only by vouching for its place.
  const granted = flow.concerns.length === 0 && (await ctx.gate.granted({ targets, remember }));
  if (granted) {
    await checkListed();
    const moved = (): string | undefined =>
      Bun.deepEquals(remember, rememberOf(guarded, tool, decision, effect, args, flow))
        ? undefined
        : 'its grant no longer covers it';
    return granted.run((run) => keepAndSend(run, metaOf(run), moved), { alone: effect.local });
  }
  const permit = await askedAlike(memory, { tool, args, effect }, decision.concerns, (concerns) =>
    ctx.gate.admit(
      {
        targets,
        remember,
        reason,
        plan: () =>
          checkListed().then(() => planCall(guarded, tool, { ...decision, concerns }, effect, args, ctx)),
        after: (earlier, planned) =>
          planAfter(guarded, { tool: tool.offeredAs, args }, earlier, planned, ctx.user),
      },
      (planned) => confirmationOf(guarded, tool, decision, effect, planned, args),
    ),
  );
  await checkListed();
  const { preview, undo, roots } = permit.planned;
  if (roots) effect = effectWith([...roots, ...(effect.roots ?? [])]);
  const brokenPromise = ({ gap }: Kept): string | undefined =>
    gap && undo && undo.extent !== 'none' ? `it can no longer be undone, because ${gap}` : undefined;
  return permit.run(
    async (run) => {
      if (preview) await checkPreview(guarded, tool, preview, args, run);
      return keepAndSend(run, metaOf(run, true), brokenPromise);
    },
    { alone: preview !== undefined || effect.local },
  );
}
