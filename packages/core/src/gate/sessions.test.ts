import { afterEach, expect, setSystemTime, test } from 'bun:test';
import { Sessions } from '../audit/sessions.ts';
import { sessionOf } from './sessions.ts';

afterEach(() => setSystemTime());
const at = (minutes, services, name = 'ada') => {
  setSystemTime(minutes * 60_000 + 1);
  return sessionOf({
    services: Object.assign(services, { audit: { sessions: new Sessions() } }),
    round: { peer: { user: { name } } },
  });
};

test('a stdio connection is one session, however long it is idle', () => {
  const services = { transport: 'stdio' };
  expect(at(0, services)).toBe(at(600, services));
  expect(at(600, services)).not.toBe(at(600, { transport: 'stdio' }));
});

test("on HTTP a session is one user's, until 30 idle minutes", () => {
  const services = { transport: 'http' };
  const [ada, bob] = [at(0, services), at(1, services, 'bob')];
  expect(bob).not.toBe(ada);
  expect([at(29, services), at(58, services)]).toEqual([ada, ada]);
  expect(at(58, services, 'bob')).not.toBe(bob);
  expect(at(88, services)).not.toBe(ada);
});
