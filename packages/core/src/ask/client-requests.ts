import type { AskOptions, Borrowed, Root, SampleMessage, SampleOptions } from '../define/context.ts';
import { checkKeys, MESSAGE_KEYS } from '../define/keys.ts';
import { DefinitionError } from '../errors.ts';
import { isRecord } from '../text/json.ts';
import type { Round } from './round.ts';

/** Messages with one block each, which is all that every revision takes. */
function onTheWire(messages: readonly SampleMessage[], subject: string): object[] {
  const sent = messages.flatMap((message) => {
    checkKeys(message, MESSAGE_KEYS, subject);
    return [message.content].flat().map((part) => ({
      role: message.role,
      content: typeof part === 'string' ? { type: 'text', text: part } : part,
    }));
  });
  const fit = sent.every(
    ({ role, content }) =>
      ['user', 'assistant'].includes(role) && ['text', 'image', 'audio'].includes(content?.type),
  );
  if (fit && sent.length > 0) return sent;
  throw new DefinitionError(
    subject,
    'sample() takes one or more messages from "user" or "assistant", of text, images or audio. A system prompt is the option `system`.',
  );
}

/** Asks the client's model. Whatever is not text counts as no answer. */
export async function sample(
  round: Round,
  prompt: string | readonly SampleMessage[],
  options: SampleOptions,
): Promise<Borrowed<string>> {
  const params = {
    messages: onTheWire(
      typeof prompt === 'string' ? [{ role: 'user', content: prompt }] : prompt,
      round.options.subject,
    ),
    maxTokens: options.maxTokens,
    ...(options.system !== undefined && { systemPrompt: options.system }),
  };
  const response = await round.request({
    key: options.key,
    kind: 'machine',
    request: { method: 'sampling/createMessage', params },
    deliverable: round.peer.offers('sampling'),
  });
  const blocks = isRecord(response) ? [response.content].flat().filter(isRecord) : [];
  const value = blocks
    .flatMap(({ type, text }) => (type === 'text' && typeof text === 'string' ? [text] : []))
    .join('');
  return value.trim() ? { action: 'accept', value } : { action: 'unavailable' };
}

/** Asks which folders the client works in. */
export async function listRoots(round: Round, options?: AskOptions): Promise<Borrowed<Root[]>> {
  const response = await round.request({
    key: options?.key,
    kind: 'machine',
    request: { method: 'roots/list', params: {} },
    deliverable: round.peer.offers('roots'),
  });
  if (!isRecord(response) || !Array.isArray(response.roots)) return { action: 'unavailable' };
  const value = response.roots
    .filter(isRecord)
    .flatMap(({ uri, name }) =>
      typeof uri === 'string' ? [typeof name === 'string' ? { uri, name } : { uri }] : [],
    );
  return { action: 'accept', value };
}
