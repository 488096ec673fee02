import fs from 'node:fs';
import { migrate } from '../../libs/store/src/migration/scripts';
import { releasedEntryPoint } from '../../testing/released';
import { startTcpProxy } from '../../testing/tcp-proxy';
import { numbered, routeTo, send, sortedNumbers } from '../support/orders';
import { afterwards, ndjson, range, receiver, system, until } from '../support/system';

jest.setTimeout(240_000);

const KEYS = 3;
const IN_LINE = 1200;
const IN_FILE = 30_000;
const LARGE = 'x'.repeat(2 ** 21);
const keyed = (count, first = 0) => range(count, first).map((n) => ({ n, key: n % KEYS }));
const post = (millrace, path, body?) => millrace.call(`/api/${path}`, { method: 'POST', body: JSON.stringify(body) });
const out = (figures) => (status) =>
  Object.entries(figures).every(([name, value]) => status.destinations.out[name] === value);

/** A route for each state that work can be in. Until `partner.isWell`, the receivers fail or hang. */
async function siteWithReceivers() {
  const partner = { isWell: false };
  const untilWell = (answer) => receiver(() => (partner.isWell ? 200 : answer()));
  const receivers = {
    failing: await untilWell(() => 503),
    held: await untilWell(() => 503),
    sending: await untilWell(() => new Promise(() => undefined)),
    run: await receiver(() => (partner.isWell || receivers.run.arrivals.length <= 5 ? 200 : 503)),
  };
  const to = (name) => ({ http: { url: receivers[name].url } });
  const files = (name, batch = { count: 2 }) => ({ batch, folder: { path: name, name: '{seq}.ndjson' } });
  const routes = {
    done: routeTo(files('done'), { dedupe: { key: 'n' }, index: { n: 'n' } }),
    open: routeTo(files('open', { count: 5, window: '1h' })),
    paused: routeTo(files('paused')),
    spilled: routeTo({ folder: { path: 'spilled' } }, { read: { format: 'raw' } }),
    failing: routeTo({ ...to('failing'), key: 'key', batch: { count: 1 }, retry: { delay: '1h', maxDelay: '1h' } }),
    held: routeTo({ ...to('held'), batch: { count: 2 }, retry: { attempts: 1 } }),
    sending: routeTo({ ...to('sending'), batch: { count: 2 } }),
    run: routeTo({ ...to('run'), retry: { delay: '1h', maxDelay: '1h' } }),
    unassigned: routeTo(files('unassigned')),
    unsplit: routeTo(files('unsplit')),
    file: routeTo(files('file', { count: 1000 }), {
      from: [{ folder: { path: 'in', settle: '0s' } }],
      backlog: { items: 2000 },
    }),
  };
  const site = await system({ store: { spill: { folder: { path: 'spill' } } }, routes });
  return { site, partner, receivers };
}

async function fillWithRelease({ site, receivers }) {
  const start = (role) => site.start(role, { entryPoint: releasedEntryPoint() });
  const [gateway, splitter, repository, delivery] = await Promise.all(
    ['gateway,poller', 'splitter', 'repository', 'delivery'].map(start),
  );
  const once = { 'idempotency-key': 'first' };
  const { id } = (await gateway.post('done', `${ndjson(numbered(4))}not JSON\n`, once)).body;
  await gateway.reaches('done', (status) => out({ delivered: 4 })(status) && status.dead === 1);
  await gateway.post('done', 'broken\nbroken\n');
  await gateway.reaches('done', ({ dead }) => dead === 3);
  const [, retried, discarded] = (await gateway.call('/api/routes/done/dead')).body.entries.map((letter) => letter.id);
  await post(gateway, 'routes/done/dead/retry', { ids: [retried] });
  await post(gateway, 'routes/done/dead/discard', { ids: [discarded] });
  await gateway.reaches('done', ({ deadEver }) => deadEver === 4);

  await Promise.all(['paused', 'spilled', 'file'].map((route) => post(gateway, `routes/${route}/pause`)));
  await send(gateway, numbered(3), 'open');
  await send(gateway, numbered(4), 'paused');
  await gateway.post('spilled', LARGE);
  await send(gateway, keyed(IN_LINE), 'failing');
  await send(gateway, numbered(6), 'held');
  await send(gateway, numbered(4), 'sending');
  await send(gateway, numbered(20), 'run');
  site.write('in/large.ndjson', ndjson(numbered(IN_FILE)));
  await gateway.reaches('open', ({ openBatches }) => openBatches === 1);
  await gateway.reaches('paused', out({ pending: 4 }));
  await gateway.reaches('spilled', out({ pending: 1 }));
  await gateway.reaches('failing', out({ pending: IN_LINE, failures: KEYS }));
  await gateway.reaches('held', out({ held: 2, pending: 4 }));
  await gateway.reaches('run', out({ delivered: 5, failures: 1 }));
  await gateway.reaches('file', ({ items }) => items >= 2000);
  await until('a call that hangs', () => receivers.sending.arrivals.length === 1);

  await repository.kill();
  await send(gateway, numbered(4), 'unassigned');
  await gateway.reaches('unassigned', ({ unassigned }) => unassigned === 1);
  await splitter.kill();
  await send(gateway, numbered(4), 'unsplit');
  return { gateway, delivery, id, once, mended: [retried, discarded] };
}

function figuresOf({ name, messages, items, dead, duplicates, openBatches, heldBatches, paused, destinations }) {
  const { pending, delivered, held, batches } = destinations.out;
  return {
    name,
    messages,
    items,
    dead,
    duplicates,
    openBatches,
    heldBatches,
    paused,
    pending,
    delivered,
    held,
    batches,
  };
}

test('a store of format 1, with work in every state, is migrated through kills and loses nothing', async () => {
  const parts = await siteWithReceivers();
  const { site, partner, receivers } = parts;
  const { gateway: released, delivery, id, once, mended } = await fillWithRelease(parts);
  expect(fs.readdirSync(site.path('spill/millrace/spilled'))).toHaveLength(1);
  const read = async (millrace) => ({
    figures: (await millrace.call('/api/routes')).body.map(figuresOf),
    events: (await millrace.call(`/api/trace/${id}.2`)).body.events,
    mends: await Promise.all(mended.map(async (one) => (await millrace.call(`/api/trace/${one}`)).body.events)),
    causes: (await millrace.call('/api/routes/done/dead/causes')).body,
    letters: (await millrace.call('/api/routes/done/dead')).body.entries.map((letter) => [letter.id, letter.error]),
  });
  const before = await read(released);

  const proxy = await startTcpProxy(site.server.port);
  afterwards(() => proxy.stop());
  site.configure({ ...site.config, store: { ...site.config.store, url: `redis://127.0.0.1:${proxy.port}` } });
  for (const steps of [1, 3]) {
    const doomed = await site.start('gateway', { ready: false });
    for (let left = steps; left > 0; left--) await proxy.loseReplyTo(migrate.sha);
    await doomed.kill();
    expect(doomed.stderr).not.toMatch(/The store is migrated/);
  }
  for (const old of [released, delivery]) await old.logged(/its data has format \d/);
  expect((await released.post('done', ndjson([{ n: 99 }]))).status).toBe(503);

  const gateway = await site.start('gateway');
  expect(await read(gateway)).toEqual(before);
  const listed = async (route, query) => (await gateway.call(`/api/routes/${route}/messages?${query}`)).body.entries;
  expect(await listed('done', 'state=dead')).toMatchObject([
    { items: 2, dead: 2, discarded: 1 },
    { id, items: 5, delivered: 4, dead: 1 },
  ]);
  expect(await listed('held', 'state=held')).toMatchObject([{ items: 6, pending: 6, held: 2 }]);
  expect(await listed('file', 'name=large.ndjson')).toMatchObject([{ state: 'pending', delivered: 0 }]);

  partner.isWell = true;
  await site.start('poller,splitter,repository,delivery');
  await gateway.reaches('sending', out({ delivered: 4 }));
  for (const route of ['unassigned', 'unsplit']) await gateway.reaches(route, out({ delivered: 4 }));
  // What an operator or a backoff had stopped stays stopped.
  expect(await gateway.status('paused')).toMatchObject({ paused: true, destinations: { out: { delivered: 0 } } });
  expect((await gateway.status('held')).destinations.out).toMatchObject({ held: 2, delivered: 0 });
  expect(receivers.failing.arrivals).toHaveLength(KEYS);

  for (const path of [
    'paused/resume',
    'spilled/resume',
    'file/resume',
    'failing/retry',
    'run/retry',
    'held/held/retry',
  ])
    expect((await post(gateway, `routes/${path}`)).status).toBe(200);
  await send(gateway, numbered(2, 3), 'open');
  await send(gateway, keyed(KEYS, IN_LINE), 'failing');
  expect((await gateway.post('done', `${ndjson(numbered(4))}not JSON\n`, once)).body.id).toBe(id);
  await send(gateway, numbered(6), 'done');
  const expected = {
    done: 6,
    open: 5,
    paused: 4,
    spilled: 1,
    failing: IN_LINE + KEYS,
    held: 6,
    run: 20,
    file: IN_FILE,
  };
  for (const [route, delivered] of Object.entries(expected))
    await gateway.reaches(route, out({ delivered, pending: 0 }), 90_000);

  for (const [route, count] of Object.entries({
    done: 6,
    open: 5,
    paused: 4,
    unassigned: 4,
    unsplit: 4,
    file: IN_FILE,
  }))
    expect(site.batches(route).flatMap((items) => items.map(({ n }) => n))).toEqual(range(count));
  expect(fs.readFileSync(site.path('spilled', site.list('spilled')[0]), 'utf8') === LARGE).toBe(true);
  expect(site.list('done')).toEqual([1, 2, 3].map((seq) => `000000000${seq}.ndjson`));
  for (const name of ['held', 'run']) expect(receivers[name].taken()).toEqual(numbered(expected[name]));
  expect(sortedNumbers(receivers.sending.taken())).toEqual(range(4));
  for (const key of range(KEYS)) {
    const own = (items) => items.filter((item) => item.key === key);
    expect(own(receivers.failing.taken())).toEqual(own(keyed(IN_LINE + KEYS)));
  }
  expect((await gateway.call('/api/search?q=2')).body.entries.map((entry) => entry.id)).toContain(`${id}.3`);
  expect((await post(gateway, 'routes/done/dead/discard', { all: true })).body.count).toBe(2);
  await gateway.reaches('done', ({ dead, storedBytes }) => dead === 0 && storedBytes === 0);
  for (const old of [released, delivery]) expect(await old.kill('SIGTERM')).toBe(0);
});
