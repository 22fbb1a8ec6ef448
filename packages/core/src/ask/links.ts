import type { Answer, LinkOptions } from '../define/context.ts';
import { DefinitionError } from '../errors.ts';
import { ownTransaction } from '../store/transactions.ts';
import { digest } from '../text/json.ts';
import { printableLines } from '../text/printable.ts';
import { elicit, unanswered } from './forms.ts';
import { LINK_REVISION } from './peer.ts';
import type { Question, Round } from './round.ts';

const DEFAULT_TIMEOUT_MS = 45_000;
const POLL_MS = 250;

/** Ends a 2025-11-25 call with error -32042: the client opens the link, then calls again. */
export class LinkRequired extends Error {
  readonly elicitation: Record<string, unknown>;

  constructor(elicitation: Record<string, unknown>) {
    super(String(elicitation.message));
    this.elicitation = elicitation;
  }
}

async function waitForVisit(
  round: Round,
  { completed, timeoutMs = DEFAULT_TIMEOUT_MS }: LinkOptions,
): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  while (!(await completed())) {
    if (round.signal.aborted || performance.now() >= deadline) return false;
    await Bun.sleep(Math.min(POLL_MS, timeoutMs));
  }
  return true;
}

/** Sends a person to a page, and accepts only once `completed` says that the visit is done. */
export async function askLink(
  round: Round,
  message: string,
  url: string,
  options: LinkOptions,
  kind: Question['kind'] = 'person',
): Promise<Answer<undefined>> {
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? '')) {
    throw new DefinitionError(
      round.options.subject,
      `${JSON.stringify(url)} is no link. Give an http or https URL.`,
    );
  }
  const { peer } = round;
  const elicitationId =
    peer.revision === LINK_REVISION ? `${round.callId}-${digest(url).slice(0, 8)}` : undefined;
  const params = {
    mode: 'url',
    message: printableLines(message),
    url,
    ...(elicitationId && { elicitationId }),
  };
  const question: Question = {
    key: options.key,
    kind,
    request: { method: 'elicitation/create', params },
    deliverable: peer.offers('links'),
  };
  const key = round.keyFor(question);
  const wasAsked = Object.hasOwn(round.journal.answers, key);
  if (!wasAsked && (await round.holdOpen(options.completed))) return { action: 'accept', value: undefined };
  if (
    options.asError &&
    elicitationId &&
    question.deliverable &&
    !round.options.unattended &&
    !ownTransaction()
  ) {
    return round.fail(new LinkRequired(params));
  }
  const reaction = await elicit(round, question, key);
  if (reaction.action !== 'accept') return reaction;
  const visited = await round.once(`visit:${key}`, async () => {
    round.visitEndedAt = Number.POSITIVE_INFINITY;
    const complete = await waitForVisit(round, options).finally(() => {
      round.visitEndedAt = performance.now();
    });
    // A wait that was cut short has no outcome to remember.
    if (!complete) round.signal.throwIfAborted();
    if (complete && elicitationId) peer.linkCompleted(elicitationId);
    return complete;
  });
  return visited ? { action: 'accept', value: undefined } : unanswered(round, false);
}
