// The receivers' own reading of what they got.
const { DELIMITERS } = require('../setup');

/** `amount` is read as text, since a double cannot hold it. */
const parsed = (json) => JSON.parse(json.replace(/"amount":([^",}]+)/g, '"amount":"$1"'));

function readNdjson(body) {
  if (!body.endsWith('\n')) throw new Error('its last line is cut');
  return { items: body.split('\n').slice(0, -1).map(parsed) };
}

/** One interchange, in which each item is a REF segment. */
function readX12(body) {
  const segments = body.split('~').map((segment) => segment.split('*'));
  const [header, trailer] = [segments[0], segments.at(-2)];
  if (header[0] !== 'ISA' || trailer?.[0] !== 'IEA' || trailer[2] !== header[13] || !body.endsWith('~'))
    throw new Error('its ISA and IEA do not match');
  const items = segments.flatMap(([tag, n, key, amount, code]) => (tag === 'REF' ? { n, key, amount, code } : []));
  return { items, control: header[13] };
}

/** The header's delimiter tells the revision. No value has a delimiter or a quote. */
function readCsv(body) {
  if (!body.endsWith('\n')) throw new Error('its last line is cut');
  const delimiter = body[1];
  const [names, ...rows] = body
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => line.split(delimiter));
  if (rows.some((row) => row.length !== names.length)) throw new Error('it mixes two layouts');
  const items = rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
  return { items, revision: DELIMITERS.indexOf(delimiter) };
}

const READERS = { csv: readCsv, ndjson: readNdjson, json: (body) => ({ items: parsed(body) }), x12: readX12 };

/** Gives `{ format, items, control, revision }`, or throws. A file's name says whether it is JSON. */
function contentOf({ id, body }, destination) {
  const format = id.endsWith('.json') ? 'json' : (destination.format ?? 'ndjson');
  return { format, ...READERS[format](body) };
}

/** CSV, XML and X12 have only text, so values are compared as text. X12 and CSV carry only some of the fields. */
function same(sent, got, format) {
  const names = format === 'x12' || format === 'csv' ? ['n', 'key', 'amount', 'code'] : Object.keys(sent);
  return names.length === Object.keys(got).length && names.every((name) => String(sent[name]) === String(got[name]));
}

module.exports = { contentOf, parsed, same };
