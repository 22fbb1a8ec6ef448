import { afterEach, describe, expect, setSystemTime, test } from 'bun:test';
import { addApprover, PASSPHRASE, TOKENS, visitor } from '../fixtures/http.ts';
import { LOGS, sweeper, waiting } from '../fixtures/sweeper.ts';

afterEach(() => setSystemTime());

describe('a second person', () => {
  async function tries(at, name) {
    const page = visitor(at.url);
    await page.signIn(name);
    return (await page.decide('approve')).text();
  }
  const status = async (at) => (await at.state.services.plans.find(at.plan)).status;

  test('is nobody who is unbound, or bound to the caller', async () => {
    const box = sweeper(LOGS, { secondPerson: true });
    await using at = await waiting(box);
    await addApprover(at.state, 'Ally');
    expect(await tries(at, 'Ally')).toContain('approver bind NAME CALLER');
    await at.state.approvers.bind('ally', ['ally-ci', 'ALICE']);
    expect(await tries(at, 'Ally')).toContain('alice asked for it');
    expect(await status(at)).toBe('waiting');
    await at.state.approvers.bind('ally', ['u-7']);
    await tries(at, 'Ally');
    expect((await at.alice.call('sweep', { plan: at.plan })).text).toContain('Swept.');
  });

  test.each([
    ['static tokens alone', {}, 'approved'],
    ['a list that lacks them', { tokens: [TOKENS[0]] }, 'waiting'],
    ['an issuer as well', { oauth: { issuer: 'http://127.0.0.1:1' } }, 'waiting'],
  ])("an approver with a token's name, under %s, is bound or not", async (_how, options, expected) => {
    await using at = await waiting(sweeper(LOGS, { secondPerson: true }), options);
    await tries(at, 'bob');
    expect(await status(at)).toBe(expected);
  });

  test('a stored approval by someone unbound lapses', async () => {
    const box = sweeper(LOGS, { secondPerson: true });
    await using at = await waiting(box);
    await tries(at, 'bob');
    const sql = await at.state.services.store.open();
    await sql`UPDATE askfirst_plans SET approver_callers = NULL`;
    expect((await at.alice.call('sweep', { plan: at.plan })).outcome.status).toBe('waiting');
    expect(box.applied).toEqual([]);
  });

  test('a plan that only its caller may approve follows the binding, not the name', async () => {
    await using at = await waiting(sweeper(), { approveIn: 'browser' });
    await addApprover(at.state, 'alice');
    await at.state.approvers.bind('alice', ['u-7']);
    await at.state.approvers.bind('bob', ['alice']);
    expect(await tries(at, 'alice')).toContain('Only alice');
    await tries(at, 'bob');
    expect(await status(at)).toBe('approved');
  });
});

describe('while someone guesses', () => {
  async function guess(page, name = 'bob') {
    for (let n = 0; n < 5; n += 1) expect((await page.signIn(name, `guess ${n}`)).status).toBe(403);
    expect((await page.signIn(name)).status).toBe(429);
  }

  test('a browser that has signed in still can, and gives the guesser no tries back', async () => {
    await using at = await waiting(sweeper());
    const [owner, guesser] = [visitor(at.url), visitor(at.url)];
    await owner.signIn('bob');
    await owner.signOut();
    await guess(guesser);
    expect((await owner.signIn('BOB')).status).toBe(303);
    expect((await guesser.signIn('bob')).status).toBe(429);
    await guess(owner);
  });

  test("one approver's pass or code is no use under another's name", async () => {
    await using at = await waiting(sweeper());
    const { approvers } = at.state;
    await addApprover(at.state, 'eve');
    const held = { ...(await approvers.signIn('eve', PASSPHRASE)), code: await approvers.newCode('eve') };
    await guess(visitor(at.url));
    expect(await approvers.signIn('bob', PASSPHRASE, held)).toBe('locked');
  });

  test('a code lets one new browser in, with the passphrase, for a while', async () => {
    await using at = await waiting(sweeper());
    const [code, late] = [await at.state.approvers.newCode('bob'), await at.state.approvers.newCode('bob')];
    await guess(visitor(at.url));
    const owner = visitor(at.url);
    expect((await owner.signIn('bob', 'not the passphrase', { code })).status).toBe(403);
    expect((await owner.signIn('bob', PASSPHRASE, { code: ` ${code.toUpperCase()} ` })).status).toBe(303);
    expect((await visitor(at.url).signIn('bob', PASSPHRASE, { code })).status).toBe(429);
    setSystemTime(Date.now() + 16 * 60_000);
    await guess(visitor(at.url));
    expect((await visitor(at.url).signIn('bob', PASSPHRASE, { code: late })).status).toBe(429);
    expect((await owner.signIn('bob')).status).toBe(303);
  });

  test('a full queue of strangers holds up no known browser', async () => {
    await using at = await waiting(sweeper());
    const { approvers } = at.state;
    const { pass } = await approvers.signIn('bob', PASSPHRASE);
    let checked = 0;
    const flood = Array.from({ length: 16 }, (_, n) =>
      approvers.signIn(`nobody ${n}`, 'guess').then(() => {
        checked += 1;
      }),
    );
    expect(await approvers.signIn('bob', PASSPHRASE)).toBe('busy');
    expect(await approvers.signIn('bob', PASSPHRASE, { pass })).toHaveProperty('secret');
    expect(checked).toBeLessThan(16);
    await Promise.all(flood);
  }, 30_000);
});
