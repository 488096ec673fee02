const assert = require('node:assert/strict');
const fs = require('node:fs');
const { largeInterchange, materialTable, smallInterchanges } = require('../inputs/edi');
const { matching, partnersUnderLoad } = require('../load/edi');
const { feed, productOnFiles, totalItems, warmed } = require('../load/mailbox');
const { checkOutput, visibleFiles } = require('../output');
const { fromFolder, toFiles } = require('../routes');
const { rates } = require('../table');

exports.about = 'X12 orders with look-ups, 997s and loops, against the same without; matching 997s; adding a partner';

const THEIRS = 'segments[tag = "PO1"][0].PO107';
const LOOPS = { N1: ['N2', 'N3', 'N4'], PO1: ['PID'] };

function configOf({ read, material = THEIRS, acks, tables } = {}) {
  const map = { order: 'segments.BEG03', partner: 'sender', material };
  const out = { ...toFiles, key: 'sender', map, write: { format: 'ndjson' } };
  return { tables, routes: { orders: { ...fromFolder, read: { format: 'x12', ...read }, to: { out, acks } } } };
}

/** The time includes the delivery of the 997s, which must accept every order. */
function acknowledging(inputs, batch) {
  const config = configOf({ read: { acknowledge: { to: 'acks' } }, acks: { batch, folder: { path: 'acks' } } });
  return async (trial) => {
    const product = await trial.product(config);
    const figures = await feed(product, inputs);
    checkOutput(product.installation.path('outbox'), totalItems(inputs));
    const acks = visibleFiles(product.installation.path('acks')).map((file) => fs.readFileSync(file, 'utf8'));
    const accepted = [...acks.join('').matchAll(/AK9\*A\*\d+\*\d+\*(\d+)/g)];
    assert.equal(
      accepted.reduce((sum, [, sets]) => sum + Number(sets), 0),
      totalItems(inputs),
    );
    return figures;
  };
}

exports.run = async (bench) => {
  const against = (name, plain, product, more) =>
    bench.compare(`edi: ${name}`, { plain, product }, (figures) => [
      rates(figures.product, figures.plain, 'without', { unit: 'orders/s', ...more }),
    ]);
  const ordersOf = (materials) =>
    warmed((items, seed) => largeInterchange(items, seed, materials), bench.count(80_000));
  const large = ordersOf(1000);
  const plain = bench.shared(productOnFiles(configOf(), large));

  for (const rows of [1000, bench.count(1_000_000)]) {
    const tables = { materials: { file: materialTable(rows), key: ['partner', 'theirs'] } };
    const config = configOf({ tables, material: `$table("materials", sender, ${THEIRS}).ours` });
    const name = `look-up in ${rows.toLocaleString('en-US')} rows`;
    await against(name, plain, productOnFiles(config, ordersOf(rows)), { atLeast: 0.9 });
  }
  await against('loops', plain, productOnFiles(configOf({ read: { loops: LOOPS } }), large));
  await against('997 for one large file', plain, acknowledging(large), { atLeast: 0.8 });

  const small = warmed(smallInterchanges, bench.count(3000));
  const plainOnSmall = bench.shared(productOnFiles(configOf(), small));
  for (const [how, batch] of [['batched like the orders', toFiles.batch], ['each in a file']]) {
    await against(`997s for one-order files, ${how}`, plainOnSmall, acknowledging(small, batch), { atLeast: 0.8 });
  }

  await bench.compare('edi: matching', { product: matching(bench.count(2000)) }, ({ product }) => [
    { value: product.rate, unit: '997s/s', usage: product },
  ]);

  const loaded = (addsPartner) => partnersUnderLoad(bench.seconds(5), { addsPartner });
  await bench.compare('edi: partner 41', { steady: loaded(false), product: loaded(true) }, ({ steady, product }) => {
    const row = (what, name) => ({
      what,
      value: product[name],
      unit: 'ms',
      baseline: steady[name],
      against: 'no reload',
    });
    return [
      row("longest gap in the others' deliveries", 'gapMs'),
      row("slowest of the others' orders", 'slowestMs'),
      { what: 'the reload', value: product.reloadMs, unit: 'ms' },
    ];
  });
};
