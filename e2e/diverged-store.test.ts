import { loadConfig } from '#config';
import { assignNext, connect, RouteStore } from '#store';
import { startValkey } from '../testing/valkey';
import { afterwards, system } from './system';

const log = { info() {}, warn() {}, error() {} };

test('a plan for a bulk that a failover has lost changes nothing on the new primary', async () => {
  const to = { out: { batch: { count: 1 }, folder: { path: 'out' } } };
  const mill = await system({ routes: { orders: { from: [{ http: {} }], to } } });
  const millrace = await mill.start('gateway,splitter');
  await millrace.post('orders', { n: 1 });
  await millrace.reaches('orders', ({ unassigned }) => unassigned === 1);

  const promoted = await startValkey();
  afterwards(() => promoted.stop());
  const { store, routes } = loadConfig(mill.path('millrace.yaml'));
  const [before, after] = [store.url, promoted.url].map((url) => connect({ ...store, url }, { log }));
  afterwards(() => Promise.all([before.close(), after.close()]));
  const connection = { run: (script, ...rest) => (script.name === 'look' ? before : after).run(script, ...rest) };

  expect(await assignNext(new RouteStore(routes[0], { connection, prefix: store.prefix, log }))).toEqual({
    more: true,
  });
  expect(await promoted.call('KEYS', '*{orders}*')).toEqual([]);
});
