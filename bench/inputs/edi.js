// X12 interchanges and a table of materials. An input is `{ files, items }`; each seed has its own ids and names.
const fs = require('node:fs');
const path = require('node:path');
const { cached, cachedFile } = require('./cache');
const { padded, seeded } = require('./random');

const linesOf = (segments) => segments.map((segment) => `${segment}~\n`).join('');
const material = (index) => `M${padded(index, 7)}`;

function head({ group = 'PO', from = 'RETAILER', to = 'SUPPLIER', control }) {
  const parties = `ZZ*${from.padEnd(15)}*ZZ*${to.padEnd(15)}`;
  return linesOf([
    `ISA*00*          *00*          *${parties}*260104*0830*U*00401*${padded(control, 9)}*0*P*>`,
    `GS*${group}*${from}*${to}*20260104*0830*${control}*X*004010`,
  ]);
}

const tail = (sets, control) => linesOf([`GE*${sets}*${control}`, `IEA*1*${padded(control, 9)}`]);

function set(type, index, segments) {
  const control = padded(index + 1, 6);
  return linesOf([`ST*${type}*${control}`, ...segments, `SE*${segments.length + 2}*${control}`]);
}

/** An 850 with an address and two lines, whose materials are among the first `materials` of the table. */
function purchaseOrder({ below }, number, index, materials = 1000) {
  const line = (n) => [
    `PO1*${n}*${below(200) + 1}*EA*${below(50_000) / 100}**BP*${material(below(materials))}`,
    'PID*F****Valve',
  ];
  const shipTo = [`N1*ST*Store ${below(900)}`, `N3*${below(900)} Mill Road`, 'N4*Bend*OR*97701'];
  return set('850', index, [`BEG*00*SA*${number}**20260104`, ...shipTo, ...line(1), ...line(2), 'CTT*2']);
}

/** One interchange of `items` orders. */
function largeInterchange(items, seed, materials = 1000) {
  const random = seeded(seed);
  const orderAt = (index) => purchaseOrder(random, `${seed}-${index}`, index, materials);
  const envelope = { head: head({ control: seed }), tail: tail(items, seed) };
  return { items, files: [cachedFile(`orders-${seed}-${items}-${materials}.edi`, items, orderAt, envelope)] };
}

/** An interchange of one order. */
const smallInterchange = (random, control) => head({ control }) + purchaseOrder(random, control, 0) + tail(1, control);

function smallInterchanges(items, seed) {
  const random = seeded(seed);
  const names = Array.from({ length: items }, (_, index) => `order-${seed}-${padded(index, 7)}.edi`);
  const dir = cached(`interchanges-${seed}-${items}`, (made) => {
    fs.mkdirSync(made);
    names.forEach((name, at) => fs.writeFileSync(path.join(made, name), smallInterchange(random, seed * 1e6 + at)));
  });
  return { items, files: names.map((name) => path.join(dir, name)) };
}

/** The supplier's 997 that accepts the group with that control number. */
function acceptance(control, sets) {
  const answer = set('997', 0, [`AK1*PO*${control}`, `AK9*A*${sets}*${sets}*${sets}`]);
  return head({ group: 'FA', from: 'SUPPLIER', to: 'RETAILER', control }) + answer + tail(1, control);
}

/** The path of a CSV file. */
function materialTable(rows) {
  const rowAt = (index) => `RETAILER,${material(index)},${padded(index * 7, 10)}\n`;
  return cachedFile(`materials-${rows}.csv`, rows, rowAt, { head: 'partner,theirs,ours\n' });
}

module.exports = { acceptance, largeInterchange, materialTable, smallInterchange, smallInterchanges };
