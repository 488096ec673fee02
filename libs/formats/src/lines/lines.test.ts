import { conformance, readMessage, writeBatch } from '../testing/conformance';

const read = { format: 'lines' };
const wide = { ...read, encoding: 'utf-16le' };
const ebcdic = { ...read, encoding: 'ibm037' };

test.each(
  conformance([
    { name: 'utf-8', read, message: ' a \r\n\r\n😀\ufffd\nb\r', values: [' a ', '😀\ufffd', 'b'] },
    {
      name: 'UTF-16 with bytes that look like a line feed',
      read: wide,
      write: wide,
      message: Buffer.from('\ufeff\u0a05\u0100\u010a\r\nb', 'utf16le'),
      values: ['\u0a05\u0100\u010a', 'b'],
    },
    {
      name: 'EBCDIC',
      read: ebcdic,
      write: ebcdic,
      message: Buffer.from('c115c20d25c3', 'hex'),
      values: ['A', 'B', 'C'],
    },
  ]),
)('%s', (_title, check) => check());

test('the byte order mark of another encoding fails the message', () => {
  expect(readMessage(read, Buffer.from('\ufeffa\nb', 'utf16le')).error).toContain('set "encoding" to utf-16le');
  expect(readMessage({ ...read, encoding: 'latin1' }, '\ufeffé').error).toContain('set "encoding" to utf-8');
});

test('a value, or an object with one field, is a line', async () => {
  const items = [{ value: 5 }, { value: { line: 'a' } }];
  expect(String(await writeBatch({ ...read, newline: 'crlf' }, items))).toBe('5\r\na\r\n');
  await expect(writeBatch(read, [{ value: { line: 'a\nb' } }])).rejects.toThrow('line holds a line break');
  await expect(writeBatch(read, [{ value: { a: 1, b: 2 } }])).rejects.toThrow('the item is an object');
});
