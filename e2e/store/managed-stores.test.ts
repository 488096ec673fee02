// Managed services are simulated here, by a proxy that refuses what each is said to refuse.
import { PROVIDERS, startProviderProxy } from '../../testing/provider-proxy';
import { startCluster, startValkey } from '../../testing/valkey';
import { besideHealthy } from '../support/neighbours';
import { numbered, routeTo, send } from '../support/orders';
import { afterwards, ndjson, range, system, until } from '../support/system';

const routes = {
  orders: routeTo({ batch: { count: 2 }, folder: { path: 'out' } }, { dedupe: { key: 'n' } }),
  healthy: routeTo({ folder: { path: 'healthy' } }),
};

/** With a replica, as managed services have. */
async function behind(refusals) {
  const server = await startValkey();
  const replica = await startValkey({ args: ['--replicaof', '127.0.0.1', server.port] });
  const proxy = await startProviderProxy(server, refusals);
  afterwards(() => Promise.all([proxy.stop(), replica.stop()]));
  await until('the replica', async () => (await server.call('INFO', 'replication')).includes('state=online'));
  const site = await system({ store: { url: proxy.url }, routes }, { server });
  return { site, set: (store) => site.configure({ store: { url: proxy.url, ...store }, routes }) };
}

test.each([
  ['Azure Managed Redis and Redis Cloud', /does not offer WAIT.*store\.durability to provider/, 'provider'],
  ['ElastiCache', /give it a replica and set store\.durability to memory/, 'memory'],
  ['ElastiCache Serverless', /maxmemory-policy is not shown.*store\.durability to provider/, 'provider'],
  ['MemoryDB', /as MemoryDB does, set store\.durability to provider/, 'provider'],
])(
  'on %s, Millrace says at the start what is missing, and works once that advice is followed',
  async (name, advice, durability) => {
    const { site, set } = await behind(PROVIDERS[name]);
    expect(await site.run('run', '--port', '0')).toMatchObject({ status: 1, stderr: expect.stringMatching(advice) });

    set({ durability });
    const millrace = await site.start();
    expect((await millrace.post('orders', `${ndjson([...numbered(2), { n: 1 }])}broken\n`)).status).toBe(202);
    await millrace.reaches('orders', ({ dead, destinations }) => dead === 1 && destinations.out.delivered === 2);
    await send(millrace, numbered(1), 'healthy');
    await millrace.reaches('healthy', ({ destinations }) => destinations.out.delivered === 1);
    for (const path of ['/api/overview', '/metrics']) expect((await millrace.call(path)).status).toBe(200);
    expect(millrace.logs.filter(({ level }) => level === 'error')).toEqual([]);
  },
);

test('a server that lacks commands is refused at the start, by their names', async () => {
  const { site } = await behind({ missing: ['bzpopmin'], notInScripts: ['time', 'xadd'] });
  const { status, stderr } = await site.run('run', '--port', '0');
  expect([status, stderr]).toEqual([1, expect.stringContaining('does not offer TIME, XADD, BZPOPMIN')]);
});

test('a server without `maxmemory` gets a warning, unless `store.memory` is set', async () => {
  const site = await system({ routes });
  await (await site.start('gateway')).logged(/no maxmemory, so Millrace lets it use 1 GiB/);
  site.configure({ store: { memory: '96MiB' }, routes });
  expect((await site.start('gateway')).stderr).not.toMatch(/maxmemory/);
});

test('a route waits while its slot moves to another shard, others go on, and nothing is lost or doubled', async () => {
  const cluster = await startCluster();
  const orders = routeTo({ key: 'key', batch: { count: 5 }, folder: { path: 'out' } });
  const { site, millrace, expectHealthy } = await besideHealthy({ orders }, {}, { server: cluster });
  const { servers } = cluster;
  const slot = await servers[0].call('CLUSTER', 'KEYSLOT', '{orders}');
  const [from, to] = [0, 1].map((step) => servers[(Math.floor((3 * slot) / 16384) + step) % 3]);
  const [fromId, toId] = await Promise.all([from, to].map((server) => server.call('CLUSTER', 'MYID')));
  const items = range(3000).map((n) => ({ n, key: n % 3 }));
  await send(millrace, items);
  await millrace.reaches('orders', ({ destinations }) => destinations.out.delivered > 0);

  await to.call('CLUSTER', 'SETSLOT', slot, 'IMPORTING', fromId);
  await from.call('CLUSTER', 'SETSLOT', slot, 'MIGRATING', toId);
  for (let keys; (keys = await from.call('CLUSTER', 'GETKEYSINSLOT', slot, 8)).length > 0;) {
    await from.call('MIGRATE', '127.0.0.1', to.port, '', 0, 5000, 'KEYS', ...keys);
    await expectHealthy();
  }
  for (const server of new Set([to, from, ...servers])) await server.call('CLUSTER', 'SETSLOT', slot, 'NODE', toId);

  const more = range(15, 3000).map((n) => ({ n, key: n % 3 }));
  await send(millrace, more);
  await millrace.reaches('orders', ({ destinations }) => destinations.out.delivered === 3015);
  const arrived = site.batches('out').flat();
  for (const key of range(3)) {
    const own = (list) => list.filter((item) => item.key === key);
    expect(own(arrived)).toEqual(own([...items, ...more]));
  }
});
