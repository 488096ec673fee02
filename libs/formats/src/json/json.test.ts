import fc from 'fast-check';
import { ExactNumber } from '#core';
import { chunksOf, conformance, readMessage, writeBatch } from '../testing/conformance';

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
  [{}, '{"a":1}\n{"a":2}', /line 2 .* ndjson/],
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
