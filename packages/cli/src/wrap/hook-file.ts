import { ToolError } from '@askfirst/core';
import { isRecord, type Values } from '@askfirst/core/runtime';
import { entriesIn, valueAt } from '../install/config-file.ts';
import { JSONC, removeItem, setItem } from '../install/jsonc.ts';
import { type HookOptions, optionsIn } from './hook-line.ts';

/** One hook in a file. Both clients keep it at `hooks[event][group].hooks[index]`. */
export interface Hook {
  readonly event: string;
  readonly group: number;
  readonly index: number;
  readonly value: Values;
  /** Present if `wrap` installed it. */
  readonly options: HookOptions | undefined;
}

const itemsOf = (list: unknown): unknown[] => (Array.isArray(list) ? list : []);
const eventsIn = (text: string): Values => entriesIn(JSONC, text, ['hooks']);

/** The hooks in a file's text, in order. */
export function hooksIn(text: string): Hook[] {
  return Object.entries(eventsIn(text)).flatMap(([event, groups]) =>
    itemsOf(groups).flatMap((one, group) =>
      itemsOf(valueAt(one, ['hooks'])).flatMap((value, index) =>
        isRecord(value) ? { event, group, index, value, options: optionsIn(value.command) } : [],
      ),
    ),
  );
}

/** A group with no matcher applies to every tool. It goes last, since Codex knows a hook by its position. */
function withHook(text: string, [event, value]: [string, Values]): string {
  const own = hooksIn(text).find((hook) => hook.options && hook.event === event);
  if (own)
    return Bun.deepEquals(own.value, value)
      ? text
      : setItem(text, ['hooks', event, own.group, 'hooks'], own.index, value);
  const groups = eventsIn(text)[event];
  if (groups === undefined) return JSONC.set(text, ['hooks', event], [{ hooks: [value] }]);
  if (!Array.isArray(groups)) throw new ToolError(`its "${event}" is not a list`);
  return setItem(text, ['hooks', event], groups.length, { hooks: [value] });
}

/** A file's text with the guard's hook for each event added or brought up to date. */
export function withHooks(text: string, hooks: Record<string, Values>): string {
  return Object.entries(hooks).reduce(withHook, text);
}

/** What would be left empty goes too. */
function withoutHook(text: string, { event, group, index }: Hook): string {
  const events = eventsIn(text);
  const groups = itemsOf(events[event]);
  if (itemsOf(valueAt(groups[group], ['hooks'])).length > 1)
    return removeItem(text, ['hooks', event, group, 'hooks'], index);
  if (groups.length > 1) return removeItem(text, ['hooks', event], group);
  return JSONC.remove(text, Object.keys(events).length > 1 ? ['hooks', event] : ['hooks']);
}

/** A file's text with none of the guard's hooks. */
export function withoutHooks(text: string): string {
  return hooksIn(text)
    .filter(({ options }) => options)
    .reduceRight(withoutHook, text);
}
