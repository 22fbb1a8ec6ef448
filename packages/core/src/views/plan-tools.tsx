/** @jsxImportSource hono/jsx */
import * as z from 'zod';
import type { Context } from '../define/context.ts';
import { tool } from '../define/tool.ts';
import type { Tool, ToolDefinition } from '../define/tool-definition.ts';
import { type PlanState, SHOW_PLAN, WITHDRAW_PLAN } from '../define/view.ts';
import { ToolError } from '../errors.ts';
import { wordConfirmation } from '../gate/confirmation.ts';
import { Items } from '../inbox/pages/items.tsx';
import { Facts, Question } from '../inbox/pages/summary.tsx';
import { Approvals } from '../plans/approvals.ts';
import { toolHasChanged } from '../plans/binding.ts';
import { shownColumns } from '../plans/columns.ts';
import { shownItems, storedPlan } from '../plans/items.ts';
import { alreadyDecided, effectOfApproval } from '../plans/messages.ts';
import { type Plan, toPlan } from '../plans/plan.ts';
import { searchItems } from '../plans/search.ts';
import type { PlanServices } from '../plans/services.ts';
import { withStaleness } from '../plans/staleness.ts';
import { standingOf } from '../plans/standing.ts';
import { needsBrowser } from '../plans/terms.ts';
import { allows, type ToolEntry } from '../registry/registry.ts';
import type { Runtime } from '../registry/runtime.ts';

const FOR_VIEWS = { ui: { visibility: ['app'] } };

/** A plan of this user's. Anyone else's is as unknown as one that was never made. */
async function ownPlan({ services, registry }: Runtime, id: string, { user }: Context): Promise<Plan> {
  const plan = await services.upkeep.current(id);
  const entry = plan && registry.tool(plan.tool);
  if (plan?.owner === user.name && plan.status !== 'draft' && (!entry || allows(entry, user))) return plan;
  throw new ToolError('This plan is not stored any more, or is not yours.', { status: 'unknown_plan' });
}

/** The entry that can still run a plan, unless the server has changed since. */
function entryFor({ registry }: Runtime, plan: Plan): ToolEntry | undefined {
  const entry = registry.tool(plan.tool);
  return entry?.options === plan.options && !toolHasChanged(entry, plan) ? entry : undefined;
}

/** A dry run that can no longer run stays open in the store, because the trail knows nothing of it. */
function asItStands(runtime: Runtime, plan: Plan): Plan {
  if (plan.status !== 'open') return plan;
  if (plan.expiresAt <= Date.now()) return { ...plan, status: 'expired' };
  return entryFor(runtime, plan)
    ? plan
    : { ...plan, status: 'expired', result: 'The server has changed since it was made.' };
}

/** A dry run ends before its question is worded, so that is done when a view first asks. */
async function worded(runtime: Runtime, plan: Plan, ctx: Context): Promise<Plan> {
  if (plan.status !== 'open' || plan.shown.question) return plan;
  const { services } = runtime;
  const entry = entryFor(runtime, plan);
  if (!entry)
    throw new ToolError('The server has changed since this plan was made, so it cannot be shown or run.');
  const { signal, user, progress, log } = ctx;
  const terms = await wordConfirmation(
    { ...entry, services },
    plan,
    { signal, user, progress, log, plan: storedPlan(services.store, plan) },
    true,
  );
  const columns = shownColumns(plan, terms, undefined, await services.audit.masks.forApprovers());
  const row = await services.plans.annotate(plan.id, 'open', columns);
  return row ? toPlan(row) : ((await services.plans.find(plan.id)) ?? plan);
}

/** What the person at the view can do to get a plan approved. */
async function adviceFor(
  services: PlanServices,
  plan: Plan,
): Promise<Pick<PlanState, 'advice' | 'commands'>> {
  if (plan.status === 'open')
    return { advice: 'To go on with it, ask the agent to run this plan.', commands: [] };
  if (plan.status !== 'waiting') return { commands: [] };
  const isRemote = services.transport === 'http';
  // The server's paths are no business of a remote caller.
  const server = (!isRemote && services.launcher) || services.name;
  const where = isRemote ? ', on the server' : '';
  const staffed = await services.hasApprover(plan.owner, plan.terms);
  const commands = [
    ...(needsBrowser(plan.terms)
      ? []
      : [{ purpose: `To approve it${where}`, line: `${server} approve ${plan.id}` }]),
    ...(staffed ? [] : [{ purpose: `To add an approver${where}`, line: `${server} approver add NAME` }]),
  ];
  const lack = staffed ? '' : ' Nobody can sign in to approve it yet: use a terminal.';
  return {
    advice: `It can be approved only outside the chat. ${effectOfApproval(plan)}${lack}`,
    commands,
  };
}

async function itemsOf({ store }: PlanServices, plan: Plan, query: string, page: number): Promise<string> {
  if (plan.count === 0) return '';
  const stored = shownItems(store, plan);
  const found = await searchItems(plan, stored, query.trim(), page);
  return String(
    <Items plan={plan} found={found} kept={stored.count} leftOut={new Set(plan.leftOut)} ticks={false} />,
  );
}

/**
 * The tools behind the plan view, which draw a plan with the approval page's own components. A model can
 * call them as well as a view can, so none of them approves.
 */
export function planTools(runtime: Runtime): ToolDefinition[] {
  const { services } = runtime;
  const id = z.string().max(64);
  const show = tool(SHOW_PLAN)
    .describe('For the plan view: one of your plans, as HTML. With `page`, a page of its items too.')
    .meta(FOR_VIEWS)
    .readOnly()
    .input({ plan: id, query: z.string().max(200).default(''), page: z.int().min(1).optional() })
    .output(
      {
        status: z.string(),
        standing: z.string(),
        summary: z.string(),
        items: z.string().optional(),
        advice: z.string().optional(),
        commands: z.array(z.object({ purpose: z.string(), line: z.string() })),
        url: z.string().optional(),
      },
      ({ standing }) => standing,
    )
    .run(async (args, ctx): Promise<PlanState> => {
      const plan = asItStands(runtime, await worded(runtime, await ownPlan(runtime, args.plan, ctx), ctx));
      // A link to an old plan is not worth opening a port for.
      const hasPage = plan.terms && (plan.status === 'waiting' || services.transport === 'http');
      return {
        status: plan.status,
        standing: standingOf(plan)[1],
        summary: String(
          <section>
            <Question
              plan={await withStaleness(services.store, plan)}
              base=""
              rejected={undefined}
              heading="h1"
            />
            <Facts plan={plan} hasDiff={false} />
          </section>,
        ),
        items: args.page === undefined ? undefined : await itemsOf(services, plan, args.query, args.page),
        ...(await adviceFor(services, plan)),
        url: hasPage ? await services.linkTo(plan.id) : undefined,
      };
    });
  const withdraw = tool(WITHDRAW_PLAN)
    .describe('For the plan view: withdraw one of your plans, so that it never runs.')
    .meta(FOR_VIEWS)
    .additive()
    .input({ plan: id })
    // Withdrawing writes its own line in the trail, so it takes no permit.
    .gated(async (args, ctx) => {
      const plan = await ownPlan(runtime, args.plan, ctx);
      if (await new Approvals(services).withdraw(plan, 'in their client'))
        return { content: [{ type: 'text', text: `Plan ${plan.id} is withdrawn.` }] };
      const now = await ownPlan(runtime, args.plan, ctx);
      const why = now.endedAt || now.startedAt ? alreadyDecided(now) : `Plan ${now.id} can no longer run.`;
      throw new ToolError(`${why} It was not withdrawn.`);
    });
  return [show, withdraw] as Tool[] as ToolDefinition[];
}
