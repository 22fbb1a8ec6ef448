import { formatCount, type Host, printable } from '@askfirst/core';
import { firstAttempts } from '@askfirst/core/proxy';
import type { Preview } from '../config/schema.ts';
import { type Selection, sourcesOf } from '../config/sources.ts';
import { whyUnfit } from '../effect/preview.ts';
import { type Guarded, startAll } from '../guarded.ts';
import type { GuardedTool } from '../pins/catalog.ts';
import type { Belief, ToolProfile } from '../profiles/profile.ts';
import { namesFileToWrite } from '../profiles/roles.ts';
import { idleGlobs, namesTool } from '../rules/policy.ts';

/** How long a command waits for a server, which may have to be downloaded first. */
export const COMMAND_START_MS = 60_000;

const EFFECT_WORDS = { read: 'reads', files: 'changes only files', write: 'makes changes' };

function previewNote(preview: Preview | undefined): string | undefined {
  return preview && `preview by ${preview.tool ?? Object.keys(preview.with ?? {}).join(', ')}`;
}

function beliefNote({
  when,
  effect,
  roles = {},
  preview,
  warning,
  ignored_too,
  trusted,
  origin,
}: Belief): string {
  const said = [
    effect && EFFECT_WORDS[effect],
    ...Object.entries(roles).map(([name, role]) => `${name}: ${[role].flat().join(' and ')}`),
    ignored_too && 'removes ignored files too',
    trusted && 'its results are trusted',
    previewNote(preview),
    warning && 'warns',
  ];
  return `${when ? `when ${when}: ` : ''}${said.filter(Boolean).join('; ')} (${origin})`;
}

/** What the guard believes that a tool does, and why. */
function beliefsOf({ beliefs, declared, known }: ToolProfile): string[] {
  const unknown = Object.keys(declared).filter((name) => !known.includes(name));
  const isNew = unknown.length > 0 && beliefs.some(({ effect }) => effect);
  return [
    ...beliefs.map(beliefNote),
    ...unknown.filter(namesFileToWrite).map((name) => `with ${name} it writes a file (going by that name)`),
    ...(isNew ? [`its profile does not know ${unknown.join(', ')}`] : []),
  ];
}

/** One row for each rule that can decide a call of the tool. */
function rowsOf({ offeredAs, policy, profile, distrust }: GuardedTool): string[][] {
  const rows = policy.steps.map(({ action, because, rule }, index) => {
    const asks = action === 'confirm' || action === 'approval';
    const when = rule?.when ? `when ${rule.when}: ` : index > 0 ? 'otherwise: ' : '';
    const preview = rule?.preview ? `; ${previewNote(rule.preview)}` : '';
    const group = rule?.approver_group ? `; by a member of ${rule.approver_group}` : '';
    return [index === 0 ? offeredAs : '', action, `${when}${because}${group}${asks ? preview : ''}`];
  });
  rows.push(...beliefsOf(profile).map((belief) => ['', '', belief]));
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
  const perEntry = source.profile.flatMap(({ tools, roles = {} }, index) => {
    const at = `line ${source.lineOf(['profile', index])}`;
    const named = [...catalog.entries.values()].filter(({ name }) => namesTool(tools, name));
    if (named.length === 0) return `${at}: this entry of the profile matches no tool.`;
    return Object.keys(roles)
      .filter((name) => !named.some(({ declared }) => declared.includes(name.split('.')[0] ?? '')))
      .map((name) => `${at}: none of these tools has the argument ${name}.`);
  });
  return [...idleGlobs(source, [...catalog.entries.keys()]), ...perRule, ...perEntry];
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
    if (source.mode === 'auto')
      print(
        '  In auto mode, a call with no rule runs unasked if it reads, can be undone, or only adds and goes where you said.',
      );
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
