/** @jsxImportSource hono/jsx */
import type { Session } from '../audit/sessions.ts';
import { messageOf, ToolError } from '../errors.ts';
import { Grants } from '../plans/grants.ts';
import { shownItems } from '../plans/items.ts';
import { firstIn, type PlanSource, type Sources, writable } from '../plans/sources.ts';
import { type Happening, happeningsOf, tallyOf } from '../plans/timeline.ts';
import { Undoing } from '../plans/undoing.ts';
import { formatCount } from '../text/quantities.ts';
import { hideIn, hideUrlPasswords } from '../text/secrets.ts';
import type { UndoResult } from '../undo/take-back.ts';
import { deciderFor, type Visitor } from './inbox.ts';
import type { Moment } from './pages/moment.tsx';
import { sessionPath } from './pages/origin.tsx';
import { TimelinePage } from './pages/timeline-page.tsx';
import { UndoPage } from './pages/undo-page.tsx';
import { checkForm, type PageContext } from './protection.ts';

const PER_PAGE = 100;
const MOST_UNDONE = 500;
const ITEMS_SHOWN = 20;
const RESULTS_KEPT = 20;

/**
 * The latest undos, by the key in their form. A page that answered the form itself could not be reloaded or gone back
 * to, and a second click must not start a second undo.
 */
const undos = new Map<string, Promise<UndoResult[]>>();

const lineIn = (text: string | null | undefined): number | undefined =>
  /^\d{1,15}$/.test(text ?? '') ? Number(text) : undefined;

/** One session's timeline, and what its buttons do. */
export class Timeline {
  readonly #source: PlanSource;
  readonly #session: Session;
  readonly #undoing: Undoing | undefined;

  constructor(source: PlanSource, session: Session) {
    this.#source = source;
    this.#session = session;
    // An undo takes no second person, so it belongs to whoever can run the server's commands.
    const isOwn = source.services.transport !== 'http' && !source.frozen;
    this.#undoing = isOwn ? Undoing.of(source.services, session) : undefined;
  }

  static find(all: Sources, id: string): Promise<Timeline | undefined> {
    return firstIn(all, 'session', async (source) => {
      const session = await source.services.audit.sessions.find(id);
      return session && new Timeline(source, session);
    });
  }

  async show(c: PageContext, { csrf }: Visitor): Promise<Response> {
    const { services } = this.#source;
    const session = this.#session;
    await services.upkeep.endOverdue();
    const happenings = await happeningsOf(services, session, {
      to: lineIn(c.req.query('to')),
      limit: PER_PAGE + 1,
    });
    const view = {
      ...(await this.#momentsOf(happenings.slice(-PER_PAGE))),
      earlier: happenings.length > PER_PAGE ? happenings[0]?.line.line : undefined,
      isLatest: !c.req.query('to'),
      tally: await tallyOf(services, session),
      grants: (await new Grants(services).list()).filter((grant) => grant.session === session.id),
      waiting: (await services.plans.unexpired(['waiting', 'approved'])).filter(
        (plan) => plan.session === session.id,
      ),
      undoes: this.#undoing !== undefined,
      results: await undos.get(c.req.query('undone') ?? ''),
    };
    return c.html(
      <TimelinePage frame={c.var.frame} server={services.name} {...{ session, csrf }} {...view} />,
    );
  }

  async revoke(c: PageContext, visitor: Visitor): Promise<Response> {
    const { form, frame } = c.var;
    checkForm(form, visitor);
    const [id, session] = [form.get('grant') ?? '', this.#session.id];
    await new Grants(writable(this.#source)).end(
      (sql) => sql`id = ${id} AND session = ${session}`,
      deciderFor(visitor),
    );
    return c.redirect(sessionPath(frame.base, session), 303);
  }

  /** Shows what an undo would take back, before it is asked for. */
  async showUndo(c: PageContext, { csrf }: Visitor): Promise<Response> {
    const line = lineIn(c.req.query('line'));
    const range =
      line === undefined
        ? { from: lineIn(c.req.query('from')) ?? Number.MAX_SAFE_INTEGER }
        : { from: line, to: line };
    const happenings = await happeningsOf(this.#source.services, this.#session, {
      ...range,
      limit: MOST_UNDONE + 1,
    });
    if (happenings.length > MOST_UNDONE)
      throw new ToolError(`That is more than ${MOST_UNDONE} changes. Undo the later ones first.`);
    const view = await this.#momentsOf(happenings.filter(({ line: { outcome } }) => outcome === 'started'));
    return c.html(<UndoPage frame={c.var.frame} session={this.#session} csrf={csrf} {...view} />);
  }

  /** The form names the changes that its page showed, so a later one stays. */
  async undo(c: PageContext, visitor: Visitor): Promise<Response> {
    const { form, frame } = c.var;
    checkForm(form, visitor);
    const lines = (form.get('lines') ?? '').split('_').flatMap((word) => lineIn(word) ?? []);
    if (!this.#undoing || lines.length === 0) throw new ToolError('Nothing can be undone from here.');
    const key = form.get('key') ?? crypto.randomUUID();
    if (!undos.has(key)) undos.set(key, this.#takeBack(this.#undoing, lines, visitor));
    if (undos.size > RESULTS_KEPT) undos.delete(undos.keys().next().value as string);
    await undos.get(key);
    return c.redirect(
      `${sessionPath(frame.base, this.#session.id)}?${new URLSearchParams({ undone: key })}`,
      303,
    );
  }

  async #takeBack(undoing: Undoing, lines: readonly number[], visitor: Visitor): Promise<UndoResult[]> {
    const { via, by } = deciderFor(visitor);
    await this.#source.services.audit.write({
      user: this.#session.user,
      tool: 'undo',
      outcome: 'requested',
      summary: `Asked to undo ${formatCount(lines.length, 'change')}: ${lines.join(', ')}.`,
      via,
      approver: by,
    });
    return undoing.run(lines);
  }

  async #momentsOf(
    happenings: readonly Happening[],
  ): Promise<{ moments: Moment[]; problem?: string | undefined }> {
    const lines = happenings.flatMap(({ line }) => (line.outcome === 'started' ? line.line : []));
    let problem: string | undefined;
    const kept =
      lines.length > 0
        ? await this.#undoing?.find(lines).catch((error: unknown) => {
            problem = `What can be undone could not be found out. ${messageOf(error)}`;
            return [];
          })
        : [];
    const moments = await Promise.all(
      happenings.map(async (happening) => {
        const undo = kept?.find(({ line }) => line === happening.line.line);
        const { plan } = happening;
        const planned = plan && shownItems(this.#source.services.store, plan);
        // What was kept is what really happened, and a plan's items are what was expected to.
        const items = hideIn(undo?.files, hideUrlPasswords) ?? (await planned?.items(0, ITEMS_SHOWN)) ?? [];
        return {
          ...happening,
          undo,
          items: items.slice(0, ITEMS_SHOWN),
          count: undo?.files?.length ?? plan?.count ?? 0,
        };
      }),
    );
    return { moments, problem };
  }
}
