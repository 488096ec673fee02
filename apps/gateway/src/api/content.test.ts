import { preview } from './content';

const text = { value: 'name', width: 2 };
const packed = { value: 'amount', type: 'packed', digits: 3 };

function shown(settings, hex) {
  const bytes = Buffer.from(hex.replaceAll(' ', ''), 'hex');
  const kept = { settings: { format: 'fixed', ...settings }, sizeBytes: bytes.length, framed: true };
  return preview('id', { ...kept, chunks: () => [bytes] });
}

test.each([
  ['ibm037', 'none', 'c1c2 254c  c3c4 154c  c5c6 0d4c'],
  ['ibm037', 'lf', 'c1c2 254c 25  c3c4 154c 25  c5c6 0d4c 25'],
  ['utf-8', 'crlf', '4142 0a3c 0d0a  4344 0d3c 0d0a  4546 0a3c'],
])('a packed byte that looks like a line end stays in its record: %s, %s', async (encoding, newline, hex) => {
  expect(await shown({ encoding, newline, fields: [text, packed] }, hex)).toMatchObject({
    text: 'AB·<\nCD·<\nEF·<',
    binary: true,
  });
});

test('a short line and the trailer are lines of their own', async () => {
  const settings = { encoding: 'utf-8', newline: 'lf', fields: [text, packed], trailer: [packed] };
  expect((await shown(settings, '41 0a  4344 0a3c 0a  0a3c 0a')).text).toBe('A\nCD·<\n·<');
});

test('records of text alone are shown as they are, so that they can be edited', async () => {
  expect(await shown({ encoding: 'utf-8', newline: 'crlf', fields: [text] }, '4142 0d0a 43 0d0a')).toMatchObject({
    text: 'AB\r\nC\r\n',
    binary: false,
  });
});

describe('by fields', () => {
  const base = { encoding: 'utf-8', newline: 'lf' };
  const tables = async (settings, hex) =>
    (await shown({ ...base, ...settings }, hex)).tables.map(({ kind, first, fields, records }) => [
      `${kind} ${first}: ${fields.map(({ name }) => name).join(' ')}`,
      ...records,
    ]);

  test('packed, zoned and binary numbers are decoded, under the header and above the trailer', async () => {
    const fields = [
      text,
      { ...packed, scale: 1 },
      { width: 1 },
      { value: 'stock', type: 'binary', digits: 4 },
      { value: 'n', type: 'zoned', digits: 2 },
    ];
    const frame = { header: [{ value: '"H"', width: 1 }], trailer: [{ ...packed, value: '$batch.count' }] };
    const hex = 'c8  c1c2 254d 40 fffe f1d2  c340 015c 40 0025 f0f7  002c';
    expect(await tables({ encoding: 'ibm037', newline: 'none', fields, ...frame }, hex)).toEqual([
      ['header 1: "H"', ['H']],
      ['record 2: name amount stock n', ['AB', '-25.4', '-2', '-12'], ['C', '1.5', '37', '7']],
      ['trailer 4: $batch.count', ['2']],
    ]);
  });

  test('each kind of record has its own fields, and a group those of each slot', async () => {
    const records = [
      { fields: [{ name: 'kind', equals: 'A', width: 1 }] },
      {
        each: 'lines',
        fields: [
          { equals: 'B', width: 1 },
          { name: 'sums', repeat: 2, fields: [{ name: 'n', type: 'packed', digits: 3 }] },
        ],
      },
    ];
    expect(await tables({ records }, '41 0a  42 001c 020d 0a  5a5a 0a')).toEqual([
      ['record 1: kind', ['A']],
      ['lines 2: "B" sums[0].n sums[1].n', ['B', '1', '-20']],
      ['unknown 3: rest', [{ hex: '5A5A' }]],
    ]);
  });

  test('bytes that are no number, are missing or are left over are shown as they are', async () => {
    expect(await tables({ fields: [text, packed] }, '4142 ffff 0a  43 0a  4445 001c 58 0a')).toEqual([
      ['record 1: name amount', ['AB', { hex: 'FFFF' }], ['C', { hex: '' }]],
      ['record 3: name amount rest', ['DE', '1', { hex: '58' }]],
    ]);
  });

  test('only the first 200 records are given', async () => {
    const [[, ...records]] = await tables({ fields: [text] }, `efbbbf${'41420a'.repeat(100_000)}`);
    expect(records).toEqual(Array(200).fill(['AB']));
  });
});
