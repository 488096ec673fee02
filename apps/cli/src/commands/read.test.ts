import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

const program = join(require.resolve('#package'), '../bin/millrace.js');
let folder;

beforeEach(() => (folder = mkdtempSync(join(tmpdir(), 'millrace-read-'))));
afterEach(() => rmSync(folder, { recursive: true }));

function read(args, files = {}, input = '') {
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const options = { cwd: folder, input, encoding: 'utf8', maxBuffer: 1e8, env: { ...process.env, TMPDIR: folder } };
  const { status, stdout, stderr } = spawnSync(process.execPath, [program, 'read', ...args.split(' ')], options);
  return { status, stdout, stderr };
}

test('prints the items at a path, from standard input', () => {
  const result = read('- --format json --path /a', {}, '{"a":[{"n": 9007199254740993},2]}');
  expect(result).toEqual({ status: 0, stdout: '{"n":9007199254740993}\n2\n', stderr: '' });
});

test('takes gzip, an encoding and other settings', () => {
  const files = { 'a.csv.gz': gzipSync(Buffer.from('title\n\x80^1\n', 'latin1')) };
  const settings = '--set delimiter=^ --set skip=1 --set header=false --set columns=[a,b]';
  expect(read(`a.csv.gz --format csv --encoding windows-1252 ${settings}`, files).stdout).toBe('{"a":"€","b":"1"}\n');
});

test('shows the header and groups, and nothing of a file that fails verify', () => {
  const settings = '--set header={"equals":"H"} --set trailer={"equals":"T"} --set verify=["$count=2"] --set group=a';
  expect(read(`- -f csv ${settings}`, {}, 'H,N\na,b\n1,2\n1,3\nT\n')).toEqual({
    status: 0,
    stdout: '{"key":"1","rows":[{"a":"1","b":"2"},{"a":"1","b":"3"}]}\n',
    stderr: 'standard input: $header is {"column1":"H","column2":"N"}\n',
  });
  expect(read(`- -f csv ${settings}`, {}, 'H,N\na,b\n1,2\nT\n')).toEqual({
    status: 3,
    stdout: '',
    stderr: 'standard input: verify: $count=2 does not hold: it compares 1 with 2\n',
  });
});

test('a bad item is named with its file and line, without its control characters', () => {
  const { status, stdout, stderr } = read('a --format ndjson', { a: '1\n\x1b[2J\n3\n' });
  expect([status, stdout]).toEqual([3, '1\n3\n']);
  expect(stderr).toMatch(/^a: line 2 is not valid JSON/);
  expect(stderr).not.toContain('\x1b');
});

test('a large message is printed whole or, if its envelope is broken, not at all', () => {
  const items = Array.from({ length: 10_000 }, (_, index) => `"${String(index).padEnd(1000)}"`);
  const whole = read('a --format json', { a: `[${items}]` });
  expect([whole.status, whole.stdout === `${items.join('\n')}\n`]).toEqual([0, true]);
  expect(read('a --format json', { a: `[${items}` })).toEqual({
    status: 3,
    stdout: '',
    stderr: expect.stringContaining('cut short'),
  });
  expect(readdirSync(folder)).toEqual(['a']);
});

test("uses a route's settings, its types included", () => {
  const route = {
    from: [{ http: {} }],
    read: { format: 'csv', columns: ['n'], types: { n: { type: 'decimal', decimal: ',' } } },
    to: { out: { folder: { path: 'out' } } },
  };
  const files = { 'c.yaml': JSON.stringify({ routes: { r: route } }), a: 'N;m\n1,5;x\nten;y\n' };
  const result = read('a --config c.yaml --route r', files);
  expect(result).toEqual({
    status: 3,
    stdout: '{"n":1.5,"m":"x"}\n',
    stderr: expect.stringMatching(/^a: line 3: .*ten/),
  });
});

test.each([
  ['a', 'Give --format'],
  ['a --format yaml', '"yaml" is not a format'],
  ['a --format csv --set delimeter=;', /no setting "delimeter".*delimiter/],
  ['a --format csv --encoding klingon', 'is not a known encoding'],
  ['a --format csv', 'Cannot read a: there is no such file'],
])('"%s" is wrong usage', (args, error) => {
  expect(read(args)).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(error) });
});

test('a fixed-width file without its trailer prints nothing', () => {
  const layout = { format: 'fixed', fields: [{ name: 'n', width: 2 }], trailer: [{ width: 1, equals: 'T' }] };
  const route = {
    from: [{ http: {} }],
    read: layout,
    to: { out: { write: { format: 'json' }, folder: { path: 'out' } } },
  };
  const files = { 'c.yaml': JSON.stringify({ routes: { r: route } }), a: '01\n02\n03\n' };
  expect(read('a --config c.yaml --route r', files)).toEqual({
    status: 3,
    stdout: '',
    stderr: expect.stringContaining('not the trailer'),
  });
});

test('a row of totals is noted, and is no fault', () => {
  expect(read('a --format csv', { a: 'a,n\nx,1\ny,2\nTotal,3\n' })).toEqual({
    status: 0,
    stdout: '{"a":"x","n":"1"}\n{"a":"y","n":"2"}\n',
    stderr: 'a: line 4: the row "Total" holds the sums of the rows above it, and is left out\n',
  });
});
