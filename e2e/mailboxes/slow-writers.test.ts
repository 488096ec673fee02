import fs from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { install } from '../../testing/millrace';
import { startSftpServer } from '../../testing/sftp-server';
import { audit } from '../support/audit';
import { until } from '../support/system';

jest.setTimeout(150_000);

const PAUSE_MS = 30_000;
const ROWS = [
  { id: '1', amount: '100' },
  { id: '2', amount: '2500' },
  { id: '3', amount: '300' },
];
const JSON_ROWS = ROWS.map((row) => JSON.stringify(row));
const XML_ROWS = ROWS.map(({ id, amount }) => `<row><id>${id}</id><amount>${amount}</amount></row>`);
const GZIP = gzipSync('id,amount\n1,100\n2,2500\n3,300\n');
const FIELDS = [
  { name: 'id', width: 1 },
  { name: 'amount', width: 4 },
];
const TRAILER = [{ name: 'kind', width: 1, equals: 'T' }];
const cut = (text, after) => [
  text.slice(0, text.indexOf(after) + after.length),
  text.slice(text.indexOf(after) + after.length),
];

/** What is written before and after the pause, by file name. Each gives `ROWS`, or for `raw` its own bytes. */
const FORMATS = {
  csv: {
    read: { format: 'csv' },
    files: {
      'in-a-line.csv': ['id,amount\n1,100\n2,25', '00\n3,300\n'],
      'between-lines.csv': ['id,amount\n1,100\n', '2,2500\n3,300\n'],
      'header-only.csv': ['id,amount\n', '1,100\n2,2500\n3,300\n'],
      'empty.csv': ['', 'id,amount\n1,100\n2,2500\n3,300\n'],
      'packed.csv.gz': [GZIP.subarray(0, 30), GZIP.subarray(30)],
    },
  },
  ndjson: {
    read: { format: 'ndjson' },
    files: {
      'in-a-line': cut(JSON_ROWS.join('\n'), '"25'),
      'before-a-line-end': cut(JSON_ROWS.join('\n'), '"2500"}'),
    },
  },
  json: {
    read: { format: 'json' },
    files: { open: cut(`[${JSON_ROWS.join(',\n')}]`, ',\n'), closed: [`[${JSON_ROWS}]`, '\n'] },
  },
  xml: { read: { format: 'xml', path: 'row' }, files: { open: cut(`<rows>${XML_ROWS.join('')}</rows>`, '</row>') } },
  fixed: {
    read: { format: 'fixed', fields: FIELDS, trailer: TRAILER },
    files: { open: ['1100 \n22500\n', '3300 \nT\n'] },
  },
  raw: { read: { format: 'raw' }, files: { text: ['one\n', 'two\n'] } },
};
const MAILBOXES = ['folder', 'sftp'].flatMap((kind) => ['archive', 'delete', 'keep'].map((after) => ({ kind, after })));

let sftp, mill, gateway, paused;
const pollers = [];

const folderOf = (route, { kind, after }) => `${kind === 'sftp' ? sftp.root : mill.dir}/in/${route}/${after}`;
const nameOf = ({ kind, after }) => `${kind}-${after}`;

function routeOf(route, read, settings = {}) {
  const from = MAILBOXES.map((box) => {
    const path = folderOf(route, box);
    fs.mkdirSync(path, { recursive: true });
    const own = { path, name: nameOf(box), after: box.after, every: '500ms', settle: '500ms', ...settings };
    return { [box.kind]: box.kind === 'sftp' ? { ...sftp.settings, ...own } : own };
  });
  const out = ['raw', 'lines'].includes(read.format)
    ? { folder: { path: `out/${route}`, name: '{source}-{filename}', exists: 'suffix' } }
    : {
        map: { source: '$message.source', file: '$message.name', id: 'id', amount: 'amount' },
        batch: { window: '100ms' },
        folder: { path: `out/${route}` },
      };
  return { from, read, to: { out } };
}

function rowsOf(route, box, file) {
  const all = mill.batches(`out/${route}`).flat();
  return all.filter((row) => row.source === nameOf(box) && row.file === file).map(({ id, amount }) => ({ id, amount }));
}

const rawOf = (route, box, file) => fs.readFileSync(mill.path(`out/${route}/${nameOf(box)}-${file}`), 'utf8');
const deadOf = async (route) => (await gateway.call(`/api/routes/${route}/dead?limit=100`)).body.entries;

/** Gives a function that appends: through the handle that wrote `start`, or by opening the name again. */
function begin(path, start, { byName = false, agoMs = 0 } = {}) {
  fs.mkdirSync(dirname(path), { recursive: true });
  const handle = fs.openSync(path, 'w');
  fs.writeSync(handle, start);
  if (agoMs) fs.futimesSync(handle, new Date(), new Date(Date.now() - agoMs));
  return (more, { agoMs = 0 } = {}) => {
    fs.appendFileSync(byName ? path : handle, more);
    const time = new Date(Date.now() - agoMs);
    if (agoMs && byName) fs.utimesSync(path, time, time);
    else if (agoMs) fs.futimesSync(handle, time, time);
  };
}

const everywhere = (work) => Promise.all(MAILBOXES.map(work));
const arrives = (route, box, file, count) =>
  until(`${count} rows of ${file} from ${nameOf(box)}`, () => rowsOf(route, box, file).length >= count);

// The long pause begins here, and the tests of later growth run meanwhile. They date their files back in place of waiting.
beforeAll(async () => {
  [sftp, mill] = await Promise.all([startSftpServer(), install({})]);
  const routes = Object.entries(FORMATS).map(([route, { read }]) => [route, routeOf(route, read)]);
  const late = ['csv', 'json', 'raw', 'lines'].map((format) => [
    `late-${format}`,
    routeOf(`late-${format}`, { format }),
  ]);
  mill.configure({ routes: Object.fromEntries([...routes, ...late]) });
  const started = await Promise.all(
    ['gateway,splitter,repository,delivery', 'poller', 'poller'].map((role) => mill.start(role)),
  );
  gateway = started.shift();
  pollers.push(...started);

  const endings = MAILBOXES.flatMap((box) =>
    Object.entries(FORMATS).flatMap(([route, { files }]) =>
      Object.entries(files).flatMap(([name, [start, rest]]) =>
        [false, true].map((byName) => {
          const append = begin(`${folderOf(route, box)}/${byName ? 'named' : 'held'}-${name}`, start, { byName });
          // Nothing shows that a raw file has ended, so it would wait for another pause.
          return () => append(rest, { agoMs: route === 'raw' ? 60_000 : 0 });
        }),
      ),
    ),
  );
  for (const box of MAILBOXES) begin(`${folderOf('csv', box)}/no-line-end.csv`, 'id,amount\n1,100\n2,2500\n3,300');
  const rotated = begin(mill.path('in/rotated'), 'id,amount\n1,100\n2,25');
  fs.renameSync(mill.path('in/rotated'), `${folderOf('csv', MAILBOXES[0])}/moved-while-open.csv`);
  endings.push(() => rotated('00\n3,300\n'));
  paused = sleep(PAUSE_MS).then(() => endings.forEach((end) => end()));
});

afterAll(async () => {
  await paused;
  await Promise.all([mill?.close(), sftp?.stop()]);
});

test('a whole file passes those whose writers have paused, and a file that is renamed into place does not wait', async () => {
  for (const box of MAILBOXES) begin(`${folderOf('csv', box)}/whole.csv`, 'id,amount\n1,100\n');
  const [local] = MAILBOXES;
  mill.write('in/raw/archive/renamed', 'whole');
  await until('the renamed file', () => rawOf('raw', local, 'renamed') === 'whole');
  mill.write('in/csv/archive/renamed.csv', 'id,amount\n1,100');
  for (const box of MAILBOXES) begin(`${folderOf('raw', box)}/whole.gz`, GZIP);
  await arrives('csv', local, 'renamed.csv', 1);
  await everywhere((box) => until('the raw gzip file', () => rawOf('raw', box, 'whole.gz')));
  await everywhere((box) => arrives('csv', box, 'whole.csv', 1));
  for (const box of MAILBOXES) {
    expect(rowsOf('csv', box, 'held-in-a-line.csv')).toEqual([]);
    expect(rowsOf('csv', box, 'no-line-end.csv')).toEqual([]);
  }
});

test('later growth is delivered, again and again, though the pollers are killed', async () => {
  const appends = MAILBOXES.map((box) => begin(`${folderOf('late-csv', box)}/grows.csv`, 'id,amount\n1,100\n'));
  await everywhere((box) => arrives('late-csv', box, 'grows.csv', 1));
  for (const box of MAILBOXES.filter(({ after }) => after === 'delete'))
    expect(fs.readdirSync(folderOf('late-csv', box))).toEqual(['.millrace']);
  await Promise.all(pollers.map((poller) => poller.kill()));
  for (const append of appends) append('2,2500\n');
  await Promise.all([mill.start('poller'), mill.start('poller')]);
  await everywhere((box) => arrives('late-csv', box, 'grows.csv', 2));
  for (const append of appends) append('3,300\n');
  await everywhere((box) => arrives('late-csv', box, 'grows.csv', 3));

  await gateway.reaches('late-csv', ({ inFlight }) => inFlight === 0);
  for (const box of MAILBOXES) expect(rowsOf('late-csv', box, 'grows.csv')).toEqual(ROWS);
  const archive = `${folderOf('late-csv', MAILBOXES[0])}/.archive`;
  expect(fs.readdirSync(archive)).toEqual(['grows.csv']);
  expect(fs.readFileSync(`${archive}/grows.csv`, 'utf8')).toBe('id,amount\n1,100\n2,2500\n3,300\n');
  expect(await deadOf('late-csv')).toEqual([]);
});

test('where something went out cut, one dead letter says so, and nothing is lost', async () => {
  const agoMs = 60_000;
  const start = (route, box, name, text, byName = false) =>
    begin(`${folderOf(route, box)}/${name}`, text, { agoMs, byName });
  await everywhere(async (box) => {
    const held = start('late-csv', box, 'held.csv', 'id,amount\n1,100\n2,25');
    const named = start('late-csv', box, 'named.csv', 'id,amount\n1,100\n2,25', true);
    const json = start('late-json', box, 'pay.json', JSON_ROWS[0]);
    const raw = start('late-raw', box, 'blob', 'one');
    await Promise.all([
      arrives('late-csv', box, 'held.csv', 2),
      arrives('late-csv', box, 'named.csv', 2),
      arrives('late-json', box, 'pay.json', 1),
      until('the raw file', () => rawOf('late-raw', box, 'blob') === 'one'),
    ]);
    for (const append of [held, named]) append('00\n3,300\n');
    json(',', { agoMs });
    raw('two', { agoMs });
    for (const name of ['held.csv', 'named.csv']) await arrives('late-csv', box, name, 3);
  });

  const lettersOf = async (route, count) => {
    await gateway.reaches(route, ({ dead, inFlight }) => dead >= count && inFlight === 0);
    const letters = await deadOf(route);
    expect(letters).toHaveLength(count);
    const contentOf = async ({ id }) => (await fetch(`${gateway.url}/api/content/${id}/download`)).text();
    return Promise.all(letters.map(async (letter) => [letter.error, await contentOf(letter)]));
  };
  for (const [error, content] of await lettersOf('late-csv', 12)) {
    expect(error).toMatch(/^(held|named)\.csv: .*went out cut, as \{"id":"2","amount":"25"\}/);
    expect(JSON.parse(content)).toEqual(ROWS[1]);
  }
  for (const [error, content] of await lettersOf('late-json', 6)) {
    expect([error, content]).toEqual([
      expect.stringMatching(/^pay\.json: the file grew after 1 of its/),
      `${JSON_ROWS[0]},`,
    ]);
  }
  for (const [error, content] of await lettersOf('late-raw', 6)) {
    expect([error, content]).toEqual([expect.stringMatching(/^blob: it went out cut, with 3 bytes/), 'onetwo']);
  }
  for (const box of MAILBOXES) {
    for (const name of ['held.csv', 'named.csv'])
      expect(rowsOf('late-csv', box, name)).toEqual([ROWS[0], { id: '2', amount: '25' }, ROWS[2]]);
  }
});

test('what is appended by name to a line that went out cut is a dead letter', async () => {
  const boxes = MAILBOXES.filter(({ after }) => after !== 'keep');
  const appends = boxes.map((box) =>
    begin(`${folderOf('late-lines', box)}/log`, 'one\ntw', { agoMs: 60_000, byName: true }),
  );
  await gateway.reaches('late-lines', ({ items, inFlight }) => items === 2 * boxes.length && inFlight === 0);
  for (const append of appends) append('o\nthree\n');
  const status = await gateway.reaches(
    'late-lines',
    ({ messages, inFlight }) => messages === 2 * boxes.length && inFlight === 0,
  );
  expect(status.dead).toBe(boxes.length);
  for (const { error } of await deadOf('late-lines')) expect(error).toMatch(/^log: .*went out cut/);
});

test('a new file under an earlier name is a file of its own', async () => {
  await everywhere(async (box) => {
    const path = `${folderOf('late-csv', box)}/daily.csv`;
    begin(path, 'id,amount\n1,100\n');
    await arrives('late-csv', box, 'daily.csv', 1);
    begin(`${path}.tmp`, 'amount,id\n2500,2\n300,3\n');
    fs.renameSync(`${path}.tmp`, path);
    await arrives('late-csv', box, 'daily.csv', 3);
    expect(rowsOf('late-csv', box, 'daily.csv')).toEqual(ROWS);
  });
});

test('after a pause of 30 s every record arrives once, whole and in order', async () => {
  await paused;
  const cases = MAILBOXES.flatMap((box) =>
    Object.entries(FORMATS).flatMap(([route, { files }]) =>
      Object.keys(files).flatMap((name) => [`held-${name}`, `named-${name}`].map((file) => ({ route, box, file }))),
    ),
  ).concat(
    MAILBOXES.map((box) => ({ route: 'csv', box, file: 'no-line-end.csv' })),
    { route: 'csv', box: MAILBOXES[0], file: 'moved-while-open.csv' },
  );
  const outcomeOf = ({ route, box, file }) => (route === 'raw' ? rawOf(route, box, file) : rowsOf(route, box, file));
  for (const each of cases) await until(JSON.stringify(each), () => outcomeOf(each).length >= 3);
  for (const route of Object.keys(FORMATS)) {
    await gateway.reaches(route, ({ inFlight, parked, backlog }) => inFlight + parked + backlog.items === 0);
    expect(await deadOf(route)).toEqual([]);
  }
  expect(cases.map((each) => [each, outcomeOf(each)])).toEqual(
    cases.map((each) => [each, each.route === 'raw' ? 'one\ntwo\n' : ROWS]),
  );
  await audit(mill);
});
