import { newJournal } from '../ask/journal.ts';
import type { Caller } from '../ask/peer.ts';
import { Round } from '../ask/round.ts';
import type { Outcome } from '../define/middleware.ts';
import { messageOf, ToolError } from '../errors.ts';
import { toolHasChanged } from '../plans/binding.ts';
import type { Plan } from '../plans/plan.ts';
import { type Repeating, repeat } from '../process/repeat.ts';
import { runRound, whileChanging, whyForbidden } from '../registry/pipeline.ts';
import type { ToolEntry } from '../registry/registry.ts';
import type { Runtime } from '../registry/runtime.ts';
import { maskedError, toolTarget } from '../registry/tools.ts';
import { StoreError } from '../store/error.ts';
import { storable } from '../text/printable.ts';
import { AbsentPeer } from './absent-peer.ts';

const POLL_MS = 250;
/** A plan that could not be started is tried again this rarely. */
const RETRY_MS = 5000;

/** Starts the approved plans whose terms say that approval starts them, by making their call again. */
export class Starter {
  readonly #runtime: Runtime;
  /** When each approval may be tried again here, and whether only its owner's asking does that. */
  readonly #tried = new Map<string, { readonly until: number; readonly needsOwner: boolean }>();
  #polling: Repeating | undefined;
  #closed = false;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    runtime.beforeClose(() => {
      this.#closed = true;
      return this.#polling?.stop();
    });
  }

  /** Watches the store from now on. A terminal client starts only the plan that it waits for. */
  watch(): void {
    const { transport, plans } = this.#runtime.services;
    if (this.#polling || this.#closed || transport === 'cli') return;
    this.#polling = repeat(POLL_MS, () => this.#look(), 'Approved plans cannot be looked for');
    plans.onMoved.add(this.#polling.now);
  }

  /** Starts a plan if it is valid for this server. With `caller`, its owner is asking after it right now. */
  consider(plan: Plan, caller?: Caller): void {
    const runtime = this.#runtime;
    const entry = runtime.registry.tool(plan.tool);
    const key = `${plan.id} ${plan.decidedAt}`;
    const tried = this.#tried.get(key);
    // Servers with other options may share the store, and only its owner can be sure that none of them runs.
    if (this.#closed || !entry?.tool.isGated || (entry.options !== plan.options && !caller)) return;
    if (tried && (Date.now() < tried.until || (tried.needsOwner && !caller))) return;
    this.#tried.set(key, { until: Number.POSITIVE_INFINITY, needsOwner: true });
    const trying = this.#try(entry, plan, caller).then(
      (mayPass) => void this.#tried.set(key, { until: Date.now() + RETRY_MS, needsOwner: !mayPass }),
      (error: unknown) => {
        console.error(`Plan ${plan.id} could not be started yet: ${messageOf(error)}`);
        this.#tried.delete(key);
      },
    );
    void whileChanging(runtime, trying);
  }

  async #look(): Promise<void> {
    const { store, plans, upkeep, operator } = this.#runtime.services;
    if (!store.exists) return;
    await upkeep.sweep();
    const starts = operator.runOnApproval ? ['task', 'flag'] : ['task'];
    const found = await plans.unexpired(['approved', 'running'], (sql) => sql`starts IN ${sql(starts)}`);
    const keys = new Set(found.map(({ id, decidedAt }) => `${id} ${decidedAt}`));
    for (const key of this.#tried.keys()) if (!keys.has(key)) this.#tried.delete(key);
    for (const plan of found) if (plan.status === 'approved') this.consider(plan);
  }

  /** Gives true if what kept the plan from starting may pass by itself. */
  async #try(entry: ToolEntry, plan: Plan, present: Caller | undefined): Promise<boolean | undefined> {
    const runtime = this.#runtime;
    const { name } = entry.tool;
    const anew = 'Make a new plan.';
    if (entry.options !== plan.options)
      return this.#hold(
        plan,
        'It was made while the server had other options or another working directory.',
        anew,
      );
    if (toolHasChanged(entry, plan)) return this.#hold(plan, `It was made before ${name} changed.`, anew);
    const target = toolTarget(runtime, entry, plan.args);
    const callers = present?.mayChange ? [present] : plan.caller ? runtime.currentCallers(plan.caller) : [];
    const caller = callers.find((one) => !whyForbidden(target, one)) ?? callers[0];
    if (!caller) return this.#hold(plan, `The token of ${plan.owner} has expired or is no longer accepted.`);
    const peer = new AbsentPeer(runtime, caller, runtime.stopping);
    const round = new Round({ ...newJournal(), id: plan.id }, peer, {
      ...target,
      unattended: true,
      starts: plan.id,
    });
    const run = (): Promise<Outcome> => runRound(runtime, target, round, true);
    const outcome = await (runtime.tracing?.background(name, run) ?? run());
    if (!('error' in outcome)) return this.#hold(plan, 'Middleware answered in its place.');
    if (runtime.services.store.explain(outcome.error) instanceof StoreError) throw outcome.error;
    const mayPass = outcome.error instanceof ToolError && outcome.error.outcome?.sent === false;
    const why = maskedError(runtime, outcome.error, name).message;
    await this.#hold(plan, why, mayPass ? 'It is tried again until its approval lapses.' : undefined);
    return mayPass;
  }

  /** Says why a plan stays approved, if it does. Of several servers that find the same, one writes the line. */
  async #hold(plan: Plan, why: string, next = "It waits for its owner's next call."): Promise<undefined> {
    const { plans, audit } = this.#runtime.services;
    const held = storable((await audit.masks.forRecords())(`${why} ${next}`), 1000);
    await plans.together(async (move, sql) => {
      const same = await sql`SELECT 1 FROM askfirst_plans WHERE id = ${plan.id} AND held = ${held}`;
      if (same.length === 0)
        await move(plan.id, 'hold', { columns: { held }, unchangedSince: plan, line: { summary: held } });
    }, plan.id);
  }
}
