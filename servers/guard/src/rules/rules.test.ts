import { afterAll, describe, expect, test } from 'bun:test';
import { mkdirSync, symlinkSync } from 'node:fs';
import { temporaryFolder } from '@askfirst/core/testing';
import { serverSchema } from '../config/schema.ts';
import { NO_FLOW } from '../flow/facts.ts';
import { Policy } from './policy.ts';
import { within } from './within.ts';

const folder = temporaryFolder();
afterAll(() => folder[Symbol.dispose]());
const root = folder.path;
for (const name of ['drafts', 'drafts-old', 'secret/deep', 'caf\u00e9'])
  mkdirSync(`${root}/${name}`, { recursive: true });
symlinkSync('../secret/deep', `${root}/drafts/out`);
symlinkSync(`${root}/secret/new.txt`, `${root}/drafts/dangling`);
symlinkSync('drafts', `${root}/alias`);
symlinkSync('loop', `${root}/loop`);

describe('within', () => {
  test.each([
    ['drafts', true],
    ['drafts/new/a.txt', true],
    ['alias/a.txt', true],
    ['secret/../drafts//./a', true],
    ['drafts-old/a.txt', false],
    ['drafts/../secret/a', false],
    ['drafts/new/../../secret', false],
    ['drafts/out/a.txt', false],
    ['drafts/dangling', false],
  ])('%s in drafts is %p', (path, expected) => {
    expect(within(`${root}/${path}`, `${root}/drafts/`)).toBe(expected);
  });

  test('everything is within the root', () => expect(within(root, '/')).toBe(true));

  test.each([
    'drafts/a',
    '~/a',
    `${root}/drafts/out/../a`,
    `${root}/loop/a`,
    `${root}/a\0`,
    '/proc/self/cwd/a',
    ...(process.platform === 'linux' ? [`${root}/cafe\u0301/a`] : []),
  ])('%j cannot be told', (path) => expect(() => within(path, `${root}/drafts`)).toThrow());
});

const ada = { name: 'ada', authenticated: true, groups: ['ops'] };
function policy(rules, tool = {}, source = {}) {
  const parsed = serverSchema.parse({
    command: ['x'],
    rules: rules.map((rule) => ({ tools: '*', ...rule })),
  });
  const made = new Policy(
    { rules: parsed.rules, address: { command: [] }, trustHints: true, lineOf: () => 1, ...source },
    { name: 'fs/write', readOnlyHint: false, trusted: true, declared: ['n', 'path', 'dryRun'], ...tool },
  );
  const effect = { kind: tool.readOnlyHint ? 'read' : 'write', uses: [] };
  return {
    alwaysDenies: (user) => made.alwaysDenies(user),
    decide: (args, user) => made.decide(args, user, effect, NO_FLOW),
  };
}
const unknown = (action) => ({ when: 'args.absent == 1', do: action });
const readOnly = { readOnlyHint: true };
const inDrafts = [{ when: `within(args.path, "${root}/drafts")`, do: 'allow' }];

describe('a decision', () => {
  test.each([
    ['a write asks', policy([]), 'confirm'],
    ['a read passes', policy([], readOnly), 'allow'],
    ['an untrusted hint asks', policy([], readOnly, { trustHints: false }), 'confirm'],
    ['the first match wins', policy([{ tools: ['a', 'fs*'], do: 'allow' }, { do: 'deny' }]), 'allow'],
    ['other tools are passed over', policy([{ tools: 'write', do: 'deny' }]), 'confirm'],
    [
      'CEL sees args, tool and user',
      policy([{ when: 'args.n == 5 && tool == "fs/write" && "ops" in user.groups', do: 'allow' }]),
      'allow',
    ],
    ['within allows', policy(inDrafts), 'allow'],
    ['within cannot see a remote disk', policy(inDrafts, {}, { address: { url: '' } }), 'confirm'],
    ['a doubtful allow is skipped', policy([unknown('allow')]), 'confirm'],
    ['a doubtful deny applies', policy([unknown('deny'), { do: 'allow' }]), 'deny'],
    ['a condition that gives a number is doubtful', policy([{ when: 'args.n', do: 'deny' }]), 'deny'],
    ['a doubtful confirm tightens an allow', policy([unknown('confirm')], readOnly), 'confirm'],
    ['a doubtful confirm loosens no deny', policy([unknown('confirm'), { do: 'deny' }]), 'deny'],
    ['a doubtful confirm loosens no approval', policy([unknown('confirm'), { do: 'approval' }]), 'approval'],
    ['a changed tool asks despite a rule', policy([{ do: 'allow' }], { trusted: false }), 'confirm'],
    ['a changed tool stays denied', policy([{ do: 'deny' }], { trusted: false }), 'deny'],
  ])('%s', (_title, rules, action) => {
    expect(rules.decide({ n: 5, path: `${root}/drafts/a` }, ada).action).toBe(action);
  });

  test.each(['confirm', 'approval'])('no preview is made past a doubtful rule, before a %s', (action) => {
    const rules = policy([unknown('confirm'), { do: action, preview: { with: { dryRun: true } } }]);
    expect(rules.decide({ absent: 2 }, ada).preview).toEqual({ with: { dryRun: true } });
    expect(rules.decide({}, ada).preview).toBeUndefined();
  });

  test('an argument that a server may take for another leaves a condition in doubt', () => {
    const path = `${root}/drafts/a`;
    expect(policy(inDrafts).decide({ path, other: 1 }, ada).action).toBe('allow');
    expect(policy(inDrafts).decide({ path, Path: '/etc/a' }, ada).action).toBe('confirm');
    expect(policy([{ when: 'has(args.dryRun)', do: 'deny' }]).decide({ dry_run: true }, ada)).toMatchObject({
      action: 'deny',
      doubt: 'the server may take the argument dry_run for dryRun',
    });
  });

  test('a doubtful rule drops no group', () => {
    const later = { do: 'confirm', approver_group: 'dba' };
    expect(policy([unknown('approval'), later]).decide({}, ada)).toMatchObject({
      action: 'approval',
      group: 'dba',
    });
    expect(policy([{ ...unknown('confirm'), approver_group: 'ops' }, later]).decide({}, ada).action).toBe(
      'deny',
    );
  });

  test.each([
    [[{ do: 'deny' }], true],
    [[unknown('deny')], false],
    [[unknown('deny'), { do: 'deny' }], true],
    [[unknown('allow'), { do: 'deny' }], false],
    [[{ when: 'user.name == "bob"', do: 'allow' }, { do: 'deny' }], true],
    [[{ when: 'user.name == "bob"', do: 'deny' }], false],
  ])('%j always denies: %p', (rules, expected) => expect(policy(rules).alwaysDenies(ada)).toBe(expected));
});
