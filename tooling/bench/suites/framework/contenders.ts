import { basename, join } from 'node:path';
import { bundle } from '@askfirst/build/bundle';
import { checkOutReleased, RELEASES, ROOT } from '@askfirst/compatibility/released';

let released: Promise<string> | undefined;

/** A checkout of the released commit, made once under `folder`. */
export function releasedRoot(folder: string): Promise<string> {
  released ??= checkOutReleased(folder, RELEASES[0]);
  return released;
}

/** The source of one of the benchmark's servers. */
export function sourceOf(name: string, root: string = ROOT): string {
  return join(root, 'tooling/bench/servers', `${name}.ts`);
}

/** Bundles one of the benchmark's servers as ours are bundled, or says why that cannot be done. */
export async function bundleOf(name: string, folder: string): Promise<string | undefined> {
  try {
    return await bundle(sourceOf(name), join(folder, name));
  } catch (error) {
    const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
    console.log(`${name} cannot be bundled: ${(cause as Error).message}`);
    return undefined;
  }
}

/** Every server of a checkout by the name of its folder, and the benchmark's own, built as that checkout builds them. */
export async function builtServers(folder: string, root: string = ROOT): Promise<Record<string, string>> {
  const build = (await import(join(root, 'tooling/build/src/bundle.ts'))) as { bundle: typeof bundle };
  const built: Record<string, string> = {
    'askfirst, bundled': await build.bundle(sourceOf('askfirst', root), join(folder, 'askfirst')),
  };
  // The guard serves nothing without a server behind it, and has a benchmark of its own.
  for (const main of [...new Bun.Glob('servers/*/src/main.ts').scanSync(root)].sort()) {
    const name = basename(join(main, '../..'));
    if (name !== 'guard') built[name] = await build.bundle(join(root, main), join(folder, name));
  }
  return built;
}
