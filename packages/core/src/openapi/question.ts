import { isUtf8 } from 'node:buffer';
import type { ConfirmationTerms } from '../define/steps.ts';
import { printable } from '../text/printable.ts';
import { formatBytes } from '../text/quantities.ts';
import { wrapLines } from '../text/wrap.ts';
import type { Body, Content } from './body.ts';
import type { ApiRequest } from './request.ts';

/** What the smallest clients show of a question. */
const COLUMNS = 72;
const LINES = 4;

/** Text is shown however it was given, so that base64 hides nothing from the person. */
function shown(content: Content): string {
  if ('text' in content) return content.text;
  const bytes = Buffer.from(content.base64, 'base64');
  return isUtf8(bytes) ? bytes.toString() : `(${formatBytes(bytes.length)} that are not text)`;
}

function bodyLines(body: Body): string[] {
  if (!('parts' in body)) return [`Body: ${shown(body)}`];
  return body.parts.map(
    (part) =>
      `Field ${part.name}${part.filename === undefined ? '' : ` (file ${part.filename})`}: ${shown(part)}`,
  );
}

/** The question before a change: the whole request, but for its credentials. Lists show only its first line. */
export function questionFor({
  method,
  url,
  headers,
  body,
}: ApiRequest): Pick<ConfirmationTerms, 'message' | 'warnings'> {
  const { accept: _accept, 'content-type': _type, ...chosen } = headers;
  const lines = [
    `${method} ${url}`,
    ...Object.entries(chosen).map(([name, value]) => `Header ${name}: ${value}`),
    ...(body ? bodyLines(body) : []),
    'Send this request?',
  ].flatMap((line) => wrapLines(printable(line), COLUMNS, { trim: false, wordWrap: false }));
  const isLong = lines.length > LINES || lines.some(({ length }) => length > COLUMNS);
  return {
    message: lines.join('\n'),
    ...(isLong && { warnings: ['The request is long, and some clients show only its start.'] }),
  };
}
