import type { ToolResult } from '../define/content.ts';
import { settled } from '../define/keys.ts';
import type { Keeping } from '../define/undo.ts';
import type { ServedTool } from '../plans/services.ts';
import { withFields, withText } from '../plans/settle.ts';
import { markFinished, whileKeeping } from '../undo/keep.ts';

/** Whether a call can be undone. `seen` is what its last step gets, less the context. */
function isUndoable({ tool }: ServedTool, seen: unknown[]): boolean {
  const { undo } = tool.draft;
  return undo !== undefined && settled(undo.when?.(...seen) ?? true, `\`when\` of tool ${tool.name}`);
}

/** A question whose first line says whether its call can be undone, if its tool has an `.undo()`. */
export function withUndoNote(bound: ServedTool, seen: unknown[], message: string): string {
  if (!bound.tool.draft.undo) return message;
  const note = isUndoable(bound, seen) ? 'can be undone' : 'no undo';
  const saysSo = note === 'no undo' && message.includes('cannot be undone.');
  return saysSo ? message : message.replace(/(?=\n)|$/, ` (${note})`);
}

/** Runs a tool's last step, with what its context gains from `.undo()`. The result says how to undo it. */
export async function runUndoable(
  bound: ServedTool,
  seen: unknown[],
  line: number,
  change: (keeping?: Keeping<unknown>) => Promise<ToolResult>,
): Promise<ToolResult> {
  const { tool, services } = bound;
  if (!tool.draft.undo) return change();
  if (!isUndoable(bound, seen)) return change({ line, keepForUndo: async () => {} });
  const result = await whileKeeping(services, line, `tool ${tool.name}`, change);
  // A transaction that was rolled back takes what was kept with it, so only the store can tell.
  const isKept = await markFinished(services, line).catch(() => undefined);
  if (isKept === undefined) return result;
  return isKept
    ? withFields(result, { undo: line })
    : withText(result, 'Nothing was kept for an undo of this call.');
}
