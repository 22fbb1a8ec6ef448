import { Sealer } from '../ask/seal.ts';
import { toRow } from '../audit/line.ts';
import { AuditTrail } from '../audit/trail.ts';
import type { Host } from '../define/host.ts';
import type { ServerDefinition } from '../define/server.ts';
import { messageOf } from '../errors.ts';
import { inboxAddress } from '../inbox/address.ts';
import { Approvers } from '../inbox/approvers.ts';
import { Approvals } from '../plans/approvals.ts';
import { PlanEvents } from '../plans/events.ts';
import { Plans } from '../plans/repository.ts';
import type { PlanServices } from '../plans/services.ts';
import { whyNotApprover } from '../plans/terms.ts';
import { Upkeep } from '../plans/upkeep.ts';
import { accountName } from '../process/account.ts';
import { Registry, type Scope } from '../registry/registry.ts';
import type { Values } from '../schema/fields.ts';
import { defaultStateHome, Store } from '../store/store.ts';
import { createHost, type Shared } from './host.ts';
import { Options } from './options.ts';
import { operatorOf, planTtlOf, type Settings } from './settings.ts';

/** A server's options and stored state: all that its commands need, without its `setup` having run. */
export interface ServerState extends Shared {
  readonly definition: ServerDefinition;
  /** Throws if they are not valid. */
  readonly options: () => Values;
  readonly scope: () => Scope;
  readonly host: Host;
  readonly approvals: Approvals;
  readonly approvers: Approvers;
  readonly sealer: Sealer;
  /** Runs the server's clean-up, then closes the store. */
  close(): Promise<void>;
}

/** What a plan's options are bound to beside themselves. A relative path means something else in another folder. */
export function placeOf({ transport }: PlanServices): string | null {
  // Replicas may each have a working directory of their own.
  return transport === 'http' ? null : process.cwd();
}

function openStore(
  definition: ServerDefinition,
  settings: Settings,
  stateHome: string,
): { store: Store; audit: AuditTrail } {
  const store = new Store(stateHome, definition.name, definition.migrations, settings.store);
  const audit = new AuditTrail(store);
  for (const secret of [...(settings.notify ?? []), settings.notifySecret ?? ''])
    if (secret !== 'desktop') audit.masks.secrets.add(secret.replace(/^slack:/, ''));
  store.hasRemoteCallers = settings.transport === 'http';
  store.reservesSpace = definition.reserveSpace === true;
  store.onReplaced = () => {
    const summary =
      'The store was removed or replaced while this server had it open. What it held before may be lost.';
    console.error(`${summary} It is in ${store.place}.`);
    // It does not wait for a batch, so it comes before the line of whatever work noticed.
    const row = toRow({ user: accountName(), tool: 'store', outcome: 'replaced', summary }, String);
    store
      .batch((execute) => audit.append(execute, [{ row }]), true)
      .catch((error) => console.error(messageOf(error)));
  };
  return { store, audit };
}

/** Prepares a server's state. Nothing touches the disk until it is needed. */
export function openState(definition: ServerDefinition, settings: Settings = {}): ServerState {
  const { name, version } = definition;
  const stateHome = settings.stateHome ?? defaultStateHome();
  const { store, audit } = openStore(definition, settings, stateHome);
  const options = new Options(definition, settings.options ?? {}, audit.masks);
  const plans = new Plans(store, audit);
  const approvers = new Approvers(store, settings.knownCallers);
  const operator = operatorOf(settings);
  const cleanUps: (() => unknown)[] = [];
  let pagesUrl: Promise<string> | undefined = settings.pagesUrl
    ? Promise.resolve(settings.pagesUrl)
    : undefined;

  async function listenForPages(): Promise<string> {
    const listener = (await import('../inbox/listener.ts')).listenForPages({ services, approvers }, 0);
    cleanUps.push(listener.close);
    return listener.url;
  }
  const services: PlanServices = {
    name,
    store,
    plans,
    upkeep: new Upkeep(store, plans, audit),
    audit,
    launch: () => options.launch(!store.isShared),
    operator,
    planTtlMs: planTtlOf(settings),
    transport: settings.transport ?? 'stdio',
    async hasApprover(owner, terms) {
      if (operator.singleSignOn || services.personalInbox()) return true;
      for (const by of await approvers.names()) {
        const callers = await approvers.callersOf(by);
        if (!whyNotApprover(terms, owner, { via: 'browser', by, callers })) return true;
      }
      return false;
    },
    async linkTo(id) {
      const inbox = services.personalInbox();
      if (inbox && (inbox.isRunning || (await approvers.names()).length === 0)) return `${inbox.url}/${id}`;
      pagesUrl ??= listenForPages();
      try {
        return `${await pagesUrl}/${id}`;
      } catch (error) {
        pagesUrl = undefined;
        return void console.error(`The approval page cannot be served: ${messageOf(error)}`);
      }
    },
    answeredVia: settings.answeredVia ?? (() => 'form'),
    launcher: settings.launcher,
    program: store.isShared ? undefined : settings.program,
    personalInbox: () => (store.isShared || settings.pagesUrl ? undefined : inboxAddress(stateHome)),
    traced: (_step, _tool, _plan, work) => work(),
  };
  const events = new PlanEvents(services);
  const shared: Shared = {
    settings,
    stateHome,
    services,
    events,
    registry: new Registry(settings.readOnly ?? false),
    cleanUps,
  };
  let scope: Scope | undefined;
  function rootScope(): Scope {
    scope ??= {
      title: `server ${name}`,
      prefix: '',
      options: options.digest(placeOf(services)),
      version,
      middleware: [],
    };
    return scope;
  }
  async function close(): Promise<void> {
    await events.close();
    for (const cleanUp of cleanUps.splice(0).reverse()) {
      await Promise.try(cleanUp).catch((error: unknown) =>
        console.error(`${name} failed to clean up:`, audit.masks.hideSecrets(Bun.inspect(error))),
      );
    }
    await store.close();
  }
  return {
    ...shared,
    definition,
    options: () => options.values,
    scope: rootScope,
    host: createHost(shared, '', rootScope),
    approvals: new Approvals(services),
    approvers,
    sealer: new Sealer(store),
    close,
  };
}
