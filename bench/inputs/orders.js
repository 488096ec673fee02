// Orders of about 300 bytes as JSON, in 20 regions. An input is `{ files, items }`; each seed has its own ids and names.
const fs = require('node:fs');
const path = require('node:path');
const { gzipSync } = require('node:zlib');
const { cached, cachedFile } = require('./cache');
const { padded, seeded } = require('./random');

/** Gives a function from an index to an order, to be called in order. */
function orders(seed) {
  const { below, pick, company, part, time } = seeded(seed);
  const counts = Array(20).fill(0);
  return (index) => {
    const region = below(20);
    const line = () => ({ sku: part(), site: `W${below(20)}`, qty: below(200) + 1, price: below(50_000) / 100 });
    return {
      id: `SO${padded(seed, 2)}${padded(index, 10)}`,
      region: `region-${padded(region, 2)}`,
      placedAt: time(),
      customer: { id: padded(below(1e6), 7), name: company() },
      currency: pick(['EUR', 'EUR', 'USD', 'GBP']),
      last: ++counts[region] % 900 === 0,
      lines: [line(), line()],
    };
  };
}

function orderLines(items, seed = 1) {
  const orderAt = orders(seed);
  const lineAt = (index) => `${JSON.stringify(orderAt(index))}\n`;
  return { items, files: [cachedFile(`orders-${seed}-${items}.ndjson`, items, lineAt)] };
}

/** Every line becomes a dead letter: it is cut short, or has no region. */
function unroutableLines(items) {
  const orderAt = orders(9);
  const lineAt = (index) =>
    `${JSON.stringify({ ...orderAt(index), region: undefined }).slice(0, index % 4 ? undefined : -1)}\n`;
  return { items, files: [cachedFile(`unroutable-${items}.ndjson`, items, lineAt)] };
}

function gzippedOrderLines(items, seed = 1) {
  const make = (file) => fs.writeFileSync(file, gzipSync(fs.readFileSync(orderLines(items, seed).files[0])));
  return { items, files: [cached(`orders-${seed}-${items}.ndjson.gz`, make)] };
}

function orderFiles(items, seed = 1) {
  const orderAt = orders(seed);
  const names = Array.from({ length: items }, (_, index) => `order-${seed}-${padded(index, 7)}.json`);
  const dir = cached(`order-files-${seed}-${items}`, (made) => {
    fs.mkdirSync(made);
    names.forEach((name, index) => fs.writeFileSync(path.join(made, name), `${JSON.stringify(orderAt(index))}\n`));
  });
  return { items, files: names.map((name) => path.join(dir, name)) };
}

module.exports = { gzippedOrderLines, orderFiles, orderLines, orders, unroutableLines };
