import { isRecord } from '../formats/keys.ts';
import { levelNamed, severity } from '../formats/levels.ts';
import type { LogEntry, Origin } from '../formats/model.ts';
import { parseObject } from '../formats/parse.ts';
import { convert, quantityIn, triesIn, unitByName, unitOf } from '../formats/quantities.ts';
import type { FieldReader } from './field-reader.ts';
import { type Comparison, type Condition, refusal, type Value } from './where-syntax.ts';

/** Whether a condition holds. `undefined` if a unit is not known, or the two values have no order. */
export type Truth = boolean | undefined;

/** Tests a field's value. `unit` is that of its bare numbers, if it is known. */
export type ValueTest = (value: string, unit: string | undefined) => Truth;

const INTEGER = /^-?\d{1,400}$/;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/;
/** A version or an address. */
const DOTTED = /^v?\d+(?:\.\d+)+$/;
/** What logs write where a field has no value. */
const ABSENT = /^(?:-|null|)$/;
const HOLDS: Readonly<Record<string, (order: number) => boolean>> = {
  '=': (order) => order === 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
};

/** The least and the greatest number in a class such as `5xx` or `40x`. */
export function classOf({ text, quoted }: Value): readonly [number, number] | undefined {
  if (quoted || !/^[1-9](?:xx|\dx)$/i.test(text)) return undefined;
  return [Number(text.replace(/x/gi, '0')), Number(text.replace(/x/gi, '9'))];
}

/** Whether a value has `*` or `?` as wildcards. */
export function isGlob({ text, quoted }: Value): boolean {
  return !quoted && /[*?]/.test(text);
}

/** Matches a glob by going back only to its last star, so that no glob takes long. */
function fitsGlob(glob: string, text: string): boolean {
  let [inGlob, inText, star, resume] = [0, 0, -1, 0];
  while (inText < text.length) {
    if (glob[inGlob] === '*') [star, resume] = [inGlob++, inText];
    else if (glob[inGlob] === '?' || glob[inGlob] === text[inText])
      [inGlob, inText] = [inGlob + 1, inText + 1];
    else if (star < 0) return false;
    else [inGlob, inText] = [star + 1, ++resume];
  }
  return /^\**$/.test(glob.slice(inGlob));
}

/** Orders two ISO times: as instants if both have a zone, and otherwise as they are written. */
function orderOfTimes(a: RegExpExecArray, b: RegExpExecArray): number {
  const instant = ([, day, clock = '00:00', zone]: RegExpExecArray): number =>
    Date.parse(
      `${day}T${clock.replace(',', '.')}${a[3] && b[3] ? zone?.replace(/^[+-]\d\d$/, '$&:00') : 'Z'}`,
    );
  return instant(a) - instant(b);
}

/** Orders two texts that are no quantities. NaN if they are of different kinds, as a time and a word are. */
function orderOfTexts(value: string, wanted: string): number {
  const [a, b] = [ISO_TIME.exec(value), ISO_TIME.exec(wanted)];
  if (a && b) return orderOfTimes(a, b);
  if (DOTTED.test(value) && DOTTED.test(wanted)) return value.localeCompare(wanted, 'en', { numeric: true });
  const [ours, theirs] = [value.replace(/\d/g, '0'), wanted.replace(/\d/g, '0')];
  const alike =
    /^-?0/.test(ours) || /^-?0/.test(theirs) ? ours.startsWith(theirs) || theirs.startsWith(ours) : true;
  if (!alike) return Number.NaN;
  return value < wanted ? -1 : 1;
}

/** Gives how a value is ordered against `wanted`: below zero, zero or above; NaN if the two do not compare. */
function ordering(
  wanted: Value,
  orders: boolean,
): (value: string, unit: string | undefined) => number | undefined {
  const { text } = wanted;
  const [lower, range, asked] = [text.toLowerCase(), classOf(wanted), quantityIn(text)];
  return (value, unit) => {
    if (value === text) return 0;
    if (range) {
      const number = quantityIn(value)?.number ?? (value.toLowerCase() === lower ? range[0] : Number.NaN);
      return number - Math.min(range[1], Math.max(range[0], number));
    }
    if (!asked) return value.toLowerCase() === lower ? 0 : orders ? orderOfTexts(value, text) : Number.NaN;
    // Ids of 64 bits differ in digits that a double does not have.
    if (text.length > 15 && INTEGER.test(value) && INTEGER.test(text))
      return Number(BigInt(value) - BigInt(text));
    const found = quantityIn(value);
    if (!found) return Number.NaN;
    const [from, to] = [found.unit ?? unit, asked.unit ?? unit];
    if (from === to || asked.number === 0 || found.number === 0) return found.number - asked.number;
    if (from === '%' || to === '%') return from && to ? Number.NaN : found.number - asked.number;
    return from && to ? convert(found.number, from, to) - asked.number : undefined;
  };
}

function testOfOne(operator: string, wanted: Value, field: string): ValueTest {
  const lower = wanted.text.toLowerCase();
  const glob = isGlob(wanted) ? lower : undefined;
  if (operator === '~')
    return (value) =>
      glob ? fitsGlob(`*${glob}*`, value.toLowerCase()) : value.toLowerCase().includes(lower);
  const holds = HOLDS[operator] as (order: number) => boolean;
  const level = field === 'level' ? levelNamed(wanted.text) : undefined;
  if (level) return (value) => holds(severity(levelNamed(value)) - severity(level));
  // A route that a count put together from many addresses selects them all.
  if (field === 'route' && operator === '=' && lower.includes('<*>')) {
    const parts = lower.split('/');
    return (value) => {
      const own = value.toLowerCase().split('/');
      return (
        (own.length === parts.length &&
          parts.every((part, index) => part === '<*>' || part === own[index])) ||
        Boolean(glob && fitsGlob(glob, value.toLowerCase()))
      );
    };
  }
  if (glob) return (value) => fitsGlob(glob, value.toLowerCase());
  if (operator === '=' && wanted.quoted) return (value) => value.toLowerCase() === lower;
  const orders = operator !== '=';
  const order = ordering(wanted, orders);
  return (value, unit) => {
    if (orders && ABSENT.test(value)) return false;
    const found = order(value, unit);
    return found === undefined || (orders && Number.isNaN(found)) ? undefined : holds(found);
  };
}

/** `decisive` if any item is, else unknown if any is, else the opposite of `decisive`. */
function combine<Item>(items: readonly Item[], decisive: boolean, test: (item: Item) => Truth): Truth {
  let truth: Truth = !decisive;
  for (const item of items) {
    const one = test(item);
    if (one === decisive) return decisive;
    if (one === undefined) truth = undefined;
  }
  return truth;
}

const negate = (truth: Truth): Truth => (truth === undefined ? undefined : !truth);

/** Refuses a comparison that could only give a wrong answer. */
function check({ field, operator, values }: Comparison): void {
  const [first] = values;
  if (!first || operator.endsWith('~')) return;
  const shown = `${field}${operator}${first.text}`;
  if (field === 'level' && !values.some((value) => levelNamed(value.text) || isGlob(value)))
    throw refusal(shown, 'the levels are trace, debug, info, warn, error and fatal');
  const unknownUnit =
    /^[\d.]+ ?[a-z]+$/i.test(first.text) && !first.quoted && !quantityIn(first.text) && !classOf(first);
  if (/^[<>]/.test(operator) && unknownUnit)
    throw refusal(shown, 'the units are ns, us, ms, s, min, h, d, and B, kB, MB, GB, KiB, MiB, GiB');
}

/**
 * The items of a field whose value is a list: one of JSON, or nginx's with a value for each try. A comparison holds if
 * it does for any, as it does in a cluster.
 */
function itemsIn(value: string, field: string): string[] | undefined {
  const list = value.startsWith('[') ? parseObject(`{"list":${value}}`)?.list : triesIn(value, field);
  return Array.isArray(list) ? list.filter((item) => !isRecord(item)).map(String) : undefined;
}

/** Compiles what a comparison asks of a field's value. */
export function valueTest(comparison: Comparison): ValueTest {
  check(comparison);
  const { field, operator, values } = comparison;
  const tests = values.map((wanted) => testOfOne(operator.replace('!', ''), wanted, field));
  const ofOne: ValueTest =
    tests.length === 1 && tests[0]
      ? tests[0]
      : (value, unit) => combine(tests, true, (test) => test(value, unit));
  const any: ValueTest = (value, unit) => {
    const whole = ofOne(value, unit);
    const items = whole ? undefined : itemsIn(value, field);
    return items ? combine(items, true, (item) => ofOne(item, unit)) : whole;
  };
  return operator.startsWith('!') ? (value, unit) => negate(any(value, unit)) : any;
}

/** Whether a comparison asks for the entries that have no value: `user=null`. */
export function asksForNull({ operator, values }: Comparison): boolean {
  return /^!?=$/.test(operator) && values.some(({ text, quoted }) => !quoted && text === 'null');
}

/** Whether a value, such as `-`, only stands in for none where a comparison needs a number or a time. */
export function standsForNone({ operator }: Comparison, value: string): boolean {
  return value.length <= 4 && (operator[0] === '<' || operator[0] === '>') && ABSENT.test(value);
}

/** What a condition made of an entry. */
export interface Verdict {
  readonly truth: Truth;
  /** The first field that the entry lacks, if a value for those it lacks could have changed the verdict. */
  readonly lacks?: string | undefined;
}

const [YES, NO]: readonly [Verdict, Verdict] = [{ truth: true }, { truth: false }];

/** Compiles a condition. An entry without a field fails every comparison of it. */
export function compile(whole: Condition, fields: FieldReader): (entry: LogEntry, origin: Origin) => Verdict {
  let lacks: string | undefined;
  /** What a comparison of a missing field counts as. */
  let ifMissing: Truth = false;

  function testOf(condition: Condition): (entry: LogEntry, origin: Origin) => Truth {
    if ('not' in condition) {
      const inner = testOf(condition.not);
      return (entry, origin) => negate(inner(entry, origin));
    }
    if (!('field' in condition)) {
      const parts = ('all' in condition ? condition.all : condition.any).map(testOf);
      return (entry, origin) => combine(parts, 'any' in condition, (part) => part(entry, origin));
    }
    const { field } = condition;
    const [test, byName, forNull] = [valueTest(condition), unitByName(field), asksForNull(condition)];
    fields.expect(field);
    return (entry, origin) => {
      const value = fields.value(entry, origin, field) ?? (forNull ? 'null' : undefined);
      if (value === undefined || standsForNone(condition, value)) {
        lacks ??= field;
        return ifMissing;
      }
      const truth = test(value, unitOf(field, entry.head.units, byName));
      // A unit would have settled it, or else nothing would.
      if (truth === undefined)
        fields.account[
          ['ms', 'bytes'].some((unit) => test(value, unit) !== undefined) ? 'unitless' : 'unordered'
        ].add(field);
      return truth;
    };
  }

  const test = testOf(whole);
  return (entry, origin) => {
    lacks = undefined;
    ifMissing = false;
    const truth = test(entry, origin);
    ifMissing = undefined;
    if (truth === undefined || (lacks !== undefined && test(entry, origin) === undefined))
      return { truth, lacks };
    return truth ? YES : NO;
  };
}
