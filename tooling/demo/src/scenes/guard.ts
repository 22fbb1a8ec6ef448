import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Stage } from '../stage.ts';

const FILESYSTEM = Bun.resolveSync(
  '@modelcontextprotocol/server-filesystem/dist/index.js',
  join(import.meta.dir, '../../../../servers/guard'),
);

/** Puts the guard in front of the official filesystem server: first with no config, then with rules. */
export async function play(stage: Stage): Promise<void> {
  const notes = join(stage.dir, 'notes');
  const path = join(notes, 'plan.md');
  mkdirSync(join(notes, 'drafts'), { recursive: true });
  writeFileSync(path, Array.from({ length: 8 }, (_, n) => `Step ${n + 1}\n`).join(''));
  symlinkSync(FILESYSTEM, join(stage.dir, 'server-filesystem.js'));
  const command = [process.execPath, 'server-filesystem.js', notes];
  const overwrite = ['call', 'write_file', '--path', path, '--content', 'Ship it.'];

  await stage.run({
    say: 'With no config, a write shows its effect. Nobody can be asked here, so the plan waits.',
    args: [...overwrite, '--', ...command],
    headless: true,
    fails: true,
  });
  await stage.run({
    say: 'With --auto, a write that can be undone runs unasked. This one is a mistake.',
    args: ['--auto', ...overwrite, '--', ...command],
  });
  stage.say(`plan.md has lost its steps, and now reads: ${readFileSync(path, 'utf8')}`);
  await stage.run({ say: 'Undo shows the way back, and asks.', args: ['undo'], types: 'y' });
  stage.say(`plan.md now has ${readFileSync(path, 'utf8').trimEnd().split('\n').length} lines.`);
  const config = `servers:
  files:
    command: ${JSON.stringify(command)}
    rules:
      - { tools: move_file, do: deny }
      - { tools: write_file, when: 'within(args.path, "${notes}/drafts")', do: allow }
`;
  writeFileSync(join(stage.dir, 'guard.yaml'), config);
  stage.say(`Rules go in guard.yaml:\n${config}`);
  const guarded = ['--config', 'guard.yaml'];
  await stage.run({ say: 'Each tool has a decision, and a rule behind it.', args: ['check'] });
  await stage.run({
    say: 'A draft is allowed, so nobody is asked.',
    args: [
      ...guarded,
      'call',
      'write_file',
      '--path',
      join(notes, 'drafts/idea.md'),
      '--content',
      'An idea.',
    ],
  });
  await stage.run({
    say: 'Any other write asks first.',
    args: [...guarded, ...overwrite],
    answers: [{ confirm: true }],
  });
  stage.say(`plan.md now starts with: ${readFileSync(path, 'utf8').split('\n')[0]}`);
  await stage.run({ say: 'The trail has every write and every preview.', args: ['audit'] });
}
