import type { Action, EarlierPlan } from '../define/gate.ts';
import type { Confirmation } from '../define/steps.ts';
import { ToolError } from '../errors.ts';
import { nextCall } from '../plans/messages.ts';
import { touches } from '../plans/order.ts';
import type { Plan, Variant } from '../plans/plan.ts';
import { toJson } from '../text/json.ts';
import { printableLines } from '../text/printable.ts';
import { hideIn } from '../text/secrets.ts';
import type { GatedCall } from './call.ts';

const POLL_MS = 20;
/** An agent may make its calls all at once, so the one that comes first may be only a moment behind. */
const PATIENCE_MS = 1500;
/** With more earlier plans than this, only the likely choices of them are worked out. */
const MOST_FOR_ALL_CHOICES = 4;
const MOST_EARLIER = 50;
const LARGEST_VARIANTS = 4_000_000;

/** The choices among earlier plans that an approver may make, the likeliest first. */
function choicesOf(earlier: readonly Plan[]): Plan[][] {
  const all = [...earlier];
  if (all.length > MOST_FOR_ALL_CHOICES)
    return [all, ...all.map((left) => all.filter((plan) => plan !== left))];
  const subsets = all.reduce<Plan[][]>((sets, plan) => sets.flatMap((set) => [[...set, plan], set]), [[]]);
  return subsets.slice(0, -1);
}

/** Works out what a new plan would do after those that wait, or are approved, for the same files. */
export async function variantsOf(
  { services, round }: GatedCall,
  { targets = [], after }: Action<unknown>,
  data: unknown,
  callDigest: string,
  word: (data: unknown) => Confirmation | undefined,
): Promise<Variant[]> {
  if (!after || !targets.some((target) => target.startsWith('/'))) return [];
  const owner = round.peer.user.name;
  const open = await services.plans.unexpired(
    ['waiting', 'approved'],
    (sql) => sql`owner = ${owner} AND targets IS NOT NULL`,
  );
  const line = open.filter((plan) => touches(plan, targets));
  // A call follows a plan of its own only if another has come between them.
  const earlier = line.slice(0, line.findLastIndex((plan) => plan.callDigest !== callDigest) + 1);
  if (earlier.length > MOST_EARLIER) return [];
  const hide = await services.audit.masks.forApprovers();
  const variants: Variant[] = [];
  let size = 0;
  for (const choice of choicesOf(earlier)) {
    const made = await after(
      choice.map(({ tool, args, data: planned }): EarlierPlan => ({ tool, args, planned })),
      data,
    );
    if (!made) continue;
    const { message = '', warnings } = (word(made.data) ?? {}) as {
      message?: string;
      warnings?: readonly string[];
    };
    const items = (made.items ?? []).map(({ label, detail, diff }) => ({ label, detail, diff }));
    const shown = hideIn({ question: printableLines(message), warnings, items }, hide);
    const variant = { after: choice.map(({ id }) => id), data: made.data, ...shown };
    size += toJson(variant, `${round.options.subject}, after()`).length;
    if (size > LARGEST_VARIANTS && variants.length > 0) break;
    variants.push(variant);
  }
  return variants;
}

/** Returns once the plans that this one was approved to follow have ended. Its approval holds if they do not. */
export async function awaitTurn({ services, round }: GatedCall, { id, after }: Plan): Promise<void> {
  // They are oldest first, and only the first that has not ended is watched.
  for (const earlier of after)
    for (let deadline = Date.now() + PATIENCE_MS; ; await Bun.sleep(POLL_MS)) {
      round.peer.signal.throwIfAborted();
      const first = await services.upkeep.current(earlier);
      if (!first || first.endedAt !== undefined) break;
      if (first.status === 'running') deadline = Date.now() + PATIENCE_MS;
      if (Date.now() > deadline)
        throw new ToolError(
          `Nothing ran: plan ${first.id} changes the same file, and comes first. Call that one first: ${nextCall(first)} as then. This approval holds.`,
          { status: 'conflict', plan: id, sent: false },
        );
    }
}
