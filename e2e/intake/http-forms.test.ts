import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { numbered, outReaches, routeTo, runOrders } from '../support/orders';
import { ndjson, range, receiver, system, traceOf, until } from '../support/system';

/** Each entry is `[filename, content]`. */
function formOf(files, fields = {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  for (const [name, content] of files) form.append('file', new Blob([content]), name);
  return form;
}

const upload = (millrace, body, headers?, route = 'orders') =>
  millrace.call(`/in/${route}`, { method: 'POST', body, headers });

async function encoded(form) {
  const response = new Response(form);
  return { body: Buffer.from(await response.arrayBuffer()), type: response.headers.get('content-type') };
}

const storedNames = ({ server }) => server.call('KEYS', '*:names:*');
const toFiles = { batch: { window: '20ms' }, folder: { path: 'out' } };

test('each file of a form is a message under its name, beside plain posts', async () => {
  const map = { n: 'n', file: '$message.name', partner: '$message.headers.`form-partner` ?? null' };
  const { installation, millrace } = await runOrders({ ...toFiles, map });
  const files = [
    ['größe.ndjson', ndjson(numbered(2))],
    ['b.ndjson.gz', gzipSync('{"n":2}\n')],
    ['cut.ndjson.gz', gzipSync('{"n":-1}\n').subarray(0, -5)],
  ];
  const urlencoded = { 'content-type': 'application/x-www-form-urlencoded' };
  const before = await millrace.post('orders', '{"n":-2}', urlencoded);
  const { status, body } = await upload(millrace, formOf(files, { Partner: 'Müller' }));
  const packed = await encoded(formOf([['c.ndjson', '{"n":3}']]));
  await upload(millrace, gzipSync(packed.body), { 'content-type': packed.type, 'content-encoding': 'gzip' });

  expect([status, body]).toEqual([202, { id: body.ids?.[0], ids: files.map(() => expect.any(String)) }]);
  await outReaches(millrace, { delivered: 5 });
  expect(installation.batches('out').flat()).toEqual([
    { n: -2, file: before.body.id, partner: null },
    { n: 0, file: 'größe.ndjson', partner: 'Müller' },
    { n: 1, file: 'größe.ndjson', partner: 'Müller' },
    { n: 2, file: 'b.ndjson.gz', partner: 'Müller' },
    { n: 3, file: 'c.ndjson', partner: null },
  ]);
  const traces = await Promise.all(body.ids.map((id) => traceOf(millrace, id)));
  expect(traces.map(({ message, state }) => [message.name, state])).toEqual([
    ['größe.ndjson', 'split'],
    ['b.ndjson.gz', 'split'],
    ['cut.ndjson.gz', 'dead'],
  ]);
});

test('a raw route passes on the bytes of each file under a name that leads nowhere, and other multipart whole', async () => {
  const out = { folder: { path: 'deep/out', name: '{path}' } };
  const { installation, millrace } = await runOrders(out, { read: { format: 'raw' } });
  const bytes = Buffer.from(range(300_000).map((n) => n % 256));
  const names = ['scan.pdf', '../../up.txt', 'C:\\Users\\ann\\win.txt', '.hidden'];
  await upload(millrace, formOf(names.map((name) => [name, bytes])));
  const related = '--b\r\nContent-Type: text/xml\r\n\r\n<a/>\r\n--b--\r\n';
  const { body } = await millrace.post('orders', related, { 'content-type': 'multipart/related; boundary=b' });

  await outReaches(millrace, { delivered: 5 });
  const files = ['_hidden', 'scan.pdf', 'up.txt', 'win.txt'];
  expect(installation.list('deep/out')).toEqual([...files, body.id].sort());
  for (const name of files) expect(readFileSync(installation.path('deep/out', name)).equals(bytes)).toBe(true);
  expect(readFileSync(installation.path('deep/out', body.id), 'utf8')).toBe(related);
});

test('a form is stored whole or not at all, and once under its Idempotency-Key', async () => {
  const installation = await system({
    routes: {
      orders: routeTo(toFiles, { backlog: { items: 7 }, from: [{ http: { maxBytes: 10_000 } }] }),
      paced: routeTo({ folder: { path: 'paced' } }, { rate: '2/1h' }),
    },
  });
  const millrace = await installation.start('gateway');
  const filesOf = (count, first = 0) => numbered(count, first).map((item) => [`${item.n}.ndjson`, ndjson([item])]);
  const key = { 'idempotency-key': 'k' };
  const repeats = await Promise.all(range(3).map(() => upload(millrace, formOf(filesOf(3)), key)));
  expect(repeats.map(({ status, body }) => [status, body])).toEqual(range(3).map(() => [202, repeats[0].body]));
  expect(new Set(repeats[0].body.ids).size).toBe(3);

  const { body, type } = await encoded(formOf(filesOf(2)));
  const refused = await Promise.all([
    upload(millrace, formOf(filesOf(3, 1)), key),
    upload(millrace, formOf(filesOf(3), { note: 'new' }), key),
    upload(millrace, formOf(filesOf(5))),
    upload(millrace, formOf(filesOf(8))),
    upload(millrace, formOf(filesOf(3)), {}, 'paced'),
    upload(millrace, formOf([...filesOf(1), ['large', ' '.repeat(10_000)]])),
    upload(millrace, formOf([], { order: '{"n":1}' })),
    upload(millrace, body.subarray(0, -20), { 'content-type': type }),
    upload(millrace, body, { 'content-type': type.replace('form-data', 'mixed') }),
    upload(millrace, body, { 'content-type': type.replace('multipart/form-data', 'text/csv') }),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([422, 422, 429, 413, 413, 413, 400, 400, 415, 415]);
  expect((await millrace.status('orders')).messages).toBe(3);
  expect(await storedNames(installation)).toHaveLength(1);

  // Room for four more is shared by three forms of two.
  const rivals = await Promise.all([3, 5, 7].map((first) => upload(millrace, formOf(filesOf(2, first)))));
  expect(rivals.map(({ status }) => status).sort()).toEqual([202, 202, 429]);
  for (const [at, { body: answer }] of rivals.entries()) {
    const traces = await Promise.all((answer.ids ?? []).map((id) => traceOf(millrace, id)));
    traces.forEach(({ message }, place) => expect(message.name).toBe(`${3 + 2 * at + place}.ndjson`));
  }
});

test('a reply route answers a form of one file, and the names go with the traces', async () => {
  const erp = await receiver(({ body }) => ({ status: 200, body: String(body) }));
  const route = routeTo({ map: { file: '$message.name' }, http: { url: erp.url } }, { reply: { destination: 'out' } });
  const installation = await system({ routes: { orders: route }, retention: { payload: '1s', trace: '1s' } });
  const millrace = await installation.start();
  const file = ['a.ndjson', '{}'];
  expect(await upload(millrace, formOf([file]))).toMatchObject({ status: 200, body: { file: 'a.ndjson' } });
  const two = await upload(millrace, formOf([file, file]));
  expect([two.status, two.body.detail]).toEqual([400, expect.stringContaining('takes one in each request')]);
  await until('the names to be purged', async () => (await storedNames(installation)).length === 0);
});
