import { entriesOf, rulesOf } from '../testing/bench';

const decimal = { type: 'decimal' };
const csv = { format: 'csv', delimiter: ';', types: { price: decimal } };
const framed = {
  ...csv,
  header: { equals: 'H', columns: ['kind', 'rate'] },
  columns: ['sku', 'price'],
  types: { price: decimal, '$header.rate': decimal },
};
const rulesFor = (read, route = {}) => rulesOf({ write: { format: 'ndjson' } }, { read, ...route });
const results = (entries) =>
  entries.map(({ dead, prepared }) => dead?.details.error ?? JSON.parse(prepared.outputs[0].data).price);
const ambiguous = expect.stringMatching(/price is "1.234", which is ambiguous.*also has "0,80"/);

test.each([
  ['a decimal comma follows', '0,80', [ambiguous, 5, 0.8]],
  ['a decimal point follows', '0.80', [1.234, 5, 0.8]],
  ['nothing shows the mark', '2.500', [1.234, 5, 2.5]],
])('an early 1.234, where %s', async (_, last, expected) => {
  const rules = await rulesFor(csv);
  const text = `sku;price\nA;1.234\nB;5\nC;${last}\n`;
  for (const chunks of [[text], [...text]]) expect(results(await entriesOf(rules, chunks))).toEqual(expected);
});

test('the comma is found 10,000 rows on, and one further on fails the message', async () => {
  const read = async (between) =>
    entriesOf(await rulesFor(csv), ['sku;price\nA;1.234\n', 'B;5\n'.repeat(between), 'C;0,80\n']);
  const entries = await read(9999);
  expect([entries.length, ...results(entries.slice(0, 1))]).toEqual([10_001, ambiguous]);
  await expect(read(10_000)).rejects.toThrow('line 10003: "0,80" has a decimal comma, but "1.234"');
});

test('a group is refused for a comma in a later one', async () => {
  const [first] = await entriesOf(await rulesFor(csv, { group: 'sku' }), ['sku;price\nA;1.234\nB;0,80\n']);
  expect(first.dead.details.error).toEqual(ambiguous);
});

test('the header and the rows show the mark to each other', async () => {
  const rules = await rulesFor(framed);
  expect(results(await entriesOf(rules, ['H;0,80\nA;1.234\n']))).toEqual([ambiguous]);
  await expect(entriesOf(rules, ['H;1.234\nA;0,80\n'])).rejects.toThrow(/\$header.rate is "1.234", which is ambiguous/);
});

test('a retry is refused until the mark is set', async () => {
  const [{ dead }] = await entriesOf(await rulesFor(csv), ['sku;price\nA;1.234\nB;0,80\n']);
  const retry = async (read) =>
    results(
      await entriesOf(await rulesFor(read), ['sku;price\nA;1.234\n'], { origin: dead.id, retried: dead.details }),
    );
  expect(await retry(csv)).toEqual([ambiguous]);
  expect(await retry({ ...csv, types: { price: { ...decimal, decimal: ',' } } })).toEqual([1234]);
});

const verified = {
  ...csv,
  trailer: { equals: 'T', columns: ['kind', 'sum'] },
  types: { price: decimal, '$trailer.sum': decimal },
  totals: { price: 'price' },
  verify: ['$trailer.sum = $totals.price'],
};

test.each([
  ['A;1.234\nT;1.234,00', /line 2: read.types: price is "1.234", which is ambiguous.*also has "1.234,00"/],
  ['A;5\nB;5\nTotal;10\nT;20', /compares 20 with 10. Not counted is line 4.*set "keepTotals"/],
])('a file that cannot be verified names the cause: %j', async (rows, error) => {
  await expect(entriesOf(await rulesFor(verified), [`sku;price\n${rows}\n`])).rejects.toThrow(error);
});
