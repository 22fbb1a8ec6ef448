import { type Cause, causeOf, withoutCause } from '../formats/causes.ts';
import { LEVELS, type Level, severity } from '../formats/levels.ts';
import type { LogEntry } from '../formats/model.ts';
import { withWholeStatement } from '../formats/statements.ts';
import { messageOf } from './learned-header.ts';

/** Only this much of a message decides its pattern, and this much of its cause's. */
const MOST = { words: 48, characters: 1000, causeWords: 24 };
/** A code such as ECONNREFUSED or ORA-00942 tells two errors apart, however many of its kind there are. */
const ERROR_CODE = /\b(?:E[A-Z]{3,}|[A-Z]+(?:_[A-Z]+)+|(?:ORA|SQLSTATE|Errno|errno)[-[ ]\w{1,5})\b/;
/** So does an exception's type or a system's error code in the message of a warning or worse. */
const ERROR_NAME =
  /\b(?:[A-Z][A-Za-z]{1,60}(?:Exception|Error)|E(?:CONN|NO|ADDR|HOST|NET|AI_)[A-Z]+|ETIMEDOUT|EACCES|EPERM|EPIPE|E[MN]FILE|EROFS|EEXIST|EBUSY|EAGAIN|EINVAL|EIO)\b/;

/** The hash of a word that varies. */
export const VARIABLE = 0;

const [BREAK, LETTER, HEX, DIGIT, DOT, PATH, JOINER, CAPITAL] = [0, 1, 2, 4, 8, 16, 32, 64];
const KINDS = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/[a-z]/i.test(character)) return (/[a-f]/i.test(character) ? HEX : LETTER) | (code < 97 ? CAPITAL : 0);
  if (/\d/.test(character)) return DIGIT;
  if (character === '.') return DOT;
  return '/\\@'.includes(character) ? PATH : '_-$%+~?&'.includes(character) ? JOINER : BREAK;
});

function hashOf(word: string): number {
  let hash = 17;
  for (let at = 0; at < word.length; at += 1) hash = Math.imul(hash ^ word.charCodeAt(at), 16_777_619);
  return hash || 1;
}

const hashes = (words: string): Set<number> => new Set(words.split(' ').map(hashOf));
const VALUES = hashes(
  'Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec true false True False null',
);
const CAUSE = hashOf('caused by');
const USER = hashOf('user');
const BEFORE_USER = hashes('for by as invalid Invalid illegal Illegal unknown Unknown');
const DOMAIN = /\.(?:com|net|org|edu|gov|io|dev|local|internal|lan)$/;
const UNITS = hashes('B KB MB GB TB kB KiB MiB GiB bytes ns us ms s sec');

/** What an entry's pattern is made from. */
export interface Gist {
  readonly level: Level | undefined;
  readonly message: string;
  /** The message ends with a method, a path and a status. */
  readonly request: boolean;
  readonly cause?: Cause | undefined;
}

/** An entry's level, its message without the header, and its cause. */
export function gistOf(entry: LogEntry): Gist {
  const { level, head } = entry;
  const cause = causeOf(entry);
  if (head.failure) return { level, message: head.failure, request: true, cause };
  const message = cause ? withoutCause(messageOf(entry)) : withWholeStatement(messageOf(entry), entry);
  return { level, message, request: head.format === 'access', cause };
}

/**
 * A message as a sequence of words, in which ids, numbers, paths and hosts are variables, and a run
 * of variables is one. Punctuation does not count. An instance is reused, to read without allocating.
 */
export class Shape {
  readonly words: Int32Array = new Int32Array(MOST.words + MOST.causeWords + 1);
  readonly #starts = new Int32Array(this.words.length);
  readonly #ends = new Int32Array(this.words.length);
  length = 0;
  /** A hash of what no two entries of a pattern differ in: the level, and the cause's type and code. */
  seed = 0;
  /** How many of the words are the message's. The others are its cause's. */
  messageLength = 0;
  #gist: Gist = { level: undefined, message: '', request: false };
  #messageEnd = 0;
  #causeEnd = 0;

  /** Takes the shape of a message and its cause. */
  read(gist: Gist): this {
    const { level, message, request, cause } = gist;
    this.#gist = gist;
    this.seed = level ? LEVELS.indexOf(level) + 1 : 0;
    this.length = 0;
    this.#messageEnd = request ? this.#readRequest(message) : this.#readWords(message, MOST.words);
    this.messageLength = this.length;
    const named =
      !request && severity(level) > severity('info') && ERROR_NAME.exec(message.slice(0, this.#messageEnd));
    if (named) this.seed = hashOf(`${this.seed} ${named[0]}`);
    if (!cause) return this;
    this.seed = hashOf(`${this.seed} ${cause.type} ${ERROR_CODE.exec(cause.message)?.[0]}`);
    this.#push(CAUSE, 0, 0);
    this.#causeEnd = this.#readWords(cause.message, this.length + MOST.causeWords);
    return this;
  }

  /** The message and the cause as text, with `<*>` for variables and for the words at `blanks`. */
  template(blanks: readonly number[]): { message: string; cause: string | undefined } {
    const { message, cause } = this.#gist;
    const masked =
      cause && this.#mask(cause.message, this.#causeEnd, this.messageLength + 1, this.length, blanks);
    return {
      message: this.#mask(message, this.#messageEnd, 0, this.messageLength, blanks),
      cause: cause && [cause.type, masked].filter(Boolean).join(': '),
    };
  }

  #mask(source: string, end: number, from: number, to: number, blanks: readonly number[]): string {
    let text = '';
    let at = 0;
    for (let index = from; index < to; index += 1) {
      if (this.words[index] !== VARIABLE && !blanks.includes(index)) continue;
      let piece = source.slice(this.#starts[index], this.#ends[index]);
      // A run of variables may open or close brackets whose other halves lie outside it.
      piece = piece.replace(/[^()[\]"]+/g, '').replace(/\(\)|\[\]|""/g, '');
      const closing = /^[)\]]*/.exec(piece)?.[0] ?? '';
      text += `${source.slice(at, this.#starts[index])}${piece.slice(closing.length)}<*>${closing}`;
      at = this.#ends[index] ?? 0;
    }
    return (text + source.slice(at, end)).trim() + (end < source.length ? '…' : '');
  }

  #push(word: number, start: number, end: number): void {
    const last = this.length - 1;
    if (word === VARIABLE && last >= 0 && this.words[last] === VARIABLE) this.#ends[last] = end;
    else {
      this.words[this.length] = word;
      this.#starts[this.length] = start;
      this.#ends[this.length++] = end;
    }
  }

  /** Whether the word at `start` is a name, as in "for user ada". */
  #namesUser(start: number): boolean {
    const last = this.length - 1;
    return (
      last > 0 &&
      this.words[last] === USER &&
      this.#ends[last] === start - 1 &&
      BEFORE_USER.has(this.words[last - 1] as number)
    );
  }

  /** In a request, the route and the status are the point, so only the ids in the path vary. */
  #readRequest(message: string): number {
    for (const { 0: word, index } of message.matchAll(/[^ /]+/g)) {
      const varies = index + word.length < message.length && /\d/.test(word) && !/^v\d$/.test(word);
      if (this.length < MOST.words) this.#push(varies ? VARIABLE : hashOf(word), index, index + word.length);
    }
    return message.length;
  }

  /** Adds words until there are `most`, and gives how far it read. */
  #readWords(message: string, most: number): number {
    const limit = Math.min(message.length, MOST.characters);
    let at = 0;
    while (at < limit && this.length < most) {
      const start = at;
      let hash = 17;
      let seen = 0;
      let dots = 0;
      for (; at < limit; at += 1) {
        const code = message.charCodeAt(at);
        const kind = code < 128 ? (KINDS[code] as number) : LETTER;
        // A path's query string is part of it.
        if (kind === BREAK && !(code === 61 && (seen & PATH) !== 0)) break;
        if (kind === DOT) {
          // A full stop ends a sentence, not a word.
          const next = at + 1 < limit ? KINDS[message.charCodeAt(at + 1)] : BREAK;
          if (next === BREAK || next === DOT) break;
          dots += 1;
        }
        seen |= kind;
        hash = Math.imul(hash ^ code, 16_777_619);
      }
      if ((seen & (LETTER | HEX | DIGIT | PATH)) !== 0) {
        const size = at - start;
        const varies =
          (seen & (DIGIT | PATH)) !== 0 ||
          (dots > 0 && (seen & CAPITAL) === 0 && (dots > 1 || DOMAIN.test(message.slice(start, at)))) ||
          (dots > 0 && message[at] === ':' && KINDS[message.charCodeAt(at + 1)] === DIGIT) ||
          this.#namesUser(start) ||
          (size >= 8 && (seen & LETTER) === 0) ||
          (size <= 5 &&
            (VALUES.has(hash) ||
              (this.length > 0 && this.words[this.length - 1] === VARIABLE && UNITS.has(hash))));
        this.#push(varies ? VARIABLE : hash || 1, start, at);
      }
      at += 1;
    }
    return Math.min(at, limit);
  }
}

/** A 48-bit hash of a seed and a sequence of words. The word at `blank` counts as a variable. */
export function keyOf(seed: number, words: Int32Array, length: number, blank = -1): number {
  let low = seed + 1;
  let high = seed + 7;
  for (let index = 0; index < length; index += 1) {
    const word = index === blank ? VARIABLE : (words[index] as number);
    low = Math.imul(low ^ word, 0x9e3779b1) + 1;
    low ^= low >>> 15;
    high = Math.imul(high + word, 0x85ebca6b) + 1;
    high ^= high >>> 13;
  }
  return (high >>> 16) * 2 ** 32 + (low >>> 0);
}

/** The key of a shape once the words at `blanks` are variables too. */
export function keyWithBlanks(
  { seed, words, length }: Pick<Shape, 'seed' | 'words' | 'length'>,
  blanks: readonly number[],
): number {
  if (blanks.length === 0) return keyOf(seed, words, length);
  return keyOf(
    seed,
    words.map((word, index) => (blanks.includes(index) ? VARIABLE : word)),
    length,
  );
}
