import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { basename, dirname } from 'node:path';
import { listsFilesAsFolders, startSftpGateway } from '../../testing/sftp-gateway';
import { delivered, MB, numbers, QUICK, wideLine } from '../support/places';
import { afterwards, ndjson, range, system, until } from '../support/system';

async function gatewayWith(habits) {
  const gateway = await startSftpGateway(habits);
  afterwards(() => gateway.stop());
  return Object.assign(gateway, {
    at(folder, more = {}) {
      fs.mkdirSync(`${gateway.root}/${folder}`, { recursive: true });
      return { sftp: { ...gateway.settings, path: `${gateway.root}/${folder}`, ...QUICK, ...more } };
    },
    put(path, content) {
      fs.mkdirSync(dirname(`${gateway.root}/${path}`), { recursive: true });
      fs.writeFileSync(`${gateway.root}/${path}`, content);
    },
    files: () =>
      fs
        .readdirSync(gateway.root, { recursive: true })
        .filter((path) => fs.statSync(`${gateway.root}/${path}`).isFile()),
  });
}

const routeFrom = (from, more = {}) => ({
  from,
  read: { format: 'ndjson' },
  to: { out: { batch: { window: '100ms' }, folder: { path: 'out' } } },
  ...more,
});
const wideLines = (count, first = 0) => range(count, first).map(wideLine).join('');
const sorted = (mill) =>
  numbers(mill)
    .map(Number)
    .sort((a, b) => a - b);

test('files that can be read once arrive, with every `after`, where nothing can be renamed or created', async () => {
  const gateway = await gatewayWith({ readsOnce: true, noRename: true, noMkdir: true });
  const from = [
    gateway.at('archive'),
    gateway.at('delete', { after: 'delete', settle: '0s' }),
    gateway.at('keep', { after: 'keep' }),
    gateway.at('marked', { marker: '.done' }),
  ];
  const raw = {
    from: [gateway.at('raw')],
    read: { format: 'raw' },
    to: { out: { folder: { path: 'raw', name: '{filename}' } } },
  };
  const mill = await system({ routes: { files: routeFrom(from), raw } });
  const [large, broken] = [randomBytes(9 * MB), randomBytes(2 * MB)];
  for (const n of range(90)) gateway.put(`${['archive', 'delete', 'keep'][n % 3]}/${n}`, ndjson([{ n }]));
  gateway.put('marked/a', wideLines(400, 90));
  gateway.put('marked/a.done', '');
  gateway.put('archive/broken.gz', broken);
  gateway.put('raw/large', large);
  gateway.put('raw/empty', '');
  const millrace = await mill.start();

  await millrace.reaches(
    'files',
    (status) => delivered(490)(status) && status.dead === 1 && status.problems.length === 0,
  );
  await millrace.reaches('raw', delivered(2));
  expect(sorted(mill)).toEqual(range(490));
  expect(large.equals(fs.readFileSync(mill.path('raw/large')))).toBe(true);
  const [letter] = (await millrace.call('/api/routes/files/dead')).body.entries;
  const content = await (await fetch(`${millrace.url}/api/content/${letter.id}/download`)).arrayBuffer();
  expect(broken.equals(Buffer.from(content))).toBe(true);
  expect(gateway.files()).toEqual([]);
  expect(await mill.server.call('KEYS', '*:blob:*-m*!*')).toEqual([]);
});

test('they outlast backpressure, SIGTERM and a killed splitter, and only one that is cut off is lost, by name', async () => {
  const gateway = await gatewayWith({ readsOnce: true });
  const mill = await system({
    store: { spill: { folder: { path: 'spill' } } },
    routes: { files: routeFrom([gateway.at('in')], { perJob: 2, backlog: { items: 1500 } }) },
  });
  gateway.put('in/0', wideLines(9000));
  for (const n of range(6, 1)) gateway.put(`in/${n}`, wideLines(100, 8900 + 100 * n));
  const poller = mill.spawn(['run', '--port', '0', '--role', 'poller']);
  gateway.hangsUp = (moment, request) => void (request === 'READ' && !poller.child.killed && poller.kill('SIGTERM'));
  expect(await poller.exited).toBe(0);
  const [rest, splitter] = await Promise.all([mill.start('gateway,poller,repository'), mill.start('splitter')]);
  await rest.reaches('files', ({ items }) => items >= 1500);
  await splitter.kill();
  await mill.start('splitter,delivery');
  expect(await rest.reaches('files', delivered(9600))).toMatchObject({ dead: 0 });
  expect(numbers(mill).map(Number)).toEqual(range(9600));

  gateway.hangsUp = (moment, request) => request === 'READ';
  gateway.put('in/cut-off', ndjson([{ n: -1 }]));
  await rest.reaches('files', ({ dead, inFlight }) => dead === 1 && inFlight === 0);
  const [letter] = (await rest.call('/api/routes/files/dead')).body.entries;
  expect(letter.error).toMatch(/^cut-off: it left the server.*ask the sender/);
});

test('a poller that wakes to find its file archived by another does not deliver it again', async () => {
  const gateway = await gatewayWith({});
  const mill = await system({ routes: { files: routeFrom([gateway.at('in')]) } });
  const frozen = await mill.start('poller');
  await new Promise((reading) => {
    gateway.hangsUp = (_moment, request) => {
      if (request !== 'READ') return;
      gateway.hangsUp = undefined;
      reading(frozen.child.kill('SIGSTOP'));
    };
    gateway.put('in/a', ndjson([{ n: 0 }]));
  });
  const millrace = await mill.start();
  await millrace.reaches('files', (status) => delivered(1)(status) && status.inFlight === 0);
  frozen.child.kill('SIGCONT');
  expect(await frozen.kill('SIGTERM')).toBe(0);
  expect(await millrace.status('files')).toMatchObject({ messages: 1 });
});

test('a file keeps its place in the order while the last of its name is being archived', async () => {
  const gateway = await gatewayWith({});
  const mill = await system({ routes: { files: routeFrom([gateway.at('in')], { read: { format: 'csv' } }) } });
  gateway.hangsUp = (moment, request, _from, to) => {
    if (moment !== 'after' || request !== 'RENAME' || !to.includes('.archive')) return false;
    gateway.hangsUp = undefined;
    gateway.put('in/a.csv', 'n\n1\n');
    gateway.put('in/b.csv', 'n\n2\n');
    return true;
  };
  gateway.put('in/a.csv', 'n\n0\n');
  await (await mill.start()).reaches('files', delivered(3));
  expect(numbers(mill).map(Number)).toEqual(range(3));
});

test('a server without FSTAT or type bits is served like any other, and a file there may still be read once', async () => {
  const gateway = await gatewayWith({ noFstat: true, noTypeBits: true });
  const from = [gateway.at('flat'), gateway.at('deep', { recursive: true, settle: '0s' })];
  const mill = await system({ routes: { files: routeFrom(from) } });
  gateway.put('flat/a', ndjson([{ n: 0 }]));
  gateway.put('flat/below/a', ndjson([{ n: -1 }]));
  gateway.put('deep/below/a', wideLines(400, 1));
  const millrace = await mill.start();
  await millrace.reaches('files', delivered(401));
  expect(gateway.files().sort()).toEqual(['deep/.archive/below/a', 'flat/.archive/a', 'flat/below/a']);

  gateway.habits.readsOnce = true;
  gateway.put('flat/b', ndjson([{ n: 401 }]));
  gateway.put('deep/b', ndjson([{ n: 402 }]));
  expect(await millrace.reaches('files', delivered(403))).toMatchObject({ dead: 0, problems: [] });
  expect(sorted(mill)).toEqual(range(403));
});

test('a server that removes a file once it is closed loses none, and one that is too large is not opened', async () => {
  const gateway = await gatewayWith({});
  const mill = await system({ store: { memory: '16MiB' }, routes: { files: routeFrom([gateway.at('in')]) } });
  gateway.put('in/a', wideLines(100));
  gateway.put('in/large', wideLines(9000));
  let opened;
  gateway.hangsUp = (moment, request, name) => {
    if (request === 'READ') opened = `${gateway.root}/in/a`;
    if (request === 'CLOSE' && opened && name) setTimeout(() => fs.rmSync(opened, { force: true }), 100);
  };
  const millrace = await mill.start();
  await millrace.reaches('files', delivered(100));
  await until('the obstacle', async () =>
    /"large" cannot be taken.*Set store.spill/.test((await millrace.status('files')).problems[0].error),
  );
  expect([sorted(mill), gateway.files()]).toEqual([range(100), ['in/large']]);
});

const fail = (code) => {
  throw Object.assign(new Error(code), { code });
};

/** Says only "Failure" where others say that there is no such file. */
function failsBarely(_, usual) {
  try {
    return usual();
  } catch (error) {
    return fail(error.code === 'ENOENT' ? 'EFAILURE' : error.code);
  }
}

function removesWhenClosed() {
  const paths = new Map();
  return (request, usual, subject) => {
    const answer = usual();
    if (request === 'OPEN') paths.set(String(answer[1]), subject);
    if (request === 'CLOSE' && paths.has(String(subject))) fs.rmSync(paths.get(String(subject)), { force: true });
    return answer;
  };
}

const lacks =
  (...requests) =>
  (request, usual) =>
    requests.includes(request) ? fail('ENOTSUP') : usual();

function untypedStat(request, usual) {
  const answer = usual();
  if (request.endsWith('STAT')) answer[1].mode &= 0o777;
  return answer;
}

test('servers that answer in other ways lose no file', async () => {
  const variants = {
    'bare-failure': [{}, failsBarely],
    'bare-failure-once': [{ readsOnce: true }, failsBarely],
    'says-openssh': [{ ident: 'OpenSSH_9.2p1' }, removesWhenClosed()],
    'no-lstat': [{}, lacks('LSTAT')],
    'no-stat': [{ readsOnce: true }, lacks('LSTAT', 'STAT')],
    'fails-at-the-end': [
      { readsOnce: true },
      (request, usual, _, offset) => (request === 'READ' && offset > 0 ? fail('EFAILURE') : usual()),
    ],
    'opens-files-as-folders': [
      { noTypeBits: true },
      (request, usual, path) => {
        if (request === 'OPENDIR' && path.endsWith('/a')) return ['handle', Buffer.from('none')];
        return untypedStat(request, usual);
      },
    ],
    'lists-files-as-empty-folders': [
      { noTypeBits: true },
      (request, usual, subject) => listsFilesAsFolders(request, () => untypedStat(request, usual), subject),
    ],
  };
  const routes = {};
  for (const [name, [habits, answers]] of Object.entries(variants)) {
    const gateway = Object.assign(await gatewayWith(habits), { answers });
    gateway.put('in/a', ndjson([{ n: Object.keys(routes).length }]));
    routes[name] = routeFrom([gateway.at('in')]);
  }
  const mill = await system({ routes });
  const millrace = await mill.start();
  for (const name of Object.keys(routes))
    expect(await millrace.reaches(name, delivered(1))).toMatchObject({ name, dead: 0 });
  expect(sorted(mill)).toEqual(range(Object.keys(routes).length));
});

test('`staging: none` needs nothing but to upload', async () => {
  const gateway = await gatewayWith({ collectsOnClose: true });
  gateway.answers = (request, usual) => (['OPEN', 'WRITE', 'CLOSE'].includes(request) ? usual() : fail('EACCES'));
  const to = { out: { sftp: { ...gateway.settings, path: gateway.root, name: 'order-{seq}', staging: 'none' } } };
  const millrace = await (await system({ routes: { files: { from: [{ http: {} }], to } } })).start();
  await millrace.post('files', { n: 1 });
  await millrace.reaches('files', delivered(1));
  expect(gateway.collected.map(({ name }) => name)).toEqual(['order-0000000001']);
});

/** Goes on listing a file that has been opened, and refuses to open it again under any name. */
function refusesSecondOpening(code) {
  const opened = new Set();
  return (request, usual, path) => {
    if (request !== 'OPEN') return usual();
    const { ino, mtimeMs } = fs.statSync(path);
    return opened.size === opened.add(`${ino} ${mtimeMs}`).size ? fail(code) : usual();
  };
}

test('a file that stays listed after its only reading arrives once, and is left alone, also after a restart', async () => {
  const variants = {
    denied: ['EACCES', {}, {}],
    missing: ['ENOENT', {}, { after: 'delete', settle: '0s' }],
    failure: ['EFAILURE', {}, {}],
    kept: ['EFAILURE', { noRename: true, noMkdir: true }, { after: 'keep' }],
  };
  const [routes, gateways] = [{}, []];
  for (const [name, [code, habits, settings]] of Object.entries(variants)) {
    const gateway = Object.assign(await gatewayWith(habits), { answers: refusesSecondOpening(code) });
    routes[name] = routeFrom([gateway.at('in', { match: 'a*', ...settings }), gateway.at('in', { match: 'b*' })]);
    gateways.push(gateway);
  }
  const mill = await system({ routes });
  let count = 0;
  async function arrives(millrace, path, each) {
    for (const gateway of gateways) gateway.put(path, ndjson([{ n: count++ }]));
    for (const name of Object.keys(routes)) {
      const isOver = (status) => delivered(each)(status) && status.inFlight === 0;
      const status = await millrace.reaches(name, (now) => isOver(now) || now.problems.length + now.dead > 0);
      expect(status).toMatchObject({ name, dead: 0, problems: [] });
    }
  }
  const first = await mill.start();
  await arrives(first, 'in/a', 1);
  await arrives(first, 'in/a2', 2);
  await first.kill();

  const opened = [];
  for (const gateway of gateways)
    gateway.hangsUp = (_, request, path) => void (request === 'OPEN' && opened.push(basename(path)));
  const second = await mill.start();
  await arrives(second, 'in/b', 3);
  expect(new Set(opened)).toEqual(new Set(['b']));
  await arrives(second, 'in/a', 4);
  expect(sorted(mill)).toEqual(range(count));
});

test('a listed file that the server fails to open is named, and holds up no other', async () => {
  const gateway = await gatewayWith({});
  gateway.answers = (request, usual, path) => (request === 'OPEN' && path.endsWith('/a') ? fail('EFAILURE') : usual());
  const mill = await system({ routes: { files: routeFrom([gateway.at('in')]) } });
  for (const [n, name] of ['a', 'b'].entries()) gateway.put(`in/${name}`, ndjson([{ n }]));
  const millrace = await mill.start();
  const isNamed = ({ error }) => error.startsWith('"a" cannot be taken');
  await millrace.reaches('files', (status) => delivered(1)(status) && status.problems.some(isNamed));
  expect(sorted(mill)).toEqual([1]);
});
