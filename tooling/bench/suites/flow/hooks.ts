import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { childEnvironment } from '@askfirst/core';
import { interleaved, timed, verdict } from '../../src/measure.ts';

const ROUNDS = 41;

/** Times whole hook processes that judge a fetch by a config, once the first has started the daemon. */
export async function measureHooks(guards: Readonly<Record<string, string>>, home: string): Promise<void> {
  const [empty, config] = [join(home, 'empty.js'), join(home, 'hooks.yaml')];
  writeFileSync(empty, '');
  writeFileSync(
    config,
    JSON.stringify({ vouch: ['docs.example'], rules: [{ tools: '*', when: 'flow.secret', do: 'deny' }] }),
  );
  const run = (words: readonly string[], event: object): string => {
    const { stdout, stderr, success } = Bun.spawnSync(
      [process.execPath, '--no-env-file', '--config=/dev/null', ...words],
      {
        env: { ...childEnvironment(), HOME: home },
        stdin: Buffer.from(JSON.stringify({ session_id: 'bench', cwd: home, ...event })),
      },
    );
    if (!success) throw new Error(stderr.toString());
    return stdout.toString();
  };
  const fetching = (url: string): object => ({
    hook_event_name: 'PreToolUse',
    tool_name: 'WebFetch',
    tool_input: { url },
  });
  for (const [name, guard] of Object.entries(guards)) {
    const hook = (event: object): string => run([guard, 'hook', 'claude-code', '--config', config], event);
    const first = await timed(() => hook(fetching('https://docs.example/a')));
    const ms = await interleaved(ROUNDS, {
      empty: () => timed(() => run([empty], {})),
      hook: () => timed(() => hook(fetching('https://docs.example/b'))),
    });
    if (!hook(fetching('https://elsewhere.example/')).includes('"ask"'))
      throw new Error('The hook judges nothing.');
    hook({ hook_event_name: 'SessionEnd' });
    console.log(
      `A hook, ${name}: ${ms.hook.toFixed(1)} ms, and ${first.toFixed(0)} ms for the first. An empty Bun: ${ms.empty.toFixed(1)} ms`,
    );
    verdict('a hook beside an empty Bun process', ms.hook / ms.empty, 'at most', 6);
  }
}
