import { MessageError } from '#core';
import { CompletenessCheck } from '../detection/completeness';
import { PieceReader, readPieces } from '../reading-loop';
import { openReader } from '../registry';
import { chunksOf, conformance } from '../testing/conformance';
import { zip } from '../wrappers/zip';
import { workbookOf, zipOf } from './testing/workbooks';
import { xlsx } from './xlsx';

async function read(message, { types, maxExpandedBytes, wrapper, ...own } = {}) {
  const found = { values: [], faults: [], drops: [], error: undefined };
  const settings = { ...xlsx.readSettings.parse({ format: 'xlsx', ...own }), types, maxExpandedBytes };
  const reader = new PieceReader(openReader(settings), {
    item: ({ value }) => found.values.push(value),
    fault: (error, content) => found.faults.push({ error, content: String(content) }),
    drop: (note) => found.drops.push(note),
  });
  const chunks = [await message].flat().map((chunk) => Buffer.from(chunk));
  try {
    await readPieces({ chunks, wrapper, maxExpandedBytes: Infinity }, (piece) => reader.read(piece));
  } catch (error) {
    if (!(error instanceof MessageError)) throw error;
    found.error = error.message;
  }
  return found;
}

const xml = (text) => ({ xml: text });
const HEADER = ['sku', 'qty'];
const TABLE = [HEADER, ['A', 1], ['B', 2]];
const VALUES = [
  { sku: 'A', qty: '1' },
  { sku: 'B', qty: '2' },
];
const sound = (values, drops = []) => ({ values, faults: [], drops, error: undefined });
const sheetPart = (content) => ({ parts: { 'xl/sheet1.xml': content } });

async function valueOf(cell, options) {
  const { values, faults, error } = await read(
    workbookOf({ S: [HEADER, ['A', cell]] }, { compress: false, ...options }),
  );
  return values[0]?.qty ?? faults[0]?.error ?? error;
}

// The suite's readers take no steps, and it cuts at every byte. So it gets a row's dead letter, and workbooks follow.
test.each(
  conformance([
    { name: 'a row as text', read: { format: 'xlsx' }, message: 'sheet=S\nsku,qty\nA,1\n', values: [VALUES[0]] },
  ]).filter(([title]) => !/round trip|cut short/.test(title)),
)('%s', (_, check) => check());

describe('cells', () => {
  test.each([
    ['007', '007'],
    [' a, "b"\r\nü😀 ', ' a, "b"\r\nü😀 '],
    ['a_x000D_b_x005F_x0041_', 'a\rb_x0041_'],
    [xml('t="inlineStr"><is><r><t>東</t></r><r><t>京</t></r><rPh><t>とう</t></rPh></is>'), '東京'],
    [xml('t="b"><v>0</v>'), 'false'],
    [xml('t="d"><v>2026-12-24T10:00:00</v>'), '2026-12-24T10:00:00'],
    [xml('><f>1+1</f><v>2</v>'), '2'],
    [xml('><f>1-1</f><v>0</v>'), '0'],
    [xml('t="str"><f>""</f><v></v>'), ''],
    [null, ''],
  ])('%j is %j', async (cell, expected) => {
    expect(await valueOf(cell)).toBe(expected);
  });

  test.each([
    ['19.989999999999998', 0, '19.99'],
    ['0.30000000000000004', 0, '0.3'],
    ['3.141592653589793', 0, '3.141592653589793'],
    ['12345678901234.561', 0, '12345678901234.56'],
    ['12345678901234567891', 0, '12345678901234567891'],
    ['1.23456789012345E+17', 0, '123456789012345000'],
    ['1E-7', '0.00E+00', '0.0000001'],
    ['0.19', 9, '0.19'],
    ['1234.567', '[Red]#,##0.00\\ "days";\\-0\\ \\h', '1234.567'],
    ['1067', '00000', '01067'],
    ['1234567', '00000', '1234567'],
    ['12345678', '000\\-00\\-0000', '012-34-5678'],
    ['1.5', '00000', '1.5'],
    ['46380', 14, '2026-12-24'],
    ['46380', '[$-407]d\\.\\ mmmm\\ yyyy;@', '2026-12-24'],
    ['46380', 22, '2026-12-24T00:00:00'],
    ['46380.604166666664', 14, '2026-12-24T14:30:00'],
    ['46380.99999999999', 14, '2026-12-25'],
    ['59', 14, '1900-02-28'],
    ['61', 14, '1900-03-01'],
    ['-1', 14, '-1'],
    ['1E+300', 14, `1${'0'.repeat(300)}`],
    ['0.5000028935185', 'h:mm AM/PM', '12:00:00.250'],
    ['1.5', '[h]:mm', '36:00:00'],
  ])('the number %s in the format %j is %s', async (stored, format, expected) => {
    expect(await valueOf(xml(`s="1"><v>${stored}</v>`), { formats: [format] })).toBe(expected);
  });

  test('dates of the 1904 system are the same days', async () => {
    const options = { formats: [14], properties: '<workbookPr date1904="true"/>' };
    expect(await valueOf(xml('s="1"><v>44918</v>'), options)).toBe('2026-12-24');
  });

  test.each([
    ['><f>A1</f><v/>', ''],
    ['><f>A1</f>', ''],
    ['><f>A1</f><v>0</v>', '<calcPr fullCalcOnLoad="1"/>'],
  ])('a formula that was never calculated fails its row: %s', async (cell, properties) => {
    expect(await valueOf(xml(cell), { properties })).toMatch(
      /^row 2: cell B2 has a formula whose result was not saved/,
    );
  });

  test('a number is written in the notation that its type expects of text', async () => {
    const book = workbookOf({ S: [['Report'], ['rate', 'Price'], [1.234, 1.234], [0.5, '1.234']] });
    const { values } = await read(book, { columns: ['price'], types: { price: { decimal: ',' } } });
    expect(values).toEqual([
      { rate: '1.234', price: '1,234' },
      { rate: '0.5', price: '1.234' },
    ]);
  });

  test('a number with three decimals is told from text that may have thousands', async () => {
    const book = workbookOf({
      S: [
        ['rate', 'price'],
        [1.234, 1.234],
        [0.5, '1.234'],
      ],
    });
    const { values } = await read(book, { types: { price: { type: 'decimal' } } });
    expect(values).toEqual([
      { rate: '1.234', price: '1.2340' },
      { rate: '0.5', price: '1.234' },
    ]);
  });

  test('prefixes, missing references and characters across chunks make no difference', async () => {
    const text = 'ü€😀'.repeat(5000);
    const row = `<x:row><x:c t="inlineStr"><x:is><x:t>${text}</x:t></x:is></x:c><x:c><x:v>1</x:v></x:c></x:row>`;
    const part = `<x:worksheet xmlns:x="u"><x:sheetData>${row.repeat(7)}</x:sheetData></x:worksheet>`;
    const book = await workbookOf({ S: [] }, sheetPart(part));
    expect(await read(chunksOf(book, 100), { header: false })).toEqual(
      sound(Array(7).fill({ column1: text, column2: '1' })),
    );
  });
});

test.each(['utf8', 'utf16le'])('a sheet may be in %s with a byte order mark', async (encoding) => {
  const part = Buffer.from('\ufeff<?xml version="1.0"?><row><c t="str"><v>Süd</v></c></row>', encoding);
  expect(await read(workbookOf({ S: [] }, sheetPart(part)), { header: false })).toEqual(sound([{ column1: 'Süd' }]));
});

test('rows that bypass the XML parser are read as it reads them', async () => {
  const cells = [
    '<c r="A#" t="inlineStr"><is><t xml:space="preserve"> a_x000A_ü😀</t></is></c>',
    '<c r="B#" s="1"/><c r="D#" s="1"><f t="shared" si="0"/><v>46380</v></c>',
    '<c r="E#" t="str"><f>A1</f><v></v></c><c r="F#" t="b"><v>1</v></c>',
  ].join('');
  const row = (number) => `<row r="${number}" spans="1:6">${cells.replaceAll('#', number)}</row>`;
  const value = { column1: ' a\nü😀', column2: '', column3: '', column4: '2026-12-24', column5: '', column6: 'true' };
  const part = `<sheetData>${row(1)}${row(2)}<!-- ${row(3)}${row(4)} -->${row(5)}${row(6)}</sheetData>`;
  const book = workbookOf({ S: [] }, { formats: [14], ...sheetPart(part) });
  expect(await read(book, { header: false })).toEqual(sound(Array(4).fill(value)));
});

describe('the table', () => {
  test('is found below titles and beside an empty column, without its empty rows and its total', async () => {
    const rows = [['Stock'], [], HEADER, ['A', 1], [], ['B', 2], ['C'], ['Total', xml('><f>SUM(C4:C7)</f><v>3</v>')]];
    expect(await read(workbookOf({ S: rows.map((cells) => [null, ...cells]) }))).toEqual(
      sound([...VALUES, { sku: 'C', qty: '' }], [expect.stringMatching(/^row 8: the row "Total" holds the sums/)]),
    );
  });

  test('takes skip, header and columns', async () => {
    const book = await workbookOf({ S: [[], ['x', 'y'], ...TABLE] });
    expect(await read(book, { skip: 2 })).toEqual(sound(VALUES));
    expect(await read(book, { skip: 3, header: false, columns: HEADER })).toEqual(sound(VALUES));
    expect((await read(book, { columns: ['sku', 'price'] })).error).toMatch(/^the header on row 3 lacks price/);
  });

  test('ends before the rows that skipLast names', async () => {
    const book = workbookOf({ S: [...TABLE, [], [], ['Printed by Ann'], []] });
    expect(await read(book, { skipLast: 3 })).toEqual(sound(VALUES));
  });

  test('a row with an error fails alone, fails again as it is, and can be corrected', async () => {
    const book = await workbookOf({ S: [[], ...TABLE, ['C,\n#N/A', xml('t="e"><f>1/0</f><v>#DIV/0!</v>')]] });
    const { values, faults } = await read(book, { skip: 1 });
    expect(values).toEqual(VALUES);
    const content = 'sheet=S\n\nsku,qty\n"C,\n#N/A",#DIV/0!\n';
    expect(faults).toEqual([{ error: expect.stringMatching(/^row 5: cell B5 has the error "#DIV\/0!"/), content }]);
    expect(await read(content, { skip: 1 })).toMatchObject({ values: [], faults: [{ content }] });
    expect(await read(content.replace('#DIV/0!', '3'), { skip: 1 })).toEqual(sound([{ sku: 'C,\n#N/A', qty: '3' }]));
    expect((await read(book, { keepErrors: true })).values[2].qty).toBe('#DIV/0!');
  });
});

describe('sheets', () => {
  const other = [HEADER, ['Z', 9]];

  test('are chosen by name or position, and never by guessing', async () => {
    const book = await workbookOf({ North: other, South: TABLE, Y2026: other });
    for (const sheet of ['South', 'south', 2]) expect(await read(book, { sheet })).toEqual(sound(VALUES));
    expect((await read(book)).error).toMatch(/several sheets with data \("North", "South", "Y2026"\); set "sheet"/);
    expect((await read(book, { sheet: 'East' })).error).toMatch(/no sheet "East" \(it has "North", /);
  });

  test('of notes, and hidden ones, are left out with a word', async () => {
    const book = workbookOf({ Empty: [], Notes: [['Read me']], Lists: other, Data: TABLE }, { hidden: ['Lists'] });
    const notes = [/"Notes" holds no table/, /"Lists" is hidden/].map((note) => expect.stringMatching(note));
    expect(await read(book)).toEqual(sound(VALUES, notes));
  });

  test('of one column each are not told apart', async () => {
    expect((await read(workbookOf({ A: [['id'], [1]], B: [['id'], [2]] }))).error).toMatch(/several sheets/);
  });
});

describe('a file that cannot be read', () => {
  const withSheet = (content) => () => workbookOf({ S: [] }, sheetPart(content));
  const stored = () => workbookOf({ S: TABLE }, { compress: false });
  const altered = (change) => async () => Buffer.from(change((await stored()).toString('latin1')), 'latin1');
  /** Sets the size that the directory gives for the sheet. */
  const claiming = (sizeBytes) => async () => {
    const book = await workbookOf({ S: TABLE });
    book.writeUInt32LE(sizeBytes, book.lastIndexOf('xl/sheet1.xml') - 22);
    return book;
  };

  test.each([
    [/it is empty/, () => ''],
    [/no Excel workbook.*"format" to csv/, () => 'sku,qty\nA,1\n'],
    [/old Excel workbook \(xls\).*password/, () => Buffer.from('d0cf11e0a1b11ae10000', 'hex')],
    [/zip archive, but no Excel workbook/, () => zipOf({ 'prices.csv': 'a,b' })],
    [/damaged or cut short/, altered((text) => text.slice(0, -30))],
    [/CRC does not match/, altered((text) => text.replace('<v>2</v></c></row>', '<v>7</v></c></row>'))],
    [/damaged.*unclosed tag/, withSheet('<worksheet><sheetData>')],
    [/damaged.*undefined entity/, withSheet('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>')],
    [/nested more than 120/, withSheet('<a>'.repeat(200))],
    [/cell A1 of "S" refers to a text that is missing/, withSheet('<row><c t="s"><v>5</v></c></row>')],
    [/out of place/, withSheet('<row><c r="ZZZZZ1"><v>5</v></c></row>')],
    [/expands to more than the limit of 64 ?MiB/, claiming(1e9)],
    [/size is not the one that is listed/, claiming(10)],
  ])('fails whole: %p', async (message, make) => {
    expect((await read(make())).error).toMatch(message);
  });

  test('is named if it came in an archive', async () => {
    const book = await stored();
    const { values, error } = await read(zipOf({ 'a.xlsx': book, 'b.xlsx': book.subarray(0, -30) }), { wrapper: zip });
    expect([values, error]).toEqual([VALUES, expect.stringMatching(/b\.xlsx.*damaged or cut short/)]);
  });

  test('cells that share one long text count toward the limit', async () => {
    const book = workbookOf({ S: Array(20).fill(['x'.repeat(10_000)]) });
    expect((await read(book, { maxExpandedBytes: 100_000 })).error).toMatch(/raise "maxExpandedBytes"/);
  });
});

test('a mailbox tells a whole workbook from one that is being written', async () => {
  const book = await workbookOf({ S: TABLE });
  const check = new CompletenessCheck(xlsx.readSettings.parse({ format: 'xlsx' }));
  const whole = [];
  for (let sizeBytes = 0; sizeBytes <= book.length; sizeBytes++) {
    const content = { sizeBytes, read: (at, size) => [book.subarray(at, at + size)] };
    if (await check.isEvident('a.xlsx', content)) whole.push(sizeBytes);
  }
  expect(whole).toEqual([book.length]);
});

test('writing is refused with advice', () => {
  expect(xlsx.writeSettings.safeParse({ format: 'xlsx' }).error.message).toMatch(/can only be read.*write csv/);
});
