import type { User } from '../define/context.ts';
import type { Host } from '../define/host.ts';
import { ToolError } from '../errors.ts';
import type { NotifySettings } from '../inbox/notify/notifier.ts';
import type { Operator } from '../plans/services.ts';
import type { Values } from '../schema/fields.ts';

const DEFAULT_PLAN_TTL_MS = 30 * 60_000;
const LONGEST_PLAN_TTL_MS = 7 * 24 * 3_600_000;

/** How an operator runs a server, on any transport. */
export interface OperatorSettings extends NotifySettings {
  /** The server's own options, unparsed. */
  readonly options?: Values | undefined;
  /** Offers only the read-only tools. */
  readonly readOnly?: boolean | undefined;
  /** Standing consent: no question is sent, and what would have been confirmed needs a `reason`. */
  readonly unattended?: boolean | undefined;
  /** Lets an approval start its plan, with no further call. */
  readonly runOnApproval?: boolean | undefined;
  /** How long a plan may wait for a decision. The default is 30 minutes, and the limit 7 days. */
  readonly planTtlMs?: number | undefined;
  /** Adds the tools `list_resources` and `read_resource`. */
  readonly resourcesAsTools?: boolean | undefined;
  /** Traces every message to stderr. */
  readonly debug?: boolean | undefined;
  /** Stands in for `XDG_STATE_HOME`. */
  readonly stateHome?: string | undefined;
  /** A PostgreSQL URL. The default is a SQLite file in the state folder. */
  readonly store?: string | undefined;
  /** Where confirmations go: the client's own form, which is the default, the approval page, or a terminal. */
  readonly approveIn?: Operator['approveIn'] | undefined;
  /** How long a 2025 client may take over a question. The default is 10 minutes. */
  readonly askTimeoutMs?: number | undefined;
}

/** Those, and what the transport adds to them. */
export interface Settings extends OperatorSettings {
  readonly transport?: Host['transport'] | undefined;
  /** The capabilities of its one client, where it has only one. */
  readonly firstClient?: Promise<Values | undefined> | undefined;
  readonly caughtUp?: Host['caughtUp'] | undefined;
  /** Where the approval pages are, on a server that is on HTTP. */
  readonly pagesUrl?: string | undefined;
  /** Whether callers prove who they are with a token. */
  readonly authenticated?: boolean | undefined;
  /** Every caller's name, where static tokens are the only way in. */
  readonly knownCallers?: (() => readonly string[]) | undefined;
  /** Whether approvers can sign in through an OpenID Connect issuer. */
  readonly singleSignOn?: boolean | undefined;
  /** Who calls where no token says. The default is the account that runs the server. */
  readonly user?: User | undefined;
  /** What the audit trail calls an answer to the confirmation. The default is `form`. */
  readonly answeredVia?: (() => 'terminal' | 'script') | undefined;
  /** How to start this server from a shell, where its name alone will not do. */
  readonly launcher?: string | undefined;
  /** The same for a program, which `askfirst undo` runs. */
  readonly program?: readonly string[] | undefined;
}

/** The settings that decide what a plan needs. */
export function operatorOf({
  unattended = false,
  approveIn = 'client',
  runOnApproval = false,
  singleSignOn = false,
}: Settings): Operator {
  if (unattended && approveIn !== 'client')
    throw new ToolError(
      `--unattended asks nobody, and --approve-in ${approveIn} asks in a ${approveIn}. Choose one.`,
    );
  return { unattended, approveIn, runOnApproval, singleSignOn };
}

/** How long a plan may wait. */
export function planTtlOf({ planTtlMs = DEFAULT_PLAN_TTL_MS }: Settings): number {
  if (planTtlMs >= 1000 && planTtlMs <= LONGEST_PLAN_TTL_MS) return Math.round(planTtlMs);
  throw new ToolError('--plan-ttl takes a duration from 1s to 7d, such as 30m or 2d.');
}
