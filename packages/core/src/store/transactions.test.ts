import { test } from 'bun:test';
import { REVISIONS } from '../fixtures/servers.ts';
import { checkOwnTransactions } from '../fixtures/transactions.ts';

test.each(REVISIONS)("on %s a question cannot leave a server's transaction open", (revision) =>
  checkOwnTransactions({ revision }),
);
