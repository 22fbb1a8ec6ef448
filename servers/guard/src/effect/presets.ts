import { isRecord, type Json } from '@askfirst/core/proxy';
import type { Preview } from '../config/schema.ts';
import { compile, type Facts, test } from '../rules/expression.ts';
import { namesTool } from '../rules/policy.ts';
import data from './presets.json';

/** What is known of one tool of a well-known server. It has no way to allow a call. */
export interface Preset {
  readonly tools: string;
  /** Every argument of the tool, with its type. A tool with any other schema is not this one. */
  readonly arguments: Readonly<Record<string, string | undefined>>;
  readonly preview?: Preview | undefined;
  /** The preview tells the truth only for such calls. */
  readonly previewWhen?: string | undefined;
  readonly warnings?: readonly { readonly when?: string; readonly text: string }[] | undefined;
}

/** By the name that a server gives for itself. */
export const PRESETS: ReadonlyMap<string, readonly Preset[]> = new Map(
  Object.entries(data as unknown as Record<string, Preset[]>),
);

/** The schema of each argument of a tool. */
export function propertiesOf({ inputSchema }: Json): Json {
  return isRecord(inputSchema) && isRecord(inputSchema.properties) ? inputSchema.properties : {};
}

export function presetFor(server: string, listing: Json): Preset | undefined {
  const types = Object.entries(propertiesOf(listing)).map(([name, field]) => [
    name,
    isRecord(field) && field.type,
  ]);
  return PRESETS.get(server)?.find(
    (preset) =>
      namesTool(preset.tools, String(listing.name)) &&
      Bun.deepEquals(preset.arguments, Object.fromEntries(types), true),
  );
}

function holds(condition: string | undefined, facts: Facts): boolean | string {
  return condition === undefined || test(compile(condition, true), facts);
}

export function presetPreview(preset: Preset | undefined, facts: Facts): Preview | undefined {
  return preset && holds(preset.previewWhen, facts) === true ? preset.preview : undefined;
}

/** A warning whose condition cannot be evaluated is given. */
export function presetWarnings(preset: Preset | undefined, facts: Facts): string[] {
  return (preset?.warnings ?? []).filter(({ when }) => holds(when, facts) !== false).map(({ text }) => text);
}
