import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { numbered, outReaches, routeTo, runOrders, send, sortedNumbers } from '../support/orders';
import { afterwards, MINUTE, range, receiver, system, until } from '../support/system';

async function threeReplicas(routes, options?) {
  const installation = await system({ routes }, options);
  const [millrace] = await Promise.all([
    installation.start(),
    installation.start('delivery'),
    installation.start('delivery'),
  ]);
  return { installation, millrace };
}

/**
 * Gives a function that tells by how much this process has just been kept from running. A request that is noted now may
 * have arrived that much earlier.
 */
function watchStalls() {
  const [everyMs, turnsMs] = [5, Array(8).fill(performance.now())];
  const timer = setInterval(() => (turnsMs.shift(), turnsMs.push(performance.now())), everyMs);
  afterwards(() => clearInterval(timer));
  return () => Math.max(0, performance.now() - turnsMs[0] - everyMs * turnsMs.length);
}

test('three replicas keep to `rate` and `concurrency`', async () => {
  const cases = [
    { name: 'quick-batched', takesMs: 0, batch: { count: 2 } },
    { name: 'quick-unbatched', takesMs: 0 },
    { name: 'slow-batched', takesMs: 500, batch: { count: 2 } },
    { name: 'slow-unbatched', takesMs: 500 },
  ];
  const stalledMs = watchStalls();
  const answer = (takesMs) => (arrival) => ((arrival.earliestMs = arrival.atMs - stalledMs()), sleep(takesMs));
  const targets = await Promise.all(cases.map(({ takesMs }) => receiver(answer(takesMs))));
  const routes = cases.map(({ name, batch }, at) => {
    return [name, routeTo({ batch, order: 'none', concurrency: 4, rate: '10/2s', http: { url: targets[at].url } })];
  });
  const { millrace } = await threeReplicas(Object.fromEntries(routes));
  for (const { name } of cases) await send(millrace, numbered(200), name);
  await until('five periods', () => targets.every(({ arrivals }) => arrivals.length >= 50));

  for (const { arrivals, mostAtOnce } of targets) {
    const spansMs = arrivals.slice(10).map(({ atMs }, at) => atMs - arrivals[at].earliestMs);
    expect(mostAtOnce).toBeLessThanOrEqual(4);
    expect(Math.min(...spansMs)).toBeGreaterThanOrEqual(2000);
  }
});

test('three replicas fill `concurrency` and never exceed it', async () => {
  const target = await receiver(async ({ items }) => {
    await until('five calls at once', () => target.mostAtOnce >= 5);
    await sleep(items[0].n % 30);
  });
  const { millrace } = await threeReplicas({
    orders: routeTo({ key: 'n', concurrency: 5, http: { url: target.url } }),
  });
  await send(millrace, numbered(600));
  await outReaches(millrace, { delivered: 600 });
  expect(target.mostAtOnce).toBe(5);
  expect(sortedNumbers(target.taken())).toEqual(range(600));
});

test('a call that waits for its OAuth2 token counts toward the rate from when it leaves', async () => {
  let grantedMs;
  const tokens = await receiver(async () => {
    await sleep(700);
    grantedMs ??= performance.now();
    return { body: { access_token: 'granted' } };
  });
  const target = await receiver(() => sleep(1200));
  const auth = { oauth2: { tokenUrl: tokens.url, clientId: 'millrace', clientSecret: 'sesame' } };
  const { millrace } = await runOrders({ key: 'n', rate: '1/s', http: { url: target.url, auth } });
  await send(millrace, numbered(2));
  await until('both calls', () => target.arrivals.length === 2);
  expect(target.arrivals[1].atMs - grantedMs).toBeGreaterThanOrEqual(1000);
});

test('a batch that is sealed while the rate is used up goes when the rate allows, with no heartbeat to help it', async () => {
  const target = await receiver();
  const installation = await system({ routes: { orders: routeTo({ rate: '1/500ms', http: { url: target.url } }) } });
  const heartbeat = JSON.stringify(join(__dirname, '../../dist/libs/store/src/jobs/heartbeat'));
  installation.write('no-heartbeat.js', `require(${heartbeat}).Heartbeat.prototype.tick = async () => {};`);
  const millrace = await installation.start(undefined, { nodeArgs: ['--require', './no-heartbeat.js'] });
  for (const n of range(4)) {
    await send(millrace, [{ n }]);
    await outReaches(millrace, { delivered: n + 1 });
  }
  expect(target.taken()).toEqual(numbered(4));
});

test('a pause also stops the batches that were claimed while the receiver was quick', async () => {
  const target = await receiver(() => (target.arrivals.length > 300 ? sleep(500) : 200));
  const { millrace } = await runOrders({ key: 'n', concurrency: 1, http: { url: target.url } });
  await send(millrace, numbered(400));
  await until('a slow call', () => target.arrivals.length > 300);
  await millrace.call('/api/routes/orders/pause', { method: 'POST' });
  const atPause = target.arrivals.length;
  await outReaches(millrace, { sending: 0 });
  expect(target.arrivals.length).toBeLessThanOrEqual(atPause + 1);
});

test('no replica calls before Retry-After has passed, and other destinations flow', async () => {
  const limited = await receiver(() =>
    limited.arrivals.length === 1 ? { status: 429, headers: { 'retry-after': '3600' } } : 200,
  );
  const free = await receiver();
  const orders = routeTo({ key: 'n', http: { url: limited.url } });
  orders.to.free = { http: { url: free.url } };
  const { installation, millrace } = await threeReplicas({ orders }, { clocked: true });
  await send(millrace, numbered(1));
  await outReaches(millrace, { failures: 1 });
  await millrace.reaches('orders', ({ destinations }) => destinations.free.delivered === 1);
  installation.clock.advance(55 * MINUTE);
  await send(millrace, numbered(30, 1));
  const { destinations } = await millrace.reaches('orders', ({ destinations }) => destinations.free.delivered === 31);
  expect([destinations.out.pending, destinations.out.sending, limited.arrivals.length]).toEqual([31, 0, 1]);
  installation.clock.advance(5 * MINUTE);
  await outReaches(millrace, { delivered: 31 });
});

test.each([
  ['', process.env.MILLRACE_TEST_FULL ? 100_000 : 20_000, {}],
  [' with Retry-After: 0', 1000, { 'retry-after': '0' }],
])('an outage%s and %i waiting keys get a few probes, and all drains after it', async (_, keys, headers) => {
  const target = await receiver(() => ({ status: 503, headers }));
  const { millrace } = await runOrders({
    key: 'n',
    retry: { delay: '250ms', maxDelay: '1s' },
    http: { url: target.url },
  });
  await send(millrace, numbered(keys));
  await outReaches(millrace, { pending: keys, outage: true }, 120_000);
  const before = target.arrivals.length;
  await until('two more probes', () => target.arrivals.length >= before + 2);
  expect(target.arrivals.length).toBeLessThan(20 + (performance.now() - target.arrivals[0].atMs) / 250);

  target.answer = () => 200;
  await outReaches(millrace, { delivered: keys, pending: 0 }, 200_000);
  expect(sortedNumbers(target.taken())).toEqual(range(keys));
});
