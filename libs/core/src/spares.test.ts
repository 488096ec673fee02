import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { inBlocks } from './blocks';
import { Spares, spares } from './spares';
import { KiB, MiB } from './units';

const newSpares = () => new Spares((sizeBytes) => Buffer.allocUnsafe(sizeBytes));

test('a buffer is lent again at its own size, and to one taker only', () => {
  const pool = newSpares();
  const buffer = pool.take(MiB);
  pool.giveBack(buffer);
  pool.giveBack(buffer);
  expect([pool.take(MiB - 1), pool.take(MiB), pool.take(MiB)].map((one) => one === buffer)).toEqual([
    false,
    true,
    false,
  ]);
});

test('a view, or a buffer of another owner, is never lent', () => {
  const pool = newSpares();
  const others = [pool.take(MiB).subarray(), Buffer.alloc(MiB)];
  for (const other of others) pool.giveBack(other);
  expect(others.includes(pool.take(MiB))).toBe(false);
});

test('only so much is kept, and nothing for long', () => {
  jest.useFakeTimers();
  try {
    const pool = newSpares();
    const takeMany = () => Array.from({ length: 50 }, () => pool.take(MiB));
    const first = takeMany();
    for (const buffer of first) pool.giveBack(buffer);
    const second = takeMany();
    expect(second.filter((buffer) => first.includes(buffer)).length).toBe(32);
    for (const buffer of second) pool.giveBack(buffer);
    jest.runAllTimers();
    expect(takeMany().some((buffer) => second.includes(buffer))).toBe(false);
  } finally {
    jest.useRealTimers();
  }
});

test('blocks that are still held keep their bytes while chunks and other blocks are used again', () => {
  const sizes = fc.constantFrom(16, 16 * KiB, 32 * KiB, 48 * KiB, 64 * KiB);
  return fc.assert(
    fc.asyncProperty(fc.array(sizes, { maxLength: 30 }), sizes, fc.nat(3), async (chunkSizes, sizeBytes, depth) => {
      fc.pre(sizeBytes > 16);
      const chunks = chunkSizes.map((size) => randomBytes(size));
      async function* content() {
        for (const chunk of chunks) yield spares.take(chunk.length).fill(chunk);
      }
      const [held, written] = [[], []];
      for await (const block of inBlocks(content(), sizeBytes)) {
        if (held.push(block) <= depth) continue;
        written.push(Buffer.from(held[0]));
        spares.giveBack(held.shift());
      }
      expect(Buffer.concat([...written, ...held]).equals(Buffer.concat(chunks))).toBe(true);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('blocks are full and hold the same bytes', () => {
  const chunk = fc.uint8Array().map((bytes) => Buffer.from(bytes));
  const property = fc.asyncProperty(fc.array(chunk), fc.integer({ min: 1, max: 20 }), async (chunks, size) => {
    const blocks = [];
    for await (const block of inBlocks(chunks, size)) blocks.push(block);
    expect(Buffer.concat(blocks)).toEqual(Buffer.concat(chunks));
    expect(blocks.slice(0, -1).filter((block) => block.length !== size)).toEqual([]);
  });
  return fc.assert(property, { seed: 1, numRuns: 300 });
});
