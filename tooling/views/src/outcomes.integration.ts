import { expect, test } from 'bun:test';
import { ToolError, tool } from '@askfirst/core';
import * as z from 'zod';
import { served, TOKENS } from '../../../packages/core/src/fixtures/http.ts';
import { serverOf } from '../../../packages/core/src/fixtures/servers.ts';
import { Approvals } from '../../../packages/core/src/plans/approvals.ts';
import { chats, HOSTILE, HOSTILE_SHOWN, seen } from './fixtures/chat.ts';

const { callerFor } = await chats();
const ADA = { via: 'browser', by: 'ada' };

/** Each refuses one call. */
const locks = [];
const sweep = tool('sweep')
  .destructive()
  .input({ ending: z.string() })
  .plan(async function* () {
    yield ['a.log', 'b.log', 'c.log'].map((label) => ({ label, value: label }));
  })
  .review((_plan, { ending }, ctx) => {
    if (locks.pop()) throw new ToolError('The folder is locked.');
    return ending === 'dry' ? ctx.finish('Would sweep, but not d.log.') : undefined;
  })
  .confirm(() => ({ message: 'Sweep 3 files?', selectable: true }))
  .apply((_plan, { ending }, ctx) => {
    if (ending === 'fails') throw new ToolError(`Cannot remove ${HOSTILE}`);
    if (ending === 'partial') ctx.markPartial();
    return 'Swept.';
  });

/** Alice's view of a call, over HTTP with tokens, on protocol 2026-07-28. */
async function viewOf(ending, looks = {}) {
  const http = await served(serverOf(sweep), { tokens: TOKENS });
  const alice = await http.client({ user: 'alice', views: true, behaviour: 'cannot-ask' });
  const server = { answers: true };
  const call = await callerFor({
    listTools: () => alice.request('tools/list'),
    readResource: (params) => alice.request('resources/read', params),
    callTool: (params) =>
      server.answers ? alice.request('tools/call', params).catch(down) : Promise.resolve(down()),
  });
  const shown = await call('sweep', { ending }, looks);
  await seen(shown.view, 'c.log');
  const { services } = http.state;
  const plan = await services.plans.find(shown.result._meta['askfirst/outcome'].plan);
  return {
    ...shown,
    server,
    plan,
    call: (args) => call('sweep', args, looks),
    services,
    approvals: new Approvals(services),
    run: () => alice.call('sweep', { plan: plan.id }),
    buttons: () => shown.view.getByRole('button').allInnerTexts(),
    async [Symbol.asyncDispose]() {
      await shown.page.close();
      await http[Symbol.asyncDispose]();
    },
  };
}
const down = () => ({ isError: true, content: [{ type: 'text', text: 'Not connected.' }] });

test('a host that passes on only text still gets the plan, and a rejection ends it', async () => {
  await using shown = await viewOf('done', { textOnly: true });
  await seen(shown.view, 'Waiting for approval');
  expect(await shown.view.locator('.warning').count()).toBe(0);
  await shown.approvals.reject(shown.plan, { ...ADA, reason: HOSTILE });
  await seen(shown.view, `Rejected by ada: ${HOSTILE_SHOWN}`);
  expect(await shown.buttons()).not.toContain('Withdraw');
});

test.each([
  ['fails', [], 'Approved, but it failed', `Cannot remove ${HOSTILE_SHOWN}`],
  ['partial', [], 'Approved, but only partly done', 'Only part of the change was made.'],
  ['done', [1], 'Approved, and done for the ticked items', 'Left out: b.log'],
])('a run that is %s, less %p, says so', async (ending, leftOut, standing, detail) => {
  await using shown = await viewOf(ending);
  await shown.approvals.approve(shown.plan, ADA, leftOut);
  await shown.run();
  await seen(shown.view, standing);
  await seen(shown.view, detail);
});

test.each(['dry', 'done'])(
  'a plan (%s) whose time is up cannot be withdrawn or run, and says so',
  async (ending) => {
    await using shown = await viewOf(ending);
    await shown.services.plans.annotate(shown.plan.id, shown.plan.status, { expires_at: Date.now() });
    await seen(shown.view, 'Expired. It did not run.');
    expect(await shown.buttons()).not.toContain('Withdraw');
    expect(await shown.view.locator('body').innerText()).not.toContain('ask the agent');
  },
);

test('a view says when its server is away, and when its plan has gone', async () => {
  await using shown = await viewOf('dry');
  shown.server.answers = false;
  await seen(shown.view.getByRole('alert'), 'may be out of date');
  shown.server.answers = true;
  await shown.view.getByRole('alert').waitFor({ state: 'detached' });
  await (await shown.services.store.open())`DELETE FROM askfirst_plans`;
  await seen(shown.view.getByRole('alert'), 'not stored any more');
  await seen(shown.view, 'Would sweep, but not d.log.');
  expect(await shown.buttons()).toEqual([]);
});

test('a refused call says why, and does not advise running it', async () => {
  await using dry = await viewOf('dry', { textOnly: true });
  for (const [plan, text] of [
    [dry.plan.id, 'This call was refused: The folder is locked.'],
    [undefined, 'The folder is locked.'],
  ]) {
    locks.push(true);
    const { view, page } = await dry.call({ ending: 'dry', plan });
    await seen(view, text);
    expect(await view.locator('body').innerText()).not.toContain('ask the agent');
    await page.close();
  }
});

test("a view keeps within the host's greatest height, and the keyboard reaches its end", async () => {
  await using shown = await viewOf('done', { containerDimensions: { width: 720, maxHeight: 200 } });
  const { page, view } = shown;
  await page.waitForFunction("document.querySelector('iframe').offsetHeight === 200");
  await view.getByRole('button', { name: 'Withdraw' }).press('Enter');
  await seen(view.locator(':focus'), 'Withdrawn. It will not run.');
  expect(await page.evaluate('bridge.teardownResource({})')).toEqual({});
});
