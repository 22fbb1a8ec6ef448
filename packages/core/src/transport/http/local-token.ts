import { timingSafeEqual } from 'node:crypto';
import { chmodSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, ToolError } from '../../errors.ts';
import { newKey } from '../../store/keys.ts';
import { refusal } from './refusal.ts';
import { bearerOf, TOKEN_FORMAT } from './tokens.ts';

/** Of several processes that start together, one makes the file, and none sees it half written. */
function readOrMake(file: string): string {
  const draft = `${file}.${crypto.randomUUID()}`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    return readFileSync(file, 'utf8').trim();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
  try {
    writeFileSync(draft, `${newKey().toHex()}\n`, { mode: 0o600, flush: true });
    linkSync(draft, file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  return readFileSync(file, 'utf8').trim();
}

/**
 * Keeps the machine's other users away from a server that has no authentication. It shows only that a caller can
 * read the operator's files, so it names nobody.
 */
export class LocalToken {
  /** Holds the token that lasts, for a client's own configuration. */
  readonly file: string;
  /** A second token, for our own clients. It ends with this process, so whoever takes over the port gains nothing. */
  readonly ofThisRun: string = newKey().toHex();
  readonly #accepted: Buffer[];

  constructor(file: string) {
    this.file = file;
    let token: string;
    try {
      token = readOrMake(file);
      chmodSync(file, 0o600);
    } catch (error) {
      throw new ToolError(
        `The server's token cannot be kept in ${file} (${messageOf(error)}). Set XDG_STATE_HOME to a folder that it can write to.`,
      );
    }
    if (!TOKEN_FORMAT.test(token))
      throw new ToolError(`${file} holds no token. Delete it, and the server makes a new one.`);
    this.#accepted = [token, this.ofThisRun].map((text) => Buffer.from(text));
  }

  /** The answer to a request that has neither token. */
  refuse(request: Request): Response | undefined {
    const given = Buffer.from(bearerOf(request) ?? '');
    if (this.#accepted.some((token) => token.length === given.length && timingSafeEqual(token, given)))
      return undefined;
    return refusal(
      401,
      'This server answers only the user who started it. Send the header Authorization: Bearer TOKEN, with the token from the file http-token in its state folder.',
      { headers: { 'WWW-Authenticate': 'Bearer' } },
    );
  }
}
