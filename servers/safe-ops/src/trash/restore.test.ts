import { expect, test } from 'bun:test';
import { chmodSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { many, STRAY, sandbox } from '../fixtures/sandbox.ts';

test('an awkward name is shown escaped, and can be named the way that it is shown', async () => {
  const names = ['a\nWarning: none', 'b\x1b[2J', 'c\\n', ...STRAY.map((byte) => `d${byte}`)];
  using box = sandbox([...names, 'other']);
  await using client = await box.connect();
  const paths = (await client.preview({ exclude: ['other'] })).sample;
  expect(paths).toEqual(
    ['a\\nWarning: none', 'b\\x1b[2J', 'c\\\\n', 'd\\xe9', 'd\\xff'].slice(0, names.length),
  );
  expect((await client.preview({ exclude: paths })).sample).toEqual(['other']);
  const { operation } = await client.remove({ paths });
  expect(box.files()).toEqual(['other']);
  expect((await client.run('restore_files', { operation, paths })).restored).toBe(names.length);
});

test('part can be restored, missing folders are remade, and the restore is audited', async () => {
  using box = sandbox(['a', 'sub/b', 'sub/deep/c', 'sub2/d']);
  await using client = await box.connect();
  const { operation } = await client.remove();
  rmSync(box.dir, { recursive: true });
  await expect(client.run('restore_files', { operation, paths: [] })).rejects.toThrow('empty list');
  expect(await client.run('restore_files', { operation, paths: ['sub/', 'nope'] })).toMatchObject({
    status: 'partly_restored',
    restored: 2,
    remaining: 2,
    failed: [{ path: 'nope' }],
  });
  expect(box.files()).toEqual(['sub/b', 'sub/deep/c']);
  expect(await client.run('restore_files', { operation })).toMatchObject({
    status: 'restored',
    remaining: 0,
  });
  expect((await client.audit()).at(-1)).toMatchObject({ tool: 'restore_files', outcome: 'succeeded' });
  expect((await client.run('restore_files', { operation })).text).toContain('4 restored earlier');
  await expect(client.run('restore_files', { operation: 'op-0' })).rejects.toThrow('list_operations');
});

test('a restore never overwrites: it restores the rest and reports collisions', async () => {
  using box = sandbox(['a', 'b', 'c', 'm/x']);
  await using client = await box.connect();
  const { operation } = await client.remove({ folders: true });
  box.plant({ a: 'newer', 'm/y': 'newer' });
  symlinkSync('nowhere', box.at('b'));
  const result = await client.run('restore_files', { operation });
  expect(result).toMatchObject({
    restored: 1,
    remaining: 3,
    collisions: [{ path: 'a' }, { path: 'b' }, { path: 'm' }],
  });
  expect(readFileSync(box.at('a'), 'utf8')).toBe('newer');
  expect((await box.cli(['undo'])).code).toBe(1);
  for (const taken of ['a', 'b', 'm']) renameSync(box.at(taken), box.at(`${taken}.new`));
  expect((await box.cli(['undo'])).code).toBe(0);
  expect(box.files()).toEqual(['a', 'a.new', 'b', 'b.new', 'c', 'm.new/y', 'm/x']);
});

test('a restore does not follow a link that has replaced a folder', async () => {
  using box = sandbox(['in/sub/a', 'out/keep']);
  await using client = await box.connect();
  const { operation } = await client.remove({ directory: box.at('in') });
  rmSync(box.at('in/sub'), { recursive: true });
  symlinkSync('../out', box.at('in/sub'));
  expect(await client.run('restore_files', { operation })).toMatchObject({ restored: 0, failed_count: 1 });
  rmSync(box.at('in'), { recursive: true });
  symlinkSync('out', box.at('in'));
  await expect(client.run('restore_files', { operation })).rejects.toThrow('stay in the trash');
  expect(readdirSync(box.at('out'))).toEqual(['keep']);
});

test('operations are listed newest first, in pages, and checked against the disk', async () => {
  using box = sandbox(['a', 'b', 'c']);
  await using client = await box.connect();
  const first = await client.remove({ paths: ['a', 'b'] });
  const second = await client.remove({ permanent: true });
  const page = await client.run('list_operations', { limit: 1 });
  expect(page.operations).toMatchObject([
    { operation: second.operation, permanent: true, deleted: 1, restorable: 0 },
  ]);
  const older = async () => (await client.run('list_operations', { cursor: page.next_cursor })).operations;
  expect(await older()).toMatchObject([
    {
      operation: first.operation,
      status: 'completed',
      reason: 'tidying up',
      sample: ['a', 'b'],
      restorable: 2,
      restorable_bytes: 2,
    },
  ]);
  rmSync(join(client.host.stateDir, 'trash'), { recursive: true });
  expect(await older()).toMatchObject([
    { deleted: 2, restorable: 0, note: expect.stringContaining('2 of 2 are missing') },
  ]);
  expect((await client.run('restore_files', { operation: second.operation })).text).toContain(
    'cannot be undone',
  );
});

test.each([['a'], ['a', 'b']])(
  'what a killed restore put back is not reported as missing',
  async (...back) => {
    using box = sandbox(['a', 'b']);
    await using client = await box.connect();
    const { operation } = await client.remove();
    const trash = join(client.host.stateDir, 'trash');
    for (const [slot, name] of back.entries()) renameSync(join(trash, operation, `1/${slot}`), box.at(name));
    const [listed] = (await client.run('list_operations')).operations;
    expect([listed.restored, listed.restorable, listed.note]).toEqual([
      back.length,
      2 - back.length,
      undefined,
    ]);
    expect(await box.cli(['undo'])).toMatchObject({ code: 0, text: expect.not.stringContaining('missing') });
    expect(await client.run('restore_files', { operation })).toMatchObject({
      already_restored: 2,
      missing: 0,
    });
    expect([box.files(), readdirSync(trash)]).toEqual([['a', 'b'], []]);
  },
);

test('what is neither in the trash nor in place is named as missing', async () => {
  using box = sandbox(['a', 'b']);
  await using client = await box.connect();
  const { operation } = await client.remove();
  rmSync(join(client.host.stateDir, 'trash', operation, '1/1'));
  box.plant({ b: 'another file' });
  expect(await client.run('restore_files', { operation })).toMatchObject({
    status: 'partly_restored',
    missing: 1,
    text: expect.stringMatching(/1 of 2 are missing.*such as b/),
  });
});

test('restores of one operation at once each report what is on the disk', async () => {
  using box = sandbox(many(900));
  await using client = await box.connect();
  const { operation } = await client.remove();
  const results = await Promise.all(
    [undefined, ['d3'], undefined, ['d4/f4.log']].map((paths) =>
      client.run('restore_files', { operation, paths }),
    ),
  );
  for (const result of results) expect(result).toMatchObject({ missing: 0, failed: [], collisions: [] });
  expect(results.reduce((sum, { restored }) => sum + restored, 0)).toBe(900);
  expect((await client.run('list_operations')).operations).toMatchObject([{ deleted: 900, restored: 900 }]);
});

test('paths that match nothing are an error, and read_operation pages through what there is', async () => {
  using box = sandbox([...many(2100), 'kept.txt']);
  await using client = await box.connect();
  const { operation } = await client.remove({ pattern: '*.log' });
  const args = ['--operation', operation, '--paths', 'nope', '--paths', 'kept.txt'];
  expect(await box.cli(['call', 'restore_files', ...args])).toMatchObject({
    code: 1,
    text: expect.stringMatching(/nope: this operation has nothing.*read_operation/s),
  });
  const seen = [];
  for (let cursor = ''; cursor !== undefined; ) {
    const page = await client.run('read_operation', { operation, cursor, limit: 700 });
    const paths = page.entries.map(({ path }) => path);
    seen.push(...paths);
    // Restoring between pages moves nothing from one page to another.
    await client.run('restore_files', { operation, paths: paths.slice(0, 5) });
    cursor = page.next_cursor;
  }
  expect(seen.sort()).toEqual(many(2100).sort());
  await expect(client.run('read_operation', { operation, cursor: 'x' })).rejects.toThrow('next_cursor');
});

test('a trash that others can enter is not used', async () => {
  using box = sandbox(['a']);
  await using client = await box.connect({ options: { root: [box.dir] } });
  const open = join(client.host.stateDir, 'trash');
  mkdirSync(open, { recursive: true });
  chmodSync(open, 0o777);
  const { operation } = await client.remove();
  expect(readdirSync(open)).toEqual([]);
  expect(readdirSync(box.dir)).toEqual(['.safe-ops-trash']);
  await client.run('restore_files', { operation });
  expect(readdirSync(box.dir)).toEqual(['a']);
});

test('undo does not pass over a permanent delete that was killed before it stored a count', async () => {
  using box = sandbox(['a', 'b']);
  await using client = await box.connect();
  await client.remove({ pattern: 'a' });
  const { operation } = await client.remove({ permanent: true });
  const sql = await client.host.store();
  await sql`UPDATE safe_ops_operations SET status = 'running', deleted = 0, heard_at = 0 WHERE id = ${operation}`;
  expect((await box.cli(['undo'])).text).toContain('was permanent');
  expect(box.files()).toEqual([]);
});

test('undo works backwards, but does not pass over a permanent delete unasked', async () => {
  using box = sandbox(['a', 'b', 'c', 'd']);
  await using client = await box.connect();
  const { operation } = await client.remove({ pattern: 'a' });
  await client.remove({ pattern: 'b', permanent: true });
  for (const pattern of ['c', 'd']) await client.remove({ pattern });
  await box.cli(['undo']);
  expect(box.files()).toEqual(['d']);
  await box.cli(['undo']);
  const { code, text } = await box.cli(['undo']);
  expect(code).toBe(1);
  expect(text).toMatch(new RegExp(`was permanent.*safe-ops undo ${operation}`));
  expect(box.files()).toEqual(['c', 'd']);
});
