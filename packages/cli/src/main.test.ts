import { describe, expect, test } from 'bun:test';
import { shell } from './fixtures/shell.ts';

const YES = '{"confirm":true,"reason":"tidy"}';

describe('flags', () => {
  test('--help and --version', async () => {
    using sh = shell();
    expect((await sh.run(['--version'])).stdout).toBe('1.2.3\n');
    const { stdout } = await sh.run(['--help']);
    expect(stdout).toMatch(/--dir VALUE +The shelf \(default \.; SHELF_DIR\)/);
    for (const word of ['show [WORD]', 'approve [ID]', '--read-only', '--unattended'])
      expect(stdout).toContain(word);
  });

  test('options come from flags, then variables; loosening ones from flags alone', async () => {
    using sh = shell();
    const env = { SHELF_DIR: 'a', SHELF_MAX_ITEMS: '7', SHELF_LOOSE: 'true', SHELF_UNATTENDED: 'true' };
    const shown = await sh.run(['--dir=b', 'show', 'word', '--times', '2'], { env });
    expect(shown.code).toBe(3);
    expect(JSON.parse(shown.stdout)).toEqual({
      args: ['word'],
      flags: { times: 2 },
      options: { dir: 'b', maxItems: 7, loose: false },
    });
    expect(
      (await sh.run(['call', 'clear', '--reason', 'x'], { env: { SHELF_UNATTENDED: 'true' } })).code,
    ).toBe(1);
    expect(sh.files()).toHaveLength(2);
    expect((await sh.run(['--unattended', 'call', 'clear', '--reason', 'x'])).code).toBe(0);
    expect(sh.files()).toEqual([]);
  });

  test.each([
    [['--dri', 'x'], 'Unknown flag --dri'],
    [['--max-items', 'many'], 'takes an integer'],
    [['--max-items', '-1'], 'cannot be negative'],
    [['lsit'], 'Unknown command "lsit"'],
    [['reject'], 'ID is missing'],
    [['show', 'a', 'b'], '"b" is one word too many'],
    [['call', 'ecko'], 'Tools: echo'],
    [['call', 'echo', '--dryrun'], 'Unknown flag --dryrun'],
    [['call', 'echo', '--version', '--dry-run'], '--version needs a value'],
    [['call', 'echo', '--count', '1', '--count', '2'], 'given twice'],
    [['call', 'echo', '--args', '[]'], 'takes a JSON object'],
    [['call', 'echo', '--count', '0'], '"count" takes an integer from 1'],
    [['call', 'clear', '--answer', '{confirm'], 'is no answer'],
    [['--read-only', 'call', 'clear', '--answer', YES], 'Unknown tool "clear"'],
    [['read', 'shelf://missing'], 'not found'],
  ])('%j is refused', async (args, reason) => {
    using sh = shell();
    const { code, stdout, stderr } = await sh.run(args);
    expect(stderr).toContain(reason);
    expect([code > 0, stdout, sh.files().length]).toEqual([true, '', 2]);
  });
});

describe('the client, with no terminal', () => {
  test('list and read', async () => {
    using sh = shell();
    const { stdout } = await sh.run(['list']);
    for (const line of [
      /echo +read-only +Say the arguments back\.\n/,
      /clear +destructive/,
      /shelf:\/\/item\/\{name\}/,
      /tidy/,
    ]) {
      expect(stdout).toMatch(line);
    }
    expect((await sh.run(['read', 'shelf://about'])).stdout).toBe('A shelf.\n');
  });

  test("after the tool's name, flags are the tool's", async () => {
    using sh = shell();
    const args = [
      '--version',
      '1.10',
      '--dry-run',
      '--names',
      'a,b',
      '--json',
      '--names',
      '["c"]',
      '--args',
      '{"json":"j"}',
    ];
    const { stdout } = await sh.run(['call', 'echo', ...args]);
    expect(JSON.parse(stdout).structuredContent.got).toEqual({
      version: '1.10',
      dry_run: true,
      names: ['a,b', 'c'],
      json: 'j',
    });
    expect((await sh.run(['call', 'echo', '--no-dry-run', '--count=2'])).stdout).toBe(
      'got:\n  dry_run: false\n  count: 2\n',
    );
    expect((await sh.run(['call', 'echo', '--help'])).stdout).toContain('--count N');
  });

  test('stdout holds the result alone, with escapes spelled out', async () => {
    using sh = shell();
    const { stdout, stderr } = await sh.run(['call', 'noisy']);
    expect(stdout).toBe('red \\x1b[31m\n');
    for (const text of ['by console', 'warning: careful', '50% half way']) expect(stderr).toContain(text);
  });

  test('--answer scripts the answers, and the trail says so', async () => {
    using sh = shell();
    for (const no of ['decline', '{"action":"decline"}', '{"confirm":false}']) {
      expect((await sh.run(['call', 'clear', '--answer', no])).stderr).toContain('was declined');
    }
    expect(await sh.run(['call', 'clear', '--answer', YES])).toMatchObject({
      code: 0,
      stdout: 'Deleted 2.\n',
    });
    const { stdout } = await sh.run(['audit', '--json', '--last', '2']);
    expect(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toMatchObject([{ outcome: 'started', via: 'script', reason: 'tidy' }, { outcome: 'succeeded' }]);
    expect((await sh.run(['audit'])).stdout).toMatch(/clear +succeeded +script +\w+ +tidy +Deleted 2\./);
  });
});

async function waitingPlan(sh) {
  const { code, stdout } = await sh.run(['call', 'clear', '--json']);
  expect(code).toBe(1);
  return JSON.parse(stdout)._meta['askfirst/outcome'].plan;
}

describe('waiting plans', () => {
  test('approving needs a terminal, shows every item, and lets the plan run', async () => {
    using sh = shell();
    const id = await waitingPlan(sh);
    expect((await sh.run(['approvals'])).stdout).toMatch(new RegExp(`${id} +clear .*Delete 2 files\\?`));
    expect((await sh.run(['approve', id], { stdin: 'y\n' })).stderr).toContain('needs a terminal');
    expect((await sh.type(['approve', id], [['Confirm', '\r']])).code).toBe(1);
    expect((await sh.run(['call', 'clear', '--plan', id])).code).toBe(1);
    const approved = await sh.type(
      ['approve', id],
      [
        ['Confirm', 'y'],
        ['Reason', 'old\r'],
      ],
    );
    expect(approved.raw).toContain('two\\x1b[2J');
    expect([approved.code, sh.files().length]).toEqual([0, 2]);
    expect((await sh.run(['call', 'clear', '--plan', id])).stdout).toBe('Deleted 2.\n');
    expect((await sh.run(['audit'])).stdout).toMatch(/succeeded +terminal +\w+ +old/);
  });

  test('rejecting ends the plan', async () => {
    using sh = shell();
    const id = await waitingPlan(sh);
    expect((await sh.run(['reject', id])).code).toBe(0);
    expect((await sh.run(['approvals'])).stdout).toBe('No plan is waiting.\n');
    expect((await sh.run(['call', 'clear', '--plan', id, '--answer', YES])).stderr).toContain('was rejected');
    expect(sh.files()).toHaveLength(2);
  });
});

describe('at a terminal', () => {
  test('each kind of question is drawn as a prompt', async () => {
    using sh = shell();
    const { screen } = await sh.type(
      ['call', 'survey'],
      [
        ['name', 'Ada\r'],
        ['age', 'x\r'],
        ['an integer from 0', '\x7f36\r'],
        ['happy', 'y'],
        ['Green', '\x1b[B\r'],
        ['dog', ' \r'],
        ['at example.com', 'y'],
      ],
    );
    expect(screen).toContain('[{"name":"Ada","age":36,"happy":true,"colour":"g","pets":["cat"]},"accept"]');
    expect(screen).not.toContain('Fulfilling');
  });

  test.each([
    ['Ctrl-C', '\x03'],
    ['Ctrl-D', '\x04'],
  ])('%s at the confirmation changes nothing', async (_name, key) => {
    using sh = shell();
    const { code, screen } = await sh.type(['call', 'clear'], [['Confirm', key]]);
    expect(screen).toContain('Nothing changed');
    expect([code, sh.files().length]).toEqual([1, 2]);
  });

  test('a bare start says how to use the server', async () => {
    using sh = shell();
    expect((await sh.type([], [['--help', '\x04']])).screen).toContain('shelf is an MCP server');
  });
});
