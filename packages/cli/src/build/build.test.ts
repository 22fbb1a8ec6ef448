import { expect, test } from 'bun:test';
import { ASKFIRST, user } from '../fixtures/user.ts';

test.concurrent('the build names each place that reads a file which the bundle lacks', async () => {
  using me = user();
  for (const file of ['src/schema.sql', 'data/words.txt', 'src/logo.png']) me.write(`project/${file}`, 'x');
  me.write('project/node_modules/fonts/index.js', "console.log(__dirname);\nBun.file(__dirname + '/a.ttf');");
  me.write(
    'project/src/main.ts',
    `import 'fonts'; import logo from './logo.png' with { type: 'file' };
    Bun.file(new URL('./schema.sql', import.meta.url));
    const folder = import.meta.dir;
    Bun.file(
      'data/words.txt');
    console.log(logo, folder);`,
  );
  const { err, code } = await me.run(ASKFIRST, 'build src/main.ts');
  expect(err.match(/(?<=^ {2})\S+/gm).sort()).toEqual([
    'logo.png,',
    'node_modules/fonts/index.js:2:',
    'src/main.ts:2:',
    'src/main.ts:3:',
    'src/main.ts:5:',
  ]);
  expect(code).toBe(0);
});

test.concurrent("imported text, entryPoint, comments, strings and the user's own files get no warning", async () => {
  using me = user();
  me.write('project/src/schema.sql', 'SELECT 1');
  me.write(
    'project/src/main.ts',
    `import sql from './schema.sql' with { type: 'text' };
    // Bun.file(import.meta.dir)
    if (!sql) console.log('Use import.meta.url');
    const entryPoint = (url) => url;
    entryPoint(
      new URL('./main.ts', import.meta.url));
    Bun.file('notes.json'); Bun.file('/etc/hosts');
    console.log(sql);`,
  );
  expect(await me.run(ASKFIRST, 'build src/main.ts')).toMatchObject({ err: '', code: 0 });
  expect((await me.run(me.at('project/dist/main.cjs'), '', {}, '.')).out).toBe('SELECT 1\n');
});
