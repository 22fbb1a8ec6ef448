import { afterAll, beforeAll, expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { flakyRoute, startCluster } from '../fixtures/cluster.ts';
import { confirmAfter, deployAll, ended, project, runnerOf, STAGING, until } from '../fixtures/project.ts';
import { freePort, Services } from '../fixtures/services.ts';

const V2 = { ...STAGING, version: 'v2' };
const services = new Services();
let cluster: Awaited<ReturnType<typeof startCluster>>;
let made = 0;

beforeAll(async () => {
  cluster = await startCluster(services);
  await cluster.api('POST', '/api/v1/namespaces', { metadata: { name: 'shop' } });
});
afterAll(async () => {
  cluster?.stop();
  await services.stop();
});

/** A project with a Deployment of its own, which runs the image `start`. */
async function workload({ replicas = 2, sidecars = [], init = {}, ...settings } = {}) {
  const name = `api-${++made}`;
  const imageOf = (version) => `example.com/${name}:${version}`;
  const all = '/apis/apps/v1/namespaces/shop/deployments';
  const labels = { app: name };
  const containers = [...sidecars, { name: 'app', image: imageOf('start') }];
  const initContainers = Object.entries(init).map(([name, tag]) => ({
    name,
    image: tag.includes(':') ? tag : imageOf(tag),
  }));
  await cluster.api('POST', all, {
    metadata: { name },
    spec: {
      replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers, initContainers } },
    },
  });
  const get = () => cluster.api('GET', `${all}/${name}`);
  await until(async () => ((await get()).status.availableReplicas ?? 0) === replicas);
  const staging = {
    driver: 'kubernetes',
    kubeconfig: cluster.kubeconfig,
    context: 'test',
    namespace: 'shop',
    deployment: name,
    image: imageOf('{version}'),
    // kubectl keeps a cache in the home folder.
    env: { PATH: cluster.path, HOME: services.dir },
    ...settings,
  };
  return {
    ...project({ staging }),
    imageOf,
    get,
    initTags: async () =>
      (await get()).spec.template.spec.initContainers.map(({ image }) => image.split(':')[1]),
    async killPods() {
      const pods = '/api/v1/namespaces/shop/pods';
      const status = { conditions: [{ type: 'Ready', status: 'False' }] };
      for (const { metadata } of (await cluster.api('GET', `${pods}?labelSelector=app=${name}`)).items)
        await cluster.api('PATCH', `${pods}/${metadata.name}/status`, { status });
      await until(async () => (await get()).status.availableReplicas !== replicas);
    },
    tag: async () => (await get()).spec.template.spec.containers.at(-1).image.split(':')[1],
    patch: (spec) => cluster.api('PATCH', `${all}/${name}`, { spec }),
    setImage: (image) =>
      cluster.api('PATCH', `${all}/${name}`, {
        spec: { template: { spec: { containers: [{ name: 'app', image }] } } },
      }),
  };
}

test('it deploys in the pinned context and namespace, and succeeds only once every pod is new and ready', async () => {
  using app = await workload();
  await using client = await app.connect();
  expect((await client.call('deploy', V2)).structuredContent).toMatchObject({
    status: 'succeeded',
    from: 'start',
    verified: true,
  });
  expect((await app.get()).status).toMatchObject({ replicas: 2, updatedReplicas: 2, availableReplicas: 2 });
  expect(await app.tag()).toBe('v2');
  expect((await client.call('deploy', V2)).structuredContent).toMatchObject({
    changed: false,
    verified: true,
  });
});

test('old pods that stay available do not pass for a broken image, and no rollback lands on it', async () => {
  using app = await workload();
  cluster.broken.add(app.imageOf('v3'));
  await using client = await app.connect();
  await deployAll(client, ['v1', 'v2']);
  const result = await client.call('deploy', { ...STAGING, version: 'v3' });
  expect(result.text).toContain('ImagePullBackOff');
  expect(result.outcome).toMatchObject({ status: 'rolled_back', restored: 'v2', verified: true });

  // `rollout undo` would now go to v3, and the revision number that v2 had is gone.
  await using fresh = await app.connect(app.shallowClone());
  expect((await fresh.call('rollback', STAGING)).structuredContent).toMatchObject({
    status: 'succeeded',
    version: 'v1',
  });
  expect((await fresh.call('rollback', STAGING)).text).toContain('no earlier good version');
  expect(await app.tag()).toBe('v1');
});

test('pods that never get ready run into the time limit, and the first deploy goes back too', async () => {
  using app = await workload({ timeout: '8s' });
  cluster.slow.add(app.imageOf('v2'));
  await using client = await app.connect();
  const result = await client.call('deploy', V2);
  expect(result.text).toContain('were not ready in 8s');
  expect(result.outcome).toMatchObject({ status: 'rolled_back', restored: 'start' });
  expect(await app.tag()).toBe('start');
});

test("somebody else's later rollout is neither taken for ours nor undone", async () => {
  using app = await workload();
  cluster.slow.add(app.imageOf('v2'));
  await using client = await app.impatient();
  const { id } = (await client.call('deploy', V2)).structuredContent;
  await until(async () => (await app.tag()) === 'v2');
  await app.setImage(app.imageOf('theirs'));
  expect(await ended(client, id)).toMatchObject({
    status: 'failed',
    summary: expect.stringContaining('Somebody else'),
  });
  expect(await app.tag()).toBe('theirs');
});

test("somebody else's rollout during a failing health check is not undone either", async () => {
  using app = await workload({
    health: { command: 'touch checking; until [ -e go ]; do sleep 0.1; done; false', timeout: '5s' },
  });
  await using client = await app.impatient();
  const { id } = (await client.call('deploy', V2)).structuredContent;
  await until(() => Bun.file(`${app.dir}/checking`).exists());
  await app.setImage(app.imageOf('theirs'));
  app.write('go');
  expect((await ended(client, id)).summary).toContain('Their change was left in place');
  expect(await app.tag()).toBe('theirs');
});

test('a later revision with the same image does not pass for ours, and keeps its own change', async () => {
  using app = await workload();
  cluster.slow.add(app.imageOf('v2'));
  await using client = await app.impatient();
  const { id } = (await client.call('deploy', V2)).structuredContent;
  await until(async () => (await app.tag()) === 'v2');
  await app.patch({ template: { metadata: { annotations: { restarted: 'now' } } } });
  cluster.slow.delete(app.imageOf('v2'));
  expect(await ended(client, id)).toMatchObject({
    status: 'rolled_back',
    summary: expect.stringContaining('replaced this revision'),
  });
  expect(await app.tag()).toBe('start');
  expect((await app.get()).spec.template.metadata.annotations).toEqual({ restarted: 'now' });
});

test('a health check that passes does not hide a rollout that somebody else began during it', async () => {
  using app = await workload({
    health: { command: 'touch checking; until [ -e go ]; do sleep 0.1; done', timeout: '2m' },
  });
  cluster.slow.add(app.imageOf('theirs'));
  await using client = await app.impatient();
  const { id } = (await client.call('deploy', V2)).structuredContent;
  await until(() => Bun.file(`${app.dir}/checking`).exists());
  await app.setImage(app.imageOf('theirs'));
  app.write('go');
  expect(await ended(client, id)).toMatchObject({ status: 'failed', verified: false });
  expect(await app.tag()).toBe('theirs');
});

test('scaling during a rollout is no new revision', async () => {
  using app = await workload();
  cluster.slow.add(app.imageOf('v2'));
  await using client = await app.impatient();
  const { id } = (await client.call('deploy', V2)).structuredContent;
  await until(async () => (await app.tag()) === 'v2');
  await app.patch({ replicas: 3 });
  cluster.slow.delete(app.imageOf('v2'));
  expect((await ended(client, id)).status).toBe('succeeded');
});

test('an image set by hand is verified where it runs, and a moved tag does not pass on its old pods', async () => {
  using app = await workload();
  app.git('tag', 'start', 'v1');
  await using client = await app.connect();
  const start = { ...STAGING, version: 'start' };
  expect((await client.call('deploy', start)).structuredContent).toMatchObject({
    changed: false,
    verified: true,
  });
  app.git('tag', '-f', 'start', 'v2');
  const result = await client.call('deploy', start);
  expect([result.isError, result.text]).toEqual([true, expect.stringContaining('The tag start has moved')]);
});

test('zero replicas cannot verify anything, so nothing changes', async () => {
  using app = await workload({ replicas: 0 });
  await using client = await app.connect();
  const result = await client.call('deploy', V2);
  expect(result.text).toContain('zero replicas');
  expect(result.outcome).toMatchObject({ status: 'failed', changed: false });
  expect(await app.tag()).toBe('start');
});

test('of several containers only the named one changes, and none is guessed', async () => {
  const sidecars = [{ name: 'proxy', image: 'example.com/proxy:1' }];
  using unnamed = await workload({ sidecars });
  await using refused = await unnamed.connect();
  expect((await refused.call('deploy', V2)).text).toMatch(/Set `container` to one of .*: proxy, app/);
  using app = await workload({ sidecars, container: 'app' });
  await using client = await app.connect();
  await deployAll(client, ['v2']);
  expect((await app.get()).spec.template.spec.containers).toMatchObject([
    ...sidecars,
    { image: app.imageOf('v2') },
  ]);
});

test('the lock is in the cluster: two machines race for it, and one takes over when the holder dies', async () => {
  using app = await workload();
  cluster.slow.add(app.imageOf('v4'));
  const clone = app.shallowClone();
  await using here = await app.impatient();
  await using there = await app.impatient(clone);
  const results = await Promise.all(
    [here, there].map((client) => client.call('deploy', { ...STAGING, version: 'v4' })),
  );
  const { id } = results[0].structuredContent;
  expect(results[1].structuredContent).toMatchObject({ id, status: 'running' });
  expect((await here.call('deploy', V2)).outcome).toMatchObject({ status: 'locked', holder: id });

  await until(async () => (await app.tag()) === 'v4');
  process.kill(await Promise.any([here, there].map((client) => runnerOf(client, id))), 'SIGKILL');
  expect((await ended(there, id)).status).toBe('interrupted');
  expect((await there.call('list_services')).text).toContain('is not complete');
  await using patient = await app.connect();
  await deployAll(patient, ['v2']);
  expect(await app.tag()).toBe('v2');
});

test("init containers on the service's image go with it, and one that crash-loops ends the wait", async () => {
  const init = { migrate: 'start', lagging: 'v1', tools: 'tools', other: 'example.com/other:start' };
  using app = await workload({ init, timeout: '1h' });
  cluster.crashing.add(app.imageOf('v3'));
  await using client = await app.connect();
  await deployAll(client, ['v2']);
  expect(await app.initTags()).toEqual(['v2', 'v2', 'tools', 'start']);
  const result = await client.call('deploy', { ...STAGING, version: 'v3' });
  expect(result.text).toMatch(/The init container migrate of pod \S+ is in CrashLoopBackOff/);
  expect(result.outcome).toMatchObject({ status: 'rolled_back', restored: 'v2' });
  expect(await app.initTags()).toEqual(['v2', 'v2', 'tools', 'start']);
});

test('a tag that moves, or a context that is pointed elsewhere, after the question stops the call', async () => {
  using app = await workload({ protect: 'confirm', kubeconfig: 'kubeconfig' });
  const kubeconfig = readFileSync(cluster.kubeconfig, 'utf8');
  app.write('kubeconfig', kubeconfig);
  const answers = [
    confirmAfter(() => app.git('tag', '-f', 'v2', 'v4')),
    confirmAfter(() =>
      app.write('kubeconfig', kubeconfig.replace('"cluster":"test"', '"cluster":"ambient"')),
    ),
  ];
  await using client = await app.connect({ answers });
  expect((await client.call('deploy', V2)).text).toContain('The tag v2 moved');
  expect((await client.call('deploy', V2)).text).toContain("The context's cluster changed");
  expect(await app.tag()).toBe('start');
});

test('an image whose tag has moved may have been built again, so it is neither promoted nor known to be good', async () => {
  using app = await workload();
  await using client = await app.connect();
  await deployAll(client, ['v1', 'v2']);
  app.git('tag', '-f', 'v1', 'v4');
  app.git('tag', '-f', 'v2', 'v4');
  expect((await client.call('deploy', { ...STAGING, version: 'env:staging' })).outcome?.status).toBe(
    'not_promotable',
  );
  await app.cli(['freeze', 'staging', '--reason', 'Outage']);
  expect((await client.call('rollback', STAGING)).outcome?.status).toBe('frozen');
  await app.cli(['unfreeze', 'staging']);
  expect((await client.call('rollback', { ...STAGING, dry_run: true })).text).toMatch(
    /Its tag has moved.*counts as a deploy/,
  );
  expect(await app.tag()).toBe('v2');
});

test('a sign-in plugin gets the proxy and cloud-profile variables, and no keys', async () => {
  using app = await workload({ kubeconfig: 'kubeconfig' });
  const config = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  const apiVersion = 'client.authentication.k8s.io/v1';
  const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: config.users[0].user });
  app.write(
    'sign-in',
    `#!/bin/sh\necho "$AWS_PROFILE $CLOUDSDK_CONFIG $HTTPS_PROXY $no_proxy $AWS_SECRET_ACCESS_KEY" >> seen\necho '${credential}'\n`,
  );
  config.users[0].user = { exec: { apiVersion, command: `${app.dir}/sign-in`, interactiveMode: 'Never' } };
  app.write('kubeconfig', JSON.stringify(config));
  const passed = {
    AWS_PROFILE: 'shop',
    CLOUDSDK_CONFIG: 'gcloud',
    HTTPS_PROXY: `http://127.0.0.1:${freePort()}`,
    no_proxy: '127.0.0.1',
  };
  const result = await app.cli(['call', 'deploy', '--args', JSON.stringify(V2)], {
    ...passed,
    AWS_SECRET_ACCESS_KEY: 'key',
  });
  expect(result).toMatchObject({ code: 0 });
  const seen = app
    .read('seen')
    .split('\n')
    .map((line) => line.trim());
  expect([...new Set(seen)]).toEqual([Object.values(passed).join(' ')]);
});

test('pods must stay ready for `stable_for`', async () => {
  using app = await workload({ health: { stable_for: '8s' } });
  await using client = await app.impatient();
  const { id } = (await client.call('deploy', V2)).structuredContent;
  await until(async () => (await client.call('deployment_status', { id })).text.includes('stays healthy'));
  await app.killPods();
  expect(await ended(client, id)).toMatchObject({
    status: 'rolled_back',
    summary: expect.stringContaining('of 2 pods are ready'),
  });
});

test('a probe sees pods that have died, and a freeze is kept in the cluster', async () => {
  using app = await workload();
  await using client = await app.connect();
  await using elsewhere = await app.connect(app.shallowClone());
  await deployAll(client, ['v2']);
  await app.killPods();
  expect((await client.call('list_services', { probe: true })).structuredContent.services[0].healthy).toBe(
    false,
  );
  await app.cli(['freeze', 'staging', '--reason', 'Incident']);
  expect((await elsewhere.call('deploy', STAGING)).outcome.status).toBe('frozen');
});

test('an image that was tagged by hand with a short commit id is gone back to under that tag', async () => {
  using app = await workload();
  const short = app.git('rev-parse', '--short', 'v1');
  await app.setImage(app.imageOf(short));
  cluster.broken.add(app.imageOf('v2'));
  await using client = await app.connect();
  await until(async () => (await client.call('list_services')).structuredContent.services[0].live);
  expect((await client.call('deploy', V2)).outcome.status).toBe('rolled_back');
  expect(await app.tag()).toBe(short);
});

/** Starts a deployment of v2 through a route that can be cut. `during` is given what its status says. */
async function throughFlakyRoute(settings, during) {
  using route = flakyRoute(cluster);
  using app = await workload({ kubeconfig: 'kubeconfig', ...settings });
  app.write('kubeconfig', await route.kubeconfig());
  // kubectl repeats a dropped request by itself for 10 s, which would hide all but a long outage.
  app.write(
    'bin/kubectl',
    `#!/bin/sh\nexec ${Bun.which('kubectl', { PATH: cluster.path })} --request-timeout=3s "$@"`,
  );
  const { staging } = Bun.YAML.parse(app.read('deploy.yaml')).services.api.environments;
  app.configure({ staging: { ...staging, env: { ...staging.env, PATH: `${app.dir}/bin:${cluster.path}` } } });
  await using client = await app.impatient();
  cluster.slow.add(app.imageOf('v2'));
  const { id } = (await client.call('deploy', V2)).structuredContent;
  const says = (pattern) =>
    until(async () => pattern.test((await client.call('deployment_status', { id })).text));
  await says(/Set the image/);
  await during({ route, says, app, client, id, letStart: () => cluster.slow.delete(app.imageOf('v2')) });
}

test('an API server that is away for a moment during `stable_for` does not send a healthy release back', () =>
  throughFlakyRoute({ health: { stable_for: '4s' } }, async ({ route, says, app, client, id, letStart }) => {
    letStart();
    await says(/stays healthy/);
    route.isCut = true;
    await says(/Trying again|failed/);
    route.isCut = false;
    expect(await ended(client, id)).toMatchObject({ status: 'succeeded', verified: true });
    expect(await app.tag()).toBe('v2');
  }));

test.each([
  ['`stable_for`', { health: { stable_for: '4s', timeout: '1s' } }, /stays healthy/],
  ['the rollout', { timeout: '5s', health: { stable_for: '1s', timeout: '1s' } }, undefined],
])(
  'one that stays away during %s leaves the release unverified, in place and unblamed',
  (_when, settings, step) =>
    throughFlakyRoute(settings, async ({ route, says, app, client, id, letStart }) => {
      if (step) letStart() && (await says(step));
      route.isCut = true;
      await says(/failed +(Deploy|Check)/);
      route.isCut = false;
      letStart();
      expect(await ended(client, id)).toMatchObject({ status: 'unverified', changed: true, verified: false });
      expect(await app.tag()).toBe('v2');
      expect((await app.cli(['wait', id])).code).toBe(1);
      await until(async () => (await client.call('list_services')).structuredContent.services[0].live);
      const again = (await client.call('deploy', V2)).structuredContent;
      expect(await ended(client, again.id)).toMatchObject({ status: 'succeeded', verified: true });

      route.isCut = true;
      const [probed] = (await client.call('list_services', { probe: true })).structuredContent.services;
      expect([probed.healthy, probed.notes.join()]).toEqual([
        undefined,
        expect.stringContaining('could not be made'),
      ]);
    }),
);

test('pods that match the selector but are not of this rollout do not fail it', async () => {
  using app = await workload();
  const { name } = (await app.get()).metadata;
  const pods = '/api/v1/namespaces/shop/pods';
  const image = app.imageOf('v2');
  const plant = async (owner, phase) => {
    const ownerReferences = [
      { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `${owner}-old`, uid: 'gone', controller: true },
    ];
    const { metadata } = await cluster.api('POST', pods, {
      metadata: {
        generateName: 'other-',
        labels: { app: name, 'pod-template-hash': 'old' },
        ownerReferences,
      },
      spec: { containers: [{ name: 'app', image }] },
    });
    const state = { terminated: { exitCode: 137 } };
    await cluster.api('PATCH', `${pods}/${metadata.name}/status`, {
      status: {
        phase,
        containerStatuses: [{ name: 'app', image, imageID: '', ready: false, restartCount: 4, state }],
      },
    });
  };
  cluster.slow.add(image);
  await plant(name, 'Failed');
  await plant(name, 'Running');
  await using client = await app.impatient();
  const { id } = (await client.call('deploy', V2)).structuredContent;
  await until(async () => (await app.tag()) !== 'start');
  await plant(name, 'Failed');
  await plant(`${name}-canary`, 'Running');
  await Bun.sleep(3000);
  cluster.slow.delete(image);
  expect(await ended(client, id)).toMatchObject({ status: 'succeeded' });
});

test.each([
  ['a version', (app) => app.imageOf('v2')],
  ['an image from elsewhere', () => 'example.com/hotfix:1'],
])(
  'a failure goes back to %s that was set by hand, not to the older one in the ledger',
  async (_what, imageFor) => {
    using app = await workload();
    cluster.broken.add(app.imageOf('v3'));
    await using client = await app.connect();
    await deployAll(client, ['v1']);
    await app.setImage(imageFor(app));
    await until(async () =>
      /v2|does not fit/.test(
        (await client.call('list_services')).text.replace(/rollout of \S+|pod of \S+/, ''),
      ),
    );
    expect((await client.call('deploy', { ...STAGING, version: 'v3' })).outcome.status).toBe('rolled_back');
    expect((await app.get()).spec.template.spec.containers[0].image).toBe(imageFor(app));
  },
);
