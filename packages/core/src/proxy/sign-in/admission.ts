import { Client } from '@modelcontextprotocol/client';
import { messageOf, ToolError } from '../../errors.ts';
import { printable } from '../../text/printable.ts';
import { ANY } from '../connection.ts';
import { describe } from '../failure.ts';
import { RemoteTransport } from '../remote-transport.ts';
import type { Endpoint } from '../settings.ts';
import { openInBrowser } from './browser-return.ts';
import type { SignIn } from './sign-in.ts';

const GREETING_MS = 20_000;

/** Greets a server and lists its tools, and gives whether it lets this user in. It throws if a sign-in would not help. */
export async function isAdmitted(endpoint: Endpoint, signIn: SignIn | undefined): Promise<boolean> {
  const transport = new RemoteTransport(endpoint, signIn);
  const versionNegotiation = { mode: endpoint.sse ? 'legacy' : 'auto' } as const;
  const client = new Client({ name: 'askfirst', version: '1' }, { versionNegotiation });
  try {
    await client.connect(transport, { timeout: GREETING_MS });
    if (client.getServerCapabilities()?.tools)
      await client.request({ method: 'tools/list' }, ANY, { timeout: GREETING_MS });
    await Promise.race([transport.terminateSession().catch(() => {}), Bun.sleep(200)]);
    return true;
  } catch (error) {
    if (signIn?.refusal) return false;
    throw new ToolError(`no MCP server answered at ${new URL(endpoint.url).host} (${describe(error)})`);
  } finally {
    await transport.close();
  }
}

/** Prints the sign-in page and opens it, and waits for the person. `idAdvice` says how they can name a client. */
export async function signInAtTerminal(server: string, signIn: SignIn, idAdvice: string): Promise<void> {
  try {
    const { page, done } = await signIn.begin();
    process.stderr.write(`To use ${printable(server)}, sign in at:\n${page.href}\n`);
    openInBrowser(page);
    await done;
  } catch (error) {
    const cause = messageOf(error).replace(/\.$/, '');
    const remedy = /regist/i.test(cause) ? `. Name a client that the issuer knows ${idAdvice}` : '';
    throw new ToolError(`signing in failed: ${cause}${remedy}`);
  }
}
