import { existsSync, rmSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { ToolError } from '@askfirst/core';
import { checkWords, parseFlags, UsageError } from '../flags.ts';
import { print } from '../output.ts';
import { bundle } from './bundle.ts';

function located({ message, position }: BuildMessage): string {
  return position ? `${relative('.', position.file)}:${position.line}: ${message}` : message;
}

/** `askfirst build FILE` */
export async function build(argv: readonly string[]): Promise<number> {
  const { words } = parseFlags(argv, {});
  checkWords(words, 'FILE', 'askfirst build');
  const [file = ''] = words;
  if (!existsSync(file)) throw new UsageError(`There is no file ${file}. Name the one that calls main().`);
  // Only what an earlier build made is removed, since the folder may be another tool's too.
  for (const pattern of existsSync('dist') ? ['part-*.cjs*', 'views/*.html'] : [])
    for (const path of [...new Bun.Glob(pattern).scanSync({ cwd: 'dist', absolute: true })]) rmSync(path);
  await bundle(resolve(file), resolve('dist')).catch((error: unknown) => {
    throw error instanceof AggregateError
      ? new ToolError(`${file} cannot be built.\n${error.errors.map(located).join('\n')}`)
      : error;
  });
  print('Built dist/main.cjs.');
  return 0;
}
