const { gzipSync } = require('node:zlib');

const FIELDS = ['n', 'key', 'lane', 'amount', 'code', 'text'];

const json = ({ amount, bad, key, ...rest }) =>
  `{"amount":${amount},${JSON.stringify({ key: bad ? undefined : key, ...rest }).slice(1)}`;
const cell = (value) => (/[",\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);
const row = (item) => FIELDS.map((name) => cell(String(item[name]))).join(',') + (item.bad ? ',surplus\r\n' : '\r\n');
const escaped = (value) => String(value).replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const element = (item) =>
  FIELDS.map((name) => (item.bad && name === 'key' ? '' : `<${name}>${escaped(item[name])}</${name}>`)).join('');

/** A bad item has no key, a cell too many, or only the start of its line. That still has the `amount`, which is unique. */
const WRITERS = {
  ndjson: (items) => items.map((item) => `${item.bad && item.n % 2 ? json(item).slice(0, 40) : json(item)}\n`).join(''),
  csv: (items) => `${FIELDS}\r\n${items.map(row).join('')}`,
  json: (items) => `[${items.map(json).join(',\n')}]`,
  xml: (items) => `<all>${items.map((item) => `<item>${element(item)}</item>\n`).join('')}</all>`,
};

/** A broken message lacks only its last bytes, so that all of its items are read before the fault shows. */
function bodyOf({ items, gzip, broken }, format) {
  const plain = Buffer.from(WRITERS[format](items));
  const whole = gzip ? gzipSync(plain, { level: 1 }) : plain;
  return broken ? whole.subarray(0, -3) : whole;
}

module.exports = { bodyOf, itemAsJson: json };
