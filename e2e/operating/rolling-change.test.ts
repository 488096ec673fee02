import { readFileSync } from 'node:fs';
import { byKey, itemsOf, traffic } from '../deployment/traffic';
import { routeTo, send } from '../support/orders';
import { ndjson, receiver, system, until } from '../support/system';

const folder = (path, more = {}) => ({ key: 'k', batch: { count: 70, window: '1s' }, folder: { path }, ...more });
const route = (to) => ({ from: [{ http: {} }], read: { format: 'ndjson' }, to });

test('old and new replicas work side by side while a destination is added and write settings change', async () => {
  const site = await system({ routes: { orders: route({ main: folder('main') }) } });
  const old = await site.start();
  const gateways = [old];
  const sender = traffic(gateways, 'orders');
  await old.reaches('orders', ({ destinations }) => destinations.main.delivered > 0);

  const to = { main: folder('main', { write: { format: 'json' } }), copy: folder('copy') };
  site.configure({ routes: { orders: route(to) } });
  const { items: splitBefore } = await old.status('orders');
  const next = await site.start();
  gateways.push(next);
  await next.reaches('orders', ({ destinations }) => destinations.copy.delivered > 0);
  expect(await old.kill('SIGTERM')).toBe(0);
  gateways.shift();
  const after = sender.steps + 1;
  await until('more messages', () => sender.steps > after + 10);
  const sent = itemsOf(0, await sender.stop());
  const status = await next.reaches(
    'orders',
    ({ destinations: { main, copy } }) => main.delivered >= sent.length && copy.pending === 0,
  );
  expect(status).toMatchObject({ dead: 0, problems: [] });

  // Each file is wholly in one format, and its name says which.
  const files = site.list('main').map((name) => {
    const text = readFileSync(site.path('main', name), 'utf8');
    const lines = () => text.trim().split('\n');
    return name.endsWith('.json')
      ? { isNew: true, items: JSON.parse(text) }
      : { isNew: false, items: lines().map((line) => JSON.parse(line)) };
  });
  expect(byKey(files.flatMap(({ items }) => items))).toEqual(byKey(sent));
  const underNew = files.filter(({ isNew }) => isNew).flatMap(({ items }) => items);
  expect(byKey(site.batches('copy').flat())).toEqual(byKey(underNew));
  expect(underNew.length).toBeLessThanOrEqual(sent.length - splitBefore);
  expect(underNew).toEqual(expect.arrayContaining(sent.slice(itemsOf(0, after).length)));
});

test('a batch that is open through a restart keeps its write settings', async () => {
  const configWith = (write, batch) => ({
    routes: { orders: route({ out: { batch, write, folder: { path: 'out' } } }) },
  });
  const site = await system(configWith({ format: 'ndjson' }, { window: '1h' }));
  const old = await site.start();
  await old.post('orders', ndjson([{ n: 1 }, { n: 2 }]));
  await old.reaches('orders', ({ openBatches }) => openBatches === 1);
  await old.kill('SIGTERM');

  site.configure(configWith({ format: 'json', wrap: 'records' }, { count: 2 }));
  const next = await site.start();
  await next.post('orders', ndjson([{ n: 3 }, { n: 4 }]));
  await next.reaches('orders', ({ destinations }) => destinations.out.delivered === 4);
  const [first, second] = site.list('out').map((name) => readFileSync(site.path('out', name), 'utf8'));
  expect(first).toBe('{"n":1}\n{"n":2}\n');
  expect(JSON.parse(second)).toEqual({ records: [{ n: 3 }, { n: 4 }] });
});

test('work for a destination or route that is removed is reported, and delivered when it is put back', async () => {
  const kept = folder('kept');
  const whole = {
    routes: { orders: route({ kept, gone: folder('gone') }), returns: route({ out: folder('returns') }) },
  };
  const site = await system(whole);
  const items = itemsOf(0);
  const first = await site.start('gateway,splitter,repository');
  for (const name of ['orders', 'returns']) {
    await first.post(name, ndjson(items));
    await first.reaches(name, ({ destinations }) => Object.values(destinations)[0].pending === items.length);
  }
  await first.kill('SIGTERM');

  site.configure({ routes: { orders: route({ kept }) }, retention: { payload: '1ms', trace: '1ms' } });
  const second = await site.start();
  const left = items.length;
  expect(await second.logged(/route is not in the configuration/)).toMatchObject({ route: 'returns', left });
  const warning = await second.logged(/destination is not in the configuration/);
  expect(warning).toMatchObject({ route: 'orders', destination: 'gone', left });
  const status = await second.reaches('orders', ({ destinations }) => destinations.kept.delivered === left);
  expect(status.destinations.gone).toMatchObject({ removed: true, pending: left, delivered: 0 });
  expect((await second.post('returns', ndjson(items))).status).toBe(404);
  await second.kill('SIGTERM');

  const once = await site.run('run', '--once');
  expect(once.status).toBe(3);
  expect(once.stdout).toMatch(/gone.*no longer in the configuration/);

  site.configure(whole);
  expect(await site.run('run', '--once')).toMatchObject({ status: 0 });
  for (const name of ['kept', 'gone', 'returns']) expect(byKey(site.batches(name).flat())).toEqual(byKey(items));
});

test.each(['splitter', 'repository'])(
  'with `dedupe`, a retry reaches a destination whose new name only the %s knows, and a repeat then does not',
  async (renamer) => {
    const billing = await receiver(() => 422);
    const [kept, called] = [{ folder: { path: 'kept' } }, { http: { url: billing.url } }];
    const configOf = (to) => ({ routes: { orders: routeTo({}, { dedupe: { key: 'n' }, to: { kept, ...to } }) } });
    const site = await system(configOf({ billing: called }));
    const old = await site.start(`gateway,delivery,${renamer === 'splitter' ? 'repository' : 'splitter'}`);
    const first = await site.start(renamer);
    await send(old, [{ n: 1 }]);
    await old.reaches('orders', ({ dead }) => dead === 1);
    await first.kill('SIGTERM');

    billing.answer = () => 200;
    site.configure(configOf({ invoicing: { ...called, replaces: 'billing' } }));
    await site.start(`${renamer},delivery`);
    await old.call('/api/routes/orders/dead/retry', { method: 'POST', body: '{"all":true}' });
    await until('the retry', () => billing.taken().length === 1, 20_000);
    await send(old, [{ n: 1 }]);
    await old.reaches('orders', ({ duplicates }) => duplicates === 1);
    expect([billing.taken(), site.batches('kept').flat()]).toEqual([[{ n: 1 }], [{ n: 1 }]]);
  },
);
