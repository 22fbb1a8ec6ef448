import { expect, test } from 'bun:test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '@askfirst/core/testing';
import { loadConfig } from './load.ts';
import { parseConfig } from './parse.ts';
import { TEMPLATE } from './template.ts';

/** A config whose one environment starts on line 4: with these lines from line 5. */
const staging = (...lines) =>
  [
    'services:',
    '  api:',
    '    environments:',
    '      staging:',
    ...lines.map((line) => `        ${line}`),
  ].join('\n');
const command = (...lines) => staging('driver: command', 'deploy: ./ship.sh', ...lines);
const settingsOf = (text) => parseConfig(text, 'deploy.yaml').api.environments.staging;
const AT = 'services.api.environments.staging';

test.each([
  [
    command('protcet: none'),
    `line 7: ${AT}.protcet: Unknown field. The fields here are: driver, deploy, rollback, current, protect`,
  ],
  [command('protect: yes'), `line 7: ${AT}.protect: Use one of: none, confirm, approval.`],
  [command('timeout: 30'), `line 7: ${AT}.timeout: Give a number and a unit`],
  [command('health:', '  timeout: 1s'), `line 7: ${AT}.health: Give either \`command\` or \`url\`.`],
  [
    command('health:', '  url: localhost:80'),
    `line 8: ${AT}.health.url: Give an http:// or https:// address.`,
  ],
  [command('health: { stable_for: 5s }'), `line 7: ${AT}.health: Give either`],
  [command('health: { command: x, stable_for: 5 }'), `${AT}.health.stable_for: Give a number and a unit`],
  [command('rollback_protect: no'), `${AT}.rollback_protect: Use one of: none, confirm, approval.`],
  [command('after: qa'), `line 7: ${AT}.after: Name another environment`],
  [command('secrets:', '  - OK', '  - A=b'), `line 9: ${AT}.secrets.1: Use the name of a variable`],
  [
    command('env:', '  DEPLOY_VERSION: x'),
    `line 8: ${AT}.env.DEPLOY_VERSION: safe-deploy sets this variable itself`,
  ],
  [command('current:'), `line 7: ${AT}.current: This is empty.`],
  [command('deploy: again'), 'line 7: Map keys must be unique'],
  [command('current: *missing'), 'line 7: YAML reads *missing as an alias'],
  [command('current: ! grep -q down status'), 'line 7: YAML drops this "!"'],
  [staging('driver: command'), `line 4: ${AT}.deploy: This is missing.`],
  [staging('driver: helm'), `line 5: ${AT}.driver: Give it a \`driver\`: command, release or kubernetes.`],
  [staging('driver: release', 'path: /srv', 'hosts: [-v]'), `line 7: ${AT}.hosts.0: Use host, user@host`],
  [
    staging('driver: kubernetes', 'namespace: a', 'deployment: b', 'image: c:{version}'),
    `line 4: ${AT}.context: This is missing.`,
  ],
  ['services:\n\tapi: {}', 'line 2: Tabs are not allowed'],
  [`\`\`\`yaml\n${command()}\n\`\`\``, 'line 1: This is a Markdown code fence'],
  [staging('driver:\u00a0command', 'deploy: x'), 'line 5: This has a non-breaking'],
  ['', 'line 1: services: This is missing.'],
])('a problem gets its line, field and fix (%#)', (text, said) => {
  expect(() => parseConfig(text, 'deploy.yaml')).toThrow(said);
});

test('environments cannot wait for each other', () => {
  const text = `${command('after: qa')}\n      qa: { driver: command, deploy: x, after: staging }`;
  expect(() => settingsOf(text)).toThrow('wait for each other');
});

test('values keep their spelling', () => {
  const text = staging(
    'driver: command',
    'deploy: true',
    'env: { A: 1.10, B: 007, C: no, D: TRUE, keep: 1.0 }',
  );
  expect(settingsOf(text)).toMatchObject({
    deploy: 'true',
    env: { A: '1.10', B: '007', C: 'no', D: 'TRUE', keep: '1.0' },
  });
});

test('anchors and merges share settings', () => {
  const text = `x-base: &base { driver: release, path: /srv, keep: 3 }\n${staging('<<: *base', 'path: /opt')}`;
  expect(settingsOf(text)).toMatchObject({ driver: 'release', path: '/opt', keep: 3 });
});

test('every example in the template is valid once uncommented', () => {
  const text = TEMPLATE.replace(/^( +)# ( *[a-z_]+:)/gm, '$1$2');
  const { environments } = parseConfig(text, 'deploy.yaml').api;
  expect(Object.keys(environments)).toEqual(['staging', 'production', 'servers', 'cluster']);
  for (const { health } of Object.values(environments)) expect(health.stable_for).toBe('30s');
});

test('a file reads the same as Windows saves it, and an unknown encoding is refused', () => {
  using folder = temporaryFolder();
  const file = join(folder.path, 'deploy.yaml');
  const text = `\ufeff${command('current: |', '  echo é', '  echo v1')}\n`.replaceAll('\n', '\r\n');
  for (const encoding of ['utf8', 'utf16le']) {
    writeFileSync(file, text, encoding);
    expect(loadConfig(file).services.api.environments.staging.current).toBe('echo é\necho v1\n');
  }
  writeFileSync(file, text.slice(1), 'latin1');
  expect(() => loadConfig(file)).toThrow('line 8: This is not UTF-8');
});
