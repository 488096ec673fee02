import { routeInProcess } from '../../../testing/route-in-process';
import { until } from '../../../testing/until';
import { HistoryCleaner } from './history-cleaner';

const to = { out: { key: 'k', batch: { count: 2, window: '1h' }, folder: { path: 'out' } } };

test('a job seals the batches that its bulk fills, and leaves the others open', async () => {
  const route = await routeInProcess({ to });
  await route.push([{ k: 'a' }, { k: 'b' }, { k: 'a' }]);
  await route.split();
  expect(await route.assign()).toMatchObject([{ state: 'done' }]);
  expect(await route.store.status()).toMatchObject({ openBatches: 1, unassigned: 0 });
  expect(await route.jobs('deliver.out')).toHaveLength(1);
});

test('passes of retention forget what is delivered, and keep what is not', async () => {
  const route = await routeInProcess({ to }, { retention: { trace: '0s', payload: '0s' } });
  for (const items of [[{ k: 'a' }, { k: 'a' }], [{ k: 'b' }]]) {
    await route.push(items);
    await route.split();
    await route.assign();
  }
  await route.deliver();
  const listed = (key) => route.store.routeKeys.command('zcard', key);
  expect([await listed('past:payloads'), await listed('undelivered')]).toEqual([1, 1]);
  const cleaner = new HistoryCleaner(route.config, route.all.connection);
  cleaner.add(route.context);
  await until('the purge', async () => !(await cleaner.pass()) && (await listed('past:payloads')) === 0);
  expect(await listed('undelivered')).toBe(1);
});
