import fc from 'fast-check';
import { ItemError, toDecimal } from '#core';
import { charsetOf, widthOf } from './layout';
import { numberCodec } from './numbers';

const seeded = { seed: 400, numRuns: 1000 };
const charsets = fc.constantFrom(charsetOf('ibm037'), charsetOf('utf-8'));
const kinds = fc.constantFrom(
  { type: 'zoned' },
  { type: 'zoned', sign: 'leading' },
  { type: 'zoned', sign: 'trailing' },
  { type: 'packed' },
  { type: 'binary' },
);
const fields = fc
  .tuple(kinds, fc.integer({ min: 1, max: 31 }), fc.nat(12))
  .map(([kind, digits, scale]) => ({ ...kind, scale, digits: kind.type === 'binary' ? Math.min(digits, 18) : digits }));

test('a number that fits comes back exactly, within its own bytes, and no other is written', () => {
  const units = fc.tuple(fc.bigInt(), fc.nat(32)).map(([big, digits]) => big % 10n ** BigInt(digits));
  fc.assert(
    fc.property(fields, charsets, units, (field, charset, whole) => {
      const codec = numberCodec(field, charset);
      const decimal = toDecimal(`${whole}e-${field.scale}`);
      const bytes = Buffer.alloc(widthOf(field) + 2, 0xaa);
      if ((whole < 0n ? -whole : whole) >= 10n ** BigInt(field.digits)) {
        expect(() => codec.write(decimal, bytes, 1)).toThrow(ItemError);
        return;
      }
      codec.write(decimal, bytes, 1);
      expect([bytes[0], codec.read(bytes, 1), bytes.at(-1)]).toEqual([0xaa, decimal, 0xaa]);
    }),
    seeded,
  );
});

test('any bytes give a decimal, null or an ItemError', () => {
  fc.assert(
    fc.property(fields, charsets, fc.uint8Array({ minLength: 32, maxLength: 32 }), (field, charset, bytes) => {
      try {
        const decimal = numberCodec(field, charset).read(Buffer.from(bytes), 0);
        return decimal === null || toDecimal(decimal) === decimal;
      } catch (error) {
        return error instanceof ItemError;
      }
    }),
    seeded,
  );
});

test.each([
  ['zoned', 'ibm037', 'f1f2c3', '123'],
  ['zoned', 'ibm037', '40f2d3', '-23'],
  ['zoned', 'utf-8', '313243', '123'],
  ['zoned', 'utf-8', '31324c', '-123'],
  ['zoned', 'utf-8', '313273', '-123'],
  ['packed', 'ibm037', '123c', '123'],
  ['packed', 'ibm037', '000d', '0'],
  ['packed', 'ibm037', '4040', null],
  ['binary', 'ibm037', '4040', '16448'],
])('%s in %s reads %s as %s', (type, encoding, hex, decimal) => {
  expect(numberCodec({ type, digits: 3 }, charsetOf(encoding)).read(Buffer.from(hex, 'hex'), 0)).toBe(decimal);
});
