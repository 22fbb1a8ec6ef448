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

/** Where a plan, a line or a session comes from. */
export interface Origin {
  readonly server: string;
  readonly project: string | undefined;
}

export async function originOf({ services }: PlanSource, session: string | undefined): Promise<Origin> {
  return { server: services.name, project: (await services.audit.sessions.find(session))?.project };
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

/** Finds a thing in whichever source has it. It is not said to be missing while a source cannot be read. */
export async function firstIn<T>(
  all: Sources,
  thing: string,
  find: (source: PlanSource) => Promise<T | undefined>,
): Promise<T | undefined> {
  const { found, problems } = await fromEach(all, async (source) => [await find(source)]);
  const first = found.find((one) => one !== undefined);
  if (!first && problems.length > 0)
    throw new ToolError(`No server that can be read has this ${thing}.\n${problems.join('\n')}`);
  return first;
}

/** A plan as it stands now, in whichever source has it. */
export function planIn(all: Sources, id: string): Promise<Sourced | undefined> {
  return firstIn(all, 'plan', async (source) => {
    const plan = await source.services.upkeep.current(id);
    return plan && { source, plan };
  });
}
