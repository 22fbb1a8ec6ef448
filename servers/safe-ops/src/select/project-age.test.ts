import { expect, test } from 'bun:test';
import { sandbox } from '../fixtures/sandbox.ts';

test('node_modules goes only where the whole project has lain idle', async () => {
  const project = (name) => [
    `${name}/package.json`,
    `${name}/src/a.js`,
    `${name}/node_modules/x/node_modules/y/a.js`,
  ];
  const edited = [
    'edited/src/a.js',
    'workspace/b/src/a.js',
    'repo/docs/.notes',
    'bare/main.py',
    'installed/node_modules/new.js',
  ];
  const projects = [
    'idle',
    'edited',
    'installed',
    'workspace',
    'workspace/a',
    'workspace/b',
    'repo/web',
    'fetched',
  ];
  using box = sandbox([...projects.flatMap(project), ...edited, 'bare/node_modules/a.js']);
  for (const path of box.files()) if (!edited.includes(path)) box.age(path, 200);
  for (const folder of ['repo', 'fetched']) box.git(folder, 'init', '-q');
  box.plant(['idle/.DS_Store']);
  await using client = await box.connect();
  const recipe = { pattern: 'node_modules', folders: true, project_older_than: '90d' };
  const { sample, text } = await client.preview(recipe);
  expect(sample).toEqual(['fetched/node_modules/', 'idle/node_modules/']);
  expect(text).toContain('Left out 7 matches whose project was modified more recently');
  expect((await client.preview({ ...recipe, directory: box.at('repo/web') })).matched).toBe(0);
  await expect(client.preview({ project_older_than: 'old' })).rejects.toThrow('duration');
});
