import { gzipSync } from 'node:zlib';
import { CutEnds, formatNamed } from '..';

const contentOf = (content) => {
  const bytes = Buffer.from(content);
  return { sizeBytes: bytes.length, read: (offset, size) => [bytes.subarray(offset, offset + size)] };
};

const CSV = { format: 'csv', header: false, columns: ['id', 'amount'] };
const [LINES, RAW] = [{ format: 'lines' }, { format: 'raw' }];
const FIXED = { format: 'fixed', fields: [{ name: 'amount', width: 4 }] };
const GZIP = gzipSync('id,amount\n1,100\n');

test.each([
  [CSV, '1,100\n2,25', '00\n3,300\n', 'certain'],
  [CSV, '1,100\n2,25', '00', 'certain'],
  [CSV, '1,100\n2', '0,200\n', 'certain'],
  [CSV, '1,100\n2,25', '3,300\n', undefined],
  [CSV, '1,100\n', '00\n', undefined],
  [LINES, 'one\ntw', 'o\nthree\n', 'likely'],
  [LINES, 'one\ntwo', 'three\nfour', undefined],
  [LINES, 'one\ntwo', '\nthree\n', undefined],
  [LINES, 'one\ntwo', 'one\ntwo\n', undefined],
  [LINES, 'one\n', 'two\n', undefined],
  [FIXED, '1000\n25', '00\n3000\n', 'likely'],
  [RAW, 'id,amount\n2,25', '00\n', 'likely'],
  [RAW, 'one\n', 'two\n', undefined],
  [RAW, '\0\n\x01', '\x02\n', undefined],
  [RAW, GZIP.subarray(0, 20), GZIP.subarray(20), 'likely'],
  [RAW, GZIP.subarray(0, 20), GZIP, undefined],
  [RAW, GZIP, 'text\n', undefined],
])('the rest of a cut file is told from a new one: case %#', async (read, earlier, later, expected) => {
  const ends = CutEnds.of(formatNamed(read.format).readSettings.parse(read));
  expect(await ends.follow(await ends.leadOf(contentOf(earlier)), contentOf(later))).toBe(expected);
});
