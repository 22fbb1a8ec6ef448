import { messageOf, ToolError } from '../../errors.ts';

const WAIT_MINUTES = 10;

/** A page on loopback, to which an issuer sends the browser back. */
export interface BrowserReturn extends AsyncDisposable {
  readonly url: string;
  readonly state: string;
  /** The query of the first visit that carries `state`. */
  answer(): Promise<URLSearchParams>;
}

/** Listens at a loopback address, or else on a free port. */
export function listenForReturn(address: URL | undefined): BrowserReturn {
  const state = crypto.randomUUID();
  const { promise, resolve, reject } = Promise.withResolvers<URLSearchParams>();
  let server: Bun.Server<undefined>;
  try {
    server = Bun.serve({
      hostname: (address?.hostname ?? 'localhost').replace('localhost', '127.0.0.1'),
      port: address ? Number(address.port || 80) : 0,
      fetch(request) {
        const query = new URL(request.url).searchParams;
        if (query.get('state') !== state)
          return new Response('This is not the sign-in that askfirst is waiting for.', { status: 400 });
        resolve(query);
        return new Response('You can close this page, and go back to where you were.', {
          headers: { connection: 'close' },
        });
      },
    });
  } catch (error) {
    throw new ToolError(`nothing can listen for the browser's return (${messageOf(error)})`);
  }
  let timer: Timer | undefined;
  return {
    url: address?.href ?? `${server.url}callback`,
    state,
    answer() {
      timer = setTimeout(
        () => reject(new ToolError(`nobody signed in within ${WAIT_MINUTES} minutes`)),
        WAIT_MINUTES * 60_000,
      );
      return promise;
    },
    async [Symbol.asyncDispose]() {
      clearTimeout(timer);
      // The page must get out, but a spare connection of the browser's must not hold the call up.
      await Promise.race([server.stop(), Bun.sleep(1000)]);
    },
  };
}

/** Opens a page in the user's browser, if there is one. The link is printed either way. */
export function openInBrowser(url: URL): void {
  const opener = Bun.which(process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open'));
  const hasScreen = process.platform === 'darwin' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  if (opener && (hasScreen || process.env.BROWSER))
    Bun.spawn([opener, url.href], { stdio: ['ignore', 'ignore', 'ignore'], detached: true }).unref();
}
