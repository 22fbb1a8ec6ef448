import { expect, test } from 'bun:test';
import { REVISIONS } from '../fixtures/servers.ts';
import { checkOwnTransactions, checkWaitingTransaction, WAITING } from '../fixtures/transactions.ts';
import { defineServer, tool } from '../index.ts';
import { connect } from '../testing/index.ts';

test.each(REVISIONS)("on %s a question cannot leave a server's transaction open", (revision) =>
  checkOwnTransactions({ revision }),
);

test.concurrent.each(Object.keys(WAITING))(
  'a transaction that waits for a question %s is rolled back',
  (how) => checkWaitingTransaction(how, {}),
);

test.concurrent.each([
  ['a short one beside its own question', 20, true, [1, 2]],
  ["a long one beside another call's question", 2300, false, [1, 2]],
  ['nothing of a long one beside its own question', 2300, true, []],
])('the store keeps %s', async (_name, ms, isOwn, kept) => {
  let worked: Promise<unknown> | undefined;
  const setup = (_options, host) => ({
    tools: [
      tool('work')
        .readOnly()
        .run(async (_args, ctx) => {
          const sql = await host.store();
          const slowly = async (transaction) => {
            await transaction`INSERT INTO numbers VALUES (1)`;
            await Bun.sleep(ms);
            await transaction`INSERT INTO numbers VALUES (2)`;
          };
          const begun = worked ?? sql.begin((transaction) => (worked = slowly(transaction)));
          await Promise.all([begun, isOwn && ctx.sample('Sure?', { maxTokens: 1 })]);
          return 'Done.';
        }),
      tool('ask')
        .readOnly()
        .run((_args, ctx) => ctx.sample('Sure?', { maxTokens: 1 }).then(() => 'Asked.')),
    ],
  });
  const migrations = ['CREATE TABLE numbers (n INTEGER)'];
  await using client = await connect(defineServer({ name: 'slow', version: '1', migrations, setup }), {
    sampling: () => 'Yes',
  });
  await Promise.all([client.call('work'), client.call('ask')]);
  await worked?.catch(() => {});
  expect((await (await client.host.store())`SELECT n FROM numbers`.values()).flat()).toEqual(kept);
});
