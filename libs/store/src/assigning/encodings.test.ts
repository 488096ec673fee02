import fc from 'fast-check';
import { headOf, slotOf } from '#batching';
import { encodeMembers, Members } from './members';
import { decodeOpenBatch, encodeOpenBatch } from './open-batches';

const SEED = { seed: 20270102 };
const NOW_MS = 1_800_000_000_000;
const rarely = (arbitrary, usual = undefined) =>
  fc.oneof({ arbitrary, weight: 1 }, { arbitrary: fc.constant(usual), weight: 6 });
const text = fc.string({ unit: 'binary', maxLength: 6 });
const range = fc.tuple(fc.constantFrom('one~1', 'other~2'), fc.nat(), fc.nat(), fc.nat(), fc.nat());
const openBatch = fc
  .record({
    id: fc.uuid(),
    key: text,
    envelope: rarely(text),
    params: rarely(text),
    count: fc.nat(),
    bytes: fc.nat(),
    records: fc.nat(),
    totals: rarely(fc.constant({ sum: '-0.10' }), {}),
    openedMs: fc.nat().map((ageMs) => NOW_MS - ageMs),
    ranges: fc.array(range, { maxLength: 3 }),
    pages: rarely(fc.nat(), 0),
    members: rarely(fc.constantFrom([], [['request', 1, 2, 3, null]])),
    ordered: fc.boolean(),
    message: rarely(text),
    whole: rarely(fc.constant(true), false),
    expect: rarely(fc.nat()),
    limit: rarely(fc.nat()),
    deadline: rarely(fc.record({ atMs: fc.nat().map((ms) => NOW_MS + ms), reason: fc.constantFrom('window', 'idle') })),
  })
  .map((batch) => ({ ...batch, destination: 'erp', layout: 'csv', slot: slotOf('erp', batch.key, batch.message) }));

test('any open batch is read as it was written, in either format of the store', () => {
  const property = fc.property(openBatch, (batch) => {
    expect(decodeOpenBatch(encodeOpenBatch(batch))).toEqual(batch);
    expect(decodeOpenBatch(JSON.stringify(batch))).toEqual(batch);
  });
  fc.assert(property, { ...SEED, numRuns: 500 });
});

test("any group's batches are read as they were written", () => {
  const small = { envelope: undefined, members: undefined, pages: 0 };
  const head = fc
    .tuple(openBatch, fc.constantFrom('none', 'count', 'flush'))
    .map(([batch, reason]) => headOf({ ...batch, ...small }, NOW_MS, reason));
  const property = fc.property(fc.array(head, { minLength: 1 }), (heads) => {
    const ids = heads.map(({ id }) => id).join(' ');
    const group = { ids, destination: 'erp', head: '{"layout":"csv"}', seq: 10, attempts: 2 };
    const members = new Members(
      encodeMembers(
        heads,
        heads.map((_, at) => 3 * at),
      ),
      group,
    );
    expect(heads.map((_, at) => members.headOf(at))).toEqual(heads);
    expect(heads.map((_, at) => members.recordOf(at, group))).toMatchObject(
      heads.map(({ count, bytes }, at) => ({ count, bytesLeft: bytes, seq: 10 + 3 * at, attempts: 2 })),
    );
  });
  fc.assert(property, SEED);
});
