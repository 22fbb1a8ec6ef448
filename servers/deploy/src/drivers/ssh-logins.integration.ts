// What works with plain `ssh HOST` has to work for a deployment.
import { afterAll, beforeAll, expect, test } from 'bun:test';
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { callDeploy, project } from '../fixtures/project.ts';
import { required, Services } from '../fixtures/services.ts';
import { startSshHosts } from '../fixtures/ssh-hosts.ts';

const services = new Services();
let sshConfig: string;

beforeAll(async () => {
  // A login with no PAM session, on a machine where the user's own systemd runs.
  const lingering = services.write(
    'lingering.sh',
    'mount -t tmpfs none /run && mkdir -p /run/user/0 && exec sh -c "$SSH_ORIGINAL_COMMAND"',
  );
  sshConfig = await startSshHosts(services, ['blue', 'green', 'greeter', 'csh', 'lingering'], {
    greeter: 'echo "Welcome to the host" && eval "$SSH_ORIGINAL_COMMAND"',
    csh: `exec ${required('tcsh')} -f -c "$SSH_ORIGINAL_COMMAND"`,
    lingering: `exec unshare --map-root-user --mount sh ${lingering}`,
  });
});
afterAll(() => services.stop());

/** A project that deploys to one host, with an SSH config that starts with `lines`. */
function deployingTo(host, lines, restart = 'true') {
  const app = project({});
  const path = basename(app.root);
  app.configure({ staging: { driver: 'release', hosts: [host], ssh_config: 'ssh_config', path, restart } });
  app.write('ssh_config', `${lines}\n${readFileSync(sshConfig, 'utf8')}`);
  const readOn = (name, file = 'app.txt') => {
    const at = join(services.dir, name, path, 'current', file);
    return existsSync(at) ? readFileSync(at, 'utf8').trim() : '';
  };
  return { ...app, readOn };
}

test('a ProxyCommand gets every variable, and another profile is another connection', async () => {
  const restart = 'echo "$PROXY_TOKEN" > leaked';
  using app = deployingTo('cloud', 'Host cloud\n  ProxyCommand ./proxy', restart);
  app.write(
    'proxy',
    `#!/bin/sh
[ "$PROXY_TOKEN" = open ] || exit
port=$(ssh -G -F ${sshConfig} "$AWS_PROFILE" | sed -n 's/^port //p')
exec ssh -F ${sshConfig} -W "127.0.0.1:$port" greeter`,
  );
  for (const [AWS_PROFILE, version] of [
    ['blue', 'v1'],
    ['green', 'v2'],
  ])
    expect(await app.cli(callDeploy(version), { AWS_PROFILE, PROXY_TOKEN: 'open' })).toMatchObject({
      code: 0,
    });
  expect([app.readOn('blue'), app.readOn('green'), app.readOn('green', 'leaked')]).toEqual(['v1', 'v2', '']);
});

test.each([
  ['blue', 'RemoteCommand tmux new -A\nRequestTTY force'],
  ['blue', 'SessionType none\nStdinNull yes\nForkAfterAuthentication yes'],
  ['blue', 'PermitLocalCommand yes\nLocalCommand echo Connected'],
  ['greeter', ''],
  ['csh', ''],
])('%s takes a deployment and a rollback with %j', async (host, lines) => {
  using app = deployingTo(host, lines, String.raw`printf %s 'é ^0041 \\ ! "$x"' > odd`);
  for (const version of ['v1', 'v2']) expect(await app.cli(callDeploy(version))).toMatchObject({ code: 0 });
  expect(await app.cli(['call', 'rollback', '--service', 'api', '--environment', 'staging'])).toMatchObject({
    code: 0,
  });
  expect([app.readOn(host), app.readOn(host, 'odd')]).toEqual(['v1', String.raw`é ^0041 \\ ! "$x"`]);
});

test('a proxy that is slow to answer is waited for', async () => {
  using app = deployingTo('blue', `ProxyCommand sh -c 'sleep 11; exec ssh -F ${sshConfig} -W %h:%p green'`);
  expect(await app.cli(callDeploy('v1'))).toMatchObject({ code: 0 });
});

test("`restart` finds the user's runtime folder, on a host and on this machine", async () => {
  const restart = 'echo "$XDG_RUNTIME_DIR" > runtime';
  using app = deployingTo('lingering', '', restart);
  await app.cli(callDeploy('v1'), { XDG_RUNTIME_DIR: app.root });
  expect(app.readOn('lingering', 'runtime')).toBe('/run/user/0');
  app.configure({ staging: { driver: 'release', path: '../srv', restart } });
  await app.cli(callDeploy('v1'), { XDG_RUNTIME_DIR: app.root });
  expect(app.read('../srv/current/runtime')).toBe(app.root);
});
