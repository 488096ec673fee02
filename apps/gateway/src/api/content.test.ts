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
