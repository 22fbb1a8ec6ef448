import { storable } from '../text/printable.ts';
import type { Plan } from './plan.ts';

/** Names of arguments and facts that say where a call lands. */
const PLACE =
  /(path|file|dir|directory|folder|source|destination|url|uri|host|recipient|e?mail|channel|repo|table|service|environment|command)(_?name)?s?$|^(to|cc|bcc)$/i;
/**
 * The sentences with which core and its servers tell a model what to call next, or what not to. Each is spelled
 * out, because a result may be anybody's text, and "Call failed." is an outcome.
 */
const ADVICE = [
  /Call (?:it |find_duplicates )?again(?:,? (?:with|without|to) [^.\n]{1,200})?/,
  /Call that one first: call \S+ [^.\n]{1,80}/,
  /Do not try (?:(?:those )?again unless the user asks|to reach the same end in another way)/,
  /Make a new plan|Tell the user|Use what the user said, or ask them: do not guess/,
  /Pass (?:`|it to that tool|that as `|a tag or a commit)[^.\n]{0,200}/,
];
const CLAUSES =
  /: (?:call deployment_status \{[^}\n]*\} until it ends|call again without `plan`[a-z ]*|tell the user)(?=\.)|(?<=To undo, )call restore_files with operation: "[\w-]+", or /;
const FOR_THE_MODEL = new RegExp(
  `(?<=^|[.!?] |\\n)(?:${ADVICE.map(({ source }) => source).join('|')})\\.(?: |(?=\\n|$))|${CLAUSES.source}`,
  'g',
);

const asText = (value: unknown): string =>
  typeof value === 'string'
    ? value
    : Array.isArray(value)
      ? value.map(asText).join(', ')
      : JSON.stringify(value);

/** The file, host or recipient of a call, or else its first arguments. */
export function placeOf(
  args: Readonly<Record<string, unknown>>,
  facts: Readonly<Record<string, string>> = {},
): string {
  const all = [...Object.entries(args), ...Object.entries(facts)].filter(
    ([name, value]) => name !== 'cwd' && value !== null,
  );
  const named = all.filter(([name]) => PLACE.test(name));
  const byValue = new Map((named.length > 0 ? named : all).map(([name, value]) => [asText(value), name]));
  const shown = Array.from(byValue, ([text, name]) => `${name}: ${text}`);
  return storable(shown.map((text) => storable(text.replace(/\s+/g, ' '), 200)).join(' · '), 400);
}

export const placeOfPlan = ({ shown }: Plan): string => placeOf(shown.args, shown.facts);

/** A result as a person should read it. What it says to the model would only puzzle them. */
export function forPeople(result: string): string {
  return result.replace(FOR_THE_MODEL, '').trim();
}

/** What came of a plan, for a person. A rejection is a person's own words. */
export function resultOf({ status, result = '' }: Plan): string {
  return status === 'rejected' ? result : forPeople(result);
}

/** Who decided on a plan, if anyone did. */
export function deciderOf({ status, approval, result, owner }: Plan): string | undefined {
  if (status === 'rejected') return /^Rejected by (.*?)(: |\.$)/s.exec(result ?? '')?.[1];
  if (status === 'declined') return owner;
  return approval && !['waived', 'unattended'].includes(approval.via) ? approval.by : undefined;
}
