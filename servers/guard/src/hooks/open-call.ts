import { type GateContext, type Host, type Permit, ToolError, type ToolResult } from '@askfirst/core';
import { textOf } from '@askfirst/core/proxy';
import type { Common } from '../config/sources.ts';
import { wordQuestion } from '../effect/question.ts';
import { askedAlike } from '../flow/asked.ts';
import type { Flow } from '../flow/facts.ts';
import { noteCall } from '../flow/learning.ts';
import type { Memory } from '../flow/memory.ts';
import { rememberPlaces } from '../grants/scopes.ts';
import { type Decision, denial } from '../rules/policy.ts';
import { type Keeping, keeperOf } from '../undo/keeper.ts';
import type { HookClient, Objection } from './event.ts';
import { judgeClientCall } from './judge.ts';
import type { ClientCall } from './tools.ts';
import { watchUnkept } from './unkept.ts';

/** All that a client's call is judged by and recorded with. */
export interface Setting {
  readonly host: Host;
  readonly client: HookClient;
  readonly common: Common;
  /** The real places of the guard's config and state. */
  readonly own: readonly string[];
  readonly memory: Memory;
  readonly session: string;
}

/** `unseen` is for a call of which the client says no more, as when the user has refused it. */
type Ending = 'ran' | 'failed' | 'unseen';

function reasonsFor({ because, doubt, concerns = [] }: Decision): string[] {
  if (concerns.length > 0) return [...concerns];
  return [`It asks first (${because}${doubt ? `, whose condition could not be evaluated: ${doubt}` : ''}).`];
}

/** A call that the client makes itself, from the hook before it to the hook after it. In between it is a run of the gate. */
export class OpenCall {
  /** What the client is told. With no objection, the call's line and its snapshot are on disk by then. */
  readonly answer: Promise<Objection | undefined>;
  readonly #name: string;
  readonly #call: ClientCall;
  readonly #setting: Setting;
  readonly #ending = Promise.withResolvers<Ending>();
  readonly #recorded: Promise<unknown>;
  #keeping: Keeping | undefined;

  constructor(name: string, call: ClientCall, setting: Setting) {
    [this.#name, this.#call, this.#setting] = [name, call, setting];
    const { host, session } = setting;
    const { promise, resolve, reject } = Promise.withResolvers<Objection | undefined>();
    this.answer = promise;
    // The same command is another one in another folder.
    const args = { ...call.args, cwd: call.place.cwd };
    this.#recorded = host
      .gated({ tool: name, args, session, project: call.place.project }, (ctx) => this.#admit(ctx, resolve))
      .then((result) => resolve({ decision: 'deny', reason: textOf(result) }), reject);
  }

  /** Settles what undo has of a call that has not ended, and may never. Its end, if that comes, replaces this. */
  setAside(): void {
    if (this.#setting.client.reportsAll) this.#keeping?.dropIfIdle();
    else this.#keeping?.end('it was never seen to end');
    this.#keeping = undefined;
  }

  /** Resolves once its outcome is recorded. */
  async end(ending: Ending): Promise<void> {
    this.#ending.resolve(ending);
    await this.#recorded;
  }

  /** Where the client cannot ask, a plan waits. Its permit is for the same call, once that is approved. */
  #wait(
    ctx: GateContext,
    decision: Decision,
    flow: Flow,
    reasons: readonly string[] = [],
  ): Promise<Permit<unknown>> {
    const [tool, { args, effect }, { host, client }] = [this.#name, this.#call, this.#setting];
    const { action, show, group } = decision;
    const wording = { server: client.title, tool, args: host.secrets.hideIn(args), show, warnings: [] };
    return ctx.gate.admit(
      { remember: rememberPlaces(tool, decision, flow, effect), plan: () => ({ data: reasons }) },
      (planned) => ({
        message: wordQuestion({ ...wording, reasons: planned }),
        warnings: planned.slice(1),
        secondPerson: action === 'approval',
        approverGroup: group,
      }),
    );
  }

  async #admit(ctx: GateContext, tell: (objection: Objection | undefined) => void): Promise<ToolResult> {
    const [name, call] = [this.#name, this.#call];
    const { host, client, common, own, memory, session } = this.#setting;
    const { flow, decision } = judgeClientCall(memory, call, common, own, await ctx.gate.grantedPlaces());
    const { action, because, group } = decision;
    if (action === 'deny') throw denial(name, decision);
    const reasons = reasonsFor(decision);
    const isAsked = action === 'confirm' && client.asks && group === undefined;
    const basis = isAsked
      ? `${client.title} asks the user. ${reasons.join(' ')}`
      : decision.rule
        ? `Allowed (${because}).`
        : `Left to the permissions of ${client.title}.`;
    const permit = await (action === 'allow' || isAsked
      ? ctx.gate.admit({ via: isAsked ? 'dialog' : decision.rule ? undefined : 'client' }, { waive: basis })
      : askedAlike(memory, call, reasons, (worded) => this.#wait(ctx, decision, flow, worded)));
    return permit.run(async ({ line }) => {
      noteCall(memory, call, call.written);
      const gap = call.args.run_in_background === true ? 'it went on in the background' : undefined;
      const keeping = call.effect.local
        ? keeperOf(host).keep({ ...call.effect, lenient: true }, common.undo, {
            line,
            tool: name,
            session,
            gap,
          })
        : undefined;
      this.#keeping = keeping;
      const whyLost = watchUnkept(call.written, keeping?.snapshot);
      // The client's dialog can make no grant.
      const hint =
        decision.rule || flow.unvouched.length === 0 ? '' : ': name a place in a prompt, and it stops asking';
      tell(
        isAsked ? { decision: 'ask', reason: `${reasons.join('\n')}\n(askfirst-guard${hint})` } : undefined,
      );
      const ending = await this.#ending.promise;
      if (ending === 'unseen') {
        this.setAside();
        const summary = `${client.title} never said how it ended. It may have been refused there.`;
        throw new ToolError(summary, { status: 'outcome_unknown' });
      }
      const lost = keeping?.gap ?? whyLost();
      keeping?.end(lost);
      const unkept = lost ? ` It cannot be undone in full, because ${lost}.` : '';
      if (ending === 'failed') throw new ToolError(`${client.title} says that it failed.${unkept}`);
      return `${client.title} ran it.${unkept}`;
    });
  }
}
