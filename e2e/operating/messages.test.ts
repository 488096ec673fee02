import { operated } from '../support/operator';
import { ndjson, range, receiver, until } from '../support/system';

const orders = (count, first = 1, more = {}) => range(count, first).map((n) => ({ order: `A${n}`, qty: '1', ...more }));
const figures = ({ state, items, delivered, dead, pending }) => ({ state, items, delivered, dead, pending });

/** An operator who can also list messages, following `next` to the end. */
async function listing(route, more?, options?) {
  const operator = await operated({ index: { order: 'order' }, ...route }, more, options);
  async function all(path, schema) {
    const entries = [];
    for (let next = ''; ;) {
      const page = await operator.get(`${path}${next && `&next=${next}`}`, schema);
      entries.push(...page.entries);
      if (!(next = page.next)) return entries;
    }
  }
  return Object.assign(operator, {
    ids: async (query = '') => (await all(`routes/orders/messages?${query}`, 'MessagePage')).map(({ id }) => id),
    items: (id, limit = 100) => all(`messages/${id}/items?limit=${limit}`, 'MessageItemPage'),
    message: (id) => operator.get(`messages/${id}`, 'Message'),
    search: (q) => operator.get(`search?q=${encodeURIComponent(q)}`, 'SearchPage'),
  });
}

test('the list follows items that are delivered, dropped, dead, held, retried and discarded', async () => {
  let refuses = true;
  const erp = await receiver(({ body }) => ({ status: refuses && /refuse/.test(body) ? 422 : 200 }));
  const to = (when, more) => ({ when, batch: { count: 4, window: '20ms' }, http: { url: erp.url }, ...more });
  const it = await listing({
    from: [{ http: { name: 'web' } }, { folder: { name: 'inbox', path: 'in', every: '50ms', settle: '0s' } }],
    read: { format: 'ndjson', types: { qty: { type: 'integer' } } },
    drop: 'order = "none"',
    to: { out: to('$not($exists(strict))'), strict: to('$exists(strict)', { onRefusal: 'hold' }) },
  });
  const sound = await it.send(orders(3));
  const dropped = await it.send([{ order: 'none' }]);
  const mixed = await it.send([...orders(5, 10), { order: 'refuse' }, { order: 'B7', qty: 'x' }, { order: 'none' }]);
  const held = await it.send([{ order: 'refuse', strict: true }]);
  await it.reaches(
    ({ dead, heldBatches, destinations }) => dead === 2 && heldBatches && destinations.out.delivered === 8,
  );
  await it.post('routes/orders/pause');
  const since = new Date().toISOString();
  it.site.write('in/late.ndjson', ndjson(orders(2, 20)));
  await it.reaches(({ items }) => items === 15);

  const { entries } = await it.get('routes/orders/messages', 'MessagePage');
  const file = entries[0].id;
  expect(entries.map(({ id }) => id)).toEqual([file, held, mixed, dropped, sound]);
  expect(entries.map(figures)).toEqual([
    { state: 'pending', items: 2, delivered: 0, dead: 0, pending: 2 },
    { state: 'held', items: 1, delivered: 0, dead: 0, pending: 1 },
    { state: 'dead', items: 8, delivered: 5, dead: 2, pending: 0 },
    { state: 'dropped', items: 1, delivered: 0, dead: 0, pending: 0 },
    { state: 'delivered', items: 3, delivered: 3, dead: 0, pending: 0 },
  ]);
  expect(entries[0]).toMatchObject({ name: 'late.ndjson', source: 'inbox', bulks: (await it.trace(file)).bulks });
  for (const [query, ids] of Object.entries({
    'state=dead': [mixed],
    'state=held': [held],
    'state=pending': [file, held],
    'state=delivered': [sound],
    'state=dropped': [mixed, dropped],
    'source=web': [held, mixed, dropped, sound],
    'source=web&state=pending': [held],
    'name=late.ndjson': [file],
    'name=la*': [file],
    'name=LATE.ndjson': [file],
    'name=late': [],
    [`from=${since}`]: [file],
    [`to=${since}`]: [held, mixed, dropped, sound],
  }))
    for (const limit of [1, 100]) expect([query, await it.ids(`${query}&limit=${limit}`)]).toEqual([query, ids]);
  for (const query of ['state=lost', 'from=yesterday', 'next=x', 'from=1h&to=2h'])
    expect((await it.gateway.call(`/api/routes/orders/messages?${query}`)).status).toBe(400);

  const items = await it.items(mixed);
  expect(items.map(({ id, state, index }) => `${id.slice(mixed.length)} ${state} ${index.order}`)).toEqual([
    '.7 dead B7',
    '.6 dead refuse',
    ...range(5).map((at) => `.${at + 1} delivered A${10 + at}`),
    '.8 dropped none',
  ]);
  expect(items[0].error).toMatch(/qty is "x"/);
  for (const limit of [1, 2, 3]) expect(await it.items(mixed, limit)).toEqual(items);

  const cli = async (...args) => (await it.site.run('messages', ...args, '--url', it.gateway.url)).stdout;
  const [deadOnes, ownItems] = await Promise.all([cli('orders', '--state', 'dead', '--from', '1h'), cli(mixed)]);
  expect(deadOnes).toMatch(new RegExp(`^MESSAGE.*\\n${mixed} .* web +dead +8 +5 +2 +0 +1\\n$`));
  expect(ownItems).toMatch(/\.7 +dead +order=B7 .*qty is "x"/);

  refuses = false;
  await it.post('routes/orders/dead/retry', { ids: [`${mixed}.6`] });
  expect(figures(await it.message(mixed))).toEqual({ state: 'dead', items: 8, delivered: 5, dead: 1, pending: 1 });
  expect(await it.ids('state=pending')).toEqual([file, held, mixed]);
  await it.post('routes/orders/resume');
  await it.delivered(11);
  await it.post('routes/orders/dead/discard', { all: true });
  expect(await it.message(mixed)).toMatchObject({ items: 8, delivered: 6, dead: 1, discarded: 1, pending: 0 });
  expect((await it.items(mixed)).map(({ state, discarded }) => discarded ?? state)).toEqual([
    true,
    ...range(6).map(() => 'delivered'),
    'dropped',
  ]);
  expect(await cli('orders', '--state', 'dead')).toMatch(/ web +discarded +8 +6 +1 /);

  const empty = await it.send('\n');
  await until('it to be read', async () => !(await it.message(empty)).unsplit);
  expect(await it.message(empty)).toMatchObject({ state: 'empty', items: 0, dropped: 0, bulks: [] });
  expect(await it.ids('state=empty')).toEqual([empty]);
});

test('large and many messages are counted whole, also while one of two destinations is down', async () => {
  const erp = await receiver(() => ({ status: 503 }));
  const batch = { count: 5000, window: '20ms' };
  const it = await listing({
    read: { format: 'ndjson', types: { qty: { type: 'integer' } } },
    to: {
      out: { batch, folder: { path: 'out' } },
      erp: { batch, http: { url: erp.url }, retry: { maxDelay: '100ms', delay: '50ms' } },
    },
  });
  const large = await it.send(orders(30_000));
  const spoilt = await it.send([...orders(1200, 1, { qty: 'x' }), ...orders(2)]);
  const small = await Promise.all(range(150).map((n) => it.send(orders(1, n, n === 77 ? { qty: 'x' } : {}))));
  await it.delivered(30_151);
  expect(figures(await it.message(large))).toEqual({
    state: 'pending',
    items: 30_000,
    delivered: 0,
    dead: 0,
    pending: 30_000,
  });
  expect(await it.ids('state=delivered')).toEqual([]);

  erp.answer = () => ({ status: 200 });
  await it.delivered(30_151, 'erp');
  expect(await it.message(large)).toMatchObject({ state: 'delivered', delivered: 30_000, pending: 0 });
  expect((await it.message(large)).approximate).toBeUndefined();
  expect(await it.ids('state=dead')).toEqual([small[77], spoilt]);
  expect(await it.ids('state=pending')).toEqual([]);
  const ids = await it.ids('limit=40');
  expect(ids.toSorted()).toEqual([large, spoilt, ...small].sort());
  expect(await it.ids('limit=1000')).toEqual(ids);
  const items = await it.items(spoilt, 500);
  expect(items.map(({ id, state }) => [id, state])).toEqual(
    range(1202, 1).map((n) => [`${spoilt}.${n}`, n > 1200 ? 'delivered' : 'dead']),
  );
});

test('a correction that gives several items, and an unreadable message that is corrected, are counted', async () => {
  const it = await listing({
    read: { format: 'json', types: { day: { type: 'integer' } } },
    split: 'lines',
    drop: 'order = "none"',
    to: { out: { folder: { path: 'out' } } },
  });
  const [split, broken] = [await it.send('{"day":"x","lines":[]}'), await it.send('{"lines":[')];
  await it.reaches(({ dead }) => dead === 2);
  expect(await it.ids('state=dead')).toEqual([broken, split]);
  const content = JSON.stringify({ lines: [{ order: 'A' }, { order: 'none' }, { order: 'B' }] });
  for (const id of [`${split}.1`, broken]) await it.post(`routes/orders/dead/${id}/correct`, { content });
  await it.delivered(4);
  for (const id of [split, broken]) {
    expect(await it.message(id)).toMatchObject({ state: 'delivered', items: 3, delivered: 2, dropped: 1, dead: 0 });
    expect((await it.items(id, 2)).map(({ state, index }) => `${index.order} ${state}`)).toEqual([
      'A delivered',
      'none dropped',
      'B delivered',
    ]);
  }
  expect([await it.ids('state=dead'), await it.ids('state=dropped')]).toEqual([[], [broken, split]]);
});

test('search finds a route, an upload and what died in read.types, and points to what could not be indexed', async () => {
  const it = await listing({
    read: {
      format: 'ndjson',
      types: { 'lines.order': { type: 'integer' }, day: { type: 'date', format: 'yyyyMMdd' } },
    },
    split: 'lines',
    to: { out: { folder: { path: 'out', name: 'lines/{seq}.txt' } } },
  });
  expect(await it.search('4711')).toEqual({ entries: [] });
  const form = new FormData();
  const lines = [
    { day: 'soon', lines: [{ order: '0042' }, { order: '43' }] },
    { lines: range(3).map((order) => ({ order })) },
  ];
  form.append('file', new Blob([`${ndjson(lines)}{"order":4711\n`]), 'März.ndjson');
  await it.gateway.call('/in/orders', { method: 'POST', body: form });
  await it.reaches(({ dead, destinations }) => dead === 2 && destinations.out.delivered === 3);
  const [id] = await it.ids('name=M%C3%A4rz.ndjson');

  for (const q of ['März.ndjson', 'märz.NDJSON', 'mä*'])
    expect((await it.search(q)).entries).toMatchObject([{ id, kind: 'message', name: 'März.ndjson' }]);
  for (const q of ['42', '43']) expect((await it.search(q)).entries).toMatchObject([{ id: `${id}.1`, index: 'order' }]);
  for (const q of ['orders', 'Order'])
    expect((await it.search(q)).entries).toEqual([{ id: 'orders', kind: 'route', route: 'orders' }]);
  const [delivered] = (await it.search('0000000002.txt')).entries;
  expect(delivered).toMatchObject({ kind: 'batch', name: 'lines/0000000002.txt' });
  expect((await it.trace(delivered.id)).items).toEqual([`${id}.3`]);
  expect(delivered.at).toBe((await it.trace(delivered.id)).batch.finishedAt);
  expect((await it.search('lines/00*')).entries).toHaveLength(3);
  expect((await it.search('other/00*')).entries).toEqual([]);

  expect(await it.search('4711')).toEqual({
    entries: [],
    note: 'It may be among the dead letters of orders that could not be indexed.',
    unindexed: [{ route: 'orders', cause: expect.stringMatching(/not valid JSON/), count: 1 }],
  });
  await it.post('routes/orders/dead/discard', { all: true });
  expect(await it.search('4711')).toEqual({ entries: [] });
});

test('the list and the names go with the traces', async () => {
  const it = await listing(
    {
      from: [{ folder: { path: 'in', every: '50ms', settle: '0s' } }],
      drop: 'order = "A1"',
      to: { out: { batch: { count: 50 }, folder: { path: 'out' } } },
    },
    { retention: { trace: '1s', payload: '1s' } },
  );
  it.site.write('in/a.ndjson', `${ndjson(orders(101))}oops\n`);
  await it.reaches(({ dead, destinations }) => dead === 1 && destinations.out.delivered === 100);
  await it.post('routes/orders/dead/discard', { all: true });
  const left = async () =>
    (await it.site.server.call('KEYS', '*')).filter((key) =>
      /:(intakes|file-index|counts:|deaths:|dead-pages-of|unindexed)/.test(key),
    );
  await until(
    async () => `no more of ${await left()}`,
    async () => (await left()).length === 0,
  );
  expect(await it.ids()).toEqual([]);
  expect((await it.search('a.ndjson')).entries).toEqual([]);
});
