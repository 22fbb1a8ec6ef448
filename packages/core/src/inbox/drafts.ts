import { sharedKey } from '../store/keys.ts';
import type { Store } from '../store/store.ts';
import { storable } from '../text/printable.ts';
import { isSame } from './protection.ts';

const KEPT_MS = 24 * 3_600_000;

/** For whoever sent a form after their sign-in had ended. */
export const DRAFT_KEPT = 'Nothing was decided. Sign in again: what you typed and unticked has been kept.';

/** What an approver has typed on a plan's page, and has not yet decided with. */
export interface Draft {
  readonly reason: string;
  /** What went wrong with their last form, to be shown once. */
  readonly problem?: string | undefined;
  /** They have left the plan out of a batch. */
  readonly unticked?: boolean | undefined;
}

const EMPTY: Draft = { reason: '' };

/** Whom a page was made for, and whether it let them untick a plan's items. */
export interface Holder {
  readonly name: string;
  readonly ticks: boolean;
}

/** Carries drafts from page to page, since the pages have no script. Replicas share them. */
export class Drafts {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Goes into the form. After its holder's sign-in has ended, it lets the form save their draft and untick, and no more. */
  async ticketFor(plan: string, { name, ticks }: Holder): Promise<string> {
    const key = await sharedKey(await this.#store.open(), 'drafts');
    const claim = `${Buffer.from(name).toString('hex')}_${Number(ticks)}`;
    return `${claim}_${new Bun.CryptoHasher('sha256', key).update(`${plan} ${claim}`).digest('hex')}`;
  }

  /** Whom a ticket was made for, if it is genuine. */
  async holderOf(plan: string, ticket: string | null): Promise<Holder | undefined> {
    const [name = '', ticks] = ticket?.split('_') ?? [];
    const holder = { name: Buffer.from(name, 'hex').toString(), ticks: ticks === '1' };
    return isSame(ticket, await this.ticketFor(plan, holder)) ? holder : undefined;
  }

  async find(plan: string, author: string): Promise<Draft> {
    const sql = await this.#store.open();
    const [row] = await sql<
      { draft: string }[]
    >`SELECT draft FROM askfirst_drafts WHERE plan = ${plan} AND author = ${author}`;
    return row ? (JSON.parse(row.draft) as Draft) : EMPTY;
  }

  async save(plan: string, author: string, draft: Draft): Promise<void> {
    const sql = await this.#store.open();
    const row = {
      plan,
      author: storable(author),
      draft: JSON.stringify(draft),
      expires_at: Date.now() + KEPT_MS,
    };
    await sql`
      INSERT INTO askfirst_drafts ${sql(row)}
      ON CONFLICT (plan, author) DO UPDATE SET draft = excluded.draft, expires_at = excluded.expires_at`;
  }

  /** Forgets a draft that has been decided with, and any that has been left for long. */
  async discard(plan: string, author: string): Promise<void> {
    const sql = await this.#store.open();
    await sql`DELETE FROM askfirst_drafts WHERE (plan = ${plan} AND author = ${author}) OR expires_at <= ${Date.now()}`;
  }
}
