import { startValkey } from '../../../../testing/valkey';
import { keep, opened, until } from '../connection/testing/fixtures';
import { Sessions } from './sessions';

async function sessionsWith(limits) {
  const server = keep(await startValkey());
  return { server, sessions: new Sessions(await opened(server.store), 'millrace', limits) };
}

test('a session past the most ends the one that was prolonged longest ago, even on a full server', async () => {
  const { server, sessions } = await sessionsWith({ lifeMs: 3_600_000, most: 2 });
  const [first, second] = [await sessions.start(), await sessions.start()];
  const startedMs = Date.now();
  await until(() => Date.now() > startedMs);
  expect(await sessions.prolong(first)).toBe(true);
  await server.call('CONFIG', 'SET', 'maxmemory', '1');
  const third = await sessions.start();
  expect(await sessions.prolong(second)).toBe(false);
  expect(await Promise.all([first, second, third].map((id) => sessions.isLive(id)))).toEqual([true, false, true]);
});

test('a session expires, and leaves nothing in the store', async () => {
  const { server, sessions } = await sessionsWith({ lifeMs: 50, most: 2 });
  const id = await sessions.start();
  await until(async () => (await server.call('KEYS', '*sessions*')).length === 0);
  expect([await sessions.isLive(id), await sessions.prolong(id)]).toEqual([false, false]);
});
