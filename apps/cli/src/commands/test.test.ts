import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { readFiles } from '../route-test/files';
import { main as init } from './init';
import { main } from './test';

let folder;
let printed;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'route-test-'));
  jest.spyOn(console, 'log').mockImplementation((text) => (printed += `${text}\n`));
});
afterEach(() => rmSync(folder, { recursive: true }));

function write(path, content) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), content);
}
const edit = (path, from, to) => write(path, readFileSync(join(folder, path), 'utf8').replace(from, to));

function run(...args) {
  printed = '';
  return main(['-c', join(folder, 'millrace.yaml'), ...args]);
}

function setUp(destination, input, route = {}) {
  const to = { d: { ...(!destination.http && { folder: { path: 'out', name: '{key}{seq}.{ext}' } }), ...destination } };
  const r = { from: [{ folder: { path: 'in' } }, { http: {} }], read: { format: 'ndjson' }, to, ...route };
  write('millrace.yaml', JSON.stringify({ routes: { r } }));
  write('tests/a/test.yaml', typeof input === 'string' ? input : JSON.stringify({ input }));
}

/** Writes the expected output, sees the test pass with it, and gives it. */
async function outcome(...settings) {
  setUp(...settings);
  expect([await run(), await run('--update'), await run()]).toEqual([1, 0, 0]);
  const { 'summary.txt': summary, ...files } = Object.fromEntries(
    [...readFiles(join(folder, 'tests/a/expected'))].map(([path, bytes]) => [path, String(bytes)]),
  );
  return { lines: summary.replaceAll('2030-01-01T', '').trim().split('\n'), files };
}

test('files have the names and markers that a run would give', async () => {
  const name = 'PAY{time:yyMMdd}{seq:3}.{ext}';
  const folder = { path: 'out', name, timezone: 'America/New_York', marker: '{stem}.done' };
  const { files, lines } = await outcome({ folder, batch: { count: 1 } }, [{ text: '1' }]);
  expect(files).toEqual({ 'd/PAY291231001.ndjson': '1\n', 'd/PAY291231001.done': '' });
  expect(lines[1]).toContain('marker PAY291231001.done');
});

test('windows, duplicates and flushes follow the virtual clock', async () => {
  const input = [
    { text: '1\n2\n1\n0' },
    { at: '599s', text: '3' },
    { at: '10m', text: '2\n4' },
    { at: '1h', text: '1' },
    { at: '61m', flush: true },
  ];
  const { lines, files } = await outcome({ batch: { window: '10m' } }, input, {
    dedupe: { key: '$', for: '1h' },
    drop: '$ = 0',
  });
  expect(Object.values(files)).toEqual(['1\n2\n3\n', '4\n', '1\n']);
  expect(lines).toEqual([
    'messages 4, items 8, dropped 1, duplicates 2, dead 0',
    '00:10:00.000Z d/0000000001.ndjson: 3 items, closed by window',
    '00:20:00.000Z d/0000000002.ndjson: 1 item, closed by window',
    '01:01:00.000Z d/0000000003.ndjson: 1 item, closed by flush',
  ]);
});

test('an incomplete set is held, and the next of its key waits', async () => {
  const set = (k, of) => `{"k":"${k}","of":${of}}\n`;
  const { lines, files } = await outcome({ key: 'k', batch: { expect: 'of' } }, [
    { text: set('a', 2) },
    { at: '2m', text: set('a', 1) + set('b', 1) },
  ]);
  expect(Object.keys(files).sort()).toEqual([
    'd.held/a0000000001.ndjson',
    'd.held/a0000000002.ndjson',
    'd/b0000000003.ndjson',
  ]);
  expect(lines[1]).toMatch(/held: the set is incomplete: window closed it with 1 of its 2 items$/);
});

test('a broken envelope yields nothing, and gzip is read and left off', async () => {
  write('tests/a/good.json.gz', gzipSync('[1,2]'));
  const destination = { write: { format: 'json', compress: 'gzip' }, folder: { path: 'out', name: '{filename}' } };
  const { lines, files } = await outcome(destination, [{ text: '[7,8,', name: 'cut.json' }, { file: 'good.json.gz' }], {
    read: { format: 'json' },
  });
  expect(files).toEqual({ 'd/good.json': '1', 'd/good.json~2': '2' });
  expect(lines.at(-1)).toMatch(/dead message at read: cut.json: the JSON is cut short/);
});

test('a posted message has its headers, and the same id on every run', async () => {
  const map = { shop: '$message.headers.`x-shop`', id: '$item.id' };
  const { files } = await outcome(
    { map, http: { url: 'http://127.0.0.1:9' } },
    'input: [{ text: "{}", headers: { X-Shop: 007 } }]',
  );
  expect(files).toEqual({ 'd/0000000001.ndjson': expect.stringMatching(/^\{"shop":"007","id":"r-m\w{10}-0\.1"\}\n$/) });
});

test('a difference in EBCDIC text is decoded', async () => {
  await outcome({ batch: { count: 2 }, write: { format: 'csv', encoding: 'ibm037' } }, [
    { text: '{"a":"x"}\n{"a":"Müller"}' },
  ]);
  edit('tests/a/test.yaml', 'Müller', 'Möller');
  expect(await run()).toBe(1);
  expect(printed).toMatch(/line 3, column 2\n +expected: "Müller.*\n +actual: +"Möller/);
});

test('files and summary lines that only one side has are named', async () => {
  await outcome({ key: '$' }, [{ text: '1' }]);
  edit('tests/a/test.yaml', '"1"', '"2"');
  expect(await run('a')).toBe(1);
  expect(printed).toMatch(
    /expected: .*key "1"[^]*actual: .*key "2"[^]*d\/20+1.ndjson: it was made[^]*d\/10+1.ndjson: it is expected/,
  );
});

test("the starter's test passes, and names the field that a change alters", async () => {
  await init([folder]);
  expect(await run()).toBe(0);
  edit('millrace.yaml', 'value: LFIMG', "value: '$number(LFIMG) * -1'");
  expect(await run()).toBe(1);
  expect(printed).toMatch(
    /record 2, field \$number\(LFIMG\) \* -1, byte 120 of the file\n +expected: \d[\d.]* \(hex \d+F\)\n +actual: +-[\d.]+ \(hex \d+D\)/,
  );
});

test.each([
  ['input:\n  - text: a\n  - fiel: b', /test.yaml:3: fiel: there is no such setting. Did you mean file/],
  ['input:\n  - file: gone', /test.yaml:2: file: .*gone/],
  ['input:\n  - { at: 2m, text: a }\n  - { at: 1m, text: a }', /test.yaml:3: at: it is earlier/],
  ['input:\n  - { at: soon, text: a }', /test.yaml:2: at: write the time/],
  ['input:\n  - { at: 1m }', /test.yaml:2: .*exactly one of/],
  ['route: other\ninput: [{ text: a }]', /test.yaml:1: route: name one of r/],
  ['', /test.yaml:1: input: list what arrives/],
])('the case %j is refused with its line', async (text, error) => {
  setUp({}, text);
  await expect(run()).rejects.toThrow(error);
});

test('no tests, or an unknown name, is no pass', async () => {
  setUp({}, [{ text: '1' }]);
  await expect(run('b')).rejects.toThrow(/has no test "b"/);
  rmSync(join(folder, 'tests'), { recursive: true });
  await expect(run()).rejects.toThrow(/There are no route tests/);
});

test('a fixed-width file without its trailer is a dead letter, and nothing else', async () => {
  const read = { format: 'fixed', fields: [{ name: 'n', width: 2 }], trailer: [{ width: 1, equals: 'T' }] };
  const destination = { batch: { count: 9 }, write: { format: 'ndjson' } };
  const { lines } = await outcome(destination, [{ text: '01\n02\n' }], { read });
  expect(lines[0]).toBe('messages 1, items 0, dropped 0, duplicates 0, dead 1');
});
