import fc from 'fast-check';
import { GatheredReads } from './gathered-reads';

const content = Buffer.from(Array.from({ length: 100_000 }, (_, at) => (at * 31 + (at >> 8)) % 251));

test('every read gets its own bytes, however they overlap', async () => {
  const wish = fc.tuple(fc.constantFrom('a', 'b'), fc.nat(90_000), fc.integer({ min: 1, max: 9000 }));
  const bytesOf = (blob, offset, bytes) => content.subarray(offset + +(blob === 'b')).subarray(0, bytes);
  await fc.assert(
    fc.asyncProperty(fc.array(wish, { maxLength: 12 }), async (wishes) => {
      const reads = new GatheredReads(async (...range) => bytesOf(...range));
      const pieces = await Promise.all(wishes.map((range) => reads.read(...range)));
      expect(pieces.map((piece, at) => piece.equals(bytesOf(...wishes[at])))).not.toContain(false);
    }),
    { seed: 1 },
  );
});

test('neighbours share a fetch, and its failure', async () => {
  const fetched = [];
  const reads = new GatheredReads(async (...range) => {
    fetched.push(range);
    if (range[1] === 0) throw new Error('gone');
    return Buffer.alloc(range[2]);
  });
  const results = await Promise.allSettled([
    reads.read('a', 10, 5),
    reads.read('a', 90_000, 5),
    reads.read('a', 0, 10),
  ]);
  expect(fetched).toEqual([
    ['a', 0, 15],
    ['a', 90_000, 5],
  ]);
  expect(results.map(({ status }) => status)).toEqual(['rejected', 'fulfilled', 'rejected']);
});
