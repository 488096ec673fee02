import fc from 'fast-check';
import { addDecimals, decimalValue, fromDigits, toDecimal } from './decimal';
import { ExactNumber } from './value';

const seeded = { seed: 1, numRuns: 1000 };

test.each([
  ['  0012.500- ', '-12.5'],
  ['+7', '7'],
  ['-0.000', '0'],
  ['.5', '0.5'],
  ['100.', '100'],
  ['1200e-3', '1.2'],
  ['0.001', '0.001'],
  [-0, '0'],
  [1e21, '1000000000000000000000'],
  [1.5e-7, '0.00000015'],
  [new ExactNumber('12345678901234567890.10'), '12345678901234567890.1'],
])('%p is %s', (value, text) => {
  expect(toDecimal(value)).toBe(text);
});

test('what is no number, or is past the bound, has no decimal', () => {
  const values = [
    '',
    ' ',
    '.',
    '-',
    '-1-',
    '1,5',
    '1 2',
    '0x10',
    '1e9999',
    '9'.repeat(1001),
    NaN,
    Infinity,
    null,
    true,
    [1],
  ];
  expect(values.filter((value) => toDecimal(value) !== undefined)).toEqual([]);
});

test('every double comes back as itself', () => {
  const finite = fc.double({ noNaN: true, noDefaultInfinity: true });
  fc.assert(
    fc.property(finite, (number) => decimalValue(toDecimal(number)) === number),
    seeded,
  );
});

test('what a double would round stays exact', () => {
  expect(decimalValue('9007199254740993')).toEqual(new ExactNumber('9007199254740993'));
});

test('sums agree with whole-number arithmetic', () => {
  const text = (units, scale) => toDecimal(`${units}e-${scale}`);
  fc.assert(
    fc.property(fc.bigInt(), fc.bigInt(), fc.nat(20), fc.nat(20), (a, b, scale, more) => {
      expect(addDecimals(text(a, scale), text(b, scale + more))).toBe(text(a * 10n ** BigInt(more) + b, scale + more));
    }),
    seeded,
  );
  expect(addDecimals('0.1', '0.2')).toBe('0.3');
  expect(addDecimals('-0.25', '0.25')).toBe('0');
  expect(fromDigits(true, '00050', 3)).toBe('-0.05');
});
