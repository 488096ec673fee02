import fc from 'fast-check';
import { CompletenessCheck, formatNamed } from '..';
import { chunksOf, readerFor, readMessage } from '../testing/conformance';

/** Also checks that the result does not depend on where the message is cut. */
function read(settings, text) {
  const reading = readMessage({ format: 'csv', ...settings }, text);
  expect(readMessage({ format: 'csv', ...settings }, chunksOf(text, 3))).toEqual(reading);
  return reading;
}

const ORDERS = `MSG,SHOP,20260105
HDR,4711,20260110,EUR
DTL,A1,5,2.50,EA
DTL,B2,1,9.00,EA
TRL,2
HDR,4712,20260111,EUR
DTL,C3,7,1.25,EA
TRL,1
END,2
`;
const orders = {
  header: { equals: 'MSG', columns: ['kind', 'sender', 'day'] },
  records: [
    { equals: 'HDR', columns: ['kind', 'order', 'day', 'currency'] },
    { equals: 'DTL', each: 'lines', columns: ['kind', 'sku', 'qty', 'price', 'unit'] },
    { equals: 'TRL', each: 'ends' },
  ],
  trailer: { equals: 'END', columns: ['kind', 'count'] },
};
const brief = ({ values }) => values.map(({ order, lines }) => `${order}: ${lines.map(({ sku }) => sku)}`);

describe('records', () => {
  test.each([',', ';', '|', '\t'])('rows of several kinds make orders with their lines, by %j', (delimiter) => {
    const reading = read(orders, ORDERS.replaceAll(',', delimiter).replaceAll('.', delimiter === ',' ? '.' : ','));
    expect([brief(reading), reading.faults, reading.error]).toEqual([['4711: A1,B2', '4712: C3'], [], undefined]);
    expect(reading.values[1].ends).toEqual([{ column1: 'TRL', column2: '1' }]);
    expect(reading.items[0].header).toEqual({ kind: 'MSG', sender: 'SHOP', day: '20260105' });
    expect(reading.items[1].header).toBe(reading.items[0].header);
  });

  test('a trailer may end each order', () => {
    const settings = { skip: 1, skipLast: 1, records: orders.records.slice(0, 2), trailer: { equals: 'TRL' } };
    expect(brief(read(settings, ORDERS))).toEqual(['4711: A1,B2', '4712: C3']);
  });

  test('joined files each have their own header', () => {
    const { items } = read(orders, ORDERS + '\ufeff' + ORDERS.replace('SHOP', 'WEB'));
    expect(items.map(({ header }) => header.sender)).toEqual(['SHOP', 'SHOP', 'WEB', 'WEB']);
  });

  test.each([
    ['DTL,B2,1', 'line 4 has 3 cells, but the layout of DTL has 5'],
    ['DLT,B2,1,9.00,EA', 'line 4 starts with "DLT", which no "equals" of the layout has'],
    ['DTL,"B2,1,9.00,EA', 'line 4 has a quote that is not closed'],
  ])('%s fails its whole order, which reads once it is corrected', (bad, error) => {
    const reading = read(orders, ORDERS.replace('DTL,B2,1,9.00,EA', bad));
    expect([brief(reading), reading.faults.length]).toEqual([['4712: C3'], 1]);
    expect(reading.faults[0].error).toContain(error);
    const again = read(orders, String(reading.faults[0].content).replace(bad, 'DTL,B2,1,9.00,EA'));
    expect([brief(again), again.items[0].header.sender]).toEqual([['4711: A1,B2'], 'SHOP']);
  });

  test('an item over the limit fails alone', () => {
    const reading = read({ ...orders, maxItemBytes: 200 }, ORDERS);
    expect(brief(reading)).toEqual(['4712: C3']);
    expect(reading.faults[0].error).toMatch(/^the item at line 2 is larger than/);
  });

  test.each([
    [ORDERS.replace('END,2\n', ''), 'the last row is not the trailer, whose first cell is "END"'],
    ['', 'it is empty and has no trailer'],
    [`${ORDERS}HDR,1,2,3\n`, 'line 10 follows the trailer'],
    [ORDERS.replace('END,2', 'END'), 'line 9 is not the trailer: it has 1 cell'],
    [ORDERS.replace('END,2', 'END,"2'), 'the last row should be the trailer, but line 9 has a quote'],
    [ORDERS.replace(/.*\n/, ''), 'line 1 is not the header: it starts with "HDR"'],
    [ORDERS.replace('END,2\n', ORDERS), 'line 9 is a header, and the rows before it have no trailer'],
  ])('the message fails whole: case %#', (text, error) => expect(read(orders, text).error).toContain(error));

  test.each([
    [{ records: [{ columns: ['a'] }, { equals: 'B' }] }, 'but the last needs "equals"'],
    [{ records: [{ equals: 'A', each: 'a' }] }, 'must have no "each"'],
    [{ records: [{ equals: 'A' }], trailer: { equals: 'A' } }, 'two kinds of row'],
    [{ records: [{ equals: 'A' }], columns: ['a'] }, 'its own "columns"'],
    [{ records: [{ equals: 'A', columns: ['a'] }, { each: 'a' }] }, 'names both'],
    [{ escape: ';' }, 'cannot be a delimiter'],
  ])('%j is refused', (settings, error) => expect(() => readerFor({ format: 'csv', ...settings })).toThrow(error));
});

describe('a table between a header record and a trailer', () => {
  const header = { equals: 'H', columns: ['kind', 'day'] };
  const trailer = { equals: 'T' };
  const rows = Array.from({ length: 60 }, (_, n) => `A${n};1,5;x\n`).join('');
  const columns = ['sku', 'qty', 'note'];

  test.each([
    [{ header, trailer }, `H;20260105\nsku;qty;note\n${rows}T;60\n`],
    [{ header, trailer, columns }, `H;20260105\n${rows}T;60\n\n`],
    [{ header, trailer, columns }, `H;20260105\nSKU;Qty;Note\n${rows}T;60`],
    [{ header: { columns: header.columns }, columns }, `H;20260105\n${rows}`],
    [{ trailer }, `sku;qty;note\n${rows}T;60\n`],
    [{ trailer, header: false, columns }, `${rows}"T";60\n`],
  ])('has its rows, and a bad one reads once it is corrected: case %#', (settings, text) => {
    const { values, faults, error } = read(settings, text.replace('A7;1,5;x', 'A7;1,5'));
    expect([values.length, values[0], faults.length, error]).toEqual([
      59,
      { sku: 'A0', qty: '1,5', note: 'x' },
      1,
      undefined,
    ]);
    const again = read(settings, String(faults[0].content).replace('A7;1,5', 'A7;1,5;y'));
    expect([again.values, again.error]).toEqual([[{ sku: 'A7', qty: '1,5', note: 'y' }], undefined]);
  });

  test('may be empty', () =>
    expect(read({ header, trailer }, 'H;20260105\nT;0\n')).toEqual({ items: [], values: [], faults: [] }));
});

describe('escape', () => {
  const PRODUCTS = String.raw`"id","name","price"
"1","Screen 27\"","199"
"2","Cable","5"
"3","Pipe \"L\", short","7"
"4","Plug","2"
`;

  test('a backslash makes text of a quote, and without the setting the error names it', () => {
    const { values, faults } = read({ escape: '\\' }, PRODUCTS);
    expect([values.map(({ name }) => name), faults]).toEqual([['Screen 27"', 'Cable', 'Pipe "L", short', 'Plug'], []]);
    expect(read({}, PRODUCTS).faults.map(({ error }) => error.includes('set "escape"'))).toEqual([true, true]);
  });

  test('before other text it stays, and doubled quotes still count', () =>
    expect(read({ escape: '\\' }, 'a,b\nC:\\temp,"""x\\y"""\n').values).toEqual([{ a: 'C:\\temp', b: '"x\\y"' }]));

  test('any text comes back, quoted or not', () => {
    const cell = fc.string({ unit: fc.constantFrom(...'a\\",\n'), maxLength: 6 });
    const written = (text, isQuoted) =>
      isQuoted ? `"${text.replace(/["\\]/g, '\\$&')}"` : text.replace(/["\\,\n]/g, '\\$&');
    const property = fc.property(fc.array(fc.tuple(cell, cell), { minLength: 1 }), fc.boolean(), (rows, isQuoted) => {
      const text = rows.map((cells) => `x,${cells.map((each) => written(each, isQuoted))}\n`).join('');
      const settings = { escape: '\\', delimiter: ',', header: false, columns: ['x', 'a', 'b'] };
      expect(readMessage({ format: 'csv', ...settings }, text).values).toEqual(
        rows.map(([a, b]) => ({ x: 'x', a, b })),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });
});

describe('skipLast', () => {
  const EXTRACT = 'BOF EXTRACT 20260105 0000002\nA1|North|5|!end\nB2|South|7|!end\nEOF EXTRACT 20260105 0000002';
  const settings = { skip: 1, skipLast: 1, header: false };

  test.each(['', '\n', '\r\n\r\n \n', '\n\x1a'])('passes over a footer that ends in %j', (end) => {
    const { values, faults } = read(settings, EXTRACT + end);
    expect([values.map(({ column2 }) => column2), faults]).toEqual([['North', 'South'], []]);
  });

  const TABLE = 'sku,name,qty\nA1,Bolt,5\nB2,Nut,7\n';

  test.each(['C3,Pin,9\n', 'C3,,9', 'C3,Pi', 'C3,"Pin, lo', 'C3'])('does not lose the row %j of a cut file', (row) => {
    const { values, faults } = read({ skipLast: 1 }, TABLE + row);
    expect(values).toHaveLength(2);
    expect(faults).toMatchObject([{ error: expect.stringMatching(/^line 4 reads as a row.*cut short/) }]);
  });

  test.each([
    'Total,,12\n',
    'END,x,2',
    ',,12\n',
    'Printed,by,Ann\n',
    'By Ann,,\n',
    '2 rows',
    'By Ann, today',
    'TRL0002',
  ])('passes over the footer %j', (footer) =>
    expect(read({ skipLast: 1 }, TABLE + footer)).toMatchObject({ values: [{}, {}], faults: [] }),
  );

  test('gives a row that stood in place of the footer when it is retried', () => {
    const { faults } = read({ skipLast: 2 }, `${TABLE}C3,Pin,9`);
    const retried = faults.map(({ content }) => read({ skipLast: 2 }, String(content)));
    expect(retried).toMatchObject([
      { values: [{ sku: 'B2' }], faults: [] },
      { values: [{ qty: '9' }], faults: [] },
    ]);
  });

  test('notices a cut after the first row, and among records', () => {
    expect(read(settings, 'BOF\nA1|North|5\n').error).toMatch(/cut short/);
    const { values, faults } = read({ skipLast: 1, records: orders.records }, 'HDR,1,2,EUR\nDTL,A1,5,2.50,EA\n');
    expect([values, faults.length]).toEqual([[], 1]);
  });

  test('counts empty lines within the footer, and keeps a corrected row', () => {
    const { values, faults } = read({ skipLast: 3 }, 'a,b\n1,2\n3\n5,6\nEnd\n\nPage 1\n');
    expect(values.map(({ a }) => a)).toEqual(['1', '5']);
    expect(read({ skipLast: 3 }, String(faults[0].content).replace('3', '3,4')).values).toEqual([{ a: '3', b: '4' }]);
  });
});

test.each([
  [orders, ORDERS],
  [{ skipLast: 1 }, 'a,b\n1,2\n3,4\n5,6\nEnd\n'],
])('a file looks whole only with its last line: case %#', async (settings, text) => {
  const check = new CompletenessCheck(formatNamed('csv').readSettings.parse({ format: 'csv', ...settings }));
  const whole = [];
  for (const { index } of text.matchAll(/\n/g)) {
    const bytes = Buffer.from(text.slice(0, index + 1));
    const content = { sizeBytes: bytes.length, read: (at, size) => [bytes.subarray(at, at + size)] };
    if (await check.isEvident('a', content)) whole.push(bytes.length);
  }
  expect(whole).toEqual([text.length]);
});

test('a header record and a trailer may lack delimiters', () => {
  const settings = { header: { equals: 'HDR', columns: ['kind', 'day'] }, trailer: { equals: 'TRL' } };
  const text = 'HDR20260105\nid,n\nTRL5,a\nTRL000001\n';
  expect(read(settings, text)).toMatchObject({ values: [{ id: 'TRL5', n: 'a' }], faults: [] });
  const frames = [];
  const reader = readerFor({ format: 'csv', ...settings })({ item() {}, frame: (_, value) => frames.push(value) });
  reader.push(Buffer.from(text));
  reader.end();
  expect(frames).toEqual([
    { kind: 'HDR', day: '20260105' },
    { column1: 'TRL', column2: '000001' },
  ]);
  expect(read({ trailer: { equals: 'T' } }, 'id,n\nT1,a\nT2').error).toMatch(/trailer/);
});
