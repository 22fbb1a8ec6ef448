import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from '@modelcontextprotocol/client';
import { messageOf, ToolError } from '../errors.ts';

/** The code of the error that stands in for a reply that cannot be had. It is never passed on. */
export const NO_REPLY = -31_999;

/** The statuses that come before any work. A proxy gives others, such as 408 and 499, after it. */
const REFUSALS = [400, 401, 403, 404, 405, 406, 413, 415, 429, 431];

/** A request that got no answer. */
export class NoAnswer extends Error {
  /** False only if it is certain that the server did not take the request. */
  readonly mayHaveRun: boolean;

  constructor(message: string, mayHaveRun: boolean) {
    super(message);
    this.mayHaveRun = mayHaveRun;
  }
}

/** Masking, checking and sending an answer all recurse. */
const DEEPEST_ANSWER = 500;

/** A result that came, but cannot be passed on. */
export class TooDeep extends Error {}

function isDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levels === 0) return true;
  for (const inner of Array.isArray(value) ? value : Object.values(value))
    if (isDeeper(inner, levels - 1)) return true;
  return false;
}

/** Why a server's answer has to be held back, if it has to. */
export function whyTooDeep(server: string, answer: unknown): string | undefined {
  if (!isDeeper(answer, DEEPEST_ANSWER)) return undefined;
  return `The answer of ${server} was held back: it is nested over ${DEEPEST_ANSWER} levels deep.`;
}

/** The server answered with a JSON-RPC error. */
export class ErrorAnswer extends Error {
  readonly code: number;
  readonly data: unknown;

  constructor({ code, message, data }: { code: number; message: string; data?: unknown }) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

export function isErrorAnswer(error: unknown): error is ProtocolError {
  return error instanceof ProtocolError && error.code !== NO_REPLY;
}

export function isTimeout(error: unknown): boolean {
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
}

/** Whether a remote server turned a request away, or was never reached. */
export function wasTurnedAway(error: unknown): boolean {
  if (error instanceof SdkHttpError) return REFUSALS.includes(error.status);
  return /^(ConnectionRefused|ECONNREFUSED|ENOTFOUND)$/.test(String((error as { code?: unknown })?.code));
}

/** Whether a remote server answered as it does for a session that has expired. */
export function isSessionUnknown(error: unknown): boolean {
  return error instanceof SdkHttpError && (error.status === 400 || error.status === 404);
}

/** Whether a remote server's session is gone, so that only a new connection can go on. */
export function endsSession(error: unknown): boolean {
  if (error instanceof SdkHttpError) return isSessionUnknown(error);
  return !(error instanceof SdkError || error instanceof ProtocolError);
}

/** The cause of a failure, with its HTTP status. */
export function describe(error: unknown): string {
  const status = error instanceof SdkHttpError ? `HTTP ${error.status}: ` : '';
  return status + messageOf(error).slice(0, 500).trim().replace(/\.$/, '');
}

/** What a client is told of a failure. A server's own error passes through as it came. */
export function toToolError(error: unknown, isWrite = false): unknown {
  if (error instanceof ErrorAnswer)
    return new ToolError(error.message, { jsonrpc: { code: error.code, data: error.data } });
  if (error instanceof TooDeep && isWrite)
    return new ToolError(`The call did run, so do not repeat it. Check what it changed.\n${error.message}`, {
      status: 'outcome_unknown',
    });
  if (error instanceof TooDeep) return new ToolError(error.message);
  if (!(error instanceof NoAnswer)) return error;
  if (!isWrite) return new ToolError(error.message, { status: 'unavailable' });
  if (!error.mayHaveRun)
    return new ToolError(`Nothing ran. ${error.message}`, { status: 'unavailable', sent: false });
  return new ToolError(
    `The outcome is unknown: the change may or may not have been made. It was not retried, so check before you repeat it.\n${error.message}`,
    { status: 'outcome_unknown' },
  );
}
