import { Queue, Worker } from 'bullmq';
import { startCluster, startSentinel, startValkey } from '../../../../testing/valkey';
import { keep, open, opened, script, until } from './testing/fixtures';

const add = script('add', `return redis.call('SADD', KEYS[1], ARGV[1])`);
const keys = [...'abcdef'].map((route) => `millrace:{${route}}:set`);

/** Makes durable writes until `finish()`, which checks that the store has every one that it confirmed. */
function writeSteadily(store) {
  let going = true;
  const writers = keys.map(async (key) => {
    let count = 0;
    do await store.run(add, key, [count++], { durable: true });
    while (going);
    await store.run(add, key, [count++], { durable: true });
    return count;
  });
  return async function finish() {
    going = false;
    const counts = await Promise.all(writers);
    expect(await Promise.all(keys.map((key) => store.command('scard', key)))).toEqual(counts);
  };
}

/** Gives a check that jobs and published texts get through, and that nothing has raised an error or a warning. */
async function startUsers(store) {
  const [done, heard, noise] = [new Set(), new Set(), []];
  const spies = [
    [process, 'emitWarning'],
    [console, 'error'],
    [console, 'warn'],
  ].map(([object, method]) => jest.spyOn(object, method).mockImplementation((what) => noise.push(String(what))));
  keep({ stop: () => spies.forEach((spy) => spy.mockRestore()) });
  const options = (n) => ({ connection: store.queueClient, prefix: `millrace:{r${n}}` });
  const queues = Array.from({ length: 30 }, (_, n) => keep(new Queue('work', options(n))));
  for (const n of [0, 1, 2]) {
    const worker = new Worker('work', async (job) => void done.add(job.name), {
      ...options(n),
      drainDelay: 1,
      runRetryDelay: 200,
    });
    keep({ stop: () => worker.close(true) });
  }
  await store.subscribe('millrace:news', (text) => heard.add(text));
  return async function expectService(round) {
    await Promise.all(queues.map((queue, n) => queue.add(`${round}${n}`, {})));
    await until(() => [0, 1, 2].every((n) => done.has(`${round}${n}`)));
    await until(() => (store.publish('millrace:news', round), heard.has(round)));
    expect(noise).toEqual([]);
  };
}

test('one server with TLS and an ACL user that is kept to its prefix serves on after a restart', async () => {
  const rights = [
    'on',
    '>narrow',
    '~millrace:*',
    '&millrace:*',
    '+@all',
    '-@dangerous',
    '+info',
    '+config|get',
    '+acl|dryrun',
  ];
  const server = keep(
    await startValkey({ tls: true, acl: true, server: 'valkey-server', args: ['--user', 'narrow', ...rights] }),
  );
  const store = await opened({ ...server.store, username: 'narrow', password: 'narrow' });
  const [expectService, finish] = [await startUsers(store), writeSteadily(store)];
  await expectService('before');
  await server.restart();
  await expectService('after');
  await finish();
});

test('Sentinel loses no confirmed write in a planned failover, or when the primary is killed', async () => {
  const group = keep(await startSentinel({ tls: true, acl: true }));
  const { sentinel } = group.store;
  await expect(open({ ...group.store, sentinel: { ...sentinel, password: 'no' } }).opened).rejects.toThrow(
    /store\.sentinel\.password/,
  );
  await expect(open({ ...group.store, sentinel: { ...sentinel, name: 'no' } }).opened).rejects.toThrow(
    /store\.sentinel\.name/,
  );
  await expect(open({ ...group.store, password: 'no' }).opened).rejects.toThrow(/store\.password/);

  const store = await opened(group.store);
  const [expectService, finish] = [await startUsers(store), writeSteadily(store)];
  await expectService('before');
  const first = await group.primary();
  await group.failover();
  const second = await group.primary();
  // The sentinels would take eight seconds to do this.
  await first.call('REPLICAOF', '127.0.0.1', second.port);
  await expectService('between');
  await until(async () => (await first.call('INFO', 'replication')).includes('master_link_status:up'));
  await finish();

  await until(async () => {
    await store.run(add, 'millrace:probe', [1], { durable: true });
    return (await second.call('INFO', 'commandstats')).includes('cmdstat_wait:');
  });
  await Promise.all(keys.map((key) => store.command('del', key, [], { durable: true })));
  const finishAgain = writeSteadily(store);
  await group.killPrimary();
  await expectService('after');
  await finishAgain();
});

test('a replaced primary that one stale sentinel still names confirms no write', async () => {
  const group = keep(await startSentinel());
  const old = await group.primary();
  await group.failover();
  const current = await group.primary();
  // The first sentinel forgets the failover, and the others are kept from demoting the old primary.
  for (const sentinel of group.sentinels) await sentinel.call('SENTINEL', 'REMOVE', 'millrace');
  const name = (sentinel, { port }) => sentinel.call('SENTINEL', 'MONITOR', 'millrace', '127.0.0.1', port, 2);
  await Promise.all(group.sentinels.map((sentinel, at) => name(sentinel, at === 0 ? old : current)));
  expect(await old.call('INFO', 'replication')).toContain('role:master');

  const store = open(group.store);
  const written = store.run(add, keys[0], ['a'], { durable: true });
  // Each check of a server starts with a script, so two of them mean that it was reached, and then reached again or used.
  await until(async () => /cmdstat_eval:calls=(?!1,)/.test(await old.call('INFO', 'commandstats')));
  await group.sentinels[0].call('SENTINEL', 'REMOVE', 'millrace');
  await name(group.sentinels[0], current);
  await written;
  expect([await old.call('SCARD', keys[0]), await current.call('SCARD', keys[0])]).toEqual([0, 1]);
});

describe('a cluster', () => {
  test('spreads keys over its shards, and serves on after one restarts', async () => {
    const cluster = keep(await startCluster({ tls: true, acl: true }));
    await expect(open({ ...cluster.store, password: 'no' }).opened).rejects.toThrow(/store\.password/);
    const store = await opened(cluster.store);
    const [expectService, finish] = [await startUsers(store), writeSteadily(store)];
    await expectService('before');
    await cluster.servers[1].kill();
    await until(() => !store.ready);
    await cluster.servers[1].restart();
    await expectService('after');
    await finish();
    for (const server of cluster.servers) expect(await server.call('KEYS', '*:set')).not.toEqual([]);
  });

  test('lets a queue client disconnect just as a redirection arrives', async () => {
    const { servers, store: settings } = keep(await startCluster());
    const client = (await opened(settings)).queueClient.duplicate();
    await client.ping();
    client.disconnect();
    client.connectionPool.findOrCreate({ host: '127.0.0.1', port: servers[0].port });
    await until(() => client.status === 'end');
    expect(client.nodes()).toEqual([]);
  });

  test('is checked on every shard, and followed when a slot moves', async () => {
    const { servers, store: settings } = keep(await startCluster());
    await servers[2].call('CONFIG', 'SET', 'maxmemory-policy', 'volatile-lru');
    await expect(open(settings).opened).rejects.toThrow(/volatile-lru/);
    await servers[2].call('CONFIG', 'SET', 'maxmemory-policy', 'noeviction', 'maxmemory', 100_000_000);
    const store = await opened(settings);
    expect(store.memoryLimitBytes).toBe(70_000_000);

    const [slot, owner] = [await servers[0].call('CLUSTER', 'KEYSLOT', 'b'), await servers[2].call('CLUSTER', 'MYID')];
    await servers[2].call('CLUSTER', 'SETSLOT', slot, 'IMPORTING', await servers[0].call('CLUSTER', 'MYID'));
    for (const server of servers.toReversed()) await server.call('CLUSTER', 'SETSLOT', slot, 'NODE', owner);
    expect(await store.run(add, '{b}:moved', [1])).toBe(1);
    expect(await servers[2].call('SCARD', '{b}:moved')).toBe(1);
  });
});
