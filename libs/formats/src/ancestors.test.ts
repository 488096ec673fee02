import fc from 'fast-check';
import { ExactNumber } from '#core';
import { formatNamed, openReader } from './registry';
import { chunksOf, readWith } from './testing/conformance';

const ALL = { needs: () => true };

function read(settings, message, use = ALL) {
  const parsed = formatNamed(settings.format).readSettings.parse(settings);
  const { items, error } = readWith(
    openReader(parsed, settings.format === 'json' ? ['a'] : undefined, use ?? undefined),
    message,
  );
  return error ?? items.map(({ header }) => header);
}

const xml = (path, more = {}) => ({ format: 'xml', path, ...more });
const json = (path) => ({ format: 'json', path });
const STOCK =
  '<Stock site="S1"><Head><Day>2026-01-05</Day></Head><Row><Sku>A</Sku></Row>\n<Row><Sku>B</Sku></Row></Stock>';

test.each([
  [xml('/Stock/Row'), STOCK, Array(2).fill({ '@site': 'S1', Head: { Day: '2026-01-05' } })],
  [
    xml('/r/o/i'),
    '<r id="0"><o id="1"><c>x</c><i/><z/></o><o id="2"/><o id="3"><i/></o><end/></r>',
    [
      { '@id': '0', o: { '@id': '1', c: 'x' } },
      { '@id': '0', o: { '@id': '3' } },
    ],
  ],
  [xml('//i'), '<r><h/><o n="1"/><o><i/></o><o n="3"><i/></o></r>', [{ h: '' }, { h: '', o: { '@n': '3' } }]],
  [xml('/r/*/i'), '<r><h>1</h><o><i/></o></r>', [{ h: '1' }]],
  [
    xml('/r/i', { arrays: ['one'] }),
    '<r><one>1</one><h>a</h><h>b</h><i/><h>c</h><i/></r>',
    [
      { one: ['1'], h: ['a', 'b'] },
      { one: ['1'], h: 'c' },
    ],
  ],
  [xml('/r/i'), '<r xmlns="urn:r"> <i/></r>', [undefined]],
  [
    { format: 'idoc-xml' },
    '<s:Envelope xmlns:s="urn:s"><s:Header><Id>7</Id></s:Header><s:Body><O><IDOC/></O></s:Body></s:Envelope>',
    [{ Header: { Id: '7' } }],
  ],
  [
    json('data.rows'),
    '{"k:" : 9007199254740993 ,"m":{"rows":[0,"]\\""]},"data":{"p":1,"p":2,"rows":[{"a":1},2],"late":0}}',
    Array(2).fill({ 'k:': new ExactNumber('9007199254740993'), m: { rows: [0, ']"'] }, data: { p: 2 } }),
  ],
  [
    json('o.i'),
    '{"s":null,"o":[{"n":1,"x":[],"i":[1]},{"n":2,"i":[]},{"n":3,"i":{}}]}{"o":{"i":[1]}}',
    [{ s: null, o: { n: 1, x: [] } }, { s: null, o: { n: 3 } }, undefined],
  ],
  [json('i'), '{"__proto__":{"x":1},"i":[1]}', [JSON.parse('{"__proto__":{"x":1}}')]],
])('%j gives the headers of %s', (settings, message, headers) => {
  for (const size of [1, 3, 1000]) expect(read(settings, chunksOf(message, size))).toEqual(headers);
  expect(read(settings, message, null)).toEqual(headers.map(() => undefined));
});

test('items share a header while it is unchanged', () => {
  for (const [first, second] of [read(xml('//Row'), STOCK), read(json('i'), '{"h":1,"i":[1,2]}')]) {
    expect(first).toBeDefined();
    expect(second).toBe(first);
  }
});

test('an element has the same shape in a header as in an item', () => {
  const { element } = fc.letrec((tie) => ({
    element: fc
      .tuple(
        fc.constantFrom('a', 'p:a', 'b'),
        fc.constantFrom('', ' k="1"', ' p:k="1" k="2"', ' xmlns:p="urn:p"'),
        fc.array(fc.oneof({ maxDepth: 3 }, fc.constantFrom(' ', 'x&amp;', '<![CDATA[<]]>'), tie('element')), {
          maxLength: 4,
        }),
      )
      .map(([name, attributes, content]) => `<${name}${attributes}>${content.join('')}</${name}>`),
  }));
  const property = fc.property(element, (text) => {
    const settings = formatNamed('xml').readSettings.parse(xml('/r/i', { arrays: ['b'] }));
    const [item] = readWith(openReader(settings, undefined, ALL), `<r>${text}<i>${text}</i></r>`).items;
    expect(item.header).toEqual(item.value);
  });
  fc.assert(property, { seed: 19, numRuns: 200 });
});

describe('past the limits', () => {
  const LONG = 'x'.repeat(30_000);
  const names = Array.from({ length: 1001 }, (_, at) => `n${at}`);

  const needing = (...wanted) => ({ needs: (name) => wanted.includes(name) });

  test.each([
    [xml('/r/i'), `<r><h>${`<p>${LONG}</p>`.repeat(3)}</h><a>1</a><b>2</b><i/></r>`],
    [xml('/r/i'), `<r><a>1</a><h/>${`<h>${LONG}</h>`.repeat(3)}<h/><b>2</b><i/></r>`],
    [xml('/r/h/i'), `<r><a>1</a><b>2</b><h>${names.map((name) => `<${name}/>`).join('')}<i/></h></r>`],
    [json('i'), `{"a":"1","h":${JSON.stringify([LONG, LONG, LONG, 1])},"b":"2","i":[1]}`],
  ])('a member fails the message if it is needed, and is left out if not, case %#', (settings, message) => {
    expect(read(settings, message, needing('h'))).toMatch(/too much stands before the item on line 1 for \$header/);
    expect(read(settings, message, needing('a'))).toEqual([{ a: '1', b: '2' }]);
  });

  test.each([
    [xml('/r/i'), `<r>${`<h>${LONG}</h><i/>`.repeat(3)}<z>${LONG.repeat(3)}</z></r>`],
    [json('o.i'), JSON.stringify({ o: Array(3).fill({ h: LONG, i: [1] }), z: LONG.repeat(3) })],
  ])('what has been replaced, or follows the items, does not count, case %#', (settings, message) => {
    expect(read(settings, message)).toEqual(Array(3).fill(expect.any(Object)));
  });
});
