import { expect, test } from 'bun:test';
import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import * as fc from 'fast-check';
import { ASKFIRST, userWithGuard } from '../fixtures/user.ts';
import { hooksIn, withHooks, withoutHooks } from './hook-file.ts';
import { hooksFor, optionsIn } from './hook-line.ts';

const FILES = { 'claude-code': '.claude/settings.json', codex: '.codex/hooks.json' };
const CLIENTS = Object.keys(FILES);
const SETTINGS = FILES['claude-code'];
const MINE = { hooks: [{ type: 'command', command: 'mine' }] };
const HOOKS = hooksFor('claude-code', ['guard'], { auto: false });

/** A user whose PATH has no Codex, wherever the machine keeps one. */
function user() {
  const me = userWithGuard();
  symlinkSync(Bun.which('sleep'), me.at('bin/sleep'));
  mkdirSync(me.at('work'));
  const env = { PATH: me.at('bin') };
  return {
    ...me,
    askfirst: (line) => me.run(ASKFIRST, line, env),
    /** Runs an installed hook as its client does. */
    async fire(client, event) {
      const { command } = JSON.parse(me.text(FILES[client])).hooks[event].at(-1).hooks[0];
      const child = Bun.spawn(['/bin/sh', '-c', command], {
        cwd: me.at('work'),
        env,
        stdin: Buffer.from('EVENT'),
        stderr: 'pipe',
      });
      return { out: await child.stdout.text(), err: await child.stderr.text(), code: await child.exited };
    },
  };
}

test.each([
  '{}',
  '{}\n',
  '{"model":"a"}',
  `{ "hooks": { "PreToolUse": [${JSON.stringify(MINE)}] } }`,
  `${JSON.stringify({ hooks: { PreToolUse: [MINE], Stop: [MINE] }, model: 'a' }, null, '\t')}\n`,
  JSON.stringify({ hooks: { SessionEnd: [MINE] } }, null, 4).replaceAll('\n', '\r\n'),
  `{\n  // top\n  "hooks": {\n    "PreToolUse": [\n      ${JSON.stringify(MINE)} // mine\n    ]\n  }\n}`,
])('hooks go into %j once, and leave it as it was', (before) => {
  const after = withHooks(before, HOOKS);
  const own = hooksIn(after).filter(({ options }) => options);
  expect(Object.fromEntries(own.map(({ event, value }) => [event, value]))).toEqual(HOOKS);
  expect(withHooks(after, HOOKS)).toBe(after);
  expect(withoutHooks(after)).toBe(before);
});

test("a hook that the user has put in the guard's group stays, even if it runs the guard", () => {
  const mine = { type: 'command', command: 'askfirst-guard hook claude-code || true' };
  const text = JSON.stringify({ hooks: { PreToolUse: [{ hooks: [HOOKS.PreToolUse, mine] }] } });
  expect(JSON.parse(withoutHooks(text))).toEqual({ hooks: { PreToolUse: [{ hooks: [mine] }] } });
});

test('any path is read back from a line as it was given', () => {
  const pieces = fc.constantFrom("'", '"', '\\', ' ', '\n', '$1', ' --auto', ' || ', ' hook codex', 'é');
  const path = fc.string({ unit: pieces }).map((text) => `/${text}`);
  fc.assert(
    fc.property(fc.constantFrom(...CLIENTS), path, fc.boolean(), (client, config, auto) => {
      for (const { command } of Object.values(hooksFor(client, ['guard'], { config, auto })))
        expect(optionsIn(command)).toEqual({ config, auto });
    }),
    { seed: 1 },
  );
});

test.each(CLIENTS)(
  "%s: the guard gets the event and its flags, and nothing of the project's",
  async (client) => {
    using me = user();
    const config = `it's\t"$(exit)".yaml`;
    me.write(`project/${config}`, '');
    me.write('work/.env', 'LEAK=1');
    me.write('work/bunfig.toml', 'preload = ["./missing.ts"]');
    me.write(
      'guard/main.cjs',
      'Bun.stdin.text().then((event) => console.log(JSON.stringify([event, process.env.LEAK, ...process.argv.slice(2)])))',
    );
    expect((await me.askfirst(`wrap ${client} --hooks --auto --config ${config}`)).code).toBe(0);
    const seen = async (event) => JSON.parse((await me.fire(client, event)).out);
    const expected = ['EVENT', null, 'hook', client, '--config', me.at(`project/${config}`)];
    for (const event of ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'SessionEnd'])
      expect(await seen(event)).toEqual([...expected, '--auto']);

    const first = me.text(FILES[client]);
    expect((await me.askfirst(`wrap ${client} --hooks`)).out).not.toContain('Restart');
    expect(me.text(FILES[client])).toBe(first);
    await me.askfirst(`wrap ${client} --no-auto`);
    expect(await seen('PreToolUse')).toEqual(expected);
    expect((await me.askfirst(`unwrap ${client}`)).code).toBe(0);
    expect(me.text(FILES[client])).toBe('{}\n');
  },
);

test.each(CLIENTS)(
  '%s: a guard that fails, dies or is gone blocks a call, and warns at a prompt',
  async (client) => {
    using me = user();
    await me.askfirst(`wrap ${client} --hooks`);
    const advice = `askfirst unwrap ${client} --hooks`;
    for (const program of ['process.exit(1)', 'process.kill(process.pid, 9)', undefined]) {
      if (program) me.write('guard/main.cjs', program);
      else rmSync(me.at('guard/main.cjs'));
      expect(await me.fire(client, 'PreToolUse')).toMatchObject({
        code: 2,
        err: expect.stringContaining(advice),
      });
      const { code, out } = await me.fire(client, 'UserPromptSubmit');
      expect([code, JSON.parse(out).systemMessage]).toEqual([0, expect.stringContaining(advice)]);
    }
    expect((await me.askfirst(`unwrap ${client} --hooks`)).out).toContain('Removed the hooks');
  },
);

test('servers are wrapped too, and unwrap takes a server, the hooks or both', async () => {
  using me = user();
  me.write('.claude.json', { mcpServers: { a: { command: 'a' } } });
  const guarded = () => ['.claude.json', SETTINGS].map((file) => me.text(file).includes('askfirst-guard'));
  for (const [words, left] of [
    [' a', [false, true]],
    [' --hooks', [true, false]],
    ['', [false, false]],
  ]) {
    await me.askfirst('wrap claude-code --hooks');
    await me.askfirst(`unwrap claude-code${words} --print`);
    expect(guarded()).toEqual([true, true]);
    await me.askfirst(`unwrap claude-code${words}`);
    expect(guarded()).toEqual(left);
  }
});

test.each([
  ['claude-code', 'project', 'project/.claude/settings.json'],
  ['claude-code', 'local', 'project/.claude/settings.local.json'],
  ['codex', 'project', 'project/.codex/hooks.json'],
])('%s: the %s scope is %s, and no second set is installed', async (client, scope, file) => {
  using me = user();
  const shown = await me.askfirst(`wrap ${client} --hooks --scope ${scope} --print`);
  expect(existsSync(me.at(file))).toBe(false);
  await me.askfirst(`wrap ${client} --hooks --scope ${scope}`);
  expect(me.text(file)).toBe(shown.out);
  expect((await me.askfirst(`wrap ${client} --hooks`)).code).toBe(0);
  expect((await me.askfirst(`wrap ${client} --hooks --scope user`)).err).toContain('twice');
  expect(existsSync(me.at(FILES[client]))).toBe(false);
});

test.each([
  ['wrap cursor --hooks', '{}', 'is for claude-code and codex'],
  ['wrap claude-code --config a.yaml', '{}', 'goes with --hooks'],
  ['wrap claude-code --hooks --config a.yaml', '{}', 'There is no file'],
  ['wrap claude-code --hooks typo', '{}', 'no server called "typo"'],
  ['wrap claude-code --hooks', '{"a" 1}', 'not valid JSON (line 1'],
  ['wrap claude-code --hooks', '{"hooks": {"PreToolUse": {}}}', '"PreToolUse" is not a list'],
])('`%s` with %s is refused, and changes nothing', async (line, before, reason) => {
  using me = user();
  me.write(SETTINGS, before);
  const { code, err } = await me.askfirst(line);
  expect([code > 0, err, me.text(SETTINGS)]).toEqual([true, expect.stringContaining(reason), before]);
});

test.each([
  ['{"disableAllHooks": true}', 'disableAllHooks is set'],
  ['// mine\n{}', 'comments'],
])('wrap says that hooks in %j will not run', async (before, reason) => {
  using me = user();
  me.write(SETTINGS, before);
  expect(await me.askfirst('wrap claude-code --hooks')).toMatchObject({
    code: 1,
    err: expect.stringContaining(reason),
  });
});

test('wrap does not call hooks fine whose config file has gone', async () => {
  using me = user();
  me.write('project/a.yaml', '');
  await me.askfirst('wrap claude-code --hooks --config a.yaml');
  rmSync(me.at('project/a.yaml'));
  expect((await me.askfirst('wrap claude-code --hooks')).err).toContain('There is no file');
});

test('with no Codex to ask, wrap says that the hooks wait for trust', async () => {
  using me = user();
  expect((await me.askfirst('wrap codex --hooks')).err).toContain('until you trust them');
  me.write('bin/codex', '#!/bin/sh\nexit 1', 0o755);
  expect(await me.askfirst('wrap codex --hooks')).toMatchObject({
    code: 1,
    err: expect.stringContaining('did not list its hooks'),
  });
});
