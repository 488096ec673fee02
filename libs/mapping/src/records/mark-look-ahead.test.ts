import { formatNamed } from '#formats';
import { openRecords } from './record-reader';

const read = { ...formatNamed('csv').readSettings.parse({ format: 'csv' }), types: { n: { type: 'decimal' } } };

function countItems(text) {
  let count = 0;
  openRecords({ read })({ item: () => count++ }).read({ bytes: Buffer.from(text), ends: 'message' });
  return count;
}

describe.each([
  ['items', 10_010, 'a'],
  ['bytes', 60, 'a'.repeat(100_000)],
])('past the most %s that are held after 1.234', (_limit, count, note) => {
  const start = `n;note\n1.234;a\n${`5;${note}\n`.repeat(count)}`;

  test('a decimal comma fails the message and names the setting', () => {
    expect(() => countItems(`${start}0,80;a\n`)).toThrow(
      new RegExp(`^line ${count + 3}: "0,80" has a decimal comma, but "1.234".*Set decimal`),
    );
  });

  test('other commas change nothing', () => {
    expect(countItems(`${start}1,234.50;0,80\n`)).toBe(count + 2);
  });
});
