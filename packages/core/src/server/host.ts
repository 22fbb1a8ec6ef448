import type { AuditNote, Host } from '../define/host.ts';
import { checkKeys, type Keys } from '../define/keys.ts';
import type { Settlement } from '../define/steps.ts';
import type { UndoClosure } from '../define/undo.ts';
import { messageOf } from '../errors.ts';
import { currentSession } from '../gate/sessions.ts';
import { outdate } from '../plans/binding.ts';
import type { PlanEvents } from '../plans/events.ts';
import { Grants } from '../plans/grants.ts';
import { storedPlan } from '../plans/items.ts';
import { hasEnded } from '../plans/lifecycle.ts';
import { unknownPlan } from '../plans/messages.ts';
import type { PlanServices } from '../plans/services.ts';
import { settleHandedOver } from '../plans/settle.ts';
import { accountName } from '../process/account.ts';
import type { Registry, Scope } from '../registry/registry.ts';
import { storeVariable } from '../store/address.ts';
import { forServer } from '../store/transactions.ts';
import { closeUndo } from '../undo/keep.ts';
import type { Settings } from './settings.ts';

const NOTE_KEYS: Keys<AuditNote> = {
  tool: true,
  outcome: true,
  summary: true,
  reason: true,
  args: true,
  user: true,
};
const CLOSURE_KEYS: Keys<UndoClosure> = { outcome: true, summary: true, user: true };
const SETTLEMENT_KEYS: Keys<Settlement> = { outcome: true, summary: true, value: true };

/** What a server shares with those that are mounted in it. */
export interface Shared {
  readonly settings: Settings;
  readonly stateHome: string;
  readonly services: PlanServices;
  readonly events: PlanEvents;
  readonly registry: Registry;
  readonly cleanUps: (() => unknown)[];
}

/** Ends the plans and grants of a tool that has just changed or gone, so that nobody approves what cannot run. */
function outdatePlans({ services, cleanUps }: Shared, { prefix, options }: Scope, name: string): void {
  if (!services.store.exists) return;
  const now = Date.now();
  const ending = services.plans
    .unexpired(
      ['waiting', 'approved'],
      (sql) => sql`tool = ${prefix + name} AND options = ${options} AND created_at < ${now}`,
    )
    .then((plans) => Promise.all(plans.map(({ id }) => outdate(services, id))))
    .then(() =>
      new Grants(services).end(
        (sql) => sql`tool = ${prefix + name} AND options = ${options} AND created_at < ${now}`,
        'Its tool has changed or gone.',
      ),
    )
    .catch((error: unknown) =>
      console.error(`The plans or grants of ${name} are still listed: ${messageOf(error)}`),
    )
    .finally(() => {
      if (cleanUps.includes(finish)) cleanUps.splice(cleanUps.indexOf(finish), 1);
    });
  const finish = (): Promise<unknown> => ending;
  cleanUps.push(finish);
}

/** The `host` of a server, or of one whose tools are mounted under `prefix`. */
export function createHost(shared: Shared, prefix: string, scope: () => Scope): Host {
  const { settings, services, registry } = shared;
  const { store, plans, audit } = services;
  return {
    commandLine: prefix ? `${services.name} mounted ${prefix.slice(0, -1)}` : services.name,
    stateDir: store.dir,
    transport: services.transport,
    authenticated: settings.authenticated ?? false,
    unattended: services.operator.unattended,
    sharedStore: store.isShared,
    stateEnvironment: {
      XDG_STATE_HOME: shared.stateHome,
      ...(settings.store && { [storeVariable(services.name)]: settings.store }),
    },
    store: () => store.open().then(forServer),
    async planItems(id, user, offset, limit) {
      const plan = await plans.find(id);
      const isKept =
        plan &&
        (hasEnded(plan.status)
          ? !plan.archived && plan.status !== 'expired'
          : plan.status === 'running' || plan.expiresAt > Date.now());
      if (!isKept || plan.owner !== user.name || !registry.isUnder(prefix, plan.tool)) throw unknownPlan(id);
      return {
        tool: plan.tool.slice(prefix.length),
        total: plan.count,
        items: await storedPlan(store, plan).items(offset, limit),
      };
    },
    async settlePlan(id, settlement) {
      checkKeys(settlement, SETTLEMENT_KEYS, 'host.settlePlan');
      return settleHandedOver(services, id, settlement);
    },
    async closeUndo(line, closure) {
      checkKeys(closure, CLOSURE_KEYS, 'host.closeUndo');
      return closeUndo(services, line, closure, {
        user: closure.user?.name ?? accountName(),
        tool: `${prefix}undo`,
      });
    },
    on(name, listener) {
      checkKeys({ [name]: true }, { plan: true }, 'host.on');
      return shared.events.on((event) => registry.isUnder(prefix, event.tool) && listener(event));
    },
    tools: {
      add: (tool) => registry.addTool(scope(), tool),
      replace(tool) {
        registry.replaceTool(scope(), tool);
        outdatePlans(shared, scope(), tool.name);
      },
      remove(name) {
        const removed = registry.removeTool(scope(), name);
        if (removed) outdatePlans(shared, scope(), name);
        return removed;
      },
    },
    gated: async (call, handler) =>
      (await import('./outside-call.ts')).gateOutsideCall(services, scope(), call, handler),
    async audit(note) {
      checkKeys(note, NOTE_KEYS, 'host.audit');
      const user = note.user?.name ?? accountName();
      return audit.write({
        ...note,
        user,
        tool: prefix + note.tool,
        session: currentSession(services, user),
      });
    },
    async *trail(since) {
      if (!store.exists) return;
      for await (const { tool, outcome, via, note } of audit.read({ since }))
        if (tool.startsWith(prefix)) yield { tool: tool.slice(prefix.length), outcome, via, note };
    },
    maskAudit: (mask) => audit.masks.add(mask),
    maskSecret: (secret) => audit.masks.secrets.add(secret),
    secrets: audit.masks.secrets,
    firstClient: settings.firstClient ?? Promise.resolve(undefined),
    caughtUp: settings.caughtUp ?? (() => undefined),
    notify(notification) {
      for (const listener of registry.notified) listener(notification);
    },
    listChanged: (list) => registry.announce({ list }),
    resourceChanged: (uri) => registry.announce({ uri }),
    onClose: (cleanUp) => void shared.cleanUps.push(cleanUp),
  };
}
