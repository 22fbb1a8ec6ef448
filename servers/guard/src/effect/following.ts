import { readFileSync } from 'node:fs';
import type { EarlierPlan, PlanItem, User } from '@askfirst/core';
import { isRecord, type Json, MASK } from '@askfirst/core/proxy';
import { NO_FLOW } from '../flow/facts.ts';
import type { Guarded } from '../guarded.ts';
import { effectOf } from '../profiles/effect.ts';
import { CHANGING, valuesOf } from '../profiles/roles.ts';
import { locatable } from '../rules/within.ts';
import { statOf } from '../undo/disk.ts';
import { isUnder } from '../undo/state.ts';
import type { Planned } from './plan.ts';
import { diffSize, netChange, readable, unifiedDiff } from './text.ts';

const LARGEST_FILE = 5_000_000;

type Call = Pick<EarlierPlan, 'tool' | 'args'>;

/** A call that writes one path, and what it makes of a text there, if that can be told. */
interface Rewrite {
  readonly path: string;
  readonly isLocal: boolean;
  /** It gives the same whatever was there. */
  readonly whole?: string | undefined;
  readonly edits?: readonly Json[] | undefined;
}

function rewriteOf({ catalog }: Guarded, { tool: offered, args }: Call, user: User): Rewrite | undefined {
  const tool = catalog.entries.values().find(({ offeredAs }) => offeredAs === offered);
  if (!tool) return undefined;
  const effect = effectOf(tool.profile, { tool: tool.name, args, user });
  const [path, ...more] = locatable(valuesOf(effect.uses, CHANGING));
  if (!path || more.length > 0 || effect.uses.some(({ role }) => role !== 'write' && role !== 'read'))
    return undefined;
  const preview = tool.policy.decide(args, user, effect, NO_FLOW).preview ?? effect.preview;
  const whole = preview?.diff === undefined ? undefined : readable(args[preview.diff] ?? '');
  const edits = preview && Array.isArray(args.edits) && args.edits.every(isRecord) ? args.edits : undefined;
  return { path, isLocal: effect.local, whole, edits };
}

/** The filesystem server edits, and writes back, a text whose lines end in a line feed alone. */
const withFeeds = (text: string): string => text.replaceAll('\r\n', '\n');

function rewritten(text: string | undefined, { whole, edits }: Rewrite): string | undefined {
  if (whole !== undefined || !edits) return whole;
  return edits.reduce<string | undefined>(
    (edited, { oldText, newText }) =>
      typeof oldText === 'string' && typeof newText === 'string' && edited?.includes(withFeeds(oldText))
        ? edited.replace(withFeeds(oldText), () => withFeeds(newText))
        : undefined,
    text && withFeeds(text),
  );
}

function wasPreviewed(planned: unknown): boolean {
  const finding = (planned as Planned | null)?.preview?.finding;
  return finding !== undefined && finding.failure === undefined;
}

/**
 * Predicts the diff of a write to a file that other plans will have written first. The server's own preview has to
 * find the same just before the call, so a wrong prediction runs nothing.
 */
export function planAfter(
  guarded: Guarded,
  call: Call,
  earlier: readonly EarlierPlan[],
  planned: Planned,
  user: User,
): { data: Planned; items: PlanItem[] } | undefined {
  const own = planned.preview && rewriteOf(guarded, call, user);
  if (!own || !planned.preview) return undefined;
  const stats = own.isLocal ? statOf(own.path) : undefined;
  // What the rules or the server keep from a preview is not read past them.
  if (stats && own.whole !== undefined && !wasPreviewed(planned)) return undefined;
  const mayRead = [planned, ...earlier.map((plan) => plan.planned)].some(wasPreviewed);
  let before = own.isLocal && !stats ? '' : undefined;
  if (mayRead && stats?.isFile() && stats.size <= LARGEST_FILE) before = readFileSync(own.path, 'utf8');
  for (const plan of earlier) {
    const other = rewriteOf(guarded, plan, user);
    if (!other || !isUnder(own.path, other.path)) return undefined;
    // Making a folder above it leaves a file as it is.
    if (other.path === own.path) before = rewritten(before, other);
  }
  const after = rewritten(before, own);
  if (before === undefined || after === undefined) return undefined;
  if (own.whole === undefined) before = withFeeds(before);
  const [old, fresh] = guarded.host.secrets.hideIn([before, after] as const, MASK);
  const diff = unifiedDiff(old, fresh);
  const finding = { digest: netChange(diff), size: diffSize(diff) ?? 'no change' };
  return {
    data: { ...planned, preview: { ...planned.preview, finding } },
    items: [{ label: 'What it changes, after the plans before it', value: null, diff }],
  };
}
