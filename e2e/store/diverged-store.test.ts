import { readFileSync } from 'node:fs';
import { loadConfig } from '#config';
import { assignNext, claimIntake, connect, FencedError, RouteStore } from '#store';
import { startValkey } from '../../testing/valkey';
import { afterwards, system } from '../support/system';

const log = { info() {}, warn() {}, error() {} };

test('a plan for a bulk that a failover has lost changes nothing on the new primary', async () => {
  const to = { out: { batch: { count: 1 }, folder: { path: 'out' } } };
  const mill = await system({ routes: { orders: { from: [{ http: {} }], to } } });
  const millrace = await mill.start('gateway,splitter');
  await millrace.post('orders', { n: 1 });
  await millrace.reaches('orders', ({ unassigned }) => unassigned === 1);

  const promoted = await startValkey();
  afterwards(() => promoted.stop());
  const { store, routes } = await loadConfig(mill.path('millrace.yaml'));
  const [before, after] = [store.url, promoted.url].map((url) => connect({ ...store, url }, { log }));
  afterwards(() => Promise.all([before.close(), after.close()]));
  const connection = { run: (script, ...rest) => (script.name === 'look' ? before : after).run(script, ...rest) };

  const [job] = await mill.server.call('ZRANGE', 'millrace:{orders}:jobs:assign', 0, 0);
  const route = new RouteStore(routes[0], { connection, prefix: store.prefix, log });
  expect(await assignNext(route, { job })).toEqual({ more: true, bulk: 'waiting' });
  expect(await promoted.call('KEYS', '*{orders}*')).toEqual([]);
});

test('a file whose last piece a failover has lost is not committed, and is read again', async () => {
  const to = { out: { folder: { path: 'out' } } };
  const mill = await system({ routes: { orders: { from: [{ http: {} }], read: { format: 'raw' }, to } } });
  const gateway = await mill.start('gateway');
  await gateway.post('orders', 'first, second');
  const config = await loadConfig(mill.path('millrace.yaml'));
  const connection = connect(config.store, { log });
  afterwards(() => connection.close());
  const store = new RouteStore(config.routes[0], { connection, prefix: config.store.prefix, log });

  const [job] = await store.routeKeys.command('zrange', 'jobs:split', [0, 0]);
  const claim = await claimIntake(store, job);
  const upload = await store.payloads.upload(
    'blob',
    [Buffer.from('first, '), Buffer.from('second')],
    1,
    store.limits(),
  );
  await store.routeKeys.command('set', 'payload:blob', ['first, ']);
  const [from, end] = [0, 1].map((message) => ({ message, n: 0 }));
  const manifest = { blob: 'blob', from, to: end, sizes: [upload.bytes], slices: [], dead: [] };
  await expect(claim.put({ bulk: { manifest }, uploads: [upload], commit: end })).rejects.toThrow(FencedError);

  await mill.start('splitter,repository,delivery');
  await gateway.reaches('orders', ({ destinations }) => destinations.out.delivered === 1);
  expect(mill.list('out').map((name) => readFileSync(mill.path('out', name), 'utf8'))).toEqual(['first, second']);
});
