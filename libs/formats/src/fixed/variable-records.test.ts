import { codePage } from '../text/code-pages';
import { conformance, readMessage, writeBatch } from '../testing/conformance';
import { formatNamed } from '../registry';
import { fixedFieldAt } from './field-at';
import { fieldTables } from './field-tables';
import { cutRecords } from './record-cuts';

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const base = { format: 'fixed', encoding: 'ibm037' };
const read = (settings, message) => readMessage({ ...base, ...settings }, message);
const write = (settings, ...values) =>
  writeBatch(
    { ...base, ...settings },
    values.map((value) => ({ value })),
  );
const forWriting = (fields) =>
  fields.map(({ name, ...field }) =>
    field.fields ? { ...field, each: name, fields: forWriting(field.fields) } : { ...field, value: name },
  );
const both = (settings) => ({
  read: { ...base, ...settings },
  write: { ...base, ...settings, fields: forWriting(settings.fields) },
});

const depots = {
  newline: 'rdw',
  fields: [
    { name: 'id', width: 4 },
    { name: 'name', width: 11 },
  ],
};
const depotFile = hex(
  '000d0000 c1f0f0f1 d5d6d9e3c8  00130000 c1f0f0f2 e2d6e4e3c840c4c5d7d6e3  000c0000 c1f0f0f3 c5c1e2e3',
);
const coded = [
  { name: 'id', width: 4 },
  { name: 'n', type: 'zoned', digits: 1 },
  { name: 'codes', repeat: 5, count: 'n', variable: true, fields: [{ name: 'code', width: 2 }] },
  { name: 'amount', type: 'packed', digits: 5, scale: 2 },
];
const codedRecords = ['c1f0f0f1 f1 e7f1 00125c', 'c1f0f0f2 f3 e7f1e7f2e7f3 00990d'];
const codedValues = [
  { id: 'A001', n: 1, codes: [{ code: 'X1' }], amount: 1.25 },
  { id: 'A002', n: 3, codes: [{ code: 'X1' }, { code: 'X2' }, { code: 'X3' }], amount: -9.9 },
];
const digit = (name) => ({ name, type: 'zoned', digits: 1 });
const variable = (name, count, ...fields) => ({ name, count, repeat: 3, variable: true, fields });

test.each(
  conformance([
    {
      name: 'a Danish name',
      ...both({ encoding: 'cp277', newline: 'none', fields: [{ name: 'name', width: 8 }] }),
      message: hex('e27cd9c5d5405be2'),
      values: [{ name: 'SØREN ÅS' }],
    },
    {
      name: 'length prefixes',
      ...both(depots),
      message: depotFile,
      values: [
        { id: 'A001', name: 'NORTH' },
        { id: 'A002', name: 'SOUTH DEPOT' },
        { id: 'A003', name: 'EAST' },
      ],
    },
    ...[
      [{ newline: 'none' }, codedRecords.join('')],
      [{ newline: 'nl' }, `${codedRecords.join('15')}15`],
      [{ newline: 'rdw' }, `000e0000${codedRecords[0]}00120000${codedRecords[1]}`],
      [{ newline: 'none', length: 18 }, `${codedRecords[0]}${'ff'.repeat(8)}${codedRecords[1]}00000000`],
    ].map(([settings, message]) => ({
      name: `a variable group with ${JSON.stringify(settings)}`,
      ...both({ ...settings, fields: coded }),
      message: hex(message),
      values: codedValues,
    })),
    {
      name: 'variable groups in a variable group, counted within it and outside',
      ...both({
        encoding: 'utf-8',
        fields: [
          digit('n'),
          digit('all'),
          variable('rows', 'n', digit('m'), variable('own', 'm', digit('a')), variable('same', 'all', digit('b'))),
          { name: 'end', width: 3 },
        ],
      }),
      message: '21' + '2567' + '08' + 'Z\n00\n',
      values: [
        {
          n: 2,
          all: 1,
          rows: [
            { m: 2, own: [{ a: 5 }, { a: 6 }], same: [{ b: 7 }] },
            { m: 0, own: [], same: [{ b: 8 }] },
          ],
          end: 'Z',
        },
        { n: 0, all: 0, rows: [], end: '' },
      ],
    },
  ]),
)('%s', (_title, check) => check());

describe('length prefixes', () => {
  test('are written before the header, each record and the trailer', async () => {
    const trailer = [{ value: '$batch.count', type: 'zoned', digits: 2 }];
    const settings = {
      newline: 'rdw',
      header: [{ value: '"H"', width: 1 }],
      fields: [{ value: '$', width: 3 }],
      trailer,
    };
    expect(await write(settings, 'A\n')).toEqual(hex('00050000 c8 00070000 c12540 00060000 f0f1'));
  });

  test('a bad or cut record is a fault whose content fails in the same way', () => {
    const message = Buffer.concat([hex(`00140000${'c1'.repeat(16)}`), depotFile.subarray(0, -1)]);
    const { values, faults } = read(depots, message);
    expect(values.map(({ id }) => id)).toEqual(['A001', 'A002']);
    const causes = [/it has 16 bytes, and the layout has 15/, /is cut short: it has 11 of 12 bytes/];
    expect(faults.map(({ error }) => error)).toEqual(causes.map((cause) => expect.stringMatching(cause)));
    faults.forEach(({ content }, index) => expect(read(depots, content).faults[0].error).toMatch(causes[index]));
  });

  test.each([
    ['none', 'c1f0f0f1d5d6', /record 1 starts with C1F0F0F1 .* no RDW/],
    ['lengths that leave out their own bytes', '00080000 c1f0f0f1c5c1e2e3', /record 2 starts with C5C1E2E3/],
    ['a length of zero', '00000000', /no RDW/],
    ['blocks', '00100000 000c0000 c1f0f0f3c5c1e2e3', /BDW/],
  ])('a file with %s gives no item', (_name, message, error) => {
    expect(read(depots, hex(message))).toMatchObject({ values: [], error: expect.stringMatching(error) });
  });

  test('a record that is too long for one is refused', async () => {
    await expect(write({ newline: 'rdw', fields: [{ width: 32_757 }] }, {})).rejects.toThrow(/can have 32756/);
  });
});

describe('variable groups', () => {
  test('a wrong count fails its record where the length is known, and otherwise the rest', () => {
    const bad = codedRecords[0].replace(' f1 ', ' f7 ');
    const { values, faults } = read({ newline: 'rdw', fields: coded }, hex(`000e0000${bad}00120000${codedRecords[1]}`));
    expect([values, faults[0].error]).toEqual([[codedValues[1]], 'record 1: "n" is 7, and the group has 5 slots']);
    expect(read({ newline: 'none', fields: coded }, hex(bad)).error).toMatch(/"n" is 7.* length is not known/);
  });

  test.each(['f0', 'f2'])('the count %s does not go with the length', (count) => {
    const message = hex(`000e0000${codedRecords[0].replace(' f1 ', count)}`);
    expect(read({ newline: 'rdw', fields: coded }, message).faults[0].error).toMatch(/it has 10 bytes/);
  });

  test('a list is written as long as it is, and must agree with its count', async () => {
    const fields = forWriting(coded);
    const uncounted = fields.map(({ count: _count, ...field }) => field);
    for (const layout of [fields, uncounted]) {
      expect(await write({ newline: 'nl', fields: layout }, codedValues[1])).toEqual(hex(`${codedRecords[1]}15`));
    }
    await expect(write({ fields }, { ...codedValues[1], n: 2 })).rejects.toThrow('has 3 entries, and "n" is 2');
  });

  test.each(['none', 'nl', 'rdw'])(
    'with newline %s, records are shown by the fields that they have',
    async (newline) => {
      const { write: written } = both({ newline, fields: coded });
      const file = await write(written, ...codedValues);
      const settings = formatNamed('fixed').writeSettings.parse(written);
      const records = cutRecords(settings, file, { framed: true, sizeBytes: file.length });
      const tables = fieldTables(settings, records, { framed: true, whole: true });
      expect(tables.map(({ fields, records }) => [fields.at(-1).offset, ...records])).toEqual([
        [7, ['A001', '1', 'X1', '1.25']],
        [11, ['A002', '3', 'X1', 'X2', 'X3', '-9.9']],
      ]);
      const { place, show } = fixedFieldAt(settings, file, file.indexOf(0x99));
      expect([place, show(file)]).toEqual(['record 2, field amount', '-9.9 (hex 00990D)']);
    },
  );
});

test('a binary number is not taken for a byte order mark', () => {
  const fields = [{ name: 'n', type: 'binary', digits: 4 }];
  expect(read({ newline: 'none', fields }, hex('fffe0001')).values).toEqual([{ n: -2 }, { n: 1 }]);
});

test('NL ends the records of EBCDIC text only', async () => {
  const settings = { newline: 'nl', fields: [{ value: '$', width: 1 }] };
  expect(await write(settings, 'A', 'B')).toEqual(codePage('ibm037').encode('A\u0085B\u0085'));
  await expect(write({ ...settings, encoding: 'utf-8' }, 'A')).rejects.toThrow(/line end of EBCDIC/);
});
