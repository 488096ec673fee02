import { startCluster, startSentinel, startValkey } from '../../testing/valkey';
import { documentedRights } from '../deployment/documented';
import { byKey, insist, itemsOf, repeating, traffic } from '../deployment/traffic';
import { ndjson, receiver, system, until } from '../support/system';

const rights = documentedRights();
const login = { username: 'least', password: 'l3ast/p@ss' };
const rules = (list) => [login.username, 'on', `>${login.password}`, ...list];
const secured = { tls: true, acl: true, args: ['--user', ...rules(rights.server)] };
/** On a cluster of three, each lies on another shard. */
const ROUTES = ['orders', 'invoices', 'payments'];
/** Between a sender's messages. It is far below the batches' window, so a fault meets unfinished work. */
const PAUSE_MS = 50;

const toFiles = (name, source = { http: {} }) => ({
  from: [source],
  read: { format: 'ndjson' },
  to: { out: { key: 'k', batch: { count: 100, window: '300ms' }, folder: { path: name } } },
});

/**
 * Runs `faults` under load, on routes fed by HTTP and by a mailbox and on a request/reply route, as a user with the least
 * rights. `faults` gets a function that waits until every one of them has moved on.
 */
async function expectToRideOut(server, store, faults) {
  const erp = await receiver(({ items }) => ({ body: items.map(({ n }) => ({ double: 2 * n })) }));
  const http = { url: erp.url, results: { each: '$' } };
  const routes = {
    ...Object.fromEntries(ROUTES.map((name) => [name, toFiles(name)])),
    files: toFiles('files', { folder: { path: 'inbox', every: '100ms', settle: '100ms' } }),
    prices: {
      from: [{ http: {} }],
      reply: { destination: 'erp' },
      to: { erp: { batch: { count: 10 }, write: { format: 'json' }, http } },
    },
  };
  const site = await system({ store: { ...login, ...store }, routes }, { server });
  // No role is in two processes, so no worker can hide that another has stopped.
  const processes = await Promise.all(
    ['gateway,poller,repository', 'splitter,delivery'].map((role) => site.start(role)),
  );
  const [gateway] = processes;

  const answers = new Set();
  const senders = Object.fromEntries(ROUTES.map((name) => [name, traffic([gateway], name, answers, PAUSE_MS)]));
  senders.files = repeating((n) => site.write(`inbox/${String(n).padStart(6, '0')}.ndjson`, ndjson(itemsOf(n))), 100);
  const caller = repeating(async (n) => {
    const reply = await insist([gateway], 'prices', `call${n}`, { n }, answers);
    expect(reply).toMatchObject({ status: 200, body: { double: 2 * n } });
  }, PAUSE_MS);
  const logs = () => processes.map(({ stderr }) => stderr).join('');
  const delivered = (name, messages) =>
    until(
      async () => `${messages} messages of ${name}, at ${JSON.stringify(await gateway.status(name))}\n${logs()}`,
      async () => (await gateway.status(name)).destinations.out.delivered >= itemsOf(0).length * messages,
      60_000,
    );
  const movesOn = async () => {
    const calls = caller.steps;
    await Promise.all(Object.entries(senders).map(([name, { steps }]) => delivered(name, steps + 3)));
    await until(
      async () => `replies: ${await caller.stop().catch(String)}\n${logs()}`,
      () => caller.steps > calls + 1,
    );
  };
  const nothingDenied = async () => {
    for (const one of [...(server.servers ?? [server]), ...(server.sentinels ?? [])])
      if (one.alive) expect(await one.call('ACL', 'LOG')).toEqual([]);
  };

  await movesOn();
  await nothingDenied();
  await faults(movesOn);
  await movesOn();

  await Promise.all([caller, ...Object.values(senders)].map((loop) => loop.stop()));
  for (const [name, { steps }] of Object.entries(senders)) {
    await delivered(name, steps);
    expect(byKey(site.batches(name).flat())).toEqual(byKey(itemsOf(0, steps)));
    expect(await gateway.status(name)).toMatchObject({ messages: steps, dead: 0 });
  }
  expect([...answers].filter((status) => status !== 503).sort()).toEqual([200, 202]);
  await nothingDenied();
  expect(logs()).not.toContain(login.password);
  expect(await Promise.all(processes.map((process) => process.kill('SIGTERM')))).toEqual([0, 0]);
}

describe('under load, with TLS and the least rights, work resumes with nothing lost or repeated', () => {
  test('when the one server is killed, and when it is restarted in good order', async () => {
    const server = await startValkey(secured);
    await expectToRideOut(server, {}, async (movesOn) => {
      await server.restart();
      await movesOn();
      await server.kill('SIGTERM');
      await server.restart();
    });
  });

  test('when Sentinel hands over to the replica, and when the new primary is killed', async () => {
    const group = await startSentinel(secured);
    for (const sentinel of group.sentinels) await sentinel.call('ACL', 'SETUSER', ...rules(rights.sentinel));
    await expectToRideOut(group, { sentinel: { ...group.store.sentinel, ...login } }, async (movesOn) => {
      const first = await group.primary();
      await group.failover();
      await until('the old primary to follow', async () =>
        (await first.call('INFO', 'replication')).includes('master_link_status:up'),
      );
      await movesOn();
      await group.killPrimary();
    });
  });

  test('when each shard of a cluster is killed in turn', async () => {
    const cluster = await startCluster(secured);
    await expectToRideOut(cluster, {}, async (movesOn) => {
      for (const shard of cluster.servers) {
        const keys = await shard.call('KEYS', 'millrace:{*');
        expect(ROUTES.filter((name) => keys.some((key) => key.includes(`{${name}}`)))).toHaveLength(1);
        await shard.restart();
        await movesOn();
      }
    });
  });
});
