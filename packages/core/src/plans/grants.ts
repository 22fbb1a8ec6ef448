import type { SQL } from 'bun';
import { type AuditRecord, toRow } from '../audit/line.ts';
import type { GrantScope } from '../define/grants.ts';
import { ToolError } from '../errors.ts';
import { hasDied } from '../process/identity.ts';
import { executing } from '../store/connection.ts';
import { storable } from '../text/printable.ts';
import type { Plan, Reach } from './plan.ts';
import type { PlanServices } from './services.ts';
import type { Decider, Terms } from './terms.ts';

/** How long a grant lasts, if its session does. */
export const GRANT_LASTS_MS: number = 3_600_000;

/** A person's leave for calls like one that they approved. */
export interface Grant extends GrantScope {
  readonly id: string;
  readonly user: string;
  readonly session: string;
  readonly tool: string;
  readonly reach: Reach;
  /** The plan whose approval made it. */
  readonly plan: string;
  readonly approver: string;
  readonly createdAt: number;
  readonly expiresAt: number;
}

interface GrantRow {
  id: string;
  owner: string;
  session: string;
  process: string;
  tool: string;
  options: string;
  reach: Reach;
  scope: string;
  plan: string;
  approved_by: string;
  created_at: number | string;
  expires_at: number | string;
}

/** A way to answer, as a form, a terminal and the page offer it. */
export interface RememberChoice {
  readonly value: 'once' | Reach;
  readonly title: string;
}

/** What the choices are about. */
export const REMEMBER_HINT = 'Do not ask again in this session, for an hour at most';

type Services = Pick<PlanServices, 'name' | 'store' | 'audit'>;
type Condition = (sql: SQL) => SQL.Query<unknown>;

function toGrant(row: GrantRow): Grant {
  return {
    id: row.id,
    user: row.owner,
    session: row.session,
    tool: row.tool,
    reach: row.reach,
    ...(JSON.parse(row.scope) as GrantScope),
    plan: row.plan,
    approver: row.approved_by,
    createdAt: Number(row.created_at),
    expiresAt: Number(row.expires_at),
  };
}

/** The ways to approve a plan on these terms. There are none if `once` would be the only one. */
export function rememberChoices({ offer }: Plan, terms: Terms | undefined): RememberChoice[] {
  const isPersonal = terms?.secondPerson || terms?.approverGroup !== undefined || terms?.needsReason;
  if (!offer || isPersonal || hasDied(offer.process, undefined)) return [];
  const lasting = (['here', 'tool'] as const).flatMap((value) =>
    offer[value] ? { value, title: `Allow ${offer[value].covers}` } : [],
  );
  return lasting.length > 0 ? [{ value: 'once', title: 'Only this call' }, ...lasting] : [];
}

/** The grant that an answer asks for, if it asks for one that is on offer. */
export function reachOf(choices: readonly RememberChoice[], answer: unknown): Reach | undefined {
  const value = choices.find((choice) => choice.value === answer)?.value;
  return value === 'once' ? undefined : value;
}

/** The stored grants. No process keeps a copy, so a revoke holds everywhere at once. */
export class Grants {
  readonly #services: Services;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Makes a grant, in the transaction that records the person's yes. An answer that is sent again thus makes none. */
  async add(transaction: SQL, plan: Plan, reach: Reach): Promise<void> {
    const { offer, approval } = plan;
    if (!offer?.[reach] || !approval) throw new Error(`Plan ${plan.id} has no such grant to give.`);
    const now = Date.now();
    const row: GrantRow = {
      id: `g${crypto.getRandomValues(new Uint8Array(6)).toHex()}`,
      owner: plan.owner,
      session: offer.session,
      process: offer.process,
      tool: plan.tool,
      options: plan.options,
      reach,
      scope: JSON.stringify(offer[reach]),
      plan: plan.id,
      approved_by: approval.by,
      created_at: now,
      expires_at: now + GRANT_LASTS_MS,
    };
    await transaction`INSERT INTO askfirst_grants ${transaction(row)}`;
    await this.#record(transaction, toGrant(row), 'granted', approval);
  }

  /** The grants in force, oldest first. */
  async list(): Promise<Grant[]> {
    const rows = await this.#unexpired((sql) => sql`1 = 1`);
    return rows.filter(({ process }) => !hasDied(process, undefined)).map(toGrant);
  }

  /** The grants in force in one user's session. */
  async heldBy(user: string, session: string): Promise<Grant[]> {
    const rows = await this.#unexpired((sql) => sql`session = ${session} AND owner = ${user}`);
    return rows.map(toGrant);
  }

  async holds(id: string): Promise<boolean> {
    return (await this.#unexpired((sql) => sql`id = ${id}`)).length > 0;
  }

  /** Ends a grant. Any other id is a `ToolError`. */
  async revoke(id: string, by: Decider): Promise<Grant> {
    const [grant] = await this.end((sql) => sql`id = ${storable(id)}`, by);
    if (grant) return grant;
    throw new ToolError(
      `No grant ${JSON.stringify(id)} is in force. \`${this.#services.name} grants\` lists those that are.`,
    );
  }

  /** Ends the grants that meet a condition: at someone's word, or for a reason. */
  end(condition: Condition, why: Decider | string): Promise<Grant[]> {
    return this.#services.store.transaction(async (sql) => {
      const rows = await sql<GrantRow[]>`
        DELETE FROM askfirst_grants WHERE expires_at > ${Date.now()} AND ${condition(sql)} RETURNING *`;
      const ended = rows.map(toGrant);
      for (const grant of ended) await this.#record(sql, grant, 'revoked', why);
      return ended;
    });
  }

  async #unexpired(condition: Condition): Promise<GrantRow[]> {
    const sql = await this.#services.store.open();
    return sql<GrantRow[]>`
      SELECT * FROM askfirst_grants WHERE expires_at > ${Date.now()} AND ${condition(sql)} ORDER BY created_at, id`;
  }

  #record(transaction: SQL, grant: Grant, outcome: string, why: Decider | string): Promise<void> {
    const { id, user, tool, plan, session, covers } = grant;
    const cause = typeof why === 'string' ? { reason: why } : { via: why.via, approver: why.by };
    const line: AuditRecord = { user, tool, plan, session, outcome, grant: id, summary: covers, ...cause };
    return this.#services.audit.append(executing(transaction), [{ row: toRow(line, String) }]);
  }
}
