// What the real clients make of the hooks that `askfirst wrap --hooks` installs. A stand-in takes the guard's place, so
// that it can break.
import { describe, expect, test } from 'bun:test';
import { rmSync, symlinkSync } from 'node:fs';
import { agent } from './fixtures/agent.ts';

const GUARD = `it's a "guard"/main.cjs`;

function withStandIn(client) {
  const me = agent(client);
  me.write(GUARD.replace('main.cjs', 'package.json'), { name: 'askfirst-guard' });
  me.write(GUARD, '', 0o755);
  symlinkSync(me.at(GUARD), me.at('bin/askfirst-guard'));
  const onEvent = (code) =>
    me.write(GUARD, `Bun.stdin.json().then(async ({ hook_event_name: event }) => { ${code} })`);
  return { ...me, onEvent };
}

describe.each(['claude-code', 'codex'])('%s', (client) => {
  const advice = `askfirst unwrap ${client} --hooks`;

  test('every event reaches the guard, until unwrap', async () => {
    await using me = withStandIn(client);
    me.onEvent(`require('fs').appendFileSync(${JSON.stringify(me.at('events'))}, event + ' ')`);
    const settings = client === 'codex' ? '.codex/config.toml' : me.hooksFile;
    const before = me.text(settings);
    await me.askfirst('wrap', '--hooks');
    const installed = me.text(settings);
    expect(await me.askfirst('wrap', '--hooks')).not.toContain('Restart');
    expect(me.text(settings)).toBe(installed);
    await me.askfirst('unwrap');
    expect(me.text(settings)).toBe(before);
    await me.prompt('Go', [me.shell('true')]);
    expect(me.text('events')).toBeUndefined();

    await me.askfirst('wrap', '--hooks');
    await me.prompt('Go', [me.shell('true'), me.shell('ls missing')]);
    const failure = client === 'codex' ? 'PostToolUse' : 'PostToolUseFailure';
    expect(me.text('events')).toBe(
      `SessionStart UserPromptSubmit PreToolUse PostToolUse PreToolUse ${failure} SessionEnd `,
    );
  });

  test.each([
    ['fails', (me) => me.onEvent('process.exit(1)')],
    ['is killed', (me) => me.onEvent('process.kill(process.pid, 9)')],
    ['is missing', (me) => rmSync(me.at(GUARD))],
  ])('a guard that %s lets a prompt through and no call, and the way out is named', async (_, breakIt) => {
    await using me = withStandIn(client);
    await me.askfirst('wrap', '--hooks');
    breakIt(me);
    expect(await me.prompt('Go', [me.shell('touch ran')])).toEqual([expect.stringContaining(advice)]);
    expect(me.text('project/ran')).toBeUndefined();
    await me.askfirst('unwrap', '--hooks');
    await me.prompt('Go', [me.shell('touch ran')]);
    expect(me.text('project/ran')).toBe('');
  });

  test('a guard that hangs lets no call run, and the way out is named', async () => {
    await using me = withStandIn(client);
    await me.askfirst('wrap', '--hooks');
    me.onEvent(`if (event === 'PreToolUse') await Bun.sleep(30_000)`);
    // Both time limits are cut to a second. Codex would not trust an edited hook, so there `sleep` is hurried.
    if (client === 'codex') me.write('bin/sleep', `#!/bin/sh\nexec ${Bun.which('sleep')} 1`, 0o755);
    else me.write(me.hooksFile, me.text(me.hooksFile).replaceAll('"timeout": 120', '"timeout": 1'));
    expect(await me.prompt('Go', [me.shell('touch ran')])).toEqual([expect.stringContaining(advice)]);
    expect(me.text('project/ran')).toBeUndefined();
  });

  test('a hook whose shell is killed lets no call run', async () => {
    await using me = withStandIn(client);
    await me.askfirst('wrap', '--hooks');
    // The shell is the nearest process above the stand-in whose command line has the hook's message.
    me.onEvent(`if (event !== 'PreToolUse') return;
      const ps = (field, pid) => Bun.spawnSync(['ps', '-ww', '-o', field + '=', '-p', String(pid)]).stdout.toString();
      const above = [process.ppid, Number(ps('ppid', process.ppid))];
      process.kill(above.find((pid) => ps('args', pid).includes('The Askfirst hook failed')), 9);`);
    expect(await me.prompt('Go', [me.shell('touch ran')])).toEqual([
      expect.stringMatching(/onFailure|block continuation/),
    ]);
    expect(me.text('project/ran')).toBeUndefined();
  });
});

test("Codex trusts only the guard's hooks, and the user's keep their trust when those go", async () => {
  await using me = withStandIn('codex');
  const hook = (command) => ({ hooks: [{ type: 'command', command }] });
  me.write(me.hooksFile, { hooks: { PreToolUse: [hook('touch untrusted')] } });
  await me.askfirst('wrap', '--hooks');
  const file = JSON.parse(me.text(me.hooksFile));
  file.hooks.PreToolUse.push(hook('touch trusted'));
  me.write(me.hooksFile, file);
  // What Codex 0.177 writes when the user trusts that hook.
  const trust = `[hooks.state."${me.at(me.hooksFile)}:pre_tool_use:2:0"]\ntrusted_hash = "sha256:c071287a8d928f215fafdc059993bb1ec588941c0ff6efb7cbf9b89419628dcd"\n`;
  me.write('.codex/config.toml', `${me.text('.codex/config.toml')}\n${trust}`);
  for (const step of [() => me.askfirst('wrap', '--hooks', '--auto'), () => me.askfirst('unwrap')]) {
    await step();
    await me.prompt('Go', [me.shell('true')]);
    expect([me.text('project/trusted'), me.text('project/untrusted')]).toEqual(['', undefined]);
    rmSync(me.at('project/trusted'));
  }
});

test('wrap says when Codex would not load the hooks', async () => {
  await using me = withStandIn('codex');
  await expect(me.askfirst('wrap', '--hooks', '--scope', 'project')).rejects.toThrow('will not run');
  await me.askfirst('unwrap');
  const config = me.text('.codex/config.toml');
  me.write('.codex/config.toml', config.replace('apps = false', 'hooks = false'));
  await expect(me.askfirst('wrap', '--hooks')).rejects.toThrow('will not run');
  await me.askfirst('unwrap');

  me.write('.codex/config.toml', `${config}projects."${me.at('project')}".trust_level = "trusted"\n`);
  await me.askfirst('wrap', '--hooks', '--scope', 'project');
  me.onEvent('process.exit(1)');
  expect(await me.prompt('Go', [me.shell('true')])).toEqual([expect.stringContaining('hook failed')]);
});
