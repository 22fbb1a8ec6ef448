/** What `@askfirst/cli` needs to run a server. It is released in step with that package and is no public API. */

export type { AuditEntry } from './audit/line.ts';
export type { TrailFilter } from './audit/query.ts';
export { FLAG_ONLY, SECRET, TRAILING } from './define/options.ts';
export { OUTCOME_KEY } from './define/result.ts';
export { DefinitionError, messageOf } from './errors.ts';
export { confirmationForm } from './gate/confirmation.ts';
export { addressFile, INBOX_NAME, inboxAddress } from './inbox/address.ts';
export { CODE_MS, passphraseProblem } from './inbox/approvers.ts';
export { itemsAt, whatGoes } from './inbox/ticks.ts';
export type { Step } from './plans/batch.ts';
export { type Grant, Grants, rememberChoices } from './plans/grants.ts';
export { repeatedRejection } from './plans/history.ts';
export { afterApproval, effectOfApproval, timeLeft } from './plans/messages.ts';
export type { Plan } from './plans/plan.ts';
export { type Origin, originOf, type PlanSource, type Sourced, type Sources } from './plans/sources.ts';
export { needsBrowser } from './plans/terms.ts';
export { pruneRecords } from './plans/upkeep.ts';
export { accountName } from './process/account.ts';
export { processName } from './process/identity.ts';
export { Fields, type Values } from './schema/fields.ts';
export {
  describeType,
  type JsonSchema,
  type ObjectSchema,
  type Shape,
  typesOf,
} from './schema/json-schema.ts';
export type { ListenOptions } from './server/listen.ts';
export { isSecret, optionFields } from './server/options.ts';
export type { Settings } from './server/settings.ts';
export { type RunningServer, start } from './server/start.ts';
export { openState, type ServerState } from './server/state.ts';
export { serveStdio } from './server/stdio.ts';
export { publicAddress } from './store/address.ts';
export { defaultStateHome } from './store/store.ts';
export { isRecord } from './text/json.ts';
export { serveLinked } from './transport/connection.ts';
export type { StaticToken } from './transport/http/options.ts';
export { claimStdout } from './transport/stdout.ts';
export type { KeptChange } from './undo/changes.ts';
export type { UndoResult } from './undo/take-back.ts';

/** Loads reading what can be undone, and undoing it. */
export const loadUndo = (): Promise<typeof import('./server/undoing.ts')> => import('./server/undoing.ts');

/** Loads the HTTP stack, which a stdio server never pays for. */
export const loadHttp = (): Promise<typeof import('./server/listen.ts')> => import('./server/listen.ts');

/** Loads the approval pages. */
export const loadPages = (): Promise<typeof import('./inbox/listener.ts')> => import('./inbox/listener.ts');

/** Loads the finding of a user's servers. */
export const loadLocalServers = (): Promise<typeof import('./server/local-servers.ts')> =>
  import('./server/local-servers.ts');

/** Loads what the commands need to decide on plans and to undo changes, in any number of servers. */
export const loadDeciding = (): Promise<typeof import('./plans/deciding.ts')> =>
  import('./plans/deciding.ts');

/** Loads notifications. */
export const loadNotifier = (): Promise<typeof import('./inbox/notify/notifier.ts')> =>
  import('./inbox/notify/notifier.ts');

/** Loads the check of the audit trail. */
export const loadVerify = (): Promise<typeof import('./audit/verify.ts')> => import('./audit/verify.ts');

/** Loads the pruning of the audit trail. */
export const loadPrune = (): Promise<typeof import('./audit/prune.ts')> => import('./audit/prune.ts');

/** Loads the bundling of views. */
export const loadViewBundler = (): Promise<typeof import('./views/page.ts')> => import('./views/page.ts');
export { foldName } from './text/names.ts';
