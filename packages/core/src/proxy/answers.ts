import type { Secrets } from '../text/secrets.ts';
import type { Callers, Waiter } from './callers.ts';
import { describe, ErrorAnswer } from './failure.ts';
import { putQuestion, QUESTION_METHODS } from './questions.ts';
import type { RootsHandover } from './roots.ts';
import type { Json } from './settings.ts';

/** What stands for a secret in a result. Unlike a bare `***`, it can be told from data when it is written back. */
export const MASK: string = ['***masked', 'by', 'askfirst***'].join('-');

/** Gets the answers to one connection's questions, from the client whose call they belong to. */
export class Answers {
  readonly #server: string;
  readonly #secrets: Secrets;
  readonly #callers: Callers;
  readonly #roots: RootsHandover;

  constructor(server: string, secrets: Secrets, callers: Callers, roots: RootsHandover) {
    this.#server = server;
    this.#secrets = secrets;
    this.#callers = callers;
    this.#roots = roots;
  }

  /** A 2026 server's questions come as a result, and their answers go back with its own state. */
  async toRound({ inputRequests, requestState }: Json, caller: Waiter | undefined): Promise<Json> {
    const questions = Object.entries((inputRequests ?? {}) as Record<string, { method: string }>);
    if (questions.length === 0) await Bun.sleep(250);
    const answers = questions.map(async ([key, question]) => {
      try {
        return [key, await this.#put(caller, question, key)];
      } catch (error) {
        if (question.method === 'elicitation/create') return [key, { action: 'cancel' }];
        throw new Error(`it asked for ${question.method} (${describe(error)})`);
      }
    });
    return { inputResponses: Object.fromEntries(await Promise.all(answers)), requestState };
  }

  /** A 2025 server's question is a request of its own, which does not say what call it belongs to. */
  async toRequest(
    request: { method: string; params?: Json | undefined },
    signal: AbortSignal,
  ): Promise<Json> {
    if (!QUESTION_METHODS.some((method) => method === request.method))
      throw new ErrorAnswer({ code: -32601, message: 'Method not found' });
    const forRoots = request.method === 'roots/list';
    const ticket = forRoots && this.#roots.expected ? undefined : await this.#callers.asker(signal);
    try {
      if (forRoots && !ticket?.caller.client) return this.#roots.answer();
      if (!ticket) throw new Error('Nobody can tell whose call this belongs to, so nobody was asked.');
      return await this.#put(ticket.caller, request);
    } finally {
      if (ticket) ticket.questions -= 1;
    }
  }

  /** The server may write what it is answered, so a mask in its question must not come back to it. */
  async #put(
    caller: Waiter | undefined,
    question: Parameters<typeof putQuestion>[2],
    key?: string,
  ): Promise<Json> {
    const answer = await putQuestion(this.#server, caller?.client, this.#secrets.hideIn(question, MASK), key);
    if (JSON.stringify(answer).includes(MASK))
      throw new Error(`The answer was held back: it has ${MASK} in the place of a secret.`);
    return answer;
  }
}
