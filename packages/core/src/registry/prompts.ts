import { RoundContext } from '../ask/context.ts';
import type { Context, User } from '../define/context.ts';
import { checkKeys, MESSAGE_KEYS } from '../define/keys.ts';
import type { Outcome } from '../define/middleware.ts';
import type { PromptDefinition, PromptMessage } from '../define/prompt.ts';
import { ToolError } from '../errors.ts';
import type { Values } from '../schema/fields.ts';
import type { Target } from './pipeline.ts';
import { allows } from './registry.ts';
import type { Runtime } from './runtime.ts';
import { refusedBy } from './tools.ts';

/** The prompts that a user may use. */
export async function listPrompts({ registry, relay }: Runtime, user: User): Promise<Values[]> {
  const own = [...registry.prompts.values()].filter((entry) => allows(entry, user));
  return [...own.map(({ prompt }) => prompt.listing), ...((await relay?.list('prompts', user)) ?? [])];
}

/** The error for a name that no prompt has. It lists the others. */
export async function unknownPrompt(runtime: Runtime, name: string, user: User): Promise<ToolError> {
  const names = (await listPrompts(runtime, user)).map((listing) => listing.name);
  return new ToolError(`Unknown prompt ${JSON.stringify(name)}. Prompts: ${names.join(', ') || 'none'}.`);
}

async function render(
  prompt: PromptDefinition,
  given: Record<string, string>,
  ctx: Context,
): Promise<Outcome> {
  // Clients send "" for a field that the person left blank.
  const filled = Object.entries(given).filter(
    ([key, value]) => value !== '' || prompt.args.schema.required?.includes(key),
  );
  let args: Values;
  try {
    args = prompt.args.parse(Object.fromEntries(filled));
  } catch (error) {
    return refusedBy(error);
  }
  const reply = await prompt.render(args, ctx);
  const written: readonly PromptMessage[] =
    typeof reply === 'string' ? [{ role: 'user', content: reply }] : reply;
  for (const message of written) checkKeys(message, MESSAGE_KEYS, `prompt ${prompt.name}`);
  const messages = written.map(({ role, content }) => ({
    role,
    content: typeof content === 'string' ? ({ type: 'text', text: content } as const) : content,
  }));
  return { status: 'done', kind: 'prompt', result: { description: prompt.draft.description, messages } };
}

/** A request for a prompt: one of the server's own, or else its relay's. */
export function promptTarget(runtime: Runtime, name: string, args: Record<string, string>): Target {
  const entry = runtime.registry.prompts.get(name);
  return {
    kind: 'prompt',
    name,
    effect: 'read-only',
    entry: entry ?? { scope: runtime.scope, rules: [] },
    args,
    asks: entry?.prompt.draft.asks ?? 1,
    subject: `prompt ${name}`,
    relays: !entry,
    async handle(round) {
      const ctx = new RoundContext(round);
      if (entry) return render(entry.prompt, args, ctx);
      const result = await runtime.relay?.prompt(name, args, ctx);
      if (result) return { status: 'done', kind: 'prompt', result };
      return { status: 'refused', error: await unknownPrompt(runtime, name, ctx.user) };
    },
  };
}
