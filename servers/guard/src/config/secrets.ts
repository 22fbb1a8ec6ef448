import { credentialsOf } from '@askfirst/core/proxy';

const CREDENTIAL =
  /(pass(word|wd|phrase)?|_pwd|secret|token|credentials?|auth(orization)?|cookie|key|(^|_)pat)(_\d+|_base)?$/i;

/** A setting such as `true`, `100000` or `postgres`. Hiding it would garble results, and files that are written back. */
const PLAIN = /^(.{0,5}|[a-z]{1,15}|\d{1,15})$/i;

/** What a variable or header that nobody declared secret still gives away: a credential, or one inside a URL. */
export function credentialsIn(name: string, value: string): string[] {
  const found = credentialsOf(value);
  if (CREDENTIAL.test(name)) found.push(value, value.replace(/^(bearer|basic) +/i, ''));
  return found.filter((text) => !PLAIN.test(text));
}
