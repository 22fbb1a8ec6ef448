import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { shorten } from '@askfirst/core';
import type { BuildArtifact } from 'bun';

/** Comments, and the two uses of a module's own place that the build takes care of: views and `entryPoint`. */
const HARMLESS =
  /^[ \t]*(?:\/\/|\/?\*).*|\bentryPoint\(\s*new URL\([^)]*\)|new URL\(\s*['"]\.[^'"]+\.html['"],\s*import\.meta\.url/gm;
const QUOTED = /'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"/g;
const OWN_PLACE = /\bimport\.meta\.(?:dir|dirname|path|filename|url|resolve)\b|\b__(?:dir|file)name\b/;
const READ =
  /(?:\bBun\.file|\b(?:readFile|readdir)(?:Sync)?|\bcreateReadStream|\bnew (?:Database|Worker)|\bopenApiTools)\(\s*/;
const READ_BY_RELATIVE_PATH = new RegExp(
  `${READ.source}(?:(?:path\\.)?(?:join|resolve)\\(\\s*)?['"\`]([^/'"\`$][^'"\`$]*)`,
  'g',
);

/** The numbers of the lines, from 0, on which a module finds a file that only its project has. */
function readingLines(source: string, isDependency: boolean): number[] {
  const code = source.replace(HARMLESS, (found) => found.replace(/[^\n]/g, ' '));
  // Libraries ask for their own place for many reasons, so theirs counts only where they read from it.
  const byPlace = code
    .replace(QUOTED, '')
    .split('\n')
    .flatMap((line, index) => (OWN_PLACE.test(line) && (!isDependency || READ.test(line)) ? [index] : []));
  if (isDependency) return byPlace;
  const byPath = [...code.matchAll(READ_BY_RELATIVE_PATH)]
    .filter(([, path = '']) => !/^\.\/?$/.test(path) && existsSync(path))
    .map(({ index, 0: call }) => code.slice(0, index + call.length).split('\n').length - 1);
  return [...new Set([...byPlace, ...byPath])].sort((a, b) => a - b);
}

/** A warning about the files that these modules read and that their bundle lacks, if there are any. */
export function filesLeftOut(
  modules: readonly string[],
  assets: readonly BuildArtifact[],
): string | undefined {
  const reads = modules
    .filter((path) => /\.[cm]?[jt]sx?$/.test(path))
    .flatMap((path) => {
      const source = readFileSync(path, 'utf8');
      if (!OWN_PLACE.test(source) && !READ.test(source)) return [];
      const lines = source.split('\n');
      return readingLines(source, path.includes('node_modules/')).map(
        (index) => `${path}:${index + 1}: ${shorten(lines[index]?.trim() ?? '', 100)}`,
      );
    });
  const places = [...reads, ...assets.map(({ path }) => `${basename(path)}, which is imported as a path`)];
  if (places.length === 0) return undefined;
  return [
    'Warning: the bundle holds only what is imported as code, text or data. Once installed, it will not find these files:',
    ...places.map((place) => `  ${place}`),
    "Import each file's content instead: import text from './file.sql' with { type: 'text' }. JSON, YAML and TOML need no `with`.",
  ].join('\n');
}
