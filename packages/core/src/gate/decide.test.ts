import { expect, test } from 'bun:test';
import { decide } from './decide.ts';

const message = 'Delete?';
const approved = (via, by, terms = {}, more = {}) => ({
  approval: { via, by, reason: undefined, ...more },
  terms: { message, ...terms },
});
const token = { authenticated: true };

test.each([
  ['a new plan gets the form', {}, {}, {}, {}, 'form'],
  ['a waiver runs', {}, { waive: 'scratch' }, {}, {}, 'run'],
  [
    'a waiver does not cover an unanswered review',
    {},
    { waive: 'scratch' },
    { unreviewed: true },
    {},
    'form',
  ],
  ['standing consent needs a reason', {}, {}, {}, { unattended: true }, 'refuse'],
  ['standing consent with a reason runs', {}, {}, { reason: 'ci' }, { unattended: true }, 'run'],
  ['terms can opt out of it', {}, { unattended: false }, { reason: 'ci' }, { unattended: true }, 'wait'],
  ['so does an unanswered review', {}, {}, { reason: 'ci', unreviewed: true }, { unattended: true }, 'wait'],
  ['the browser gets a link', {}, {}, {}, { approveIn: 'browser' }, 'link'],
  ['the terminal gets no form', {}, {}, {}, { approveIn: 'terminal' }, 'wait'],
  ['a second person needs authentication', {}, { secondPerson: true }, {}, {}, 'refuse'],
  [
    'a second person is waited for',
    {},
    { secondPerson: true },
    { ...token, reason: 'ci' },
    { unattended: true },
    'wait',
  ],
  ['a group needs sign-in', {}, { approverGroup: 'dba' }, token, {}, 'refuse'],
  [
    'a group is waited for',
    {},
    { approverGroup: 'dba' },
    { ...token, reason: 'ci' },
    { singleSignOn: true, unattended: true },
    'wait',
  ],
  ['an approval runs', approved('terminal', 'root'), {}, {}, {}, 'run'],
  ['not on another question', approved('terminal', 'root'), { message: 'Wipe?' }, {}, {}, 'wait'],
  [
    'not on other facts',
    approved('terminal', 'root', { facts: { Folder: '/a' } }),
    { facts: { Folder: '/b' } },
    {},
    {},
    'wait',
  ],
  ['not on a new warning', approved('terminal', 'root'), { warnings: ['No backup'] }, {}, {}, 'wait'],
  [
    'not without a reason that is now needed',
    approved('terminal', 'root'),
    { needsReason: true },
    {},
    {},
    'wait',
  ],
  [
    "not a terminal's, on a server that wants the browser",
    approved('terminal', 'root'),
    {},
    {},
    { approveIn: 'browser' },
    'wait',
  ],
  [
    "not the caller's own, for a second person",
    approved('browser', 'ALICE'),
    { secondPerson: true },
    token,
    {},
    'wait',
  ],
  [
    "not a passphrase's, for a group",
    approved('browser', 'bob'),
    { approverGroup: 'dba' },
    token,
    { singleSignOn: true },
    'wait',
  ],
  [
    "a member's",
    approved('browser', 'bob', {}, { groups: ['dba'] }),
    { approverGroup: 'dba' },
    token,
    { singleSignOn: true },
    'run',
  ],
  [
    'not of some items, if the tool now takes all or none',
    { ...approved('browser', 'bob'), leftOut: [0] },
    {},
    {},
    {},
    'wait',
  ],
])('%s', (_name, plan, worded, call, operator, action) => {
  const stored = { owner: 'alice', leftOut: [], ...plan };
  const decision = decide(stored, { message, ...worded }, call, {
    approveIn: 'client',
    ...operator,
  });
  expect(decision.action).toBe(action);
});

test.each([
  [{}, {}, {}, undefined],
  [{}, {}, { runOnApproval: true }, 'flag'],
  [{}, { followsTasks: true }, {}, 'task'],
  [{ terms: { message, starts: 'task' } }, {}, {}, 'task'],
  [approved('terminal', 'root'), { followsTasks: true }, { runOnApproval: true }, undefined],
])('whether approval starts a plan: %j %j %j', (plan, call, operator, starts) => {
  const { terms } = decide({ owner: 'alice', leftOut: [], ...plan }, { message }, call, {
    approveIn: 'client',
    ...operator,
  });
  expect(terms.starts).toBe(starts);
});
