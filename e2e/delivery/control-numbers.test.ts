import fs from 'node:fs';
import { releasedEntryPoint } from '../../testing/released';
import { startCluster } from '../../testing/valkey';
import { ndjson, range, receiver, system, until } from '../support/system';

jest.setTimeout(180_000);

const invoice = (n, more = {}) => ({ type: '810', version: '004010', segments: [{ tag: 'BIG', BIG02: n }], ...more });

function invoicing(envelope = {}, destination: object = { batch: { count: 1 }, folder: { path: 'out' } }) {
  const write = { format: 'x12', envelope: { sender: 'US', receiver: 'ACME', ...envelope } };
  return { from: [{ http: {} }], read: { format: 'ndjson' }, to: { partner: { write, ...destination } } };
}

const controlOf = (interchange) => Number(String(interchange).split('*')[13]);

/** Waits for that many interchanges, and gives their numbers in rising order. */
async function numbersIn(site, count, folder = 'out') {
  await until(`${count} interchanges`, () => site.list(folder).length >= count);
  const numbers = site.list(folder).map((name) => controlOf(fs.readFileSync(site.path(folder, name))));
  return numbers.sort((a, b) => a - b);
}

test('routes on the shards of a cluster share one counter for each partner, through a kill and a new name', async () => {
  const names = ['orders', 'invoices', 'payments'];
  const routes = {
    ...Object.fromEntries(names.map((name) => [name, invoicing()])),
    singly: invoicing({}, { folder: { path: 'out' } }),
    other: invoicing({ receiver: 'OTHER' }, { folder: { path: 'other' } }),
  };
  const site = await system({ routes }, { server: await startCluster() });
  const [gateway, worker] = await Promise.all([site.start('gateway,splitter,repository'), site.start('delivery')]);
  for (const name of Object.keys(routes)) await gateway.post(name, ndjson(range(25).map((n) => invoice(n))));
  await until('the first interchange', () => site.list('out').length > 0);
  await worker.kill();
  const successor = await site.start('delivery');
  expect(await numbersIn(site, 100)).toEqual(range(100, 1));
  expect(await numbersIn(site, 25, 'other')).toEqual(range(25, 1));

  for (const name of Object.keys(routes)) await gateway.reaches(name, ({ backlog }) => backlog.items === 0);
  await Promise.all([gateway.kill(), successor.kill()]);
  site.configure({ routes: { renamed: invoicing() } });
  await (await site.start()).post('renamed', ndjson([invoice(0)]));
  expect(await numbersIn(site, 101)).toEqual(range(101, 1));
});

test('startAt raises the counter for every route of that pair and never lowers it, and a retry keeps its number', async () => {
  const partner = await receiver(() => (partner.arrivals.length === 1 ? 503 : 200));
  const toPartner = { retry: { delay: '10ms' }, http: { url: partner.url } };
  const site = await system({ routes: { a: invoicing({}, toPartner), b: invoicing({ startAt: 5000 }, toPartner) } });
  const numbers = async (count) => {
    await until(`${count} calls`, () => partner.arrivals.length >= count);
    return partner.arrivals.map(({ body }) => controlOf(body));
  };
  let millrace = await site.start();
  await millrace.post('a', ndjson([invoice(1)]));
  expect(await numbers(2)).toEqual([5000, 5000]);

  await millrace.kill('SIGTERM');
  site.configure({ routes: { a: invoicing({ startAt: 7 }, toPartner) } });
  millrace = await site.start();
  await millrace.post('a', ndjson([invoice(2)]));
  expect(await numbers(3)).toEqual([5000, 5000, 5001]);
});

test('the counters of the released version are carried over, and its processes stop without taking more', async () => {
  const site = await system({ routes: { few: invoicing(), gone: invoicing() } });
  const released = await site.start(undefined, { entryPoint: releasedEntryPoint() });
  await released.post('few', ndjson(range(2).map((n) => invoice(n))));
  await released.post('gone', ndjson(range(4).map((n) => invoice(n))));
  expect(await numbersIn(site, 6)).toEqual([1, 1, 2, 2, 3, 4]);
  await released.reaches('gone', ({ backlog }) => backlog.items === 0);
  await released.call('/api/routes/few/pause', { method: 'POST' });
  await released.post('few', ndjson([invoice('sealed by the release')]));
  await released.reaches('few', ({ destinations }) => destinations.partner.pending === 1);

  site.configure({ routes: { few: invoicing() } });
  const millrace = await site.start();
  await released.logged(/its data has format 2/);
  expect((await released.post('few', ndjson([invoice(9)]))).status).toBe(503);
  await released.kill('SIGTERM');

  await millrace.call('/api/routes/few/resume', { method: 'POST' });
  await millrace.post('few', ndjson([invoice(10)]));
  expect(await numbersIn(site, 8)).toEqual([1, 1, 2, 2, 3, 3, 4, 5]);
});
