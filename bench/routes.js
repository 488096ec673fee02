// The settings that most cases share.

/** The wait for a file to settle, or for the next look, is not work. */
const PROMPT = { settle: '0ms', every: '20ms' };

const fromFolder = { from: [{ folder: { path: 'inbox', ...PROMPT } }], read: { format: 'ndjson' } };
const fromHttp = { from: [{ http: {} }] };

/** 20 keys, and batches of 1,000 or 1 s to NDJSON files. */
const toFiles = { key: 'region', batch: { count: 1000, window: '1s' }, folder: { path: 'outbox' } };

/** A mapping of plain paths, and the same in JavaScript. */
const MAP = {
  order: 'id',
  at: 'placedAt',
  account: 'customer.id',
  name: 'customer.name',
  currency: 'currency',
  sku: 'lines[0].sku',
};

function mapOrder({ id, placedAt, customer, currency, lines }) {
  return { order: id, at: placedAt, account: customer.id, name: customer.name, currency, sku: lines[0].sku };
}

const configOf = (route, out) => ({ routes: { orders: { ...route, to: { out } } } });

/** Routes that get no messages, each with a folder and HTTP. */
function idleRoutes(count, more) {
  const routeOf = (name) => {
    const from = [{ folder: { path: `${name}/inbox` } }, { http: {} }];
    return [name, { from, ...more, to: { out: { ...toFiles, folder: { path: `${name}/outbox` } } } }];
  };
  return Object.fromEntries(Array.from({ length: count }, (_, at) => routeOf(`idle-${at}`)));
}

module.exports = { idleRoutes, configOf, fromFolder, fromHttp, MAP, mapOrder, PROMPT, toFiles };
