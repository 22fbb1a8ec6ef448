import { expect, test } from 'bun:test';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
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

test.concurrent('a new server builds with no warning, runs, and carries no OpenAPI parser', async () => {
  using me = user();
  const main = join(import.meta.dir, '../../template/src/main.ts');
  expect(await me.run(ASKFIRST, `build ${main}`)).toMatchObject({ err: '', code: 0 });
  expect((await me.run(me.at('project/dist/main.cjs'), 'call greet --name Ada')).out).toContain('Ada');
  for (const file of new Bun.Glob('*.cjs').scanSync(me.at('project/dist')))
    expect(me.text(`project/dist/${file}`).includes('YAMLException')).toBe(false);
});

test.concurrent('a top-level await is refused with its file and line', async () => {
  using me = user();
  me.write('project/main.ts', "void import('./late.ts');");
  me.write('project/late.ts', '\nexport const late = await Bun.sleep(1);');
  expect((await me.run(ASKFIRST, 'build main.ts')).err).toContain('late.ts:2: ');
});

test.concurrent("an earlier build's files are removed, and no others", async () => {
  using me = user();
  for (const file of ['part-old.cjs', 'part-old.cjs.jsc', 'views/old.html', 'mine.txt'])
    me.write(`project/dist/${file}`, '');
  me.write('project/main.ts', 'console.log(1);');
  await me.run(ASKFIRST, 'build main.ts');
  const left = readdirSync(me.at('project/dist'), { recursive: true });
  expect(left.filter((name) => /old|mine/.test(name))).toEqual(['mine.txt']);
});
