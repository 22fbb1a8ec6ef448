import { mayBeExact, parseMessage, rounded } from '../text/exact.ts';
import { isRecord } from '../text/json.ts';
import type { Pacing } from './pacing.ts';
import type { Json } from './settings.ts';

/** The SDK's HTTP transports parse replies themselves, and round their numbers. So the text goes along, in here. */
const TEXT = 'askfirst/text';

const hasDigits = (value: unknown): boolean => rounded(value) !== value;

function withText(json: string): string {
  if (!mayBeExact(json)) return json;
  try {
    const message = JSON.parse(json) as Json;
    if (isRecord(message.error) && message.error.data !== undefined) message.error.data = { [TEXT]: json };
    else if (isRecord(message.result) && !message.result.capabilities) message.result[TEXT] = json;
    else if (isRecord(message.params) && hasDigits(parseMessage(json))) message.params[TEXT] = json;
    return JSON.stringify(message);
  } catch {
    return json;
  }
}

/** A server's response, with the text of each reply inside that reply if it has a number that would be rounded. */
export async function keepingDigits(response: Response, pacing: Pacing): Promise<Response> {
  const type = response.headers.get('content-type') ?? '';
  if (!response.ok || !response.body) return response;
  if (/^application\/json/i.test(type)) {
    const whole = new Response(pacing.paced(response.body, Number(response.headers.get('content-length'))));
    return new Response(withText(await whole.text()), response);
  }
  if (!/^text\/event-stream/i.test(type)) return response;
  let open = '';
  const decoder = new TextDecoder();
  const lines = new TransformStream<Uint8Array, string>({
    transform(bytes, out) {
      const chunk = decoder.decode(bytes, { stream: true });
      const end = chunk.lastIndexOf('\n') + 1;
      if (end > 0) out.enqueue((open + chunk.slice(0, end)).replace(/(?<=^data: ?)\{.*/gm, withText));
      open = end > 0 ? chunk.slice(end) : open + chunk;
    },
    flush: (out) => out.enqueue(open),
  });
  const body = pacing.paced(response.body).pipeThrough(lines);
  return new Response(body.pipeThrough(new TextEncoderStream()), response);
}

/** Such a result, the params of a question or notification, or an error's data, with its numbers as the server wrote them. */
export function withDigits<Value>(value: Value): Value {
  if (!isRecord(value) || typeof value[TEXT] !== 'string') return value;
  const { params, result = params, error } = parseMessage(value[TEXT]) as Record<string, Json | undefined>;
  if (!result) return error?.data as Value;
  const { [TEXT]: _text, ...parsed } = value;
  return Object.fromEntries(
    Object.entries(parsed).map(([key, inner]) => [key, result[key] ?? inner]),
  ) as Value;
}
