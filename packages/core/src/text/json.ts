import { DefinitionError } from '../errors.ts';
import { isExact } from './exact.ts';

/** Whether a value is a JSON object. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isExact(value);
}

/** A SHA-256 of a JSON value that does not depend on the order of its keys. */
export function digest(value: unknown): string {
  const canonical = JSON.stringify(value, (_key, inner: unknown) =>
    isRecord(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );
  return Bun.CryptoHasher.hash('sha256', canonical ?? '', 'hex');
}

function survivesJson(value: unknown): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (typeof value !== 'object') return ['string', 'boolean', 'undefined'].includes(typeof value);
  if (value === null || Array.isArray(value)) return true;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || prototype === Object.prototype;
}

/** Serialises a value that must come back the same, so a `Date`, `Map` or `bigint` is refused. */
export function toJson(value: unknown, subject: string): string {
  return JSON.stringify(value ?? null, function (this: Record<string, unknown>, key, converted: unknown) {
    if (survivesJson(this[key])) return converted;
    throw new DefinitionError(
      subject,
      `${key ? `"${key}"` : 'the value'} is not JSON data. Use plain objects, arrays, strings, numbers and booleans.`,
    );
  });
}

/** Whether a value comes back the same from JSON. */
export function isJson(value: unknown): boolean {
  if (!survivesJson(value)) return false;
  if (typeof value !== 'object' || value === null) return true;
  return (Array.isArray(value) ? value : Object.values(value)).every(isJson);
}

/** A copy of a JSON value that throws when it is written to. */
export function frozenCopy(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value), (_key, inner: unknown) => Object.freeze(inner));
}
