import { entriesOf, FACTS, rulesOf } from '../testing/bench';

const payments = {
  format: 'csv',
  header: { equals: 'H', columns: ['kind', 'bank', 'count'] },
  columns: ['kind', 'day', 'amount'],
  trailer: { equals: 'T', columns: ['kind', 'count', 'sum'] },
  totals: { amount: 'amount' },
  verify: ['$number($trailer.count) = $count', '$number($trailer.sum) = $totals.amount'],
};
const FILE = 'H;north;2\nP;20260105;0.10\nP;20260105;0.20\nT;0002;0.30\n';

async function outcome(read, text, destination = {}) {
  const rules = await rulesOf(destination, { read });
  expect(rules.enveloped).toBe(true);
  return entriesOf(rules, text.match(/[^]{1,7}/g)).then(
    (entries) => entries.map(({ dead, prepared }) => dead?.details.stage ?? JSON.parse(prepared.outputs[0].data)),
    (error) => error.message,
  );
}

test('a file whose checks hold gives its items, with their header', async () => {
  const map = { bank: '$header.bank', amount: 'amount' };
  expect(await outcome(payments, FILE, { map })).toEqual([
    { bank: 'north', amount: '0.10' },
    { bank: 'north', amount: '0.20' },
  ]);
});

test('a fixed-width file whose trailer counts 3 and that holds 2 fails whole', async () => {
  const read = {
    format: 'fixed',
    header: [
      { width: 3, equals: 'HDR' },
      { name: 'day', width: 8 },
    ],
    fields: [
      { width: 1, equals: 'D' },
      { name: 'n', width: 4 },
    ],
    trailer: [
      { width: 1, equals: 'T' },
      { name: 'count', type: 'zoned', digits: 7 },
    ],
    verify: ['$trailer.count = $count'],
  };
  const text = 'HDR20260105\nD0001\nD0002\nT0000003\n';
  expect(await outcome(read, text)).toBe('verify: $trailer.count = $count does not hold: it compares 3 with 2');
  expect(await outcome(read, text.replace('03\n', '02\n'), { map: { day: '$header.day' } })).toEqual([
    { day: '20260105' },
    { day: '20260105' },
  ]);
});

test.each([
  [
    FILE.replace('0.30', '0.31'),
    'verify: $number($trailer.sum) = $totals.amount does not hold: it compares 0.31 with 0.3',
  ],
  [FILE.replace('P;20260105;0.20\n', ''), 'it compares 2 with 1; $number($trailer.sum)'],
  [FILE.replace('T;0002;0.30\n', ''), 'the last row is not the trailer'],
  [FILE.replace('0002', 'two'), 'Unable to cast value to a number: "two"'],
  [FILE.replace('0.20', '0,20'), 'line 3: read.totals.amount: amount gives "0,20", which is not a number'],
  [
    FILE.replace(';0.20', ''),
    'line 3 has 2 cells, but the table has 3. Without that record, the file cannot be verified',
  ],
  [FILE + FILE.replace('0002', '4'), 'it compares 4 with 2'],
])('the error says what is wrong: case %#', async (text, error) =>
  expect(await outcome(payments, text)).toContain(error),
);

test.each([
  ['$trailer.count = $count', 'it compares "0002" with 2; $number() makes a number of text'],
  ['$count > 0 and $trailer.cuont = $count', 'it compares nothing with 2'],
  ['$abs($totals.amount - 1) <= 0.5', 'it compares 0.7 with 0.5'],
  ['$count = 1 or $header.bank = "x"', 'it gives false, $count is 2, $header.bank is "north"'],
  ['$trailer.count', 'it gives "0002"'],
  ['($n := $count; $count([$n, $n, $n]) = $n)', 'it gives false, $count is 2'],
])('%s shows its values', async (check, error) =>
  expect(await outcome({ ...payments, verify: [check] }, FILE)).toContain(`${check} does not hold: ${error}`),
);

test('joined files are checked one by one, also by their headers alone', async () => {
  const read = { ...payments, trailer: undefined, verify: ['$number($header.count) = $count'] };
  const text = FILE.replace(/T.*\n/, '');
  expect(await outcome(payments, FILE + FILE)).toHaveLength(4);
  expect(await outcome(read, text + text)).toHaveLength(4);
  expect(await outcome(read, text.replace(';2\n', ';4\n') + text)).toContain('it compares 4 with 2');
});

test.each(['amount', '$map(amount, function($x) { $x })'])(
  'the total of %s is exact, over typed values',
  async (amount) => {
    const decimal = { type: 'decimal', decimal: ',', group: '.' };
    const types = {
      amount: decimal,
      '$trailer.sum': decimal,
      '$header.count': { type: 'integer' },
      day: { type: 'date', format: 'yyyyMMdd' },
    };
    const read = { ...payments, types, totals: { amount }, verify: ['$trailer.sum = $totals.amount'] };
    const text = 'H;n;2\nP;20260105;90.071.992.547.409,93\nP;20260231;0,01\nT;2;90.071.992.547.409,94\n';
    expect(await outcome(read, text, { map: { count: '$header.count' } })).toEqual([{ count: 2 }, 'types']);
    expect(await outcome(read, text.replace(',94', ',95'))).toContain('90071992547409.95 with 90071992547409.94');
  },
);

test('a bad row of a file without verify is corrected alone, and has its header', async () => {
  const read = { ...payments, totals: undefined, verify: undefined };
  const rules = await rulesOf({ map: { bank: '$header.bank' } }, { read });
  const [, { dead, content }] = await entriesOf(rules, [FILE.replace(';0.20', ';0.20;x')]);
  const [{ prepared }] = await entriesOf(rules, [String(content).replace(';x', '')], {
    origin: `${FACTS.id}.2`,
    retried: dead.details,
  });
  expect(JSON.parse(prepared.outputs[0].data)).toEqual({ bank: 'north' });
});

test.each([
  [{ verify: undefined }, '"totals" are only of use to "verify"'],
  [{ trailer: undefined }, 'uses $trailer, so "trailer" must give the layout'],
  [{ header: true, verify: ['$header.a = 1'] }, 'uses $header'],
  [{ verify: ['$totals.amonut = 1'] }, '"totals" has no "amonut"'],
  [{ verify: ['$message.name = "a"'] }, 'cannot use $message'],
  [{ totals: { amount: '$trailer.sum' } }, 'which only read.verify has'],
])('%j is refused', (settings, error) =>
  expect(rulesOf({}, { read: { ...payments, ...settings } })).rejects.toThrow(error),
);
