import { numbered, outReaches, routeTo, runOrders, send, sortedNumbers } from '../support/orders';
import { range, receiver, system, until } from '../support/system';

const retry = { delay: '50ms', maxDelay: '200ms' };
const never = () => new Promise(() => undefined);
const idOf = ({ headers }) => headers['idempotency-key'];

test('a delivery that times out is repeated with the same key and bytes', async () => {
  const target = await receiver(() => (target.arrivals.length === 1 ? never() : 200));
  const http = { url: target.url, timeout: '1s' };
  const { millrace } = await runOrders({ key: '"Köln/1"', batch: { count: 3 }, retry, http });
  await send(millrace, numbered(3));
  await outReaches(millrace, { delivered: 3 });
  const [first, second] = target.arrivals;
  expect(first.headers).toMatchObject({ 'millrace-key': 'K%C3%B6ln%2F1', 'millrace-count': '3' });
  expect([second.headers, second.body]).toEqual([first.headers, first.body]);
});

test('the later batches of a failing key wait, and other keys flow', async () => {
  let failures = 0;
  const target = await receiver(({ items }) =>
    items[0].n === 0 && (failures++ < 3 || target.taken().length < 5) ? 500 : 200,
  );
  const { millrace } = await runOrders({
    key: 'n % 2',
    batch: { count: 1 },
    concurrency: 1,
    retry,
    http: { url: target.url },
  });
  await send(millrace, numbered(10));
  await outReaches(millrace, { delivered: 10 });
  expect(target.taken().map(({ n }) => n)).toEqual([1, 3, 5, 7, 9, 0, 2, 4, 6, 8]);
});

test('after `retry.attempts` a batch is held, and its key waits behind it', async () => {
  const target = await receiver(({ items }) => (items[0].n === 0 ? 500 : 200));
  const destination = {
    key: 'n % 2',
    batch: { count: 2 },
    retry: { ...retry, attempts: 3 },
    http: { url: target.url },
  };
  const { millrace } = await runOrders(destination);
  await send(millrace, numbered(8));
  await outReaches(millrace, { delivered: 4, held: 2, pending: 2 });
  expect(target.arrivals.filter(({ items }) => items[0].n % 2 === 0).map(({ status }) => status)).toEqual([
    500, 500, 500,
  ]);
});

describe('a refusal', () => {
  test.each(['key', 'none'])('for one member lets the others arrive once, with order %s', async (order) => {
    const target = await receiver(({ items }) => (items.some(({ n }) => n === 13) ? 422 : 200));
    const { millrace } = await runOrders({ batch: { count: 20 }, order, http: { url: target.url } });
    const id = await send(millrace, numbered(40));
    await outReaches(millrace, { delivered: 39, pending: 0 });
    const taken = order === 'key' ? target.taken().map(({ n }) => n) : sortedNumbers(target.taken());
    expect(taken).toEqual(range(40).toSpliced(13, 1));
    expect(new Set(target.arrivals.map(idOf)).size).toBe(target.arrivals.length);
    expect((await millrace.call('/api/routes/orders/dead')).body.entries).toMatchObject([{ id: `${id}.14` }]);
  });

  test('holds the batch at once under `onRefusal: hold`', async () => {
    const target = await receiver(() => 400);
    const { millrace } = await runOrders({ batch: { count: 4 }, onRefusal: 'hold', http: { url: target.url } });
    await send(millrace, numbered(8));
    expect(await outReaches(millrace, { held: 4, pending: 4 })).toMatchObject({ dead: 0 });
    expect(target.arrivals).toHaveLength(1);
  });

  test.each(['key', 'none'])('of ten single items in a row holds the rest, with order %s', async (order) => {
    const target = await receiver(() => 400);
    const { millrace } = await runOrders({ batch: { count: 200 }, order, http: { url: target.url } });
    await send(millrace, numbered(200));
    expect(await outReaches(millrace, { held: 190, pending: 0 })).toMatchObject({ dead: 10 });
  });
});

test('`http.results` gives each item its outcome, and a miscount holds the batch', async () => {
  const target = await receiver(({ items }) => ({
    body: { results: items.filter(({ n }) => n !== 5).map(({ n }) => ({ good: n !== 1, why: 'no such article' })) },
  }));
  const results = { each: 'results', ok: 'good', error: 'why' };
  const { millrace } = await runOrders({ batch: { count: 3 }, http: { url: target.url, results } });
  const id = await send(millrace, numbered(6));
  await outReaches(millrace, { delivered: 2, held: 3, pending: 0 });
  expect((await millrace.call('/api/routes/orders/dead')).body.entries).toMatchObject([
    { id: `${id}.2`, error: expect.stringContaining('no such article') },
  ]);
});

test('`params` fill the URL as text, and items for different URLs share no batch', async () => {
  const target = await receiver();
  const http = { url: `${target.url}/shops/{shop}/orders`, params: { shop: 'shop' }, auth: { bearer: 'sesame' } };
  const { millrace } = await runOrders({ batch: { window: '50ms' }, http });
  await send(
    millrace,
    ['a', 'a', 'b/c?d', '..'].map((shop) => ({ shop })),
  );
  await millrace.reaches('orders', ({ dead, destinations }) => dead === 1 && destinations.out.delivered === 3);
  expect(target.arrivals.map(({ url, items, headers }) => [url, items.length, headers.authorization])).toEqual([
    ['/shops/a/orders', 2, 'Bearer sesame'],
    ['/shops/b%2Fc%3Fd/orders', 1, 'Bearer sesame'],
  ]);
});

test('a receiver that hangs and one that fails leave another route alone', async () => {
  const [hanging, failing, healthy] = await Promise.all([receiver(never), receiver(() => 503), receiver()]);
  const to = ({ url }) => routeTo({ key: 'n', http: { url, timeout: '10m' } });
  const installation = await system({ routes: { hangs: to(hanging), fails: to(failing), orders: to(healthy) } });
  const millrace = await installation.start();
  for (const route of ['hangs', 'fails', 'orders']) await send(millrace, numbered(1000), route);
  await outReaches(millrace, { delivered: 1000 });
  expect(sortedNumbers(healthy.taken())).toEqual(range(1000));
  await until('calls that hang', () => hanging.arrivals.length >= 8);
  expect(hanging.arrivals).toHaveLength(8);
});

test('`--route` dedicates a process to its routes', async () => {
  const to = (path) => routeTo({ folder: { path } });
  const installation = await system({ routes: { orders: to('orders'), other: to('other') } });
  const [gateway, dedicated] = await Promise.all([
    installation.start('gateway'),
    installation.start(undefined, { args: ['--route', 'orders'] }),
  ]);
  expect((await dedicated.post('other', {})).status).toBe(404);
  await send(gateway, numbered(1), 'other');
  await send(gateway, numbered(1));
  await until('a file', () => installation.list('orders').length === 1);
  expect(await gateway.status('other')).toMatchObject({ messages: 1, items: 0 });
});
