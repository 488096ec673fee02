import fc from 'fast-check';
import { chunksOf, conformance, readMessage, writeBatch } from './testing/conformance';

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
  [`${MESSAGE}rubbish`, /starts with UNB/],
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

test('text is never put into UTF-8 under the name of the Latin-1 that it came in', async () => {
  const { items } = read(Buffer.from(MESSAGE.replace('Neil', 'Müll'), 'latin1'), { encoding: 'latin1' });
  const written = async (settings) =>
    (await writeBatch({ format, ...settings }, items.slice(0, 1))).toString(settings.encoding);
  expect(await written({})).toMatch(/UNOY:4.*Müll/);
  expect(await written({ encoding: 'latin1' })).toMatch(/UNOC:3.*Müll/);
  await expect(written({ envelope: { syntax: 'UNOC:3' } })).rejects.toThrow(/UNOC:3 does not stand for utf-8/);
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
