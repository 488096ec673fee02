import { chunksOf, readMessage } from '../testing/conformance';
import { codePage } from '../text/code-pages';

const ISA = 'ISA*00*          *00*          *ZZ*SHOP           *ZZ*PLANT          *260105*0900*^*00501*000000007*0*P*>';
const X12 = `${ISA}~GS*PO*SHOP*PLANT*20260105*0900*7*X*005010~ST*850*0001~REF*A>B*C^D~MSG*GATE 4 AT NOON~SE*4*0001~GE*1*7~IEA*1*000000007~`;
const UNB = "UNB+UNOC:3+SHOP+PLANT+260105:0900+7'";
const EDIFACT = `${UNB}UNH+1+ORDERS:D:96A:UN'BGM+220+1?+1'DTM+137:20260105:102'UNT+4+1'UNZ+1+7'`;
const MESSAGES = { x12: X12, edifact: EDIFACT };
const SEGMENTS = {
  x12: [
    { tag: 'REF', REF01: 'A', REF01_2: 'B', REF02: ['C', 'D'] },
    { tag: 'MSG', MSG01: 'GATE 4 AT NOON' },
  ],
  edifact: [
    { tag: 'BGM', BGM01: '220', BGM02: '1+1' },
    { tag: 'DTM', DTM01: '137', DTM01_2: '20260105', DTM01_3: '102' },
  ],
};

const bytesOf = (text) => Buffer.from(text, 'latin1');
const read = (format, text, settings = {}) => readMessage({ format, ...settings }, bytesOf(text));
const outcome = ({ error, faults, values }) => error ?? faults[0]?.error ?? values.map(({ segments }) => segments);

describe.each(['x12', 'edifact'])('a banner in %s', (format) => {
  const message = MESSAGES[format];
  const segments = SEGMENTS[format];

  test.each([
    "DOC+01=books+02=4711'",
    '$$ADD ID=SHOP BID=4711',
    '*** VISA MAILBOX ***\r\nISA: 1, UNB: 1\r\n12 MAIN ST\r\n*****\r\n\r\n',
    'HDR*MAILBOX*7~',
    'Gr\xfc\xdfe aus LAGUNA\n',
  ])('%j is dropped with a note, before and between interchanges', (banner) => {
    const reading = read(format, (banner + message).repeat(2));
    expect(outcome(reading)).toEqual([segments, segments]);
    expect(reading.drops).toEqual(Array(2).fill(expect.stringContaining(banner.slice(0, 8))));
  });

  test('is found in any chunks, in EBCDIC, and in a wrapped file', () => {
    const file = `MAILBOX 7 ${message}`.repeat(120);
    const whole = read(format, file);
    expect([outcome(whole), whole.drops.length]).toEqual([Array(120).fill(segments), 120]);
    expect(readMessage({ format }, chunksOf(file, 999))).toEqual(whole);
    expect(readMessage({ format, encoding: 'ibm037' }, codePage('ibm037').encode(file))).toEqual(whole);
    expect(read(format, file.replace(/.{53}/g, '$&\n')).values).toEqual(whole.values);
  });

  test('may close a file that one opens', () => {
    const reading = read(format, `$$ADD 1\n${message}\n$$END 1\n`);
    expect([outcome(reading), reading.drops.length]).toEqual([[segments], 2]);
  });

  test.each(['MAILBOX', '\n$$END 1\n', "DOC+01=books+02=4711'", 'TRL*1*7~', "END+1'"])(
    '%j may close any file',
    (footer) => {
      const reading = read(format, message + footer);
      expect([outcome(reading), reading.drops.length]).toEqual([[segments], 1]);
    },
  );

  const stray = { x12: 'PO1*1*5*EA~', edifact: "QTY+21:5'" }[format];

  test.each([
    ['an interchange without its header', message.slice(3) + message, /outside any interchange/],
    ['a damaged header', `${message}X${message.slice(1)}${message}`, /outside any interchange/],
    ['the end of an interchange', message.slice(-16) + message, /outside any interchange/],
    ['the other standard', (format === 'x12' ? EDIFACT : X12) + message, /outside any interchange/],
    ['segments at the top', stray + stray + message, /^segment 1: (PO1|QTY) stands outside/],
    ['a segment between interchanges', message + stray + message, /(PO1|QTY) stands outside/],
    ['a segment at the end', `BOX\n${message}${stray}`, /(PO1|QTY) stands outside/],
    ['a long text', 'a,1\n'.repeat(2100) + message, /a banner before it may have 8 ?KiB/],
    ['text alone', 'MAILBOX 7', /starts with (ISA|UNB).*check "format"/],
    ['a segment at the end only', message + stray, /(PO1|QTY) stands outside/],
    ['the start of an interchange after no banner', message + message.slice(0, 2), /cut short/],
    ['the banner of a missing interchange', `BOX 1\n${message}BOX 2\n`, /cut short/],
    ['the start of an interchange', `BOX 1\n${message}${message.slice(0, 2)}`, /cut short/],
  ])('is not %s', (_what, file, error) => {
    expect(read(format, file).error).toMatch(error);
  });
});

test('a UNA after a mailbox record counts', () => {
  const file =
    "DOC+01=books+02=4711'UNA:+,? 'UNB+UNOL:3+SHOP+PLANT+260105:0900+7'UNH+1+ORDERS:D:96A:UN'BGM+220+1'UNT+3+1'UNZ+1+7'";
  expect(read('edifact', file).values).toMatchObject([{ type: 'ORDERS', decimalMark: ',' }]);
});

describe('delimiters', () => {
  const UNUSED = Array.from({ length: 256 }, (_, code) => String.fromCharCode(code)).filter(
    (byte) => !/[A-Z\d\r\n *>^~+:?'.]/.test(byte),
  );

  test.each([...'*>^~'])('any byte can replace %s in X12', (mark) => {
    const bytes = UNUSED.filter((byte) => mark !== '^' || !/[a-z]/.test(byte));
    const outcomes = bytes.map((byte) =>
      outcome(
        read(
          'x12',
          X12.replaceAll(mark, () => byte),
        ),
      ),
    );
    expect(outcomes).toEqual(bytes.map(() => [SEGMENTS.x12]));
  });

  test.each([..."+:?'"])('any byte can replace %s in EDIFACT', (mark) => {
    const file = `UNA:+.? '${EDIFACT.replace('?+', '?.')}`;
    const outcomes = UNUSED.map((byte) =>
      outcome(
        read(
          'edifact',
          file.replaceAll(mark, () => byte),
        ),
      ),
    );
    expect(outcomes).toEqual(UNUSED.map(() => outcome(read('edifact', file))));
  });

  test.each([undefined, 'iso-8859-1'])('the terminator D6 ends a wrapped file with the encoding %s', (encoding) => {
    const file = X12.replaceAll('~', '\xd6').replace(/.{80}/g, '$&\r\n');
    expect(outcome(read('x12', file, { encoding }))).toEqual([SEGMENTS.x12]);
  });

  test.each([
    ['*', '\xd6', '>', '\xa7'],
    ['>', '\xd6', '~', '\x85'],
    ['*', '\xe2\x80\xa2', '>', '\xc2\xa7'],
    ['>', '\xc2\xa7', '~', '\n'],
  ])('%j as %j and %j as %j leave UTF-8 in the values as it is', (first, firstByte, second, secondByte) => {
    const file = X12.replace('NOON', 'K\xc3\xb6ln').replaceAll(first, firstByte).replaceAll(second, secondByte);
    expect(outcome(read('x12', file))).toEqual([[SEGMENTS.x12[0], { tag: 'MSG', MSG01: 'GATE 4 AT Köln' }]]);
  });
});

describe("EDIFACT's terminator setting", () => {
  test.each([
    ['\n', 'newline', ''],
    ['\r\n', 'newline', ''],
    ['\r', 'newline', ''],
    ['\n', 'newline', "UNA:+.? '\n"],
    ['~\n', '~', ''],
  ])('%j needs %s, as the error says', (ending, terminator, una) => {
    const file = una + EDIFACT.replaceAll("'", ending);
    expect(read('edifact', file).error).toMatch(new RegExp(`UNB ends with .*set "terminator" to "?${terminator}`));
    expect(outcome(read('edifact', file + EDIFACT + file, { terminator }))).toEqual(Array(3).fill(SEGMENTS.edifact));
  });

  test('holds for a dead letter too', () => {
    const settings = { terminator: 'newline' };
    const { faults } = read('edifact', EDIFACT.replaceAll("'", '\r\n').replace('UNT+4', 'UNT+9'), settings);
    const corrected = String(faults[0].content).replace('UNT+9', 'UNT+4');
    expect(outcome(read('edifact', corrected, settings))).toEqual([SEGMENTS.edifact]);
  });

  test('is not asked of a partner called UNH', () => {
    expect(outcome(read('edifact', EDIFACT.replace('+SHOP', '+\nUNH')))).toEqual([SEGMENTS.edifact]);
  });
});

describe("an interchange's own segments", () => {
  const withControls = (controls) => X12.replace('~GS', `~${controls}~GS`);

  test('that hold no business data are passed over', () => {
    expect(outcome(read('x12', withControls('ISB*1~ISE*260105*0900~TA1*1*260104*1200*A*000')))).toEqual([SEGMENTS.x12]);
    const signed = EDIFACT.replace('UNH', "USH+1+1'USA+1'UNH").replace('UNZ', "UST+1+4'USR+1:AB'UNZ");
    expect(outcome(read('edifact', signed))).toEqual([SEGMENTS.edifact]);
  });

  test('ISX names a release character, which a dead letter keeps', () => {
    const file = withControls('ISX*?~ISB*1').replace('GATE 4 AT NOON', 'A?*B?~');
    const { faults } = read('x12', file.replace('SE*4', 'SE*9'));
    const corrected = String(faults[0].content).replace('SE*9', 'SE*4');
    for (const text of [file, corrected]) expect(read('x12', text).values[0].segments[1].MSG01).toBe('A*B~');
  });

  test('a TA3 is a dead letter beside the items', () => {
    const { values, faults } = read('x12', withControls('TA3*ZZ*VAN'));
    expect([values.length, faults.map(({ error }) => error)]).toEqual([
      1,
      [expect.stringContaining('delivery notice')],
    ]);
  });

  test('any other fails the message', () => {
    expect(read('x12', withControls('PO1*1')).error).toMatch(/PO1 stands where GS or IEA must come/);
  });
});

test.each([
  ['x12', X12.replace(/(?<!>)~/g, '\n'), /has its IEA, but .* do not end with "~"/],
  ['x12', `${X12.replace('>~', '>\n')}\n`, /has its IEA, but .* do not end with "\\n"/],
  ['x12', X12.replace('MSG*', 'BIN*999*'), /BIN01 says 999 bytes, but the message ends before them/],
  ['x12', X12.replace('*P*>', '*P*'), /its header may lack one/],
  ['edifact', UNB + EDIFACT.slice(UNB.length).replaceAll("'", '\n'), /has its UNZ, but .* do not end with "'"/],
  ['edifact', EDIFACT.replaceAll('+', '|'), /UNB is followed by "\|", not by "\+"/],
  ['edifact', `UNA:+.?\n${EDIFACT}`, /a UNA has six characters/],
])('a whole file of %s is not called cut short, case %#', (format, file, error) => {
  expect(read(format, file).error).toMatch(error);
});
