import { messageOf } from '../../errors.ts';
import { isRecord } from '../../text/json.ts';
import type { Waiter } from '../callers.ts';
import { NoAnswer } from '../failure.ts';
import type { UpstreamSettings } from '../settings.ts';
import type { SignIn } from './sign-in.ts';

/** Within a client's patience. The page keeps working after that, and the next call finds the tokens. */
const VISIT_MS = 45_000;

/** What a person must do, if the server has asked for a sign-in. */
export function signInAdvice({ address }: UpstreamSettings, signIn: SignIn | undefined): string | undefined {
  if (!signIn?.refusal || !('url' in address)) return undefined;
  return `${signIn.refusal}. To sign in, a person must run \`${address.login}\`.`;
}

/** Has the caller's client open the sign-in page, if it can, and gives whether the person has signed in. */
export async function signInByLink(server: string, signIn: SignIn, { client }: Waiter): Promise<boolean> {
  const { elicitation } = client?.capabilities ?? {};
  if (!client || !isRecord(elicitation) || !elicitation.url) return false;
  const failed = (error: unknown): never => {
    throw new NoAnswer(`Signing in to ${server} failed: ${messageOf(error)}.`, false);
  };
  const { page, done } = await signIn.begin().catch(failed);
  const elicitationId = client.revision < '2026' ? crypto.randomUUID() : undefined;
  const link = { mode: 'url', url: page.href, message: `Sign in to use ${server}.`, elicitationId };
  const answer = await client.request('elicitation/create', link).catch(() => undefined);
  if (answer?.action !== 'accept') return false;
  const signedIn = await Promise.race([done.then(() => true, failed), Bun.sleep(VISIT_MS)]);
  if (signedIn && elicitationId) client.linkCompleted(elicitationId);
  return signedIn === true;
}
