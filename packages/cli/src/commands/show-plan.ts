import { styleText } from 'node:util';
import { formatCount, type PlanItem, printable, printableLines, type StoredPlan } from '@askfirst/core';
import {
  effectOfApproval,
  itemsAt,
  type Origin,
  type Plan,
  timeLeft,
  whatGoes,
} from '@askfirst/core/runtime';
import { table, writeFully } from '../output.ts';

const LONGEST_AMONG_MANY = 400;

/** Colours text that has been made printable, if stderr takes colour. */
function coloured(colour: Parameters<typeof styleText>[0], text: string): string {
  return styleText(colour, text, { stream: process.stderr });
}

/** Each line has a bar before it, so that none can pass for a line of ours. */
function quoted(text: string, paint: (line: string) => string = (line) => line): string[] {
  return printableLines(text)
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => `    │ ${paint(line)}`);
}

function paintDiff(line: string): string {
  const colour = ({ '+': 'green', '-': 'red', '@': 'cyan' } as const)[line.charAt(0)];
  return colour ? coloured(colour, line) : line;
}

function linesOf({ label, detail, diff }: PlanItem): string[] {
  return [
    `  ${printable(label)}`,
    ...(detail ? quoted(detail) : []),
    ...(diff ? quoted(diff, paintDiff) : []),
  ];
}

function argumentLines([name, value]: [string, unknown]): string[] {
  const isLongText = typeof value === 'string' && (value.includes('\n') || value.length > 80);
  return isLongText
    ? [`  ${printable(name)}:`, ...quoted(value)]
    : [`  ${printable(`${name}: ${JSON.stringify(value)}`)}`];
}

/** Shows all of a plan on stderr. The items come first, so that a long list does not push the question off the screen.
 * Among many plans, a long text that a diff shows already is left out. */
export async function showPlan(
  plan: Plan,
  items: StoredPlan,
  rejected: Plan | undefined,
  origin?: Origin,
  isBrief = false,
): Promise<void> {
  const write = (lines: readonly string[]): void => void writeFully(2, `${lines.join('\n')}\n`);
  const { args, facts = {} } = plan.shown;
  const repeats = rejected
    ? [`This repeats plan ${rejected.id}. ${rejected.result?.replaceAll('\n', ' ')}`]
    : [];
  const warnings = [...(plan.shown.warnings ?? []), ...repeats];
  if (plan.count > 0) write([`${formatCount(plan.count, 'item')}:`]);
  let hasDiff = false;
  for await (const page of items.pages()) {
    hasDiff ||= page.some(({ diff }) => diff);
    write(page.flatMap(linesOf));
  }
  const brief = ([name, value]: [string, unknown]): string[] =>
    isBrief && hasDiff && JSON.stringify(value).length > LONGEST_AMONG_MANY
      ? [`  ${printable(name)}: not repeated here; \`approve ${plan.id}\` shows it`]
      : argumentLines([name, value]);
  if (Object.keys(args).length > 0) write(['', 'Arguments:', ...Object.entries(args).flatMap(brief)]);
  const rows = [
    ['Plan', `${plan.id}, which expires in ${timeLeft(plan)}`],
    ...(origin ? [['From', origin.project ? `${origin.server} in ${origin.project}` : origin.server]] : []),
    ...(plan.after.length > 0 ? [['Runs after', plan.after.join(', ')]] : []),
    ['Tool', plan.tool],
    ['Asked by', plan.owner],
    ...(plan.reason ? [['Reason given', plan.reason]] : []),
    ...Object.entries(facts),
  ];
  const staying = (await itemsAt(items, plan.leftOut)).map(({ label }) => `  ${printable(label)}`);
  write([
    '',
    table(rows),
    ...warnings.map((text) => coloured(['bold', 'yellow'], `Warning: ${printable(text)}`)),
    effectOfApproval(plan),
    ...(staying.length > 0 ? [coloured('bold', whatGoes(plan)), ...staying] : []),
  ]);
}
