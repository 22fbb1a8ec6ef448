import { baseContext } from '../ask/context.ts';
import { type AuditRecord, toRow } from '../audit/line.ts';
import { handOver, type Run } from '../audit/runs.ts';
import type { ToolResult } from '../define/content.ts';
import type { Permit, RunContext } from '../define/gate.ts';
import { checkKeys } from '../define/keys.ts';
import { errorResult } from '../define/result.ts';
import type { Approval } from '../define/steps.ts';
import { asToolError, DefinitionError, messageOf, ToolError } from '../errors.ts';
import { Grants } from '../plans/grants.ts';
import { TRANSITIONS } from '../plans/lifecycle.ts';
import { asUnchanged, nextCall, timeLeft } from '../plans/messages.ts';
import { variantOf } from '../plans/order.ts';
import type { Plan } from '../plans/plan.ts';
import {
  asPartial,
  eventFor,
  OUTCOME_UNKNOWN,
  outcomeOf,
  replyOf,
  STOPPED_TO_ASK,
  settle,
  summaryOf,
  withFields,
  withText,
} from '../plans/settle.ts';
import { HEARTBEAT_MS } from '../process/identity.ts';
import { repeat } from '../process/repeat.ts';
import { StoreError } from '../store/error.ts';
import { type Clearance, Ended, type GatedCall } from './call.ts';
import type { Candidate } from './candidate.ts';
import { sessionOf } from './sessions.ts';
import { confirmedColumns, holdApproval, noteOfLeftOut, startPlan } from './stored-run.ts';

const RETRY_MS = 2000;

/** Makes one change, at most once, between two lines of the trail. */
export class CallPermit implements Permit<unknown> {
  readonly approval: Approval;
  readonly planned: unknown;
  /** Its plan, if that is stored. */
  plan: Plan | undefined;
  hasRun = false;
  readonly #call: GatedCall;
  readonly #clearance: Clearance;
  readonly #targets: readonly string[] | undefined;
  #run: Run | undefined;
  #partial = false;
  #handedOver: { readonly pid: number | undefined } | undefined;

  constructor(call: GatedCall, clearance: Clearance, targets?: readonly string[]) {
    const { plan, approval } = clearance;
    this.approval = approval;
    this.planned = (plan && (variantOf(plan, plan.after) ?? plan).data) ?? undefined;
    this.plan = plan?.status === 'draft' ? undefined : plan;
    this.#call = call;
    this.#clearance = clearance;
    this.#targets = targets;
    call.permit = this;
  }

  get isByPerson(): boolean {
    return !['waived', 'unattended', 'grant', 'dialog', 'client'].includes(this.approval.via);
  }

  async run(
    work: Parameters<Permit['run']>[0],
    options: Parameters<Permit['run']>[1] = {},
  ): Promise<ToolResult> {
    const { tool, round, services } = this.#call;
    if (this.#run) throw new DefinitionError(round.options.subject, 'a permit runs once.');
    checkKeys(options, { alone: true }, round.options.subject);
    const run = {
      line: 0,
      mayWait: false,
      plan: this.plan?.id,
      targets: this.#targets,
      alone: options.alone ?? false,
    };
    this.#run = run;
    const note = this.plan?.leftOut.length ? await noteOfLeftOut(this.#call, this.plan) : undefined;
    await this.#begin(run);
    this.hasRun = true;
    using _alive = services.audit.runs.keepAlive(run);
    using context = this.#context(run);
    let result: ToolResult;
    let error: ToolError | undefined;
    try {
      if (run.mayWait) await services.audit.runs.turnOf(run, context.ctx.signal);
      if (this.#clearance.grant) await this.#checkGrant(this.#clearance.grant);
      const made = await services.traced('apply', tool.name, this.#clearance.plan?.id, async () =>
        work(context.ctx),
      );
      result = typeof made === 'string' ? { content: [{ type: 'text', text: made }] } : made;
    } catch (thrown) {
      error = asToolError(services.store.explain(thrown), tool.name, services.audit.masks.hideSecrets);
      // From here on something may have changed, and only the tool itself can say otherwise.
      if (error !== thrown || error instanceof StoreError)
        error = new ToolError(`${error.message}\nIt may have made part of its change.`);
      const kept = await this.keep(error);
      if (kept) throw new Ended({ status: 'refused', error: kept });
      result = errorResult(error);
    }
    if (this.#partial) result = asPartial(result);
    if (note) result = withFields(withText(result, note), { left_out: this.plan?.leftOut.length });
    result = await this.#end(run, result, error);
    if (error) throw new Ended(outcomeOf(result, true));
    return result;
  }

  /** `ctx.handOver`. Another process settles the work by its plan, so that is stored now if it was not. */
  async handOver(pid: number | undefined, candidate: Candidate): Promise<void> {
    const { plans } = this.#call.services;
    const { id } = await candidate.store();
    const columns = !this.plan && {
      ...(await confirmedColumns(this.#call, this.#clearance, candidate.plan)),
      started_at: Date.now(),
    };
    await plans.together(async (move, sql) => {
      if (columns) this.plan = await move(id, 'join', { columns });
      await sql`UPDATE askfirst_plans SET partial = ${Number(this.#partial)} WHERE id = ${id}`;
      await handOver(sql, this.#run as Run, id, pid);
    });
    this.#handedOver = { pid };
  }

  /** If it is certain that nothing was sent, a person's approval holds. This then gives what the caller is told. */
  async keep(error: ToolError): Promise<ToolError | undefined> {
    const { audit } = this.#call.services;
    const { plan: seen } = this.#clearance;
    if (error.outcome?.sent !== false || !this.isByPerson || !seen || this.#partial || this.#handedOver)
      return undefined;
    let kept: Plan | undefined = seen;
    const summary = (await audit.masks.forRecords())(`${error.message}\nIts approval holds.`);
    if (this.hasRun || !seen.approval)
      kept = await holdApproval(
        this.#call,
        this.#clearance,
        seen,
        this.hasRun ? 'giveBack' : 'keep',
        summary,
      );
    else if (!this.#call.round.options.starts) await audit.note({ ...this.#line('refused'), summary });
    if (!kept) return undefined;
    const { message, outcome } = asUnchanged(error);
    const advice = this.#call.round.options.starts
      ? ''
      : `\nThe approval holds for ${timeLeft(kept)}: ${nextCall(kept)}.`;
    return new ToolError(message + advice, { ...outcome, plan: kept.id });
  }

  /** It comes after the `started` line and the wait for a turn, so that no revoke before the work is missed. */
  async #checkGrant(grant: string): Promise<void> {
    if (!(await new Grants(this.#call.services).holds(grant)))
      throw new ToolError('Nothing ran: its grant has just ended. Call again to ask anew.', {
        status: 'conflict',
      });
  }

  #line(outcome: string): AuditRecord {
    const { tool, round } = this.#call;
    const { plan, approval, terms, grant } = this.#clearance;
    return {
      grant,
      session: sessionOf(this.#call),
      user: round.peer.user.name,
      tool: tool.name,
      plan: this.plan || tool.action.steps ? plan?.id : undefined,
      outcome,
      summary: terms.message,
      reason: approval.reason,
      via: approval.via,
      approver: approval.by,
    };
  }

  /** Puts the intent on disk. */
  async #begin(run: Run): Promise<void> {
    const call = this.#call;
    const { round, services, args } = call;
    const { audit } = services;
    await services.upkeep.sweep();
    await round.settled();
    round.hasBegunChange = true;
    if (round.peer.signal.aborted) throw new ToolError('The call was cancelled.');
    call.recheck();
    if (this.plan) {
      this.plan = await startPlan(call, this.#clearance, this.plan, run);
      return;
    }
    const line = { ...this.#line('started'), args: this.#clearance.plan?.args ?? args };
    await audit.commit({
      row: toRow(line, await audit.masks.forRecords(), line.plan && 'running'),
      starts: run,
    });
  }

  /** The work's context. A stored plan's signal also aborts when its task is cancelled, in any process. */
  #context({ line }: Run): { readonly ctx: RunContext } & Disposable {
    const { round, services } = this.#call;
    const ctx = {
      ...baseContext(round),
      line,
      markPartial: (): void => {
        this.#partial = true;
      },
    };
    const id = this.plan?.id;
    if (!id) return { ctx, [Symbol.dispose]() {} };
    const cancelled = new AbortController();
    const watching = repeat(
      HEARTBEAT_MS,
      async () => (await services.plans.shouldStop(id)) && cancelled.abort(),
    );
    const signal = AbortSignal.any([ctx.signal, cancelled.signal]);
    return { ctx: { ...ctx, signal }, [Symbol.dispose]: () => void watching.stop() };
  }

  /** Records how the run ended. If the store is away, it tells the caller and keeps trying. */
  async #end({ line }: Run, result: ToolResult, error: ToolError | undefined): Promise<ToolResult> {
    const { services } = this.#call;
    const { plans, audit } = services;
    const { plan } = this;
    const partial = this.#partial;
    // With no process to watch, nobody can tell whether the work of a step that failed goes on.
    const isLost =
      this.#handedOver !== undefined && this.#handedOver.pid === undefined && error !== undefined;
    if (plan && this.#handedOver && !isLost) {
      const columns = { partial: Number(partial), reply: replyOf(services, plan, result) };
      if (partial || columns.reply) await plans.annotate(plan.id, 'running', columns).catch(() => {});
      return result;
    }
    const uncertain = isLost || error?.outcome?.status === OUTCOME_UNKNOWN;
    const record = async (): Promise<void> => {
      // If the store was replaced during the run, its new trail at least says what came of it.
      if (
        plan &&
        ((await settle(services, plan, result, { partial, uncertain })) || (await plans.find(plan.id)))
      )
        return;
      const { to } = TRANSITIONS[eventFor(result, uncertain)];
      const ending = {
        ...this.#line(result === STOPPED_TO_ASK ? 'asked' : to),
        summary: summaryOf(result),
        partial: partial || undefined,
        ends: line,
      };
      await audit.commit({
        row: toRow(ending, await audit.masks.forRecords(), ending.plan && to),
        ends: line,
      });
    };
    try {
      await record();
      return result;
    } catch (failure) {
      const retrying = repeat(RETRY_MS, () => record().then(() => void retrying.stop()));
      const cause = messageOf(services.store.explain(failure));
      console.error(`The outcome of line ${line} of the audit trail is not recorded yet: ${cause}`);
      return withText(
        result,
        `This did run, so do not repeat it. Its outcome is not in the audit trail yet. ${cause}`,
      );
    }
  }
}
