import { statSync } from 'node:fs';
import { numbered, outReaches, routeTo, runOrders, send, sortedNumbers, storeKeys } from '../support/orders';
import { HOUR, MINUTE, range, receiver, system, until } from '../support/system';

const folder = { path: 'out' };
const clocked = { clocked: true };
const sizes = (installation) => installation.batches('out').map((batch) => batch.length);

test('80 messages at the same instant make 20 batches of 4', async () => {
  const { installation, millrace } = await runOrders({ batch: { count: 4 }, folder });
  await Promise.all(numbered(80).map((item) => send(millrace, [item])));
  await outReaches(millrace, { delivered: 80, pending: 0 });
  expect(sizes(installation)).toEqual(Array(20).fill(4));
  expect(sortedNumbers(installation.batches('out').flat())).toEqual(range(80));
});

test('three repositories put each item of a busy key in one batch, in order', async () => {
  const { installation, millrace } = await runOrders({ batch: { count: 70, window: '15ms' }, folder });
  await Promise.all([installation.start('repository'), installation.start('repository')]);
  for (const at of range(200)) await send(millrace, numbered(25, 25 * at));
  await outReaches(millrace, { delivered: 5000, pending: 0 });
  expect(installation.batches('out').flat()).toEqual(numbered(5000));
  expect(Math.max(...sizes(installation))).toBeLessThanOrEqual(70);
});

test('what is left over from full batches goes when the window ends', async () => {
  const target = await receiver();
  const { millrace } = await runOrders({ batch: { count: 10, window: '700ms' }, http: { url: target.url } });
  const sentMs = performance.now();
  await send(millrace, numbered(28));
  await outReaches(millrace, { delivered: 28 });
  expect(target.arrivals.map(({ items }) => items.length)).toEqual([10, 10, 8]);
  expect(target.arrivals[2].atMs - sentMs).toBeGreaterThan(699);
});

test('a window that ended while everything was down closes with no new item', async () => {
  const { installation, millrace } = await runOrders({ batch: { window: '1h' }, folder }, {}, clocked);
  await send(millrace, numbered(3));
  await outReaches(millrace, { pending: 3 });
  await Promise.all([millrace.kill(), installation.server.kill()]);
  expect(installation.list('out')).toEqual([]);
  installation.clock.advance(HOUR);
  await installation.server.restart();
  await outReaches(await installation.start(), { delivered: 3 });
  expect(installation.batches('out')).toEqual([numbered(3)]);
});

test('each of 1,000 keys has its own window, and leaves nothing behind', async () => {
  const target = await receiver();
  const installation = await system({
    retention: { trace: '1ms', payload: '1ms' },
    routes: { orders: routeTo({ key: 'n', batch: { window: '1s' }, http: { url: target.url } }) },
  });
  const millrace = await installation.start();
  const sentMs = [];
  for (const n of range(1000)) {
    sentMs.push(performance.now());
    await send(millrace, [{ n }]);
  }
  await outReaches(millrace, { delivered: 1000, batches: 1000 });
  expect(target.arrivals.filter(({ atMs, items }) => atMs - sentMs[items[0].n] < 999)).toEqual([]);

  await millrace.kill('SIGTERM');
  await installation.start();
  const lasting = /^(q:|route$|figures$|history:|layouts$|destination|writer:|workers:)/;
  const left = async () => (await storeKeys(installation)).filter((key) => !lasting.test(key));
  await until(
    async () => `an empty store, at ${await left()}`,
    async () => (await left()).length === 0,
  );
});

test('a trickle is closed by the window, and a lull by idle', async () => {
  const { installation, millrace } = await runOrders({ batch: { idle: '1h', window: '2h' }, folder }, {}, clocked);
  for (const [n, minutesToNext] of [45, 45, 45, 60].entries()) {
    await send(millrace, [{ n }]);
    await millrace.reaches('orders', ({ destinations: { out } }) => out.delivered + out.pending > n);
    installation.clock.advance(minutesToNext * MINUTE);
  }
  await outReaches(millrace, { delivered: 4 });
  expect(installation.batches('out')).toEqual([numbered(3), numbered(1, 3)]);
  const keys = (await storeKeys(installation)).filter((key) => key.startsWith('batch:')).sort();
  const batches = await Promise.all(keys.map((key) => millrace.call(`/api/trace/${key.slice('batch:'.length)}`)));
  expect(batches.map(({ body }) => body.reason)).toEqual(['window', 'idle']);
});

test('no output exceeds `bytes`, and an item that cannot fit alone is a dead letter', async () => {
  const destination = { batch: { bytes: '1MB', window: '1h' }, write: { format: 'json', wrap: 'records' }, folder };
  const { installation, millrace } = await runOrders(destination);
  const items = range(60).map((n) => ({ n, text: 'é'.repeat(n === 30 ? 500_000 : (n * 37_199) % 120_000) }));
  await send(millrace, items);
  await millrace.reaches('orders', ({ unsplit, unassigned }) => unsplit + unassigned === 0);
  await millrace.call('/api/routes/orders/flush', { method: 'POST' });
  expect(await outReaches(millrace, { delivered: 59 })).toMatchObject({ dead: 1 });
  const bytes = installation.list('out').map((name) => statSync(installation.path('out', name)).size);
  expect(Math.max(...bytes)).toBeLessThanOrEqual(1_000_000);
  expect(Math.min(...bytes.slice(0, -1))).toBeGreaterThan(750_000);
});

test('the last append to a batch of 60,000 costs the store what the first did', async () => {
  const { installation, millrace } = await runOrders({ batch: { count: 60_000, window: '1h' }, folder });
  const { server } = installation;
  const written = async () => Number(/aof_current_size:(\d+)/.exec(await server.call('INFO', 'persistence'))[1]);
  const costs = [];
  for (const round of range(5)) {
    const before = await written();
    for (const at of range(40, 40 * round)) {
      await send(millrace, numbered(300, 100_000 + 300 * at));
      if (at < 199) await outReaches(millrace, { pending: 300 * (at + 1) });
    }
    costs.push((await written()) - before);
  }
  expect(costs[4]).toBeLessThan(1.15 * costs[0]);
  await outReaches(millrace, { delivered: 60_000, batches: 1 });
  expect(installation.batches('out')).toEqual([numbered(60_000, 100_000)]);
});

test('of two interleaved sets, the complete one is delivered and the other held', async () => {
  const destination = { key: 'set', batch: { expect: 'of', window: '1h' }, folder };
  const { installation, millrace } = await runOrders(destination, {}, clocked);
  await Promise.all([...'ababa'].map((set) => send(millrace, [{ set, of: 3 }])));
  await outReaches(millrace, { delivered: 3, held: 0, pending: 2 });
  installation.clock.advance(HOUR);
  await outReaches(millrace, { delivered: 3, held: 2, pending: 0 });
  expect(installation.batches('out')).toEqual([Array(3).fill({ set: 'a', of: 3 })]);
});

test('`until` closes with the item that matches, and a set without one is held', async () => {
  const { installation, millrace } = await runOrders({ batch: { until: 'n % 3 = 2', window: '500ms' }, folder });
  await send(millrace, numbered(8));
  await outReaches(millrace, { delivered: 6, held: 2 });
  expect(installation.batches('out')).toEqual([numbered(3), numbered(3, 3)]);
});

test('with `message`, messages that arrive together never share a batch', async () => {
  const { installation, millrace } = await runOrders({ batch: { message: true }, folder });
  await Promise.all(
    [1, 2, 3, 4, 40_000].map((count) => send(millrace, Array(count).fill({ count, pad: 'x'.repeat(50) }))),
  );
  await outReaches(millrace, { delivered: 40_010 });
  expect(sizes(installation).sort((a, b) => a - b)).toEqual([1, 2, 3, 4, 40_000]);
});

test('an open batch outlasts SIGTERM, and keeps the settings that it was opened with', async () => {
  const target = await receiver();
  const destination = { batch: { count: 3, window: '1h' }, http: { url: target.url } };
  const { installation, millrace } = await runOrders(destination);
  await send(millrace, numbered(2));
  await outReaches(millrace, { pending: 2 });
  expect(await millrace.kill('SIGTERM')).toBe(0);
  expect(target.arrivals).toEqual([]);

  installation.configure({ routes: { orders: routeTo({ ...destination, write: { format: 'json' } }) } });
  const next = await installation.start();
  await send(next, numbered(3, 2));
  await outReaches(next, { delivered: 5 });
  expect(target.arrivals.map(({ headers, items }) => [headers['content-type'], items])).toEqual([
    [expect.stringContaining('ndjson'), numbered(2)],
    [expect.stringContaining('application/json'), numbered(3, 2)],
  ]);
});

test('`dedupe` leaves out repeats, but not those of dead items or rejected messages', async () => {
  const target = await receiver(({ items }) => (items[0].refuse ? 422 : 200));
  const settings = { read: { format: 'json' }, dedupe: { key: 'n', for: '1h' } };
  const { millrace } = await runOrders({ key: 'to', http: { url: target.url } }, settings);
  const good = (n) => ({ n, to: 'a' });
  await millrace.post('orders', [good(0), good(0), { n: 1 }, { ...good(2), refuse: true }]);
  await millrace.post('orders', `[${JSON.stringify(good(3))},{"n":`);
  await millrace.reaches('orders', ({ dead }) => dead === 3);
  await millrace.post('orders', range(4).map(good));
  expect(await outReaches(millrace, { delivered: 4, pending: 0 })).toMatchObject({ duplicates: 2, dead: 3 });
  expect(target.taken()).toEqual(range(4).map(good));
});
