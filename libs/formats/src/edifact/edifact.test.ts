import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { encodingNamed } from '../text/encoding';
import { createWriter, formatNamed } from '../registry';
import { chunksOf, conformance, readMessage, writeBatch } from '../testing/conformance';

const format = 'edifact';
const UNB = "UNB+UNOC:3+SHOP:14+PLANT:ZZ:DOCK+260101:1200+R?+7++ORDERS++++1'";
const BODY =
  "UNH+1+ORDERS:D:96A:UN:EAN008+ACCESS'BGM+220+O?'Neil ?+ Co??'NAD+BY+123::9++a*b'UNT+4+1'UNH+2+ORDERS:D:96A:UN:EAN008'UNT+2+2'";
const MESSAGE = `${UNB}${BODY}UNZ+2+R?+7'`;
const envelope = {
  ...{ type: 'ORDERS', sender: 'SHOP', receiver: 'PLANT', version: 'D:96A', test: true, syntax: 'UNOC:3' },
  ...{ senderQualifier: '14', receiverQualifier: 'ZZ', receiverAddress: 'DOCK', interchangeControl: 'R+7' },
  ...{ application: 'ORDERS', agency: 'UN', association: 'EAN008' },
};
const values = [
  {
    ...envelope,
    control: '1',
    header: { UNH03: 'ACCESS' },
    segments: [
      { tag: 'BGM', BGM01: '220', BGM02: "O'Neil + Co?" },
      { tag: 'NAD', NAD01: 'BY', NAD02: '123', NAD02_3: '9', NAD04: 'a*b' },
    ],
  },
  { ...envelope, control: '2', segments: [] },
];
const lasting = ({ control, interchangeControl, groupControl, ...rest }) => rest;
const built = {
  type: 'ORDERS',
  sender: 'A',
  receiver: 'B',
  version: 'D96A',
  segments: [{ tag: 'QTY', QTY01: '21', QTY01_2: 1.5 }],
};

const read = (message, settings = {}) => readMessage({ format, ...settings }, message);
const write = (list, settings = {}) =>
  writeBatch(
    { format, ...settings },
    list.map((value) => ({ value })),
  );

test.each(
  conformance(
    [
      { name: 'no UNA', message: MESSAGE },
      {
        name: 'wrapped',
        message: `\ufeffUNA:+.? '\r\n${MESSAGE.replace(/./g, '$&\n')}`,
        write: { format, newline: 'crlf' },
      },
      {
        name: 'its own delimiters',
        message: `UNA=+,! '${MESSAGE.replaceAll(':', '=').replaceAll('??', '#').replaceAll('?', '!').replace('#', '?')}`,
        write: { format, delimiters: { element: '|', release: '\\' } },
        values: values.map((value) => ({ ...value, decimalMark: ',' })),
      },
      {
        name: 'a group',
        message: `${UNB}UNG+ORDERS+WEB:14+SALES+260101:1200+5+UN+D:96A'${BODY}UNE+2+5'UNZ+1+R?+7'`,
        values: values.map((value) => ({
          ...value,
          groupSender: 'WEB',
          groupSenderQualifier: '14',
          groupReceiver: 'SALES',
          groupControl: '5',
        })),
      },
    ].map((example) => ({ read: { format }, values, lasting, ...example })),
  ),
)('%s', (_title, check) => check());

test('a miscounted message fails alone, and can be corrected or accepted', () => {
  const message = MESSAGE.replace('UNT+4', 'UNT+3');
  const { values: kept, faults } = read(message);
  expect([kept, faults[0].error]).toEqual([
    [values[1]],
    expect.stringMatching(/^message "1" at segment 2: UNT01 says "3"/),
  ]);
  const again = read(String(faults[0].content).replace('UNT+3', 'UNT+4'));
  expect([again.error, again.values]).toEqual([undefined, [values[0]]]);
  expect(read(message, { acceptMiscounts: true }).values).toEqual(values);
});

test.each([
  [UNB + BODY, /UNZ is missing/],
  [MESSAGE.replace('UNZ+2', 'UNZ+1'), /UNZ01 says "1", but the count is 2/],
  [BODY, /starts with UNB/],
  [`rubbish`, /starts with UNB/],
])('a broken envelope fails the message (%#)', (message, error) => {
  expect(read(message).error).toMatch(error);
});

test('mapped items get a fresh envelope', async () => {
  expect(
    String(await write([built, built], { envelope: { sender: 'H+B', senderQualifier: 'ZZ' } })).split("'"),
  ).toEqual([
    ...['UNA:+.? ', 'UNB+UNOC:3+H?+B:ZZ+B+260101:0000+1'],
    ...['UNH+000001+ORDERS:D:96A:UN', 'QTY+21:1.5', 'UNT+3+000001'],
    ...['UNH+000002+ORDERS:D:96A:UN', 'QTY+21:1.5', 'UNT+3+000002'],
    ...['UNZ+2+1', ''],
  ]);
  expect(String(await write([{ ...built, decimalMark: ',' }]))).toMatch(/^UNA:\+,.*QTY\+21:1,5'/);
});

/** An interchange with one message, whose text is raw. */
const interchange = (syntax, ...segments) =>
  [
    `UNA:+.? `,
    `UNB+${syntax}+SHOP+PLANT+260105:0900+7`,
    'UNH+1+ORDERS:D:96A:UN',
    ...segments,
    `UNT+${segments.length + 2}+1`,
    "UNZ+1+7'",
  ].join("'");
const addressed = (syntax, name, encoding) =>
  execFileSync('iconv', ['-f', 'utf-8', '-t', encoding], { input: interchange(syntax, `NAD+ST+++${name}`) });
const names = ({ error, faults, values }) =>
  error ?? faults[0]?.error ?? values.map(({ segments }) => segments[0].NAD04);

describe('character sets', () => {
  const SETS = [
    ['UNOC:3', 'iso-8859-1', 'Lager Süd'],
    ['UNOC:3', 'iso-8859-1', 'NESTLÉ®'],
    ['UNOD:3', 'iso-8859-2', 'Łódź'],
    // These bytes happen to be valid UTF-8 too.
    ['UNOD:3', 'iso-8859-2', 'SPÓŁKA AKCYJNA'],
    ['UNOD:3', 'iso-8859-2', 'TĚŠANY'],
    ['UNOE:3', 'iso-8859-5', 'ТД 5'],
    ['UNOE:3', 'iso-8859-5', 'УП'],
    ['UNOE:3', 'iso-8859-5', 'Склад'],
    ['UNOF:3', 'iso-8859-7', 'Αθήνα'],
    ['UNOG:4', 'iso-8859-3', 'Ħamrun'],
    ['UNOH:4', 'iso-8859-4', 'Rīga'],
    ['UNOI:4', 'iso-8859-6', 'مخزن'],
    ['UNOJ:4', 'iso-8859-8', 'מחסן'],
    ['UNOK:4', 'iso-8859-9', 'Eskişehir'],
    ['UNOL:4', 'iso-8859-15', 'Cœur €'],
    ['UNOW:4', 'utf-8', '倉庫'],
    ['UNOY:4', 'utf-8', 'Lager Süd'],
  ];

  test.each([undefined, 'iso-8859-1'])('each interchange is read as its UNB says, with the encoding %s', (encoding) => {
    const file = Buffer.concat(SETS.map(([syntax, theirs, name]) => addressed(syntax, name, theirs)));
    expect(names(read(chunksOf(file, 7), { encoding }))).toEqual(SETS.map(([, , name]) => name));
  });

  test.each(SETS)('an item of %s is written in %s again', async (syntax, encoding, name) => {
    const { items } = read(addressed(syntax, name, encoding));
    const input = await writeBatch({ format }, items);
    const text = String(execFileSync('iconv', ['-f', encoding, '-t', 'utf-8'], { input }));
    expect(text).toMatch(new RegExp(`UNB\\+${syntax}.*${name}'`));
  });

  test.each([
    ['UNOA:2', 'Müller', 'utf-8', undefined],
    ['UNOC:3', 'Straße 5 €', 'utf-8', undefined],
    ['UNOD:3', 'Łódź', 'utf-8', undefined],
    ['UNOD:3', 'Muñoz, Košice', 'utf-8', undefined],
    ['UNOD:3', 'na µm', 'utf-8', undefined],
    ['UNOE:3', 'Müller', 'utf-8', undefined],
    ['UNOE:3', 'дом', 'utf-8', undefined],
    ['UNOA:2', 'Müller', 'iso-8859-1', 'iso-8859-1'],
    ['UNOC:3', '5 €', 'windows-1252', 'windows-1252'],
    ['UNOC:3', 'Łódź', 'iso-8859-2', 'iso-8859-2'],
    ['UNOD:3', 'Śląsk', 'windows-1250', 'windows-1250'],
    ['UNOY:4', 'Müller', 'iso-8859-1', 'iso-8859-1'],
    ['UNOC:3', 'Müller', 'ibm273', 'ibm273'],
  ])('%s with %s in %s is read with the encoding %s', (syntax, name, theirs, encoding) => {
    expect(names(read(addressed(syntax, name, theirs), { encoding }))).toEqual([name]);
  });

  test.each([
    ['UNOA:2', 'Müller', 'iso-8859-1', /not valid under UNOA \(ASCII\).*set "encoding"/],
    ['UNOC:3', '5 €', 'windows-1252', /not valid under UNOC/],
    ['UNOY:4', 'Müller', 'iso-8859-1', /not valid under UNOY/],
    ['UNOX:4', '倉庫', 'iso-2022-jp', /changes its character set/],
  ])('%s with %s in %s is not guessed at', (syntax, name, theirs, error) => {
    expect(names(read(addressed(syntax, name, theirs)))).toMatch(error);
  });

  const named = (name, syntax) => [{ ...built, syntax, segments: [{ tag: 'NAD', NAD04: name }] }];

  test.each([
    ['Müller', null, {}, 'UNOY:4', 'utf-8'],
    ['Müller', 'UNOA:2', {}, 'UNOY:4', 'utf-8'],
    ['Łódź', 'UNOC:3', {}, 'UNOY:4', 'utf-8'],
    ['Miller', 'UNOA:2', { encoding: 'utf-8' }, 'UNOA:2', 'utf-8'],
    ['Müller', 'UNOC:3', { encoding: 'utf-8' }, 'UNOY:4', 'utf-8'],
    ['Müller', 'UNOY:4', { envelope: { syntax: 'UNOC:3' } }, 'UNOC:3', 'iso-8859-1'],
    ['Müller', 'UNOA:2', { encoding: 'latin1' }, 'UNOC:3', 'iso-8859-1'],
    ['Müller', null, { encoding: 'windows-1252' }, 'UNOC:3', 'windows-1252'],
    ['Łódź', null, { encoding: 'iso-8859-2' }, 'UNOD:3', 'iso-8859-2'],
    ['Müller', null, { encoding: 'ibm273' }, 'UNOC:3', 'ibm273'],
  ])('%s of %s, written with %j, is declared %s and sent as %s', async (name, own, given, syntax, charset) => {
    expect(encodingNamed(charset).decode(await write(named(name, own), given))).toMatch(
      new RegExp(`UNB\\+${syntax}.*${name}'`),
    );
    const settings = formatNamed(format).writeSettings.parse({ format, ...given });
    const writer = createWriter(settings, { batched: true, totals: [] });
    expect(writer.charset(writer.render({ value: named(name, own)[0] }).envelope)).toBe(charset);
  });

  test.each([
    ['Müller', { encoding: 'utf-8', envelope: { syntax: 'UNOC:3' } }, /UNOC:3 does not stand for utf-8/],
    ['Müller', { envelope: { syntax: 'UNOA:2' } }, /NAD04: the encoding us-ascii has no character "ü"/],
    ['Łódź', { envelope: { syntax: 'UNOC:3' } }, /NAD04: the encoding iso-8859-1 has no character "Ł"/],
    ['5 €', { encoding: 'windows-1252' }, /UNOC:3 does not stand for windows-1252/],
  ])('%s is not written with %j', async (name, settings, error) => {
    await expect(write(named(name, 'UNOC:3'), settings)).rejects.toThrow(error);
  });
});

describe('a line break within a segment', () => {
  const segmentsOf = (message) => read(message).values.flatMap(({ segments }) => segments);
  const wrapped = (text, width, ending = '\n') => text.replace(new RegExp(`.{${width}}`, 'gu'), `$&${ending}`);

  test.each([
    ['FTX+AAI+++Deliver to gate 4\nnot before noon', 'FTX04', 'Deliver to gate 4 not before noon'],
    ['FTX+AAI+++GATE\r\n\r\nFOUR\nNOON', 'FTX04', 'GATE FOUR NOON'],
    ['FTX+AAI+++gate \nfour?\n+?+\nfive\n', 'FTX04', 'gate four++ five'],
    ['RFF+ZZZ:Second\nfloor', 'RFF01_2', 'Second floor'],
    ['MOA+203:12\n50', 'MOA01_2', '1250'],
    ['R\nFF+ON:\nPO47\n11', 'RFF01_2', 'PO4711'],
  ])('%j gives %s as %j, in any layout', (segment, name, text) => {
    const message = interchange('UNOC:3', segment);
    const lined = message.replaceAll("'", "'\r\n");
    for (const file of [message, lined, message.repeat(200), `${message}\n`.repeat(200), lined.repeat(200)]) {
      expect(new Set(segmentsOf(chunksOf(file, 1000)).map((found) => found[name]))).toEqual(new Set([text]));
    }
  });

  test('is a space in the content of a dead letter too', () => {
    const { faults } = read(interchange('UNOC:3', 'FTX+AAI+++gate 4\nnot before').replace('UNT+3', 'UNT+9'));
    expect(segmentsOf(String(faults[0].content).replace('UNT+9', 'UNT+3'))[0].FTX04).toBe('gate 4 not before');
  });

  test('means nothing in a file that is wrapped, by bytes or characters, at any width', () => {
    const text = fc.string({ unit: fc.constantFrom(...'abcD1 üЖ'), minLength: 1, maxLength: 70 });
    const texts = fc.array(text, { minLength: 1, maxLength: 40 });
    const layout = fc.record({
      width: fc.integer({ min: 10, max: 140 }),
      ending: fc.constantFrom('\n', '\r\n'),
      bytes: fc.boolean(),
    });
    const property = fc.property(texts, layout, fc.constantFrom(1, 30), (list, { width, ending, bytes }, count) => {
      const message = interchange('UNOY:4', ...list.map((each) => `FTX+AAI+++${each}`)).repeat(count);
      fc.pre(message.length > 2 * width);
      const file = bytes
        ? Buffer.from(wrapped(Buffer.from(message).toString('latin1'), width, ending), 'latin1')
        : wrapped(message, width, ending);
      expect(JSON.stringify(segmentsOf(chunksOf(file, 999)))).toBe(JSON.stringify(segmentsOf(message)));
    });
    fc.assert(property, { seed: 80, numRuns: 100 });
  });

  test('means nothing at column 80, even if it is the only one', () => {
    const text = 'x'.repeat(90);
    const lined = interchange('UNOC:3', `FTX+AAI+++${text}`).replaceAll("'", "'\n");
    expect(segmentsOf(wrapped(lined, 80))[0].FTX04).toBe(text);
    expect(segmentsOf(wrapped(interchange('UNOC:3', 'FTX+AAI+++Deliver at noon'), 80))[0].FTX04).toBe(
      'Deliver at noon',
    );
  });
});

test('any elements, components and repeats come back, in any chunks', async () => {
  const text = fc.string({ unit: fc.constantFrom(..."a ?+:*'é😀"), minLength: 1, maxLength: 5 });
  const name = fc.constantFrom('FTX01', 'FTX01_2', 'FTX03', 'FTX03_5', 'FTX12_11');
  const segment = fc.dictionary(name, fc.oneof(text, fc.array(text, { minLength: 2, maxLength: 3 })));
  const property = fc.asyncProperty(fc.array(segment), fc.integer({ min: 1, max: 99 }), async (list, size) => {
    const segments = list.map((elements) => ({ tag: 'FTX', ...elements }));
    const bytes = await write([{ ...built, syntax: 'UNOY:4', segments }]);
    expect(read(chunksOf(bytes, size)).values[0].segments).toEqual(segments);
  });
  await fc.assert(property, { seed: 9735, numRuns: 200 });
});
