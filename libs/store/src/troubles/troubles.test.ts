import { ROLES } from '#core';
import { startReceiver } from '../../../../testing/receiver';
import { routeInProcess } from '../../../../testing/route-in-process';
import { deliveryQueue } from '../jobs/queues';
import { Problems } from '../operating/problems';
import { status as readFigures } from '../operating/scripts';
import { endBackoff, setPaused } from '../operating/switches';
import { judge } from './judge';
import { storeTroubles } from './intake';

const [SECOND, MINUTE] = [1000, 60_000];
const quiet = { debug() {}, info() {}, warn() {}, error() {} };

let receiver;
beforeAll(async () => (receiver = await startReceiver()));
beforeEach(() => (receiver.answer = () => 200));
afterAll(() => receiver.stop());

const routeTo = (out = {}, settings = {}) =>
  routeInProcess({ to: { out: { batch: { count: 1 }, http: { url: receiver.url }, ...out } }, ...settings });

async function seal(route, ...items) {
  await route.push(items);
  await route.split();
  await route.assign();
}

async function attempt(route, times = 1) {
  for (let left = times; left > 0; left--) {
    await endBackoff(route.store, 'hurry');
    await route.deliver();
  }
}

/** The route's troubles, if nothing but the time changes. Its roles have run, or been `missing`, for `rolesForMs`. */
async function troublesAfter({ store }, afterMs, { missing = [], rolesForMs = afterMs } = {}) {
  const [status, figures] = await Promise.all([store.status(), store.routeKeys.run(readFigures, {})]);
  const nowMs = figures.now + afterMs;
  const stateOf = (role) => ({ isServed: !missing.includes(role), sinceMs: nowMs - rolesForMs, forMs: rolesForMs });
  const presence = Object.fromEntries(ROLES.map((role) => [role, stateOf(role)]));
  return judge({ status, route: store.route, figures, presence, nowMs });
}

const briefly = (troubles) => troubles.map(({ id, severity }) => `${severity} ${id}`);
const idsOf = async ({ store }) => (await store.status()).troubles.map(({ id }) => id);
const kindsOfEvents = async (route) => (await route.events()).map(({ kind }) => kind);

describe('a receiver', () => {
  async function beganEarlier({ store: { routeKeys } }, byMs) {
    const stored = await routeKeys.read('destination:out');
    stored.failingSinceMs -= byMs;
    await routeKeys.command('set', 'destination:out', [JSON.stringify(stored)]);
  }

  test('without keys is down after five failures, and has recovered at its first answer', async () => {
    receiver.answer = () => 503;
    const route = await routeTo();
    await seal(route, { n: 1 });
    await attempt(route, 4);
    const [retrying] = (await route.store.status()).troubles;
    expect([retrying.id, await route.events()]).toEqual(['retrying:out', []]);

    await attempt(route, 2);
    expect(await route.store.status()).toMatchObject({
      destinations: { out: { outage: true } },
      troubles: [{ id: 'outage:out', destination: 'out', since: retrying.since, cause: expect.stringMatching(/503/) }],
    });
    receiver.answer = () => 200;
    await attempt(route);
    expect([await idsOf(route), await kindsOfEvents(route)]).toEqual([[], ['outage', 'recovered']]);
  });

  test('is down after fewer failures once they have lasted half a minute, and stays so in a pause', async () => {
    receiver.answer = () => 503;
    const route = await routeTo();
    await seal(route, { n: 1 });
    await attempt(route);
    await beganEarlier(route, 30 * SECOND);
    await attempt(route);
    await setPaused(route.store, true);
    expect(await idsOf(route)).toEqual(['outage:out', 'paused']);
  });

  test('that sends Retry-After is down only after five minutes, or once it fails without', async () => {
    receiver.answer = () => ({ status: 503, headers: { 'retry-after': '1' } });
    const [patient, failing] = [await routeTo(), await routeTo()];
    async function attemptNow(route, times) {
      for (let left = times; left > 0; left--) {
        await endBackoff(route.store, 'retry');
        await route.deliver();
      }
      return idsOf(route);
    }
    for (const route of [patient, failing]) {
      await seal(route, { n: 1 });
      expect(await attemptNow(route, 6)).toEqual(['retrying:out']);
    }
    await beganEarlier(patient, 5 * MINUTE);
    expect(await attemptNow(patient, 1)).toEqual(['outage:out']);
    receiver.answer = () => 503;
    expect(await attemptNow(failing, 5)).toEqual(['outage:out']);
  });

  test('that takes all but one batch is not down', async () => {
    receiver.answer = ({ items }) => (items[0].n === 1 ? 500 : 200);
    const route = await routeTo({ key: 'n' });
    await seal(route, { n: 1 });
    await attempt(route);
    await seal(route, { n: 2 });
    await attempt(route, 8);
    expect([await idsOf(route), await route.events()]).toEqual([['retrying:out'], []]);
  });

  test('that has not answered is a stall, which a restarted delivery role gets time to take over', async () => {
    const route = await routeTo();
    await seal(route, { n: 1 });
    let delivering;
    const answer = await new Promise((called) => {
      receiver.answer = () => new Promise((resolve) => called(resolve));
      delivering = route.deliver();
    });
    await seal(route, { n: 2 });
    expect(briefly(await troublesAfter(route, 20 * SECOND))).toEqual(['warning stalled:out']);
    expect(briefly(await troublesAfter(route, 6 * MINUTE))).toEqual(['critical stalled:out']);
    expect(await troublesAfter(route, 6 * MINUTE, { rolesForMs: 5 * SECOND })).toEqual([]);
    answer(200);
    await delivering;
  });

  test('whose batch is held is not retried', async () => {
    receiver.answer = () => 503;
    const route = await routeTo({ retry: { attempts: 1 } });
    await seal(route, { n: 1 });
    await attempt(route);
    await seal(route, { n: 2 });
    expect((await route.store.status()).troubles).toMatchObject([
      { id: 'held:out', what: '1 batch held for out, with 1 item' },
    ]);
  });
});

describe('no trouble', () => {
  test('is a wait for a rate', async () => {
    const route = await routeTo({ rate: '1/m' });
    await seal(route, { n: 1 }, { n: 2 }, { n: 3 });
    await attempt(route, 2);
    expect((await route.store.status()).backlog.items).toBe(2);
    expect(await troublesAfter(route, 50 * SECOND)).toEqual([]);
  });

  test("is a long window, whose time is not the backlog's age", async () => {
    const route = await routeTo({ key: 'n', batch: { count: 2, window: '1d' } });
    await seal(route, { n: 1 });
    const { routeKeys } = route.store;
    const [blob] = await routeKeys.command('zrange', 'undelivered', [0, 0]);
    await routeKeys.command('zincrby', 'undelivered', [-60 * MINUTE, blob]);
    expect(await troublesAfter(route, 60 * MINUTE)).toEqual([]);
    await seal(route, { n: 2 }, { n: 2 });
    const [batch] = await routeKeys.command('zrange', 'pending', [0, 0]);
    await routeKeys.command('zincrby', 'pending', [-5 * MINUTE, batch]);
    const { oldestAgeMs, backlogAgeMs } = await route.store.status();
    expect([oldestAgeMs, backlogAgeMs].map((ms) => Math.floor(ms / MINUTE))).toEqual([60, 5]);
  });
});

test('a paused destination is named, and no role is blamed for its work', async () => {
  const route = await routeInProcess({ to: { out: { folder: { path: 'a' } }, other: { folder: { path: 'b' } } } });
  await seal(route, { n: 1 }, { n: 2 });
  await route.deliver();
  await route.store.jobs.queue(deliveryQueue('other')).pause();
  expect(await troublesAfter(route, 60 * MINUTE)).toMatchObject([
    { id: 'paused:other', what: '2 items waiting for other' },
  ]);
  const unserved = await troublesAfter(route, MINUTE, { missing: ['delivery'] });
  expect(briefly(unserved)).toEqual(['warning unserved:delivery', 'warning paused:other']);
  expect(unserved[0].what).toBe('The role is missing, but holds no work up yet');
});

test('a missing role is critical once work waits for it, and none is missed during a restart', async () => {
  const route = await routeTo({}, { from: [{ folder: { path: 'in' } }] });
  const critical = async () => {
    const troubles = await troublesAfter(route, MINUTE, { missing: [...ROLES] });
    expect(troubles.map(({ id }) => id).sort()).toEqual(
      ROLES.slice(1)
        .map((role) => `unserved:${role}`)
        .sort(),
    );
    return troubles.flatMap(({ label, what, severity }) => (severity === 'critical' ? `${label}: ${what}` : []));
  };
  const poller = 'No poller: No files are taken from its mailboxes';
  expect(await critical()).toEqual([poller]);
  await route.push([{ n: 1 }, { n: 2 }]);
  expect(await critical()).toEqual([poller, 'No splitter: 1 message waiting to be split']);
  await route.split();
  expect(await critical()).toEqual([poller, 'No repository: 2 items waiting to be batched']);
  await route.assign();
  expect(await critical()).toEqual([poller, 'No delivery: 2 items waiting to be delivered']);
  expect(await troublesAfter(route, 14 * SECOND, { missing: [...ROLES] })).toEqual([]);
});

test('a splitter that stores nothing is a stall, unless it waits for later stages', async () => {
  const route = await routeTo();
  await route.push({ n: 1 });
  expect(briefly(await troublesAfter(route, 2 * MINUTE))).toEqual(['warning stalled']);
  await route.split();
  await route.assign();
  await route.push({ n: 2 });
  expect(await troublesAfter(route, 2 * MINUTE)).toEqual([]);
});

test('a full backlog and a store that is nearly full are troubles', async () => {
  const route = await routeTo({}, { backlog: { items: 2 } });
  await seal(route, { n: 1 }, { n: 2 });
  expect(await idsOf(route)).toEqual(['full']);
  expect([storeTroubles(90, 100), briefly(storeTroubles(91, 100))]).toEqual([[], ['critical full']]);
});

describe('a problem', () => {
  afterEach(() => jest.restoreAllMocks());
  const anotherProcess = ({ store }) => new Problems(store.routeKeys, store.route, quiet);

  test('of a source or destination that is no longer configured ends at a start, unless it is met again', async () => {
    const route = await routeTo({}, { from: [{ http: { name: 'new' } }] });
    const old = anotherProcess(route);
    for (const subject of ['source old', 'source new', 'destination gone']) old.report(subject, 'reading', 'no');
    await route.store.problems.review(true);
    expect(await idsOf(route)).toEqual(['problem:source new:reading']);
    expect((await kindsOfEvents(route)).slice(3)).toEqual(['problem-over', 'problem-over']);

    await old.review(true);
    old.report('source old', 'reading', 'no');
    await route.store.problems.review(true);
    expect(await idsOf(route)).toContain('problem:source old:reading');
  });

  test('ends once no process vouches for it, but not because the store was away', async () => {
    const route = await routeTo();
    const { problems, routeKeys } = route.store;
    anotherProcess(route).report('repository', 'assigning', 'no');
    problems.report('splitter', 'storing items', 'no');
    for await (const page of routeKeys.scan('hscan', 'problems')) {
      for (const [field, text] of page)
        await routeKeys.command('hset', 'problems', [field, JSON.stringify({ ...JSON.parse(text), seenMs: 1 })]);
    }
    const now = performance.now.bind(performance);
    async function reviewAt(...seconds) {
      for (const second of seconds) {
        jest.spyOn(performance, 'now').mockImplementation(() => now() + second * SECOND);
        await problems.review(true);
      }
      return idsOf(route);
    }
    expect(await reviewAt(0, 100)).toHaveLength(2);
    expect(await reviewAt(104, 108, 112, 116, 120, 124, 128, 132)).toEqual(['problem:splitter:storing items']);
  });

  test('keeps its id and its start when its error changes', async () => {
    const route = await routeTo();
    route.store.problems.report('repository', 'assigning', 'one');
    const [first] = (await route.store.status()).troubles;
    anotherProcess(route).report('repository', 'assigning', 'two');
    expect((await route.store.status()).troubles).toEqual([{ ...first, cause: 'two' }]);
  });
});
