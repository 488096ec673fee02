import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Gpg } from '../../../../testing/gpg';
import { zipOf } from '../../../../testing/zip';
import { loadCheckedConfig } from '../checked-config';
import { readFiles } from '../route-test/files';
import { main as check } from './check';
import { main as read } from './read';
import { main as routeTest } from './test';

const gpg = new Gpg();
afterAll(() => gpg.stop());
afterEach(() => jest.restoreAllMocks());
gpg.makeKey('us');
gpg.makeKey('old', { expired: true });
const pgp = { key: 'us-private.asc', signedBy: 'us.asc' };

function write(name, content) {
  const path = join(gpg.home, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

function configure(reading, writing = {}) {
  const to = { d: { write: writing, folder: { path: 'out', name: '{filename}.zip.pgp' } } };
  return write(
    'millrace.yaml',
    JSON.stringify({ routes: { r: { from: [{ folder: { path: 'in' } }], read: reading, to } } }),
  );
}

test.each([
  [{ pgp: {} }, {}, 'read.pgp needs key, signedBy or both'],
  [{ pgp: { key: 'us.asc' } }, {}, 'read.pgp.key holds only the public part'],
  [{ pgp: { signedBy: ['us.asc', 'gone.asc'] } }, {}, 'read.pgp.signedBy[1] names no file'],
  [{}, { pgp: { to: 'us.asc', passphrase: 'a' } }, 'write.pgp.passphrase needs signWith'],
  [{ format: 'raw', members: '*' }, {}, 'read.members applies only to zip'],
])('check refuses %j and %j', async (reading, writing, error) => {
  await expect(check(['-c', configure(reading, writing)])).rejects.toThrow(error);
});

test('a key that is given in place of its path is not quoted', async () => {
  const key = readFileSync(join(gpg.home, 'us-private.asc'), 'utf8');
  const { message } = await check(['-c', configure({ pgp: { key } })]).catch((error) => error);
  expect(message).toMatch(/read.pgp.key must be the path of a file, not its content.$/);
});

test('an expired key fails check, and is a warning to a server', async () => {
  const file = configure({}, { pgp: { to: 'old.asc' } });
  await expect(check(['-c', file])).rejects.toThrow(/write.pgp.to holds key \w+, which has expired/);
  expect((await loadCheckedConfig(file)).warnings).toEqual([expect.stringMatching(/warning: .* has expired/)]);
});

test('read prints nothing of a file that fails its check at the end', async () => {
  const [out, err] = [process.stdout, process.stderr].map((stream) =>
    jest.spyOn(stream, 'write').mockReturnValue(true),
  );
  const run = (options) =>
    read([
      write('a.pgp', gpg.run(`${options} -r us@`, 'id\n1\n')),
      '--route',
      'r',
      '-c',
      configure({ format: 'csv', pgp }),
    ]);
  expect([await run('-e'), await run('-se -u us@')]).toEqual([3, 0]);
  expect([out.mock.calls.join(), err.mock.calls.join()]).toEqual([
    '{"id":"1"}\n',
    expect.stringContaining('not signed'),
  ]);
});

test('a route test reads packed files, and keeps its output unpacked', async () => {
  jest.spyOn(console, 'log').mockImplementation();
  write('tests/a/in.zip.pgp', gpg.run('-se -u us@ -r us@', zipOf({ 'a.txt': 'one', 'd/b.txt': 'two' })));
  write('tests/a/test.yaml', 'input: [{ file: in.zip.pgp }, { text: plain, name: plain.pgp }]');
  const file = configure({ format: 'raw', compress: 'zip', pgp }, { compress: 'zip', pgp: { to: 'us.asc' } });
  expect(await routeTest(['-c', file, '--update'])).toBe(0);
  const files = [...readFiles(join(gpg.home, 'tests/a/expected'))].map(([path, bytes]) => [path, String(bytes)]);
  expect(Object.fromEntries(files)).toEqual({
    'd/a.txt': 'one',
    'd/b.txt': 'two',
    'summary.txt': expect.stringContaining('plain.pgp: it is not a PGP message'),
  });
});
