import fc from 'fast-check';
import { UsageError } from '#core';
import { fixedFieldAt } from '../fixed/field-at';
import { fieldTables } from '../fixed/field-tables';
import { cutRecords } from '../fixed/record-cuts';
import { createWriter, openReader } from '../registry';
import { readWith } from '../testing/conformance';
import { withCopybook } from './settings';
import { copied, readCopied, writeCopied } from './testing/copied';

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const mainframe = { encoding: 'ibm037', newline: 'none' };
const reference = (lines) =>
  lines.map((line, index) => `${String(100 * index).padStart(6, '0')}${line.padEnd(66)}CUST${1000 + index}`);

describe('as it was saved', () => {
  const lines = [
    "* The customer's record.",
    ' 01  CUSTOMER.',
    '/',
    '     05  ID-NO  PIC 9(3).',
    'D    05  DEBUG  PIC X.',
    '     05  KIND',
    "             PICTURE IS X, VALUE IS 'A'.",
    "         88  KNOWN VALUES ARE 'A' THRU 'C', 'X. Y'; ZERO.",
    '     EJECT',
    '     05  BAL',
    '-        ANCE   PIC S9V9 USAGE IS DISPLAY.',
  ];
  const free = '01 CUSTOMER. *> it\'s "free\n  05 ID-NO PIC 999. 05 KIND PIC X.\n';

  test.each([
    ['with sequence numbers and columns 73 to 80', reference(lines).join('\n')],
    ['with CRLF, a mark and Ctrl-Z', `\ufeff${lines.map((line) => `      ${line}\r\n`).join('')}\x1a`],
    ['with change marks', lines.map((line) => `AB 12 ${line}`).join('\n')],
    ['with comments in Latin-1', Buffer.from(reference(['* Größe', ...lines]).join('\n'), 'latin1')],
    ['with a long line', `000100 01 C. 05 ID-NO PIC 999. 05 KIND PIC X.\n000200 05 BALANCE${' '.repeat(60)}PIC S9V9.`],
    ['in free format', `>>SOURCE FORMAT FREE\n${free}  05 BALANCE pic s9v9.`],
    ['in free format past column 72', `${free.replace(/^/gm, '       ')}05 BALANCE PIC S9V9${' '.repeat(60)}display.`],
    ['with tabs and no 01', '\t05\tID-NO\tPIC 9(03).\n\t05 KIND PIC A.\n\t05 BALANCE PIC S9V9.\n'],
    ['with items that take no bytes', `77 W PIC X.\n${free}05 BALANCE PIC S9V9.\n66 BOTH RENAMES ID-NO THRU KIND.`],
  ])('%s', (_name, text) => {
    expect(readCopied(text, {}, '007A1J\n').values).toEqual([{ 'ID-NO': 7, KIND: 'A', BALANCE: -1.1 }]);
  });

  test('a literal goes on from column 72', async () => {
    const lines = [" 01 R. 05 FILLER PIC X(40) VALUE 'one", "-    'two'."];
    for (const text of [reference(lines), lines.map((line) => `      ${line}`)]) {
      expect(String(await writeCopied(text.join('\n'), {}, {}))).toBe(`${'one'.padEnd(32)}two     \n`);
    }
  });

  test('names keep their case, and those that repeat get a number', () => {
    const text = '01 r. 5 :p:-a pic x. 5 filler. 9 b pic x. 9 pic x. 5 b pic x. 5 filler occurs 2. 9 c pic x.';
    expect(readCopied(text, {}, '123456').values).toEqual([
      { ':p:-a': '1', b: '2', 'b-2': '4', FILLER: [{ c: '5' }, { c: '6' }] },
    ]);
  });
});

test.each([
  ['05 B COMP-1.', 'COMP-1 is not supported'],
  ['05 B USAGE COMPUTATIONAL-2.', 'COMP-2 is not supported'],
  ['05 COMP-6 PIC 99.', 'COMP-6 is not supported'],
  ['05 B POINTER.', 'POINTER is not supported'],
  ['05 B PIC S9(4) COMP SYNC.', 'is SYNC'],
  ['05 B PIC N(4).', 'PIC N(4) is not supported'],
  ['05 B PIC +9.9E+99.', 'is not supported'],
  ['05 B PIC 9Z9.', 'is not supported'],
  ['05 B PIC +99-.', 'is not supported'],
  ['05 B PIC X(0).', 'not a valid picture'],
  ['05 B PIC SV.', 'has no digit'],
  ['05 B PIC X(9999999999).', 'longer than a record'],
  ['05 B PIC X COMP-3.', 'cannot be COMP'],
  ['05 B PIC 9(19) COMP.', '18 digits'],
  ['05 B PIC 9 COMP-5.', 'set "byteOrder"'],
  ['05 B PIC ZZ9,99.', 'set "decimalComma"'],
  ['05 B PIC X 05 C PIC X.', '"05" is there'],
  ["88 B VALUE 'A' 05 C PIC X.", '"C" is there'],
  ["05 B PIC X VALUE 'A.", 'a literal'],
  ['05 B PIC X', 'the file ends'],
  ['05 B.', 'neither a PIC nor items'],
  ['COPY OTHER.', 'COPY is not supported'],
  ['05 B REDEFINES Z PIC X.', 'not the item before it'],
  ['05 B PIC X OCCURS 3 DEPENDING ON Z.', 'names no field before it'],
  ['05 B PIC X OCCURS 3 DEPENDING ON A.', 'not a whole number'],
  ['05 N PIC 9. 05 B PIC X. 05 C REDEFINES B PIC X OCCURS 3 DEPENDING N.', 'redefines or is redefined'],
])('%s is refused with its line', (line, cause) => {
  const lines = [' 01 R.', ' 05 A PIC X.', ` ${line}`];
  for (const text of line.length < 66 ? [lines, reference(lines)] : [lines]) {
    expect(() => copied(text.join('\n'), 'read')).toThrow(/^a\.cpy, line 3: /);
    expect(() => copied(text.join('\n'), 'read')).toThrow(cause);
  }
});

test('any run of words is a layout or is refused', () => {
  const words = '01 05 05 10 88 A B FILLER PIC X 9 S9V9 Z9 . . OCCURS 2 DEPENDING REDEFINES COMP VALUE "a" \n';
  const entries = ['05 A PIC 9.', '05 B.', '10 C PIC X OCCURS 2 DEPENDING A.', '05 REDEFINES A PIC X.'];
  const text = fc.array(
    fc.oneof(fc.constantFrom(...words.split(' ')), { weight: 4, arbitrary: fc.constantFrom(...entries) }),
  );
  fc.assert(
    fc.property(text, (parts) => {
      try {
        openReader(copied(parts.join(' '), 'read'));
        createWriter(copied(parts.join(' '), 'write'), { batched: true, totals: [] });
      } catch (error) {
        expect(error).toBeInstanceOf(UsageError);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('in EBCDIC, signs are C, D and F, COMP-5 is big-endian, and groups pass on their clauses', async () => {
  const text = `01 R. 05 A PIC S99. 05 B PIC 99. 05 G SIGN LEADING. 10 C PIC S99. 10 D PIC 9.
    05 H USAGE COMP-3. 10 I. 15 E PIC S99. 15 F PIC 9. 05 J PIC S9(4) COMP-5.`;
  const value = { A: 12, B: 12, G: { C: -12, D: 1 }, H: { I: { E: 12, F: 1 } }, J: 32_000 };
  const bytes = hex('f1c2 f1f2 d1f2 f1 012c 1f 7d00');
  expect(readCopied(text, mainframe, bytes).values).toEqual([value]);
  expect(await writeCopied(text, mainframe, value)).toEqual(bytes);
});

test('an edited number may have a decimal comma, and is not read from other text', async () => {
  const text = '01 A PIC Z.ZZ9,99-.';
  expect(String(await writeCopied(text, { decimalComma: true }, { A: -1234.5 }))).toBe('1.234,50-\n');
  const { values, faults } = readCopied(text, { decimalComma: true }, '    0,80\n0.012,00-\n1,234.50\n1. 34,50\n');
  expect([values, faults.length]).toEqual([[{ A: 0.8 }, { A: -12 }], 2]);
});

describe('OCCURS DEPENDING ON', () => {
  const text = `01 R. 05 HEAD. 10 ID-NO PIC X(4). 10 N PIC 9. 05 CODES PIC XX OCCURS 1 TO 3 TIMES DEPENDING ON N OF HEAD
    ASCENDING KEY IS CODES INDEXED BY I, J. 05 AMOUNT PIC S999V99 COMP-3.`;
  const file = hex('c1f0f0f1 f1 e7f1 00125c  c1f0f0f2 f3 e7f1e7f2e7f3 00990d');
  const values = [
    { HEAD: { 'ID-NO': 'A001', N: 1 }, CODES: ['X1'], AMOUNT: 1.25 },
    { HEAD: { 'ID-NO': 'A002', N: 3 }, CODES: ['X1', 'X2', 'X3'], AMOUNT: -9.9 },
  ];

  test('is read, and written from items that lack their count and their groups', async () => {
    expect(readCopied(text, mainframe, file).values).toEqual(values);
    const flat = values.map(({ HEAD, ...rest }) => ({ 'ID-NO': HEAD['ID-NO'], ...rest }));
    expect(await writeCopied(text, mainframe, ...flat)).toEqual(file);
    await expect(writeCopied(text, mainframe, { ...flat[0], N: 2 })).rejects.toThrow('"HEAD.N" is 2');
  });

  test('may keep all its slots', async () => {
    const settings = { ...mainframe, fields: [{ record: 'R', variable: false }] };
    const full = hex('c1f0f0f1 f1 e7f1 40404040 00125c');
    expect(await writeCopied(text, settings, values[0])).toEqual(full);
    expect(readCopied(text, settings, full).values).toEqual([values[0]]);
  });

  test('takes its count from the group that it names', () => {
    const text = '01 R. 5 A. 9 N PIC 9. 5 B. 9 N PIC 9. 5 T PIC X OCCURS 3 DEPENDING N IN A. 5 Z PIC X.';
    expect(readCopied(text, {}, '12tz').values).toEqual([{ A: { N: 1 }, B: { N: 2 }, T: ['t'], Z: 'z' }]);
  });

  test('two lists with one count must be as long as each other', async () => {
    const text = '01 R. 5 N PIC 9. 5 A PIC X OCCURS 3 DEPENDING N. 5 B PIC X OCCURS 3 DEPENDING N.';
    await expect(writeCopied(text, {}, { A: [], B: ['b'] })).rejects.toThrow('has 1 entries, and "N" is 0');
  });

  test.each(['read', 'write'])('is shown by its fields, with the settings to %s it', (side) => {
    const settings = copied(text, side, mainframe);
    const records = cutRecords(settings, file, { framed: true, sizeBytes: file.length });
    const [first, second] = fieldTables(settings, records, { framed: true, whole: true });
    expect(first.fields.map(({ name }) => name)).toEqual(['HEAD.ID-NO', 'HEAD.N', 'CODES[0]', 'AMOUNT']);
    expect(second.records).toEqual([['A002', '3', 'X1', 'X2', 'X3', '-9.9']]);
  });

  test('a difference is told by its field', () => {
    const { place, show } = fixedFieldAt(copied(text, 'write', mainframe), file, 18);
    expect([place, show(file)]).toEqual(['record 2, field CODES', '"X2"']);
  });
});

describe('REDEFINES', () => {
  const text = `01 R. 05 KIND PIC X. 05 BODY PIC X(4). 05 PAY REDEFINES BODY. 10 AMOUNT PIC S9(5) COMP-3.
    05 FILLER REDEFINES BODY. 10 YY PIC 99. 10 MM PIC 99. 05 LAST-ONE PIC X.`;
  const file = hex('d7 00125c40 e9  c4 f2f6f1f2 e9  e3 c19540 40 e9');
  const values = [
    { KIND: 'P', BODY: null, PAY: { AMOUNT: 125 }, YY: null, MM: null, 'LAST-ONE': 'Z' },
    { KIND: 'D', BODY: '2612', PAY: null, YY: 26, MM: 12, 'LAST-ONE': 'Z' },
    { KIND: 'T', BODY: 'An', PAY: null, YY: null, MM: null, 'LAST-ONE': 'Z' },
  ];

  test('an alternative that does not fit is null, and the items are written as they came', async () => {
    expect(readCopied(text, mainframe, file)).toMatchObject({ values, faults: [] });
    expect(await writeCopied(text, mainframe, ...values)).toEqual(file);
  });

  test('a record fails if no alternative fits', () => {
    expect(readCopied(text, mainframe, hex('d7 0012ff40 e9')).faults[0].error).toMatch(/fit none of BODY, PAY.*AMOUNT/);
  });

  test('alternatives that disagree are not written', async () => {
    await expect(writeCopied(text, mainframe, { ...values[1], MM: 11 })).rejects.toThrow('field "MM" disagrees');
  });

  test('an item with several alternatives is written so that its values are read again', async () => {
    const text = `01 R. 5 A PIC X(4). 5 B REDEFINES A PIC S9(5) COMP. 5 C REDEFINES A. 9 D PIC X. 9 E PIC S9. 9 F PIC 99.
      5 G REDEFINES A PIC 99 COMP-3 OCCURS 2.`;
    const record = fc.array(fc.constantFrom(0, 0x12, 0x40, 0x4c, 0xc1, 0xd2, 0xf1), { minLength: 4, maxLength: 4 });
    const { values: read } = readCopied(
      text,
      mainframe,
      Buffer.from(fc.sample(record, { seed: 1, numRuns: 500 }).flat()),
    );
    const values = read.filter(({ A, C, G }) =>
      [A ?? C?.D ?? C?.E ?? C?.F, ...(G ?? [])].some((value) => value != null),
    );
    expect(values.length).toBeGreaterThan(100);
    expect(readCopied(text, mainframe, await writeCopied(text, mainframe, ...values)).values).toEqual(values);
  });

  test('"where" and "use" give each kind of record its alternative', async () => {
    const records = [
      { fields: [{ where: { kind: 'P' }, use: ['PAY'] }] },
      { fields: [{ where: { kind: 'D' }, use: ['YY'] }] },
    ];
    const reading = readCopied(text, { ...mainframe, records }, file);
    expect(reading.values).toEqual([
      { KIND: 'P', PAY: { AMOUNT: 125 }, 'LAST-ONE': 'Z' },
      { KIND: 'D', YY: 26, MM: 12, 'LAST-ONE': 'Z' },
    ]);
    expect(reading.faults[0].error).toMatch(/record 3 matches no/);
    expect(await writeCopied(text, mainframe, ...reading.values)).toEqual(file.subarray(0, 12));
  });
});

describe('several records', () => {
  const text = `01 HEAD. 05 KIND PIC X VALUE 'H'. 05 BANK PIC X(3) VALUE ALL '*'.
    01 SALE. 05 KIND PIC X. 88 IS-SALE VALUE 'S'. 05 NUM PIC 99.
    01 PART. 05 KIND PIC X VALUE 'P'. 05 SKU PIC XX. 05 FILLER PIC 9 VALUE 7.
    01 TAIL. 05 KIND PIC X VALUE 'T'. 05 SUMS. 10 SALES PIC 99.`;
  const file = 'H***\nS01\nPab7\nPcd7\nT01\n';

  test('make a header, items with lists, and a trailer', async () => {
    const kind = (record, KIND) => [{ record, where: { KIND } }];
    const records = [{ fields: kind('SALE', 'S') }, { each: 'parts', fields: kind('PART', 'P') }];
    const settings = copied(text, 'read', { header: kind('HEAD', 'H'), records, trailer: kind('TAIL', 'T') });
    expect(readWith(openReader(settings), file).values).toEqual([
      { KIND: 'S', NUM: 1, parts: ['ab', 'cd'].map((SKU) => ({ KIND: 'P', SKU })) },
    ]);
    const write = {
      header: [{ record: 'HEAD' }],
      records: [
        { fields: [{ record: 'SALE', values: { KIND: '"S"', NUM: 'id' } }] },
        { each: 'parts', fields: [{ record: 'PART' }] },
      ],
      trailer: [{ record: 'TAIL', values: { SALES: '$batch.count' } }],
    };
    expect(String(await writeCopied(text, write, { id: 1, parts: [{ SKU: 'ab' }, { SKU: 'cd' }] }))).toBe(file);
    await expect(writeCopied(text, write, { id: 1, parts: {} })).rejects.toThrow('"SKU": the item does not have it');
  });

  test('are told apart by the values of their first fields', () => {
    expect(readCopied(text, {}, file).values.map((value) => Object.keys(value)[1])).toEqual([
      'BANK',
      'NUM',
      'SKU',
      'SKU',
      'SUMS',
    ]);
    expect(() => copied(text.replace("'P'", "'T'"), 'read')).toThrow(
      /several records \(HEAD, SALE, PART, TAIL\).*"records"/,
    );
  });

  test.each([
    [{ record: 'SAIL' }, 'no record SAIL, but HEAD'],
    [{ record: 'PART', where: { SKUU: 'a' } }, 'no field SKUU. Did you mean SKU?'],
    [{ record: 'PART', where: { SKU: 'abc' } }, 'longer than its field'],
    [{ record: 'SALE', where: { NUM: 'x' } }, '"x" is not a number'],
    [{ record: 'TAIL', where: { SUMS: '1' } }, 'SUMS is a group'],
    [{ record: 'PART', use: ['SKU'] }, 'neither redefines nor is redefined'],
    [{ name: 'a', width: 1 }, 'no entry of the layout has "record"'],
  ])('%j is refused', (field, cause) => {
    expect(() => copied(text, 'read', { fields: [field] })).toThrow(cause);
  });

  test('a record needs a copybook', () => {
    expect(() => withCopybook({ format: 'fixed', fields: [{ record: 'A' }] }, 'read', '.')).toThrow(
      '"copybook" is needed',
    );
  });
});
