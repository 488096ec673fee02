import { startValkey } from '../../testing/valkey';
import { system, until } from '../support/system';

const routes = { orders: { from: [{ http: {} }], to: { out: { folder: { path: 'outbox' } } } } };

test('a store that is away, at start or later, fails /readyz and intake but ends no process', async () => {
  const site = await system({ routes });
  await site.server.kill();
  const roles = ['gateway', 'poller,splitter,repository,delivery'];
  const processes = await Promise.all(roles.map((role) => site.start(role, { ready: false })));
  const [gateway] = processes;
  const statuses = (path) => Promise.all(processes.map(async (process) => (await process.call(path)).status));
  const readiness = (status) =>
    until(`/readyz to give ${status}`, async () => (await statuses('/readyz')).every((one) => one === status));

  for (const n of [1, 2]) {
    await readiness(503);
    expect(await statuses('/healthz')).toEqual([200, 200]);
    const refused = await gateway.post('orders', { refused: n });
    expect(refused.status).toBe(503);
    expect(refused.headers.get('retry-after')).toMatch(/^\d+$/);
    expect((await gateway.call('/api/routes')).status).toBe(503);

    await site.server.restart();
    await readiness(200);
    expect((await gateway.post('orders', { n })).status).toBe(202);
    await gateway.reaches('orders', ({ destinations }) => destinations.out.delivered === n);
    await site.server.kill();
  }

  expect(site.batches('outbox')).toEqual([[{ n: 1 }], [{ n: 2 }]]);
  await readiness(503);
  expect(await Promise.all(processes.map((process) => process.kill('SIGTERM')))).toEqual([0, 0]);
  for (const { logs } of processes) expect(logs.filter(({ msg }) => /store is away/.test(msg))).toHaveLength(3);
});

async function expectToStop(site, message) {
  const { status, stderr } = await site.run('run', '--port', '0');
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/not-the-password|^\s+at |"stack"/m);
  expect(status).toBe(1);
}

test('a wrong password stops with a message that names the setting', async () => {
  const server = await startValkey({ acl: true });
  const site = await system({ store: { password: 'not-the-password' }, routes }, { server });
  await expectToStop(site, /Cannot use the store at 127\.0\.0\.1:\d+: WRONGPASS.*store\.password/);
});

test.each([
  ['run scripts', '-@scripting'],
  ['use its channels', 'resetchannels'],
])('a user who may not %s stops with a message', async (_, rule) => {
  const site = await system({ routes }, { server: await startValkey({ acl: true }) });
  await site.server.call('ACL', 'SETUSER', site.config.store.username, rule);
  await expectToStop(site, /Cannot use the store at .*NOPERM.*ACL user/);
});

test.each([
  ['default', '-@all', /default user may not write.*"user default off ~\* \+@all"/],
  ['default', 'resetkeys', /default user may not write/],
  ['millrace', '-acl|dryrun', /Add \+acl\|dryrun/],
])('a server that may drop its data at a restart is refused: %s %s', async (user, rule, message) => {
  const site = await system({ routes }, { server: await startValkey({ acl: true }) });
  await site.server.call('ACL', 'SETUSER', user, rule);
  await expectToStop(site, message);
});

test('a store in a newer format stops with a message, and gets no work', async () => {
  const site = await system({ routes });
  await site.server.call('SET', 'millrace:format', '999');
  await expectToStop(site, /its data has format 999, .* Upgrade Millrace/);
  // BullMQ records a queue's settings as soon as it connects.
  const keys = (await site.server.call('KEYS', '*')).filter((key) => !/:q:.*:meta$/.test(key));
  expect(keys).toEqual(['millrace:format']);
  expect(await site.server.call('GET', 'millrace:format')).toBe('999');
});
