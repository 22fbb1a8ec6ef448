/** What the command line uses to decide on plans. A server that only serves loads none of it. */

export { Approvals } from './approvals.ts';
export { asShown, decideSteps, stepsOf, versionOf } from './batch.ts';
export { fromEach, planIn, waitingIn, writable } from './sources.ts';
export { type Undoable, Undoing } from './undoing.ts';
export { placeOfPlan } from './wording.ts';
