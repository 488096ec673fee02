import fc from 'fast-check';
import { ExactNumber } from '#core';
import { chunksOf, conformance, readerFor, readMessage, writeBatch } from '../testing/conformance';

const read = { format: 'json' };

test.each(
  conformance([
    { name: 'an object', read, message: '\ufeff\r\n{"a":\r\n"é😀"}\r\n', values: [{ a: 'é😀' }] },
    {
      name: 'an array',
      read,
      message: '[ {"a":"]\\"\\\\"},\n[1,[]], "é" ,null,-1.5e3,9007199254740993]\n',
      values: [{ a: ']"\\' }, [1, []], 'é', null, -1500, new ExactNumber('9007199254740993')],
    },
    {
      name: 'a path',
      read: { ...read, path: '/rows' },
      write: { ...read, wrap: 'rows' },
      message: '{"x":{"rows":[0],"y":{}},"r\\u006fws":[{"a":1},2],"z":[true,"}"]}',
      values: [{ a: 1 }, 2],
    },
  ]),
)('%s', (_title, check) => check());

test.each([
  ['data.rows', '{"data":{"rows":[1,2]}}', [1, 2]],
  ['$.data', '{"data":{"a":1}}', [{ a: 1 }]],
  ['/a~1b', '{"a/b":[1]}', [1]],
  ['/orders/lines', '{"orders":[{"lines":[1,2]},{"lines":[3]}]}', [1, 2, 3]],
  ['/orders/lines', '{"orders":[]}', []],
  ['/rows', '{"rows":null}', []],
])('the path %s in %s', (path, message, values) => {
  expect(readMessage({ ...read, path }, message)).toMatchObject({ values, faults: [] });
  expect(readMessage({ ...read, path }, message).error).toBeUndefined();
});

test.each([
  [{ path: '/data/row' }, '{"data":{"rows":[1],"n":1}}', 'nothing at the path /data/row; /data has rows, n'],
  [{}, '[1,\n2,\n]', 'line 3 is not valid JSON: "]" in place of a value'],
  [{}, '[{"a":1},\n{"a":1\n"b":2}]', 'line 3 is not valid JSON'],
  [{}, '{"a":1}\n2', /line 2 .* ndjson/],
  [{}, '{"a":1},{"a":2}', 'without commas'],
  [{}, '{"a":1}\n{"a":2}\n{"a"', 'cut short: it ends on line 3'],
  [{}, '{"a":1}\n{"a":x}', 'line 2 is not valid JSON'],
  [{}, '["a",1]\n["b",2]', /lines 1 and 2 are arrays.*set "format" to ndjson/],
  [{ path: 'a' }, '{"a":[1]}\n{"b":[2]}\n{"a":[3]}', 'document on line 2 has nothing at the path /a; / has b'],
  [{}, '[{"a":1},\n{"a"', 'cut short: it ends on line 2 with no "]"'],
  [{}, '{\n"a":1,\n"b":NaN}', 'line 3 is not valid JSON'],
  [{}, ' \n', 'it is empty'],
  [{}, Buffer.from('["\xe9"]', 'latin1'), 'not valid utf-8'],
  [{}, '{"a":'.repeat(300), 'nested more than 256'],
  [{ path: 'a' }, '['.repeat(300), 'nested more than 256'],
  [{ maxItemBytes: 8 }, '{"a":[1,2,3]}', 'set "path"'],
])('refuses a broken message, case %#', (settings, message, error) => {
  expect(readMessage({ ...read, ...settings }, message).error).toMatch(error);
});

test.each([
  [{}, '{"id":1}{"id":2}{"id":3}'],
  [{}, '{\n"id":1\n}\r\n\ufeff{"id":2} {"id":3}\n'],
  [{}, '\x1e{"id":1}\n\x1e{"id":2}\n\x1e{"id":3}\n'],
  [{}, '[{"id":1}]\n[{"id":2}]{"id":3}'],
  [{ maxItemBytes: 10 }, '{"id":1}{"id":2}{"id":3}'],
  [{ path: 'rows' }, '{"rows":[{"id":1},{"id":2}]}{"rows":[]}{"rows":[{"id":3}]}'],
  [{ format: 'ndjson' }, '{"id":1} {"id":2}\n{"id":3}'],
])('with %j, the documents %j are read one after another', (settings, message) => {
  for (const size of [1, 5, 100]) {
    const { values, faults, error } = readMessage({ ...read, ...settings }, chunksOf(message, size));
    expect([values, faults, error]).toEqual([[{ id: 1 }, { id: 2 }, { id: 3 }], [], undefined]);
  }
});

test('objects back to back are streamed, and one that only quotes such text stays whole', () => {
  const values = [];
  const reader = readerFor(read)({ item: ({ value }) => values.push(value) });
  for (const chunk of chunksOf('{"id":1}'.repeat(6000), 5000)) reader.push(chunk);
  expect(values).toHaveLength(6000);
  const quoting = { text: '}{'.repeat(30_000) };
  expect(readMessage(read, chunksOf(JSON.stringify(quoting), 5000)).values).toEqual([quoting]);
});

test('a line of NDJSON with a bad object among several fails whole', () => {
  const { values, faults } = readMessage({ format: 'ndjson' }, '{"id":1}{"id":x}\n{"id":3}');
  expect([values, faults.map(({ content }) => String(content))]).toEqual([[{ id: 3 }], ['{"id":1}{"id":x}']]);
});

test('an item past a limit fails alone', () => {
  const message = `[1,"${'é'.repeat(600)}",\n${'['.repeat(300)}${']'.repeat(300)},4]`;
  const { values, faults } = readMessage({ ...read, maxItemBytes: 1000 }, chunksOf(message, 64));
  expect(values).toEqual([1, 4]);
  expect(faults.map(({ error }) => error)).toEqual([
    expect.stringContaining('line 1 is larger than'),
    expect.stringContaining('line 2 is nested more than'),
  ]);
});

test('accepts exactly what JSON.parse accepts', () => {
  const damage = fc.constantFrom('', ',', ':', '"', '[', ']', '{', '}', '\\', ' ', 'x', '1', '\x01');
  const property = fc.property(fc.json(), fc.nat(), damage, fc.nat(1), fc.nat(9), (json, at, insert, remove, size) => {
    const inner = `[${json}],"b":${json}`;
    const text = `{"a":${inner.slice(0, at % inner.length)}${insert}${inner.slice((at % inner.length) + remove)}}`;
    const { error } = readMessage({ ...read, path: 'a' }, chunksOf(text, size + 1));
    if (error === undefined) expect(() => JSON.parse(text)).not.toThrow();
    else expect(() => JSON.parse(text)).toThrow();
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([
  [{}, true, '[{"a":1.0},{"a":1.0}]'],
  [{}, false, '{"a":1.0}'],
  [{ wrap: 'records' }, false, '{"records":[{"a":1.0}]}'],
])('writes %j, batched: %s', async (settings, batched, expected) => {
  const { items } = readMessage(read, '{"a":1.0}\n');
  expect(String(await writeBatch({ ...read, ...settings }, batched ? [...items, ...items] : items, batched))).toBe(
    expected,
  );
});

test('takes a path written as JSONPath', () => {
  expect(readMessage({ ...read, path: '$.a[*].b[*]' }, '{"a":[{"b":[1,2]},{"b":[3]}]}').values).toEqual([1, 2, 3]);
});
