import type { LogEntry } from '../formats/model.ts';
import { gistOf, keyWithBlanks, Shape } from './shape.ts';

/** A pattern's id holds all that is needed to recognise its entries, so it works in any later call. */
export function patternId(key: number, blanks: readonly number[]): string {
  return [`p_${key.toString(36)}`, ...blanks].join('-');
}

/** The test for the entries of a pattern, or `undefined` if that is no id. */
export function patternTest(id: string): ((entry: LogEntry) => boolean) | undefined {
  const [, hash, positions = ''] = /^p_([a-z\d]{1,10})((?:-\d\d?)*)$/.exec(id) ?? [];
  if (!hash) return undefined;
  const [key, blanks, shape] = [
    Number.parseInt(hash, 36),
    positions.split('-').slice(1).map(Number),
    new Shape(),
  ];
  return (entry) => keyWithBlanks(shape.read(gistOf(entry)), blanks) === key;
}
