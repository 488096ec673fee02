import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expectRetryAfter, numbered, outReaches, routeTo, runOrders, send, sortedNumbers } from '../support/orders';
import { HOUR, ndjson, range, receiver, system, until } from '../support/system';

const toFiles = { batch: { window: '20ms' }, folder: { path: 'out' } };
const gzip = { 'content-encoding': 'gzip' };

/** Sends the headers and `start`, and gives the status that comes while the body is unfinished. */
async function statusBeforeTheEnd(millrace, headers, start = '') {
  const sending = request(`${millrace.url}/in/orders`, { method: 'POST', headers });
  sending.flushHeaders();
  sending.write(start);
  const [answer] = await Promise.race([once(sending, 'response'), once(sending, 'information')]);
  sending.on('error', () => undefined).destroy();
  return answer.statusCode;
}

test('bad requests are refused early, and nothing of them is stored', async () => {
  const { installation, millrace } = await runOrders(toFiles, { from: [{ http: { maxBytes: 100_000 } }] });
  const tooLong = { 'content-length': 100_001 };
  expect(await statusBeforeTheEnd(millrace, tooLong)).toBe(413);
  expect(await statusBeforeTheEnd(millrace, { ...tooLong, expect: '100-continue' })).toBe(413);
  expect(await statusBeforeTheEnd(millrace, { 'content-length': 10, expect: '100-continue' })).toBe(100);
  expect(await statusBeforeTheEnd(millrace, {}, Buffer.alloc(100_001))).toBe(413);
  expect(await statusBeforeTheEnd(millrace, gzip, gzipSync(Buffer.alloc(5_000_000)))).toBe(413);

  const packed = gzipSync(ndjson(numbered(5000)));
  expect((await millrace.post('orders', packed.subarray(0, -5), gzip)).status).toBe(400);
  expect((await millrace.post('orders', '{}', gzip)).status).toBe(400);
  expect((await millrace.post('orders', '{}', { 'content-encoding': 'br' })).status).toBe(415);
  expect((await millrace.call('/in/orders')).status).toBe(405);
  const unknown = await millrace.post('other', {});
  expect([unknown.status, unknown.headers.get('content-type')]).toEqual([404, 'application/problem+json']);

  expect((await millrace.post('orders', packed, gzip)).status).toBe(202);
  expect((await millrace.post('orders', '{"n":5000}'.padEnd(100_000))).status).toBe(202);
  expect(await outReaches(millrace, { delivered: 5001 })).toMatchObject({ messages: 2, dead: 0 });
  expect(installation.batches('out').flat()).toEqual(numbered(5001));
});

test('requests that arrive in one packet, bodies and all, are each answered in turn', async () => {
  const { installation, millrace } = await runOrders(toFiles, { from: [{ http: { maxBytes: 200_000 } }] });
  const { hostname, port, host } = new URL(millrace.url);
  const post = (body, more = '') => [
    `POST /in/orders HTTP/1.1\r\nhost: ${host}\r\ncontent-length: ${body.length}\r\n${more}\r\n`,
    body,
  ];
  const packed = (text) => post(gzipSync(text), 'content-encoding: gzip\r\n');
  const requests = [
    post('{"n":0}'),
    packed('{"n":1}'),
    packed('{"n":2}'.padEnd(150_000)),
    packed('{"n":-1}'.padEnd(250_000)),
    post('{"n":-1}', 'content-encoding: gzip\r\n'),
    post('{"n":3}', 'connection: close\r\n'),
  ];
  const socket = connect(port, hostname);
  socket.write(Buffer.concat(requests.flat().map((part) => Buffer.from(part))));
  const answers = (await socket.toArray()).join('');
  expect(answers.match(/(?<=HTTP\/1.1 )\d+/g).map(Number)).toEqual([202, 202, 202, 413, 400, 202]);
  await outReaches(millrace, { delivered: 4 });
  expect(sortedNumbers(installation.batches('out').flat())).toEqual(range(4));
});

test('many gzip bombs at once do not fill the memory', async () => {
  const { millrace } = await runOrders(toFiles);
  const bomb = gzipSync(Buffer.alloc(21 * 2 ** 20));
  const answers = await Promise.all(range(60).map(() => millrace.post('orders', bomb, gzip)));
  expect(answers.filter(({ status }) => status !== 413 && status !== 429)).toEqual([]);
  expect(millrace.peakBytes()).toBeLessThan(600e6);
  await send(millrace, [{ text: 'x'.repeat(10e6) }]);
});

test('a repeated Idempotency-Key gets the first id, at any gateway', async () => {
  const { installation, millrace } = await runOrders(toFiles);
  const gateways = [millrace, await installation.start('gateway')];
  const post = (at, body) => gateways[at % 2].post('orders', body, { 'idempotency-key': 'order 7' });
  const answers = await Promise.all(range(20).map((at) => post(at, { n: 7 })));
  expect(new Set(answers.map(({ status, body }) => `${status} ${body.id}`))).toEqual(
    new Set([`202 ${answers[0].body.id}`]),
  );
  expect((await post(0, { n: 8 })).status).toBe(422);
  expect(await outReaches(millrace, { delivered: 1 })).toMatchObject({ messages: 1 });
});

test("a route's rate holds across gateways, and says when to come back", async () => {
  const { installation, millrace } = await runOrders(toFiles, { rate: '10/h' });
  const gateways = [millrace, await installation.start('gateway')];
  const startMs = Date.now();
  const answers = await Promise.all(range(60).map((n) => gateways[n % 2].post('orders', { n })));
  const refused = answers.filter(({ status }) => status === 429);
  expect(refused).toHaveLength(50);
  for (const answer of refused) expectRetryAfter(answer, startMs + HOUR);
  expect(await outReaches(millrace, { delivered: 10 })).toMatchObject({ messages: 10 });
});

test('while the receiver is down, senders get 429 and files stay parked; then all drains', async () => {
  const target = await receiver(() => 503);
  const { installation, millrace } = await runOrders(
    { batch: { count: 5, window: '50ms' }, retry: { delay: '100ms', maxDelay: '200ms' }, http: { url: target.url } },
    { from: [{ http: {} }, { folder: { path: 'in', settle: '10ms', every: '20ms' } }], backlog: { items: 20 } },
  );
  let count = 0;
  for (; count < 20; count++) await send(millrace, [{ n: count }]);
  // An item that has yet to be assigned leaves the backlog for as long as its batch is open.
  await millrace.reaches(
    'orders',
    ({ backlog, openBatches, unsplit, unassigned }) => backlog.items === 20 && !openBatches && !unsplit && !unassigned,
  );
  installation.write('in/late.ndjson', ndjson([{ n: count++ }]));
  await millrace.reaches('orders', ({ parked }) => parked === 1);
  const attempts = target.arrivals.length;
  await until('more attempts', () => target.arrivals.length > attempts + 4);
  const refused = await millrace.post('orders', { n: -1 });
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '1']);
  expect(installation.list('in')).toEqual(['late.ndjson']);

  target.answer = () => 200;
  await outReaches(millrace, { delivered: count, pending: 0 });
  expect(sortedNumbers(target.taken())).toEqual(range(count));
});

test.each([
  ["the receiver's Retry-After", () => ({ status: 503, headers: { 'retry-after': '3600' } }), {}],
  ["the destination's rate", () => 200, { rate: '1/h' }],
])('Retry-After at a full backlog allows for %s', async (_, answer, settings) => {
  const target = await receiver(answer);
  const { millrace } = await runOrders({ ...settings, http: { url: target.url } }, { backlog: { items: 2 } });
  const startMs = Date.now();
  await send(millrace, numbered(3));
  await until('a call', () => target.arrivals.length > 0);
  await outReaches(millrace, { sending: 0 });
  expectRetryAfter(await millrace.post('orders', {}), startMs + HOUR);
});

test('one route stops within store.memory, and leaves room for another', async () => {
  const target = await receiver(() => 503);
  const installation = await system({
    store: { memory: '32MiB' },
    routes: {
      orders: routeTo({ retry: { delay: '100ms', maxDelay: '100ms' }, http: { url: target.url } }),
      other: routeTo(toFiles),
    },
  });
  const millrace = await installation.start();
  let count = 0;
  const large = { text: randomBytes(250_000).toString('hex') };
  const refusal = await until('a 429', async () => {
    const answer = await millrace.post('orders', large);
    return answer.status === 202 ? void count++ : answer;
  });
  expect(refusal).toMatchObject({ status: 429, body: { detail: expect.stringContaining('share of the store') } });
  const usedBytes = Number(/used_memory:(\d+)/.exec(await installation.server.call('INFO', 'memory'))[1]);
  expect(usedBytes).toBeLessThan(32 * 2 ** 20);
  await send(millrace, numbered(1), 'other');

  target.answer = () => 200;
  await outReaches(millrace, { delivered: count });
  await until('room again', async () => (await millrace.post('orders', large)).status === 202);
});

test('intake answers 503 while the store is away, and recovers by itself', async () => {
  const { installation, millrace } = await runOrders(toFiles);
  await installation.server.kill();
  const { status, headers } = await millrace.post('orders', { n: 0 });
  expect([status, headers.has('retry-after')]).toEqual([503, true]);
  await installation.server.restart();
  await until('a 202', async () => (await millrace.post('orders', { n: 1 })).status === 202);
  await until('its delivery', () => sortedNumbers(installation.batches('out').flat()).includes(1));
});

test('a token guards the source, and credentials are never stored', async () => {
  const destination = { ...toFiles, map: { headers: '$message.headers' } };
  const { installation, millrace } = await runOrders(destination, {
    from: [{ http: { token: 'hush-hush-token-0123' } }],
  });
  expect((await millrace.post('orders', {}, { authorization: 'Bearer wrong' })).status).toBe(401);
  const headers = { authorization: 'Bearer hush-hush-token-0123', cookie: 'id=hush-hush', 'x-partner': 'north-plant' };
  await millrace.post('orders', '{}\nnot json\n', headers);
  await outReaches(millrace, { delivered: 1 });
  expect(installation.batches('out')[0][0].headers).toMatchObject({ 'x-partner': 'north-plant' });

  const log = join(installation.server.dir, 'appendonlydir');
  const everWritten = readdirSync(log)
    .map((name) => readFileSync(join(log, name), 'latin1'))
    .join();
  expect(everWritten.includes('north-plant')).toBe(true);
  expect((everWritten + millrace.stderr).includes('hush-hush')).toBe(false);
});
