/** @jsxImportSource hono/jsx */
import type { Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { ToolError } from '../errors.ts';
import { digest } from '../text/json.ts';
import { foldName } from '../text/names.ts';
import type { Site } from '../transport/http/site.ts';
import { PASS_MS, SIGN_IN_MS } from './approvers.ts';
import { type Inbox, PAGES_PATH } from './inbox.ts';
import { SignIn, type SignInView } from './pages/sign-in.tsx';
import { cookieName, isBrowser, type PageContext, type PagesEnv } from './protection.ts';
import type { Attempt } from './single-sign-on.ts';
import { type Refusal, TRIES_WINDOW_MS } from './tries.ts';

/** Where the issuer sends a browser back to, under the pages. */
export const CALLBACK_PATH = '/sign-in/callback';

const NOTE_SECONDS = 60;
const ATTEMPT_SECONDS = 600;
const REFUSALS: Record<Refusal, string> = {
  wrong: 'That name and passphrase do not match.',
  locked: `Too many tries. Wait ${TRIES_WINDOW_MS / 60_000} minutes, or sign in with a new code.`,
  busy: 'Too many people are signing in. Try again, or sign in with a new code.',
};

/** What the next sign-in page should say, and the name to fill in. */
type Note = Pick<SignInView, 'name' | 'message' | 'takesCode'>;

/** A plan's id from an address or a form, or nothing. */
export function planId(text: string | null | undefined): string {
  return text && /^[0-9a-z]{1,64}$/i.test(text) ? text.toLowerCase() : '';
}

/** A session's id, as it is escaped in an address. Dots alone would lead a browser up a level. */
const SESSION = String.raw`(?!(\.|%2[eE])+$)[\w%+.~!*'()-]{1,600}`;
const PLACE = new RegExp(String.raw`^(batch(\?session=${SESSION})?|sessions(/${SESSION})?)$`);

/** Where under the pages a sign-in may lead on to: a plan, a batch, the sessions or one of them. */
function placeIn(text: string): string {
  return PLACE.test(text) ? text : planId(text);
}

/** Signing in and out: by passphrase, and through the issuer. */
export class SignInRoutes {
  readonly #inbox: Inbox;
  readonly #base: string;
  readonly #cookie: string;
  readonly #secure: boolean;

  constructor(inbox: Inbox, site: Site) {
    this.#inbox = inbox;
    this.#base = site.path + PAGES_PATH;
    this.#cookie = cookieName(inbox, site);
    this.#secure = site.origin.startsWith('https:');
  }

  addTo(app: Hono<PagesEnv>): void {
    app.get('/sign-in', (c) => c.redirect(this.#pathOf(c.req.query('next') ?? ''), 303));
    app.post('/sign-in', (c) => this.#byPassphrase(c));
    app.get('/sign-in/issuer', (c) => this.#toIssuer(c));
    app.get(CALLBACK_PATH, (c) => this.#fromIssuer(c));
    app.get('/sign-out', (c) => c.redirect(this.#base, 303));
    app.post('/sign-out', (c) => this.#signOut(c));
  }

  /** The sign-in page, which leads on to `place`, or else to the list. */
  async page(c: PageContext, place: string, note?: Note, status: 200 | 403 | 429 = 200): Promise<Response> {
    const { singleSignOn, approvers } = this.#inbox;
    const passphrases = !singleSignOn || (await approvers.names()).length > 0;
    const { name, message, takesCode } = note ?? this.#take<Note>(c, 'note') ?? {};
    const view = {
      place: placeIn(place),
      passphrases,
      issuer: singleSignOn?.title,
      name: name && String(name),
      message: message && String(message),
      takesCode: takesCode === true,
    };
    return c.html(<SignIn frame={c.var.frame} {...view} />, status);
  }

  /** Sends someone to sign in, and says why. */
  again(c: PageContext, place: string, note: Note, status: 403 | 429): Promise<Response> | Response {
    if (!isBrowser(c)) return this.page(c, place, note, status);
    this.#keep(c, `${this.#cookie}-note`, JSON.stringify(note), NOTE_SECONDS);
    return c.redirect(this.#pathOf(place), 303);
  }

  #pathOf(place: string): string {
    return placeIn(place) ? `${this.#base}/${placeIn(place)}` : this.#base;
  }

  /** Lax keeps a link from a chat signed in, and still withholds the cookie from other sites' forms. */
  #keep(c: PageContext, name: string, value: string, maxAge: number): void {
    setCookie(c, name, value, {
      path: this.#base,
      secure: this.#secure,
      maxAge,
      httpOnly: true,
      sameSite: 'Lax',
    });
  }

  #take<T>(c: PageContext, suffix: string): T | undefined {
    const name = `${this.#cookie}-${suffix}`;
    const json = getCookie(c, name);
    if (json === undefined) return undefined;
    deleteCookie(c, name, { path: this.#base, secure: this.#secure });
    try {
      return JSON.parse(json) as T;
    } catch {
      return undefined;
    }
  }

  async #byPassphrase(c: PageContext): Promise<Response> {
    const { form } = c.var;
    const place = form.get('next') ?? '';
    const name = (form.get('name') ?? '').slice(0, 257).toWellFormed();
    // Several approvers may share a browser.
    const passCookie = `${this.#cookie}-pass-${digest(foldName(name)).slice(0, 8)}`;
    const code = form.get('code') ?? undefined;
    const held = { pass: getCookie(c, passCookie), code };
    const outcome = await this.#inbox.approvers.signIn(name, form.get('passphrase') ?? '', held);
    if (typeof outcome === 'string') {
      const note = { name, message: REFUSALS[outcome], takesCode: outcome !== 'wrong' || Boolean(code) };
      return this.again(c, place, note, outcome === 'wrong' ? 403 : 429);
    }
    this.#keep(c, this.#cookie, outcome.secret, SIGN_IN_MS / 1000);
    this.#keep(c, passCookie, outcome.pass, PASS_MS / 1000);
    return c.redirect(this.#pathOf(place), 303);
  }

  async #toIssuer(c: PageContext): Promise<Response> {
    const place = c.req.query('next') ?? '';
    try {
      const begun = await this.#inbox.singleSignOn?.begin();
      if (!begun) return c.redirect(this.#pathOf(place), 303);
      // Each attempt has a cookie of its own, so that two tabs can sign in at once.
      this.#keep(
        c,
        `${this.#cookie}-${begun.attempt.state.slice(0, 8)}`,
        JSON.stringify({ ...begun.attempt, place: placeIn(place) }),
        ATTEMPT_SECONDS,
      );
      return c.redirect(begun.url, 303);
    } catch (error) {
      if (error instanceof ToolError) return this.again(c, place, { message: error.message }, 403);
      throw error;
    }
  }

  async #fromIssuer(c: PageContext): Promise<Response> {
    const { singleSignOn } = this.#inbox;
    const attempt = this.#take<Attempt & { place: string }>(
      c,
      (c.req.query('state') ?? '').slice(0, 8).replace(/[^\w-]/g, ''),
    );
    const place = attempt?.place ?? '';
    try {
      if (!singleSignOn || !attempt?.state)
        throw new ToolError('That sign-in began in another browser, or took too long. Try again.');
      const secret = await singleSignOn.finish(new URL(c.req.url).search, attempt);
      this.#keep(c, this.#cookie, secret, SIGN_IN_MS / 1000);
      return c.redirect(this.#pathOf(place), 303);
    } catch (error) {
      if (error instanceof ToolError) return this.again(c, place, { message: error.message }, 403);
      throw error;
    }
  }

  /** Any tab may do this, however old: its Origin has been checked, and signing out can do no harm. */
  async #signOut(c: PageContext): Promise<Response> {
    const secret = getCookie(c, this.#cookie) ?? '';
    await this.#inbox.approvers.signOut(secret);
    await this.#inbox.singleSignOn?.signOut(secret);
    deleteCookie(c, this.#cookie, { path: this.#base, secure: this.#secure });
    this.#keep(c, `${this.#cookie}-note`, JSON.stringify({ message: 'You are signed out.' }), NOTE_SECONDS);
    return c.redirect(this.#base, 303);
  }
}
