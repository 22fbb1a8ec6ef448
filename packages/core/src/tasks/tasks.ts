import type { Caller, Peer } from '../ask/peer.ts';
import type { Outcome } from '../define/middleware.ts';
import { ToolError } from '../errors.ts';
import { Approvals } from '../plans/approvals.ts';
import { keptOutcome } from '../plans/collect.ts';
import { asUnchanged, unknownPlan, unusableReason } from '../plans/messages.ts';
import type { Plan } from '../plans/plan.ts';
import { hasDied } from '../process/identity.ts';
import { failed, throughMiddleware } from '../registry/middleware.ts';
import { whyForbidden } from '../registry/pipeline.ts';
import type { Runtime } from '../registry/runtime.ts';
import { toToolResult } from '../registry/tools.ts';
import type { Values } from '../schema/fields.ts';
import { storable } from '../text/printable.ts';
import { INTERNAL_ERROR, Jobs } from './jobs.ts';
import { TaskRepository, type TaskRow } from './repository.ts';
import { Starter } from './starter.ts';

/** How long cancelling waits for a job in this process to notice. */
const CANCEL_GRACE_MS = 500;

/** A server's tasks: jobs, and views of the plans that wait. Any replica answers for any of them. */
export class Tasks {
  readonly starter: Starter;
  readonly jobs: Jobs;
  readonly #runtime: Runtime;
  readonly #stored: TaskRepository;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#stored = new TaskRepository(runtime.services.store, runtime.services.planTtlMs);
    this.starter = new Starter(runtime);
    this.jobs = new Jobs(runtime, this.#stored);
  }

  /** Makes a task of a plan that waits. */
  follow(
    tool: string,
    { plan, message }: Extract<Outcome, { status: 'waiting' }>,
    { user }: Peer,
  ): Promise<TaskRow> {
    this.starter.watch();
    const masked = this.#runtime.services.audit.masks.hideSecrets(message);
    return this.#stored.create({ owner: user.name, tool, plan, message: storable(masked) });
  }

  /** A task as it stands now, if it is this caller's. */
  async get(id: string, caller: Caller): Promise<TaskRow | undefined> {
    const task = await this.#stored.find(id, caller.user.name);
    if (task?.status !== 'working') return task;
    return (
      (await (task.plan ? this.#viewPlan(task, task.plan, caller) : this.#viewJob(task))) ??
      this.get(id, caller)
    );
  }

  /** Takes answers to a task's questions. They count as a form's would. False if there is no such task. */
  async update(id: string, responses: Readonly<Values>, caller: Caller): Promise<boolean> {
    for (;;) {
      const task = await this.#steerable(id, caller);
      if (task?.status !== 'input_required') return task !== undefined;
      if (await this.jobs.answer(task, responses, caller)) return true;
    }
  }

  /** Stops a job, or withdraws a plan that no other task follows. What has started is asked to stop, and ends as it really does. */
  async cancel(id: string, caller: Caller): Promise<boolean> {
    for (;;) {
      const task = await this.#steerable(id, caller);
      if (task?.status !== 'working' && task?.status !== 'input_required') return task !== undefined;
      const changed =
        task.status === 'working'
          ? this.#stored.update(task, { stop: 1 })
          : this.#stored.end(task, 'cancelled', undefined);
      if (!(await changed)) continue;
      await Promise.race([this.jobs.abort(id), Bun.sleep(CANCEL_GRACE_MS)]);
      await this.get(id, caller);
      return true;
    }
  }

  async #steerable(id: string, caller: Caller): Promise<TaskRow | undefined> {
    const task = await this.#stored.find(id, caller.user.name);
    if (!task || caller.mayChange || this.#runtime.registry.tool(task.tool)?.tool.effect === 'read-only')
      return task;
    throw new ToolError(`${task.tool} changes things, and this token may only read. Nothing changed.`);
  }

  #fail(task: TaskRow, message: string): Promise<TaskRow | undefined> {
    return this.#stored.end(task, 'failed', message, { code: INTERNAL_ERROR, message });
  }

  async #viewJob(task: TaskRow): Promise<TaskRow | undefined> {
    if (this.jobs.runsHere(task.id) || !hasDied(task.runner ?? undefined, Number(task.beat_at))) return task;
    return this.#fail(
      task,
      `The process that ran ${task.tool} died. It may have done part of its work, and is not run again.`,
    );
  }

  async #viewPlan(task: TaskRow, id: string, caller: Caller): Promise<TaskRow | undefined> {
    const { services } = this.#runtime;
    const plan = await services.upkeep.current(id);
    if (plan && task.stop && (plan.status === 'waiting' || plan.status === 'approved')) {
      // Each task is marked before it looks, so of two that are cancelled together at least one withdraws.
      if (await this.#stored.isFollowed(id)) {
        const message = `This call no longer waits. Plan ${id} still runs if it is approved, because another call waits for it. Have it rejected to stop that.`;
        return this.#stored.end(task, 'cancelled', message);
      }
      await new Approvals(services).withdraw(plan, 'by cancelling its task');
      return undefined;
    }
    switch (plan?.status) {
      case 'waiting':
        this.starter.watch();
        return task;
      case 'approved':
        this.starter.consider(plan, caller);
        return { ...task, message: `Plan ${id} is approved. ${plan.held ?? 'It has not started yet.'}` };
      case 'running':
        if (task.stop) await services.plans.annotate(id, 'running', { stop: 1 });
        return { ...task, message: `Plan ${id} is running.` };
      case 'withdrawn':
        return this.#stored.end(
          task,
          'cancelled',
          `Plan ${id} was withdrawn. Nothing changed. ${plan.result}`,
        );
      case 'interrupted':
        return this.#fail(task, `Plan ${id} was interrupted, and is not run again. ${plan.result}`);
      case 'succeeded':
      case 'failed':
        return this.#complete(task, await this.#collect(plan, caller));
      default:
        return this.#complete(task, {
          status: 'refused',
          error: asUnchanged((plan && unusableReason(plan)) ?? unknownPlan(id)),
        });
    }
  }

  /** The result passes through the middleware, as it does for a call that comes for it. */
  async #collect(plan: Plan, caller: Caller): Promise<Outcome> {
    const bound = this.#runtime.registry.tool(plan.tool);
    if (!bound) return failed(unusableReason(plan));
    const { name, effect } = bound.tool;
    const call = {
      kind: 'tool',
      name,
      effect,
      args: plan.args,
      user: caller.user,
      background: false,
      id: { callId: plan.id },
    } as const;
    const forbidden = whyForbidden({ entry: bound, name, effect: 'read-only' }, caller);
    if (forbidden) throw forbidden;
    const kept = await keptOutcome({ ...bound, services: this.#runtime.services }, plan);
    await this.#runtime.services.plans.markCollected(plan.id);
    return throughMiddleware(bound.scope.middleware, call, async () => kept);
  }

  #complete(task: TaskRow, outcome: Outcome): Promise<TaskRow | undefined> {
    const result = toToolResult(
      this.#runtime,
      task.tool,
      outcome as Exclude<Outcome, { status: 'asking' | 'task' }>,
    );
    return this.#stored.end(task, 'completed', undefined, result);
  }
}

const opened = new WeakMap<Runtime, Tasks>();

/** The tasks of a running server. */
export function tasksOf(runtime: Runtime): Tasks {
  const tasks = opened.get(runtime) ?? new Tasks(runtime);
  opened.set(runtime, tasks);
  return tasks;
}
