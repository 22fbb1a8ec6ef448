export { choices } from './define/choices.ts';
export type {
  Annotations,
  ContentBlock,
  Icon,
  Reply,
  ResourceContent,
  ToolResult,
} from './define/content.ts';
export { withContent } from './define/content.ts';
export type {
  Answer,
  BaseContext,
  Borrowed,
  Choices,
  ClientChannel,
  Context,
  RequestInfo,
  SampleMessage,
  User,
} from './define/context.ts';
export type { PlanEvent } from './define/events.ts';
export type {
  Action,
  EarlierPlan,
  Gate,
  GateContext,
  OutsideCall,
  Permit,
  RunContext,
} from './define/gate.ts';
export type { GrantScope, Remember } from './define/grants.ts';
export type { Host, Migration, TrailLine } from './define/host.ts';
export type { Call, Middleware, Outcome } from './define/middleware.ts';
export { flagOnly, secret, trailing } from './define/options.ts';
export { type Prompt, type PromptBuilder, prompt } from './define/prompt.ts';
export type { Relay } from './define/relay.ts';
export { type Resource, type ResourceBuilder, resource } from './define/resource.ts';
export { type Command, defineServer, mount, type Offer, type ServerDefinition } from './define/server.ts';
export type {
  ApplyContext,
  Approval,
  Confirmation,
  ConfirmContext,
  Finished,
  PlanContext,
  PlanItem,
  ReviewContext,
  Settlement,
  StoredPlan,
} from './define/steps.ts';
export { tool } from './define/tool.ts';
export type { ToolBuilder } from './define/tool-builder.ts';
export type { Tool } from './define/tool-definition.ts';
export type { Keeping, UndoContext } from './define/undo.ts';
export { ToolError } from './errors.ts';
export { accountName } from './process/account.ts';
export { childEnvironment, entryPoint } from './process/children.ts';
export { expandHome } from './process/home.ts';
export { hasDied, identifyProcess, type ProcessId, processState } from './process/identity.ts';
export { printable, printableLines, shorten } from './text/printable.ts';
export { formatBytes, formatCount, parseDuration } from './text/quantities.ts';
export { Secrets } from './text/secrets.ts';
export { expandUri } from './uri/template.ts';
