import type { Host } from '../define/host.ts';
import type { Approval } from '../define/steps.ts';
import type { ToolDefinition } from '../define/tool-definition.ts';
import type { UndoServices } from '../undo/keep.ts';
import type { Plans } from './repository.ts';
import type { Terms } from './terms.ts';
import type { Upkeep } from './upkeep.ts';

/** How the operator runs the server. */
export interface Operator {
  /** Standing consent: no question is sent. */
  readonly unattended: boolean;
  readonly approveIn: 'client' | 'browser' | 'terminal';
  readonly runOnApproval: boolean;
  /** Whether approvers can sign in through an OpenID Connect issuer. */
  readonly singleSignOn: boolean;
}

/** Runs a step of a destructive tool inside a span, where tracing is on. */
export type Traced = <T>(
  step: 'plan' | 'apply',
  tool: string,
  plan: string | undefined,
  work: () => Promise<T>,
) => Promise<T>;

/** What plans need from the running server. */
export interface PlanServices extends UndoServices {
  readonly name: string;
  readonly plans: Plans;
  readonly upkeep: Upkeep;
  readonly operator: Operator;
  /** How long a plan may wait. */
  readonly planTtlMs: number;
  readonly transport: Host['transport'];
  /** Whether anyone who can sign in to the approval pages may approve the plan of `owner` on these terms. */
  readonly hasApprover: (owner: string, terms: Terms | undefined) => Promise<boolean>;
  /** The link to a plan's page. A server that is not on HTTP opens a listener when first asked. */
  readonly linkTo: (id: string) => Promise<string | undefined>;
  /** What the trail calls an answer to the confirmation form. */
  readonly answeredVia: () => Approval['via'];
  /** How to start this server from a shell, where its name alone will not do. */
  readonly launcher: string | undefined;
  /** The command that starts it, where its store is on this machine. */
  readonly program: readonly string[] | undefined;
  /** The inbox for all of this user's servers, if it has ever run and can show this one's plans. */
  readonly personalInbox: () => { readonly url: string; readonly isRunning: boolean } | undefined;
  traced: Traced;
}

/** A tool on offer, and what its plans are bound to. */
export interface BoundTool {
  readonly tool: ToolDefinition;
  /** A digest of its server's options and working directory. A plan runs only where it was made. */
  readonly options: string;
  /** Its server's version. */
  readonly version: string;
  /** When it took the place of another tool of its name, or 0. */
  readonly since: number;
}

/** Such a tool, with its server's services. */
export interface ServedTool extends BoundTool {
  readonly services: PlanServices;
}
