import { realpathSync } from 'node:fs';
import { basename, resolve } from 'node:path';

/** Commands that fetch a package by its name and run it, with the flags that do not change which. */
const FETCHES =
  /^(?:npx|bunx|pnpx|uvx|bun x|pnpm dlx|yarn dlx|npm exec|pipx run)(?: (?:-y|--yes|-q|--quiet|--silent|--bun|--))* (\S+)/;
const VERSIONED = /^((?:@[\w.-]+\/)?\w[\w.-]*)(?:(?:@|==)[\w^~][\w.+-]*)?$/;
const INSTALLED = /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//;
const ELSEWHERE =
  /(^|[\s/])(docker|docker-compose|podman|nerdctl|finch|container|lima|ssh|kubectl|bwrap|chroot)(\s|$)/;

/** The package that a command runs, where its words or its place on disk prove that. */
export function runsPackage(command: readonly string[], cwd: string): string | undefined {
  const [first = '', second = '', third = ''] = command;
  const program = basename(first);
  const fetched = FETCHES.exec([program, ...command.slice(1)].join(' '))?.[1];
  if (fetched) return VERSIONED.exec(fetched)?.[1];
  if (/^python[\d.]*$/.test(program) && second === '-m') return third.replaceAll('_', '-');
  const file = /^(node|bun)(\.exe)?$/.test(program) ? second : Bun.which(first, { cwd });
  try {
    const real = realpathSync(resolve(cwd, file ?? ''));
    // Python's installers put a script with the package's name in `bin`.
    return INSTALLED.exec(real)?.[1] ?? /\/bin\/(mcp-server-\w+)$/.exec(real)?.[1];
  } catch {
    return undefined;
  }
}

/** Whether a command starts its server in a container or on another machine, where paths mean other files. */
export function isElsewhere(command: readonly string[]): boolean {
  const words = command.map((word, index) => (index > 0 && /^\S*\/\S*$/.test(word) ? '' : word));
  return ELSEWHERE.test(words.join(' ')) || command.some((word) => /\/bin\/(docker|podman|ssh)$/.test(word));
}
