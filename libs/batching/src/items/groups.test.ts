import fc from 'fast-check';
import { CompletenessCheck } from '#formats';
import { entriesOf, FACTS, ndjson, rulesOf } from '../testing/bench';
import { ItemMaker } from './item-maker';
import { sentRecordsOf } from './sent-records';

const byOrder = (read = {}, route = {}, destination = {}) =>
  rulesOf(destination, { read: { format: 'csv', ...read }, group: 'order', ...route });
const valueOf = ({ prepared }) => JSON.parse(prepared.outputs[0].data);
const brief = (entries) =>
  entries.map((entry) => (entry.dead ? 'dead' : `${valueOf(entry).key}:${valueOf(entry).rows.map(({ n }) => n)}`));

/** As the splitter does for a dead letter that holds JSON. */
async function retried(rules, { dead, content }, edit = (text) => text) {
  const entries = [];
  const incoming = { place: 0, origin: dead.id, facts: FACTS, retried: dead.details };
  const maker = new ItemMaker(rules, incoming, 0, (entry) => entries.push(entry));
  await maker.take({ value: JSON.parse(edit(String(content))) }, dead.details.form === 'item');
  return entries;
}

test('fixed-width rows with one order become one item', async () => {
  const fields = [
    { name: 'order', width: 6 },
    { name: 'sku', width: 4 },
    { name: 'qty', width: 3 },
  ];
  const entries = await entriesOf(await byOrder({ format: 'fixed', fields }), [
    'PO1   A   005\nPO1   B   002\nPO2   C   007\n',
  ]);
  expect(entries.map(valueOf)).toEqual([
    {
      key: 'PO1',
      rows: [
        { order: 'PO1', sku: 'A', qty: '005' },
        { order: 'PO1', sku: 'B', qty: '002' },
      ],
    },
    { key: 'PO2', rows: [{ order: 'PO2', sku: 'C', qty: '007' }] },
  ]);
});

test.each(['order', '($key := order; $key)'])(
  'by %s, any chunks and any resumption give the same, and no group in part',
  async (group) => {
    const rules = await byOrder({ format: 'ndjson' }, { group });
    const anyRow = fc.record({ order: fc.nat(2), isBad: fc.nat(9).map((n) => n === 0) });
    const property = fc.asyncProperty(
      fc.array(anyRow, { maxLength: 30, size: 'max' }),
      fc.integer({ min: 5, max: 99 }),
      fc.nat(4),
      async (rows, size, skip) => {
        const text = rows.map(({ order, isBad }, n) => ndjson([{ order, n }]).replace('}', isBad ? '!' : '}')).join('');
        const wanted = [];
        rows.forEach(({ order }, n) =>
          rows[n - 1]?.order === order ? wanted.push(`${wanted.pop()},${n}`) : wanted.push(`${order}:${n}`),
        );
        const entries = await entriesOf(rules, [text]);
        const mended = [];
        for (const entry of entries)
          mended.push(...(entry.dead ? await retried(rules, entry, (json) => json.replaceAll('!', '}')) : [entry]));
        expect(brief(mended)).toEqual(wanted);
        const resumed = await entriesOf(rules, text.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? [''], { skip });
        expect(brief(resumed)).toEqual(brief(entries).slice(skip));
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 40 });
  },
);

test('an unreadable row holds the groups on both sides, until it is corrected', async () => {
  const header = { equals: 'H', columns: ['kind', 'site'] };
  const rules = await byOrder(
    { header },
    { index: { order: 'key' } },
    { map: { key: '$header.site & key', rows: 'rows' } },
  );
  const entries = await entriesOf(rules, ['H,N\norder,n\nA,1\nB,2\nC,3,x\nC,4\nD,5\n']);
  expect(brief(entries)).toEqual(['NA:1', 'dead', 'ND:5']);
  expect(entries[1].dead.details).toMatchObject({
    error: expect.stringMatching(/line 5 has 3 cells.*may belong to their group/),
    index: [
      ['order', 'B'],
      ['order', 'C'],
    ],
  });
  const [again] = await retried(rules, entries[1]);
  expect(again.content).toEqual(entries[1].content);
  expect(brief(await retried(rules, again, (json) => json.replace('C,3,x', 'C,3')))).toEqual(['NB:2', 'NC:3,4']);
});

test('a row in the wrong encoding is read by a retry once the setting is mended', async () => {
  const [letter] = await entriesOf(await byOrder(), [Buffer.from('order,n\nA,1\nA,é\n', 'latin1')]);
  expect(brief(await retried(await byOrder({ encoding: 'windows-1252' }), letter))).toEqual(['A:1,é']);
});

test('keys are typed, an invalid value fails its own group, and an invalid key those next to it', async () => {
  const rules = await byOrder({ types: { order: { type: 'integer' }, n: { type: 'integer' } } });
  const entries = await entriesOf(rules, ['order,n\n1,1\n01,2\n2,x\n2,4\n3,5\n4,6\nx,7\n5,8\n6,9\n']);
  expect(brief(entries)).toEqual(['1:1,2', 'dead', '3:5', 'dead', '6:9']);
  expect(brief(await retried(rules, entries[3], (json) => json.replace('x', '5')))).toEqual(['4:6', '5:7,8']);
});

test('split sees the group, and a group that fails later is kept as an item', async () => {
  const split = await byOrder({}, { split: 'rows.{ "key": $root.key, "rows": [$] }' });
  expect(brief(await entriesOf(split, ['order,n\nA,1\nA,2\n']))).toEqual(['A:1', 'A:2']);
  const [letter] = await entriesOf(await byOrder({}, {}, { map: { a: 'absent' } }), ['order,n\nA,1\nA,2\n']);
  expect(brief(await retried(await byOrder(), letter))).toEqual(['A:1,2']);
});

test('a group ends where another file starts, and one over the limit fails alone', async () => {
  const rules = await byOrder({ header: { equals: 'H' }, columns: ['order', 'n'], maxItemBytes: 150 });
  const entries = await entriesOf(rules, ['H,1\nA,1\nH,2\nA,2\nB,3\nB,4\nB,5\nB,6\nC,7\n']);
  expect(brief(entries)).toEqual(['A:1', 'A:2', 'dead', 'C:7']);
  expect(entries[2].dead.details.error).toMatch(/line 5: the group of "B" is larger than .*maxItemBytes/);
});

test.each([
  ['C,4\n', ['C:4']],
  ['B,4\nC,5\n', ['dead', 'C:5']],
])('a file that grows by %j repeats no group, and names one that went out in part', async (rest, wanted) => {
  const rules = await byOrder();
  const start = Buffer.from('order,n\nA,1\nB,2\nB,3\n');
  const content = { sizeBytes: start.length, read: () => [start] };
  expect(await new CompletenessCheck(rules.route.read, true).isEvident('a', content)).toBe(false);
  const sent = await sentRecordsOf({ chunks: [start] }, rules.openRecords, false);
  const entries = [];
  const maker = new ItemMaker(rules, { place: 0, origin: FACTS.id, facts: FACTS, sent }, 0, (entry) =>
    entries.push(entry),
  );
  await maker.read({ bytes: Buffer.from(start + rest), ends: 'message' });
  expect(brief(entries)).toEqual(wanted);
  if (entries[0].dead) expect(brief(await retried(rules, entries[0]))).toEqual(['B:2,3,4']);
});
