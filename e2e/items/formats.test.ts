import fs from 'node:fs';
import { operated } from '../support/operator';
import { LONG_MS, QUICK } from '../support/places';
import { range, receiver } from '../support/system';

jest.setTimeout(LONG_MS);

test('a fixed-width file without its trailer delivers nothing, at any size and on a retry', async () => {
  const fields = [
    { width: 1, equals: 'D' },
    { name: 'n', width: 99 },
  ];
  const { site, gateway, send, post, reaches, delivered } = await operated({
    from: [{ http: {} }, { folder: { path: 'in', ...QUICK, settle: '0s' } }],
    read: { format: 'fixed', fields, trailer: [{ width: 1, equals: 'T' }] },
    to: { out: { batch: { window: '100ms' }, write: { format: 'ndjson' }, folder: { path: 'out' } } },
  });
  const records = (count) =>
    range(count)
      .map((n) => `D${String(n).padStart(99, '0')}\n`)
      .join('');
  const settled = (dead) => reaches((status) => status.dead === dead && status.inFlight === 0);
  await send(records(2));
  site.write('large', records(30_000));
  fs.mkdirSync(site.path('in'), { recursive: true });
  fs.renameSync(site.path('large'), site.path('in/large'));
  await settled(2);
  expect((await post('routes/orders/dead/retry', { all: true })).body.count).toBe(2);
  await settled(2);

  await send(`${records(3)}T\n`);
  await delivered(3);
  expect(
    site
      .batches('out')
      .flat()
      .map(({ n }) => Number(n)),
  ).toEqual([0, 1, 2]);
  expect(await gateway.status('orders')).toMatchObject({ dead: 2 });
});

test('an HTTP delivery names its charset, unless the destination sets the content type', async () => {
  const partner = await receiver();
  const write = { format: 'csv', encoding: 'cp1252' };
  const { send, delivered } = await operated({
    to: {
      out: { write, http: { url: `${partner.url}/out` } },
      own: { write, http: { url: `${partner.url}/own`, headers: { 'Content-Type': 'text/plain' } } },
    },
  });
  await send([{ a: '€' }]);
  await Promise.all([delivered(1), delivered(1, 'own')]);
  const seen = partner.arrivals.map(({ url, headers, body }) => [url, headers['content-type'], body.toString('hex')]);
  expect(seen.sort()).toEqual([
    ['/out', 'text/csv; charset=windows-1252', '610a800a'],
    ['/own', 'text/plain', '610a800a'],
  ]);
});

test('a row of totals is traced as dropped, and a file of another kind is one dead letter', async () => {
  const { site, send, trace, reaches } = await operated({
    read: { format: 'csv' },
    to: { out: { batch: { window: '100ms' }, folder: { path: 'out' } } },
  });
  const armour = await send('-----BEGIN PGP MESSAGE-----\n\nhF4DT6jv\n8EqDlXIS\n-----END PGP MESSAGE-----\n');
  const table = await send('Prices, January\nsku;price\nA;1,50\nB;0,75\nSumme;2,25\n');
  const status = await reaches(({ destinations, inFlight }) => destinations.out.delivered >= 2 && inFlight === 0);
  expect(status).toMatchObject({ items: 3, dropped: 1, dead: 1 });
  expect(site.batches('out').flat()).toEqual([
    { sku: 'A', price: '1,50' },
    { sku: 'B', price: '0,75' },
  ]);
  expect(await trace(`${table}.3`)).toMatchObject({ state: 'dropped' });
  expect(JSON.stringify(await trace(armour))).toContain('it is an armoured PGP message');
});
