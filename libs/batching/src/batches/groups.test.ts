import fc from 'fast-check';
import { callsOf, groupBatches } from './groups';

const rarely = (rare, usual) => fc.nat(40).map((n) => (n === 7 ? rare : usual));

function sealedBatches(keys, ordered) {
  const head = fc.record({
    destination: fc.constantFrom('to0', 'to1'),
    key: fc.nat(keys).map(String),
    layout: rarely('other', 'usual'),
    each: fc.constantFrom(true, undefined, undefined),
    count: fc.integer({ min: 1, max: 120 }),
    bytes: fc.nat(30_000).chain((bytes) => rarely(70_000, bytes)),
  });
  return fc
    .array(fc.record({ head, incomplete: rarely('an item is missing', undefined) }), { maxLength: 500, size: 'max' })
    .map((batches) => batches.map((batch, id) => ({ ...batch, ordered, head: { ...batch.head, id, pages: 0 } })));
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const sequenceOf = ({ ordered, head }) => (ordered ? head.key : head.id);

test('groups keep every batch, each key in order, their limits, and work for every free slot', () => {
  const anySealed = fc.tuple(fc.constantFrom(0, 3, 40, 600), fc.boolean()).chain((shape) => sealedBatches(...shape));
  const property = fc.property(anySealed, fc.integer({ min: -2, max: 18 }), (sealed, freeSlots) => {
    const groups = groupBatches(sealed, () => freeSlots);

    const inOrder = (batches) =>
      batches
        .map((batch) => [`${batch.head.destination} ${sequenceOf(batch)}`, batch.head.id])
        .sort(([a], [b]) => a.localeCompare(b));
    expect(inOrder(groups.flat())).toEqual(inOrder(sealed));
    const isSound = (group) =>
      group.length <= 100 &&
      sum(group.map(callsOf)) <= 1000 &&
      sum(group.map(({ head }) => head.bytes)) <= 2 ** 20 &&
      new Set(group.map(({ head }) => head.destination + head.layout)).size === 1 &&
      group.every(({ head, incomplete }) => !incomplete && head.bytes < 70_000);
    expect(groups.filter((group) => group.length > 1 && !isSound(group))).toEqual([]);

    for (const destination of ['to0', 'to1']) {
      const own = groups.filter(([{ head }]) => head.destination === destination);
      const seen = new Set();
      const startable = own.filter((group) => {
        const isFirst = group.every((batch) => !seen.has(sequenceOf(batch)));
        for (const batch of group) seen.add(sequenceOf(batch));
        return isFirst;
      });
      expect(startable.length).toBeGreaterThanOrEqual(Math.min(seen.size, freeSlots));
    }
  });
  fc.assert(property, { seed: 20270102 });
});

test('a thousand small batches of one key make ten groups', () => {
  const head = { destination: 'out', key: '', layout: 'usual', count: 10, bytes: 3000, pages: 0 };
  const groups = groupBatches(Array(1000).fill({ ordered: true, head }), () => 8);
  expect(groups.map(({ length }) => length)).toEqual(Array(10).fill(100));
});
