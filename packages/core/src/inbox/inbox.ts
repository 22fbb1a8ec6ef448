import type { PlanServices } from '../plans/services.ts';
import type { Sources } from '../plans/sources.ts';
import type { Decider } from '../plans/terms.ts';
import type { Approvers } from './approvers.ts';
import type { SingleSignOn } from './single-sign-on.ts';

/** Where the pages are mounted, under the site's URL. */
export const PAGES_PATH = '/approvals';

/** What the pages work on. */
export interface Inbox {
  /** Where approvers and their sign-ins are kept. */
  readonly services: PlanServices;
  /** Whose plans the pages show, as of now. The default is those of `services`. */
  readonly sources?: (() => Sources) | undefined;
  readonly approvers: Approvers;
  readonly singleSignOn?: SingleSignOn | undefined;
}

/** An approver who is signed in. */
export interface Visitor {
  readonly name: string;
  /** Only one who signed in through the issuer has these. */
  readonly groups?: readonly string[] | undefined;
  /** The callers that they are, if that is known. */
  readonly callers?: readonly string[] | undefined;
  /** Goes into each form, to show that the form came from these pages. */
  readonly csrf: string;
}

export function deciderFor({ name, groups, callers }: Visitor): Decider {
  return { via: 'browser', by: name, groups, callers };
}

/** What every page knows. */
export interface Frame {
  readonly server: string;
  /** The path of the list of plans, as the browser sees it. */
  readonly base: string;
  readonly visitor: Visitor | undefined;
}
