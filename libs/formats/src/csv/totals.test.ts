import fc from 'fast-check';
import { chunksOf, readMessage } from '../testing/conformance';

/** The first cell of each item, then a word for each row that was left out or failed. */
function outcome(message, settings = {}) {
  const {
    values,
    faults,
    drops = [],
    error,
  } = readMessage({ format: 'csv', ...settings }, message.replaceAll(' / ', '\n'));
  return [
    ...values.map((value) => Object.values(value)[0]),
    ...drops.map(() => 'dropped'),
    ...faults.map(() => 'dead'),
    error ?? '',
  ]
    .join(' ')
    .trim();
}
const PRICES = 'sku;name;price / A;Bolt;1,50 / B;Nut;0,75';

test.each([
  ...['Total', 'TOTAL:', 'Totals', 'Grand total', 'Sum', 'Summe', 'Gesamt', 'Gesamtsumme', 'Totaal', 'Total général'],
  ...[
    'Totale',
    'Subtotal',
    'Total (2 rows)',
    '** Total **',
    'Yhteensä',
    'Ogółem',
    'Összesen',
    'ИТОГО',
    'Σύνολο',
    '合計',
  ],
])('a last row called %s that holds the sums is left out, in any column', (label) => {
  expect(outcome(`${PRICES} / ${label};;2,25`)).toBe('A B dropped');
  expect(outcome(`${PRICES} / ;${label};2,25 / ;; /  / `)).toBe('A B dropped');
  expect(outcome(`name;n / A;1 / B;2 / ${label};3`)).toBe('A B dropped');
  expect(outcome(`n;name / 10;A / 20;B / 30;${label}`)).toBe('10 20 dropped');
});

test.each([
  ['1.234,50', '766', '2.000,50'],
  ['1,234.50', '766.00', '2,000.50'],
  ['999.5', '1', '1,000.50'],
  ["1'200.00", '1 300.00', '2500'],
  ['$5.00', '($1.25)', '$3.75'],
  ['5,00 €', '1,25-', '3,75 €'],
  ['EUR 5', 'EUR -7', 'EUR -2'],
  ['0.1 kg', '0.2 kg', '0.30000000000000004 kg'],
  ['0.333', '0.333', '0.67'],
  ['1', 'n/a', '1'],
  ['1', '2', '=SUM(B2:B3)'],
])('%s and %s add up to %s', (a, b, sum) => {
  expect(outcome(`name;n / A;${a} / B;${b} / Total;${sum}`)).toBe('A B dropped');
});

test.each([
  [
    'a count, an average and a currency',
    'sku,id,cur,price,sum / A,x,SEK,2,4 / B,y,SEK,4,6 / Total,2,SEK,3,10',
    'A B dropped',
  ],
  ['a note', 'sku,a,b,n / A,x,y,1 / B,u,v,2 / Total,,incl. tax,3', 'A B dropped'],
  ['a date of its own', 'sku,day,n / A,1 May,1 / B,2 May,2 / Grand total,end of May,3', 'A B dropped'],
  ['a period in its label', `${PRICES} / Total January;;2,25`, 'A B dropped'],
  ['cells missing at its end', 'sku,n,note / A,1,x / B,2,y / Total,3', 'A B dropped'],
  ['one row above it', 'sku,name,n / A,Bolt,1 / Total,,1', 'A dropped'],
  ['a footer below it', 'sku,n / A,1 / B,2 / Total,3 / Printed by Ann', 'A B dropped dead'],
  ['a second file below it', 'sku,n / A,1 / B,2 / Total,3 / sku,n / C,4 / D,5 / Total,9', 'A B C D dropped dropped'],
  ['subtotals', 'sku,n / A,1 / B,2 / Subtotal,3 / C,4 / Subtotal,4 / Total,7', 'A B C dropped dropped dropped'],
  [
    "a spreadsheet's subtotals",
    'area,sku,n / N,A,1 / N,B,2 / N Total,,3 / S,C,4 / S Total,,4 / Grand Total,,7',
    'N N S dropped dropped dropped',
  ],
])('a total with %s is left out', (_name, message, expected) => {
  expect(outcome(message)).toBe(expected);
});

test.each([
  ['firm,litres / Shell,10 / BP,20 / Total,45', 'Shell BP Total'],
  ['firm,litres / Total,10 / Shell,10', 'Total Shell'],
  ['firm,litres / Shell,10 / Total,10 / BP,5', 'Shell Total BP'],
  ['firm,city,litres / Shell,Hague,10 / BP,London,20 / Total,Paris,45', 'Shell BP Total'],
  ['order,refund,n / A,partial,10 / B,partial,10 / C,total,20', 'A B C'],
  ['id,firm,litres / 1,Shell,10 / 2,BP,20 / 3,Total,15', '1 2 3'],
  ['id,firm / 1,Shell / 2,BP / 3,Total', '1 2 3'],
  ['firm,n / Shell,0 / BP,0 / Total,0', 'Shell BP Total'],
  ['name,note,n / Soap,x,1 / Brush,y,1 / Total Care,,5', 'Soap Brush Total Care'],
  ['name,n / Soap,1 / Brush,1 / Summer hat,2', 'Soap Brush Summer hat'],
])('a row of %j that is only named so is data', (message, expected) => {
  expect(outcome(message)).toBe(expected);
});

test.each([
  [`${PRICES} / Total;;4,35`, /^line 4: the row "Total" looks like a total, but does not hold the sums/],
  ['firm,n / A,10 / B,20 / Total,30 / C,5', /^line 4: the row "Total" may be a total of the rows above it, or data/],
  ['firm,n,m / A,10,1 / B,20,1 / Total,30,7', /may be a total/],
  ['firm,n / A,10 / B,2,0 / C,5 / Total,35', /may be a total/],
])('the row in %j that cannot be told fails alone, and is data when it is retried', (message, error) => {
  const fault = readMessage({ format: 'csv' }, message.replaceAll(' / ', '\n')).faults.at(-1);
  expect(fault.error).toMatch(error);
  expect(outcome(String(fault.content))).toBe('Total');
});

test.each([
  ['sku,name,note,n / A,Soap,x,1 / B,Brush,y,1 / C,Colgate Total,,2', 'A B dead'],
  ['sku,name,note,n / A,Soap,x,1 / B,Brush,y,1 / C,Total,,2 / D,Comb,z,1', 'A B D dead'],
  ['name,note,n / Soap,x,1 / Brush,y,1 / Total Care,,2 / Comb,z,1', 'Soap Brush Comb dead'],
])('a row of %j that may be data is not dropped because its number happens to be the sum', (message, expected) => {
  expect(outcome(message)).toBe(expected);
});

test.each([
  'sku,day,n / A,2027-01-01,1 / B,2027-01-02,2 / Total,2027-01-31,3',
  'firm,city,litres / A,Hague,10 / B,London,20 / Total,Paris,30',
  'sku,n / A,1 / B,2 / Grand total,4',
])('the last row of %j, which may be a total, is not delivered', (message) => {
  expect(outcome(message)).toBe('A B dead');
});

test('keepTotals takes every row', () => {
  expect(outcome(`${PRICES} / Total;;2,25`, { keepTotals: true })).toBe('A B Total');
});

test('any amounts add up to their total, and not to one that is a cent off', () => {
  const amounts = fc.array(fc.integer({ min: -1e5, max: 1e8 }), { minLength: 2, maxLength: 300, size: 'max' });
  const property = fc.property(amounts, fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH'), (cents, locale) => {
    const { format } = new Intl.NumberFormat(locale, { minimumFractionDigits: 2 });
    const table = `sku;name;price\n${cents.map((amount) => `A;Bolt;${format(amount / 100)}\n`).join('')}`;
    const ends = [0, 1].map((off) => {
      const total = format(cents.reduce((a, b) => a + b, off) / 100);
      const { values, faults } = readMessage({ format: 'csv' }, chunksOf(`${table}Total;;${total}\n`, 100));
      return [values.length, faults.length];
    });
    expect(ends).toEqual([
      [cents.length, 0],
      [cents.length, 1],
    ]);
  });
  fc.assert(property, { seed: 3, numRuns: 100 });
});
