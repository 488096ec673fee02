import fc from 'fast-check';
import { ExactNumber } from '#core';
import { chunksOf, conformance, readMessage, writeBatch } from '../testing/conformance';
import { createWriter, formatNamed } from '../registry';

const read = { format: 'csv' };
const rows = [
  { id: '007', name: 'Zoë', city: 'Köln' },
  { id: '008', name: 'Ann', city: 'Leeds' },
];
const clean = 'id,name,city\n007,Zoë,Köln\n008,Ann,Leeds\n';
const headless = { ...read, header: false, columns: ['a', 'b'] };

test.each(
  conformance([
    { name: 'plain', read, message: clean, values: rows },
    {
      name: 'quoted',
      read,
      message: 'a,b\r\n1,2\r\n5" pipe,"x,""y""\r\nz"',
      values: [
        { a: '1', b: '2' },
        { a: '5" pipe', b: 'x,"y"\r\nz' },
      ],
    },
    { name: 'one column', read, message: 'a\n1\n""\n2', values: [{ a: '1' }, { a: '' }, { a: '2' }] },
    { name: 'no header', read: headless, write: headless, message: '1,5;2,5\n', values: [{ a: '1,5', b: '2,5' }] },
  ]),
)('%s', (_title, check) => check());

test.each([
  ['a byte order mark', `\ufeff${clean}`],
  ['CRLF', clean.replaceAll('\n', '\r\n')],
  ['CR', clean.replaceAll('\n', '\r')],
  ['an end-of-file character', `${clean}\x1a`],
  ['an end-of-file character in the last row', `${clean.trimEnd()}\x1a`],
  ['no final newline', clean.trimEnd()],
  ['empty rows', `\n,,\n${clean.replaceAll('\n', '\n\n,,\n  \n')}`],
  ['semicolons', clean.replaceAll(',', ';')],
  ['tabs', clean.replaceAll(',', '\t')],
  ['a sep= line', `sep=^\n${clean.replaceAll(',', '^')}`],
  ['a title', `Customers\n${clean}`],
  ['a title with a comma', `Customers, March 2026\n\n${clean}`],
  ['padded titles', `Customers;;\nExported:;2026-03-01;\n;;\n${clean.replaceAll(',', ';')}`],
  ['trailing delimiters', clean.replaceAll('\n', ',,\n')],
  ['trailing delimiters on rows only', clean.replace(/(ln|ds)\n/g, '$1,\n')],
  ['spaces in the header', clean.replace('id,name,city', ' id , name,city ')],
  ['a space after every delimiter', clean.replaceAll(',', ', ')],
  ['every cell quoted', clean.replace(/[^,\n]+/g, '"$&"')],
  ['a repeated header', clean.replace('008', '\ufeffid,name,city\n008')],
])('%s gives the same items', (_name, message) => {
  for (const settings of [read, { ...read, columns: ['id', 'name', 'city'] }]) {
    const { values, faults, error } = readMessage(settings, message);
    expect([values, faults, error]).toEqual([rows, [], undefined]);
  }
});

test('named columns are found in any case and order, and others are kept', () => {
  const { values } = readMessage({ ...read, columns: ['id', 'name'] }, 'a,b,c\n NAME ,City,Id\nAnn,Leeds,1');
  expect(values).toEqual([{ id: '1', name: 'Ann', City: 'Leeds' }]);
});

test.each([
  [
    'a;b\n1,5;2,5\n3,5;4,5',
    [
      { a: '1,5', b: '2,5' },
      { a: '3,5', b: '4,5' },
    ],
    0,
  ],
  ['name\nSmith, John\nDoe, Jane', [], 2],
  ['a,b\nx,y,z\nu,v,w', [], 2],
  [',a\n0,x', [{ column1: '0', a: 'x' }], 0],
  ['__proto__,a\n1,2', [JSON.parse('{"__proto__":"1","a":"2"}')], 0],
])('the header of %j is not mistaken', (message, values, faults) => {
  const reading = readMessage(read, message);
  expect([reading.values, reading.faults.length]).toEqual([values, faults]);
});

test.each([
  [{ columns: ['id', 'zip'] }, clean, 'the header on line 1 lacks zip'],
  [{}, 'a,b,a\n1,2,3', 'has "a" twice'],
  [{}, Buffer.from('a,b\n1,2\n', 'utf16le'), 'the header on line 1 has NUL bytes'],
  [{ header: false }, '1,5;2\n', 'could be separated by "," or by ";"'],
  [{}, Buffer.from('Größe,b\n1,2\n3,4', 'latin1'), 'line 1 has bytes that are not valid utf-8'],
])('refuses a message that it would have to guess at, case %#', (settings, message, error) => {
  expect(readMessage({ ...read, ...settings }, message).error).toContain(error);
});

test.each([
  ['x', 'has 1 cell, but the table has 2'],
  ['x,y,z', 'has 3 cells, but the table has 2'],
  ['x,"y', 'has a quote that is not closed'],
  ['"x"y,z', 'has a quote that is not closed'],
  ['\xe9,y', 'not valid utf-8'],
  ['x,"\xe9\ny,z"', 'not valid utf-8'],
  ['x,"y\n\xe9"', 'not valid utf-8'],
])('the row %j fails alone, and comes with its header', (row, error) => {
  const { values, faults } = readMessage(read, Buffer.from(`a,b\n1,2\n${row}\n3,4\n5,"6"\n`, 'latin1'));
  expect(values.map(({ a }) => a)).toEqual(['1', '3', '5']);
  expect(faults).toEqual([{ error: expect.stringContaining(error), content: Buffer.from(`a,b\n${row}\n`, 'latin1') }]);
});

test('a row with too many cells fails alone', () => {
  const { values, faults } = readMessage(read, `a,b\n${'x,'.repeat(20_000)}\n1,2`);
  expect([values, faults[0].error]).toEqual([[{ a: '1', b: '2' }], 'line 2 has more than 20000 cells']);
});

test('a row over the limit fails alone', () => {
  const { values, faults } = readMessage({ ...read, maxItemBytes: 20 }, `a,b\n${'x'.repeat(30)},y\n1,2`);
  expect([values, faults.length]).toEqual([[{ a: '1', b: '2' }], 1]);
});

test('any cells survive a round trip', async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'a1 ,;|\t"\r\n=é😀') });
  const table = fc.array(fc.record({ a: cell.map((text) => `${text}x`), b: cell }), { minLength: 1 });
  const property = fc.asyncProperty(table, fc.constantFrom(...',;\t|'), fc.nat(20), async (values, delimiter, size) => {
    const bytes = await writeBatch(
      { ...read, delimiter, guardFormulas: false },
      values.map((value) => ({ value })),
    );
    expect(readMessage(read, chunksOf(bytes, size + 1)).values).toEqual(values);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

describe('writing', () => {
  const written = async (value, settings = {}) => String(await writeBatch({ ...read, ...settings }, [{ value }]));

  test('a formula is guarded, in the header too, and a number is not', async () => {
    const value = {
      '=h': '=1+1',
      b: '@x',
      c: ' -1+A1',
      d: '-5',
      e: -1.5,
      f: '+1,5',
      g: null,
      h: new ExactNumber('-1e400'),
    };
    expect(await written(value)).toBe(`'=h,b,c,d,e,f,g,h\n'=1+1,'@x,' -1+A1,-5,-1.5,"+1,5",,-1e400\n`);
    expect(await written({ a: '=1' }, { guardFormulas: false, bom: true, newline: 'crlf' })).toBe('\ufeffa\r\n=1\r\n');
  });

  test('columns pick and order fields', async () => {
    expect(await written({ a: 1, b: 2, c: 3 }, { columns: ['c', 'a'], quoteAll: true })).toBe('"c","a"\n"3","1"\n');
    await expect(written({ a: 1 }, { columns: ['b'] })).rejects.toThrow('b is missing');
    await expect(written({ a: [1] })).rejects.toThrow('a is a list');
    await expect(written({ a: '€' }, { encoding: 'ibm037' })).rejects.toThrow(/^a: .*U\+20AC/);
  });

  test('columns named by numbers keep their place', async () => {
    const message = 'name,2026,2025\na,1,2\n';
    expect(String(await writeBatch(read, readMessage(read, message).items))).toBe(message);
  });

  test('items with other fields get another envelope, from which any writer makes the header', () => {
    const writer = () => createWriter(formatNamed('csv').writeSettings.parse(read), { batched: true, totals: [] });
    const { render } = writer();
    const envelopes = [{ a: 1 }, { b: 1 }].map((value) => render({ value }).envelope);
    expect(envelopes.map((envelope) => String(writer().frame({ envelope }).header))).toEqual(['a\n', 'b\n']);
  });
});

test('writes numbers without an exponent', async () => {
  const text = String(await writeBatch(read, [{ value: { a: -0.00000025, b: 1e21, c: true } }]));
  expect(text).toBe('a,b,c\n-0.00000025,1000000000000000000000,true\n');
});

test('a title that holds a named column is not the header', () => {
  const { values } = readMessage({ ...read, columns: ['Date'] }, 'Date,2026-01-01\nDATE,id,name\n2026-01-02,1,Ann\n');
  expect(values).toEqual([{ Date: '2026-01-02', id: '1', name: 'Ann' }]);
});
