import { rounded } from '../text/exact.ts';
/** A response, and a digest of the question that it answers. `null` means that the client failed to give one. */
export interface Recorded {
  readonly about: string;
  readonly response: unknown;
}

/** All that a call remembers between rounds. It is JSON, and travels sealed. */
export interface Journal {
  /** Names the call, and the plan that it makes. */
  id?: string;
  /** Names a call that is held open in one process, in place of being replayed. */
  held?: string;
  /** How many rounds have ended in questions. */
  rounds: number;
  /** How many of those put something new to a person. */
  personRounds: number;
  /** The digests of the questions now with the client, by key. */
  asked: Record<string, string>;
  answers: Record<string, Recorded>;
  /** The keys answered just before this round. */
  fresh: string[];
  /** What `once` has saved, as JSON. */
  saved: Record<string, string>;
}

const ID_LETTERS = '0123456789abcdefghjkmnpqrstvwxyz';

/** An id that is short enough to type: 60 random bits. */
export function newId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => ID_LETTERS[byte % 32]).join('');
}

/** The journal of a call that has asked nothing yet. */
export function newJournal(): Journal {
  return { rounds: 0, personRounds: 0, asked: {}, answers: {}, fresh: [], saved: {} };
}

/** A record's own entry. Keys come from authors and clients, so `constructor` must not find anything. */
export function entry<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Records the responses to the questions that were asked. Any others are ignored. */
export function recordResponses(
  journal: Journal,
  responses: Readonly<Record<string, unknown>> | undefined,
): void {
  journal.fresh = [];
  for (const [key, about] of Object.entries(journal.asked)) {
    const response = entry(responses, key);
    if (response === undefined) continue;
    journal.answers[key] = { about, response: rounded(response) };
    journal.fresh.push(key);
  }
}
