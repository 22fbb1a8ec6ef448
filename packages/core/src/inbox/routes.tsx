/** @jsxImportSource hono/jsx */
import { Hono } from 'hono';
import { asToolError, ToolError } from '../errors.ts';
import type { Sources } from '../plans/sources.ts';
import { StoreError } from '../store/error.ts';
import type { Site } from '../transport/http/site.ts';
import { keepBatch, showBatch, submitBatch } from './batches.tsx';
import { DRAFT_KEPT } from './drafts.ts';
import { type Inbox, PAGES_PATH, type Visitor } from './inbox.ts';
import { planList, sessionList } from './lists.tsx';
import { Notice } from './pages/layout.tsx';
import { batchPath, sessionPath } from './pages/origin.tsx';
import { type PageContext, type PagesEnv, protection } from './protection.ts';
import { Review } from './review.tsx';
import { planId, SignInRoutes } from './sign-in.tsx';
import { Timeline } from './timelines.tsx';

type Page = (c: PageContext, visitor: Visitor) => Promise<Response>;

/** The page that a request is about, for the sign-in to lead back to. */
function placeOf({ req }: PageContext): string {
  const session = req.param('session');
  if (session) return sessionPath('', session).slice(1);
  if (req.path.endsWith('/sessions')) return 'sessions';
  return req.path.endsWith('/batch') ? batchPath('', req.query('session')).slice(1) : '';
}

/** Adds the pages on which approvers sign in, read whole plans, decide, and look back. */
export function addApprovalPages(parent: Hono, inbox: Inbox, site: Site): void {
  const { services } = inbox;
  const sources = inbox.sources ?? ((): Sources => ({ sources: [{ services }], problems: [] }));
  const base = site.path + PAGES_PATH;
  const signIn = new SignInRoutes(inbox, site);
  const review = new Review(sources, signIn);
  const signedIn = (page: Page) => (c: PageContext) => {
    const { visitor } = c.var.frame;
    if (visitor) return page(c, visitor);
    const message = 'Your sign-in had ended, so that did nothing. Sign in, and do it again.';
    const next = placeOf(c);
    return c.req.method === 'GET' ? signIn.page(c, next) : signIn.again(c, next, { message }, 403);
  };
  const ofSession = (action: 'show' | 'revoke' | 'showUndo' | 'undo') =>
    signedIn(async (c, visitor) => {
      const timeline = await Timeline.find(sources(), c.req.param('session') ?? '');
      if (timeline) return timeline[action](c, visitor);
      return c.html(
        <Notice frame={c.var.frame} title="No such session" text="It is not on record. Check the link." />,
        404,
      );
    });
  const app = new Hono<PagesEnv>();
  app.use(protection(inbox, site));
  app.onError((error, c) => {
    const { hideSecrets } = services.audit.masks;
    const { message } = asToolError(services.store.explain(error), 'The approval page', hideSecrets);
    const text = c.var.frame.visitor ? hideSecrets(message) : 'The store is out of reach. Try again later.';
    const isRefusal = error instanceof ToolError && !(error instanceof StoreError);
    return c.html(
      <Notice
        frame={c.var.frame}
        title={isRefusal ? 'That was not done' : 'Something went wrong'}
        text={text}
      />,
      isRefusal ? 409 : 503,
    );
  });
  signIn.addTo(app);
  app.get(
    '/',
    signedIn((c) => planList(sources(), c)),
  );
  app.get(
    '/batch',
    signedIn((c, visitor) => showBatch(sources(), c, visitor)),
  );
  app.post(
    '/batch',
    async (c, next) => {
      const holder = !c.var.frame.visitor && (await keepBatch(sources(), c.var.form));
      return holder ? signIn.again(c, placeOf(c), { name: holder.name, message: DRAFT_KEPT }, 403) : next();
    },
    signedIn((c, visitor) => submitBatch(sources(), c, visitor)),
  );
  app.get(
    '/sessions',
    signedIn((c) => sessionList(sources(), c)),
  );
  app.get('/sessions/:session', ofSession('show'));
  app.post('/sessions/:session/grants', ofSession('revoke'));
  app.get('/sessions/:session/undo', ofSession('showUndo'));
  app.post('/sessions/:session/undo', ofSession('undo'));
  app.get('/:id', (c) => review.show(c, planId(c.req.param('id'))));
  app.post('/:id', (c) => review.submit(c, planId(c.req.param('id'))));
  // Chats and people add a slash to a link, or more.
  app.get('/*', (c) => {
    const [, id = ''] =
      /^\/([^/]*)/.exec(c.req.path.slice(c.req.path.lastIndexOf(PAGES_PATH) + PAGES_PATH.length)) ?? [];
    return c.redirect((planId(id) ? `${base}/${planId(id)}` : base) + new URL(c.req.url).search);
  });
  parent.route(PAGES_PATH, app);
}
