import fs from 'node:fs';
import { stringify } from 'yaml';
import { receiver, system, until } from '../support/system';

const toFolder = (path, settings = {}) => ({
  from: [{ http: {} }],
  to: { out: { batch: { window: '100ms' }, folder: { path }, ...settings } },
});
const reload = (millrace, headers?) => millrace.call('/api/reload', { method: 'POST', headers });
const as = (token) => ({ authorization: `Bearer ${token}` });

test('routes are swapped, added and removed in every process, while no request fails and no batch is mixed', async () => {
  let answer;
  const mayAnswer = new Promise((resolve) => (answer = resolve));
  const slow = await receiver(async () => (await mayAnswer, { status: 200, body: { ok: true } }));
  const asking = (timeout) => ({
    from: [{ http: {} }],
    reply: { destination: 'out', timeout },
    to: { out: { http: { url: slow.url } } },
  });
  const marked = (version) =>
    toFolder('orders', { map: { n: 'n', version: `${version}` }, batch: { window: `${version}00ms` } });
  const [steady, old] = [toFolder('steady'), toFolder('old', { batch: { window: '1h' } })];
  const site = await system({ routes: { orders: marked(1), asking: asking('20s'), steady, old } });
  const [gateway, worker] = await Promise.all([
    site.start('gateway'),
    site.start('poller,splitter,repository,delivery'),
  ]);
  await gateway.post('old', { n: 0 });
  const waiting = gateway.post('asking', { n: 0 });
  await until('the call', () => slow.arrivals.length === 1);
  const [first] = (await gateway.call('/api/processes')).body;

  let [isSending, sent] = [true, 0];
  const statuses = new Set();
  const sending = (async () => {
    while (isSending) statuses.add((await gateway.post('orders', { n: sent++ })).status);
  })();
  await until('a batch', () => site.list('orders').length > 0);
  const added = { ...toFolder('added'), from: [{ folder: { path: 'in', settle: '0s' } }] };
  site.write('in/a.json', '{"n":1}');
  site.configure({ routes: { orders: marked(2), asking: asking('25s'), steady, added } });
  const { status, stdout } = await site.run('reload', '--url', gateway.url, '--json');
  const changes = { outcome: 'reloaded', added: ['added'], changed: ['orders', 'asking'], removed: ['old'] };
  expect([status, JSON.parse(stdout)]).toMatchObject([0, { complete: true, processes: [changes, changes] }]);
  answer();
  expect(await waiting).toMatchObject({ status: 200, body: { ok: true } });
  await until('a new batch', () => site.batches('orders').some(([item]) => item.version === 2));
  isSending = false;
  await sending;
  expect([...statuses]).toEqual([202]);

  await gateway.reaches('orders', ({ destinations }) => destinations.out.delivered === sent);
  const batches = site.batches('orders');
  expect(batches.filter((items) => new Set(items.map(({ version }) => version)).size > 1)).toEqual([]);
  expect(new Set(batches.flat().map(({ n }) => n)).size).toBe(sent);
  await gateway.reaches('added', ({ destinations }) => destinations.out.delivered === 1);
  expect((await gateway.post('old', {})).status).toBe(404);
  const { processes, removedRoutes } = (await gateway.call('/api/overview')).body;
  expect(removedRoutes).toMatchObject([{ name: 'old', destinations: { out: { pending: 1 } } }]);
  expect(processes[0].version).toMatch(/^[0-9a-f]{8}$/);
  expect(processes[0].version).not.toBe(first.version);
  expect(processes[1].version).toBe(processes[0].version);
  const { queues } = (await gateway.call('/queues/api/queues')).body;
  expect(new Set(queues.map(({ name }) => name.split('.')[0]))).toEqual(
    new Set(['orders', 'asking', 'steady', 'added']),
  );
  expect((await gateway.call('/api/events?kind=reload')).body.entries).toMatchObject([{ actor: 'local' }]);

  // A signal reaches one process only.
  site.configure({ routes: { ...site.config.routes, old: toFolder('old') } });
  worker.child.kill('SIGHUP');
  const outdated = async () => (await gateway.call('/api/processes')).body.find((one) => one.outdated);
  expect(await until('an outdated process', outdated)).toMatchObject({ pid: gateway.pid });
  expect(await Promise.all([gateway.kill('SIGTERM'), worker.kill('SIGTERM')])).toEqual([0, 0]);
  expect([...gateway.logs, ...worker.logs].filter(({ level }) => level === 'error')).toEqual([]);
});

test('a wrong configuration is refused and is a trouble until it is mended; users, channels and modules reload', async () => {
  const hook = await receiver();
  const users = { ada: { token: 'ada-secret-token', role: 'operator' } };
  const limited = { token: 'bob-secret-token', role: 'operator', routes: ['orders'] };
  const site = await system(
    { server: { users }, routes: { orders: toFolder('out', { map: './map.cjs' }) } },
    { unaudited: 'it has no server.token' },
  );
  site.write('map.cjs', "const { mark } = require('./mark.cjs'); module.exports = () => ({ mark });");
  site.write('mark.cjs', 'exports.mark = 1;');
  const millrace = await site.start();
  const ada = as(users.ada.token);
  const nextMark = async () => {
    const count = site.list('out').length;
    await millrace.post('orders', {});
    await until('a batch', () => site.list('out').length > count);
    return site.batches('out').at(-1)[0].mark;
  };
  const troubles = async (headers) => (await millrace.call('/api/overview', { headers })).body.troubles;
  const notify = { ops: { webhook: hook.url } };
  const good = { ...site.config, notify, server: { users: { ...users, bob: limited } } };
  site.configure(good);
  const both = await Promise.all([reload(millrace, ada), reload(millrace, ada)]);
  expect(both.map(({ status, body }) => body.detail ?? status)).toEqual([200, 200]);
  expect((await reload(millrace, as(limited.token))).status).toBe(403);
  expect((await millrace.call('/metrics')).status).toBe(401);

  site.write('mark.cjs', 'exports.mark = ;');
  expect(await reload(millrace, ada)).toMatchObject({
    status: 422,
    body: {
      processes: [
        { outcome: 'refused', errors: [expect.stringMatching(/^millrace.yaml:\d+.*map.cjs cannot be loaded/)] },
      ],
    },
  });
  site.write('mark.cjs', 'exports.mark = 2;');
  site.configure({ ...good, store: { password: 'store-secret' } });
  const error = 'store.password cannot change while Millrace runs. Restart it, or put the setting back.';
  expect(await site.run('reload', '--url', millrace.url, '--token', users.ada.token)).toMatchObject({
    status: 2,
    stderr: `${error}\n`,
  });
  expect(await nextMark()).toBe(1);
  expect(await troubles(ada)).toMatchObject([{ kind: 'configuration', label: 'Reload refused', cause: error }]);
  expect((await troubles(as(limited.token)))[0]).not.toHaveProperty('cause');
  await until('an alert', () => hook.arrivals.some(({ body }) => /Reload refused|was refused/.test(body)));

  site.configure({ ...good, server: { users } });
  expect((await reload(millrace, ada)).body.processes).toMatchObject([{ outcome: 'reloaded', changed: ['orders'] }]);
  expect(await nextMark()).toBe(2);
  expect(await troubles(ada)).toEqual([]);
  expect((await millrace.call('/api/routes', { headers: as(limited.token) })).status).toBe(401);
});

test('--watch follows a ConfigMap, new included files and tables, and waits for a file that is being written', async () => {
  const site = await system({ routes: { a: toFolder('../a') } });
  const textOf = (...names) =>
    stringify({
      store: site.config.store,
      include: ['more/*.yaml'],
      routes: Object.fromEntries(names.map((name) => [name, toFolder(`../${name}`)])),
    });
  const project = (folder, text) => {
    site.write(`mount/${folder}/millrace.yaml`, text);
    fs.symlinkSync(folder, site.path('mount/..data_tmp'));
    fs.renameSync(site.path('mount/..data_tmp'), site.path('mount/..data'));
  };
  const file = site.path('mount/millrace.yaml');
  project('..first', textOf('a'));
  fs.symlinkSync('..data/millrace.yaml', file);
  const millrace = await site.start(undefined, { args: ['--watch', '--config', file] });
  const reloads = () => millrace.logs.filter(({ msg }) => /^(Reloaded|Refused)/.test(msg));

  project('..second', textOf('a', 'b'));
  fs.rmSync(site.path('mount/..first'), { recursive: true });
  await until('the reload', () => reloads().length === 1);
  expect((await millrace.post('b', {})).status).toBe(202);

  // Its first part is a valid configuration without b.
  fs.writeFileSync(file, textOf('a'));
  await new Promise((resolve) => setTimeout(resolve, 1000));
  fs.appendFileSync(file, textOf('a', 'b', 'c').slice(textOf('a').length));
  await until('the reload', () => reloads().length === 2);

  // The table that it names is missing at first.
  const rows = {
    tables: { partners: { file: site.path('partners.csv'), key: 'id' } },
    routes: { 'to-${each.id}': { each: 'partners', ...toFolder('../${each.id}') } },
  };
  site.write('mount/more/partners.yaml', stringify(rows));
  await until('the refusal', () => reloads().length === 3);
  site.write('partners.csv', 'id\nacme\n');
  await until('the reload', () => reloads().length === 4);
  expect(reloads()).toMatchObject([
    { added: ['b'], changed: [], removed: [] },
    { added: ['c'], changed: [], removed: [] },
    { errors: [expect.stringContaining('tables.partners')] },
    { added: ['to-acme'], changed: [], removed: [] },
  ]);
});

test('callers who are queued for a reply destination or route that is removed get their replies', async () => {
  let answer;
  const mayAnswer = new Promise((resolve) => (answer = resolve));
  const slow = await receiver(async () => (await mayAnswer, { status: 200, body: { ok: true } }));
  const asking = (destination) => ({
    from: [{ http: {} }],
    reply: { destination, timeout: '15s' },
    to: { [destination]: { concurrency: 1, http: { url: slow.url } } },
  });
  const site = await system({ routes: { moved: asking('old'), gone: asking('old') } });
  const [gateway] = await Promise.all([site.start('gateway'), site.start('poller,splitter,repository,delivery')]);
  const waiting = [];
  for (const count of [1, 2, 3]) {
    for (const route of ['moved', 'gone']) {
      waiting.push(gateway.post(route, { count }));
      await gateway.reaches(route, ({ destinations }) => destinations.old.pending === count);
    }
  }
  site.configure({ routes: { moved: asking('new') } });
  expect((await reload(gateway)).status).toBe(200);
  waiting.push(gateway.post('moved', {}));
  answer();
  expect((await Promise.all(waiting)).map(({ status }) => status)).toEqual(Array(7).fill(200));
  expect(slow.arrivals).toHaveLength(7);
});
