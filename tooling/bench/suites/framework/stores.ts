import type { Database } from 'bun:sqlite';
import { hashOf, ORIGIN, type TrailRow } from '../../../../packages/core/src/store/chain.ts';

const PASSPHRASE = 'only for the benchmark';

/** Copies a table's first row many times, with some columns worked out from the copy's number, `n`. */
export function multiply(
  store: Database,
  table: string,
  copies: number,
  changed: Readonly<Record<string, string>>,
): void {
  const columns = store.query(`SELECT * FROM ${table}`).columnNames.map((name) => changed[name] ?? name);
  store.run(`
    WITH RECURSIVE copy (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < ${copies})
    INSERT INTO ${table} SELECT ${columns.join()} FROM copy, (SELECT * FROM ${table} LIMIT 1)`);
}

/** Makes a trail of copied lines one that verifies. */
export function chain(store: Database): void {
  store.transaction(() => {
    let { seq, hash } = ORIGIN;
    const next = store.query<TrailRow, [number]>(
      'SELECT * FROM askfirst_audit WHERE seq > ? ORDER BY seq LIMIT 1000',
    );
    for (let rows = next.all(seq); rows.length > 0; rows = next.all(seq))
      for (const row of rows) {
        [seq, hash] = [Number(row.seq), hashOf(hash, row)];
        store.query('UPDATE askfirst_audit SET hash = ? WHERE seq = ?').run(hash, seq);
      }
    store.run('UPDATE askfirst_audit_head SET seq = ?, hash = ?', [seq, hash]);
  })();
}

/** Adds an approver to a store, and gives the cookie of their sign-in. */
export async function signIn(store: Database, pages: string): Promise<string> {
  store.run(`INSERT INTO askfirst_approvers VALUES ('bench', 'bench', ?)`, [
    await Bun.password.hash(PASSPHRASE),
  ]);
  const { headers } = await fetch(`${pages}/sign-in`, {
    method: 'POST',
    body: new URLSearchParams({ name: 'bench', passphrase: PASSPHRASE }),
    redirect: 'manual',
    headers: { origin: new URL(pages).origin },
  });
  return headers
    .getSetCookie()
    .map((cookie) => cookie.split(';')[0])
    .join('; ');
}

/** Loads a page, and checks that it is the one that was meant. */
export async function load(url: string, cookie: string, expected: string): Promise<void> {
  const page = await (await fetch(url, { headers: { cookie } })).text();
  if (!page.includes(expected)) throw new Error(`${url} lacks "${expected}": ${page.slice(-500)}`);
}
