import { expect, test } from 'bun:test';
import { MASK, reader, site, until, writer, yes } from './fixtures/site.ts';

const crash = { act: 'crash' };

test.each(['a form', 'a terminal'])('an approval from %s holds while the server is down', async (where) => {
  await using here = site();
  const { command, calls, rewrite } = here.scripted('a');
  async function takeDown() {
    rewrite({ dead: true });
    await client.call('look', crash);
    return yes;
  }
  const asking = where === 'a form' ? { answers: [takeDown] } : { behaviour: 'cannot-ask' };
  const client = await here.guard({ a: { command } }, asking);
  if (where === 'a terminal') await client.approve((await client.call('change')).outcome.plan).then(takeDown);
  expect((await client.call('change')).text).toMatch(/Nothing ran.*The approval holds/s);
  rewrite({});
  await until(async () => !(await client.call('look')).isError);
  expect((await client.call('change')).isError).toBe(false);
  expect(calls().filter(({ name }) => name === 'change')).toHaveLength(1);
});

test('an approval that starts its plan does so once the server is back', async () => {
  await using here = site();
  const { command, calls, rewrite } = here.scripted('a');
  const client = await here.guard({ a: { command } }, { behaviour: 'cannot-ask', runOnApproval: true });
  const { plan } = (await client.call('change')).outcome;
  rewrite({ dead: true });
  await client.call('look', crash);
  await client.approve(plan);
  await until(async () => (await client.audit()).some(({ summary }) => summary.includes('is tried again')));
  rewrite({});
  await until(() => calls().some(({ name }) => name === 'change'));
  expect((await client.call('change')).text).toBe('{}');
});

test("a write to a frozen server fails within the server's timeout, and says that nothing ran", async () => {
  await using here = site();
  const { command, rewrite } = here.scripted('a');
  const client = await here.guard({ a: { command, timeout: '1s' } });
  rewrite({ mute: true });
  // Without the timeout, listing the tools would wait for 30 s.
  const { text } = await Promise.race([client.call('change'), Bun.sleep(20_000).then(() => ({}))]);
  expect(text).toContain('Nothing ran. a did not answer in time.');
});

test('only the calls of a read-only tool that a rule asks about are recorded', async () => {
  await using here = site();
  const { command } = here.scripted('a', { tools: [reader('look'), writer('change')] });
  const rules = [{ tools: 'look', when: 'args.n > 9', do: 'confirm' }];
  const client = await here.guard({ a: { command, rules } }, { answers: [yes] });
  await client.call('look', { n: 1 });
  await expect(client.call('look', { n: 1, act: 'error' })).rejects.toMatchObject({ code: -32050 });
  expect(await client.audit()).toEqual([]);
  await client.call('look', { n: 10 });
  expect(await client.audit()).toMatchObject([{ outcome: 'started', via: 'form' }, { outcome: 'succeeded' }]);
});

test("a secret is masked as an object's key, and so is the key in a URL", async () => {
  await using here = site();
  const env = { API_TOKEN: 'tok-1234567890', API_URL: 'https://example.com/v1?api_key=key-0987654321' };
  const client = await here.guard({ a: { command: here.scripted('a').command, env } });
  const result = { content: [], structuredContent: { 'tok-1234567890': 'with key-0987654321' } };
  expect((await client.call('look', { act: 'say', result })).structuredContent).toEqual({
    [MASK]: `with ${MASK}`,
  });
});

test.each([
  ['a result', {}, 'The call did run'],
  ['a result with a long number', { core: '12345678901234567890' }, 'The call did run'],
  ['an error', { isError: true }, 'The outcome is unknown'],
])('%s that is nested too deeply is held back, and the cause is named', async (_, shape, ofWrite) => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  const client = await here.guard({ a: { command, timeout: '3s' } }, { answers: [yes] });
  const args = { act: 'nest', depth: 50_000, ...shape };
  const [read, write] = [await client.call('look', args), await client.call('change', args)];
  for (const result of [read, write])
    expect(result).toMatchObject({ isError: true, text: expect.stringContaining('over 500 levels deep') });
  expect([write.text, calls().length]).toEqual([expect.stringContaining(ofWrite), 2]);
  expect((await client.call('look', { act: 'nest', depth: 499 })).isError).toBe(false);
});
