import { eventsOf, operated } from '../support/operator';
import { expectAccounted, HOUR, ndjson, range, receiver, system, until } from '../support/system';

const folder = { path: 'outbox' };

test('an order number leads to its item, its open and then sealed batch, and back', async () => {
  const { site, gateway, send, get, post, trace, delivered } = await operated({
    index: { order: 'order', region: 'region' },
    drop: 'order = 3',
    dedupe: { key: 'order' },
    to: { out: { key: 'region', batch: { count: 100, window: '10m' }, folder } },
  });
  const message = await send([
    ...range(6).map((order) => ({ order, region: order % 2 ? 'north' : 'south' })),
    { order: 1, region: 'north' },
    { order: 9 },
  ]);
  const ids = await expectAccounted(gateway, 'orders', [message]);
  expect(ids).toMatchObject({ dropped: [`${message}.4`, `${message}.7`], dead: [`${message}.8`], delivered: [] });

  expect(await get('routes/orders/search?order=5', 'IndexPage')).toEqual({ items: [`${message}.6`] });
  const {
    batches: [batch],
    bulks: [bulk],
    ...item
  } = await trace(`${message}.6`);
  expect(item).toMatchObject({ kind: 'item', state: 'pending', messages: [message], index: { order: ['5'] } });
  expect(await trace(batch)).toMatchObject({
    state: 'open',
    key: 'north',
    count: 2,
    batch: { limit: 100, closesBy: 'window' },
  });
  expect((await get('routes/orders/batches?state=open', 'BatchPage')).entries.map(({ key }) => key).sort()).toEqual([
    'north',
    'south',
  ]);
  expect((await get(`content/${message}.6`, 'Content')).text).toBe('{"order":5,"region":"north"}\n');

  const late = await send([{ order: 11, region: 'north' }]);
  expect((await post('routes/orders/flush')).body).toEqual({ complete: true });
  expect((await gateway.status('orders')).openBatches).toBe(0);
  await delivered(6);
  const sealed = await trace(batch);
  expect(sealed).toMatchObject({ state: 'delivered', reason: 'flush', messages: [message, late] });
  expect(sealed.items).toEqual([`${message}.2`, `${message}.6`, `${late}.1`]);
  expect(eventsOf(await trace(`${message}.6`))).toEqual(['received', 'split', 'assigned', 'sealed', 'delivered']);
  expect(await trace(bulk)).toMatchObject({ kind: 'bulk', count: 8, messages: [message] });
  expect((await get('routes/orders/batches?state=delivered', 'BatchPage')).entries).toHaveLength(2);
  const download = await gateway.call(`/api/content/${batch}/download`);
  expect(site.batches('outbox')).toContainEqual(download.body.trim().split('\n').map(JSON.parse));
  expect(download.headers.get('content-disposition')).toMatch(/^attachment/);
  expect(download.headers.get('x-content-type-options')).toBe('nosniff');
  await expectAccounted(gateway, 'orders', [message, late]);

  const found = [];
  for (let next = ''; next !== undefined;) {
    const page = await get(`search?q=south&limit=2${next && `&next=${next}`}`, 'SearchPage');
    found.push(...page.entries.map(({ id }) => id));
    next = page.next;
  }
  expect(found).toEqual([5, 3, 1].map((n) => `${message}.${n}`));
  expect((await get(`search?q=${batch}`, 'SearchPage')).entries).toMatchObject([{ id: batch, kind: 'batch' }]);
  expect((await gateway.call('/api/routes/orders/search?ordr=5')).body.detail).toMatch(/order, region/);
  for (const id of [
    `${message}.9`,
    `${message}.0`,
    `${message}.2-2`,
    `${message}7`,
    `${bulk}7`,
    `${batch}7`,
    `${batch}i0`,
    'nonsense',
    'other-m0000000000-0',
  ])
    expect([id, (await gateway.call(`/api/trace/${id}`)).body]).toMatchObject([id, { status: 404, reason: 'unknown' }]);
  expect((await gateway.call(`/api/trace/${message}?next=x`)).status).toBe(400);
});

test('a message of several bulks and a batch of many pages are paged, and replayed whole', async () => {
  const { site, gateway, send, get, post, trace, delivered, reaches } = await operated({
    to: { out: { batch: { window: '10m' }, folder } },
  });
  const large = await send(range(20_000).map((n) => ({ n })));
  const small = [];
  for (const n of range(35)) {
    small.push(await send([{ n }]));
    await reaches(({ items }) => items === 20_001 + n);
  }
  await post('routes/orders/flush');
  await delivered(20_035);
  const items = range(20_000, 1).map((n) => `${large}.${n}`);
  const message = await trace(large);
  expect(message.items).toEqual(items);
  expect(message.bulks.length).toBeGreaterThan(2);
  expect((await get(`trace/${large}?limit=7`, 'Trace')).items).toEqual(items.slice(0, 7));
  for (const n of [8192, 8193, 20_000])
    expect((await get(`content/${large}.${n}`, 'Content')).text).toBe(`{"n":${n - 1}}\n`);

  const [batch] = message.batches;
  const { body: replayed } = await post(`batches/${batch}/replay`);
  await delivered(40_070);
  const [first, second] = await Promise.all([trace(batch), trace(replayed.id)]);
  expect(first.items).toEqual([...items, ...small.map((id) => `${id}.1`)]);
  expect(second).toMatchObject({
    state: 'delivered',
    reason: 'replay',
    parent: batch,
    items: first.items,
    batch: { seq: 2 },
  });
  expect(first.batches).toEqual([replayed.id]);
  expect(first.events.at(-1)).toMatchObject({ event: 'replayed', batch: replayed.id });
  expect((await trace(`${large}.5`)).batches).toEqual([batch, replayed.id]);
  const files = site.batches('outbox');
  expect(files).toEqual([files[0], files[0]]);
  await gateway.reaches('orders', ({ storedBytes }) => storedBytes === 0);
});

test("each attempt shows with the receiver's answer, through the halves of a refused batch", async () => {
  let calls = 0;
  const erp = await receiver(({ items }) =>
    calls++ === 0
      ? { status: 503, body: 'asleep' }
      : items.some(({ n }) => n === 5)
        ? { status: 422, body: 'no five' }
        : 200,
  );
  const { gateway, send, trace, delivered, reaches } = await operated({
    to: { out: { batch: { count: 8 }, retry: { delay: '10ms' }, http: { url: erp.url } }, copy: { folder } },
  });
  const message = await send(range(8).map((n) => ({ n })));
  await Promise.all([delivered(7), delivered(8, 'copy'), reaches(({ dead }) => dead === 1)]);
  expect((await expectAccounted(gateway, 'orders', [message])).dead).toEqual([`${message}.6`]);
  const dead = await trace(`${message}.6`);
  expect(dead.deliveries).toMatchObject([
    { destination: 'out', state: 'dead' },
    { destination: 'copy', state: 'delivered' },
  ]);
  const answers = dead.events
    .filter(({ event }) => event === 'failed' || event === 'refused')
    .map(({ detail }) => detail);
  expect(answers).toEqual(
    [/503.*asleep/, /no five/, /no five/, /no five/, /no five/].map((text) => expect.stringMatching(text)),
  );
  for (const { headers, items, status } of erp.arrivals.slice(1)) {
    const batch = await trace(headers['idempotency-key']);
    expect(batch.items).toEqual(items.map(({ n }) => `${message}.${n + 1}`));
    expect(batch.state).toBe(status === 200 ? 'delivered' : items.length > 1 ? 'replaced' : 'dead');
  }
});

test('an unbatched item is traced and replayed by the id that its receiver saw', async () => {
  const erp = await receiver(({ items: [{ n }] }) => (n === 1 ? 422 : n === 3 && erp.down ? 500 : 200));
  erp.down = true;
  const { gateway, send, post, trace, delivered, reaches } = await operated({
    to: { out: { retry: { delay: '10ms', attempts: 2 }, http: { url: erp.url } } },
  });
  const message = await send(range(6).map((n) => ({ n })));
  await reaches(({ heldBatches }) => heldBatches === 1);
  const item = (n) => `${message}.${n + 1}`;
  expect(await expectAccounted(gateway, 'orders', [message])).toMatchObject({
    delivered: [item(0), item(2)],
    dead: [item(1)],
    held: [item(3)],
    pending: [item(4), item(5)],
  });
  erp.down = false;
  const keyOf = (n) => erp.arrivals.find(({ items }) => items[0].n === n).headers['idempotency-key'];
  expect((await post(`batches/${keyOf(3)}/retry`)).body.count).toBe(1);
  await delivered(5);
  for (const n of range(6)) {
    expect(await trace(keyOf(n))).toMatchObject({
      id: keyOf(n),
      count: 1,
      items: [item(n)],
      state: n === 1 ? 'dead' : 'delivered',
    });
    expect((await trace(item(n))).deliveries[0].batch).toBe(keyOf(n));
  }
  const outcomes = async (n) =>
    eventsOf(await trace(item(n))).filter((event) => /failed|refused|delivered|retried/.test(event));
  expect(await Promise.all([0, 1, 3, 5].map(outcomes))).toEqual([
    ['delivered'],
    ['refused'],
    ['failed', 'failed', 'retried', 'delivered'],
    ['delivered'],
  ]);

  expect((await post(`batches/${keyOf(1)}/replay`)).status).toBe(409);
  const { body: replayed } = await post(`batches/${keyOf(5)}/replay`);
  await delivered(6);
  expect(erp.arrivals.at(-1)).toMatchObject({ items: [{ n: 5 }], headers: { 'idempotency-key': replayed.id } });
  expect(await trace(replayed.id)).toMatchObject({ parent: keyOf(5), items: [item(5)] });
  expect((await trace(item(4))).batches).not.toContain(replayed.id);
  await expectAccounted(gateway, 'orders', [message], { replayed: { out: 1 } });
});

test('a request that is cancelled out of an open batch does not shift the others', async () => {
  const { gateway, get, post, trace, delivered } = await operated({
    reply: { destination: 'out', timeout: '300ms' },
    to: { out: { batch: { window: '10m' }, folder } },
  });
  const later = async (n) => (await gateway.post('orders', { n }, { prefer: 'respond-async' })).body.id;
  const first = await later(0);
  const { body: cancelled } = await gateway.post('orders', { n: 1 });
  expect(cancelled.state).toBe('cancelled');
  const last = await later(2);
  await post('routes/orders/flush');
  await delivered(2);
  expect((await expectAccounted(gateway, 'orders', [first, cancelled.id, last])).cancelled).toEqual([
    `${cancelled.id}.1`,
  ]);
  expect((await get(`content/${last}.1`, 'Content')).text).toBe('{"n":2}\n');
  expect((await trace((await trace(`${last}.1`)).batches[0])).items).toEqual([`${first}.1`, `${last}.1`]);
});

test('purged history says so, while dead letters and the parts of a replaced batch stay traceable', async () => {
  const erp = await receiver(({ items }) => (items[0].n === 0 ? 200 : items.length > 1 ? 422 : 500));
  const { site, gateway, send, post, trace, delivered, reaches } = await operated(
    { to: { out: { batch: { message: true }, retry: { attempts: 1 }, http: { url: erp.url } } } },
    { retention: { trace: '1h', payload: '1ms' } },
    { clocked: true },
  );
  const stuck = await send([{ n: 1 }, { n: 2 }]);
  await reaches(({ heldBatches }) => heldBatches === 1);
  const broken = await send('{"n":\n');
  await reaches(({ dead }) => dead === 1);
  await post('routes/orders/held/skip');
  await reaches(({ dead, heldBatches }) => dead === 2 && heldBatches === 1);
  const {
    batches: [held],
  } = await trace(`${stuck}.2`);

  const other = await operated(
    { to: { out: { batch: { count: 1 }, folder } } },
    { retention: { trace: '1h', payload: '1ms' } },
    { clocked: true },
  );
  const gone = await other.send([{ n: 0 }]);
  await other.delivered(1);
  const {
    batches: [batch],
    bulks: [bulk],
  } = await other.trace(`${gone}.1`);
  const isPurged = async (path) => (await other.gateway.call(`/api/${path}`)).body.reason === 'purged';
  await until('the payload to be purged', () => isPurged(`content/${batch}`));
  expect((await other.post(`batches/${batch}/replay`)).status).toBe(410);
  for (const { clock } of [site, other.site]) clock.advance(HOUR);
  for (const id of [batch, bulk, gone, `${gone}.1`]) await until(`${id} to be purged`, () => isPurged(`trace/${id}`));

  await until(
    'the first half to be purged',
    async () => (await gateway.call(`/api/trace/${held.replace(/b$/, 'a')}`)).status === 410,
  );
  expect(await trace(`${stuck}.2`)).toMatchObject({ state: 'held', deliveries: [{ batch: held }] });
  for (const id of [`${stuck}.1`, `${broken}.1`]) expect((await trace(id)).state).toBe('dead');
  erp.answer = () => 200;
  await post(`batches/${held}/retry`);
  await delivered(1);
  site.clock.advance(HOUR);
  await until(
    'the replaced batch to be purged',
    async () => (await gateway.call(`/api/trace/${held.slice(0, -1)}`)).status === 410,
  );
});

test('EBCDIC records without line ends are shown decoded, one to a line', async () => {
  const record = (mark, value, width) => [
    { value: `"${mark}"`, width: 1 },
    { value, width },
  ];
  const records = [{ fields: record('H', 'name', 6) }, { each: 'lines', fields: record('D', 'sku', 3) }];
  const write = {
    format: 'fixed',
    encoding: 'ibm037',
    newline: 'none',
    records,
    trailer: [{ value: '$batch.count', type: 'zoned', digits: 2, sign: 'none' }],
  };
  const { send, get, trace, delivered } = await operated({ to: { out: { batch: { count: 2 }, write, folder } } });
  const message = await send([
    { name: 'Müller', lines: [{ sku: 'A1' }, { sku: 'B2' }] },
    { name: '<b>', lines: [{ sku: 'C3' }] },
  ]);
  await delivered(2);
  expect(await get(`content/${(await trace(message)).batches[0]}`, 'Content')).toMatchObject({
    text: 'HMüller\nDA1 \nDB2 \nH<b>   \nDC3 \n02',
    encoding: 'ibm037',
    bytes: 28,
    binary: true,
  });
});

test('under memory pressure the oldest traces give way, and the latest stay whole', async () => {
  const to = { out: { batch: { count: 500 }, folder: { path: 'out' } } };
  const mill = await system({
    store: { memory: '24MiB' },
    routes: { orders: { from: [{ http: {} }], read: { format: 'ndjson' }, index: { order: 'n' }, to } },
  });
  const millrace = await mill.start();
  const ids = [];
  for (const sent of range(40)) {
    const body = ndjson(range(4000, sent * 4000).map((n) => ({ n })));
    ids.push(await until('room', async () => (await millrace.post('orders', body)).body.id));
    await millrace.reaches('orders', ({ destinations }) => destinations.out.delivered === (sent + 1) * 4000);
  }
  await until('the first to be purged', async () => (await millrace.call(`/api/trace/${ids[0]}.1`)).status !== 200);
  const { body: item } = await millrace.call(`/api/trace/${ids.at(-5)}.1`);
  expect((await millrace.call(`/api/trace/${item.batches[0]}`)).body).toMatchObject({ state: 'delivered', count: 500 });
});
