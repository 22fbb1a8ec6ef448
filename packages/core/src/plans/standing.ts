import type { PlanStatus } from './lifecycle.ts';
import type { Plan } from './plan.ts';

/** How a status reads to a person, and whether it is good news. */
export type Standing = readonly [tone: 'wait' | 'good' | 'bad', text: string];

const STANDINGS: Readonly<Record<PlanStatus, Standing>> = {
  draft: ['wait', 'Still being planned'],
  open: ['wait', 'Planned. Nothing has changed, and it has not been put to the approvers.'],
  merged: ['wait', 'Merged into an identical plan'],
  waiting: ['wait', 'Waiting for approval'],
  approved: ['good', 'Approved, and not started yet'],
  running: ['wait', 'Approved, and running'],
  succeeded: ['good', 'Approved, and done'],
  failed: ['bad', 'Approved, but it failed'],
  interrupted: ['bad', 'Approved and started, but nobody can tell how it ended'],
  rejected: ['bad', 'Rejected. It will not run.'],
  declined: ['bad', 'Declined in the client. It will not run.'],
  withdrawn: ['bad', 'Withdrawn. It will not run.'],
  expired: ['bad', 'Expired. It did not run.'],
};

/** Where a plan stands, in words. */
export function standingOf({ status, partial, leftOut }: Plan): Standing {
  if (partial && (status === 'succeeded' || status === 'failed'))
    return [
      'bad',
      status === 'succeeded'
        ? 'Approved, but only partly done'
        : 'Approved, but it failed part of the way through',
    ];
  return status === 'succeeded' && leftOut.length > 0
    ? ['good', 'Approved, and done for the ticked items']
    : STANDINGS[status];
}
