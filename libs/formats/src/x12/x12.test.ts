import fc from 'fast-check';
import { X12Parser } from 'node-x12';
import { codePage } from '../text/code-pages';
import { chunksOf, conformance, readMessage, writeBatch } from '../testing/conformance';
import { createWriter, formatNamed } from '../registry';

const format = 'x12';
const ISA = 'ISA*00*          *00*          *ZZ*SHOP           *01*PLANT          *260101*1200*^*00501*000000007*0*T*:';
const SEGMENTS = [
  ...[ISA, 'GS*PO*WEB*SALES*20260101*1200*7*X*005010'],
  ...['ST*850*0001*GUIDE', 'BEG*00*SA*4711**20260101', 'REF*ZZ*a:b::d*Köln^^Ulm', 'SE*4*0001'],
  ...['ST*850*0002', 'SE*2*0002', 'GE*2*7', 'IEA*1*000000007'],
];
const MESSAGE = `${SEGMENTS.join('~')}~`;
const envelope = {
  ...{ type: '850', sender: 'SHOP', receiver: 'PLANT', version: '005010', test: true, agency: 'X' },
  ...{ senderQualifier: 'ZZ', receiverQualifier: '01', interchangeVersion: '00501', interchangeControl: '000000007' },
  ...{ group: 'PO', groupSender: 'WEB', groupReceiver: 'SALES', groupControl: '7' },
};
const values = [
  {
    ...envelope,
    control: '0001',
    header: { ST03: 'GUIDE' },
    segments: [
      { tag: 'BEG', BEG01: '00', BEG02: 'SA', BEG03: '4711', BEG05: '20260101' },
      { tag: 'REF', REF01: 'ZZ', REF02: 'a', REF02_2: 'b', REF02_4: 'd', REF03: ['Köln', '', 'Ulm'] },
    ],
  },
  { ...envelope, control: '0002', segments: [] },
];
const lasting = ({ control, interchangeControl, groupControl, ...rest }) => rest;
const BYTES = Buffer.from('\n~*\xff\r\n', 'latin1');
const built = { type: '850', sender: 'A1', receiver: 'B1', version: '004010', segments: [{ tag: 'BEG', BEG03: 'x' }] };

const read = (message, settings = {}) => readMessage({ format, ...settings }, message);
const write = async (list, settings = {}) =>
  String(
    await writeBatch(
      { format, ...settings },
      list.map((value) => ({ value })),
    ),
  );
const writerOf = (settings = {}) =>
  createWriter(formatNamed(format).writeSettings.parse({ format, ...settings }), { batched: true, totals: [] });

test.each(
  conformance(
    [
      { name: 'one line', message: `\ufeff${MESSAGE}\r\n\x1a` },
      {
        name: 'a line break as terminator',
        message: SEGMENTS.join('\r\n'),
        write: { format, delimiters: { terminator: '\n' } },
      },
      { name: 'a terminator of three bytes', message: `${SEGMENTS.join('…\n')}…` },
      { name: 'an ISA that is not padded', message: MESSAGE.replaceAll(' ', ''), write: { format, newline: 'crlf' } },
      { name: 'wrapped just before the first terminator', message: MESSAGE.replace(/.{35}/g, '$&\r\n') },
      {
        name: 'EBCDIC',
        read: { format, encoding: 'ibm037' },
        write: { format, encoding: 'ibm037' },
        message: codePage('ibm037').encode(SEGMENTS.join('\x85')),
      },
      {
        name: 'binary data',
        message: Buffer.concat([
          Buffer.from(`${SEGMENTS.slice(0, 2).join('~')}~ST*850*0002~BIN*6*`),
          BYTES,
          Buffer.from('~SE*3*2~GE*1*7~IEA*1*7~'),
        ]),
        values: [{ ...values[1], segments: [{ tag: 'BIN', BIN01: '6', BIN02: BYTES.toString('base64') }] }],
      },
    ].map((example) => ({ read: { format }, values, lasting, ...example })),
  ),
)('%s', (_title, check) => check());

describe('reading', () => {
  test('a file wrapped at any width gives the same items', () => {
    for (let width = 1; width < 130; width++) {
      expect(read(chunksOf(MESSAGE, width).flatMap((line) => [line, Buffer.from('\n')])).values).toEqual(values);
    }
  });

  test('each interchange has its own delimiters', () => {
    expect(read(MESSAGE + MESSAGE.replaceAll('*', '|').replaceAll('~', '!')).values).toEqual([...values, ...values]);
  });

  test.each([
    ['SE*4*0001', 'SE*5*0001', /^transaction set "0001" at segment 3: SE01 says "5", but the count is 4/],
    ['SE*4*0001', 'SE*4*0009', /SE02 is "0009", but ST02 is "0001"/],
    ['REF*', 'ref*', /segment 5: "ref" is not a segment's tag/],
  ])('%s as %s fails that item, which can be corrected', (good, bad, error) => {
    const { values: kept, faults } = read(MESSAGE.replace(good, bad));
    expect([kept, faults.map((fault) => fault.error)]).toEqual([[values[1]], [expect.stringMatching(error)]]);
    const again = read(String(faults[0].content).replace(bad, good));
    expect([again.error, again.values]).toEqual([undefined, [values[0]]]);
  });

  test.each([
    ['GE*2*7', 'GE*3*7', /segment 9: GE01 says "3"/],
    ['IEA*1*000000007', 'IEA*1*000000008', /IEA02/],
    ['GE*2*7~', '', /IEA stands where ST or GE must come/],
    ['IEA*1*000000007~', '', /cut short after segment 9: IEA is missing/],
    ['SE*4*0001~', '', /ST comes before the SE/],
    ['ISA', 'UNB', /starts with ISA/],
    ['*T*:', '*T*~', /delimiters .* must differ/],
    ['BEG*00', 'BIN*2', /BIN01 says 2 bytes/],
  ])('%s as "%s" fails the message', (good, bad, error) => {
    expect(read(MESSAGE.replace(good, bad)).error).toMatch(error);
  });

  test('acceptMiscounts takes wrong trailers, but not missing ones', () => {
    const settings = { acceptMiscounts: true };
    expect(read(MESSAGE.replace('SE*4', 'SE*1').replace('GE*2*7', 'GE*9*8'), settings)).toMatchObject({
      values,
      faults: [],
    });
    expect(read(MESSAGE.replace('GE*2*7~', ''), settings).error).toBeDefined();
  });

  test('bytes of another encoding name the setting', () => {
    expect(read(Buffer.from(MESSAGE, 'latin1')).faults[0].error).toMatch(
      /segment 5: .*not valid utf-8; set "encoding"/,
    );
    expect(read(Buffer.from(MESSAGE, 'latin1'), { encoding: 'latin1' }).values).toEqual(values);
  });

  test('an item over the limit fails alone, and a segment without end fails the message', () => {
    expect(read(MESSAGE, { maxItemBytes: 40 })).toMatchObject({
      values: [values[1]],
      faults: [{ error: expect.stringMatching(/larger/) }],
    });
    expect(read(chunksOf(`${ISA}~${'x'.repeat(5000)}`, 100), { maxItemBytes: 1000 }).error).toMatch(
      /segment 2 is larger/,
    );
  });

  test('damage gives the same outcome in any chunks, and no crash', () => {
    const edits = fc.array(fc.tuple(fc.nat(MESSAGE.length), fc.constantFrom(...'*~:^\n\r B0\xff')), { maxLength: 4 });
    const property = fc.property(edits, fc.integer({ min: 1, max: 90 }), (changes, size) => {
      const bytes = Buffer.from(MESSAGE.repeat(3));
      for (const [at, character] of changes) bytes[at * 2] = character.charCodeAt(0);
      expect(read(chunksOf(bytes, size))).toEqual(read(bytes));
    });
    fc.assert(property, { seed: 12, numRuns: 300 });
  });
});

describe('writing', () => {
  test('mapped items get a fresh envelope that node-x12 accepts', async () => {
    const text = await write([built, { ...built, segments: { tag: 'CTT', CTT02: -1.5, CTT01: 1, CTT03: null } }], {
      newline: 'lf',
    });
    expect(text.split('~\n')).toEqual([
      'ISA*00*          *00*          *ZZ*A1             *ZZ*B1             *260101*0000*U*00401*000000001*0*P*>',
      'GS*PO*A1*B1*20260101*0000*1*X*004010',
      ...['ST*850*000001', 'BEG***x', 'SE*3*000001', 'ST*850*000002', 'CTT*1*-1.5', 'SE*3*000002'],
      ...['GE*2*1', 'IEA*1*000000001', ''],
    ]);
    expect(new X12Parser(true).parse(text).functionalGroups[0].transactions).toHaveLength(2);
  });

  test('a long transaction set is written whole, and kept whole when it is miscounted', async () => {
    const segments = Array.from({ length: 3000 }, (_, at) => ({ tag: 'REF', REF01: String(at) }));
    const text = await write([{ ...values[0], segments }]);
    expect(read(text).values[0].segments).toEqual(segments);
    const miscounted = text.replace('SE*3002', 'SE*1');
    expect(String(read(miscounted).faults[0].content)).toBe(miscounted.trimEnd());
  });

  test('the settings replace the sender in ISA and GS', async () => {
    const [value] = read(await write(values, { envelope: { sender: 'HUB', test: false } })).values;
    expect(value).toMatchObject({
      sender: 'HUB',
      groupSender: 'HUB',
      receiver: 'PLANT',
      groupReceiver: 'SALES',
      test: false,
    });
  });

  test('a test item stays one when a map leaves that out', async () => {
    const [{ meta }] = read(MESSAGE).items;
    expect(read(await writeBatch({ format }, [{ value: built, meta }])).values[0].test).toBe(true);
  });

  test('partner, kind, version and test each need their own envelope; only the partner has its own numbers', () => {
    const writer = writerOf();
    const changes = [{}, { type: '810' }, { version: '005010' }, { test: true }, { receiver: 'C1' }];
    const envelopes = changes.map((change) => writer.render({ value: { ...built, ...change } }).envelope);
    expect([new Set(envelopes).size, new Set(envelopes.map(writer.series)).size]).toEqual([5, 2]);
  });

  test('control numbers wrap, and a group holds no more than GE01 can count', () => {
    const { envelope: key } = writerOf().render({ value: built });
    const trailer = (control) => String(writerOf().frame({ envelope: key, count: 1, control, timeMs: 0 }).trailer);
    expect([999_999_999, 1_000_000_000].map(trailer)).toEqual([
      'GE*1*999999999~IEA*1*999999999~',
      'GE*1*1~IEA*1*000000001~',
    ]);
    expect([999_999, 1_000_000].map((count) => writerOf().fits({ count }))).toEqual([true, false]);
  });

  test.each([
    [{ segments: [{ tag: 'N1', N102: 'A*B' }] }, /entry 1 of "segments": N102: it holds the delimiter "\*"/],
    [{ segments: [{ tag: 'N1', N102: 'A\nB' }] }, /line break/],
    [{ segments: [{ tag: 'N1', N102: ['a', 'b'] }] }, /this version has no repeats/],
    [{ segments: [{ tag: 'N1', name: 'x' }] }, /"name" is not an element of N1/],
    [{ segments: [{ tag: 'SE' }] }, /belongs to the envelope/],
    [{ segments: [{ tag: 'BIN', BIN02: 'not base64' }] }, /Base64/],
    [{ segments: null }, /no "segments"/],
    [{ sender: null }, /set "envelope.sender"/],
    [{ sender: 'A~B' }, /ISA06: it holds the delimiter/],
    [{ sender: 'Müller' }, /only ASCII/],
    [{ receiver: 'x'.repeat(16) }, /longer than 15/],
    [{ type: '123' }, /no "group"/],
    [{ version: '4010' }, /not an X12 version/],
  ])('%j cannot be written', (change, error) => {
    expect(() => writerOf().render({ value: { ...built, ...change } })).toThrow(error);
  });
});

test('a segment is the same in whatever order its elements are given', async () => {
  const entries = Object.entries({ REF01: '', REF02_2: 'b', REF02_4: 'd', REF04: 'e', REF05_3: 'f', REF06: null });
  await fc.assert(
    fc.asyncProperty(fc.oneof(fc.constant(entries), fc.shuffledSubarray(entries, { minLength: 6 })), async (order) => {
      const segments = [{ tag: 'REF', ...Object.fromEntries(order) }];
      expect(String(await writeBatch({ format }, [{ value: { ...built, segments } }]))).toContain(
        '~REF**>b>>d**e*>>f~',
      );
    }),
    { seed: 1, numRuns: 30 },
  );
});

describe('a TA1', () => {
  const answered = (verdict, ...rest) => `${[ISA, `TA1*000000042*260104*1200*${verdict}`, ...rest].join('~')}~`;

  test.each([
    [
      'R*006',
      'rejected interchange 000000042 of 260104 at 1200: the sender ID in ISA06 is invalid (TA1 note code 006)',
    ],
    [
      'E*025',
      'accepted interchange 000000042 of 260104 at 1200 with errors: the control number in ISA13 is a duplicate',
    ],
    ['R*999', 'rejected interchange 000000042 of 260104 at 1200: ask the partner'],
    ['X*000', 'gave the unknown verdict "X" on interchange 000000042'],
  ])('with %s fails alone, by itself or beside groups', (verdict, said) => {
    const alone = answered(verdict, 'IEA*0*000000007');
    const faults = [{ error: expect.stringContaining(`the partner "SHOP" ${said}`), content: Buffer.from(alone) }];
    expect(readMessage({ format }, alone)).toEqual({ items: [], values: [], faults });
    expect(readMessage({ format }, answered(verdict, ...SEGMENTS.slice(1)))).toMatchObject({ values, faults });
  });

  test('that accepts is passed over', () => {
    expect(readMessage({ format }, answered('A*000', ...SEGMENTS.slice(1)))).toMatchObject({ values, faults: [] });
  });
});

test('a line break in a text keeps its words apart', () => {
  const message = MESSAGE.replace('BEG*00*SA*4711**20260101', 'MSG*GATE\nFOUR');
  expect(readMessage({ format }, message).values[0].segments[0]).toEqual({ tag: 'MSG', MSG01: 'GATE FOUR' });
});
