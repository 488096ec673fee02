const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { orderLines, unroutableLines } = require('../inputs/orders');
const { ConsoleVisit } = require('../load/console');
const { feed, place, totalItems } = require('../load/mailbox');
const { checkOutput } = require('../output');
const { configOf, fromFolder, fromHttp, idleRoutes, toFiles } = require('../routes');

exports.about = 'Every page and search with 5 million items and 200 routes, and what tracing costs the store';
exports.long = true;

const INDEX = { order: 'id' };
const ORDERS = ['SO010000000000', 'SO050000000000'];
const ITEMS_A_REQUEST = 100;
const CALLERS = 8;
/** Under the default `store.memory`, the oldest of 5 million indexed items would give way. */
const ROOMY = { store: { memory: '2GiB', spill: { folder: { path: 'spill' } } } };
const BYTES_APART_FROM_PAYLOADS = `
  local bytes = 0
  for _, key in ipairs(redis.call('KEYS', '*{orders}*')) do
    if not key:find(':payload:') then bytes = bytes + redis.call('MEMORY', 'USAGE', key, 'SAMPLES', 0) end
  end
  return bytes`;

function start(trial, index) {
  const { routes } = configOf({ ...fromFolder, from: [...fromFolder.from, ...fromHttp.from], index }, toFiles);
  return trial.product({ routes: { ...routes, ...idleRoutes(199, { index }) }, ...(index && ROOMY) });
}

/** Waits out a 429. Gives the message's id. */
async function post(product, lines) {
  for (;;) {
    const { status, body } = await product.gateway.post('orders', lines);
    if (status === 202) return body.id;
    assert.equal(status, 429, JSON.stringify(body));
    await product.reaches(({ unsplit }) => unsplit === 0);
  }
}

/** Posts each input in small messages. Gives the id of the first. */
async function postAll(product, inputs) {
  let first;
  for (const { files } of inputs) {
    const lines = fs.readFileSync(files[0], 'latin1').split('\n').slice(0, -1);
    let at = 0;
    const postNext = () => post(product, Buffer.from(lines.slice(at, (at += ITEMS_A_REQUEST)).join('\n'), 'latin1'));
    first ??= await postNext();
    const caller = async () => {
      while (at < lines.length) await postNext();
    };
    await Promise.all(Array.from({ length: CALLERS }, caller));
  }
  return first;
}

/** Gives the slowest answer of each kind. `oldest` is the first sound message, and `rare` as `messageList` takes it. */
async function browse(product, { oldest, positions, index, rare, backlog }) {
  const visit = new ConsoleVisit(product);
  await visit.overview();
  await visit.batches();
  await visit.deadLetters();
  await visit.messageList(rare);
  await visit.searches();
  // Were it purged, the cost of tracing would look smaller than it is.
  await visit.message(oldest);
  for (const position of positions) await visit.item(`${oldest}.${position}`);
  for (const order of index ? ORDERS : []) await visit.trace('an item', (await visit.find('value', order)).id);

  await product.order('pause');
  const { items } = await product.status();
  place(backlog, product.installation.path('inbox'));
  await product.reaches((status) => status.items === items + backlog.items && status.inFlight === 0);
  const { id } = await visit.find('name', path.basename(backlog.files[0]));
  await visit.overview();
  await visit.batches();
  await visit.messageList({ ...rare, pending: id });
  await visit.message(id);
  return visit.slowestMs;
}

const timeRows = (slowestMs) =>
  Object.entries(slowestMs).map(([kind, value]) => ({ what: `slowest ${kind}`, value, unit: 'ms', under: 100 }));

exports.run = async (bench) => {
  const [perFile, dead] = [bench.count(1_000_000), bench.count(100_000)];
  const inputsOf = () => [1, 2, 3, 4, 5].map((seed) => orderLines(perFile, seed));
  const backlogOf = () => orderLines(bench.count(200_000), 6);

  const inFiles = (index) => async (trial) => {
    const [inputs, product] = [inputsOf(), await start(trial, index)];
    const total = totalItems(inputs);
    const tracingBytes = () => product.store.call('EVAL', BYTES_APART_FROM_PAYLOADS, 0);
    const newest = async () => (await product.gateway.call('/api/routes/orders/messages?limit=1')).body.entries[0].id;
    const before = await tracingBytes();
    await feed(product, inputs.slice(0, 1));
    const oldest = await newest();
    const { peakBytes } = await feed(product, inputs.slice(1));
    const bytesPerItem = ((await tracingBytes()) - before) / total;
    checkOutput(product.installation.path('outbox'), total);
    place(unroutableLines(dead), product.installation.path('inbox'));
    await product.drain(total + dead, { dead });

    const [positions, rare] = [[1, Math.ceil(perFile / 2), perFile], { dead: await newest() }];
    return {
      bytesPerItem,
      peakBytes,
      ...(await browse(product, { oldest, positions, index, rare, backlog: backlogOf() })),
    };
  };
  for (const [name, index] of [['without index'], ['with an index', INDEX]]) {
    await bench.compare(
      `trace: ${name}`,
      { product: inFiles(index) },
      ({ product: { bytesPerItem, peakBytes, ...slowestMs } }) => [
        {
          what: 'store, payloads apart',
          value: bytesPerItem,
          unit: 'bytes/item',
          under: !index && 10,
          usage: { peakBytes },
        },
        ...timeRows(slowestMs),
      ],
    );
  }

  const inRequests = async (trial) => {
    const [inputs, product] = [inputsOf(), await start(trial, INDEX)];
    const rare = { dead: await post(product, '{"id":"SO1"}') };
    const oldest = await postAll(product, inputs);
    await product.drain(totalItems(inputs) + 1, { dead: 1 });
    return browse(product, { oldest, positions: [1], index: INDEX, rare, backlog: backlogOf() });
  };
  await bench.compare('trace: many messages', { product: inRequests }, ({ product }) => timeRows(product));
};
