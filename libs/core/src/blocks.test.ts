import fc from 'fast-check';
import { inBlocks } from './blocks';

test('blocks have the size asked for, and keep their bytes after later ones are made', () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.uint8Array()), fc.integer({ min: 1, max: 20 }), async (arrays, sizeBytes) => {
      const chunks = arrays.map((array) => Buffer.from(array));
      const blocks = [];
      for await (const block of inBlocks(chunks, sizeBytes)) blocks.push(block);
      expect(Buffer.concat(blocks)).toEqual(Buffer.concat(chunks));
      expect(blocks.filter(({ length }, at) => length !== sizeBytes && at < blocks.length - 1)).toEqual([]);
      expect(blocks).toHaveLength(Math.ceil(Buffer.concat(chunks).length / sizeBytes));
    }),
    { seed: 1 },
  ));
