import { expect, test } from 'bun:test';
import { spawn } from '@askfirst/core/testing';
import { hourOf, workplace } from './fixtures/hour.ts';
import { git, pictureOf } from './fixtures/project.ts';
import { MAIN, site, until, yes } from './fixtures/site.ts';

test('an hour of coding under --auto asks three questions, and undo --session takes all of it back', async () => {
  await using here = site();
  const project = `${here.path}/shop`;
  const headers = { 'content-type': 'text/html' };
  await using page = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: () => new Response('<button>Buy</button>', { headers }),
  });
  here.configure(workplace(project));
  const look = () => [
    pictureOf(project),
    git(project, 'status', '--short'),
    git(project, 'log', '--all', '--oneline'),
  ];
  const before = look();
  const calls = hourOf(project, page.url.href);
  expect([calls.length, calls.filter(({ writes }) => writes).length]).toEqual([60, 30]);
  {
    const args = ['--auto', '--config', here.config];
    await using client = await spawn(MAIN, {
      cwd: project,
      env: here.env,
      args,
      answers: [yes, yes, yes],
    });
    await until(async () => new Set((await client.tools()).map(({ name }) => name.split('_')[0])).size === 3);
    for (const { tool, args } of calls)
      expect([tool, await client.call(tool, args)]).toMatchObject([tool, { isError: false }]);
    expect(client.questions.map(({ message }) => message.split(' ')[1])).toEqual([
      'git_commit',
      'browser_click',
      'git_commit',
    ]);
  }
  expect(pictureOf(project)).not.toContainKey('notes.txt');
  const { code, out } = await here.atTerminal(['undo', '--session'], /y\/N/, 'y');
  expect(code, out).toBe(0);
  expect(look()).toEqual(before);
});
