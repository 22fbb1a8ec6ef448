import { expect, test } from 'bun:test';
import { rmSync } from 'node:fs';
import shipped from '../../deploy.schema.json';
import { CHECKED, project } from '../fixtures/project.ts';

test('with no config the server starts and says how to make one, which `init` does', async () => {
  using app = project({});
  rmSync(app.config);
  await using client = await app.connect();
  expect((await client.call('list_services')).text).toContain('safe-deploy init');
  expect((await app.cli(['init'])).code).toBe(0);
  expect(await app.cli(['check'])).toMatchObject({
    code: 0,
    text: expect.stringContaining('api in production: command, protect: confirm'),
  });
  expect((await client.call('list_services')).structuredContent.services).toHaveLength(2);
  const { staging, production } = Bun.YAML.parse(app.read('deploy.yaml')).services.api.environments;
  expect([staging.health.stable_for, production.health.stable_for]).toEqual(['30s', '30s']);

  app.write('deploy.yaml', 'services: 3');
  expect((await app.cli(['init'])).code).toBe(1);
  expect(await app.cli(['check'])).toMatchObject({
    code: 1,
    text: expect.stringContaining('line 1: services: Write this as a map'),
  });
});

test('the JSON Schema that ships is the current one', async () => {
  using app = project({});
  expect(JSON.parse((await app.cli(['schema'])).stdout)).toEqual(shipped);
});

test('`install codex` passes on what the drivers sign in with, the secrets and the id of the job', async () => {
  const cluster = {
    driver: 'kubernetes',
    context: 'a',
    namespace: 'b',
    deployment: 'c',
    image: 'd:{version}',
  };
  using app = project({
    staging: { ...CHECKED, secrets: ['TOKEN'] },
    cluster: { ...cluster, secrets: ['KEY'] },
  });
  const install = async () => {
    const { text } = await app.cli(['install', 'codex'], { TOKEN: 'hunter2' });
    const written = app.read('../.codex/config.toml');
    expect(text + written).not.toContain('hunter2');
    return { text, names: Bun.TOML.parse(written).mcp_servers['safe-deploy'].env_vars };
  };
  expect((await install()).names).toEqual(
    expect.arrayContaining(['SSH_AUTH_SOCK', 'KUBECONFIG', 'AWS_PROFILE', 'TOKEN', 'KEY', 'CI_JOB_ID']),
  );
  for (const path of [app.config, `${app.root}/.codex`]) rmSync(path, { recursive: true });
  expect(await install()).toEqual({
    text: expect.stringContaining('Install again'),
    names: expect.arrayContaining(['SSH_AUTH_SOCK', 'KUBECONFIG']),
  });
});
