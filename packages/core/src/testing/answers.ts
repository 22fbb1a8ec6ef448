import { checkKeys } from '../define/keys.ts';
import type { ObjectSchema } from '../schema/json-schema.ts';

/** A question as the client received it. A link has a `url`; a form has a `schema`. */
export interface SeenQuestion {
  readonly message: string;
  readonly schema?: ObjectSchema | undefined;
  readonly url?: string | undefined;
}

/** What a person does with a question. */
export interface Reply {
  readonly action: 'accept' | 'decline' | 'cancel';
  readonly content?: Record<string, unknown>;
}

/** A reply, or a function that gives one. Use a function to change the world while the question is open. */
export type ScriptedAnswer = Reply | ((question: SeenQuestion) => Reply | Promise<Reply>);

/** Submits a form, or opens a link. */
export function accept(content: Record<string, unknown> = {}): Reply {
  return { action: 'accept', content };
}

/** Says no. */
export function decline(): Reply {
  return { action: 'decline' };
}

/** Dismisses the question. */
export function cancel(): Reply {
  return { action: 'cancel' };
}

/** Ways in which real clients treat every question, without a person seeing it. */
export type Behaviour = 'cannot-ask' | 'cancels' | 'declines' | 'accepts-empty' | 'errors' | 'hangs';

const UNSEEN: Readonly<Record<Exclude<Behaviour, 'cannot-ask'>, () => Reply | Promise<Reply>>> = {
  cancels: cancel,
  declines: decline,
  'accepts-empty': accept,
  errors: () => Promise.reject(new Error('This client cannot show questions.')),
  hangs: () => new Promise(() => {}),
};

/** Plays a person from a list of answers, and notices when the server strays from it. */
export class Script {
  readonly questions: SeenQuestion[] = [];
  readonly #answers: ScriptedAnswer[];
  readonly #behaviour: Behaviour | undefined;
  #failure: unknown;

  constructor(answers: readonly ScriptedAnswer[], behaviour: Behaviour | undefined) {
    if (behaviour) checkKeys({ [behaviour]: true }, { ...UNSEEN, 'cannot-ask': true }, 'behaviour');
    this.#answers = [...answers];
    this.#behaviour = behaviour;
  }

  add(answers: readonly ScriptedAnswer[]): void {
    this.#answers.push(...answers);
  }

  async reply(params: Record<string, unknown>): Promise<Reply> {
    const question = {
      message: params.message,
      schema: params.requestedSchema,
      url: params.url,
    } as SeenQuestion;
    this.questions.push(question);
    if (this.#behaviour && this.#behaviour !== 'cannot-ask') return UNSEEN[this.#behaviour]();
    const answer = this.#answers.shift();
    if (!answer) this.#failure ??= new Error(`The server asked an unexpected question: ${question.message}`);
    const reply = await this.watched(() =>
      typeof answer === 'function' ? answer(question) : (answer ?? cancel()),
    ).catch(() => cancel());
    return question.url ? { action: reply.action } : reply;
  }

  /** Runs a test's own handler. A 2025 server takes a client's error for "no answer", which would hide a failed assertion. */
  watched<T>(handler: () => T | Promise<T>): Promise<T> {
    return Promise.try(handler).catch((error: unknown) => {
      this.#failure ??= error;
      throw error;
    });
  }

  /** Throws if a question came that had no answer, or if a handler threw. */
  checkExpected(): void {
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure !== undefined) throw failure;
  }

  /** Throws if an answer was never asked for. */
  checkUsedUp(): void {
    if (this.#answers.length > 0)
      throw new Error(`Answers left over, with no question asked: ${this.#answers.length}`);
  }
}
