import { ExactNumber } from '#core';
import { chunksOf, conformance, readMessage, writeBatch } from '../testing/conformance';
import { encodingNamed } from '../text/encoding';

const read = { format: 'ndjson' };
const text = '{"a":"é"}\r\n\n  \n[9007199254740993]\r"x"';
const values = [{ a: 'é' }, [new ExactNumber('9007199254740993')], 'x'];

test.each(
  conformance([
    { name: 'utf-8', read, message: `\ufeff${text}`, values },
    ...['utf-16le', 'utf-16be', 'ibm037', 'windows-1252'].map((encoding) => {
      const settings = { ...read, encoding };
      return { name: encoding, read: settings, write: settings, message: encodingNamed(encoding).encode(text), values };
    }),
  ]),
)('%s', (_title, check) => check());

test.each([1, 5, 1000])('a bad line fails alone, in chunks of %i', (size) => {
  const message = Buffer.from(`1\n{oops\n"\xff"\n"${'x'.repeat(100)}"\n5`, 'latin1');
  const { values, faults } = readMessage({ ...read, maxItemBytes: 50 }, chunksOf(message, size));
  expect(values).toEqual([1, 5]);
  expect(faults.map(({ error, content }) => [error, content.toString('latin1')])).toEqual([
    [expect.stringMatching(/^line 2 is not valid JSON/), '{oops'],
    [expect.stringMatching(/^line 3 has bytes that are not valid utf-8; set "encoding"/), '"\xff"'],
    [expect.stringMatching(/^line 4 is larger than 50 bytes; raise "maxItemBytes"/), ''],
  ]);
});

test('a line is written as it was read', async () => {
  const { items } = readMessage(read, '{"b": 1.50, "1": 2}\r\n');
  expect(String(await writeBatch(read, items))).toBe('{"b": 1.50, "1": 2}\n');
});

test('a character that the encoding lacks is refused with its field', async () => {
  const written = writeBatch({ ...read, encoding: 'latin1' }, [{ value: { lines: [{ price: '5 €' }] } }]);
  await expect(written).rejects.toThrow('lines[0].price: the encoding iso-8859-1 has no character "€" (U+20AC)');
});
