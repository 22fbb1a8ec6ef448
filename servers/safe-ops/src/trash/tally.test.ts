import { expect, test } from 'bun:test';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { killWhen, sandbox } from '../fixtures/sandbox.ts';

const NAMES = Array.from({ length: 6000 }, (_, n) => `f${String(n).padStart(4, '0')}`);

test.each([400, 2400])(
  'a permanent delete that is killed after %d counts what is gone, whatever happens later',
  async (count) => {
    using box = sandbox(NAMES);
    const flags = ['--root', box.home, '--unattended', '--allow-permanent'];
    const args = JSON.stringify({ directory: box.dir, mode: 'delete', permanent: true, reason: 'tidy' });
    await killWhen(
      box.start([...flags, 'call', 'safe_delete_files', '--args', args]),
      () => !existsSync(box.at(NAMES[count])),
    );
    const gone = NAMES.length - readdirSync(box.dir).length;
    await using client = await box.connect();
    const listed = async () => (await client.run('list_operations')).operations;
    expect(await listed()).toMatchObject([{ status: 'interrupted', deleted: gone }]);
    rmSync(box.at(NAMES.at(-1)));
    box.plant(NAMES.slice(0, 10));
    expect(await listed()).toMatchObject([{ deleted: gone }]);

    const [{ operation }] = await listed();
    rmSync(`${box.stateHome}/askfirst/safe-ops/trash/${operation}/tally`);
    expect((await listed())[0].note).toStartWith('At least');
  },
);
