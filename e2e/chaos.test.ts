import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { audit } from '../chaos/audit';
import { loadOf } from '../chaos/load';
import { planOf } from '../chaos/plan';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-'));
const chaos = (...args) =>
  spawnSync(process.execPath, [path.join(__dirname, '../chaos/run.js'), ...args], {
    encoding: 'utf8',
    env: { ...process.env, TMPDIR: folder },
  });

let run, clean;

beforeAll(() => {
  run = chaos('--seeds', '3,10', '--parallel', '2', '--keep');
  const [, evidence] = /evidence: (.*seed-3)$/m.exec(run.stdout) ?? [];
  clean = evidence && JSON.parse(fs.readFileSync(path.join(evidence, 'record.json'), 'utf8'));
}, 320_000);

afterAll(() => fs.rmSync(folder, { recursive: true, force: true }));

test('the promises hold on a small store with a spill, and on Sentinel with a small backlog', () => {
  expect(run.stdout + run.stderr).toMatch(/^2 seeds, 20\d,\d{3} items, 2\d faults[^]*No violations/m);
  for (const kind of ['kill', 'freeze', 'store killed', 'failover'])
    expect(run.stdout).toMatch(new RegExp(`\\d ${kind}\n`));
  expect(run.status).toBe(0);
});

test('a seed always gives the same plan and load', () => {
  const chosen = (seed) => JSON.stringify([planOf(seed).faults, loadOf(seed)]);
  expect([chosen(1) === chosen(1), chosen(1) === chosen(2)]).toEqual([true, false]);
});

test.each([
  ['--seeds', '9-1'],
  ['--seeds', ''],
  ['--parallel', '0'],
  ['--sedes', '1'],
])('%s "%s" is refused', (...args) => {
  expect(chaos(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining('Usage') });
});

describe('in the record of a real run, the auditor catches', () => {
  const at = (record, name) => record.deliveries.filter(({ destination, taken }) => destination === name && taken);
  const linesOf = ({ body }) => body.split(/(?<=\n)/);
  /** Rewrites a file that has several items of one message, and room for more. */
  const inFile = (change) => (record) => {
    const message = record.files.find(
      ({ route, broken, items }) => route === 'lines' && !broken && items.length > 1000,
    );
    const ofMessage = (line) =>
      JSON.parse(line).n >= message.items[0].n && JSON.parse(line).n <= message.items.at(-1).n;
    const file = at(record, 'files').find((delivery) => linesOf(delivery).filter(ofMessage).length > 1);
    const lines = linesOf(file);
    change(lines, ...lines.flatMap((line, index) => (ofMessage(line) ? index : [])).slice(0, 2));
    file.body = lines.join('');
  };
  const again = (name, changes) => (record) => record.deliveries.push({ ...at(record, name)[0], ...changes });
  const together = (name, count) => (record) => {
    for (const call of at(record, name).slice(0, count)) Object.assign(call, { atMs: -5000, answeredMs: -4990 });
  };
  const crossReplies = ({ requests }) => {
    const [one, other] = requests.filter(({ answers }) => answers.at(-1).status === 200);
    [one.answers, other.answers] = [other.answers, one.answers];
  };
  const fromBrokenEnvelope = ({ files, deliveries }) => {
    const { route, items } = files.find(({ broken }) => broken);
    deliveries.push({
      destination: route === 'lines' ? 'files' : 'sets',
      id: 'new',
      taken: true,
      body: `${JSON.stringify(items[0])}\n`,
    });
  };
  const violationsAfter = (plant) => {
    const copies = (list) => list.map((entry) => ({ ...entry }));
    const record = {
      ...clean,
      deliveries: copies(clean.deliveries),
      requests: copies(clean.requests),
      routes: copies(clean.routes),
    };
    plant(record);
    return audit(record).violations;
  };

  test('nothing that is not there', () => {
    expect(violationsAfter(() => undefined)).toEqual([]);
    expect(violationsAfter(again('calls', { atMs: 1e9 }))).toEqual([]);
  });

  test.each([
    ['a loss', 'promise 1, lost', inFile((lines, a) => lines.splice(a, 1))],
    ['a repeat', 'promise 6, repeated', inFile((lines, a) => lines.splice(a, 0, lines[a]))],
    ['a swap', 'promise 5, out of order', inFile((lines, a, b) => ([lines[a], lines[b]] = [lines[b], lines[a]]))],
    [
      'a rounded number',
      'promise 8, altered',
      inFile((lines, a) => (lines[a] = lines[a].replace(/\d{18}\.\d+/, Number))),
    ],
    ['a lost zero', 'promise 8, altered', inFile((lines, a) => (lines[a] = lines[a].replace('"code":"0', '"code":"')))],
    ['a file that is cut', 'promise 6, not whole', inFile((lines) => lines.push('{"n":'))],
    ['a file that came twice', 'promise 6, repeated', again('files', {})],
    ['a call repeated under another key', 'promise 6, repeated', again('calls', { id: 'other' })],
    ['a call repeated with other bytes', 'promise 2, changed', again('calls', { body: '{}\n' })],
    ['an item of a broken envelope', 'promise 4', fromBrokenEnvelope],
    ['a missing dead letter', 'promise 2, miscounted', ({ routes }) => routes[0].dead--],
    ['too many calls at once', 'promise 7, over concurrency', together('calls', 3)],
    ['too many calls in a period', 'promise 7, over the rate', together('pings', 41)],
    ["another caller's reply", 'promise 8, wrong reply', crossReplies],
  ])('%s', (_, violation, plant) => {
    expect(violationsAfter(plant)).toContainEqual(expect.stringContaining(violation));
  });
});
