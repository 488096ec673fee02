import { makeClock } from '../../../../testing/clock';
import { until } from '../../../../testing/until';
import { startValkey } from '../../../../testing/valkey';
import { connect } from '../connection/connect';
import { RouteKeys } from '../scripting/route-keys';
import { LuaScript } from '../scripting/script';
import { readHistory, recordHistory } from './history';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const clock = makeClock();
const count = new LuaScript(`${__dirname}/testing`, 'count');
let server, connection, routeKeys, startMs;
let routes = 0;

beforeAll(async () => {
  server = await startValkey({ env: clock.serverEnv, args: ['--appendonly', 'no'] });
  const log = { info() {}, warn() {}, error() {} };
  connection = connect({ url: server.url, prefix: 'millrace', durability: 'provider' }, { log });
});
afterAll(async () => {
  await connection.close();
  await server.stop();
});

/** Puts the clock a few seconds into the minute that begins this long after the test's first midnight. */
async function at(ms) {
  clock.set(new Date(startMs + ms + 5000).toISOString());
  // The server caches its time for a moment.
  await until(
    'the clock',
    async () => Math.abs(1000 * (await server.call('TIME'))[0] - startMs - ms - 20_000) < 20_000,
  );
}

beforeEach(async () => {
  routeKeys = new RouteKeys(connection, 'millrace', `route-${++routes}`);
  startMs = Date.UTC(2040 + routes, 0, 1);
  await at(0);
});

const add = (figures) => routeKeys.run(count, figures);
const record = () => recordHistory(routeKeys, 0);
const read = (fromMs, toMs?) =>
  readHistory(routeKeys, 0, { fromMs: startMs + fromMs, toMs: toMs === undefined ? undefined : startMs + toMs });

/** Each point as its distance from the start in steps, and those of its figures that are not zero. */
async function points(fromMs, toMs?) {
  const { points, stepMs } = await read(fromMs, toMs);
  return points.map(({ atMs, ...figures }) => [
    (atMs - startMs) / stepMs,
    Object.fromEntries(Object.entries(figures).filter(([, value]) => value !== 0)),
  ]);
}

async function bytes() {
  const keys = await server.call('KEYS', `${routeKeys.prefix}history:*`);
  const sizes = await Promise.all(keys.map((key) => server.call('MEMORY', 'USAGE', key, 'SAMPLES', 0)));
  return sizes.reduce((sum, size) => sum + size, 0);
}

test('counts fall in the minute in which they were made, however late and often they are recorded', async () => {
  await add({ messages: 1, items: 30, sealedItems: 30 });
  await record();
  await add({ failures: 2 });
  await at(MINUTE);
  await add({ delivered: 29, deadEver: 1, sealedItems: -30 });
  await at(5 * HOUR);
  await add({ messages: 2, unsplitItems: 2 });
  await Promise.all([record(), record(), record()]);
  expect(await points(0)).toEqual([
    [0, { messages: 1, items: 30, failures: 2, backlog: 30 }],
    [1, { delivered: 29, dead: 1 }],
    [300, { messages: 2, backlog: 2 }],
  ]);
  expect(await routeKeys.command('exists', 'history:ended')).toBe(0);
});

test('a measured minute without work is a zero, and any other is a gap', async () => {
  for (const minute of [0, 1, 2, 3, 7, 8]) {
    await at(minute * MINUTE);
    await record();
  }
  expect(await points(0)).toEqual([0, 1, 2, 3, 7, 8].map((minute) => [minute, {}]));
  expect(await points(MINUTE + 1, 3 * MINUTE)).toEqual([1, 2].map((minute) => [minute, {}]));
  expect(await points(4 * MINUTE, 7 * MINUTE)).toEqual([]);
  expect(await points(DAY)).toEqual([]);
});

test('a range that starts over two days ago has hours, with the sums and the highest backlog of their minutes', async () => {
  const changes = [
    [10, { items: 5, sealedItems: 5 }],
    [20, { items: 70, sealedItems: 70, failures: 3 }],
    [59, { delivered: 74, sealedItems: -74 }],
    [60, { delivered: 1, sealedItems: -1 }],
    [200, { items: 8, unassignedItems: 8 }],
  ];
  for (const [minute, figures] of changes) {
    await at(minute * MINUTE);
    await add(figures);
    await record();
  }
  const hours = [
    [0, { items: 75, delivered: 74, failures: 3, backlog: 75 }],
    [1, { delivered: 1 }],
    [3, { items: 8, backlog: 8 }],
  ];
  expect(await points(-3 * DAY)).toEqual(hours);
  await at(2 * DAY);
  expect((await read(0)).stepMs).toBe(MINUTE);
  await at(80 * DAY);
  expect(await points(0, DAY)).toEqual(hours);
  await at(91 * DAY);
  expect(await points(0, DAY)).toEqual([]);
});

test('nothing is lost or counted twice when the clock is set back', async () => {
  await add({ items: 1 });
  await at(10 * MINUTE);
  await record();
  await at(5 * MINUTE);
  await add({ items: 2 });
  await record();
  await at(11 * MINUTE);
  await add({ items: 4 });
  expect(await points(0)).toEqual([0, 10, 11].map((minute, place) => [minute, { items: 2 ** place }]));
});

test('the work of a removed destination is no backlog', async () => {
  await add({ sealedItems: 10 });
  expect((await readHistory(routeKeys, 7, {})).points).toMatchObject([{ backlog: 3 }]);
});

describe('after 92 days', () => {
  /** Has every hour measured, and every minute of the last 50 hours, with the figures that `figuresAt` gives. */
  async function live(figuresAt) {
    const [endMs, ended] = [92 * DAY, []];
    for (let ms = 0; ms < endMs; ms += ms < endMs - 50 * HOUR ? HOUR : MINUTE)
      ended.push(JSON.stringify({ ...figuresAt(ms / MINUTE), clock: { atMs: startMs + ms, aheadMs: 0 } }));
    await at(endMs);
    await routeKeys.command('rpush', 'history:ended', ended);
    expect((await read(0)).points).toHaveLength(90 * 24 + 1);
    expect((await read(endMs - 2 * DAY)).points).toHaveLength(2 * 24 * 60 + 1);
    expect(await routeKeys.command('pttl', 'history:hours')).toBeGreaterThan(90 * DAY);
  }

  test('an idle route has under 500 bytes', async () => {
    await live(() => ({}));

    expect(await bytes()).toBeLessThan(500);
  });

  test('a route with 1,000 messages in every minute has under 200 kB', async () => {
    await live((minute) => {
      const messages = 1000 * minute + (minute ** 2 % 997);
      return { messages, items: 10 * messages, delivered: 10 * messages, sealedItems: 50 + (minute % 7) };
    });
    expect(await routeKeys.command('llen', 'history:minutes')).toBe(49 * 60 + 1);
    expect(await routeKeys.command('llen', 'history:hours')).toBe(90 * 24 + 1);

    expect(await bytes()).toBeLessThan(200_000);
  });
});
