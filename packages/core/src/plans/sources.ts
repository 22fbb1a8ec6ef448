import { messageOf, ToolError } from '../errors.ts';
import type { Plan } from './plan.ts';
import type { PlanServices } from './services.ts';

/** A server's plans and trail, as the pages and the commands work on them. */
export interface PlanSource {
  readonly services: PlanServices;
  /** Why nothing in it can be decided from here. */
  readonly frozen?: string | undefined;
}

/** Some servers, and why any others cannot be read. */
export interface Sources {
  readonly sources: readonly PlanSource[];
  readonly problems: readonly string[];
}

export interface Sourced {
  readonly source: PlanSource;
  readonly plan: Plan;
}

export function writable({ services, frozen }: PlanSource): PlanServices {
  if (frozen) throw new ToolError(frozen);
  return services;
}

/** Asks every source. Among several, one that fails is named, and does not hide the others. */
export async function fromEach<T>(
  { sources, problems }: Sources,
  ask: (source: PlanSource) => Promise<readonly T[]>,
): Promise<{ found: T[]; problems: string[] }> {
  const failures = [...problems];
  const lists = await Promise.all(
    sources.map((source) =>
      ask(source).catch((error: unknown) => {
        if (sources.length === 1 && problems.length === 0) throw error;
        failures.push(`${source.services.name} cannot be read. ${messageOf(error)}`);
        return [];
      }),
    ),
  );
  return { found: lists.flat(), problems: failures };
}

/** The plans that wait, oldest first. */
export async function waitingIn(all: Sources): Promise<{ found: Sourced[]; problems: string[] }> {
  const { found, problems } = await fromEach(all, async (source) => {
    await source.services.upkeep.sweep();
    return (await source.services.plans.unexpired(['waiting'])).map((plan) => ({ source, plan }));
  });
  return { found: found.sort((a, b) => a.plan.createdAt - b.plan.createdAt), problems };
}

/** A plan as it stands now, in whichever source has it. */
export async function planIn(all: Sources, id: string): Promise<Sourced | undefined> {
  const { found, problems } = await fromEach(all, async (source) => {
    const plan = await source.services.upkeep.current(id);
    return plan ? [{ source, plan }] : [];
  });
  if (!found[0] && problems.length > 0)
    throw new ToolError(`No server that can be read has this plan.\n${problems.join('\n')}`);
  return found[0];
}
