import { formatBytes, printable } from '@askfirst/core';
import { isRecord } from '@askfirst/core/runtime';
import type { CallToolResult, ContentBlock, PromptMessage } from '@modelcontextprotocol/client';

function isNested(value: unknown): value is object {
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
}

/** JSON as an indented outline, which reads better than its source. */
function outline(value: unknown): string[] {
  if (!isNested(value))
    return [typeof value === 'string' && value ? printable(value) : JSON.stringify(value)];
  if (!isRecord(value)) {
    return (value as unknown[]).flatMap((item) =>
      outline(item).map((line, index) => `${index === 0 ? '-' : ' '} ${line}`),
    );
  }
  return Object.entries(value).flatMap(([key, inner]) =>
    isNested(inner)
      ? [`${printable(key)}:`, ...outline(inner).map((line) => `  ${line}`)]
      : [`${printable(key)}: ${outline(inner)[0]}`],
  );
}

/** Stands in for bytes that a terminal cannot show. */
export function describeBytes(base64: string, mimeType = 'binary data'): string {
  return `[${mimeType}, ${formatBytes(Buffer.byteLength(base64, 'base64'))}; --json has the bytes]`;
}

function renderBlock(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return `${block.name}: ${block.uri}`;
  if (block.type !== 'resource') return describeBytes(block.data, block.mimeType);
  const { resource } = block;
  return `${resource.uri}\n${'text' in resource ? resource.text : describeBytes(resource.blob, resource.mimeType)}`;
}

/** A result for a person: the tool's own wording if it has any, else an outline of its value. */
export function renderResult({ content, structuredContent }: CallToolResult): string {
  const text = content.map(renderBlock).join('\n');
  const onlyJson =
    structuredContent !== undefined && (text === '' || text === JSON.stringify(structuredContent));
  return onlyJson ? outline(structuredContent).join('\n') : text;
}

/** A prompt's messages. If all are the user's, their text stands alone, so that it can be piped to a model. */
export function renderMessages(messages: readonly PromptMessage[]): string {
  const isDialogue = messages.some(({ role }) => role !== 'user');
  return messages
    .map(({ role, content }) => `${isDialogue ? `[${role}]\n` : ''}${renderBlock(content)}`)
    .join('\n\n');
}
