import fs from 'node:fs';
import { join } from 'node:path';
import { operated } from '../support/operator';
import { numbered, routeTo, send, storeKeys, workersGone } from '../support/orders';
import { receiver, system, until } from '../support/system';

const ns = (items) => items.map(({ n }) => n);
const down = { retry: { delay: '20ms', maxDelay: '20ms' } };

test('the work of a removed destination does not fill the backlog, and can be discarded', async () => {
  const away = await receiver(() => 503);
  const old = { key: 'n % 2', batch: { count: 3, window: '1h' }, ...down, http: { url: away.url } };
  const operator = await operated({ backlog: { items: 6 }, to: { old } });
  const message = await operator.send(numbered(8));
  await operator.reaches(({ destinations }) => destinations.old.pending === 8);
  expect((await operator.gateway.post('orders', '{}')).status).toBe(429);

  await operator.reconfigure({ backlog: { items: 6 }, to: { out: { folder: { path: 'out' } } } });
  await until('room', async () => (await operator.gateway.post('orders', '{"n":8}')).status === 202);
  expect(await operator.delivered(1)).toMatchObject({
    backlog: { items: 0 },
    destinations: { old: { removed: true } },
  });

  const discard = (body) => operator.post('routes/orders/discard', body);
  expect((await discard({ destination: 'out' })).status).toBe(409);
  expect((await discard({})).status).toBe(409);
  expect((await discard({ destination: 'old', count: 7 })).status).toBe(409);
  await workersGone(operator.site, 'old');
  expect(await operator.site.run('discard', 'orders', 'old', '--url', operator.gateway.url)).toMatchObject({
    status: 0,
    stdout: 'Discarded 8 items and messages.\n',
  });
  const status = await operator.reaches(({ storedBytes }) => storedBytes === 0);
  expect(status).toMatchObject({ openBatches: 0, dead: 0 });
  expect(Object.keys(status.destinations)).toEqual(['out']);
  for (const n of [1, 8])
    expect(await operator.trace(`${message}.${n}`)).toMatchObject({ state: 'dead', discarded: true });
  expect((await operator.get('routes/orders/messages?state=dead', 'MessagePage')).entries).toMatchObject([
    { id: message, items: 8, delivered: 0, dead: 8, discarded: 8 },
  ]);
});

test('a renamed destination sends the batches of its old name first, and takes its dead letters', async () => {
  const crm = await receiver(({ items }) => (items[0].n === 0 ? 422 : 503));
  const [copy, settings] = [{ folder: { path: 'copy' } }, { ...down, http: { url: crm.url } }];
  const operator = await operated({ to: { old: settings, copy } });
  await operator.send(numbered(20));
  await operator.reaches(
    ({ dead, destinations }) => dead === 1 && destinations.old.error && destinations.copy.delivered === 20,
  );

  await operator.reconfigure({ to: { out: { replaces: 'old', ...settings }, copy } });
  await operator.send(numbered(5, 20));
  await operator.reaches(({ destinations: { out } }) => out.pending === 5 && out.waitsFor === 'orders.old');
  crm.answer = () => 200;
  await operator.delivered(5);
  await operator.post('routes/orders/dead/retry', { all: true });
  await operator.delivered(6);
  expect(ns(crm.taken())).toEqual([...ns(numbered(24, 1)), 0]);
  expect(operator.site.batches('copy')).toHaveLength(25);
});

test.each(['new', 'old'])(
  'items keep their order when splitters with the old and the new name take turns, under a repository with the %s one',
  async (repository) => {
    const crm = await receiver();
    const settings = { batch: { count: 4, window: '1h' }, http: { url: crm.url } };
    const named = (to) => ({ routes: { orders: { ...routeTo(settings), to } } });
    const configs = { old: named({ old: settings }), new: named({ out: { replaces: 'old', ...settings } }) };
    const site = await system(configs.old);
    const start = (config, roles) => (site.configure(configs[config]), site.start(roles));
    await start(repository, 'repository');
    const current = await start('new', 'gateway,delivery');

    for (const [turn, config] of ['old', 'new', 'old', 'new'].entries()) {
      const splitter = await start(config, 'splitter');
      await send(current, numbered(3, 3 * turn));
      await current.reaches('orders', ({ items }) => items === 3 * (turn + 1));
      await splitter.kill('SIGTERM');
    }
    await current.call('/api/routes/orders/flush', { method: 'POST' });
    const { destinations } = await current.reaches(
      'orders',
      ({ destinations: { old, out } }) => old.delivered + out.delivered === 12,
    );
    expect(ns(crm.taken())).toEqual(ns(numbered(12)));
    expect(destinations).toMatchObject({ old: { delivered: 3, pending: 0 }, out: { delivered: 9, pending: 0 } });
    const { body } = await current.call(`/api/trace/${current.accepted[2]}.1`);
    expect(body).toMatchObject({ state: 'delivered' });
  },
);

test('a renamed route finishes the work of its old name first, split or not', async () => {
  const crm = await receiver(() => 503);
  const route = routeTo({ batch: { count: 2, window: '1s' }, ...down, http: { url: crm.url } });
  const site = await system({ routes: { orders: route } });
  const [gateway, worker] = await Promise.all([site.start('gateway'), site.start('splitter,repository,delivery')]);
  await send(gateway, numbered(5));
  await gateway.reaches('orders', ({ destinations }) => destinations.out.error);
  await worker.kill('SIGTERM');
  await send(gateway, numbered(5, 5));
  await gateway.kill('SIGTERM');

  site.configure({ routes: { sales: { ...route, replaces: 'orders' } } });
  const millrace = await site.start();
  expect((await millrace.post('orders', '{}')).status).toBe(404);
  await send(millrace, numbered(4, 10), 'sales');
  await millrace.reaches('sales', ({ destinations: { out } }) => out.pending === 4 && out.waitsFor === 'orders');
  crm.answer = () => 200;
  await millrace.reaches('sales', ({ destinations }) => destinations.out.delivered === 4);
  expect(ns(crm.taken())).toEqual(ns(numbered(14)));
  expect((await millrace.call('/api/overview')).body.removedRoutes).toEqual([]);
});

test('a renamed route and its old name leave out what the other has delivered', async () => {
  const [crm, erp] = [await receiver(), await receiver(({ items }) => (items[0].n === 0 ? 200 : 422))];
  const to = { crm: { http: { url: crm.url } }, erp: { http: { url: erp.url } } };
  const route = { from: [{ http: {} }], read: { format: 'ndjson' }, dedupe: { key: 'n' }, to };
  const site = await system({ routes: { orders: route } });
  const [gateway, worker] = await Promise.all([site.start('gateway'), site.start('splitter,repository,delivery')]);
  await send(gateway, numbered(3));
  await gateway.reaches('orders', ({ dead, destinations }) => dead === 2 && destinations.crm.delivered === 3);
  await worker.kill('SIGTERM');
  await send(gateway, numbered(1, 3));
  await gateway.kill('SIGTERM');

  // 0 has arrived, 1 and 2 are dead for erp, and 3 is not split yet.
  erp.answer = () => 200;
  site.configure({ routes: { sales: { ...route, replaces: 'orders' } } });
  const millrace = await site.start('gateway');
  await send(millrace, [{ n: 0 }, { n: 1 }, { n: 3 }, { n: 4 }], 'sales');
  await site.start('splitter,repository,delivery');
  const atRest = (name, items) =>
    millrace.reaches(name, (status) => status.items === items && status.backlog.items === 0);
  expect(await atRest('sales', 4)).toMatchObject({ duplicates: 2 });
  await millrace.call('/api/routes/orders/dead/retry', { method: 'POST', body: '{"all":true}' });
  expect(await atRest('orders', 4)).toMatchObject({ dead: 0 });
  await send(millrace, numbered(5), 'sales');
  expect(await atRest('sales', 9)).toMatchObject({ duplicates: 7 });
  expect([ns(crm.taken()), ns(erp.taken())]).toEqual([
    [0, 1, 2, 3, 4],
    [0, 3, 1, 4, 2],
  ]);
});

test('a renamed route does not take the files again that its old name has kept', async () => {
  const from = [{ folder: { path: 'in', after: 'keep', settle: 0 } }];
  const route = routeTo({ folder: { path: 'out' } }, { from });
  const site = await system({ routes: { orders: route } });
  site.write('in/a.ndjson', '{"n":0}\n');
  expect((await site.run('run', '--once')).status).toBe(0);

  site.configure({ routes: { sales: { ...route, replaces: 'orders' } } });
  site.write('in/b.ndjson', '{"n":1}\n');
  expect((await site.run('run', '--once')).status).toBe(0);
  expect(site.list('out').map((name) => name.split('-')[0])).toEqual(['orders', 'sales']);
  expect(ns(site.batches('out').flat())).toEqual([0, 1]);
});

test('a poller with the old name takes no more files once the new name has begun, which gets what they gain', async () => {
  const from = [{ folder: { path: 'in', after: 'keep', settle: '50ms', every: '50ms' } }];
  const route = routeTo({ folder: { path: 'out' } }, { from });
  const site = await system({ routes: { orders: route } });
  site.write('in/a.ndjson', '{"n":0}\n');
  const old = await site.start();
  await old.reaches('orders', ({ inFlight, destinations }) => inFlight === 0 && destinations.out.delivered === 1);

  site.configure({ routes: { sales: { ...route, replaces: 'orders' } } });
  const millrace = await site.start();
  await until('the hand-over', async () => (await site.server.call('KEYS', '*:hand-overs')).length > 0);
  site.write('in/b.ndjson', '{"n":1}\n');
  await millrace.reaches('sales', ({ destinations }) => destinations.out.delivered === 1);
  fs.appendFileSync(site.path('in/a.ndjson'), '{"n":2}\n');
  await millrace.reaches(
    'sales',
    ({ messages, backlog, inFlight }) => messages === 2 && backlog.items + inFlight === 0,
  );
  expect(await old.status('orders')).toMatchObject({ messages: 1 });
  expect(ns(site.batches('out').flat())).toEqual([0, 1, 2]);
});

test('a destination goes on if its wait for its old name ends just after a job was put back', async () => {
  const crm = await receiver();
  const site = await system({ routes: { orders: routeTo({ http: { url: crm.url } }) } });
  const predecessors = JSON.stringify(join(__dirname, '../../dist/libs/store/src/delivering/predecessors'));
  site.write(
    'wait-ends.js',
    `const { prototype } = require(${predecessors}).Predecessors;
    let asked = 0;
    prototype.waitsFor = () => (/dispatcher/.test(new Error().stack) && ++asked === 1 ? 'old' : undefined);`,
  );
  const millrace = await site.start(undefined, { nodeArgs: ['--require', './wait-ends.js'] });
  await send(millrace, numbered(1));
  await millrace.reaches('orders', ({ destinations }) => destinations.out.delivered === 1);
  expect(crm.taken()).toEqual(numbered(1));
});

test('a removed route can be discarded with its part of the spill, but not while a process works on it', async () => {
  const away = await receiver(() => 503);
  const store = { spill: { folder: { path: 'spill' } } };
  const kept = routeTo({ folder: { path: 'out' } });
  const orders = routeTo({ ...down, http: { url: away.url } }, { read: { format: 'raw' } });
  const site = await system({ store, routes: { orders, kept } }, { unaudited: 'A route is deleted.' });
  const old = await site.start();
  await old.post('orders', Buffer.alloc(2 ** 21, 'x'));
  await old.reaches('orders', ({ destinations }) => destinations.out.error);
  expect(fs.readdirSync(site.path('spill/millrace/orders'))).toHaveLength(1);

  site.configure({ store, routes: { kept } });
  const millrace = await site.start();
  const discard = () => millrace.call('/api/routes/orders/discard', { method: 'POST' });
  expect(await discard()).toMatchObject({ status: 409, body: { detail: expect.stringContaining('still works on') } });
  await old.kill('SIGTERM');
  expect(await until('the discard', async () => (await discard()).body.count)).toBe(1);
  expect(await storeKeys(site)).toEqual(['route']);
  expect(fs.readdirSync(site.path('spill/millrace/orders'))).toEqual([]);
  expect((await millrace.call('/api/overview')).body.removedRoutes).toEqual([]);
});
