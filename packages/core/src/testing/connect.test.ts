import { expect, test } from 'bun:test';
import * as z from 'zod';
import { serverOf } from '../fixtures/servers.ts';
import { tool } from '../index.ts';
import { connect } from './index.ts';

test.each(['2026-07-28', '2025-11-25'])(
  'tools are listed again only once they change, on %s',
  async (revision) => {
    let checks = 0;
    const giving = (n, schema) =>
      tool('get')
        .readOnly()
        .output({ n: schema })
        .run(() => ({ n }));
    // Only a listing asks this tool's rule.
    const other = tool('other')
      .readOnly()
      .allow(() => ++checks > 0)
      .run(() => 'ok');
    await using client = await connect(serverOf(giving(1, z.int()), other), { revision });
    await client.call('get');
    const once = checks;
    await client.call('get');
    expect(checks).toBe(once);
    client.host.tools.replace(giving('one', z.string()));
    expect((await client.call('get')).structuredContent).toEqual({ n: 'one' });
    expect(checks).toBeGreaterThan(once);
  },
);
