import * as z from 'zod';
import { choices } from '../define/choices.ts';
import type {
  Answer,
  Ask,
  AskOptions,
  BaseContext,
  Context,
  LinkOptions,
  LogLevel,
  SampleOptions,
  User,
} from '../define/context.ts';
import { checkKeys, type Keys } from '../define/keys.ts';
import { Form } from '../schema/form.ts';
import type { Shape } from '../schema/json-schema.ts';
import { listRoots, sample } from './client-requests.ts';
import { askForm } from './forms.ts';
import { askLink } from './links.ts';
import type { Round } from './round.ts';

const ASK_KEYS: Keys<AskOptions> = { key: true };
const LINK_KEYS: Keys<LinkOptions> = { key: true, completed: true, timeoutMs: true, asError: true };
const SAMPLE_KEYS: Keys<SampleOptions> = { key: true, maxTokens: true, system: true };

function createAsk(round: Round): Ask {
  const form = async <T>(message: string, fields: Shape, options?: AskOptions): Promise<Answer<T>> => {
    checkKeys(options, ASK_KEYS, round.options.subject);
    const answer = await askForm(round, message, new Form(fields, round.options.subject), options?.key);
    return answer.action === 'accept' ? { action: 'accept', value: answer.value as T } : answer;
  };
  const single = async <T>(
    message: string,
    field: z.ZodType<T>,
    options?: AskOptions,
  ): Promise<Answer<T>> => {
    const answer = await form<{ answer: T }>(message, { answer: field }, options);
    return answer.action === 'accept' ? { action: 'accept', value: answer.value.answer } : answer;
  };
  return {
    form,
    text: (message, options) => single(message, z.string().min(1), options),
    choice: (message, from, options) => single(message, choices(from), options),
    url: async (message, url, options) => {
      checkKeys(options, LINK_KEYS, round.options.subject);
      return askLink(round, message, url, options);
    },
  };
}

/** A handler's `ctx`. Its parts are made on demand, so a call that asks nothing pays for nothing. */
export class RoundContext implements Context {
  readonly #round: Round;

  constructor(round: Round) {
    this.#round = round;
  }

  /** The round of a context that core made. */
  static roundOf(ctx: Context): Round {
    return (ctx as RoundContext).#round;
  }

  get client(): Context['client'] {
    return this.#round.peer.channel;
  }

  get signal(): AbortSignal {
    return this.#round.signal;
  }

  get user(): User {
    return this.#round.peer.user;
  }

  get request(): Context['request'] {
    return this.#round.peer.request;
  }

  get progress(): Context['progress'] {
    const round = this.#round;
    return (done, total, message) => {
      if (round.shouldNotify) round.peer.progress(done, total, message);
    };
  }

  get log(): Context['log'] {
    const round = this.#round;
    const at = (level: LogLevel) => (message: string) => {
      if (round.shouldNotify) round.peer.log(level, message);
    };
    return { debug: at('debug'), info: at('info'), warning: at('warning'), error: at('error') };
  }

  get hasView(): boolean {
    return this.#round.peer.offers('views');
  }

  get ask(): Ask {
    return createAsk(this.#round);
  }

  get sample(): Context['sample'] {
    return async (prompt, options) => {
      checkKeys(options, SAMPLE_KEYS, this.#round.options.subject);
      return sample(this.#round, prompt, options);
    };
  }

  get roots(): Context['roots'] {
    return async (options) => {
      checkKeys(options, ASK_KEYS, this.#round.options.subject);
      return listRoots(this.#round, options);
    };
  }

  get once(): Context['once'] {
    // The prefix keeps an author's keys apart from core's own.
    return (key, work) => this.#round.once(`own:${key}`, work);
  }
}

/** A context that cannot ask, as a plain object that a step can add to. */
export function baseContext(round: Round): BaseContext {
  const { signal, user, request, progress, log, client } = new RoundContext(round);
  return { signal, user, request, progress, log, ...(client && { client }) };
}

/** The whole context, as a plain object that a step can add to. */
export function askingContext(round: Round): Context {
  const { ask, sample, roots, once, hasView } = new RoundContext(round);
  return { ...baseContext(round), ask, sample, roots, once, hasView };
}
