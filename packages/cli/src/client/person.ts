import { isRecord, type JsonSchema, type Values } from '@askfirst/core/runtime';
import { fromText, UsageError } from '../flags.ts';
import { atTerminal, warn } from '../output.ts';
import type { Reply } from './draw.ts';

const ACTIONS: readonly unknown[] = ['accept', 'decline', 'cancel'];

function parseAnswer(given: unknown): Values {
  const value = typeof given === 'string' ? fromText(given, {}) : given;
  if (ACTIONS.includes(value)) return { action: value };
  if (isRecord(value)) return value;
  throw new UsageError(
    `--answer ${JSON.stringify(given)} is no answer. Give the form's fields as JSON, such as '{"confirm": true}', or "decline" or "cancel".`,
  );
}

/** An answer is the form's fields, or a whole reply with its `action`. */
function toReply(answer: Values, form: JsonSchema | undefined): Reply {
  const isWhole =
    ACTIONS.includes(answer.action) &&
    Object.keys(answer).every((key) => key === 'action' || key === 'content') &&
    ('content' in answer || answer.action !== 'accept' || !form?.properties?.action);
  const { action, content = {} } = (isWhole
    ? answer
    : { action: 'accept', content: answer }) as unknown as Reply;
  return form && action === 'accept' ? { action, content } : { action };
}

/** Whoever answers the terminal client's questions: the `--answer` flags in order, then the terminal. */
export class Person {
  /** Where the latest answer came from. */
  via: 'script' | 'terminal' = 'script';
  readonly #script: Values[] = [];
  #scripted = false;
  #turn: Promise<unknown> = Promise.resolve();

  /** Adds the values of `--answer`. */
  script(answers: unknown): void {
    this.#script.push(...((answers ?? []) as unknown[]).map(parseAnswer));
    this.#scripted ||= this.#script.length > 0;
  }

  /** With no terminal and no script, the client declares that it cannot be asked. */
  get present(): boolean {
    return this.#scripted || atTerminal();
  }

  get unused(): number {
    return this.#script.length;
  }

  /** Questions that arrive together take turns. */
  answer(params: Values): Promise<Reply> {
    const reply = this.#turn.then(() => this.#answer(params));
    this.#turn = reply.catch(() => {});
    return reply;
  }

  async #answer({ message, url, requestedSchema }: Values): Promise<Reply> {
    const form = requestedSchema as JsonSchema | undefined;
    const scripted = this.#script.shift();
    if (scripted || !atTerminal()) {
      const shown = scripted ? JSON.stringify(scripted) : 'no --answer is left, so this is cancelled';
      // A confirmation's warnings stand beside its field, and whoever reads a script's log must see them too.
      const beside = form?.properties?.confirm?.description?.split(' | ').slice(0, -1) ?? [];
      warn(`? ${[message, ...beside, url].filter(Boolean).join('\n').replaceAll('\n', '\n  ')}\n> ${shown}`);
      return scripted ? toReply(scripted, form) : { action: 'cancel' };
    }
    this.via = 'terminal';
    const { drawForm, drawLink } = await import('./draw.ts');
    return form ? drawForm(String(message), form) : drawLink(String(message), String(url));
  }
}
