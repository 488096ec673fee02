import { ExactNumber, UsageError } from '#core';
import { codePage } from '../text/code-pages';
import { chunksOf, conformance, readMessage, writeBatch } from '../testing/conformance';
import { createWriter, formatNamed } from '../registry';

const ebcdic = (text) => codePage('ibm037').encode(text);
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const writerOf = (settings, context = {}) =>
  createWriter(formatNamed('fixed').writeSettings.parse({ format: 'fixed', ...settings }), {
    batched: true,
    totals: [],
    ...context,
  });
const render = async (settings, value) => (await writerOf(settings).render({ value }, { index: 1 })).data;
const read = (settings, message) => readMessage({ format: 'fixed', ...settings }, message);
const forWriting = (fields) => fields.map(({ name, ...field }) => ({ value: name, ...field }));

const plain = [
  { name: 'id', width: 3 },
  { width: 1 },
  { name: 'amount', type: 'zoned', digits: 5, scale: 2 },
  { name: 'city', width: 6 },
];
const stored = [
  { name: 'code', type: 'binary', digits: 4 },
  { name: 'name', width: 2 },
  { name: 'amount', type: 'packed', digits: 5, scale: 2 },
];
const storedRecords = [hex('0d25 c1c2 12345f'), hex('2515 c340 25150d'), hex('0a0d 4040 00000c')];
const storedValues = [
  { code: 0x0d25, name: 'AB', amount: 123.45 },
  { code: 0x2515, name: 'C', amount: -251.5 },
  { code: 0x0a0d, name: '', amount: 0 },
];
const nested = {
  header: [{ width: 3, equals: 'HDR' }],
  records: [
    {
      fields: [
        { width: 1, equals: 'O' },
        { name: 'order', width: 4 },
      ],
    },
    {
      each: 'lines',
      fields: [
        { width: 1, equals: 'L' },
        { name: 'count', type: 'zoned', digits: 2 },
      ],
    },
  ],
  trailer: [
    { width: 1, equals: 'T' },
    { type: 'zoned', digits: 3 },
  ],
};
const nestedWrite = {
  header: [{ value: '"HDR"', width: 3 }],
  records: [
    {
      fields: [
        { value: '"O"', width: 1 },
        { value: 'order', width: 4 },
      ],
    },
    {
      each: 'lines',
      fields: [
        { value: '"L"', width: 1 },
        { value: 'count', type: 'zoned', digits: 2 },
      ],
    },
  ],
  trailer: [
    { value: '"T"', width: 1 },
    { value: '$batch.records', type: 'zoned', digits: 3 },
  ],
};
const slot = [{ name: 'n', type: 'zoned', digits: 2 }];

test.each(
  conformance([
    {
      name: 'text lines as an editor saves them',
      read: { format: 'fixed', fields: plain },
      write: { format: 'fixed', fields: forWriting(plain) },
      message: '\ufeff007 12345Köln \r\n\r\n008 0010}Ulm\r\n009 00001',
      values: [
        { id: '007', amount: 123.45, city: 'Köln' },
        { id: '008', amount: -1, city: 'Ulm' },
        { id: '009', amount: 0.01, city: '' },
      ],
    },
    ...[
      ['none', ''],
      ['crlf', '0d25'],
      ['crlf', '0d0a'],
      ['lf', '15'],
    ].map(([newline, ending]) => ({
      name: `numbers that look like line ends, newline ${newline} ${ending}`,
      read: { format: 'fixed', encoding: 'ibm037', newline, fields: stored },
      write: { format: 'fixed', encoding: 'ibm037', newline, fields: forWriting(stored) },
      message: Buffer.concat(storedRecords.flatMap((record) => [record, hex(ending)])),
      values: storedValues,
    })),
    ...[
      ['lf', '\n'],
      ['none', ''],
    ].map(([newline, ending]) => ({
      name: `several kinds of record, newline ${newline}`,
      read: { format: 'fixed', newline, ...nested },
      write: { format: 'fixed', newline, ...nestedWrite },
      message: ['HDR', 'O4711', 'L01', 'L02', 'O4712', 'T004', ''].join(ending),
      values: [
        { order: '4711', lines: [{ count: 1 }, { count: 2 }] },
        { order: '4712', lines: [] },
      ],
    })),
    {
      name: 'a repeating group',
      read: {
        format: 'fixed',
        fields: [
          { name: 'used', width: 1 },
          { name: 'slots', repeat: 3, count: 'used', fields: slot },
        ],
      },
      write: {
        format: 'fixed',
        fields: [
          { value: 'used', width: 1 },
          { each: 'slots', repeat: 3, fields: forWriting(slot) },
        ],
      },
      message: '21122??\n0      \n',
      values: [
        { used: '2', slots: [{ n: 11 }, { n: 22 }] },
        { used: '0', slots: [] },
      ],
    },
  ]),
)('%s', (_title, check) => check());

describe('reading', () => {
  test('a bad record fails alone, and names its field', () => {
    const { values, faults } = read({ fields: plain }, '001 12x45A\n002 123\n003 00100B      long\n004 00100C\n');
    expect(values).toEqual([{ id: '004', amount: 1, city: 'C' }]);
    expect(faults.map(({ error }) => error)).toEqual([
      expect.stringMatching(/^record 1: field "amount": the bytes 3132783435 .* not a zoned number/),
      expect.stringMatching(/^record 2: it has 7 bytes, and the layout has 15/),
      expect.stringMatching(/^record 3: it has 20 bytes/),
    ]);
    expect(String(faults[0].content)).toBe('001 12x45A\n');
  });

  test('a short record among packed ones does not take the next with it', () => {
    const message = Buffer.concat([hex('0001 c1 25'), storedRecords[0], hex('25')]);
    const { values, faults } = read({ encoding: 'ibm037', fields: stored }, message);
    expect([values, faults.length]).toEqual([[storedValues[0]], 1]);
  });

  test('a blank number is null, and a long one is exact', () => {
    const fields = [
      { name: 'a', type: 'zoned', digits: 2 },
      { name: 'b', type: 'zoned', digits: 20 },
    ];
    expect(read({ fields }, '  12345678901234567891').values).toEqual([
      { a: null, b: new ExactNumber('12345678901234567891') },
    ]);
  });

  test('a bad detail fails its item, whose content can be corrected and read again', () => {
    const { values, faults } = read(nested, 'HDR\nO4711\nLxx\nL02\nO4712\nT004\n');
    expect(values).toEqual([{ order: '4712', lines: [] }]);
    const again = read(nested, String(faults[0].content).replace('xx', '01'));
    expect([again.error, again.values]).toEqual([undefined, [{ order: '4711', lines: [{ count: 1 }, { count: 2 }] }]]);
  });

  test('a missing header or trailer fails the message', () => {
    expect(read(nested, 'O4711\nT001\n').error).toMatch(/record 1 is not the header/);
    expect(read(nested, 'HDR\nO4711\n').error).toMatch(/not the trailer/);
  });

  test.each([
    ['nothing', '', /it is empty/],
    ['a record after the trailer', 'HDR\nO4711\nT001\nO4712\n', /record 4 follows the trailer/],
    ['records between two trailers', 'HDR\nO4711\nT001\nO4712\nT001\n', /record 4 follows the trailer/],
    ['a cut file with a whole one after it', 'HDR\nO4711\nHDR\nO4711\nO4712\nT002\n', /record 3 is a header/],
    ['a line over the limit after the trailer', `HDR\nO4711\nT001\n${'x'.repeat(300)}`, /follows the trailer/],
    ['only a line over the limit', 'x'.repeat(300), /not the trailer/],
  ])('with a trailer, %s fails the message', (_name, message, error) => {
    expect(read({ ...nested, maxItemBytes: 200 }, message).error).toMatch(error);
  });

  test('with a trailer and no line ends, a piece of a record fails the message', () => {
    const settings = { newline: 'none', fields: [{ name: 'a', width: 4 }], trailer: [{ width: 4, equals: 'T' }] };
    expect(read(settings, 'ab').error).toMatch(/not the trailer/);
    expect(read(settings, 'abcdT   ab').error).toMatch(/follows the trailer/);
  });

  test.each([
    ['lf', '\n'],
    ['none', ''],
  ])('records of nines may fill the block after the trailer, with newline %s', (newline, end) => {
    const settings = {
      newline,
      fields: [
        { width: 1, equals: '6' },
        { name: 'a', width: 3 },
      ],
      trailer: [{ width: 1, equals: '9' }, { width: 3 }],
    };
    const file = (...records) => records.map((record) => record + end).join('');
    const { error, values } = read(settings, file('6abc', '9001', '9999', '9999'));
    expect([error, values]).toEqual([undefined, [{ a: 'abc' }]]);
    expect(read(settings, file('6abc', '9001', '9999', '7999')).error).toMatch(/record 4 follows the trailer/);
  });

  test('a record that only looks like the trailer is not passed over', () => {
    const settings = { fields: [{ name: 'a', width: 4 }], trailer: [{ width: 1, equals: 'T' }, { width: 3 }] };
    expect(read(settings, 'Ann\nTom\nBob\nT003\n').error).toMatch(/record 3 follows the trailer/);
  });

  test('whole files that were joined are read', () => {
    const orders = ({ values, error }) => error ?? values.map(({ order }) => order);
    expect(orders(read(nested, 'HDR\nO4711\nT001\nHDR\nO4712\nT001\n'))).toEqual(['4711', '4712']);
    expect(orders(read({ ...nested, header: undefined }, 'O4711\nT001\nO4712\nT001\n'))).toEqual(['4711', '4712']);
  });

  test('with newline none, line ends are not taken for data', () => {
    const settings = { newline: 'none', fields: [{ name: 'a', width: 2 }] };
    expect(read(settings, 'ab\ncd\nef\n').error).toMatch(/record 2 starts with a line end/);
    expect(read(settings, 'abcd\r\n')).toMatchObject({ values: [{ a: 'ab' }, { a: 'cd' }], faults: [] });
    expect(read(settings, 'abc').faults[0].error).toMatch(/record 2 is cut short/);
  });

  test.each([1, 7, 1000])('a line over the limit is passed over, in chunks of %i', (size) => {
    const message = chunksOf(`${'x'.repeat(300)}\r\nok\r\ntoo long\x1a`, size);
    const { values, faults } = read({ maxItemBytes: 100, fields: [{ name: 'a', width: 2 }] }, message);
    expect(values).toEqual([{ a: 'ok' }]);
    expect(faults.map(({ error }) => error)).toEqual([
      expect.stringMatching(/^record 1 is larger/),
      expect.stringMatching(/^record 3: it has 8 bytes/),
    ]);
  });
});

describe('writing', () => {
  test('numbers are stored as an AS/400 stores them', async () => {
    const fields = ['zoned', 'packed', 'binary'].map((type) => ({ value: 'n', type, digits: 5, scale: 2 }));
    const settings = { encoding: 'ibm037', newline: 'none', fields };
    expect(await render(settings, { n: 123.45 })).toEqual(hex('f1f2f3f4f5 12345f 00003039'));
    expect(await render(settings, { n: '0123.450-' })).toEqual(hex('f1f2f3f4d5 12345d ffffcfc7'));
    expect(await render(settings, { n: null })).toEqual(hex('f0f0f0f0f0 00000f 00000000'));
  });

  test('text is aligned and padded, and the record filled to its length', async () => {
    const fields = [
      { value: 'a', width: 4, align: 'right' },
      { value: 'n', width: 5, pad: 0 },
      { width: 2, pad: '*' },
      { value: 'missing ?? null', width: 1 },
      { value: 'n', type: 'zoned', digits: 3, sign: 'trailing' },
    ];
    const value = { a: 'ü', n: -42 };
    expect(String(await render({ fields, length: 18 }, value))).toBe('  ü-0042** 042-  \n');
    expect(await render({ fields, encoding: 'cp037', newline: 'crlf' }, value)).toEqual(ebcdic('   ü-0042** 042-\r\n'));
  });

  test('an expression that JSONata has to run gives the same record', async () => {
    const late = (name) => `(function($x) { $x })(${name})`;
    const records = [
      { each: late('lines'), fields: ['$root.id', late('n'), 'n'].map((value) => ({ value, width: 2 })) },
    ];
    expect(String(await render({ records }, { id: 'A', lines: [{ n: 1 }, { n: 2 }] }))).toBe('A 1 1 \nA 2 2 \n');
    await expect(render({ records }, { id: 'A', lines: { n: 100 } })).rejects.toThrow(
      /record 1, field 2 .* takes 3 bytes/,
    );
  });

  test.each([
    [{ width: 3 }, 'abcd', /field 1 \(v\): "abcd" takes 4 bytes, and "width" is 3/],
    [{ width: 3 }, 'a\nb', /U\+000A cannot be written within a line/],
    [{ width: 3 }, 'a\u0085', /U\+0085/],
    [{ width: 3 }, '€', /ibm037 has no character "€" \(U\+20AC\)/],
    [{ width: 3 }, ['a', 'b'], /a list/],
    [{ width: 3 }, undefined, /v finds nothing/],
    [{ type: 'packed', digits: 4, scale: 2 }, 100, /100 does not fit in 4 digits with 2 decimals/],
    [{ type: 'zoned', digits: 4, scale: 2 }, '1.234', /more decimals/],
    [{ type: 'zoned', digits: 4 }, '1,5', /"1,5" is not a number/],
    [{ type: 'zoned', digits: 4, sign: 'none' }, -1, /no sign/],
    [{ type: 'binary', width: 1 }, 128, /does not fit in 1 binary bytes/],
  ])('%j refuses %j', async (field, v, error) => {
    const value = v === undefined ? {} : { v };
    await expect(render({ encoding: 'ibm037', fields: [{ value: 'v', ...field }] }, value)).rejects.toThrow(error);
  });

  test('an item that would leave no record fails', async () => {
    await expect(render({ records: [{ each: 'lnes', fields: [{ width: 1 }] }] }, {})).rejects.toThrow(/no record/);
  });
});

describe('header and trailer', () => {
  const fields = [{ value: 'a', width: 1 }];
  const context = { totals: ['weight'], route: 'idocs' };
  const withTrailer = (...trailer) => writerOf({ fields, trailer }, context);
  const facts = {
    id: 'b1',
    key: 'K',
    seq: 1000,
    timeMs: Date.UTC(2026, 1, 3),
    count: 2,
    records: 5,
    totals: { weight: '-1.5' },
  };

  test('hold the facts of the batch', async () => {
    const writer = withTrailer(
      { value: '$batch.key', width: 2 },
      { value: '$batch.seq', type: 'zoned', digits: 3 },
      { value: '$fromMillis($toMillis($batch.time), "[Y0001][M01][D01]")', width: 9 },
      { value: '$batch.records + 1', type: 'zoned', digits: 2 },
      { value: '$batch.totals.weight', width: 5 },
      { value: '$batch.id', width: 45 },
    );
    const { header, trailer } = await writer.frame(facts);
    expect([header.length, String(trailer).trimEnd()]).toEqual([0, 'K 00120260203 06-1.5 b1']);
    expect(writer.overheadBytes(2)).toBe(trailer.length);
  });

  test('a batch fits while its counts and totals do', () => {
    const writer = withTrailer(
      { value: '$batch.count', type: 'zoned', digits: 1 },
      { value: '$batch.totals.weight', type: 'packed', digits: 20, scale: 1 },
    );
    const fits = (count, weight) => writer.fits({ count, records: count, totals: { weight } });
    const most = `${'9'.repeat(19)}.9`;
    expect([fits(9, most), fits(10, '1'), fits(1, `1${'0'.repeat(19)}`), fits(1, '0.25')]).toEqual([
      true,
      false,
      false,
      false,
    ]);
  });

  test('a key that does not fit is refused', async () => {
    const writer = withTrailer({ value: '$batch.key', width: 2 });
    await writer.checkKey('ab');
    expect(() => writer.checkKey('abc')).toThrow(/trailer, field 1 \(\$batch.key\): "abc" takes 3 bytes/);
  });

  test.each([
    ['$batch.totals.wieght', 9, /no such total; it has weight/],
    ['$batch.id', 44, /takes 45 bytes/],
    ['$batch.time', 8, /takes 24 bytes/],
    ['$batch.size', 9, /followed by one of/],
    ['"S" & $batch.seq', 9, /takes 11 bytes/],
    ['$batch.key & $batch.count', 9, /cannot mix/],
    ['$now()', 30, /not fixed for a batch/],
    ['$item.id', 30, /not fixed for a batch/],
    ['T', 1, /quotes around text/],
    ['"END"', 2, /takes 3 bytes/],
  ])('%s in %i bytes is refused at the start', (value, width, error) => {
    expect(() => withTrailer({ value, width })).toThrow(UsageError);
    expect(() => withTrailer({ value, width })).toThrow(error);
  });

  test('a field that has to be awaited and cannot fit lets no item into a batch', async () => {
    const trailer = [{ value: '(function($x) { $x })($batch.time)', width: 8 }];
    await expect(writeBatch({ format: 'fixed', fields, trailer }, [{ value: { a: 'x' } }])).rejects.toThrow(
      /takes 24 bytes/,
    );
    await expect(render({ fields, trailer }, { a: 'x' })).rejects.toThrow(/takes 24 bytes/);
  });
});

test.each([
  [{}, /either "fields" or "records"/],
  [{ fields: [{ value: 'a' }] }, /needs \\"width\\"/],
  [{ fields: [{ value: 'a', type: 'packed', width: 3 }] }, /does not apply to a packed field/],
  [{ fields: [{ value: 'a', width: 3 }], length: 2 }, /take 3 bytes, but "length" is 2/],
  [{ fields: [{ value: 'a', width: 3 }], encoding: 'utf-16le' }, /UTF-16 cannot be used/],
])('the layout %j is refused', (settings, error) => {
  expect(() => writerOf(settings)).toThrow(error);
});
