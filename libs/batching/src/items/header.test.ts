import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ExactNumber } from '#core';
import { readNotes, readTable } from '../output/contents';
import { Bench, entriesOf, FACTS, rulesOf } from '../testing/bench';
import { ItemMaker } from './item-maker';

const folder = mkdtempSync(join(tmpdir(), 'header-'));
const modulePath = join(folder, 'map.mjs');
writeFileSync(modulePath, 'export default ({ v }, { header }) => ({ v, site: header?.site ?? null });');
afterAll(() => rmSync(folder, { recursive: true }));

async function made(rules, feed, retried = undefined) {
  const entries = [];
  const incoming = { place: 0, origin: retried ? `${FACTS.id}.1` : FACTS.id, facts: FACTS, retried };
  const maker = new ItemMaker(rules, incoming, 0, (entry) => entries.push(entry));
  await (feed(maker) ?? maker.read({ bytes: Buffer.alloc(0), ends: 'message' }));
  return entries;
}

const outputs = (entries) => entries.map(({ prepared }) => JSON.parse(prepared.outputs[0].data));

test.each([
  ['compiled', { v: 'v', site: '$header.site ?? null' }],
  ['interpreted', { v: 'v', site: '($h := $header; { "s": $h.site }.s ?? null)' }],
  ['a module', modulePath],
])('each part of a split record has its header, where the map is %s', async (_, map) => {
  const rules = await rulesOf({ map }, { split: 'parts' });
  const north = { site: 'N' };
  const entries = await made(rules, (maker) => {
    for (const header of [north, undefined, { site: 'S' }])
      maker.item({ value: { parts: [{ v: 1 }, { v: 2 }] }, header });
  });
  expect(outputs(entries).map(({ site }) => site)).toEqual(['N', 'N', null, null, 'S', 'S']);
});

test('a dead item keeps its header exactly, through a retry that fails and one that succeeds', async () => {
  const rules = await rulesOf({ map: { v: 'v', run: '$string($header.run)' } });
  const header = { run: new ExactNumber('12345678901234567890') };
  const [first] = await made(rules, (maker) => maker.item({ value: {}, header }));
  const [second] = await made(rules, (maker) => maker.take({ value: {} }, false), first.dead.details);
  const third = await made(rules, (maker) => maker.take({ value: { v: 1 } }, false), second.dead.details);
  expect(outputs(third)).toEqual([{ v: 1, run: '12345678901234567890' }]);
  expect(JSON.parse(third[0].notes[0]).header).toBe('{"run":12345678901234567890}');
});

test('the correction of an unreadable record gets the header that the reader gave with it', async () => {
  const rules = await rulesOf({ map: { v: 'v', site: '$header.site' } });
  const [{ dead }] = await made(rules, (maker) => maker.fault('bad', Buffer.from('{'), { site: 'N' }));
  const entries = await entriesOf(rules, ['{"v":1}'], { origin: dead.id, retried: dead.details });
  expect(outputs(entries)).toEqual([{ v: 1, site: 'N' }]);
});

test('a route that reads no header stores none with its rows', async () => {
  const [{ notes }] = await made(await rulesOf({}), (maker) => maker.item({ value: {}, header: { site: 'N' } }));
  expect(notes).toBeUndefined();
});

test('rows share one stored copy of their header, and each gets its own back', async () => {
  const rules = await rulesOf({ map: { site: '$header.site' }, batch: { count: 200, totals: { v: 'v' } } });
  const [north, south] = ['Nörd', 'Süd'].map((site) => ({ site, text: 'x'.repeat(10_000) }));
  const items = Array.from({ length: 200 }, (_, v) => ({ value: { v }, header: v < 120 ? north : south }));
  const bench = new Bench(rules);
  const { bulk } = bench.plan(0, { entries: await made(rules, (maker) => items.forEach((item) => maker.item(item))) });
  expect(bulk.payload.length).toBeLessThan(60_000);
  const notes = await readNotes(bench.blobReader, await readTable(bench.blobReader, bench.sealed[0].head.ranges));
  expect(notes).toEqual(
    items.map(({ value, header }) => ({ totals: { v: String(value.v) }, header: JSON.stringify(header) })),
  );
});
