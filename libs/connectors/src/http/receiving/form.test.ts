import fc from 'fast-check';
import { readForm } from './form';

const headers = { 'content-type': 'multipart/form-data; boundary=b' };
const file = (name, more = '') => `Content-Disposition: form-data; name="f"; filename="${name}"${more}`;
const field = (name, more = '') => `Content-Disposition: form-data; name="${name}"${more}`;

/** Each part is `[headers, content]`, with a character for each byte. */
function bodyOf(...parts) {
  const text = parts.map(([head, content]) => `--b\r\n${head}\r\n\r\n${content}\r\n`).join('');
  return Buffer.from(`${text}--b--\r\n`, 'latin1');
}

async function filesOf(body, given = headers) {
  return (await readForm(body, given)).map(({ name, body }) => [name, body.toString('latin1')]);
}

const piece = fc.constantFrom('\r', '\n', '\r\n', '-', '--', 'b', '--b', '--b--', '\0', '\xff', 'x'.repeat(20_000));
const content = fc
  .array(piece)
  .map((pieces) => pieces.join(''))
  .filter((text) => !`\r\n${text}`.includes('\r\n--b'));
const contents = fc.array(content, { minLength: 1 });

test('each file comes back with its bytes, whatever of the boundary they hold', async () => {
  const property = fc.asyncProperty(contents, async (texts) => {
    const body = bodyOf(...texts.map((text, at) => [file(at), text]));
    expect(await filesOf(body)).toEqual(texts.map((text, at) => [String(at), text]));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a damaged form is refused or read, and one that is cut short is always refused', async () => {
  const whole = bodyOf([field('a'), '1'], [file('a'), 'one'], [file('b'), ''], [field('b'), ''], [file('c'), 'two']);
  const outcome = (body) =>
    readForm(body, headers).then(
      () => 202,
      (error) => error.status ?? error,
    );
  for (let end = 0; end < whole.length - 2; end++) expect(await outcome(whole.subarray(0, end))).toBe(400);
  const property = fc.asyncProperty(fc.nat(whole.length), fc.nat(70), fc.array(piece), async (at, gone, pieces) => {
    const body = Buffer.concat([whole.subarray(0, at), Buffer.from(pieces.join('')), whole.subarray(at + gone)]);
    expect([202, 400, 413]).toContain(await outcome(body));
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each([
  ['a name with folders', file('../../etc/a.csv'), 'a.csv'],
  ['a Windows path', file('C:\\in\\a.csv'), 'a.csv'],
  ['a name that is only a way up', file('..'), undefined],
  ['a quoted quote', file('a\\"b.csv'), 'a"b.csv'],
  ['control characters and bytes that are not UTF-8', file('a\0\x1b\xfc.csv'), 'a___.csv'],
  ["the names of .NET's client", "content-disposition: form-data; name=f; filename=x; filename*=utf-8''%C3%BC", 'ü'],
  ['bytes without a name', field('f', '\r\nContent-Type: application/octet-stream'), undefined],
])('reads %s', async (_, head, name) => {
  expect(await filesOf(bodyOf([head, 'one']))).toEqual([[name, 'one']]);
});

test('reads base64 and a quoted boundary, and passes over a preamble, an epilogue and an empty file input', async () => {
  const body = bodyOf([file(''), ''], [file('a', '\r\nContent-Transfer-Encoding: BASE64'), 'b25l\r\n/w==']);
  const quoted = { 'content-type': 'Multipart/Form-Data; charset=utf-8; boundary="b"' };
  expect(await filesOf(Buffer.from(`hello\r\n${body}bye`), quoted)).toEqual([['a', 'one\xff']]);
});

test('each file has its own type, and all the fields', async () => {
  const latin = [field('Town', '\r\nContent-Type: text/plain; charset=ISO-8859-1'), 'K\xf6ln'];
  const body = bodyOf(
    [field('tag'), '1'],
    [file('a', '\r\nContent-Type: text/csv'), 'one'],
    [field('tag'), '2'],
    latin,
  );
  const [message] = await readForm(body, { ...headers, 'x-partner': 'acme' });
  expect(message.headers).toEqual({
    'content-type': 'text/csv',
    'content-length': '3',
    'x-partner': 'acme',
    'form-tag': ['1', '2'],
    'form-town': 'Köln',
  });
});

const good = [file('a'), 'one'];
const encodedAs = (encoding) => [file('b', `\r\nContent-Transfer-Encoding: ${encoding}`), 'a=b!'];

test.each([
  ['no parts', bodyOf(), 400, 'holds no file'],
  ['only fields', bodyOf([field('a'), '1']), 400, 'holds no file'],
  ['a part without a disposition', bodyOf(good, ['Content-Type: text/csv', 'two']), 400, 'Content-Disposition'],
  ['bare line feeds', Buffer.from(String(bodyOf(good)).replaceAll('\r', '')), 400, 'CR LF'],
  ['a line that starts with the boundary', bodyOf([file('a'), 'one\r\n--bus']), 400, 'not followed by CR LF'],
  ['another boundary', Buffer.from('--c\r\n'), 400, 'starts no line'],
  ['nested parts', bodyOf(good, [field('n', '\r\nContent-Type: multipart/mixed; boundary=c'), '']), 415, '"n" holds'],
  ['broken base64', bodyOf(good, encodedAs('base64')), 400, 'not the base64'],
  ['quoted-printable', bodyOf(good, encodedAs('quoted-printable')), 415, 'quoted-printable'],
  ['a field that is not text', bodyOf(good, [field('n'), '\xff']), 400, '"n" is not UTF-8'],
  ['a large field', bodyOf(good, [field('n'), 'x'.repeat(70_000)]), 413, 'text fields are over 64'],
  ['a long name', bodyOf([file('x'.repeat(1001)), '']), 400, 'longer than 1000'],
  ['too many parts', bodyOf(...Array(1001).fill(good)), 413, 'more than 1000 parts'],
])('refuses a form with %s', async (_, body, status, text) => {
  await expect(readForm(body, headers)).rejects.toMatchObject({ status, message: expect.stringContaining(text) });
});

test('takes 1000 parts, and names a missing boundary', async () => {
  expect(await filesOf(bodyOf(...Array(1000).fill(good)))).toHaveLength(1000);
  await expect(readForm(bodyOf(good), { 'content-type': 'multipart/form-data' })).rejects.toThrow('names no boundary');
});
