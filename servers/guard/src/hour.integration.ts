import { expect, test } from 'bun:test';
import { accept, spawn } from '@askfirst/core/testing';
import { hourOf, workplace } from './fixtures/hour.ts';
import { git, pictureOf } from './fixtures/project.ts';
import { MAIN, site, until, yes } from './fixtures/site.ts';

const shopFront = () =>
  Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: () => new Response('<button>Buy</button>', { headers: { 'content-type': 'text/html' } }),
  });

test('an hour of coding under --auto asks three questions, and undo --session takes all of it back', async () => {
  await using here = site();
  const project = `${here.path}/shop`;
  await using page = shopFront();
  const servers = workplace(project);
  // With no hooks there is no prompt that could name the shop's own page.
  here.configure({ ...servers, web: { ...servers.web, vouch: [page.url.host] } });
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

test('with grants alone, the same hour asks once for each tool and place', async () => {
  await using here = site();
  const project = `${here.path}/shop`;
  await using page = shopFront();
  here.configure(workplace(project));
  const widest = ({
    schema: {
      properties: { remember },
    },
  }) => (remember ? accept({ confirm: true, remember: remember.oneOf.at(-1).const }) : yes);
  const options = { cwd: project, env: here.env, args: ['--config', here.config] };
  await using client = await spawn(MAIN, { ...options, answers: Array(18).fill(widest) });
  await until(async () => new Set((await client.tools()).map(({ name }) => name.split('_')[0])).size === 3);
  for (const { tool, args } of hourOf(project, page.url.href))
    expect([tool, await client.call(tool, args)]).toMatchObject([tool, { isError: false }]);
  const asked = client.questions.map(({ message }) => message.split(' ')[1]);
  // A grant is for one tool, so no answers could do with fewer questions than there are tools.
  expect([asked.length, new Set(asked).size]).toEqual([18, 15]);
  const { out } = await here.run('audit');
  expect(out.match(/started +grant g\w+/g)).toHaveLength(18);
});
