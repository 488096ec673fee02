import { expectRetryAfter, outReaches, routeTo, sortedNumbers, storeKeys } from '../support/orders';
import { HOUR, MINUTE, range, receiver, system, until } from '../support/system';

const results = { each: '$', ok: 'n >= 0', error: '"no such article"' };
const answerOf = (n) => ({ n, price: 10 * n });
const prices = ({ items }) => ({ body: items.map(({ n }) => answerOf(n)) });
const never = () => new Promise(() => undefined);

/** A reply route in front of a receiver. `ask` goes through the gateways in turn. */
async function lookUp({ destination = {}, reply = {}, route = {}, answer = prices, gateways = 2, ...options } = {}) {
  const erp = await receiver(answer);
  const out = { batch: {}, http: { url: erp.url, results }, ...destination };
  const settings = { read: { format: 'json' }, reply: { destination: 'out', ...reply }, ...route };
  const installation = await system({ routes: { orders: routeTo(out, settings) } }, options);
  const all = await Promise.all(range(gateways).map((at) => installation.start(at > 0 ? 'gateway' : undefined)));
  let turn = 0;
  const ask = (body, headers?) => all[turn++ % gateways].post('orders', body, headers);
  return { erp, installation, millrace: all[0], ask };
}

test('5,000 callers through two gateways each get their own reply, and leave nothing behind', async () => {
  const { erp, installation, ask } = await lookUp({ destination: { batch: { count: 10, window: '1h' } } });
  const subscriptions = async () => (await installation.server.call('PUBSUB', 'CHANNELS')).sort();
  const before = await subscriptions();
  const waiting = range(5000);
  const caller = async () => {
    for (let n; (n = waiting.pop()) !== undefined;) expect((await ask({ n })).body).toEqual(answerOf(n));
  };
  await Promise.all(range(90).map(caller));
  expect(sortedNumbers(erp.taken())).toEqual(range(5000));
  expect(erp.arrivals).toHaveLength(500);
  const ofRequests = /^(request:|outcomes:|waiting|cancelled)/;
  await until('no request', async () => !(await storeKeys(installation)).some((key) => ofRequests.test(key)));
  expect(await subscriptions()).toEqual(before);
});

test('100 callers who wait for the rate share the next call', async () => {
  const settings = { destination: { rate: '1/h' }, reply: { timeout: '3h' }, clocked: true };
  const { erp, installation, millrace, ask } = await lookUp(settings);
  await ask({ n: 100 });
  const answers = Promise.all(range(100).map((n) => ask({ n })));
  await outReaches(millrace, { delivered: 1, pending: 100 });
  installation.clock.advance(HOUR);
  await outReaches(millrace, { delivered: 101 });
  expect((await answers).map(({ body }) => body)).toEqual(range(100).map(answerOf));
  expect(erp.arrivals.map(({ items }) => items.length)).toEqual([1, 100]);
});

test('replies go through `map`, and several items get an array', async () => {
  const { ask } = await lookUp({ reply: { map: { net: 'price' } } });
  expect(await ask({ n: 1 })).toMatchObject({ status: 200, body: { net: 10 } });
  expect((await ask([{ n: 2 }, { n: 3 }])).body).toEqual([{ net: 20 }, { net: 30 }]);
  expect((await ask([])).body).toEqual([]);
  expect(await ask([{ n: 2 }, { n: -1 }])).toMatchObject({
    status: 422,
    body: { items: [{ status: 200, reply: { net: 20 } }, { status: 422 }] },
  });
});

test('an item that is dead, refused or not ok gets 422 with its cause, and fails alone', async () => {
  const answer = (arrival) =>
    arrival.items.some(({ n }) => n === 13) ? { status: 400, body: 'unlucky' } : prices(arrival);
  const { ask } = await lookUp({ destination: { map: { n: 'n' }, batch: { window: '300ms' } }, answer });
  const answers = await Promise.all(
    [{ n: 1 }, { n: 13 }, { n: -1 }, { m: 1 }, '{"n":', { n: 2 }].map((body) => ask(body)),
  );
  expect(answers.map(({ status }) => status)).toEqual([200, 422, 422, 422, 422, 200]);
  expect(answers[1].body.detail).toContain('unlucky');
  expect(answers[2].body.detail).toContain('no such article');
  expect(answers[5].body).toEqual(answerOf(2));
});

test("a malformed response or a shared refusal shows nobody another's answer, and holds nothing", async () => {
  const { erp, millrace, ask } = await lookUp({
    destination: { batch: { count: 3, window: '1h' }, onRefusal: 'hold' },
  });
  const secret = { n: 1, price: 'classified' };
  for (const [status, response] of [
    [502, { body: [secret, secret] }],
    [502, { body: Array(4).fill(secret) }],
    [502, { body: secret }],
    [502, { body: '[{"n":1,"price":"classified"},' }],
    [502, { status: 204 }],
    [422, { status: 400, body: secret }],
  ]) {
    erp.answer = () => response;
    const answers = await Promise.all(range(3).map((n) => ask({ n })));
    expect(answers.map((answer) => answer.status)).toEqual([status, status, status]);
    expect(JSON.stringify(answers)).not.toContain('classified');
  }
  await outReaches(millrace, { held: 0, pending: 0 });
});

test('past `maxWaiting` callers get 429, and those whose call has left time out as unknown', async () => {
  const { erp, installation, millrace, ask } = await lookUp({
    destination: { batch: { count: 3, window: '1h' } },
    reply: { maxWaiting: 3, timeout: '1h' },
    answer: never,
    clocked: true,
  });
  const answers = [];
  const asking = Promise.all(range(8).map(async (n) => answers.push(await ask({ n }))));
  await until('the call and five answers', () => erp.arrivals.length > 0 && answers.length >= 5);
  installation.clock.advance(HOUR);
  await asking;
  expect(answers.filter(({ status, headers }) => status === 429 && headers.has('retry-after'))).toHaveLength(5);
  expect(answers.filter(({ status }) => status === 504).map(({ body }) => body)).toMatchObject(
    Array(3).fill({ id: expect.any(String), state: 'unknown' }),
  );
  expect(await millrace.status('orders')).toMatchObject({ messages: 3 });
});

test('a rate that leaves no chance before the timeout gets 429 at once', async () => {
  const { millrace, ask } = await lookUp({ destination: { rate: '1/h' }, reply: { timeout: '10m' } });
  const startMs = Date.now();
  expect((await ask({ n: 1 })).status).toBe(200);
  expectRetryAfter(await ask({ n: 2 }), startMs + 50 * MINUTE);
  expect(await millrace.status('orders')).toMatchObject({ messages: 1 });
});

test.each([
  ['batched', {}],
  ['unbatched', undefined],
])('a cancelled request is never sent, and sending it again is no duplicate: %s', async (_, batch) => {
  const route = { dedupe: { key: 'n', for: '1h' } };
  const settings = { destination: { batch }, reply: { timeout: '1h' }, route, clocked: true };
  const { erp, installation, millrace, ask } = await lookUp(settings);
  const control = (action) => millrace.call(`/api/routes/orders/${action}`, { method: 'POST' });
  const key = { 'idempotency-key': 'first' };
  await control('pause');
  const first = ask({ n: 1, again: false }, key);
  await outReaches(millrace, { pending: 1 });
  installation.clock.advance(HOUR);
  expect(await first).toMatchObject({ status: 504, body: { state: 'cancelled' } });
  await control('resume');
  expect((await ask({ n: 1, again: true }, key)).body).toEqual(answerOf(1));
  await outReaches(millrace, { cancelled: 1, delivered: 1, pending: 0 });
  expect(erp.taken()).toEqual([{ n: 1, again: true }]);
});

test('a caller that disconnects is taken out of its open batch', async () => {
  const { erp, millrace, installation, ask } = await lookUp({ destination: { batch: { count: 2, window: '1h' } } });
  const leaving = new AbortController();
  const gone = millrace.call('/in/orders', { method: 'POST', body: '{"n":1}', signal: leaving.signal }).catch(String);
  await outReaches(millrace, { pending: 1 });
  leaving.abort();
  await gone;
  await until('its cancellation', async () => !(await storeKeys(installation)).includes('waiting'));
  const answers = await Promise.all([ask({ n: 2 }), ask({ n: 3 })]);
  expect(answers.map(({ body }) => body)).toEqual([answerOf(2), answerOf(3)]);
  expect(sortedNumbers(erp.taken())).toEqual([2, 3]);
});

test('a repeated Idempotency-Key gets the first reply, with no second call', async () => {
  const { erp, ask } = await lookUp();
  const again = () => ask({ n: 4 }, { 'idempotency-key': 'four' });
  const answers = [...(await Promise.all(range(4).map(again))), await again()];
  expect(answers.map(({ body }) => body)).toEqual(Array(5).fill(answerOf(4)));
  expect(erp.taken()).toEqual([{ n: 4 }]);
});

test('`Prefer: respond-async` gets a 202, and the reply is fetched with its ticket', async () => {
  const route = { from: [{ http: { public: true } }] };
  const { millrace, ask } = await lookUp({ destination: { batch: { count: 2, window: '1h' } }, route });
  await ask([]);
  const { status, headers, body } = await ask({ n: 5 }, { prefer: 'respond-async' });
  const location = headers.get('location');
  expect(status).toBe(202);
  expect(await millrace.call(location)).toMatchObject({ status: 202, body: { state: 'pending' } });
  await ask({ n: 6 });
  expect(await millrace.call(location)).toMatchObject({ status: 200, body: answerOf(5) });
  expect((await millrace.call(`/in/orders/${body.id}`)).status).toBe(404);
});

test('a call that waited is repeated with `respond-async` through another gateway, and its reply is fetched', async () => {
  const { erp, millrace, ask } = await lookUp({ route: { from: [{ http: { public: true } }] } });
  const key = { 'idempotency-key': 'seven' };
  const id = (await ask({ n: 7 }, key)).headers.get('millrace-id');
  const { body } = await ask({ n: 7 }, { ...key, prefer: 'respond-async' });
  expect(body.id).toBe(id);
  expect(await millrace.call(body.location)).toMatchObject({ status: 200, body: answerOf(7) });
  expect((await millrace.call(`/in/orders/${id}`)).status).toBe(404);
  expect(erp.taken()).toEqual([{ n: 7 }]);
});

test('a file destination answers with a receipt', async () => {
  const { installation, ask } = await lookUp({
    destination: { http: undefined, folder: { path: 'out' } },
    gateways: 1,
  });
  const { status, body } = await ask({ n: 1 });
  expect([status, body.state, [body.name]]).toEqual([200, 'delivered', installation.list('out')]);
});
