import { parseDuration, shorten, ToolError } from '@askfirst/core';
import * as z from 'zod';

/** The moment that a `since` stands for. `argument` is what an error calls it. */
export function parseSince(text: string, argument: string): number {
  if (/^\d{10}(\.\d+)?$/.test(text)) return Math.floor(Number(text) * 1000);
  if (z.iso.datetime({ offset: true }).safeParse(text).success) return Date.parse(text);
  if (/^\d[\d. a-z]*[a-z]$/.test(text)) return Date.now() - parseDuration(text);
  throw new ToolError(
    `${argument} ${JSON.stringify(shorten(text, 40))} is not a time. Give the seconds that \`date +%s\` prints, ` +
      'a time with its zone such as 2026-01-31T09:00:00Z, or a duration such as 30m.',
  );
}
