import { gzipSync } from 'node:zlib';
import { eventsOf, operated } from '../support/operator';
import { expectAccounted, range, receiver } from '../support/system';

const folder = { path: 'outbox' };
const batch = { window: '20ms' };

test("dead letters are grouped and paged, and a retry of one cause uses today's configuration in their order", async () => {
  const operator = await operated({ to: { out: { key: 'region', map: { n: 'number' }, batch, folder } } });
  const { site, send, get, post, trace, reaches, delivered } = operator;
  const message = await send([...range(450).map((n) => ({ region: 'a', n })), { n: -1 }]);
  await reaches(({ dead }) => dead === 451);
  const { entries: causes } = await get('routes/orders/dead/causes', 'CausePage');
  expect(causes.map(({ count }) => count)).toEqual([450, 1]);
  const query = `routes/orders/dead?cause=${encodeURIComponent(causes[0].cause)}`;
  const page = await get(query, 'DeadPage');
  expect(page).toMatchObject({
    total: 450,
    entries: range(100, 1).map((n) => ({ id: `${message}.${n}`, stage: 'map' })),
  });

  // They die again at once, and must not be taken up a second time.
  expect((await post('routes/orders/dead/retry', { all: true })).body).toEqual({
    count: 451,
    refusedCount: 0,
    refused: [],
  });
  await reaches(({ dead, deadEver }) => dead === 451 && deadEver === 902);

  await operator.reconfigure({ to: { out: { key: 'region', map: { n: 'n' }, batch, folder } } });
  expect((await post('routes/orders/dead/retry', { all: true, cause: causes[0].cause })).body.count).toBe(450);
  await delivered(450);
  expect(site.batches('outbox').flat()).toEqual(range(450).map((n) => ({ n })));
  expect(eventsOf(await trace(`${message}.300`)).filter((event) => event !== 'split')).toEqual([
    'received',
    'dead',
    'retried',
    'dead',
    'retried',
    'assigned',
    'sealed',
    'delivered',
  ]);

  const ids = [`${message}.451`, `${message}.1`];
  expect((await post('routes/orders/dead/discard', { ids })).body).toMatchObject({
    count: 1,
    refused: [{ id: ids[1] }],
  });
  expect(await trace(ids[0])).toMatchObject({ state: 'dead', discarded: true });
  expect((await expectAccounted(operator.gateway, 'orders', [message])).delivered).toHaveLength(450);
  await reaches(({ storedBytes, backlog }) => storedBytes + backlog.items + backlog.bytes === 0);
  for (const body of [undefined, {}, { ids: [] }, { all: false }, { all: true, ids }])
    expect((await post('routes/orders/dead/discard', body)).status).toBe(400);
});

test('a corrected item keeps its id, and goes only to the destination that lacks it', async () => {
  const erp = await receiver(({ items }) => (items.some(({ price }) => price < 0) ? 422 : 200));
  const { site, gateway, send, get, post, trace, reaches, delivered } = await operated({
    index: { sku: 'sku' },
    to: { out: { batch, http: { url: erp.url } }, copy: { batch, folder } },
  });
  const message = await send([
    { sku: 'a', price: 1 },
    { sku: 'b', price: -2 },
  ]);
  const id = `${message}.2`;
  await reaches(({ dead }) => dead === 1);
  const letter = await get(`routes/orders/dead/${id}`, 'DeadLetterDetail');
  expect(letter).toMatchObject({ destinations: ['out'], content: { binary: false } });
  expect(JSON.parse(letter.content.text)).toEqual({ sku: 'b', price: -2 });

  const correct = (content) => post(`routes/orders/dead/${id}/correct`, { content });
  for (const content of ['{"sku":', '']) expect((await correct(content)).status).toBe(422);
  expect((await correct('\ufeff{\n  "sku": "b",\n  "price": 2\n}\n')).body.count).toBe(1);
  await Promise.all([delivered(2), delivered(2, 'copy')]);
  expect((await correct('{}')).body.detail).toMatch(/it was corrected/);
  expect(erp.taken()).toEqual([
    { sku: 'a', price: 1 },
    { sku: 'b', price: 2 },
  ]);
  expect(site.batches('outbox').flat()).toHaveLength(2);
  expect(eventsOf(await trace(id))).toContain('corrected');
  expect((await trace(erp.arrivals.at(-1).headers['idempotency-key'])).items).toEqual([id]);
  expect((await get('routes/orders/search?sku=b', 'IndexPage')).items).toEqual([id]);
  expect((await expectAccounted(gateway, 'orders', [message])).delivered).toHaveLength(2);
  await reaches(({ storedBytes }) => storedBytes === 0);
});

test("a broken compressed file is shown unpacked, and corrected as text in the route's encoding", async () => {
  const { site, gateway, get, post, trace, reaches, delivered } = await operated({
    from: [{ folder: { path: 'inbox', settle: '0ms', every: '50ms' } }],
    read: { format: 'json', encoding: 'windows-1252' },
    to: { out: { batch, folder } },
  });
  site.write('inbox/day.json.gz', gzipSync(Buffer.from('[{"name":"Müller"},{"na', 'latin1')));
  await reaches(({ dead }) => dead === 1);
  const [{ id }] = (await get('routes/orders/dead', 'DeadPage')).entries;
  expect((await get(`content/${id}`, 'Content')).text).toBe('[{"name":"Müller"},{"na');
  expect(await trace(id)).toMatchObject({ state: 'dead', items: [], message: { name: 'day.json.gz' } });
  const correct = (content) => post(`routes/orders/dead/${id}/correct`, { content });
  expect((await correct('["漢"]')).body.detail).toMatch(/has no character/);
  const padding = ' '.repeat(2_000_000);
  expect((await correct(`[{"name":"Müller"},{"name":"Øre"}${padding}]`)).status).toBe(200);
  await delivered(2);
  expect(site.batches('outbox').flat()).toEqual([{ name: 'Müller' }, { name: 'Øre' }]);
  expect((await expectAccounted(gateway, 'orders', [id])).delivered).toEqual([`${id}.1`, `${id}.2`]);
});

test('an item that was over a limit needs a correction, which may split into several', async () => {
  const { gateway, send, post, trace, reaches, delivered } = await operated({
    read: { format: 'ndjson', maxItemBytes: 100 },
    to: { out: { batch, folder } },
  });
  const message = await send([{ text: 'x'.repeat(500) }, { n: 1 }]);
  await reaches(({ dead }) => dead === 1);
  expect((await post('routes/orders/dead/retry', { all: true })).body).toMatchObject({
    count: 0,
    refused: [{ id: `${message}.1`, reason: expect.stringMatching(/over a limit/) }],
  });
  await post(`routes/orders/dead/${message}.1/correct`, { base64: btoa('{"part":1}\n{"part":2}\n') });
  await delivered(3);
  for (const id of [`${message}.1`, `${message}.1-2`]) expect((await trace(id)).state).toBe('delivered');
  expect((await expectAccounted(gateway, 'orders', [message])).delivered).toHaveLength(3);
});

test("a dead item of which today's split leaves nothing is counted as dropped", async () => {
  const operator = await operated({ split: 'lines', to: { out: { batch, folder } } });
  const message = await operator.send([{ positions: [] }]);
  await operator.reaches(({ dead }) => dead === 1);
  await operator.reconfigure({ split: 'positions', to: { out: { batch, folder } } });
  await operator.post('routes/orders/dead/retry', { all: true });
  await operator.reaches(({ dropped }) => dropped === 1);
  expect((await expectAccounted(operator.gateway, 'orders', [message])).dropped).toHaveLength(1);
});

test('held batches show their cause and those behind them, and are retried or skipped', async () => {
  const erp = await receiver(() => ({ status: 400, body: 'period closed' }));
  const { gateway, send, get, post, trace, reaches, delivered } = await operated({
    to: { out: { key: 'key', batch: { count: 2 }, onRefusal: 'hold', http: { url: erp.url } } },
  });
  const message = await send(['a', 'a', 'a', 'a', 'b', 'b', 'c', 'c'].map((key, n) => ({ key, n })));
  await reaches(({ heldBatches }) => heldBatches === 3);
  const first = await get('routes/orders/batches?state=held&limit=2', 'BatchPage');
  const held = [
    ...first.entries,
    ...(await get(`routes/orders/batches?state=held&next=${first.next}`, 'BatchPage')).entries,
  ];
  expect(held.map(({ key }) => key).sort()).toEqual(['a', 'b', 'c']);
  const { id, cause } = held.find(({ key }) => key === 'a');
  expect(cause).toMatch(/period closed/);
  expect((await get('routes/orders/batches?state=pending', 'BatchPage')).entries).toMatchObject([
    { key: 'a', behind: id },
  ]);
  expect((await expectAccounted(gateway, 'orders', [message])).held).toHaveLength(6);
  expect((await post(`batches/${id}/replay`)).status).toBe(409);

  erp.answer = () => 200;
  await post(`batches/${id}/skip`);
  await delivered(2);
  expect((await post(`batches/${id}/retry`)).body.detail).toMatch(/is dead/);
  expect(eventsOf(await trace(id)).slice(-3)).toEqual(['refused', 'held', 'skipped']);
  await post('routes/orders/pause');
  expect((await post('routes/orders/held/retry')).body.count).toBe(2);
  await post('routes/orders/dead/retry', { all: true });
  expect((await expectAccounted(gateway, 'orders', [message])).pending).toHaveLength(6);
  await post('routes/orders/resume');
  await delivered(8);
  expect(
    erp
      .taken()
      .map(({ n }) => n)
      .sort(),
  ).toEqual(range(8));
  await expectAccounted(gateway, 'orders', [message]);
  expect((await get('routes/orders/batches?state=pending', 'BatchPage')).entries).toEqual([]);
});
