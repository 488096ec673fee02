import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { formats } from '../registry';
import { chunksOf, readMessage } from '../testing/conformance';

const bytes = (text) => Buffer.from(text, 'latin1');
const base64 = (text) => Buffer.from(text, 'base64');
/** The local headers of a zip archive with these members. */
const zip = (...names) => bytes(names.map((name) => `PK\x03\x04${'\0'.repeat(26)}${name}a,b\n1,2\n`).join(''));
const settingsOf = (format) => (format === 'fixed' ? { format, fields: [{ name: 'a', width: 99 }] } : { format });

// The binary PGP messages and the archives in Base64 were made by gpg, bzip2, xz and zstd, from two lines of CSV.
const FILES = [
  ['an armoured PGP message', '\ufeff\r\n-----BEGIN PGP MESSAGE-----\r\n\r\nhF4DT6jv\r\n-----END PGP MESSAGE-----\r\n'],
  ['PGP armour', '-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\na,b\n1,2\n'],
  [
    'an encrypted PGP message',
    base64(
      'hF4DT6jv8EqDlXISAQdANwY4gsAXVqwpxlF1bl78EZwNSdU9aPazUSC+WHeeLzww2wxrL+2KiAo3Ep5mGDrDZlWs05os5pwnHiUXt6LCnpe8pRo1efjqq9vYNA0Kb7Nw0kgBQ//b+3NIZvB5OutOtvPFhge6EYdQNMbEWwtiaBBsjkGX6fe35fYpeh+to0dA+zc1id3sAZPnyqvRa621tqshkXm/0eNSCks=',
    ),
  ],
  [
    'an encrypted PGP message',
    base64(
      'jA0ECQMCHJ2dkHPImUD/0kIBph5tK2FtnC7B3kxuw8+cCnl/aNemt/eE+0QVrOy2tZTmjmmdXS/XF6ev5RHRBw7FAkG4zVtj6eaYdlSpJFYTe9U=',
    ),
  ],
  [
    'a signed PGP message',
    base64(
      'owGbwMvMwCF22qBzRneJSyTjGuEk1gK95OKybEvF0kSdJC5DHSOujoksDGIcDJZiiixbJrsrMGmV9uV4S0fANLEygRRLy6SVlpQWpeqmpKYlluaUOKRWJOYW5KTqJefnMnBxCsBUd5UzMlxS1TNQdjrfGd3M1/zi00fptUwnpyzpEWk195gyK6MpfDrDX5km2aL3aZcb+HYvUD0l099pffSw7gT/5sJJy2bEnMs/xAoA',
    ),
  ],
  ['a zip archive', zip('prices.csv')],
  ['a zip archive', zip('prices.xlsx', '[Content_Types].xml')],
  ['an Excel workbook (xlsx)', zip('[Content_Types].xml', '_rels/.rels', 'xl/workbook.xml')],
  ['an Excel workbook (xlsx)', zip('docProps/app.xml')],
  ['a Word document', zip('[Content_Types].xml', 'word/document.xml')],
  ['an OpenDocument file', zip('mimetypeapplication/vnd.oasis.opendocument.spreadsheet')],
  ['an old Excel workbook (xls)', bytes('\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0')],
  ['a PDF document', '%PDF-1.7\n1 0 obj\n'],
  ['compressed with gzip', gzipSync('a,b\n1,2\n')],
  ['compressed with bzip2', base64('QlpoOTFBWSZTWb+HQH8AAANZAAAQAAQwADAAIAAwwAhpsogjJ4u5IpwoSF/DoD+A')],
  [
    'compressed with xz',
    base64('/Td6WFoAAATm1rRGAgAhARYAAAB0L+WjAQAHYSxiCjEsMgoAvpy9SbUSKv4AASAIuxnZux+2830BAAAAAARZWg=='),
  ],
  ['compressed with zstd', base64('KLUv/SQIQQAAYSxiCjEsMgo158rO')],
  ['a tar archive', `${'p.csv'.padEnd(257, '\0')}${'ustar'.padEnd(255, '\0')}a,b\n1,2\n`],
];

test.each(FILES)('%s is named by every format but raw, which passes it on (%#)', (name, file) => {
  for (const { name: format } of formats) {
    // Only its directory tells a workbook from another zip archive.
    if (format === 'xlsx' && /zip archive|xlsx/.test(name)) continue;
    for (const message of [file, chunksOf(file, 1), [Buffer.from(file), Buffer.alloc(9000, 'a,b\n')]]) {
      const { items, faults, error } = readMessage(settingsOf(format), message);
      if (format === 'raw') expect([items.length, error]).toEqual([1, undefined]);
      else expect([items, faults, error]).toEqual([[], [], expect.stringContaining(`it is ${name}`)]);
    }
  }
});

test.each([
  ['an HTML page', '<!DOCTYPE html>\n<html>\n<p>Not found</p>\n</html>\n'],
  ['an XML document', '<?xml version="1.0"?>\n<a>\n<b>1</b>\n</a>\n'],
])('%s is no table, but can be read as XML or lines', (name, file) => {
  expect(readMessage({ format: 'csv' }, file).error).toContain(`it is ${name}`);
  expect(['xml', 'lines'].map((format) => readMessage({ format }, file).items.length)).toEqual([1, 4]);
});

test('records with binary fields are not taken for another kind of file', () => {
  const settings = {
    format: 'fixed',
    encoding: 'ibm037',
    newline: 'none',
    fields: [{ name: 'a', type: 'binary', width: 1 }],
  };
  const start = fc.constantFrom(0x84, 0x85, 0x8c, 0x90, 0xa3, 0xc1, 0xc3, 0xc4, 0xc8, 0x1f, 0x30);
  const rest = fc.array(fc.oneof(fc.nat(6), fc.nat(255)), { minLength: 40, maxLength: 40 });
  const property = fc.property(start, rest, (first, others) => {
    expect(readMessage(settings, Buffer.from([first, ...others])).error).toBeUndefined();
  });
  fc.assert(property, { seed: 4880, numRuns: 1000 });
});
