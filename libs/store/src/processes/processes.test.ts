import { command, HOUR_MS, routeKeys, run, stored } from '../testing/route';
import { configurationTroubles } from '../troubles/configuration';
import { presenceOn } from './presence';
import { Processes } from './processes';
import { readProcesses, reportProcess } from './scripts';

const report = (id, more = {}) =>
  run(reportProcess, { id, description: `"${id}"`, revision: 1, digest: 'd', salt: id, silenceMs: HOUR_MS, ...more });
const read = async (...known) =>
  (await run(readProcesses, { known: Object.fromEntries(known.map((id) => [id, 1])) })).reports;

async function age(id, byMs) {
  const { sinceMs, seenMs } = JSON.parse((await stored('reports'))[id]);
  await command('hset', 'reports', id, JSON.stringify({ sinceMs: sinceMs - byMs, seenMs: seenMs - byMs }));
}

test('a run of reports lasts until a gap, and a description is sent only to those who lack it', async () => {
  await report('a');
  await age('a', HOUR_MS / 2);
  await report('a');
  const { a: unbroken } = await read();
  expect([unbroken.description, unbroken.seenMs - unbroken.sinceMs >= HOUR_MS / 2]).toEqual(['"a"', true]);
  await age('a', 2 * HOUR_MS);
  await report('a');
  const { a: broken } = await read('a');
  expect(broken).toEqual({
    sinceMs: broken.seenMs,
    seenMs: expect.any(Number),
    revision: 1,
    version: unbroken.version,
    versionMs: broken.seenMs,
  });
  await report('a', { revision: 2, description: '"changed"' });
  expect((await read('a')).a.description).toBe('"changed"');
});

test("a version is the same for the same files, and cannot be worked out without the store's salt", async () => {
  const { version } = await report('a');
  expect((await report('b')).version).toBe(version);
  expect((await report('c', { digest: 'other' })).version).not.toBe(version);
  await command('del', 'salt');
  expect((await report('b')).version).not.toBe(version);
});

test('an older version is a trouble after two minutes, among processes that share a route', () => {
  const one = (pid, version, versionMs, route = 'orders') => ({
    host: 'h',
    pid,
    version,
    versionMs,
    isLive: true,
    routes: new Set([route]),
  });
  const processes = [one(1, 'old', 0), one(2, 'new', 1000), one(3, 'old', 5000), one(4, 'apart', 0, 'other')];
  const troublesAt = (nowMs) => configurationTroubles({ nowMs, processes }, ['orders', 'other']);
  expect(troublesAt(120_999)).toEqual([]);
  expect(troublesAt(121_000)).toMatchObject([
    { what: 'An older configuration still runs in process 1 on h, process 3 on h' },
  ]);
});

test('a refusal shows its first errors, and counts the others', () => {
  const refusal = { errors: ['A.', 'B.', 'C.', 'D.'], since: '2030-01-01T00:00:00.000Z' };
  const processes = [{ host: 'h', pid: 1, isLive: true, routes: new Set(['orders']), refusal }];
  const [{ cause }] = configurationTroubles({ nowMs: 0, processes }, ['orders']);
  expect(cause).toBe('A. B. "millrace reload" lists 2 more errors.');
});

test('only the latest fifty that have gone are kept, and for a day', async () => {
  await report('live');
  for (let n = 0; n < 60; n++) await report(`gone-${n}`, { leaves: true });
  await report('new');
  expect(Object.keys(await stored('descriptions')).sort()).toEqual(Object.keys(await read()).sort());
  expect(Object.keys(await read())).toHaveLength(52);
  await age('new', 25 * HOUR_MS);
  for (const id of Object.keys(await read())) if (id.startsWith('gone')) await command('hdel', 'reports', id);
  await report('newer');
  expect(Object.keys(await read()).sort()).toEqual(['live', 'newer']);
  expect(await command('pttl', 'descriptions')).toBeGreaterThan(0);
});

test('a process is listed from when it joins until it leaves', async () => {
  const open = () => new Processes(routeKeys.connection, 'joining');
  const own = open();
  await own.join({ roles: ['poller'], routes: ['orders'] });
  const listed = { pid: process.pid, roles: ['poller'], routes: new Set(['orders']) };
  expect((await open().list()).processes).toMatchObject([{ ...listed, isLive: true }]);
  await own.leave();
  expect((await open().list()).processes).toMatchObject([{ ...listed, isLive: false }]);
});

describe('delivery counts as missing', () => {
  const one = (role, sinceMs, seenMs, more = {}) => ({
    ...{ roles: [role], routes: new Set(['orders']), sinceMs, seenMs, isLive: seenMs === 100 },
    ...more,
  });
  const elsewhere = { routes: new Set(['other']) };

  test.each([
    ['from the start of the first process', [one('gateway', 90, 100), one('poller', 95, 100)], 10],
    ['from its last report', [one('gateway', 0, 100), one('delivery', 0, 20), one('delivery', 30, 70)], 30],
    ['from the end of an outage of the store', [one('gateway', 98, 100), one('delivery', 0, 20)], 2],
    ['from when the route was added', [one('gateway', 97, 100), one('delivery', 0, 100, elsewhere)], 3],
    ['whatever was reported before the clock was set back', [one('gateway', 60, 100), one('delivery', 0, 900)], 40],
  ])('%s', (_, processes, forMs) => {
    expect(presenceOn('orders', { nowMs: 100, processes }).delivery).toEqual({
      isServed: false,
      sinceMs: 100 - forMs,
      forMs,
    });
  });

  test('not while only a run --once is there to miss it', () => {
    const processes = [one('poller', 0, 100, { once: true })];
    expect(Object.keys(presenceOn('orders', { nowMs: 100, processes }))).toEqual(['poller']);
  });
});
