import fs from 'node:fs';
import { operated } from '../support/operator';
import { numbered, sortedNumbers } from '../support/orders';
import { receiver, system, until } from '../support/system';

const longPause = { delay: '1h', maxDelay: '1h' };
const failingBatch = async (operator) =>
  (await operator.reaches(({ destinations }) => destinations.out.failing)).destinations.out.failing;

describe.each([
  ['a batch', { count: 1 }],
  ['an item that is sent by itself', undefined],
])('%s that keeps failing', (_, batch) => {
  async function blocked() {
    const crm = await receiver(({ items }) => (items[0].n === 1 ? 404 : 200));
    const operator = await operated({ to: { out: { key: 'k', batch, retry: longPause, http: { url: crm.url } } } });
    const message = await operator.send(numbered(4).map((item) => ({ ...item, k: 'a' })));
    return { crm, operator, message, id: await failingBatch(operator) };
  }

  test('stays in the status while other keys go on, and can be skipped alone', async () => {
    const { crm, operator, message, id } = await blocked();
    await operator.send([{ n: 9, k: 'b' }]);
    expect((await operator.delivered(2)).destinations.out).toMatchObject({ failing: id, error: '404 Not Found' });
    expect(id).toBe(crm.arrivals[1].headers['idempotency-key']);
    const [, behind] = (await operator.get('routes/orders/batches?state=pending', 'BatchPage')).entries;
    expect(await operator.post(`batches/${behind.id}/skip`)).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining(`behind ${id}`) },
    });

    expect(await operator.post(`batches/${id}/skip`)).toMatchObject({ status: 200, body: { count: 1 } });
    const status = await operator.delivered(4);
    expect(status.destinations.out).not.toHaveProperty('error');
    expect(crm.taken().map(({ n }) => n)).toEqual([0, 9, 2, 3]);
    expect((await operator.get('routes/orders/dead', 'DeadPage')).entries).toMatchObject([{ id: `${message}.2` }]);
  });

  test('is tried at once when an operator asks', async () => {
    const { crm, operator, id } = await blocked();
    crm.answer = () => 200;
    expect(await operator.site.run('held', 'retry', 'orders', id, '--url', operator.gateway.url)).toMatchObject({
      status: 0,
    });
    await operator.delivered(4);
    expect(crm.taken().map(({ n }) => n)).toEqual([0, 1, 2, 3]);
  });
});

test('a batch that is skipped during an attempt becomes dead letters once that attempt has failed', async () => {
  let answer;
  const crm = await receiver(() => (crm.arrivals.length === 2 ? new Promise((resolve) => (answer = resolve)) : 409));
  const operator = await operated({ to: { out: { retry: { delay: '10ms' }, http: { url: crm.url } } } });
  await operator.send([{ n: 0 }]);
  await until('the second attempt', () => answer);
  expect((await operator.post(`batches/${await failingBatch(operator)}/skip`)).status).toBe(200);
  answer(409);
  await operator.reaches(({ dead, backlog }) => dead === 1 && backlog.items === 0);
  expect(crm.arrivals).toHaveLength(2);
});

test('the items of a skipped file can be retried as they were written, with their totals', async () => {
  const write = {
    format: 'fixed',
    fields: [{ value: 'n', width: 2 }],
    trailer: [{ width: 3, value: '$batch.totals.n' }],
  };
  const out = {
    batch: { count: 3, totals: { n: 'n' } },
    write,
    retry: longPause,
    folder: { path: 'out', name: 'day.txt' },
  };
  const operator = await operated({ to: { out } });
  operator.site.write('out/day.txt', 'not fetched yet');
  await operator.send(numbered(3, 1));
  await operator.post(`batches/${await failingBatch(operator)}/skip`);
  await operator.reaches(({ dead }) => dead === 3);

  fs.rmSync(operator.site.path('out/day.txt'));
  expect((await operator.post('routes/orders/dead/retry', { all: true })).body.count).toBe(3);
  await operator.delivered(3);
  expect(fs.readFileSync(operator.site.path('out/day.txt'), 'utf8')).toBe('1 \n2 \n3 \n6  \n');
});

test('every waiting batch of a route can be tried at once, though the receiver asked for an hour', async () => {
  const crm = await receiver(() => ({ status: 503, headers: { 'retry-after': '3600' } }));
  const operator = await operated({ to: { out: { key: 'n', retry: longPause, http: { url: crm.url } } } });
  await operator.send(numbered(20));
  await operator.reaches(({ destinations: { out } }) => out.retryAt && out.sending === 0);
  crm.answer = () => 200;
  expect((await operator.post('routes/orders/retry')).status).toBe(200);
  await operator.delivered(20);
  expect(sortedNumbers(crm.taken())).toEqual(sortedNumbers(numbered(20)));
});

test('a retry also ends a wait that a worker has just heard of, and has yet to put on its queue', async () => {
  const crm = await receiver(() => ({ status: 503, headers: { 'retry-after': '3600' } }));
  const out = { key: 'n', concurrency: 1, retry: longPause, http: { url: crm.url } };
  const site = await system({ routes: { orders: { from: [{ http: {} }], to: { out } } } });
  site.write(
    'late-limit.js',
    `const { prototype } = require(${JSON.stringify(require.resolve('bullmq'))}).Queue;
    const { rateLimit, removeRateLimitKey } = prototype;
    const retried = new Promise((resolve) => {
      prototype.removeRateLimitKey = function () { return removeRateLimitKey.call(this).finally(resolve); };
    });
    prototype.rateLimit = function (ms) {
      console.log('told to wait');
      return retried.then(() => rateLimit.call(this, ms));
    };`,
  );
  const millrace = await site.start(undefined, { nodeArgs: ['--require', './late-limit.js'] });
  await millrace.post('orders', numbered(3));
  await until('a worker to hear of the wait', () => millrace.stdout.includes('told to wait'));
  crm.answer = () => 200;
  expect((await millrace.call('/api/routes/orders/retry', { method: 'POST' })).status).toBe(200);
  await millrace.reaches('orders', ({ destinations }) => destinations.out.delivered === 3);
});

test('`accept` and `refuse` name further statuses', async () => {
  const crm = await receiver(({ items }) => [200, 409, 404, 200][items[0].n]);
  const http = { url: crm.url, accept: [409], refuse: [404] };
  const operator = await operated({ to: { out: { retry: longPause, http } } });
  const message = await operator.send(numbered(4));
  await operator.delivered(3);
  expect((await operator.get('routes/orders/dead', 'DeadPage')).entries).toMatchObject([
    { id: `${message}.3`, error: expect.stringContaining('404') },
  ]);
});

describe('a caller on a reply route', () => {
  async function calling(answer, timeout, destination = {}) {
    const erp = await receiver(answer);
    const to = { erp: { write: { format: 'json' }, ...destination, http: { url: erp.url, ...destination.http } } };
    const site = await system({
      routes: { prices: { from: [{ http: {} }], reply: { destination: 'erp', timeout }, to } },
    });
    return { erp, millrace: await site.start() };
  }

  test('hears of a 404 without waiting for the timeout, and the request is not sent again', async () => {
    const { erp, millrace } = await calling(() => ({ status: 404, body: 'no such article' }), '1h');
    expect(await millrace.post('prices', { n: 1 })).toMatchObject({
      status: 502,
      body: { detail: 'the receiver answered 404 Not Found: no such article' },
    });
    await millrace.reaches('prices', ({ dead, backlog }) => dead === 1 && backlog.items === 0);
    expect(erp.arrivals).toHaveLength(1);
  });

  test('is not shown what the receiver said of a shared call', async () => {
    const shared = { batch: { count: 2, window: '30m' }, http: { results: { each: '$' } } };
    const { millrace } = await calling(() => ({ status: 409, body: 'customer 1 is locked' }), '1h', shared);
    const answers = await Promise.all([1, 2].map((n) => millrace.post('prices', { n })));
    const answer = { status: 502, body: { detail: 'the receiver answered 409 Conflict' } };
    expect(answers).toMatchObject([answer, answer]);
  });

  test('is told at the timeout what the receiver kept answering', async () => {
    const { millrace } = await calling(() => 503, '4s');
    expect(await millrace.post('prices', { n: 1 })).toMatchObject({
      status: 504,
      body: { state: 'unknown', detail: expect.stringContaining('the receiver answered 503 Service Unavailable') },
    });
  });
});
