import fc from 'fast-check';
import { RecentPayloads } from './recent-payloads';

const contentOf = (place, size) => Buffer.from(Array.from({ length: size }, (_, at) => place * 31 + at));

test('gives the right bytes or nothing, and always has the latest half of its room', () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 25 }), { maxLength: 60, size: 'max' }), (sizes) => {
      const recent = new RecentPayloads(100);
      sizes.forEach((size, latest) => {
        recent.add(`b${latest}`, contentOf(latest, size));
        for (let place = latest, behind = 0; place >= 0; place--) {
          behind += sizes[place];
          const read = recent.read(`b${place}`, 0, sizes[place]);
          if (read || behind <= 50) expect(read?.toString('hex')).toBe(contentOf(place, sizes[place]).toString('hex'));
        }
      });
    }),
    { seed: 14, numRuns: 40 },
  );
});

test('gives a part, as a copy, and nothing past the end or of a large payload', () => {
  const recent = new RecentPayloads(100);
  recent.add('small', Buffer.from('abcdef'));
  recent.add('large', Buffer.alloc(26));
  recent.read('small', 2, 3).fill(0);
  expect(String(recent.read('small', 2, 3))).toBe('cde');
  expect([recent.read('small', 2, 5), recent.read('large', 0, 1)]).toEqual([undefined, undefined]);
});
