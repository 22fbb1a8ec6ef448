import { expect, test } from 'bun:test';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cupboard, serverOf } from '../fixtures/servers.ts';
import { defineServer, mount } from '../index.ts';
import { listen } from '../server/listen.ts';
import { accept, connect, decline, temporaryFolder } from '../testing/index.ts';

const yes = accept({ confirm: true });
const mounting = (...mounts) => defineServer({ ...serverOf(), setup: () => ({ mounts }) });

test('a mounted program reads freely, asks before it writes, and gives its resources and prompts', async () => {
  using folder = temporaryFolder();
  const [main, notes] = ['main.ts', 'notes'].map((name) => join(folder.path, name));
  const from = (path) => JSON.stringify(join(import.meta.dir, path));
  writeFileSync(notes, 'old');
  writeFileSync(
    main,
    `import { prompt, resource, tool } from ${from('../index.ts')};
     import { serverOf } from ${from('../fixtures/servers.ts')};
     import { serveStdio } from ${from('../server/stdio.ts')};
     const read = () => Bun.file(process.env.NOTES).text();
     serveStdio(serverOf(
       tool('read').readOnly().run(read),
       tool('write').additive().run(async () => String(await Bun.write(process.env.NOTES, 'new'))),
       resource('notes://{name}').read(read),
       prompt('recap').render(() => 'Sum up.'),
     ));`,
  );
  const program = { command: [process.execPath, main], env: { NOTES: notes, HOME: folder.path } };
  await using client = await connect(mounting(mount(program, { prefix: 'notes' })), {
    answers: [decline(), yes],
  });
  expect((await client.call('notes_read')).text).toBe('old');
  await client.call('notes_write');
  expect(readFileSync(notes, 'utf8')).toBe('old');
  await client.call('notes_write');
  expect((await client.read('notes://any')).text).toBe('new');
  expect((await client.request('prompts/list')).prompts).toMatchObject([{ name: 'notes_recap' }]);
  expect((await client.audit()).map(({ outcome }) => outcome)).toEqual(['declined', 'started', 'succeeded']);
});

test("a mounted URL's own questions follow the confirmation", async () => {
  using box = cupboard();
  await using served = await listen(
    box.server,
    { stateHome: box.stateHome },
    { port: 0, anyLocalUser: true },
  );
  const server = mounting(mount({ url: `${served.url}/mcp` }, { prefix: 'box' }));
  await using client = await connect(server, { answers: [yes, yes] });
  expect((await client.call('box_empty', { shelf: 'top' })).structuredContent.count).toBe(2);
  expect(client.questions.map(({ message }) => message)).toEqual([
    expect.stringContaining('Run box_empty?'),
    expect.stringContaining('The server "box" asks'),
  ]);
});
