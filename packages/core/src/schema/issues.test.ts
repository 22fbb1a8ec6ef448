import { expect, test } from 'bun:test';
import { Fields } from './fields.ts';

const line = {
  type: 'object',
  required: ['sku'],
  properties: { sku: { type: 'string' } },
  additionalProperties: false,
};
const order = Fields.of(
  {
    type: 'object',
    required: ['item'],
    properties: {
      item: { type: 'string' },
      'a/é': { type: 'integer', minimum: 1 },
      ship: { anyOf: [{ enum: ['post'] }, line] },
      lines: { type: 'array', items: line },
      both: { allOf: [line] },
    },
    additionalProperties: false,
  },
  'order',
);

test.each([
  [{ item: 1 }, '"item" is invalid (expected "string", received number): "item" takes a string.'],
  [{}, '"item" is missing: it takes a string.'],
  [{ item: '', itme: 1 }, 'Unknown argument "itme".'],
  [{ item: '', 'a/é': 0 }, '"a/é" is invalid (0 is less than 1)'],
  [{ item: '', ship: 5 }, '"ship" takes one of "post" or an object {sku}.'],
  [{ item: '', ship: { sku: 1 } }, '"ship.sku" is invalid (expected "string"'],
  [{ item: '', lines: [{ sku: '' }, {}] }, '"lines.1.sku" is invalid (it is missing)'],
  [{ item: '', both: { sku: '', extra: 1 } }, '"both.extra" is invalid (it is not allowed)'],
])('one fault against plain JSON Schema is one sentence: %j', (given, sentence) => {
  expect(order.check(given).problems).toEqual([expect.stringContaining(sentence)]);
});
