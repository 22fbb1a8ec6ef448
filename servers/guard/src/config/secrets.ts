import { credentialsOf } from '@askfirst/core/proxy';

const CREDENTIAL =
  /(pass(word|wd|phrase)?|_pwd|secret|token|authorization|cookie|(api|access|secret|private)[-_]?key|(^|_)pat)(_\d+|_base)?$/i;
/** Names that as often hold a setting: a project's key, a way of signing in, the path of a file. */
const DOUBTFUL = /(credentials?|auth|key)(_\d+)?$/i;

/** A setting such as `true`, `100000`, `postgres` or a path. Hiding it would garble results. */
const PLAIN = /^(.{0,5}|[a-z]{1,15}|\d{1,15}|(~|\.{1,2})?(\/[\w.@ -]+)*\/[\w@ -]*\.\w{1,8})$/i;
/** A word or a short number, as in `billing-api`, `com.acme:shop_v2` or `PROJ-1234`. */
const WORD = /^([a-zA-Z][a-z]{0,15}([A-Z][a-z]{2,15}){0,4}|[A-Z]{1,15}|~)?\d{0,4}$/;

/** What a variable or header that nobody declared secret still gives away: a credential, or one inside a URL. */
export function credentialsIn(name: string, value: string): string[] {
  const found = credentialsOf(value);
  const isName = value.split(/[-_.:/ ]/).every((part) => WORD.test(part));
  if (CREDENTIAL.test(name) || (DOUBTFUL.test(name) && !isName))
    found.push(value, value.replace(/^(bearer|basic) +/i, ''));
  return found.filter((text) => !PLAIN.test(text));
}
