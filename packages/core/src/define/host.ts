import type { SQL } from 'bun';
import type { Secrets } from '../text/secrets.ts';
import type { ToolResult } from './content.ts';
import type { User } from './context.ts';
import type { PlanEvent } from './events.ts';
import type { GateContext, OutsideCall } from './gate.ts';
import type { Approval, PlanItem, Settlement } from './steps.ts';
import type { Tool } from './tool-definition.ts';
import type { UndoClosure } from './undo.ts';

/** One step of a schema: SQL that both databases take, or a spelling for each. */
export type Migration = string | { readonly sqlite: string; readonly postgres: string };

/** Something that a server did outside plan, confirm and apply, for the audit trail. */
export interface AuditNote {
  /** The tool or command. */
  readonly tool: string;
  readonly outcome: string;
  readonly summary: string;
  readonly reason?: string | undefined;
  readonly args?: Readonly<Record<string, unknown>> | undefined;
  /** The default is the account that runs the server. */
  readonly user?: User;
}

/** A line of the audit trail, as a server reads it. */
export interface TrailLine {
  readonly tool: string;
  readonly outcome: string;
  readonly via?: Approval['via'] | undefined;
  /** The `note` of the call's `remember`, on the line that starts, declines or rejects its plan. */
  readonly note?: unknown;
}

/** Gives a function that hides secrets in a text. It is asked anew for each line of the audit trail. */
export type AuditMask = () => ((text: string) => string) | Promise<(text: string) => string>;

/** A stretch of a stored plan's items. */
export interface PlanPage {
  readonly tool: string;
  readonly total: number;
  readonly items: PlanItem[];
}

/** Changes a server's tools while it runs. Clients are told, and plans of a tool that has changed do not run. */
export interface ToolList {
  /** Throws if the name is taken. */
  add(tool: Tool): void;
  /** Throws if there is no tool of that name. */
  replace(tool: Tool): void;
  /** False if there was none. */
  remove(name: string): boolean;
}

/** What the runtime gives to a server. */
export interface Host {
  /** The words that come before this server's own commands: its name, or `OUTER mounted PREFIX`. */
  readonly commandLine: string;
  /** The server's own folder. It exists, readable by its owner alone, once `store()` has resolved. */
  readonly stateDir: string;
  /** How calls arrive. On `cli` a person or a script waits for the result, however long it takes. */
  readonly transport: 'stdio' | 'http' | 'cli';
  /** Whether callers prove who they are with a token. */
  readonly authenticated: boolean;
  /** Whether the operator gave standing consent. Never tell a model about it. */
  readonly unattended: boolean;
  /** Whether other machines see the store too. */
  readonly sharedStore: boolean;
  /** Variables that make another process of this server open the same state folder and store. */
  readonly stateEnvironment: Readonly<Record<string, string>>;
  /** The database, opened and migrated on first need. Ask for it again for each piece of work. */
  store(): Promise<SQL>;
  /** Items of a plan that `user` made. An unknown or expired plan is a `ToolError`. */
  planItems(id: string, user: User, offset: number, limit: number): Promise<PlanPage>;
  /** Ends a plan whose work was handed over. False if it has been settled already. */
  settlePlan(id: string, settlement: Settlement): Promise<boolean>;
  /** Records that the change of a line was undone in another way, or no longer can be. False if that is known. */
  closeUndo(line: number, closure: UndoClosure): Promise<boolean>;
  /** Hears what happens to plans from now on, in any process that shares the store. Gives the function that stops. */
  on(event: 'plan', listener: (event: PlanEvent) => unknown): () => void;
  readonly tools: ToolList;
  /**
   * Runs a handler as `.gated()` does, for a call that did not come over MCP. Nobody can be asked, so a plan waits, and
   * the same call runs it once it is approved. A refusal or a waiting plan comes back as an error result.
   */
  gated(call: OutsideCall, handler: (ctx: GateContext) => Promise<ToolResult>): Promise<ToolResult>;
  /** Adds a line to the trail, and gives its number. */
  audit(note: AuditNote): Promise<number>;
  /** The lines of this server's tools since a time in milliseconds, oldest first. */
  trail(since: number): AsyncIterable<TrailLine>;
  /** Masks what this process adds to the trail from now on, and the copies of its plans that others show. */
  maskAudit(mask: AuditMask): void;
  /** Hides a value that is known only now, as the value of a `secret()` option is hidden. */
  maskSecret(secret: string): void;
  /** Every secret that the server knows of, for what it passes on itself: `hide(text)` and `hideIn(value)` mask them. */
  readonly secrets: Secrets;
  /** What the client of a stdio server has declared, as soon as it has. A relay needs that before it can answer. */
  readonly firstClient: Promise<Readonly<Record<string, unknown>> | undefined>;
  /** What a relay waits for before it takes in more, if that client is far behind in reading. */
  caughtUp(): Promise<void> | undefined;
  /** Sends another server's notification to every client that has a lasting connection. */
  notify(notification: { readonly method: string; readonly params?: Record<string, unknown> }): void;
  /** Tells clients that a relay's list has changed, or what an access rule says of a tool. */
  listChanged(list: 'tools' | 'resources' | 'prompts'): void;
  /** Tells the subscribers of a resource that it changed. */
  resourceChanged(uri: string): void;
  /** Registers clean-up for when the server stops. */
  onClose(cleanUp: () => unknown): void;
}
