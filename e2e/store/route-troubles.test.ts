// What goes wrong in one route shows in its status, can be mended, and leaves the others alone.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { besideHealthy, childrenOf, MB, peakBytes } from '../support/neighbours';
import { numbered, routeTo, send } from '../support/orders';
import { afterwards, MINUTE, ndjson, range, receiver, until } from '../support/system';

const toFolder = { folder: { path: 'out' } };

test('uploads that stall take no room from another route, and are timed out', async () => {
  const { millrace, expectHealthy } = await besideHealthy({ orders: routeTo(toFolder) });
  const body = Buffer.alloc(19 * MB, ' ');
  const stalled = [];
  while (stalled.length < 7) {
    const request = http.request(`${millrace.url}/in/orders`, {
      method: 'POST',
      headers: { 'content-length': 20 * MB },
    });
    afterwards(() => request.on('error', () => undefined).destroy());
    stalled.push(once(request, 'response').then(([{ statusCode }]) => statusCode));
    await new Promise((resolve) => request.write(body, resolve));
  }
  const large = { text: 'x'.repeat(5 * MB) };
  expect((await millrace.post('orders', large)).status).toBe(429);
  await expectHealthy(large);
  expect(await Promise.all(stalled)).toEqual(Array(7).fill(408));
  await until('room again', async () => (await millrace.post('orders', large)).status === 202);
});

describe('a map module', () => {
  const withModule = (text) => (site) => site.write('map.cjs', `module.exports = ${text};`);
  const mapped = (name) => routeTo({ map: './map.cjs', folder: { path: name } });

  test('that aborts the engine kills only its item', async () => {
    const prepare = withModule(`(item) => (item.n === 2 ? 'x'.repeat(2e8).split('') : item)`);
    const { site, millrace, whileHealthy } = await besideHealthy({ orders: mapped('out') }, {}, { prepare });
    const id = await send(millrace, numbered(5));
    await whileHealthy(millrace.reaches('orders', ({ destinations }) => destinations.out.delivered === 4));
    expect(
      site
        .batches('out')
        .flat()
        .map(({ n }) => n),
    ).toEqual([0, 1, 3, 4]);
    expect((await millrace.call('/api/routes/orders/dead')).body.entries).toMatchObject([
      { id: `${id}.3`, error: expect.stringMatching(/map\.cjs: it (crashed its process|did not finish)/) },
    ]);
  });

  test('that 40 routes share takes under 300 MB in all, and no process where no route needs it', async () => {
    const routes = Object.fromEntries(range(40).map((at) => [`r${at}`, mapped(`out/${at}`)]));
    const { site, millrace, expectHealthy } = await besideHealthy(
      routes,
      {},
      { prepare: withModule('(item) => item') },
    );
    await Promise.all(range(40).map((at) => send(millrace, numbered(1), `r${at}`)));
    await until('every file', () => range(40).every((at) => site.list(`out/${at}`).length === 1));
    const processes = [millrace.pid, ...childrenOf(millrace)];
    expect(processes.reduce((sum, pid) => sum + peakBytes(pid), 0)).toBeLessThan(300 * MB);
    await expectHealthy();
    await until('the pool to shrink', () => childrenOf(millrace).length === 1);
    const other = await site.start(undefined, { args: ['--route', 'healthy'] });
    await until('no process for modules', () => childrenOf(other).length === 0);
  });

  test('that slows down lets other modules have their turn', async () => {
    const prepare = withModule(`async (item) => {
      if (item.slow) await new Promise((resolve) => setTimeout(resolve, 1000, console.log(item.slow)));
      return item;
    }`);
    const slow = range(4).map((at) => `slow-${at}`);
    const routes = Object.fromEntries([...slow, 'good'].map((name) => [name, mapped(name)]));
    const { site, millrace } = await besideHealthy(routes, {}, { prepare });
    for (const name of slow) await send(millrace, [...numbered(16), ...Array(200).fill({ slow: name })], name);
    await until('all four to be slow', () => slow.every((name) => millrace.stdout.includes(name)));
    await send(millrace, numbered(3), 'good');
    await until('the good items', () => site.list('good').length === 3);
  });

  test('that no longer loads keeps its items waiting, and says so', async () => {
    const prepare = withModule('(item) => (item.exits ? process.exit() : item)');
    const { site, millrace, expectHealthy } = await besideHealthy({ orders: mapped('out') }, {}, { prepare });
    await send(millrace, [{ exits: true }]);
    await millrace.reaches('orders', ({ dead }) => dead === 1);
    withModule('(half edited')(site);
    await send(millrace, numbered(600));
    const { problems } = await millrace.reaches('orders', (status) => status.problems.length > 0);
    expect(problems[0].error).toMatch(/map\.cjs cannot be loaded/);
    await expectHealthy();
    prepare(site);
    expect(await millrace.reaches('orders', ({ items }) => items === 601)).toMatchObject({ dead: 1 });
  });

  test('that hangs leaves a process for the modules of other routes, and does not outlive Millrace', async () => {
    const prepare = withModule(`(item) => { if (item.hangs) { console.log('hanging'); for (;;); } return item; }`);
    const { site, millrace } = await besideHealthy({ bad: mapped('bad'), good: mapped('good') }, {}, { prepare });
    await send(millrace, Array(20).fill({ hangs: true }), 'bad');
    await until('the loop', () => millrace.stdout.includes('hanging'));
    await send(millrace, numbered(3), 'good');
    await until('the good items', () => site.list('good').length === 3);
    expect((await millrace.status('bad')).dead).toBe(0);
    const children = childrenOf(millrace);
    millrace.child.kill('SIGKILL');
    const isRunning = (pid) =>
      fs.existsSync(`/proc/${pid}`) && !/\) Z/.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
    await until('its processes to end', () => !children.some(isRunning));
  });
});

test('a batch whose spill file is missing says so, and can be skipped without harm to the items that are there', async () => {
  const orders = routeTo({ ...toFolder, batch: { count: 2 } });
  const store = { spill: { folder: { path: 'spill' } } };
  const { site, millrace, api, whileHealthy } = await besideHealthy({ orders }, { store });
  await api('routes/orders/pause');
  const lost = await send(millrace, [{ text: 'x'.repeat(5 * MB) }]);
  await send(millrace, numbered(3, 1));
  await millrace.reaches('orders', ({ destinations }) => destinations.out.batches === 2);
  fs.rmSync(site.path('spill/millrace/orders', site.list('spill/millrace/orders')[0]));
  await api('routes/orders/resume');
  const { out } = (await millrace.reaches('orders', ({ destinations }) => destinations.out.failing)).destinations;
  expect(out.error).toMatch(/is missing from the spill/);

  expect((await api(`batches/${out.failing}/skip`)).status).toBe(200);
  await whileHealthy(millrace.reaches('orders', ({ dead, backlog }) => dead === 2 && backlog.items === 0));
  expect((await api('routes/orders/dead/retry', { all: true })).body).toMatchObject({
    count: 1,
    refused: [{ id: `${lost}.1`, reason: expect.stringContaining('was not kept') }],
  });
  await send(millrace, numbered(1, 4));
  await millrace.reaches('orders', ({ destinations }) => destinations.out.delivered === 4);
  expect(
    site
      .batches('out')
      .flat()
      .map(({ n }) => n)
      .sort(),
  ).toEqual([1, 2, 3, 4]);
});

test('dead letters whose spill file is missing are not retried, and so hold up no other retry', async () => {
  const store = { spill: { folder: { path: 'spill' } } };
  const { site, millrace, api, whileHealthy } = await besideHealthy({ orders: routeTo(toFolder) }, { store });
  await millrace.post('orders', 'broken\n'.repeat(60));
  await millrace.reaches('orders', ({ dead, storedBytes }) => dead === 60 && storedBytes === 0);
  fs.rmSync(site.path('spill/millrace/orders'), { recursive: true });
  const { body } = await whileHealthy(api('routes/orders/dead/retry', { all: true }));
  expect([body.count, body.refused[0].reason]).toEqual([0, expect.stringContaining('missing from the spill')]);
});

test('a claimed file that keeps changing shows as a problem, and then makes way as a dead letter', async () => {
  const orders = routeTo(toFolder, { from: [{ folder: { path: 'in', settle: '0s' } }], read: { format: 'json' } });
  // Each reading of the file writes to it, as a writer that is always quicker would.
  const prepare = (site) =>
    site.write(
      'writer.js',
      `const fs = require('node:fs');
      const { read } = fs;
      fs.read = (fd, ...rest) => {
        const path = fs.readlinkSync('/proc/self/fd/' + fd);
        if (path.endsWith('a.json')) fs.appendFileSync(path, ' ');
        return read(fd, ...rest);
      };`,
    );
  const options = { clocked: true, prepare, start: { nodeArgs: ['--require', './writer.js'] } };
  const { site, millrace, whileHealthy } = await besideHealthy({ orders }, {}, options);
  site.write('in/a.json', `{"n":0}${' '.repeat(MB)}`);
  const { problems } = await whileHealthy(millrace.reaches('orders', (status) => status.problems.length > 0));
  expect(problems).toMatchObject([{ step: 'reading', error: 'a.json is still being written to.' }]);
  site.write('in/b.json', '{"n":1}');
  site.clock.advance(2 * MINUTE);
  await millrace.reaches('orders', (status) => status.destinations.out.delivered === 1 && status.problems.length === 0);
  expect(site.batches('out')).toEqual([[{ n: 1 }]]);
  expect((await millrace.call('/api/routes/orders/dead')).body.entries[0].error).toMatch(/a\.json: it kept changing/);
  const unreadable = () => fs.readdirSync(site.path('in/.unreadable'), { recursive: true });
  await until('the file to be put away', () => unreadable().some((name) => name.endsWith('a.json')));
});

test('a call that hangs on a network mount is given up and named, though other calls to it are answered', async () => {
  // A mount that is no local disk, below the folder, has the folder's calls made by threads.
  const within = ['unshare', '-rm', 'sh', '-c', 'mkdir -p out/net && mount -t devpts net out/net && exec "$@"', 'sh'];
  const prepare = (site) =>
    site.write(
      'hang.js',
      `const fs = require('node:fs');
      const { renameSync } = fs;
      fs.renameSync = (from, to) => {
        while (to.includes('stuck') && !fs.existsSync('back')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
        renameSync(from, to);
      };`,
    );
  const orders = routeTo({ key: 'key', folder: { path: 'out', name: '{key}-{seq}.ndjson' } });
  const start = { within, env: { NODE_OPTIONS: '--require ./hang.js' } };
  const { site, millrace, whileHealthy } = await besideHealthy({ orders }, {}, { prepare, start });
  await send(millrace, [{ key: 'stuck' }]);
  let others = 0;
  const failure = async () => {
    await sleep(1000);
    await send(millrace, [{ key: 'other', n: others++ }]);
    return (await millrace.reaches('orders', ({ destinations }) => destinations.out.delivered === others)).destinations
      .out.error;
  };
  expect(await whileHealthy(until('the failure', failure, 2 * MINUTE))).toMatch(/out\/net has not answered for 60 s/);

  site.write('back', '');
  await millrace.reaches('orders', ({ destinations }) => destinations.out.delivered === others + 1);
  expect(site.list('out').filter((name) => name.startsWith('stuck'))).toHaveLength(1);
});

test('after the clock steps back ten minutes, windows close, backoffs end and rates go on', async () => {
  const flaky = await receiver(() => 503);
  const routes = {
    window: routeTo({ batch: { window: '2s' }, folder: { path: 'window' } }),
    backoff: routeTo({ retry: { delay: '2s', maxDelay: '2s' }, http: { url: flaky.url } }),
    rate: routeTo({ rate: '1/s', folder: { path: 'rate' } }),
    mailbox: routeTo({ folder: { path: 'mailed' } }, { from: [{ folder: { path: 'in', settle: '0s' } }] }),
  };
  const { site, millrace, whileHealthy } = await besideHealthy(routes, {}, { clocked: true });
  await Promise.all(['window', 'backoff', 'rate'].map((route) => send(millrace, numbered(3), route)));
  await millrace.reaches('backoff', ({ destinations }) => destinations.out.retryAt);
  await millrace.reaches('rate', ({ destinations }) => destinations.out.delivered > 0);

  site.clock.advance(-10 * MINUTE);
  flaky.answer = () => 200;
  const delivered = (route, count) =>
    millrace.reaches(route, ({ destinations }) => destinations.out.delivered === count);
  await whileHealthy(Promise.all(['window', 'backoff', 'rate'].map((route) => delivered(route, 3))));
  await send(millrace, numbered(1), 'window');
  site.write('in/a.ndjson', ndjson(numbered(2)));
  await Promise.all([delivered('window', 4), delivered('mailbox', 2)]);
  await millrace.logged(/A clock was set back/);
});

test('a full disk under the embedded store is named, is no restart loop, and work goes on once there is room', async () => {
  // In a mount namespace of its own, whose files the test reaches through /proc.
  const within = [
    'unshare',
    '-rm',
    'sh',
    '-c',
    'mkdir disk && mount -t tmpfs -o size=32m tmpfs disk && exec "$@"',
    'sh',
  ];
  const options = { server: null, start: { within, args: ['--data', 'disk/data'] } };
  const { site, millrace, expectHealthy } = await besideHealthy({ orders: routeTo(toFolder) }, {}, options);
  await expectHealthy();
  const filler = `/proc/${millrace.pid}/root${site.path('disk/filler')}`;
  expect(() => fs.writeFileSync(filler, Buffer.alloc(40 * MB))).toThrow('ENOSPC');
  expect((await millrace.post('orders', { text: 'x'.repeat(MB) })).status).toBe(503);
  await millrace.logged(/the disk of .* is full/);
  for (const path of ['/readyz', '/api/routes'])
    expect(await millrace.call(path)).toMatchObject({
      status: 503,
      body: { detail: expect.stringContaining('disk is full') },
    });
  expect(millrace.stderr).not.toMatch(/Starting it again/);

  fs.rmSync(filler);
  await until('the store', async () => (await millrace.call('/readyz')).status === 200);
  await expectHealthy();
});
