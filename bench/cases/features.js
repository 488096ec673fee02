const { gzipSync } = require('node:zlib');
const { gzippedOrderLines, orderLines } = require('../inputs/orders');
const { productOnHttp } = require('../load/http');
const { productOnFiles, warmed } = require('../load/mailbox');
const { UNIQUE } = require('../load/wrk');
const { configOf, fromFolder, fromHttp, MAP, mapOrder, toFiles } = require('../routes');
const { rates } = require('../table');

exports.about = 'The lines and http cases with each feature and batching rule, against the same without';

const objectOf = (properties) => ({ type: 'object', required: Object.keys(properties), properties });
const text = { type: 'string', maxLength: 40 };
const line = objectOf({ sku: text, qty: { type: 'integer', minimum: 1 }, price: { type: 'number', minimum: 0 } });
const schema = objectOf({
  id: text,
  placedAt: { type: 'string', format: 'date-time' },
  customer: objectOf({ id: { type: 'string', pattern: '^\\d{7}$' }, name: text }),
  currency: { enum: ['EUR', 'USD', 'GBP'] },
  lines: { type: 'array', items: line },
});
const files = { 'map.mjs': `export default ${mapOrder}`, 'schema.json': JSON.stringify(schema) };
const uniqueIds = { body: (order) => JSON.stringify({ ...order, id: `SO00${UNIQUE}` }) };

/** What each changes: the `route`, its destination (`out`), the file (`input`) or the requests (`shape`). */
const FEATURES = {
  map: { out: { map: MAP } },
  'module map': { out: { map: 'map.mjs' } },
  'split in two': { route: { split: 'lines' }, out: { key: 'site' }, parts: 2 },
  schema: { route: { schema: 'schema.json' } },
  dedupe: { route: { dedupe: { key: 'id' } } },
  index: { route: { index: { order: 'id' } } },
  'Idempotency-Key': { only: 'http', shape: { headers: { 'Idempotency-Key': `order-${UNIQUE}` } } },
  'gzip in': {
    input: gzippedOrderLines,
    shape: { headers: { 'Content-Encoding': 'gzip' }, body: (order) => gzipSync(JSON.stringify(order)) },
  },
  'gzip out': { out: { write: { format: 'ndjson', compress: 'gzip' } } },
  'batch by count': { out: { batch: { count: 1000 } } },
  'batch by bytes': { out: { batch: { bytes: '300KB' } } },
  'batch by window': { out: { batch: { window: '1s' } } },
  'batch by idle': { out: { batch: { idle: '200ms', count: 1000 } } },
  'batch by schedule': { out: { batch: { schedule: '* * * * * *' } } },
  'batch by message': { only: 'lines', out: { batch: { message: true } } },
  'batch by until': { out: { batch: { until: 'last' } } },
  'batch by expect': { out: { batch: { expect: '1000' } } },
};

/** A file for each one-item request would measure the disk, so this rule gets requests that fill a batch. */
function byMessage(bench) {
  const shape = { count: 40, body: (order) => JSON.stringify(Array(1000).fill(order)) };
  const side = (out) =>
    productOnHttp(configOf(fromHttp, { ...toFiles, ...out }), bench.seconds(2), { shape, parts: 1000 });
  const sides = { plain: side({}), product: side(FEATURES['batch by message'].out) };
  return bench.compare('features: http, batch by message', sides, ({ plain, product }) => [
    rates(product, plain, 'without', { what: '1,000 items each', unit: 'requests/s' }),
  ]);
}

exports.run = async (bench) => {
  const configFor = (from, { route, out }) => configOf({ ...from, ...route }, { ...toFiles, ...out });
  const kinds = {
    lines:
      ({ input = orderLines, parts, ...changes }) =>
      (trial) =>
        productOnFiles(configFor(fromFolder, changes), warmed(input, bench.count(200_000)), { parts, files })(trial),
    http: ({ shape = uniqueIds, parts, ...changes }) =>
      productOnHttp(configFor(fromHttp, changes), bench.seconds(3), { shape, parts, files }),
  };
  for (const [kind, sideWith] of Object.entries(kinds)) {
    const plain = bench.shared(sideWith({}));
    for (const [name, feature] of Object.entries(FEATURES)) {
      if ((feature.only ?? kind) !== kind) continue;
      await bench.compare(`features: ${kind}, ${name}`, { plain, product: sideWith(feature) }, (figures) => [
        rates(figures.product, figures.plain, 'without', { unit: kind === 'http' ? 'requests/s' : 'lines/s' }),
      ]);
    }
  }
  await byMessage(bench);
};
