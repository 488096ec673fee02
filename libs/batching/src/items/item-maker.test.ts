import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { entriesOf, FACTS, ndjson, rulesOf } from '../testing/bench';
import { ItemMaker } from './item-maker';
import { fingerprintOf } from './neighbours';

const folder = mkdtempSync(join(tmpdir(), 'item-maker-'));
const modulePath = join(folder, 'map.mjs');
writeFileSync(
  modulePath,
  'export default ({ v }, { item }) => { if (!v) throw new Error("no v"); return { v, n: item.index }; };',
);
afterAll(() => rmSync(folder, { recursive: true }));

const shown = ({ n, prepared, dead }) => [
  n + 1,
  dead ? `dead ${dead.id.split('.')[1]}` : prepared.dropped ? 'dropped' : String(prepared.outputs[0].data),
];

test.each([
  ['compiled', { v: 'v', n: '$item.index' }],
  ['interpreted', { v: '$map(v, function($x) { $x })', n: '$item.index' }],
  ['a module', modulePath],
])('entries keep their order and numbers through any chunks and any skip, where the map is %s', async (_, map) => {
  const rules = await rulesOf({ map }, { split: 'parts', drop: 'v = 1' });
  const anyLine = fc.option(fc.array(fc.nat(4), { minLength: 1, maxLength: 200, size: 'max' }));
  const property = fc.asyncProperty(
    fc.array(anyLine, { maxLength: 6 }),
    fc.integer({ min: 1, max: 3000 }),
    fc.nat(20),
    async (lines, size, skip) => {
      const text = lines
        .map((values) => (values ? ndjson([{ parts: values.map((v) => (v ? { v } : {})) }]) : '{broken\n'))
        .join('');
      const chunks = Array.from({ length: text.length / size + 1 }, (_, at) => text.slice(at * size, (at + 1) * size));
      const wanted = lines
        .flatMap((values) => values ?? 0)
        .map((v, at) => [at + 1, v === 0 ? `dead ${at + 1}` : v === 1 ? 'dropped' : ndjson([{ v, n: at + 1 }])]);
      expect((await entriesOf(rules, chunks, { skip })).map(shown)).toEqual(wanted.slice(skip));
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 15 });
});

test('a module has many items on their way, but no more than 256', async () => {
  const rules = await rulesOf({ map: modulePath });
  let [emitted, most] = [0, 0];
  const maker = new ItemMaker(
    rules,
    { place: 0, origin: FACTS.id, facts: FACTS },
    0,
    () => (most = Math.max(most, maker.n - emitted++)),
  );
  await maker.read({ bytes: Buffer.from('{"v":2}\n'.repeat(1000)), ends: 'message' });
  expect([emitted, most]).toEqual([1000, 256]);
});

test('items that are prepared together do not use up the time limit of one another', async () => {
  const when = '$count([1..20].($filter([1..3], function($n) { $n > 2 }))) > 0';
  const rules = await rulesOf({ when, map: modulePath });
  // JSONata looks at the clock at every step, so this makes one evaluation cost a small part of its limit.
  let nowMs = Date.now();
  const clock = jest.spyOn(Date, 'now').mockImplementation(() => (nowMs += 0.2));
  const entries = await entriesOf(rules, ['{"v":2}\n'.repeat(60)]).finally(() => clock.mockRestore());
  expect(entries.map(({ dead }) => dead?.details.error)).toEqual(Array(60).fill(undefined));
});

test('the letter of an unreadable record knows the nearest readable ones, and whether any other was unreadable', async () => {
  const rules = await rulesOf({});
  const property = fc.asyncProperty(fc.array(fc.boolean(), { maxLength: 8 }), async (readable) => {
    const lines = readable.map((good, n) => (good ? `{"n":${n}}\n` : '{oops\n'));
    const letters = (await entriesOf(rules, [...lines, ''])).flatMap(({ dead }) => dead?.details.neighbours ?? []);
    const wanted = readable.flatMap((good, at) => {
      const nearest = [readable.lastIndexOf(true, at), readable.indexOf(true, at)].filter((n) => n >= 0);
      const complete = (readable[at - 1] !== false && readable[at + 1] !== false) || undefined;
      return good ? [] : { fingerprints: nearest.map((n) => fingerprintOf({ value: { n } })), complete };
    });
    expect(letters).toEqual(wanted);
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

test('a retry that yields nothing fails, unless split leaves nothing of an item that nobody corrected', async () => {
  const rules = await rulesOf({}, { split: 'parts' });
  const retry = (text, retried) => entriesOf(rules, [text], { origin: `${FACTS.id}.2`, retried });
  expect((await retry('{"parts":[]}', {})).map(shown)).toEqual([[1, 'dropped']]);
  await expect(retry('{"parts":[]}', { original: {} })).rejects.toThrow('yields no item');
  await expect(retry('\n', {})).rejects.toThrow('yields no item');
});

test('an item that dies again for the same reason keeps its line in the message', async () => {
  const rules = await rulesOf({}, { read: { format: 'csv', types: { qty: { type: 'integer' } } } });
  const letters = (await entriesOf(rules, ['order,qty\nA,1\nB,2\nC,3,4\nD,many\n'])).flatMap(({ dead }) => dead ?? []);
  const again = async ({ id, details }, row, more?) => {
    const [entry] = await entriesOf(rules, [`order,qty\n${row}\n`], { origin: id, retried: { ...details, ...more } });
    return entry.dead.details.error;
  };
  expect(await again(letters[0], 'C,3,4')).toMatch(/line 4 has 3 cells/);
  expect(await again(letters[1], 'D,many')).toMatch(/line 5: .*"many"/);
  expect(await again(letters[1], 'D,few')).toMatch(/"few"/);
  expect(await again(letters[0], 'C,3,4', { original: {} })).toMatch(/line 2 has 3 cells/);
});

test('an element that split selects keeps its name and namespaces', async () => {
  const rules = await rulesOf(
    { write: { format: 'xml' } },
    { read: { format: 'xml', path: '/All/Order' }, split: 'Line' },
  );
  const [entry] = await entriesOf(rules, [
    '<All xmlns="urn:a"><Order xmlns:b="urn:b"><b:Line><b:Id>1</b:Id><Note>x</Note></b:Line></Order></All>',
  ]);
  expect(String(entry.prepared.outputs[0].data)).toBe(
    '<b:Line xmlns="urn:a" xmlns:b="urn:b"><b:Id>1</b:Id><Note>x</Note></b:Line>\n',
  );
});

test.each(['$split(t, ",")', '$split(t, ",", 5000000)', '$split(t, "")'])(
  '%s is held to the limit on lists',
  async (v) => {
    const rules = await rulesOf({ map: { v: `$count(${v})` } });
    const [small, large] = await entriesOf(rules, [ndjson([{ t: ',,' }, { t: ','.repeat(1_000_001) }])]);
    expect(small.dead).toBeUndefined();
    expect(large.dead.details.error).toMatch(/a list of more than 1000000 values/);
  },
);
