import { resolve } from 'node:path';
import cli from '../../package.json' with { type: 'json' };
import { checkWords, parseFlags } from '../flags.ts';
import { print } from '../output.ts';
import { checkName, jsonFile, writeServer } from './server.ts';
import { type Framework, framework } from './vendor.ts';

const TSCONFIG = {
  compilerOptions: {
    target: 'ESNext',
    module: 'Preserve',
    moduleResolution: 'bundler',
    types: ['bun'],
    jsx: 'react-jsx',
    strict: true,
    allowImportingTsExtensions: true,
    resolveJsonModule: true,
    skipLibCheck: true,
    noEmit: true,
  },
  include: ['src'],
};

const README = `## Develop

| Command | Does |
|---|---|
| \`bun run dev\` | Serves stdio, and restarts when the source changes. Give this command to a client |
| \`bun run test\`, \`bun run typecheck\` | Check it |
| \`bun run build\` | Bundles it into \`dist/\`, with no dependencies left to install |
| \`bun run publish\` | Tests, builds and publishes it |
`;

const ABOUT_VENDOR = `
\`vendor/\` holds the framework, so commit it. Running a newer \`askfirst add\` here upgrades it.
`;

function manifestOf(name: string, { dependencies }: Framework): Record<string, unknown> {
  return {
    version: '0.1.0',
    bin: { [name]: './dist/main.cjs' },
    files: ['dist'],
    engines: cli.engines,
    scripts: {
      dev: 'askfirst dev src/main.ts',
      test: 'bun test',
      typecheck: 'tsc',
      build: 'askfirst build src/main.ts',
      prepack: 'bun run build',
      // Package managers also run a script of this name after every publish. That must not start another.
      publish: 'test "$npm_command" != run-script || bun run release',
      release: 'bun run test && bun run build && bun publish --ignore-scripts',
    },
    // The bundle holds them all.
    devDependencies: {
      ...dependencies,
      '@types/bun': '^1.4.5',
      typescript: '^7.1.2',
      zod: cli.dependencies.zod,
    },
  };
}

/** `askfirst new NAME` */
export async function newProject(argv: readonly string[]): Promise<number> {
  const { words } = parseFlags(argv, {});
  checkWords(words, 'NAME', 'askfirst new');
  const [packageName = ''] = words;
  const name = packageName.replace(/^@[a-z\d][a-z\d._-]*\//, '');
  checkName(name);
  const used = await framework();
  writeServer(resolve(name), name, {
    manifest: { name: packageName, ...manifestOf(name, used) },
    readme: README + (Object.keys(used.files).length > 0 ? ABOUT_VENDOR : ''),
    files: {
      'tsconfig.json': jsonFile(TSCONFIG),
      '.gitignore': 'node_modules/\ndist/\n/*.tgz\n',
      ...used.files,
    },
  });
  print(`Made ${name}/. Next:\n  cd ${name}\n  bun install\n  bun run test\n  bun src/main.ts call greet`);
  return 0;
}
