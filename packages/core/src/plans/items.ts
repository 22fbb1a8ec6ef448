import type { SQL } from 'bun';
import type { Hide } from '../audit/masks.ts';
import { checkKeys, type Keys } from '../define/keys.ts';
import type { PlanItem, StoredPlan } from '../define/steps.ts';
import { DefinitionError, ToolError } from '../errors.ts';
import type { Store } from '../store/store.ts';
import { isJson, isRecord, toJson } from '../text/json.ts';
import { hideIn, hideUrlPasswords } from '../text/secrets.ts';
import { variantOf } from './order.ts';
import type { Plan } from './plan.ts';

/** Items in a row of the store. Every page but the last is full, so an offset names its page. */
const PAGE_SIZE = 2000;
const ITEM_KEYS: Keys<PlanItem> = { label: true, value: true, detail: true, diff: true };
/** How many items the record of an ended plan keeps. */
const ITEMS_KEPT: number = 5 * PAGE_SIZE;

/** Pages are written together up to this size, since each write waits for the disk. The reserve has to cover one. */
const WRITE_SIZE = 600_000;

type Text = Omit<PlanItem, 'value'>;
/** `masked` is there only where a mask changed something. */
type Packed = [label: string, value: unknown, more?: Omit<Text, 'label'> & { masked?: Text }];

interface PageRow {
  readonly plan: string;
  readonly page: number;
  readonly items: string;
}

function isOptionalText(value: unknown): boolean {
  return value === undefined || typeof value === 'string';
}

/** Packs a plan's items in pages, and digests them on the way. Many are written as they come, to `spill()`. */
export class ItemWriter {
  count = 0;
  readonly #spill: () => Promise<SQL>;
  readonly #plan: string;
  readonly #subject: string;
  readonly #hide: Hide | undefined;
  readonly #hash = new Bun.CryptoHasher('sha256');
  #page: Packed[] = [];
  #unwritten: PageRow[] = [];

  constructor(plan: string, subject: string, hide: Hide | undefined, spill: () => Promise<SQL>) {
    this.#spill = spill;
    this.#plan = plan;
    this.#subject = subject;
    this.#hide = hide;
  }

  async add(items: readonly PlanItem[]): Promise<void> {
    for (const item of items) {
      this.count += 1;
      this.#page.push(this.#pack(item));
      if (this.#page.length === PAGE_SIZE) await this.#endPage();
    }
  }

  /** Ends the last page, and gives the digest of all the items. */
  async finish(): Promise<string> {
    if (this.#page.length > 0) await this.#endPage();
    return this.#hash.digest('hex');
  }

  #pack(item: PlanItem): Packed {
    if (
      !isRecord(item) ||
      typeof item.label !== 'string' ||
      !isOptionalText(item.detail) ||
      !isOptionalText(item.diff)
    ) {
      throw new DefinitionError(
        `${this.#subject}, item ${this.count}`,
        'an item is { label, value }. Its label, and its detail and diff if it has them, are strings.',
      );
    }
    checkKeys(item, ITEM_KEYS, this.#subject);
    const { label, value, detail, diff } = item;
    if (!isJson(value)) toJson(value, `${this.#subject}, item ${this.count}`);
    const masked = this.#hide && hideIn({ label, detail, diff }, this.#hide);
    if (masked && (masked.label !== label || masked.detail !== detail || masked.diff !== diff))
      return [label, value, { detail, diff, masked }];
    return detail === undefined && diff === undefined ? [label, value] : [label, value, { detail, diff }];
  }

  async #endPage(): Promise<void> {
    const items = JSON.stringify(this.#page);
    const page = Math.ceil(this.count / PAGE_SIZE) - 1;
    this.#page = [];
    this.#hash.update(items);
    const size = this.#unwritten.reduce((sum, row) => sum + row.items.length, items.length);
    if (size > WRITE_SIZE) {
      await this.write(await this.#spill());
      this.#unwritten = [];
    }
    this.#unwritten.push({ plan: this.#plan, page, items });
  }

  /** Writes the pages that are still in memory. */
  async write(sql: SQL): Promise<void> {
    if (this.#unwritten.length > 0) await sql`INSERT INTO askfirst_plan_pages ${sql(this.#unwritten)}`;
  }

  /** All the items, as steps get them, whether or not they have been written. */
  read(store: Store): StoredPlan {
    return reader(store, this.#plan, this.count, asPlanned, this.#unwritten);
  }
}

function asPlanned([label, value, more]: Packed): PlanItem {
  if (!more) return { label, value };
  const { masked: _masked, ...text } = more;
  return { label, value, ...text };
}

function asShown([label, , more]: Packed): PlanItem<null> {
  return { ...(more?.masked ?? { label, ...more }), value: null };
}

function reader<Value>(
  store: Store,
  id: string,
  count: number,
  unpack: (item: Packed) => PlanItem<Value>,
  held: readonly PageRow[] = [],
): StoredPlan<Value> {
  async function readPage(page: number): Promise<PlanItem<Value>[]> {
    const sql = await store.open();
    const row =
      held.find((one) => one.page === page) ??
      (await sql<PageRow[]>`SELECT * FROM askfirst_plan_pages WHERE plan = ${id} AND page = ${page}`)[0];
    if (!row) throw new ToolError(`The items of plan ${id} are no longer stored. Make a new plan.`);
    return (JSON.parse(row.items) as Packed[]).map(unpack);
  }
  return {
    id,
    count,
    async *pages() {
      for (let page = 0; page * PAGE_SIZE < count; page += 1) yield readPage(page);
    },
    async items(offset, limit) {
      const end = Math.min(count, offset + limit);
      const items: PlanItem<Value>[] = [];
      for (let next = Math.max(0, offset); next < end; next += PAGE_SIZE - (next % PAGE_SIZE)) {
        const page = await readPage(Math.floor(next / PAGE_SIZE));
        items.push(...page.slice(next % PAGE_SIZE, (next % PAGE_SIZE) + end - next));
      }
      return items;
    },
  };
}

/** A plan's items, as its steps get them. */
export function storedPlan(store: Store, { id, count }: Pick<Plan, 'id' | 'count'>): StoredPlan {
  return reader(store, id, count, asPlanned);
}

/** A plan's items as people see them: masked, and only those that are still kept. */
export function shownItems(store: Store, plan: Plan): StoredPlan<null> {
  const { id, count, status, approval, archived } = plan;
  const items = variantOf(plan, plan.after)?.items.map((item) => ({ ...item, value: null }));
  if (items)
    return {
      id,
      count: items.length,
      async *pages() {
        yield items;
      },
      items: async (offset, limit) => items.slice(offset, offset + limit),
    };
  const dropped = status === 'merged' || (status === 'expired' && !approval);
  return reader(store, id, dropped ? 0 : archived ? Math.min(count, ITEMS_KEPT) : count, asShown);
}

/** A plan's items, less those that its approver left out. */
export function approvedItems(all: StoredPlan, plan: Plan): StoredPlan {
  if (plan.leftOut.length === 0) return all;
  const leftOut = new Set(plan.leftOut);
  async function* pages(): AsyncGenerator<PlanItem[]> {
    let place = 0;
    for await (const page of all.pages()) {
      const ticked = page.filter(() => !leftOut.has(place++));
      if (ticked.length > 0) yield ticked;
    }
  }
  async function items(offset: number, limit: number): Promise<PlanItem[]> {
    const found: PlanItem[] = [];
    let passed = 0;
    for await (const page of pages()) {
      found.push(...page.slice(Math.max(0, offset - passed), Math.max(0, offset + limit - passed)));
      passed += page.length;
      if (passed >= offset + limit) break;
    }
    return found;
  }
  return { id: plan.id, count: plan.count - leftOut.size, pages, items };
}

/** Keeps of an ended plan's items only what was shown of the first ones. */
export async function archiveItems(transaction: SQL, id: string): Promise<void> {
  await transaction`DELETE FROM askfirst_plan_pages WHERE plan = ${id} AND page >= ${ITEMS_KEPT / PAGE_SIZE}`;
  const rows = await transaction<{ page: number; items: string }[]>`
    SELECT page, items FROM askfirst_plan_pages WHERE plan = ${id}`;
  for (const { page, items } of rows) {
    const kept = (JSON.parse(items) as Packed[]).map((item): Packed => {
      const { label, detail, diff } = hideIn(asShown(item), hideUrlPasswords);
      return detail === undefined && diff === undefined ? [label, null] : [label, null, { detail, diff }];
    });
    await transaction`UPDATE askfirst_plan_pages SET items = ${JSON.stringify(kept)} WHERE plan = ${id} AND page = ${page}`;
  }
  // SQLite never yields, and calls must not wait behind a hundred large plans.
  await new Promise(setImmediate);
}
