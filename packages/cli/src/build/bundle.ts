import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { BuildArtifact } from 'bun';
import { warn } from '../output.ts';
import { bundleLauncher } from '../scaffold/bun-check.ts';
import { filesLeftOut } from './left-out.ts';
import { bundleViews } from './views.ts';

/** The packages whose `browser` exports are known to work in Bun. */
const PORTABLE = /node_modules\/(@modelcontextprotocol\/(server|client)|pkce-challenge)\//;

const CORE = /\/(@askfirst|packages)\/core\/src\/transport\/stdio-transport\.[jt]s$/;

async function modulesOf(entry: string, conditions: string[]): Promise<Set<string>> {
  const { metafile } = await Bun.build({ entrypoints: [entry], target: 'bun', conditions, metafile: true });
  return new Set(Object.keys(metafile?.inputs ?? {}));
}

/**
 * The SDK loads Ajv at start, whatever validator it is given, unless the `browser` export condition is set.
 * That condition also takes the process's streams from the SDK, which only core can do without, and it could
 * swap any other package for a stub. So it is set only where it changes nothing else.
 */
export async function conditionsFor(entry: string): Promise<string[]> {
  const [usual, lean] = await Promise.all([modulesOf(entry, []), modulesOf(entry, ['browser'])]);
  const usesCore = usual.values().some((path) => CORE.test(resolve(path)));
  const isSafe = usual
    .symmetricDifference(lean)
    .values()
    .every((path) => PORTABLE.test(path));
  return usesCore && isSafe ? ['browser'] : [];
}

/** Errors are reported under the name of their class. */
const MINIFY = { whitespace: true, syntax: true, identifiers: true, keepNames: true };

/** Compiles chunks to bytecode. Bun splits only ES modules and has bytecode only for CommonJS, hence two steps. */
async function compile(chunks: readonly BuildArtifact[], folder: string): Promise<void> {
  const sources = await Promise.all(
    chunks.map(
      async (chunk) =>
        [join(folder, basename(chunk.path).replace(/cjs$/, 'mjs')), await chunk.text()] as const,
    ),
  );
  await Bun.build({
    entrypoints: sources.map(([path]) => path),
    files: Object.fromEntries(sources),
    external: ['*.cjs'],
    define: { 'import.meta.require': 'require' },
    root: folder,
    outdir: folder,
    naming: '[name].cjs',
    target: 'bun',
    format: 'cjs',
    bytecode: true,
    minify: MINIFY,
  });
}

/**
 * Bundles a server and all that it imports into `folder`, with its views, and gives the path of `main.cjs`, which
 * starts it. What the server imports lazily is in files of its own, and costs no memory until it is used.
 * Bytecode needs CommonJS, so nothing can have a top-level await.
 */
export async function bundle(entry: string, folder: string): Promise<string> {
  const { outputs, metafile } = await Bun.build({
    entrypoints: [entry],
    naming: { entry: 'server.cjs', chunk: 'part-[hash].cjs', asset: '[dir]/[name].[ext]' },
    metafile: true,
    target: 'bun',
    splitting: true,
    conditions: await conditionsFor(entry),
    minify: MINIFY,
    define: {
      'process.env.ASKFIRST_BUNDLE': '"true"',
      // Otherwise the build machine's paths are baked in. `entryPoint()` finds the bundle itself.
      'import.meta.url': '"file:///bundled/src/main.ts"',
    },
  });
  const modules = Object.keys(metafile?.inputs ?? {});
  const { assets = [], chunks = [] } = Object.groupBy(outputs, ({ kind }) =>
    kind === 'asset' ? 'assets' : 'chunks',
  );
  const warning = filesLeftOut(modules, assets);
  if (warning) warn(warning);
  mkdirSync(folder, { recursive: true });
  await compile(chunks, folder).catch(async (error: unknown) => {
    // This error points into minified code. A build from the sources meets the same fault, and names its file.
    await Bun.build({ entrypoints: [entry], target: 'bun', format: 'cjs' });
    throw error;
  });
  await bundleViews(modules, folder);
  const main = join(folder, 'main.cjs');
  writeFileSync(main, bundleLauncher(), { mode: 0o755 });
  return main;
}
