/**
 * Something that happened to a plan. It comes after its transaction, with its text masked as the audit trail's is.
 * A listener that throws is logged, and harms nothing.
 */
export interface PlanEvent {
  /** A plan is `declined` in its client's form, and `withdrawn` by its own caller. */
  readonly type:
    | 'waiting'
    | 'approved'
    | 'rejected'
    | 'declined'
    | 'withdrawn'
    | 'expired'
    | 'started'
    | 'finished';
  /** The plan's id. */
  readonly id: string;
  /** The link to its page, if anyone can sign in there. */
  readonly url: string | undefined;
  readonly tool: string;
  readonly question: string;
  /** Who made the call. */
  readonly user: string;
  /** Who approved or rejected it. */
  readonly approver: string | undefined;
  /** How a plan that has `finished` ended. */
  readonly outcome: 'succeeded' | 'partial' | 'failed' | 'interrupted' | undefined;
  /** ISO 8601, in UTC. */
  readonly time: string;
}
