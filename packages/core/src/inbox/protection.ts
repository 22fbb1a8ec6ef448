import { timingSafeEqual } from 'node:crypto';
import type { Context, MiddlewareHandler } from 'hono';
import { getCookie } from 'hono/cookie';
import { ToolError } from '../errors.ts';
import { digest } from '../text/json.ts';
import { readText } from '../transport/http/body.ts';
import type { Site } from '../transport/http/site.ts';
import { type Frame, type Inbox, PAGES_PATH, type Visitor } from './inbox.ts';
import { STYLE } from './pages/style.ts';

const LARGEST_FORM = 32 * 1024;

const HEADERS = {
  'Content-Security-Policy':
    `default-src 'none'; style-src 'sha256-${Bun.CryptoHasher.hash('sha256', STYLE, 'base64')}'; ` +
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
  'X-Frame-Options': 'DENY',
  'X-Content-Type-Options': 'nosniff',
  'Cross-Origin-Opener-Policy': 'same-origin',
  // With no referrer at all, a browser also withholds the Origin of the pages' own forms.
  'Referrer-Policy': 'same-origin',
  'Cache-Control': 'no-store',
};

/** What the protection leaves for the routes. */
export interface PagesEnv {
  Variables: {
    frame: Frame;
    /** The fields of a POST. */
    form: URLSearchParams;
  };
}

export type PageContext = Context<PagesEnv>;

/** Compares two secrets in a time that says nothing of either. */
export function isSame(one: string | null, other: string): boolean {
  return timingSafeEqual(Buffer.from(digest(one)), Buffer.from(digest(other)));
}

/** Throws unless a form was made for this sign-in. */
export function checkForm(form: URLSearchParams, { csrf }: Visitor): void {
  if (!isSame(form.get('csrf'), csrf))
    throw new ToolError('This form is from another sign-in. Nothing changed. Check the page and try again.');
}

/**
 * A browser cannot go back to a page that answered a POST, so it gets a redirect to one that says what
 * went wrong. Any other client gets that page at once, with the status.
 */
export function isBrowser(c: PageContext): boolean {
  return c.req.header('accept')?.includes('text/html') === true;
}

/** Browsers keep cookies by host and not by port, so each server needs a name of its own. */
export function cookieName({ services }: Inbox, site: Site): string {
  // A listener's port changes with each process, while its sign-ins last in the store.
  const place = services.transport === 'http' ? site.url : services.store.place;
  return `askfirst-${services.name}-${digest(place).slice(0, 8)}`;
}

async function visitorOf({ approvers, singleSignOn }: Inbox, secret: string): Promise<Visitor | undefined> {
  const name = await approvers.signedIn(secret);
  const known =
    name === undefined
      ? await singleSignOn?.signedIn(secret)
      : { name, callers: await approvers.callersOf(name) };
  return known && { ...known, csrf: digest(['csrf', secret]) };
}

/** Checks Host and Origin, forbids framing and scripts, reads the form, and finds who is signed in. */
export function protection(inbox: Inbox, site: Site): MiddlewareHandler<PagesEnv> {
  const cookie = cookieName(inbox, site);
  const frame: Frame = { server: inbox.services.name, base: site.path + PAGES_PATH, visitor: undefined };
  return async (c, next) => {
    c.set('frame', frame);
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    const host = c.req.header('host') ?? new URL(c.req.url).host;
    if (!site.answersTo(host)) return c.text(site.wrongHost(), 403);
    if (c.req.method === 'POST') {
      if (!site.isOwnOrigin(c.req.header('origin') ?? '', host))
        return c.text('This form came from another site. Nothing changed.', 403);
      const text = await readText(c.req.raw, LARGEST_FORM);
      if (typeof text !== 'string')
        return text.status === 413 ? c.text(`A form may be at most ${LARGEST_FORM} bytes.`, 413) : text;
      c.set('form', new URLSearchParams(text));
    }
    const secret = getCookie(c, cookie);
    if (secret) c.set('frame', { ...frame, visitor: await visitorOf(inbox, secret) });
    return next();
  };
}
