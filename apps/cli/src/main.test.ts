import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { commands } from './registry';

const root = join(__dirname, '../../..');
const bin = join(root, 'bin/millrace.js');
let cwd;

beforeEach(() => void (cwd = mkdtempSync(join(tmpdir(), 'millrace-cli-'))));
afterEach(() => rmSync(cwd, { recursive: true }));

const millrace = (...args) => spawnSync(process.execPath, [bin, ...args], { cwd, env: {}, encoding: 'utf8' });
const write = (name, text) => writeFileSync(join(cwd, name), text);

test('--version is that of the package', () => {
  expect(millrace('--version').stdout.trim()).toBe(require('#package').version);
});

test.each(Object.keys(commands))('%s has help', (name) => {
  expect(millrace(name, '--help')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`Usage: millrace ${name}`),
  });
});

test.each([
  [[], 'Usage: millrace <command>'],
  [['chekc'], 'Did you mean check?'],
  [['constructor'], 'Unknown command'],
  [['check'], 'millrace.yaml does not exist'],
])('%j exits with 2 and no stack', (args, hint) => {
  const result = millrace(...args);
  expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(hint) });
  expect(result.stderr).not.toContain('    at ');
});

test('a closed pipe is no error', async () => {
  const child = spawn(process.execPath, [bin, '--help']);
  child.stdout.destroy();
  const [[status], errors] = await Promise.all([once(child, 'exit'), child.stderr.toArray()]);
  expect({ status, errors }).toEqual({ status: 0, errors: [] });
});

describe('check', () => {
  test.each(['idoc-to-as400', 'x12-per-receiver', 'csv-to-json', 'order-split'])('accepts examples/%s', (name) => {
    expect(millrace('check', '-c', join(root, 'examples', name, 'millrace.yaml'))).toMatchObject({
      status: 0,
      stderr: '',
    });
  });

  test('gives the line of a bad schema, module and layout', () => {
    write('order.json', '{ "type": ');
    write('map.js', 'module.exports = 5;');
    write(
      'millrace.yaml',
      `routes:
  r:
    from: [{ http: {} }]
    schema: order.json
    to:
      a:
        map: map.js
        folder: { path: a }
      b:
        write: { format: fixed, length: 2, fields: [{ value: a, width: 3 }] }
        folder: { path: b }
`,
    );
    const { status, stderr } = millrace('check');
    expect(status).toBe(2);
    expect(stderr.match(/^\S+ [\w.]+/gm)).toEqual([
      'millrace.yaml:4:5: routes.r.schema',
      'millrace.yaml:7:9: routes.r.to.a.map',
      'millrace.yaml:10:9: routes.r.to.b.write',
    ]);
  });

  test('passes with a warning, creates nothing, and refuses an open host', () => {
    write(
      'millrace.yaml',
      'routes: { r: { from: [{ http: {} }], to: { d: { concurrency: 2, folder: { path: out } } } } }',
    );
    expect(millrace('check')).toMatchObject({ status: 0, stderr: expect.stringContaining('warning') });
    expect(readdirSync(cwd)).toEqual(['millrace.yaml']);
    expect(millrace('check', '--host', '0.0.0.0')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('server.token'),
    });
  });
});

describe('init', () => {
  test('writes a valid starter with input in its inbox', () => {
    expect(millrace('init', 'my gate')).toMatchObject({ status: 0, stdout: expect.stringContaining("cd 'my gate'") });
    expect(readdirSync(join(cwd, 'my gate/inbox'))).toEqual(['deliveries.xml', 'one-bad-idoc.xml']);
    expect(millrace('check', '-c', 'my gate/millrace.yaml')).toMatchObject({ status: 0, stderr: '' });
  });

  test('writes nothing if one of its files exists', () => {
    mkdirSync(join(cwd, 'inbox'));
    write('inbox/deliveries.xml', 'mine');
    expect(millrace('init').status).toBe(2);
    expect(readdirSync(cwd)).toEqual(['inbox']);
    expect(readFileSync(join(cwd, 'inbox/deliveries.xml'), 'utf8')).toBe('mine');
  });

  test('fails with 1 where it cannot write', () => {
    write('file', '');
    expect(millrace('init', 'file/below')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^The starter.*\n$/),
    });
  });
});
