// A route that fills its share of the store stops itself, and no other.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { Pool } from 'undici';
import { besideHealthy, MB, usedBytes } from '../support/neighbours';
import { numbered, routeTo } from '../support/orders';
import { afterwards, ndjson, range, receiver, until } from '../support/system';

const spill = { folder: { path: 'spill' } };
const csvOf = (rows) =>
  range(rows, 1)
    .map((n) => `${n};W${n % 97};${(n * 7919) % 50_000},50\n`)
    .join('');
const fromInbox = routeTo({ folder: { path: 'out' } }, { from: [{ folder: { path: 'in', settle: '0s' } }] });
const shareProblem = ({ problems }) => problems.find(({ step }) => step === 'taking in more')?.error;

test('a CSV file in an NDJSON route makes dead letters of under 100 bytes each, which can be listed and mended', async () => {
  const ROWS = 40_000;
  const { site, millrace, api, whileHealthy } = await besideHealthy({ orders: fromInbox }, { store: { spill } });
  const spilled = (dead) => millrace.reaches('orders', (status) => status.dead === dead && status.storedBytes === 0);
  // The first few load the scripts.
  site.write('in/first.csv', csvOf(100));
  await whileHealthy(spilled(100));
  const before = await usedBytes(site);
  site.write('in/wrong.csv', csvOf(ROWS - 100));
  await whileHealthy(spilled(ROWS));
  expect(((await usedBytes(site)) - before) / ROWS).toBeLessThan(100);

  const get = async (path) => (await millrace.call(`/api/routes/orders/dead${path}`)).body;
  const [{ cause, count }] = (await get('/causes')).entries;
  const ids = [];
  for (let next = ''; ids.length < 3000;) {
    const page = await get(`?limit=1000&cause=${encodeURIComponent(cause)}${next}`);
    ids.push(...page.entries.map(({ id }) => Number(id.split('.')[1])));
    next = `&next=${page.next}`;
  }
  expect([count, ids]).toEqual([ROWS, [...range(100, 1), ...range(2900, 1)]]);

  expect((await whileHealthy(api('routes/orders/dead/retry', { all: true }))).body.count).toBe(ROWS);
  await whileHealthy(millrace.reaches('orders', ({ deadEver }) => deadEver === 2 * ROWS));
  const [{ id }] = (await get('?limit=1')).entries;
  expect((await millrace.call(`/api/routes/orders/dead/${id}`)).body.content.text).toBe('1;W1;7919,50');
  expect((await whileHealthy(api('routes/orders/dead/discard', { all: true }))).body.count).toBe(ROWS);
  expect(await spilled(0)).toMatchObject({ memory: { deadLetters: 0, bulks: 0 } });
  expect((await millrace.call(`/api/trace/${id}`)).body).toMatchObject({ state: 'dead', discarded: true });
});

test('dead letters stop their own route at its share, status names them, and discarding lets it go on', async () => {
  const ROWS = 120_000;
  const store = { spill, memory: '8MiB' };
  const { site, millrace, api, expectHealthy, whileHealthy } = await besideHealthy({ orders: fromInbox }, { store });
  site.write('in/wrong.csv', csvOf(ROWS));
  const isStopped = (status) => status.problems.some(({ step }) => step === 'storing items') && status.unassigned === 0;
  // In steps, since on a busy machine they take longer together than one wait may.
  for (const dead of [20_000, 40_000, 60_000])
    await whileHealthy(millrace.reaches('orders', (status) => status.dead >= dead || isStopped(status)));
  const status = await whileHealthy(millrace.reaches('orders', isStopped));
  expect(status.dead).toBeLessThan(ROWS);
  expect(shareProblem(status)).toMatch(/MiB for dead letters\. Retry or discard them/);
  const traced = await expectHealthy();
  expect((await site.run('status', '--url', millrace.url)).stdout).toMatch(/orders holds: deadLetters [\d.]+ MiB/);
  expect((await millrace.call(`/api/trace/${traced}.1`)).body.state).toBe('delivered');

  await until('the rest of the file', async () => {
    await api('routes/orders/dead/discard', { all: true });
    return (await millrace.status('orders')).deadEver === ROWS;
  });
  await millrace.reaches('orders', ({ problems }) => problems.length === 0);
});

test('`dedupe` keys stop their own route at its share, and status names them', async () => {
  const orders = routeTo({ batch: { count: 5000 }, folder: { path: 'out' } }, { dedupe: { key: 'n' } });
  const { millrace, whileHealthy } = await besideHealthy({ orders }, { store: { spill, memory: '8MiB' } });
  let sent = 0;
  const filling = until('a lasting 429', async () => {
    const { status } = await millrace.post('orders', ndjson(numbered(5000, sent)));
    if (status === 202) sent += 5000;
    const now = await millrace.reaches('orders', ({ destinations }) => destinations.out.delivered === sent);
    return status === 429 && shareProblem(now);
  });
  expect(await whileHealthy(filling)).toMatch(/MiB for dedupe keys\. Shorten dedupe\.for/);
  expect(sent).toBeGreaterThan(30_000);
});

test('Idempotency-Keys stop their own route at its share, and status names them', async () => {
  const orders = routeTo({ batch: { window: '100ms' }, folder: { path: 'out' } });
  const { millrace, whileHealthy } = await besideHealthy({ orders }, { store: { spill, memory: '4MiB' } });
  const pool = new Pool(millrace.url, { connections: 8, pipelining: 32 });
  afterwards(() => pool.destroy());
  async function post(key) {
    const headers = { 'idempotency-key': key };
    const { statusCode, body } = await pool.request({
      path: '/in/orders',
      method: 'POST',
      headers,
      body: '{}',
      idempotent: true,
      blocking: false,
    });
    return { status: statusCode, ...(await body.json()) };
  }
  const first = await post('first');
  const filling = until('a lasting 429', async () => {
    const answers = await Promise.all(range(1000).map(() => post(randomUUID())));
    const now = await millrace.reaches('orders', ({ oldestAgeMs }) => oldestAgeMs === 0);
    return answers.every(({ status }) => status === 429) && shareProblem(now);
  });
  expect(await whileHealthy(filling)).toMatch(/for Idempotency-Keys\. Each goes after a day/);
  expect(await post('first')).toEqual(first);
});

describe('a large item for many destinations', () => {
  test.each([
    [3, 200, { spill }],
    [19, 40, {}],
  ])('of %d MB, for %d of them, arrives at each in under 600 MB of memory', async (size, count, store) => {
    const line = `${JSON.stringify({ text: 'x'.repeat(size * MB) })}\n`;
    const to = Object.fromEntries(range(count).map((at) => [`to-${at}`, { folder: { path: `out/${at}` } }]));
    const { site, millrace, whileHealthy } = await besideHealthy({ orders: routeTo({}, { to }) }, { store });
    expect((await millrace.post('orders', line)).status).toBe(202);
    await whileHealthy(
      until('every file', () => range(count).every((at) => site.list(`out/${at}`).length === 1), 90_000),
    );
    expect(millrace.peakBytes()).toBeLessThan(600 * MB);
    expect(await usedBytes(site)).toBeLessThan((2 * size + 20) * MB);
    for (const at of [0, count - 1]) expect(site.batches(`out/${at}`)[0][0].text).toHaveLength(size * MB);
    expect(millrace.stderr).not.toMatch(/store is away/);
  });

  test.each([
    [3, 200],
    [19, 40],
  ])('of %d MB, in batches for %d receivers that answer late, takes no more', async (size, count) => {
    const sizes = [];
    const answers = [];
    const server = http.createServer(async (request, response) => {
      let bytes = 0;
      for await (const chunk of request) bytes += chunk.length;
      answers.push(response);
      if (sizes.push(bytes) === count) for (const one of answers) one.end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    afterwards(() => server.close().closeAllConnections());
    const out = {
      batch: { count: 1 },
      write: { format: 'json' },
      http: { url: `http://127.0.0.1:${server.address().port}` },
    };
    const to = Object.fromEntries(range(count).map((at) => [`to-${at}`, out]));
    const { millrace, whileHealthy } = await besideHealthy({ orders: routeTo({}, { to }) }, { store: { spill } });
    await millrace.post('orders', { text: 'x'.repeat(size * MB) });
    await whileHealthy(until('every request', () => sizes.length >= count, 90_000));
    expect(Math.min(...sizes)).toBeGreaterThan(size * MB);
    expect(millrace.peakBytes()).toBeLessThan(600 * MB);
  });

  test('that each maps differently goes to as many as there is room for, and a retry to the rest', async () => {
    const mapped = (at) => [`to-${at}`, { map: { at: `${at}`, text: 'text' }, folder: { path: `out/${at}` } }];
    const orders = routeTo({}, { to: Object.fromEntries(range(6).map(mapped)) });
    const { site, millrace, api, whileHealthy } = await besideHealthy({ orders }, { store: { memory: '64MiB' } });
    const arrived = () =>
      range(6).flatMap((at) =>
        site
          .batches(`out/${at}`)
          .flat()
          .map((item) => item.at),
      );
    await millrace.post('orders', { text: 'x'.repeat(3 * MB) });
    await whileHealthy(millrace.reaches('orders', ({ dead, backlog }) => dead === 1 && backlog.items === 0));
    expect(arrived()).toEqual([0, 1, 2, 3]);
    const [letter] = (await millrace.call('/api/routes/orders/dead')).body.entries;
    expect(letter).toMatchObject({
      destinations: ['to-4', 'to-5'],
      error: expect.stringMatching(/add up to more than/),
    });
    await api('routes/orders/dead/retry', { all: true });
    await millrace.reaches('orders', ({ destinations }) => ['to-4', 'to-5'].every((to) => destinations[to].delivered));
    expect(arrived()).toEqual(range(6));
  });

  test('that each refuses is one dead letter, whose content is kept once', async () => {
    const refusing = await receiver(() => 413);
    const to = Object.fromEntries(range(12).map((at) => [`to-${at}`, { http: { url: refusing.url } }]));
    const { millrace, whileHealthy } = await besideHealthy({ orders: routeTo({}, { to }) });
    await millrace.post('orders', { text: 'x'.repeat(3 * MB) });
    const status = await whileHealthy(millrace.reaches('orders', ({ dead, backlog }) => dead && backlog.items === 0));
    expect(status.storedBytes).toBeLessThan(4 * MB);
    expect((await millrace.call('/api/routes/orders/dead')).body.entries[0].destinations).toHaveLength(12);
  });
});
