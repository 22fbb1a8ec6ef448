/** Hints for a client about who a piece of content is for, and how much it matters. */
export interface Annotations {
  audience?: ('user' | 'assistant')[];
  priority?: number;
  lastModified?: string;
}

/** A picture that a client may show beside a tool's name. */
export interface Icon {
  /** An `https:` or `data:` URL. */
  readonly src: string;
  readonly mimeType?: string;
  /** Such as `48x48`, or `any`. */
  readonly sizes?: readonly string[];
  /** The background that it is made for. */
  readonly theme?: 'light' | 'dark';
}

/** One part of a resource: text, or bytes in base64. */
export type ResourceContent = { uri?: string; mimeType?: string; _meta?: Record<string, unknown> } & (
  | { text: string }
  | { blob: string }
);

/** A block of a tool's result or a prompt's message. `data` is base64. */
export type ContentBlock = { annotations?: Annotations; _meta?: Record<string, unknown> } & (
  | { type: 'text'; text: string }
  | { type: 'image' | 'audio'; data: string; mimeType: string }
  | { type: 'resource'; resource: ResourceContent & { uri: string } }
  | {
      type: 'resource_link';
      uri: string;
      name: string;
      title?: string;
      description?: string;
      mimeType?: string;
    }
);

/** Marks, in its `_meta`, a text block that is for the caller and stays out of the trail. */
export const UNRECORDED = 'askfirst/unrecorded';

/** What a tool without `.output()` returns. */
export type Reply = string | ContentBlock | ContentBlock[];

/** A tool's result as it goes to the client. */
export interface ToolResult {
  content: ContentBlock[];
  structuredContent?: Record<string, unknown>;
  isError?: boolean;
  _meta?: Record<string, unknown>;
}

/** What `withContent` returns. */
export class WithContent<Value> {
  readonly #value: Value;
  readonly blocks: readonly ContentBlock[];

  constructor(value: Value, blocks: readonly ContentBlock[]) {
    this.#value = value;
    this.blocks = blocks;
  }

  get value(): Value {
    return this.#value;
  }
}

/**
 * Returns images or other content beside the value of a tool's `.output()`.
 *
 * @example
 * ```ts
 * import { tool, withContent } from '@askfirst/core';
 * import * as z from 'zod';
 *
 * export const logo = tool('logo')
 *   .readOnly()
 *   .output({ bytes: z.int() })
 *   .run(async () => {
 *     const png = await Bun.file('logo.png').bytes();
 *     return withContent({ bytes: png.length }, { type: 'image', mimeType: 'image/png', data: png.toBase64() });
 *   });
 * ```
 */
export function withContent<const Value>(value: Value, ...blocks: ContentBlock[]): WithContent<Value> {
  return new WithContent(value, blocks);
}

/** The text blocks of a result, joined. */
export function textOf(result: Pick<ToolResult, 'content'>): string {
  return result.content
    .filter((block) => block.type === 'text')
    .map(({ text }) => text)
    .join('\n');
}
