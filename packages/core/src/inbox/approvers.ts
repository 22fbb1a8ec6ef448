import { ToolError } from '../errors.ts';
import type { Store } from '../store/store.ts';
import { digest } from '../text/json.ts';
import { foldName, isUserName } from '../text/names.ts';
import { type Refusal, Tries } from './tries.ts';

const SHORTEST_PASSPHRASE = 12;
const LONGEST_PASSPHRASE = 1000;
/** How long a sign-in lasts. */
export const SIGN_IN_MS = 30 * 60_000;
/** How long a browser's pass lasts after its last sign-in. */
export const PASS_MS = 180 * 24 * 3_600_000;
/** How long a code lasts. It is a pass that a person carries from a terminal to a new browser. */
export const CODE_MS = 15 * 60_000;

/** What a browser keeps after signing in. */
export interface SignedIn {
  readonly secret: string;
  /** Marks the browser as this approver's, so that others' guesses cannot shut it out. It signs nobody in. */
  readonly pass: string;
}

function randomHex(bytes: number): string {
  return crypto.getRandomValues(new Uint8Array(bytes)).toHex();
}

/** What is wrong with a passphrase, if anything. */
export function passphraseProblem(passphrase: string): string | undefined {
  if ([...passphrase.trim()].length < SHORTEST_PASSPHRASE)
    return `A passphrase needs at least ${SHORTEST_PASSPHRASE} characters. A few words will do.`;
  return passphrase.length > LONGEST_PASSPHRASE
    ? `A passphrase may have at most ${LONGEST_PASSPHRASE} characters.`
    : undefined;
}

/** Argon2id. A terminal and a browser may compose the same accent differently. */
function hash(passphrase: string): Promise<string> {
  return Bun.password.hash(passphrase.normalize('NFKC'), 'argon2id');
}

/** The people who may approve in a browser, and their sign-ins. Replicas share all of it. */
export class Approvers {
  readonly #store: Store;
  readonly #tries: Tries;
  readonly #knownCallers: () => readonly string[];

  /** `knownCallers` gives every caller's name, on a server that knows them all. */
  constructor(store: Store, knownCallers: () => readonly string[] = () => []) {
    this.#store = store;
    this.#tries = new Tries(store);
    this.#knownCallers = knownCallers;
  }

  async names(): Promise<string[]> {
    const sql = await this.#store.open();
    const rows = await sql<{ name: string }[]>`SELECT name FROM askfirst_approvers ORDER BY folded`;
    return rows.map(({ name }) => name);
  }

  /** Refuses a name that cannot be added, so that nobody types a passphrase for it first. */
  async checkNew(name: string): Promise<void> {
    if (!isUserName(name) || name !== name.trim())
      throw new ToolError('An approver needs a name of up to 256 printable characters.');
    const taken = (await this.names()).find((known) => foldName(known) === foldName(name));
    if (taken === undefined) return;
    const change = taken === name ? 'passphrase' : `spelling to ${name}`;
    throw new ToolError(`${taken} is already an approver. To change the ${change}, remove and add them.`);
  }

  async add(name: string, passphrase: string): Promise<void> {
    const problem = passphraseProblem(passphrase);
    if (problem) throw new ToolError(problem);
    await this.checkNew(name);
    const sql = await this.#store.open();
    const row = { folded: foldName(name), name, hash: await hash(passphrase) };
    await sql`INSERT INTO askfirst_approvers ${sql(row)}`;
    await this.#tries.reset(row.folded);
  }

  /** Removes an approver or a binding, and signs them out everywhere. False if there is none of that name. */
  async remove(name: string): Promise<boolean> {
    const sql = await this.#store.open();
    const folded = foldName(name);
    const removed = await sql`DELETE FROM askfirst_approvers WHERE folded = ${folded} RETURNING name`;
    const unbound = await sql`DELETE FROM askfirst_bindings WHERE folded = ${folded} RETURNING name`;
    return removed.length + unbound.length > 0;
  }

  /** Says under which names an approver calls the server, in place of what was said before. */
  async bind(name: string, callers: readonly string[]): Promise<void> {
    if (callers.length === 0 || ![name, ...callers].every(isUserName))
      throw new ToolError('An approver and each caller need a name of up to 256 printable characters.');
    const sql = await this.#store.open();
    const row = { folded: foldName(name), name, callers: JSON.stringify(callers.map((one) => one.trim())) };
    await sql`
      INSERT INTO askfirst_bindings ${sql(row)} ON CONFLICT (folded) DO UPDATE SET callers = excluded.callers`;
  }

  /** What `bind` was told, also of approvers who sign in through the issuer. */
  async bindings(): Promise<{ name: string; callers: string[] }[]> {
    const sql = await this.#store.open();
    const rows = await sql<{ name: string; callers: string }[]>`
      SELECT name, callers FROM askfirst_bindings ORDER BY folded`;
    return rows.map(({ name, callers }) => ({ name, callers: JSON.parse(callers) as string[] }));
  }

  /** The callers that an approver is: those they are bound to, else a known one of their own name. */
  async callersOf(name: string): Promise<readonly string[] | undefined> {
    const isNamesake = (other: string): boolean => foldName(other) === foldName(name);
    const bound = (await this.bindings()).find((binding) => isNamesake(binding.name));
    return bound?.callers ?? (this.#knownCallers().some(isNamesake) ? [name] : undefined);
  }

  /** Makes a code, with which a new browser can sign in while others are guessing. */
  async newCode(name: string): Promise<string | undefined> {
    const isApprover = (await this.names()).some((known) => foldName(known) === foldName(name));
    return isApprover ? this.#keepPass(foldName(name), randomHex(10), CODE_MS) : undefined;
  }

  /** A name that is nobody's is treated just like a wrong passphrase. A code that is used is used up. */
  async signIn(
    name: string,
    passphrase: string,
    held: { readonly pass?: string | undefined; readonly code?: string | undefined } = {},
  ): Promise<SignedIn | Refusal> {
    const sql = await this.#store.open();
    const folded = isUserName(name) ? foldName(name) : '';
    const code = await this.#validPass(folded, held.code?.trim().toLowerCase());
    const pass = await this.#validPass(folded, held.pass);
    const outcome = await this.#tries.check(folded, code ?? pass, async () => {
      const [row] = await sql<
        { hash: string }[]
      >`SELECT hash FROM askfirst_approvers WHERE folded = ${folded}`;
      return row
        ? Bun.password.verify(passphrase.normalize('NFKC'), row.hash)
        : hash(`${passphrase}.`).then(() => false);
    });
    if (outcome !== 'right') return outcome;
    const secret = randomHex(32);
    const now = Date.now();
    if (code) await sql`DELETE FROM askfirst_passes WHERE digest = ${digest(code)}`;
    await sql`DELETE FROM askfirst_sign_ins WHERE expires_at <= ${now}`;
    await sql`
      INSERT INTO askfirst_sign_ins (digest, approver, expires_at)
      VALUES (${digest(secret)}, ${folded}, ${now + SIGN_IN_MS})`;
    return { secret, pass: await this.#keepPass(folded, (!code && pass) || randomHex(32), PASS_MS) };
  }

  async #validPass(approver: string, pass: string | undefined): Promise<string | undefined> {
    if (!pass) return undefined;
    const sql = await this.#store.open();
    const rows = await sql`
      SELECT 1 FROM askfirst_passes
      WHERE digest = ${digest(pass)} AND approver = ${approver} AND expires_at > ${Date.now()}`;
    return rows.length > 0 ? pass : undefined;
  }

  async #keepPass(approver: string, pass: string, lastsMs: number): Promise<string> {
    const sql = await this.#store.open();
    await sql`DELETE FROM askfirst_passes WHERE expires_at <= ${Date.now()}`;
    await sql`
      INSERT INTO askfirst_passes ${sql({ digest: digest(pass), approver, expires_at: Date.now() + lastsMs })}
      ON CONFLICT (digest) DO UPDATE SET expires_at = excluded.expires_at`;
    return pass;
  }

  /** The approver whose sign-in this is, while it lasts. */
  async signedIn(secret: string): Promise<string | undefined> {
    const sql = await this.#store.open();
    const [row] = await sql<{ name: string }[]>`
      SELECT name FROM askfirst_sign_ins JOIN askfirst_approvers ON folded = approver
      WHERE digest = ${digest(secret)} AND expires_at > ${Date.now()}`;
    return row?.name;
  }

  async signOut(secret: string): Promise<void> {
    const sql = await this.#store.open();
    await sql`DELETE FROM askfirst_sign_ins WHERE digest = ${digest(secret)}`;
  }
}
