import { entriesOf, rulesOf } from '../testing/bench';

const read = { format: 'xml', path: '/Stock/Row' };
const stock = (more) =>
  `<Stock site="S1"><Head><Day>2026-01-05</Day></Head>${more}<Row><Sku>A</Sku></Row><Row><Sku>B</Sku></Row></Stock>`;
const LARGE = `<Logo>${'x'.repeat(100_000)}</Logo>`;

async function delivered(map, text) {
  const entries = await entriesOf(await rulesOf({ map, write: { format: 'ndjson' } }, { read }), [text]);
  return entries.map(({ prepared }) => JSON.parse(prepared.outputs[0].data));
}

test.each([
  ['nothing', ''],
  ['a large element', LARGE],
])('each row of XML has its site and day, with %s beside them', async (_what, more) => {
  expect(await delivered({ site: '$header.`@site`', day: '$header.Head.Day', sku: 'Sku' }, stock(more))).toEqual([
    { site: 'S1', day: '2026-01-05', sku: 'A' },
    { site: 'S1', day: '2026-01-05', sku: 'B' },
  ]);
});

test('a large element fails only a route that may read it', async () => {
  expect(await delivered({ sku: 'Sku' }, stock(LARGE))).toHaveLength(2);
  for (const all of ['$header', '$header.Logo', '$header.*']) {
    await expect(delivered({ all }, stock(LARGE))).rejects.toThrow('too much stands before the item');
  }
});
