import { expect, test } from 'bun:test';
import { chmodSync, renameSync, symlinkSync } from 'node:fs';
import { spawn } from '@askfirst/core/testing';
import { at, logFolder, MAIN, times } from '../fixtures/logs.ts';
import { Matcher } from '../query/filter.ts';
import { Scan } from '../query/scan.ts';
import { reasonFor } from './source.ts';

test('a FIFO, a binary and a link that leads out are skipped and named; a link within counts once', async () => {
  using logs = logFolder({
    'app/a.log': ['hit'],
    'app/core': Buffer.from(times(4000, (index) => index % 251)),
    '../private': ['hit'],
  });
  Bun.spawnSync(['mkfifo', logs.path('app/pipe.log')]);
  symlinkSync(logs.path('../private'), logs.path('app/out.log'));
  symlinkSync('a.log', logs.path('app/current'));
  const { total, skipped } = await logs.search({ keyword: 'hit' });
  expect(total).toBe(1);
  expect(Object.fromEntries(skipped.map(({ file, reason }) => [file, reason]))).toEqual({
    'app/pipe.log': 'a FIFO, not a file',
    'app/out.log': 'a link that leads out of its source',
    'app/core': 'binary',
  });
  await expect(logs.read({ file: 'core' })).rejects.toThrow('binary');
});

test('a permission failure is named first, with its fix', async () => {
  using logs = logFolder({
    ...Object.fromEntries(times(9, (index) => [`app/${index}.pid`, '1'])),
    'app/z.log': ['x'],
  });
  const scan = new Scan(logs.job);
  const [file] = (await scan.discover()).files;
  // No file refuses root, so the refusal is raised where the read would raise it.
  const denied = Object.assign(new Error('denied'), { code: 'EACCES' });
  await scan.blocks(file, () => {
    throw denied;
  });
  const { skipped, note } = await scan.coverage(await Matcher.of({}, scan.zone, 0), 1);
  expect(skipped[0]).toEqual({
    file: 'app/z.log',
    reason: expect.stringContaining(reasonFor(denied, logs.path('app/z.log'))),
  });
  expect(skipped[0].reason).toContain('setfacl');
  expect(note).toContain('4 more were skipped');
});

test('--source takes globs, folders and files, and list_logs describes them', async () => {
  const line = (second) => JSON.stringify({ time: at(second), msg: 'm', http: { status: 200 } });
  using logs = logFolder({
    '../x/a/one.jsonl': times(20_000, line),
    '../x/a/two.txt': ['two'],
    '../x/b/one.jsonl': [line(-5)],
  });
  const x = logs.path('../x');
  await using client = await logs.connect({
    options: { source: [`glob=${x}/*/*.jsonl`, `folder=${x}/a`, `file=${x}/a/two.txt`, `none=${x}/*.gz`] },
  });
  const { sources, skipped } = (await client.call('list_logs')).structuredContent;
  expect(sources).toMatchObject([
    { app: 'file', files: ['two.txt'], bytes: 4, format: 'plain', first: null },
    { app: 'folder', file_count: 2 },
    {
      app: 'glob',
      files: ['b/one.jsonl', 'a/one.jsonl'],
      format: 'json',
      first: at(-5),
      last: at(19_999),
      fields: ['time', 'msg', 'http.status'],
    },
  ]);
  expect(skipped).toEqual([{ file: 'none', reason: expect.stringContaining('matches') }]);
  expect(
    (await client.call('list_logs', { keyword: 'two' })).structuredContent.sources.map(
      ({ matches }) => matches,
    ),
  ).toEqual([1, 1]);
  await expect(logs.connect({ options: { source: ['nameless'] } })).rejects.toThrow('NAME=GLOB');
  await expect(logs.connect({ options: { timezone: 'Mars' } })).rejects.toThrow('is unknown');
});

test('--system names logs by file, folder, unit and container', async () => {
  const id = 'c'.repeat(64);
  const entry = {
    __REALTIME_TIMESTAMP: `${Date.parse(at(2))}000`,
    PRIORITY: '3',
    _SYSTEMD_UNIT: 'shop.service',
    MESSAGE: [...Buffer.from('\x1b[1mboom')],
  };
  using logs = logFolder({
    'var/auth.log.1': [`${at(0)} boom`],
    'var/nginx/error.log': [`${at(1)} boom`],
    [`docker/${id}/${id}-json.log`]: [JSON.stringify({ log: 'boom\n', stream: 'stdout', time: at(3) })],
    'docker/d/config.v2.json': '{"Name":"/quiet"}',
    'docker/d/local-logs/container.log': 'x',
    [`docker/${id}/config.v2.json`]: '{"Name":"/cache"}',
    'bin/journalctl': [
      '#!/bin/sh',
      'case "$*" in',
      '*--field=_SYSTEMD_UNIT*) echo shop.service; echo "Hint: You are currently not seeing messages from other users" >&2;;',
      `*--output=json*--unit=shop.service) echo '${JSON.stringify(entry)}';;`,
      'esac',
    ],
  });
  chmodSync(logs.path('bin/journalctl'), 0o755);
  const args = ['--system', '--system-log-dir', logs.path('var'), '--docker-dir', logs.path('docker')];
  await using client = await spawn(MAIN, { args, env: { PATH: logs.path('bin') } });
  const { hits, skipped } = (await client.call('search_log', { keyword: 'boom' })).structuredContent;
  expect(hits).toMatchObject([
    { app: 'auth' },
    { app: 'nginx' },
    { app: 'shop', file: 'journal', level: 'error', text: 'boom' },
    { app: 'cache' },
  ]);
  expect(skipped).toEqual([
    { file: 'journal', reason: expect.stringContaining('systemd-journal group') },
    { file: 'quiet', reason: expect.stringContaining('local logging driver') },
  ]);
  const { next_cursor: cursor, lines } = (await client.call('read_log', { app: 'shop', tail: 5 }))
    .structuredContent;
  expect(lines).toEqual([{ line: 1, text: 'boom' }]);
  expect((await client.call('read_log', { app: 'shop', cursor })).structuredContent.lines).toEqual([]);

  await client.subscribe('logs://shop/journal');
  const script = await Bun.file(logs.path('bin/journalctl')).text();
  for (let later = 1; client.updates.length === 0; later += 1) {
    logs.write(
      'bin/next',
      script.replace(entry.__REALTIME_TIMESTAMP, String(Number(entry.__REALTIME_TIMESTAMP) + later)),
    );
    chmodSync(logs.path('bin/next'), 0o755);
    renameSync(logs.path('bin/next'), logs.path('bin/journalctl'));
    await Bun.sleep(100);
  }
  expect(client.updates[0]).toBe('logs://shop/journal');
});
