import { createResultsReader } from './results';

async function read(response, count, results, reply) {
  const destination = { name: 'erp', target: { kind: 'http', results } };
  const route = { reply: reply && { destination: 'erp', ...reply } };
  return createResultsReader(route, destination)(Buffer.from(response), count);
}

const results = { each: 'rows', ok: 'status = "ok"', error: 'why' };
const rows = '{"rows":[{"status":"ok","net":12345678901234567891},{"why":"no stock"},{},{"status":"ok"}]}';

test('gives each caller its own element, through reply.map', async () => {
  expect(await read(rows, 4, results, { map: { price: 'net' } })).toEqual({
    results: [
      { ok: true, reply: '{"price":12345678901234567891}' },
      { ok: false, error: 'no stock' },
      { ok: false, error: `the receiver's result does not meet status = "ok"` },
      { ok: true, replyError: 'reply.map: field price: net finds nothing' },
    ],
  });
});

test('gives no reply for another destination', async () => {
  expect((await read(rows, 4, results, { destination: 'other' })).results[0]).toEqual({ ok: true });
  expect(await read('anything', 2)).toEqual({ results: [{ ok: true }, { ok: true }] });
});

test.each([
  ['secret', results],
  ['{"rows":["secret"]}', results],
  ['{"rows":["secret","secret"]}', { each: 'rows', ok: '$number($)' }],
  ['"secret"', undefined],
])('%s is a problem that does not quote it', async (response, settings) => {
  expect(await read(response, 2, settings, {})).toEqual({ problem: expect.not.stringContaining('secret') });
});

test.each([
  ['\ufeff{"a": 1.0}\n', { reply: '{"a": 1.0}' }],
  ['Thank you', { reply: '"Thank you"' }],
  ['', { reply: 'null' }],
  [[0xff], { replyError: 'the response is not UTF-8 text' }],
])('a whole response of %p', async (response, expected) => {
  expect(await read(response, 1, undefined, {})).toEqual({ results: [{ ok: true, ...expected }] });
});
