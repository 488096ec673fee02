import fc from 'fast-check';
import { chunksOf, conformance, readMessage, writeBatch } from '../testing/conformance';
import { encodingNamed } from '../text/encoding';

const format = 'idoc-flat';
const control = (number) =>
  `${`EDI_DC40  100${number.padStart(16, '0')}`.padEnd(39)}${'ORDERS05'.padEnd(60)}${'ORDERS'.padEnd(63)}PLANT`;
const controlValue = (number) => ({
  TABNAM: 'EDI_DC40',
  MANDT: '100',
  DOCNUM: number.padStart(16, '0'),
  IDOCTYP: 'ORDERS05',
  MESTYP: 'ORDERS',
  SNDPRN: 'PLANT',
});
const data = (name, numbers, text) => `${name.padEnd(30)}100${'9'.repeat(16)}${numbers}${text}`;
const lines = [
  control('1'),
  data('E2EDK01005', '00000100000001', 'EUR Größe'),
  data('E2EDP01008', '00000200000002', '01012.5-   '),
  data('E2EDP19002', '00000300000203', ' part'),
  data('E2EDP01008', '00000400000002', '020'),
  '',
  control('2'),
  data('/ABC/E2HEAD000', '00000100000001', 'x'),
];
const layouts = {
  E1EDK01: [{ name: 'CURCY', width: 3 }, { width: 1 }, { name: 'NOTE', width: 5 }],
  E2EDP01008: [
    { name: 'POSEX', width: 3 },
    { name: 'MENGE', width: 15 },
  ],
};
const write = async (settings, value) => String(await writeBatch({ format, ...settings }, [{ value }]));

test.each(
  conformance([
    {
      name: 'without layouts',
      read: { format },
      message: `\ufeff${lines[0]}\r\n${lines[1]}\r\n${lines[6]}`,
      values: [
        {
          EDI_DC40: controlValue('1'),
          segments: [
            {
              SEGNAM: 'E2EDK01005',
              MANDT: '100',
              DOCNUM: '9'.repeat(16),
              SEGNUM: '000001',
              PSGNUM: '000000',
              HLEVEL: '01',
              SDATA: 'EUR Größe',
            },
          ],
        },
        { EDI_DC40: controlValue('2'), segments: [] },
      ],
    },
    {
      name: 'with layouts',
      read: { format, layouts },
      write: { format, layouts, pad: true },
      message: lines.join('\n'),
      values: [
        {
          EDI_DC40: controlValue('1'),
          E1EDK01: [{ CURCY: 'EUR', NOTE: 'Größe' }],
          E1EDP01: [{ POSEX: '010', MENGE: '12.5-', E1EDP19: [{ SDATA: ' part' }] }, { POSEX: '020' }],
        },
        { EDI_DC40: controlValue('2'), '_-ABC_-E1HEAD': [{ SDATA: 'x' }] },
      ],
    },
  ]),
)('%s', (_title, check) => check());

test.each([
  ['a stray line', 'hello there', /^line 3 is not a data record/],
  ['a line that is too long', lines[2].padEnd(1063) + 'x', /^line 3 has 1064 characters/],
  ['bytes of another encoding', lines[1], /^line 3 has bytes that are not valid utf-8/],
])('%s fails its IDoc alone', (_what, bad, error) => {
  const message = Buffer.from([control('1'), control('2'), bad, lines[2], control('3')].join('\n'), 'latin1');
  const { values, faults } = readMessage({ format }, message);
  expect(values.map((value) => Number(value.EDI_DC40.DOCNUM))).toEqual([1, 3]);
  expect(faults).toEqual([
    {
      error: expect.stringMatching(error),
      content: Buffer.from([control('2'), bad, lines[2], ''].join('\n'), 'latin1'),
    },
  ]);
});

test('records before the first control record, and an IDoc over the limit, are faults', () => {
  const { values, faults } = readMessage({ format, maxItemBytes: 300 }, [lines[1], ...lines].join('\n'));
  expect(values).toHaveLength(1);
  expect(faults.map(({ error }) => error)).toEqual([
    expect.stringMatching(/^line 1 comes before any EDI_DC40/),
    expect.stringMatching(/^the IDoc at line 2 is larger/),
  ]);
});

test('an IDoc from XML is numbered afresh, with a trailing minus', async () => {
  const value = {
    '@BEGIN': '1',
    EDI_DC40: { '@SEGMENT': '1', ...controlValue('1') },
    E1EDP01: [{ POSEX: '1', MENGE: -2.5, E1EDP19: { SDATA: 'x' } }],
  };
  expect((await write({ layouts }, value)).split('\n')).toEqual([
    control('1').padEnd(524),
    `${'E2EDP01008'.padEnd(30)}1000000000000000001000001000000011  2.5-`,
    `${'E1EDP19'.padEnd(30)}100000000000000000100000200000102x`,
    '',
  ]);
});

test.each([
  [{ E1EDK01: [{ CURCY: 'EURO' }] }, /E1EDK01\[0\]: CURCY: "EURO" has 4 characters/],
  [{ E1EDK01: [{ BELNR: '1' }] }, /"BELNR" has no place in the layout/],
  [{ segments: [{ SEGNAM: 'E2EDK01', SDATA: 'a\nb' }] }, /segments\[0\]: SDATA: .*U\+000A/],
  [{ EDI_DC40: { SNDPRN: 'ELEVEN_LONG' } }, /EDI_DC40: SNDPRN/],
  [{ EDI_DC40: null }, /EDI_DC40 must be an object/],
])('%j cannot be written', async (part, error) => {
  await expect(write({ layouts }, { EDI_DC40: {}, ...part })).rejects.toThrow(error);
});

test('any text that fits its field comes back', async () => {
  const text = fc.string({ unit: fc.constantFrom(...' aZ0-é€😀'), maxLength: 7 }).map((value) => `${value}.`);
  const property = fc.asyncProperty(fc.array(text, { minLength: 1 }), async (texts) => {
    const value = { EDI_DC40: controlValue('1'), E1EDP01: texts.map((MENGE) => ({ MENGE })) };
    expect(readMessage({ format, layouts }, await write({ layouts }, value)).values).toEqual([value]);
  });
  await fc.assert(property, { seed: 40 });
});

describe('without line ends', () => {
  const recordsOf = (number, text = 'Größe') => [
    control(number).padEnd(524),
    data('E2EDK01005', '00000100000001', text).padEnd(1063),
    data('E2EDP01008', '00000200000002', '010').padEnd(1063),
  ];
  const idoc = (number, text) => recordsOf(number, text).join('');
  const numbersOf = ({ values }) => values.map((value) => Number(value.EDI_DC40.DOCNUM));

  test.each([
    ['utf-8', ''],
    ['utf-8', '\r\n'],
    ['utf-16le', ''],
    ['ibm037', '\x85'],
  ])('records in %s are cut by their lengths, with %j after each IDoc', (encoding, after) => {
    const idocs = [recordsOf('1'), recordsOf('2', 'EDI_DC40'), recordsOf('3').slice(0, 1), recordsOf('4')];
    const lined = readMessage({ format }, idocs.flat().join('\n'));
    expect(lined.values.map(({ segments }) => segments.length)).toEqual([2, 2, 0, 2]);
    const message = encodingNamed(encoding).encode(idocs.map((records) => records.join('') + after).join(''));
    for (const size of [7, 1000, 100_000]) {
      expect(readMessage({ format, encoding }, chunksOf(message, size))).toEqual(lined);
    }
  });

  test.each([
    ['a short record', Buffer.from(idoc('2').trimEnd()), /^the IDoc at record 4 has 1653 characters.*cut short/],
    ['bad bytes', Buffer.from(idoc('2'), 'latin1'), /^the IDoc at record 4 has bytes that are not valid utf-8/],
  ])('an IDoc with %s fails alone, and is kept as it came', (_what, content, error) => {
    const reading = readMessage({ format }, [Buffer.from(idoc('1')), content, Buffer.from(idoc('3'))]);
    expect([numbersOf(reading), reading.faults]).toEqual([[1, 3], [{ error: expect.stringMatching(error), content }]]);
    expect(readMessage({ format }, content).values).toEqual([]);
  });

  test.each([100, 100_000])('maxItemBytes holds for each IDoc, in chunks of %i', (size) => {
    const message = idoc('1') + idoc('2') + recordsOf('2')[1].repeat(20) + idoc('3');
    const reading = readMessage({ format, maxItemBytes: 3000 }, chunksOf(message, size));
    expect([numbersOf(reading), reading.faults.map(({ error }) => error)]).toEqual([
      [1, 3],
      [expect.stringMatching(/^the IDoc at record 4 is larger/)],
    ]);
  });
});
