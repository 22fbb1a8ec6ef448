import { expect, test } from 'bun:test';
import { until } from '../fixtures/http.ts';
import { REVISIONS, serverOf } from '../fixtures/servers.ts';
import { tool } from '../index.ts';
import { accept, connect } from '../testing/index.ts';

const slow = tool('slow').timeout('200ms');
const outcomes = async (client) => (await client.audit()).map(({ outcome }) => outcome);

test('a read that never ends is answered, and its signal aborts', async () => {
  const signals = [];
  const hanging = slow.readOnly().run((_args, { signal }) => new Promise(() => signals.push(signal)));
  await using client = await connect(serverOf(hanging));
  expect(await client.call('slow')).toMatchObject({ isError: true, outcome: { status: 'timeout' } });
  expect(signals[0].aborted).toBe(true);
});

test.each([
  ['additive', []],
  ['destructive', [accept({ confirm: true })]],
])(
  'an %s change that runs on has an unknown outcome, and the trail gets the true one',
  async (effect, answers) => {
    const release = Promise.withResolvers();
    await using client = await connect(
      serverOf(
        slow
          .timeout('1s')
          [effect]()
          .run(() => release.promise),
      ),
      { answers },
    );
    expect((await client.call('slow')).outcome.status).toBe('outcome_unknown');
    expect(await outcomes(client)).toEqual(['started']);
    release.resolve('Done after all.');
    await until(async () => (await outcomes(client)).length === 2);
    expect(await outcomes(client)).toEqual(['started', 'succeeded']);
  },
);

test('a change whose planning was too slow never starts', async () => {
  const release = Promise.withResolvers();
  const waived = slow
    .destructive()
    .plan(() => release.promise)
    .confirm(() => ({ waive: 'Fine.' }))
    .apply(() => 'Ran.');
  await using client = await connect(serverOf(waived));
  expect((await client.call('slow')).text).toStartWith('Nothing changed.');
  release.resolve(1);
  await until(async () => (await outcomes(client)).length > 0);
  expect(await outcomes(client)).toEqual(['refused']);
});

test.each(REVISIONS)(
  'on %s, the time that a person takes over a form or a link does not count',
  async (revision) => {
    let isVisited = false;
    const asking = slow
      .readOnly()
      .asks(2)
      .run(async (_args, { ask }) => {
        await ask.text('Who?');
        return (await ask.url('Sign in', 'https://example.com', { completed: () => isVisited })).action;
      });
    const visit = () => {
      void Bun.sleep(500).then(() => {
        isVisited = true;
      });
      return accept();
    };
    const answers = [() => Bun.sleep(300).then(() => accept({ answer: 'Me' })), visit];
    await using client = await connect(serverOf(asking), { revision, answers });
    expect((await client.call('slow')).text).toBe('accept');
  },
);
