/** The rules for which file of a group stays, and how a question states each. */
export const KEEP_RULES = {
  oldest: 'the oldest',
  newest: 'the newest',
  shortest_path: 'the shortest path',
} as const;

/** The name of a rule. */
export type KeepRule = keyof typeof KEEP_RULES;

/** Why a file is needed where it is, whatever has the same bytes, and how a result says so after a count. */
export const NEEDS = {
  tracked: 'tracked by git',
  dependency: 'in dependency or build folders',
  bundle: 'in application bundles',
  project: 'in projects that git cannot tell about',
  linked: 'that links lead to',
} as const;

/** The name of such a reason. */
export type Need = keyof typeof NEEDS;

/** How many files were passed over, for each reason. */
export type PassedOver = Partial<Record<Need, number>>;

/** How many files were passed over in all. */
export function countPassed(passed: PassedOver = {}): number {
  return Object.values(passed).reduce((sum, count) => sum + count, 0);
}
