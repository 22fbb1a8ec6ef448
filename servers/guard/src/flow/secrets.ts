import { basename } from 'node:path';
import { credentialsOf } from '@askfirst/core/proxy';
import { credentialsIn } from '../config/secrets.ts';
import { percentDecoded } from './addresses.ts';
import type { Memory } from './memory.ts';

/** Tokens that say what they are. */
const TOKEN =
  /\b(?:[sr]k[-_](?:live_|test_|ant-|proj-)?|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_|pypi-|hf_|AIza|A[KS]IA|eyJ[\w-]{8,256}\.eyJ[\w-]{8,4096}\.)([\w-]{16,})/g;
const PRIVATE_KEY = /PRIVATE KEY(?: BLOCK)?-----([^-]{40,4096})/g;
/** `API_KEY=…`, `"password": "…"` and `the security code is …`. */
const NAMED =
  /(pass(?:word|wd|phrase|code)|_pwd|secret|(?<!(?:page|next|continuation|sync|cursor|progress)[-_]?)token|authorization|credentials?|(?:api|access|secret|private|signing)[-_ ]?key|_key(?==)|(?:security|verification|login|reset|one-time) code)\\?["']?(?: ?[:=] ?| is:? )\s{0,8}\\?(["']?)(?:(?:bearer|basic) )?([^\s"'\\]{6,512})/gi;
const URL_WITH_USER = /[a-z]:\/\/[^\s"'@/]{1,512}@[^\s"']{1,256}/gi;
const KINDS = [NAMED, TOKEN, PRIVATE_KEY, URL_WITH_USER];
const CODE = /[([{<]|^\$|^[a-z_]+(\.[a-z_]+)+$|^[a-z]+(_[a-z]+)+$|^[a-z]+([A-Z][a-z]+)+$/;
/** What docs and code put in a secret's place. */
const STAND_IN = /^[A-Z]+(_[A-Z]+)+$|^(your|YOUR)[-_]|^[xX*.]+$/;
const SECRET_FILE =
  /^(\.env(\.(?!example|sample|template).*)?|\.(netrc|npmrc|pgpass|git-credentials)|id_(rsa|ecdsa|ed25519)|credentials(\.json)?|.*\.(pem|key|p12))$/i;
const ENCODED = /[\w+/-]{8,}/g;

/** Any stretch of this many letters and digits gives a secret away. A shorter secret has to be there whole. */
const STRETCH = 12;
const SHORTEST = 6;
const LAYERS = 2;

function secretsIn(text: string): string[] {
  if (!KINDS.some((kind) => text.search(kind) >= 0)) return [];
  const named = Array.from(text.matchAll(NAMED)).flatMap(([, name = '', quote, written = '']) => {
    const value = written.replace(/[.,;:)]+$/, '');
    if ((!quote && CODE.test(value)) || STAND_IN.test(value)) return [];
    if (/code$/i.test(name)) return /\d{4}/.test(value) ? [value] : [];
    return credentialsIn(/^(credentials?|_key)$/i.test(name) ? name : 'secret', value);
  });
  return [
    ...named,
    ...[TOKEN, PRIVATE_KEY].flatMap((pattern) => Array.from(text.matchAll(pattern), ([, body = '']) => body)),
    ...(text.match(URL_WITH_USER) ?? []).flatMap(credentialsOf),
  ];
}

/** What is left of a text when case, spaces and punctuation cannot disguise it. */
const squeezed = (text: string): string => text.toLowerCase().replace(/[^a-z\d]+/g, '');

const hashOf = (text: string): number => Bun.hash.xxHash32(text);

/** A text, and what it would be if it were encoded as in a URL, in base64 or in hex. */
function readingsOf(text: string, layers = LAYERS): string[] {
  if (layers === 0) return [text];
  const unescaped = percentDecoded(text);
  const runs = unescaped.replace(/\r?\n/g, '').match(ENCODED) ?? [];
  const decoded = (encoding: 'base64' | 'hex', skip: number, parts: readonly string[]): string =>
    parts.map((run) => Buffer.from(run.slice(skip), encoding).toString('latin1')).join('');
  const hex = unescaped.replace(/\\x|[\s:.-]/g, '').match(/[\da-f]{12,}/gi) ?? [];
  const inner = [
    ...[0, 1, 2, 3].map((skip) => decoded('base64', skip, runs)),
    ...[0, 1].map((skip) => decoded('hex', skip, hex)),
  ];
  return [text, unescaped, ...inner.flatMap((one) => (one ? readingsOf(one, layers - 1) : []))];
}

/** Remembers the secrets in a call's result, and tells whether there were any. */
export function noteSecrets(memory: Memory, text: string, call: number): boolean {
  const secrets = secretsIn(text)
    .map(squeezed)
    .filter(({ length }) => length >= SHORTEST);
  for (const secret of secrets) {
    const size = Math.min(secret.length, STRETCH);
    memory.addSecretSize(size);
    memory.seen.add(`secret ${secret.slice(0, size)}`, call);
    for (let at = 0; at + size <= secret.length; at += 1)
      memory.secrets.add(hashOf(secret.slice(at, at + size)));
  }
  return secrets.length > 0;
}

/** Whether a text gives away a secret that the session has read, with the call that gave it, if that is known. */
export function carriedSecret(memory: Memory, text: string): { call: number | undefined } | undefined {
  const sizes = memory.secretSizes;
  if (sizes === 0) return undefined;
  const readings = [...new Set(readingsOf(text).map(squeezed))];
  for (const reading of [...readings, ...readings.map((one) => Buffer.from(one).reverse().toString())])
    for (let size = SHORTEST; size <= STRETCH; size += 1)
      for (let at = 0; sizes & (1 << size) && at + size <= reading.length; at += 1) {
        const stretch = reading.slice(at, at + size);
        if (memory.secrets.has(hashOf(stretch))) return { call: memory.seen.get(`secret ${stretch}`) };
      }
  return undefined;
}

/** What a file can be known for: that it holds a secret, or names a place that only outside text has named. */
export type Mark = 'secret' | 'address';

/** Files are marked by their names alone, so that no other spelling of a path escapes. */
export function markFile(memory: Memory, path: string, mark: Mark): void {
  memory.secrets.add(hashOf(`${mark} ${basename(path)}`));
}

export function hasMark(memory: Memory, path: string, mark: Mark): boolean {
  const name = basename(path);
  return (mark === 'secret' && SECRET_FILE.test(name)) || memory.secrets.has(hashOf(`${mark} ${name}`));
}
