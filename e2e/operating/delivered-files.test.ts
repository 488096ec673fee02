import { gunzipSync } from 'node:zlib';
import * as schemas from '../../apps/gateway/src/api/schemas';
import { place } from '../support/places';
import { ndjson, range, system } from '../support/system';

const orders = (count, first = 0) => range(count, first).map((n) => ({ n, region: `r${n % 3}` }));
const route = (to) => ({ from: [{ http: {} }], read: { format: 'ndjson' }, to });

async function listAll(gateway, query) {
  const entries = [];
  for (let next = ''; next !== undefined;) {
    const { body } = await gateway.call(`/api/routes/orders/batches?state=delivered&${query}&next=${next}`);
    entries.push(...schemas.BatchPage.parse(body).entries);
    next = body.next;
  }
  return entries;
}

async function download({ url }, id) {
  const response = await fetch(`${url}/api/content/${id}/download`);
  return { disposition: response.headers.get('content-disposition'), bytes: Buffer.from(await response.arrayBuffer()) };
}

test.each(['sftp', 's3'])('files on %s are listed, downloaded and replayed by name, from any replica', async (kind) => {
  const partner = await place(kind);
  const site = await system({
    routes: {
      orders: route({
        // Every file of a region wants the same name, so all but the first get a suffix.
        packed: {
          key: 'region',
          batch: { count: 4 },
          write: { format: 'csv', compress: 'gzip' },
          map: { n: 'n' },
          ...partner.at('packed', { name: '{key}/Zürich "orders".{ext}', exists: 'suffix' }),
        },
        single: { when: 'n < 5', ...partner.at('single', { name: 'order-{seq}.json' }) },
      }),
    },
  });
  Object.assign(site.env, partner.env);
  const [one, other] = await Promise.all([site.start(), site.start()]);
  const { id: message } = (await one.post('orders', ndjson(orders(12)))).body;
  await other.post('orders', ndjson(orders(12, 12)));
  const delivered = (count) =>
    one.reaches('orders', ({ destinations: { packed, single } }) => packed.delivered + single.delivered === count);
  await delivered(29);

  const batches = await listAll(other, 'destination=packed&limit=4');
  expect(batches.map(({ name }) => name).sort()).toEqual(await partner.visible('packed'));
  expect(batches).toHaveLength(6);
  for (const { id, name, bytes, compress } of batches) {
    const [file, got] = await Promise.all([partner.get(`packed/${name}`), download(one, id)]);
    expect(got.bytes).toEqual(Buffer.from(file));
    expect(decodeURIComponent(got.disposition.split("UTF-8''")[1])).toBe(name.split('/')[1]);
    expect(got.disposition).toMatch(/^attachment; filename="Z_rich _orders_[-\w]*\.csv\.gz";/);
    const content = (await one.call(`/api/content/${id}`)).body;
    expect([bytes, content.bytes, compress]).toEqual([gunzipSync(file).length, gunzipSync(file).length, 'gzip']);
  }

  const wayOf = async (n) =>
    (await other.call(`/api/trace/${message}.${n + 1}`)).body.deliveries.find((way) => way.destination === 'single');
  for (const n of range(5)) {
    const { name, batch } = await wayOf(n);
    const file = Buffer.from(await partner.get(`single/${name}`));
    expect(JSON.parse(String(file)).n).toBe(n);
    expect(await download(one, batch)).toEqual({ disposition: `attachment; filename="${name}"`, bytes: file });
    expect((await one.call(`/api/trace/${batch}`)).body.batch).toMatchObject({ name, bytes: file.length });
  }

  const firsts = [
    ['packed', batches[0].id, batches[0].name],
    ['single', (await wayOf(3)).batch, (await wayOf(3)).name],
  ];
  const replays = await Promise.all(
    firsts.map(([, id]) => other.call(`/api/batches/${id}/replay`, { method: 'POST' })),
  );
  await delivered(34);
  for (const [at, [destination, , name]] of firsts.entries()) {
    const [latest] = await listAll(one, `destination=${destination}`);
    expect(latest).toMatchObject({ id: replays[at].body.id, reason: 'replay' });
    expect(latest.name).not.toBe(name);
    expect(await partner.get(`${destination}/${latest.name}`)).toEqual(await partner.get(`${destination}/${name}`));
  }
  expect([await partner.visible('packed'), await partner.visible('single')].map(({ length }) => length)).toEqual([
    7, 6,
  ]);
});

test('delivered batches are filtered by destination and time, and paged without a gap or a repeat', async () => {
  const site = await system({
    routes: {
      orders: route({
        common: { key: 'region', batch: { count: 1 }, folder: { path: 'common' } },
        rare: { when: 'n = 0', batch: { count: 1 }, folder: { path: 'rare' } },
        run: { when: 'n >= 100', folder: { path: 'run' } },
      }),
    },
  });
  const gateway = await site.start();
  const settled = (items) =>
    gateway.reaches('orders', (status) => status.items === items && status.backlog.items === 0);
  await gateway.post('orders', ndjson(orders(100)));
  await settled(100);
  const middle = new Date(Date.parse((await listAll(gateway, ''))[0].finishedAt) + 1).toISOString();
  const { id: message } = (await gateway.post('orders', ndjson(orders(150, 100)))).body;
  await settled(250);

  const all = await listAll(gateway, 'limit=1000');
  const times = all.map(({ finishedAt }) => finishedAt);
  expect(times).toEqual(times.toSorted().reverse());
  expect(await listAll(gateway, 'limit=7')).toEqual(all);
  const names = async (query) => (await listAll(gateway, query)).map(({ name }) => name).sort();
  expect(await names('destination=common&limit=33')).toEqual(site.list('common'));
  expect(await names(`destination=common&to=${middle}&limit=33`)).toEqual(site.list('common').slice(0, 100));
  expect(await names(`destination=common&from=${middle}`)).toEqual(site.list('common').slice(100));
  expect(await names(`destination=rare&from=${middle}`)).toEqual([]);

  const call = (query) => gateway.call(`/api/routes/orders/batches?${query}`);
  // However much is newer, it is on the first page.
  expect((await call('state=delivered&destination=rare&limit=1')).body).toEqual({
    entries: [expect.objectContaining({ name: site.list('rare')[0] })],
    now: expect.any(String),
  });
  // A run of more than a hundred has a record of its own, and takes several attempts.
  for (const n of [1, 101, 150]) {
    const { deliveries } = (await gateway.call(`/api/trace/${message}.${n}`)).body;
    expect(deliveries.find(({ destination }) => destination === 'run').name).toBe(site.list('run')[n - 1]);
  }
  const { stdout } = await site.run('batches', 'delivered', 'orders', '--destination', 'run', '--url', gateway.url);
  expect(stdout).toContain(`${site.list('run')[0]} and `);

  const wrong = [
    'state=delivered&destination=nobody',
    'state=delivered&from=soon',
    'state=held&from=1h',
    'state=delivered&next=x',
  ];
  expect((await Promise.all(wrong.map(call))).map(({ status, body }) => `${status} ${body.detail}`)).toEqual(
    [/^400.*It has: common, rare, run/, /^400.*"from"/, /^400.*state=delivered/, /^400.*"next"/].map((text) =>
      expect.stringMatching(text),
    ),
  );
});
