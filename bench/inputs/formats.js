// A file in each format, made without the product's writers, with the settings that read and write it.
const { utils } = require('codepage');
const { cachedFile } = require('./cache');
const { idoc } = require('./idocs');
const { orders } = require('./orders');
const { padded, seeded } = require('./random');

const ascii = (text) => text.normalize('NFD').replace(/[^ -~]/g, '');
const day = (order) => order.placedAt.slice(0, 10).replaceAll('-', '');
const linesOf = (segments, end) => segments.map((segment) => `${segment}${end}\n`).join('');

function csvRow({ id, region, placedAt, customer, currency, lines: [{ sku, qty, price }] }) {
  return `${[id, region, placedAt, customer.id, `"${customer.name}, Ltd"`, currency, sku, qty, price]}\r\n`;
}

function xmlOrder({ id, region, placedAt, customer, currency, lines }) {
  const line = ({ sku, qty, price }) => `    <Line sku="${sku}"><Qty>${qty}</Qty><Price>${price}</Price></Line>\n`;
  const buyer = `<Customer id="${customer.id}">${customer.name.replaceAll('&', '&amp;')}</Customer>`;
  const head = `<Region>${region}</Region><PlacedAt>${placedAt}</PlacedAt><Currency>${currency}</Currency>`;
  return `  <Order id="${id}">\n    ${head}\n    ${buyer}\n${lines.map(line).join('')}  </Order>\n`;
}

function flatIdoc(order, index) {
  const number = padded(index + 1, 16);
  const control = [
    `EDI_DC40  100${number}750 3012`.padEnd(39) + 'ORDERS05'.padEnd(60) + 'ORDERS'.padEnd(63),
    'ERPCLNT100'.padEnd(115) + 'AS400WH'.padEnd(101) + day(order).padEnd(146),
  ].join('');
  const segments = [
    ['E2EDK01005', `    ${order.currency}`.padEnd(83) + order.id],
    ['E2EDKA1003', `AG ${order.customer.id}`.padEnd(37) + order.customer.name],
    ...order.lines.map(({ sku, qty }, at) => [
      'E2EDP01008',
      `${padded(at + 1, 6)}     ${qty}`.padEnd(26) + `PCE${sku}`,
    ]),
  ];
  const record = ([name, data], at) => `${name.padEnd(30)}100${number}${padded(at + 1, 6)}00000001${data}`;
  return linesOf([control, ...segments.map(record)], '');
}

function x12Order(order, index) {
  const control = padded(index + 1, 9);
  const segments = [
    `ST*850*${control}`,
    `BEG*00*SA*${order.id}**${day(order)}`,
    `N1*ST*${ascii(order.customer.name)}*92*${order.customer.id}`,
    ...order.lines.map(({ sku, qty, price }, at) => `PO1*${at + 1}*${qty}*EA*${price}**VP*${sku}`),
    `CTT*${order.lines.length}`,
  ];
  return linesOf([...segments, `SE*${segments.length + 1}*${control}`], '~');
}

function edifactOrder(order, index) {
  const segments = [
    `UNH+${index + 1}+ORDERS:D:96A:UN`,
    `BGM+220+${order.id}+9`,
    `DTM+137:${day(order)}:102`,
    `NAD+BY+${order.customer.id}::92++${ascii(order.customer.name).replaceAll("'", "?'")}`,
    ...order.lines.flatMap(({ sku, qty, price }, at) => [
      `LIN+${at + 1}++${sku}:SA`,
      `QTY+21:${qty}`,
      `PRI+AAA:${price}`,
    ]),
    'UNS+S',
  ];
  return linesOf([...segments, `UNT+${segments.length + 1}+${index + 1}`], "'");
}

const FIELDS = [
  { name: 'id', width: 14 },
  { name: 'customer', width: 35 },
  { name: 'sku', width: 18 },
  { name: 'qty', type: 'zoned', digits: 7 },
  { name: 'price', type: 'packed', digits: 11, scale: 2 },
];
const EBCDIC = { encoding: 'ibm037', newline: 'none' };

function ebcdicRecord({ id, customer, lines: [{ sku, qty, price }] }) {
  const text = utils.encode(37, id + customer.name.padEnd(35) + sku.padEnd(18) + padded(qty, 7));
  return Buffer.concat([text, Buffer.from(`${padded(Math.round(price * 100), 11)}f`, 'hex')]).toString('latin1');
}

const X12_HEAD = [
  'ISA*00*          *00*          *ZZ*PLANTNORTH     *ZZ*VALVEWORKS     *260104*0830*U*00401*000000101*0*P*>',
  'GS*PO*PLANTNORTH*VALVEWORKS*20260104*0830*101*X*004010',
];

const FORMATS = {
  json: { head: '[', piece: (order, index) => `${index ? ',' : ''}\n${JSON.stringify(order)}`, tail: () => ']' },
  ndjson: { piece: (order) => `${JSON.stringify(order)}\n` },
  csv: { head: 'Id,Region,PlacedAt,Customer,Name,Currency,Sku,Qty,Price\r\n', piece: csvRow },
  xml: {
    head: '<Orders>\n',
    piece: xmlOrder,
    tail: () => '</Orders>\n',
    read: { path: '/Orders/Order' },
    write: { root: 'Orders', element: 'Order' },
  },
  'idoc-xml': { head: '<DELVRY03>', piece: (_, index) => idoc(seeded(index), index), tail: () => '</DELVRY03>' },
  'idoc-flat': { piece: flatIdoc },
  x12: {
    head: linesOf(X12_HEAD, '~'),
    piece: x12Order,
    tail: (count) => linesOf([`GE*${count}*101`, 'IEA*1*000000101'], '~'),
  },
  edifact: {
    head: "UNB+UNOC:3+PLANTNORTH:14+VALVEWORKS:14+260104:0830+101'\n",
    piece: edifactOrder,
    tail: (count) => `UNZ+${count}+101'\n`,
  },
  fixed: {
    piece: ebcdicRecord,
    encoding: 'latin1',
    read: { ...EBCDIC, fields: FIELDS },
    write: { ...EBCDIC, fields: FIELDS.map(({ name, ...field }) => ({ value: name, ...field })) },
  },
  lines: { piece: ({ placedAt, id, customer, region }) => `${placedAt} ${region} ${id} placed by ${customer.name}\n` },
};

/** Gives `{ file, items, read, write }` for a file of about `sizeBytes`. */
function formatInput(format, sizeBytes) {
  const { piece, head, tail, encoding, read, write } = FORMATS[format];
  const pieces = () => {
    const orderAt = orders(1);
    return (index) => piece(orderAt(index), index);
  };
  const sample = [...Array(200).keys()].map(pieces()).join('');
  const items = Math.ceil((200 * sizeBytes) / sample.length);
  const file = cachedFile(`${items}.${format}`, items, pieces(), { head, tail: tail?.(items), encoding });
  return { file, items, read: { format, ...read }, write: { format, ...write } };
}

module.exports = { FORMAT_NAMES: Object.keys(FORMATS), formatInput };
