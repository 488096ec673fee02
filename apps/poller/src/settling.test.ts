import { Settling } from './settling';

const DAY_MS = 86_400_000;
const file = (path, modifiedMs) => ({ path, modifiedMs, sizeBytes: 1, version: `1@${modifiedMs}` });
const lookAt = (settling, atMs, ...files) => settling.observe(files, atMs, atMs);

test('files settle once they have stayed unchanged, and come oldest first, then by name', () => {
  const settling = new Settling(100);
  const files = [file('c', 2), file('b', 2), file('z', 1)];
  expect(lookAt(settling, 0, ...files, file('growing', 0))).toMatchObject({ settled: [], waiting: 4, nextMs: 100 });
  expect(lookAt(settling, 100, ...files, file('growing', 1))).toMatchObject({
    settled: files.toReversed(),
    nextMs: 200,
  });
});

test('a kept file may be left out of listings, and is taken again only when it has changed', () => {
  const settling = new Settling(0);
  settling.taken(lookAt(settling, 0, file('a', 1)).settled, true);
  lookAt(settling, 1);
  expect(lookAt(settling, 2, file('a', 1))).toMatchObject({ settled: [], waiting: 0 });
  expect(settling.isKept('a')).toBe(true);
  expect(lookAt(settling, 3, file('a', 2)).settled).toEqual([file('a', 2)]);
  expect(settling.isKept('a')).toBe(false);
});

test('a kept file is forgotten a day after it was last listed', () => {
  const settling = new Settling(0);
  settling.taken(lookAt(settling, 0, file('a', 1), file('b', 1)).settled, true);
  expect(lookAt(settling, DAY_MS / 2, file('b', 1)).forgotten).toEqual([]);
  expect(lookAt(settling, DAY_MS).forgotten).toEqual(['a']);
  expect([settling.isKept('a'), settling.isKept('b')]).toEqual([false, true]);
});

test('a mailbox rests four times as long as its listing took, and taking its files counts toward that', () => {
  const settling = new Settling(0);
  settling.observe([file('a', 1)], 1000, 1500);
  expect([1500, 3000, 4000].map((nowMs) => settling.cooldownMs(nowMs))).toEqual([2000, 500, 0]);
});

test('no rest keeps the first file in a quiet mailbox from settling', () => {
  const settling = new Settling(2000);
  settling.observe([file('a', 1)], 0, 1000);
  expect(settling.cooldownMs(1000)).toBe(0);
  settling.observe([file('a', 1), file('b', 2)], 3000, 4000);
  expect(settling.cooldownMs(4000)).toBe(4000);
});
