import { existsSync } from 'node:fs';
import { ToolError } from '../errors.ts';
import type { Runtime } from '../registry/runtime.ts';
import type { Launch } from '../undo/keep.ts';
import { type FindUndo, skipped, takeBack, type Undoer, type UndoResult } from '../undo/take-back.ts';
import { type RunningServer, start } from './start.ts';
import type { ServerState } from './state.ts';

export { changesOfSession, keptChanges } from '../undo/changes.ts';
export { skipped, withoutRunning } from '../undo/take-back.ts';

/** Finds an `.undo()` among the tools of a running server, if its options are those that the change was made with. */
export function undoIn({ registry, services }: Runtime): FindUndo {
  return async (name, { digests }) => {
    const now = services.launch().digests;
    const other = Object.keys(digests).filter((option) => option in now && now[option] !== digests[option]);
    if (other.length > 0)
      throw new ToolError(
        `It was made with another value of the option ${other.join(' and ')}. Give the server the same, and try again.`,
      );
    const entry = registry.tool(name);
    const undo = entry?.tool.draft.undo;
    if (!undo) throw new ToolError(`The server, as it is started now, has no undo for ${name}.`);
    return { undo, tool: `${entry.scope.prefix}undo` };
  };
}

function startAsLaunched(
  { definition, settings }: ServerState,
  { options, cwd }: Launch,
): Promise<RunningServer> {
  if (cwd !== undefined && !existsSync(cwd))
    throw new ToolError(`It was made in the folder ${cwd}, which is gone. Make that folder, and try again.`);
  if (cwd !== undefined) process.chdir(cwd);
  const known = Object.entries(options ?? {}).filter(([name]) => name in (definition.options ?? {}));
  return start(definition, {
    ...settings,
    options: { ...settings.options, ...Object.fromEntries(known) },
    runOnApproval: false,
  });
}

/**
 * Undoes changes, newest first, each with the server set up as it was then, which moves this process to that working
 * directory. It stops at one that does not come back whole, since an older undo may count on it.
 */
export async function* undoChanges(
  state: ServerState,
  lines: readonly number[],
  by: Undoer,
): AsyncGenerator<UndoResult> {
  let current: { launch: Launch; server: RunningServer } | undefined;
  const find: FindUndo = async (tool, launch) => {
    if (!current || !Bun.deepEquals(current.launch, launch)) {
      await current?.server.close();
      current = { launch, server: await startAsLaunched(state, launch) };
      // `setup` may know of secrets that the options do not name.
      const { masks } = current.server.services.audit;
      state.services.audit.masks.add(() => masks.forApprovers());
    }
    return undoIn(current.server)(tool, launch);
  };
  let stoppedAt: number | undefined;
  try {
    for (const line of [...new Set(lines)].sort((a, b) => b - a)) {
      const result: UndoResult =
        stoppedAt === undefined ? await takeBack(state.services, line, by, find) : skipped(line, stoppedAt);
      if (result.outcome !== 'undone') stoppedAt ??= line;
      yield result;
    }
  } finally {
    await current?.server.close();
  }
}
