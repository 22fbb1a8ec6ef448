import { formatCount, type Host, printable } from '@askfirst/core';
import { firstAttempts } from '@askfirst/core/proxy';
import type { Preview } from '../config/schema.ts';
import { type Selection, sourcesOf } from '../config/sources.ts';
import { whyUnfit } from '../effect/preview.ts';
import { type Guarded, startAll } from '../guarded.ts';
import type { GuardedTool } from '../pins/catalog.ts';
import { idleGlobs, namesTool } from '../rules/policy.ts';

/** How long a command waits for a server, which may have to be downloaded first. */
export const COMMAND_START_MS = 60_000;

function previewNote(preview: Preview | undefined, origin: string): string {
  return preview ? `; ${origin} by ${preview.tool ?? Object.keys(preview.with ?? {}).join(', ')}` : '';
}

/** One row for each rule that can decide a call of the tool. */
function rowsOf({ offeredAs, policy, preset, distrust }: GuardedTool): string[][] {
  const rows = policy.steps.map(({ action, because, rule }, index) => {
    const asks = action === 'confirm' || action === 'approval';
    const when = rule?.when ? `when ${rule.when}: ` : index > 0 ? 'otherwise: ' : '';
    const preview = previewNote(rule?.preview, 'preview') || previewNote(preset?.preview, 'preset preview');
    const group = rule?.approver_group ? `; by a member of ${rule.approver_group}` : '';
    return [index === 0 ? offeredAs : '', action, `${when}${because}${group}${asks ? preview : ''}`];
  });
  return distrust ? [...rows, ['', '', `${distrust} See \`askfirst-guard trust\`.`]] : rows;
}

/** The previews that could never be made. That of a changed tool is a matter for `trust`. */
function faultsOf({ source, catalog }: Guarded): string[] {
  return [...catalog.entries.values()].flatMap((entry) =>
    entry.policy.steps.flatMap(({ rule }) => {
      const isPinned = catalog.entries.get(rule?.preview?.tool ?? entry.name)?.trusted !== false;
      const unfit = rule?.preview && isPinned && whyUnfit(catalog, entry, rule.preview);
      if (!unfit) return [];
      const line = source.lineOf(['rules', source.rules.indexOf(rule), 'preview']);
      return `line ${line}: ${entry.name} cannot be previewed: ${unfit}. Correct the preview, or take this tool out of the rule.`;
    }),
  );
}

function warningsOf({ source, catalog }: Guarded): string[] {
  const perRule = source.rules.flatMap((rule, index) => {
    const at = `line ${source.lineOf(['rules', index])}`;
    const named = [...catalog.entries.values()].filter(({ name }) => namesTool(rule.tools, name));
    const isShadowed =
      named.length > 0 && !named.some(({ policy }) => policy.steps.some((step) => step.rule === rule));
    return [
      isShadowed && `${at}: an earlier rule always decides first. Move this one up.`,
      'url' in source.address &&
        /\bwithin\(/.test(rule.when ?? '') &&
        `${at}: within() cannot be evaluated for a remote server.`,
      rule.approver_group !== undefined &&
        `${at}: a group needs --http with approvers who sign in at an issuer. Elsewhere these calls are refused.`,
      rule.do === 'approval' &&
        rule.approver_group === undefined &&
        `${at}: a second person needs --http with authentication. Elsewhere these calls are refused.`,
    ].filter((text) => text !== false);
  });
  return [...idleGlobs(source, [...catalog.entries.keys()]), ...perRule];
}

/** `askfirst-guard check`. It lists each server's tools, and calls none. */
export async function check(
  selection: Selection,
  host: Host,
  print: (text: string) => void,
): Promise<number> {
  const all = startAll(sourcesOf(selection), host);
  await firstAttempts(
    all.map(({ upstream }) => upstream),
    COMMAND_START_MS,
    COMMAND_START_MS,
  );
  let failures = 0;
  for (const guarded of all) {
    const { source, upstream, catalog } = guarded;
    if (!upstream.main.current) {
      print(`error: ${upstream.main.outage}\n`);
      failures += 1;
      continue;
    }
    print(`${source.name}: ${formatCount(catalog.entries.size, 'tool')}`);
    const rows = [...catalog.entries.values()].flatMap(rowsOf);
    const widest = rows.reduce((most, [name = '']) => Math.max(most, name.length), 0);
    for (const [name = '', action = '', why = ''] of rows)
      print(`  ${name.padEnd(widest)}  ${action.padEnd(8)}  ${printable(why)}`);
    for (const warning of warningsOf(guarded)) print(`warning: ${warning}`);
    const faults = faultsOf(guarded);
    for (const fault of faults) print(`error: ${printable(fault)}`);
    failures += faults.length;
    print('');
  }
  print(
    failures > 0 ? `${formatCount(failures, 'error')}.` : `${selection.config ?? 'The command'} is valid.`,
  );
  return failures > 0 ? 1 : 0;
}
