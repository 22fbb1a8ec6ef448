import { isAbsolute } from 'node:path';
import type { Json } from '@askfirst/core/proxy';
import * as z from 'zod';
import type { Effect } from '../profiles/effect.ts';
import { type Places, placedUses } from './places.ts';

/** The narrowest rule that would allow a call and its like. The trail keeps it with the person's answer. */
export const sketchSchema = z.object({
  server: z.string(),
  tool: z.string(),
  /** CEL for the list of its paths, which must all lie in `folders`. */
  paths: z.string(),
  folders: z.array(z.string()),
  /** The guard's own files in those folders. */
  avoided: z.array(z.string()),
  origins: z.array(z.string()),
  recipients: z.array(z.string()),
  /** CEL for what must hold of its other arguments. */
  conditions: z.array(z.string()),
});
export type Sketch = z.output<typeof sketchSchema>;

const LONGEST_SKETCH = 2000;

const quoted = (value: unknown): string => JSON.stringify(value);
const argument = (name: string): string => `args[${quoted(name)}]`;

/** Sketches the rule for a call, if a rule can say it. `fixed` holds the arguments that must keep their values. */
export function sketchOf(
  server: string,
  tool: string,
  effect: Effect,
  args: Json,
  fixed: Json,
  { folders, avoided, origins, recipients }: Places,
): Sketch | undefined {
  const { kind } = effect;
  const uses = placedUses(effect);
  if (Object.values(fixed).some((value) => typeof value !== 'string' && typeof value !== 'boolean'))
    return undefined;
  // An `allow` on `writes` does not count for a call that may do more than change files, so its arguments are named.
  const named = [...new Set(uses.flatMap((use) => (use.role === 'destination' ? [] : use.argument)))].sort();
  if (kind === 'write' && named.some((name) => typeof args[name] !== 'string' || !isAbsolute(args[name])))
    return undefined;
  const lists = uses.some(({ role }) => role === 'repository') ? 'writes' : '(reads + writes)';
  const sketch = {
    server,
    tool,
    paths: kind === 'write' ? `[${named.map(argument).join(', ')}]` : lists,
    folders,
    avoided,
    origins,
    recipients,
    conditions: [
      `args.all(name, name in ${quoted(Object.keys(args).sort())})`,
      ...Object.keys(fixed)
        .sort()
        .map((name) => `${argument(name)} == ${quoted(fixed[name])}`),
    ],
  };
  return quoted(sketch).length > LONGEST_SKETCH ? undefined : sketch;
}

/** A sketch's whole condition. Unlike a grant, a rule has no limits of its own, so it names the places to keep out of. */
export function conditionOf({ paths, folders, avoided, origins, recipients, conditions }: Sketch): string[] {
  const within = (folder: string): string => `within(p, ${quoted(folder)})`;
  const inside = folders.length > 1 ? `(${folders.map(within).join(' || ')})` : folders.map(within).join();
  const outside = ['powerful(p)', ...avoided.map(within)].map((place) => ` && !${place}`).join('');
  const destinations = [
    ...origins.map((origin) => `(d + "/").startsWith(${quoted(`${origin}/`)})`),
    ...(recipients.length > 0 ? [`d in ${quoted(recipients)}`] : []),
  ].join(' || ');
  return [
    ...(inside ? [`${paths}.all(p, ${inside}${outside})`] : []),
    ...(destinations ? [`destinations.all(d, ${destinations})`, '!flow.secret'] : []),
    ...conditions,
  ];
}
