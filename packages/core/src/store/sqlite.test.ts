import { expect, jest, test } from 'bun:test';
import { defineServer } from '../index.ts';
import { connect } from '../testing/index.ts';

const server = defineServer({ name: 'ledger', version: '1.0.0', setup: () => ({}) });

test('a transaction that waits for another in its own process fails, and the store goes on', async () => {
  await using client = await connect(server);
  const sql = await client.host.store();
  const nested = sql.begin(() => {
    jest.useFakeTimers();
    const inner = sql.begin((transaction) => transaction`SELECT 1`);
    jest.advanceTimersByTime(10_000);
    jest.useRealTimers();
    return inner;
  });
  await expect(nested).rejects.toThrow('locked by another process or call');
  await client.host.audit({ tool: 'add', outcome: 'added', summary: 'One row.' });
  expect(await client.audit()).toHaveLength(1);
});
