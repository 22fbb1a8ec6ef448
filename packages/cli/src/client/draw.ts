import { printable, printableLines } from '@askfirst/core';
import { describeType, type JsonSchema, type Values } from '@askfirst/core/runtime';
import * as clack from '@clack/prompts';

/** What a person did with a question. */
export interface Reply {
  readonly action: 'accept' | 'decline' | 'cancel';
  readonly content?: Values;
}

/** Ctrl-D, or a terminal that has gone, cancels like Esc. Left alone, the prompt would never return. */
function endOfInput(): AbortSignal {
  const ended = new AbortController();
  process.stdin.once('end', () => ended.abort());
  process.stdin.prependListener('keypress', (key) => key === '\x04' && ended.abort());
  return ended.signal;
}

/** Prompts go to stderr, so that stdout holds the result alone. */
const ON_STDERR = { output: process.stderr, signal: endOfInput() };
const SKIP = '\0skip';

function optionsOf(field: JsonSchema): { value: string; label: string; hint?: string }[] | undefined {
  const names = field.enumNames as string[] | undefined;
  const pairs =
    field.enum?.map((value, index) => [value, names?.[index]]) ??
    (field.oneOf ?? field.anyOf)?.map((option) => [option.const, option.title]);
  return pairs?.map(([value, title]) => ({ value: String(value), label: printable(String(title ?? value)) }));
}

function problemWith(text: string, field: JsonSchema, required: boolean): string | undefined {
  if (!text.trim()) return required ? 'This is required.' : undefined;
  const {
    minimum = -Infinity,
    maximum = Infinity,
    minLength = 0,
    maxLength = Infinity,
  } = field as Record<string, number>;
  if (field.type === 'string') {
    if (text.length < minLength) return `Type at least ${minLength} characters.`;
    return text.length > maxLength ? `Type at most ${maxLength} characters.` : undefined;
  }
  const number = Number(text);
  const isNumber = field.type === 'integer' ? Number.isInteger(number) : Number.isFinite(number);
  return isNumber && number >= minimum && number <= maximum ? undefined : `Type ${describeType(field)}.`;
}

/** The value, `undefined` for an optional field left out, or clack's mark for Esc. */
async function drawField(name: string, field: JsonSchema, required: boolean): Promise<unknown> {
  const label = [field.title ?? name, field.description && `(${field.description})`]
    .filter(Boolean)
    .join(' ');
  const prompt = { ...ON_STDERR, message: printable(label) };
  if (field.type === 'boolean') return clack.confirm({ ...prompt, initialValue: field.default === true });
  if (field.type === 'array') {
    const options = optionsOf(field.items ?? {}) ?? [];
    const initialValues = (field.default ?? []) as string[];
    return clack.multiselect({
      ...prompt,
      options,
      initialValues,
      required: Number(field.minItems ?? 0) > 0,
    });
  }
  const options = optionsOf(field);
  if (options) {
    const all = required ? options : [...options, { value: SKIP, label: '(leave out)' }];
    const picked = await clack.select({
      ...prompt,
      options: all,
      initialValue: field.default as string | undefined,
    });
    return picked === SKIP ? undefined : picked;
  }
  const typed = await clack.text({
    ...prompt,
    initialValue: printable(String(field.default ?? '')),
    validate: (text) => problemWith(text ?? '', field, required),
  });
  if (typeof typed !== 'string') return typed;
  if (!typed.trim()) return undefined;
  return field.type === 'string' ? typed : Number(typed);
}

/** Draws a form, a prompt for each field. Esc or Ctrl-C cancels it. */
export async function drawForm(
  message: string,
  { properties = {}, required = [] }: JsonSchema,
): Promise<Reply> {
  clack.log.message(printableLines(message), ON_STDERR);
  const fields = Object.entries(properties);
  if (fields.length === 0) return drawYesOrNo('Go ahead?', {});
  const content: Values = {};
  for (const [name, field] of fields) {
    const value = await drawField(name, field, required.includes(name));
    if (clack.isCancel(value)) return { action: 'cancel' };
    // After a no there is no reason to ask for.
    if (name === 'confirm' && value === false && fields.length > 1) return { action: 'decline' };
    if (value !== undefined) content[name] = value;
  }
  return { action: 'accept', content };
}

/** Draws a question whose default is no. */
export async function drawYesOrNo(message: string, content?: Values): Promise<Reply> {
  const yes = await clack.confirm({ ...ON_STDERR, message, initialValue: false });
  if (clack.isCancel(yes)) return { action: 'cancel' };
  return yes ? { action: 'accept', ...(content && { content }) } : { action: 'decline' };
}

/** Lets the person pick one of some things. Esc picks none. */
export async function drawChoice<Thing>(
  message: string,
  things: readonly Thing[],
  labelOf: (thing: Thing) => string,
): Promise<Thing | undefined> {
  const options = things.map((thing, value) => ({ value, label: labelOf(thing) }));
  const picked = await clack.select({ ...ON_STDERR, message, options });
  return typeof picked === 'number' ? things[picked] : undefined;
}

/** Lets the person untick some of them. Esc unticks all. */
export async function drawTicks<Thing>(
  message: string,
  things: readonly Thing[],
  labelOf: (thing: Thing) => string,
): Promise<Thing[]> {
  const options = things.map((thing, value) => ({ value, label: labelOf(thing) }));
  const ticked = await clack.multiselect({
    ...ON_STDERR,
    message,
    options,
    initialValues: [...things.keys()],
    required: false,
  });
  return Array.isArray(ticked) ? things.filter((_thing, at) => ticked.includes(at)) : [];
}

/** Shows a link in full. The person opens it: a server's say-so is no reason to start a browser. */
export function drawLink(message: string, url: string): Promise<Reply> {
  clack.log.message(`${printableLines(message)}\n${printable(url)}`, ON_STDERR);
  return drawYesOrNo(`Will you open this page at ${printable(URL.parse(url)?.host ?? url)}?`);
}
