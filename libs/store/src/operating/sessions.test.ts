import { startValkey } from '../../../../testing/valkey';
import { keep, opened, until } from '../connection/testing/fixtures';
import { Sessions } from './sessions';

async function sessionsWith(limits) {
  const server = keep(await startValkey());
  return { server, sessions: new Sessions(await opened(server.store), 'millrace', { mostOfOne: 10, ...limits }) };
}

test('a session past the most ends the one that was prolonged longest ago, even on a full server', async () => {
  const { server, sessions } = await sessionsWith({ lifeMs: 3_600_000, most: 2 });
  const [first, second] = [await sessions.start('ann'), await sessions.start('ann')];
  const startedMs = Date.now();
  await until(() => Date.now() > startedMs);
  expect(await sessions.prolong(first, 'ann')).toBe(true);
  await server.call('CONFIG', 'SET', 'maxmemory', '1');
  const third = await sessions.start('ann');
  expect(await sessions.prolong(second, 'ann')).toBe(false);
  expect(await Promise.all([first, second, third].map((id) => sessions.isLive(id)))).toEqual([true, false, true]);
});

test('a session expires, and leaves nothing in the store', async () => {
  const { server, sessions } = await sessionsWith({ lifeMs: 50, most: 2 });
  const id = await sessions.start('ann');
  await until(async () => (await server.call('KEYS', '*sessions*')).length === 0);
  expect([await sessions.isLive(id), await sessions.prolong(id, 'ann')]).toEqual([false, false]);
});

test("one user's sessions push out only each other", async () => {
  const { sessions } = await sessionsWith({ lifeMs: 3_600_000, most: 3, mostOfOne: 2 });
  const ids = [];
  for (const user of ['ann', 'bob', 'bob', 'bob', 'bob']) ids.push(await sessions.start(user));
  const [ann, ...bob] = await Promise.all(ids.map((id) => sessions.isLive(id)));
  expect([ann, bob.filter(Boolean).length]).toEqual([true, 2]);
});
