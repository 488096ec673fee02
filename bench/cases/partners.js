const assert = require('node:assert/strict');
const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { median } = require('../bench');
const { sftp } = require('../load/partners');
const { cpuSeconds, residentBytes, stopwatch } = require('../usage');

exports.about = '1,000 partners with a route each: starting, at rest, one file, and a file for all at once';

const orderOf = (id) =>
  [
    `ISA*00*          *00*          *ZZ*${id.padEnd(15)}*ZZ*US             *270105*1200*U*00401*000000001*0*P*>`,
    `GS*PO*${id}*US*20270105*1200*1*X*004010`,
    'ST*850*0001',
    'BEG*00*SA*4500012345**20270105',
    'PO1*1*12*EA*9.5**VP*A-100',
    'SE*4*0001',
    'GE*1*1',
    'IEA*1*000000001',
    '',
  ].join('~');

const ID = '${each.id}';
const DESTINATIONS = ['acks', 'erp'];

const configOf = (source) => ({
  tables: {
    partners: { file: 'partners.csv', key: 'id' },
    materials: { file: 'materials.csv', key: ['partner', 'theirs'] },
  },
  routes: {
    [`orders-${ID}`]: {
      each: 'partners',
      from: [source],
      read: { format: 'x12', acknowledge: { to: 'acks', kind: '997' } },
      to: {
        acks: { folder: { path: `acks/${ID}` } },
        erp: {
          map: {
            order: 'segments[tag = "BEG"][0].BEG03',
            material: '$table("materials", sender, segments[tag = "PO1"][0].PO107).ours',
          },
          batch: { count: 1 },
          folder: { path: `erp/${ID}` },
        },
      },
    },
  },
});

const tablesOf = (ids) => ({
  'partners.csv': ['id', ...ids, ''].join('\n'),
  'materials.csv': ['partner,theirs,ours', ...ids.map((id) => `${id},A-100,M-${id}`), ''].join('\n'),
});

async function connections(store) {
  return Number(/connected_clients:(\d+)/.exec(await store.call('INFO', 'clients'))[1]);
}

/** The established TCP connections to a port. */
function connectionsTo(port) {
  const rows = fs
    .readFileSync('/proc/net/tcp', 'utf8')
    .split('\n')
    .slice(1, -1)
    .map((row) => row.trim().split(/\s+/));
  return rows.filter(([, , remote, state]) => state === '01' && parseInt(remote.split(':')[1], 16) === port).length;
}

/** Gives each partner a file, and waits until both destinations have it. */
async function deliver({ installation, store, gateway }, ids, name) {
  const count = (id) => Math.min(...DESTINATIONS.map((to) => installation.list(`${to}/${id}`).length));
  const waiting = ids.map((id) => [id, count(id) + 1]);
  const elapsed = stopwatch();
  for (const id of ids) installation.write(`in/${id}/${name}`, orderOf(id));
  let peakConnections = 0;
  while (waiting.length > 0) {
    assert.ok(elapsed() < 120, `${waiting.length} partners' files were not delivered:\n${gateway.stderr.slice(-2000)}`);
    await sleep(ids.length > 1 ? 200 : 10);
    peakConnections = Math.max(peakConnections, await connections(store));
    while (waiting.length > 0 && count(waiting.at(-1)[0]) === waiting.at(-1)[1]) waiting.pop();
  }
  return { seconds: elapsed(), peakConnections };
}

async function secondsToGet({ gateway }, path) {
  const elapsed = stopwatch();
  assert.equal((await gateway.call(path)).status, 200);
  return elapsed();
}

async function rest(product, seconds) {
  const [elapsed, used] = [stopwatch(), product.meter()];
  await sleep(seconds * 1000);
  const { processCpuSeconds, storeCpuSeconds } = used();
  return {
    process: (100 * processCpuSeconds) / elapsed(),
    store: (100 * storeCpuSeconds) / elapsed(),
    bytes: residentBytes(product.gateway.pid),
    connections: await connections(product.store),
  };
}

exports.run = async (bench) => {
  const ids = Array.from({ length: 1000 }, (_, at) => `p${at}`);
  const files = tablesOf(ids);

  async function start(trial) {
    const product = await trial.product(configOf({ folder: { path: `in/${ID}` } }), { roles: [], files });
    for (const id of ids) fs.mkdirSync(product.installation.path('in', id), { recursive: true });
    const elapsed = stopwatch();
    const { pid } = await product.add();
    return { product, startSeconds: elapsed(), startCpuSeconds: cpuSeconds(pid) };
  }

  async function idle(trial) {
    const { product, ...started } = await start(trial);
    await sleep(bench.seconds(15) * 1000);
    // A whole minute has all the work that comes round.
    const resting = await rest(product, bench.seconds(60));
    const pages = {};
    for (const path of ['/metrics', '/api/routes']) pages[path] = await secondsToGet(product, path);
    const times = [];
    for (const id of ids.slice(0, bench.count(5))) times.push((await deliver(product, [id], 'one.edi')).seconds);
    return { ...started, ...resting, ...pages, oneSeconds: median(times) };
  }
  const cpu = { unit: '% of a core' };
  await bench.compare('partners: idle', { idle }, ({ idle }) => [
    { what: 'start', value: idle.startSeconds, unit: 's', under: 10 },
    { what: 'CPU to start', value: idle.startCpuSeconds, unit: 's' },
    { what: 'process', value: idle.process, ...cpu },
    { what: 'store', value: idle.store, ...cpu },
    { what: 'both', value: idle.process + idle.store, ...cpu, under: 10 },
    { what: 'memory', value: idle.bytes / 1e6, unit: 'MB', under: 600 },
    { what: 'store connections', value: idle.connections, unit: '', under: 200 },
    { what: '/metrics', value: idle['/metrics'], unit: 's' },
    { what: '/api/routes', value: idle['/api/routes'], unit: 's' },
    { what: "one partner's file, from arrival to delivery", value: idle.oneSeconds, unit: 's' },
  ]);

  async function onServer(trial) {
    const { at } = await sftp(trial);
    for (const id of ids) fs.mkdirSync(at(`in/${id}`).path);
    const product = await trial.product(configOf({ sftp: at(`in/${ID}`) }), { files });
    await sleep(bench.seconds(15) * 1000);
    return { ...(await rest(product, bench.seconds(60))), sessions: connectionsTo(at('in').port) };
  }
  await bench.compare('partners: one SFTP account', { onServer }, ({ onServer }) => [
    { what: 'process and store at rest', value: onServer.process + onServer.store, ...cpu },
    { what: 'connections to the server', value: onServer.sessions, unit: '', under: 5 },
  ]);

  async function all(trial) {
    const { product } = await start(trial);
    const used = product.meter();
    return { ...(await deliver(product, ids, 'all.edi')), ...used() };
  }
  await bench.compare('partners: a file for each', { all }, ({ all }) => [
    { what: 'all delivered', value: all.seconds, unit: 's' },
    { what: 'CPU of the process', value: all.processCpuSeconds, unit: 's' },
    { what: 'CPU of the store', value: all.storeCpuSeconds, unit: 's' },
    { what: 'peak memory', value: all.peakBytes / 1e6, unit: 'MB', under: 600 },
    { what: 'peak store connections', value: all.peakConnections, unit: '', under: 200 },
  ]);
};
