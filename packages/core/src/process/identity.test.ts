import { expect, test } from 'bun:test';
import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { hasDied, identifyProcess, processName, processState } from './identity.ts';

const isLinux = process.platform === 'linux';
const ago = (seconds) => Date.now() - seconds * 1000;

test('a process is seen to end at once, by every form of its name that has been stored', async () => {
  const child = Bun.spawn(['sleep', '60']);
  const { pid } = child;
  const names = [
    processName(pid),
    JSON.parse(JSON.stringify(identifyProcess(pid))),
    `${pid} ${hostname()} ${isLinux ? readlinkSync('/proc/self/ns/pid') : ''}`,
    { host: hostname(), scope: '', pid },
  ];
  expect(names.filter((name) => hasDied(name, ago(60)))).toEqual([]);
  child.kill();
  await child.exited;
  expect(names.filter((name) => !hasDied(name, ago(0)))).toEqual([]);
});

test('neither a reused pid nor a zombie passes for the process', async () => {
  expect(processState({ ...identifyProcess(), started: '1' })).toBe('ended');
  expect(hasDied(processName().replace(/@.*/, '@1'), ago(0))).toBe(true);
  await using parent = Bun.spawn(['sh', '-c', 'sleep 0.3 & echo $!; exec sleep 60']);
  const { value } = await parent.stdout.getReader().read();
  const zombie = identifyProcess(Number(Buffer.from(value).toString()));
  while (processState(zombie) === 'running') await Bun.sleep(20);
  expect(process.kill(zombie.pid, 0)).toBe(true);
});

test('one that cannot be seen has died when it falls silent', () => {
  const self = identifyProcess();
  for (const other of [
    { ...self, host: 'other' },
    { ...self, scope: 'other container' },
    'no name',
    undefined,
  ])
    expect([undefined, ago(10), ago(30)].map((beat) => hasDied(other, beat))).toEqual([false, false, true]);
  expect([hasDied(self, ago(30)), hasDied(self, ago(30), 20_000), hasDied(self, ago(700))]).toEqual([
    false,
    true,
    true,
  ]);
});

test.if(isLinux)('one of another boot has died, unless it still beats', () => {
  const self = identifyProcess();
  const other = { ...self, scope: self.scope.replace(/^\S+/, 'another-boot') };
  expect([hasDied(other, undefined), hasDied(other, ago(1))]).toEqual([true, false]);
});
