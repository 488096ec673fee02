// What counts as delivered when the outside world does not play along. The tests mostly wait, so they run side by side.

import fs from 'node:fs';
import { install } from '../../testing/millrace';
import { startReceiver } from '../../testing/receiver';
import { startUnconditionalS3 } from '../../testing/s3-proxy';
import { startS3Server } from '../../testing/s3-server';
import { startSftpGateway } from '../../testing/sftp-gateway';
import { startCluster } from '../../testing/valkey';
import { audit } from '../support/audit';

const items = (count, first = 0) => Array.from({ length: count }, (_, at) => ({ n: first + at }));
const ndjson = (list) => list.map((item) => `${JSON.stringify(item)}\n`).join('');
const routeTo = (out) => ({
  from: [{ http: {} }],
  read: { format: 'ndjson' },
  to: { out: { retry: { delay: '50ms', maxDelay: '200ms' }, ...out } },
});
const configOf = (out) => ({ routes: { orders: routeTo(out) } });
const has = (figure, count) => (status) => status.destinations.out[figure] === count;
const hidden = (site, folder) => fs.readdirSync(site.path(folder)).filter((name) => name.startsWith('.'));
const held = async (millrace) => (await millrace.call('/api/routes/orders/batches?state=held')).body.entries;
const mend = (millrace, { id }, action) => millrace.call(`/api/batches/${id}/${action}`, { method: 'POST' });

function scenario(name, run) {
  test.concurrent(
    name,
    async () => {
      const cleanUps = [];
      const stopped = async (starting) => {
        const server = await starting;
        cleanUps.push(() => server.stop());
        return server;
      };
      const site = async (config, options?) => {
        const installation = await install(config, options);
        cleanUps.push(() => audit(installation).finally(() => installation.close()));
        return installation;
      };
      try {
        await run(site, stopped);
      } finally {
        await Promise.all(cleanUps.reverse().map((cleanUp) => cleanUp()));
      }
    },
    150_000,
  );
}

/** The name of the sixth file is in use, so it and those after it stay staged. */
async function withStagedFiles(open) {
  const site = await open(configOf({ folder: { path: 'old', name: '{seq}.ndjson' } }));
  site.write('old/0000000006.ndjson', ndjson([{ n: 'theirs' }]));
  const first = await site.start();
  await first.post('orders', ndjson(items(30)));
  await first.reaches('orders', has('delivered', 5));
  await first.kill('SIGTERM');
  expect(hidden(site, 'old')).toHaveLength(25);
  return site;
}

scenario(
  'files that were staged in one folder are written again in the next, and cleared from the first',
  async (open) => {
    const site = await withStagedFiles(open);
    fs.mkdirSync(site.path('new'));
    site.configure(configOf({ folder: { path: 'new' } }));
    await (await site.start()).reaches('orders', has('delivered', 30));
    expect(site.batches('new').flat()).toEqual(items(25, 5));
    expect([hidden(site, 'old'), hidden(site, 'new')]).toEqual([[], []]);
    expect(await site.server.call('KEYS', '*journal')).toEqual([]);
  },
);

scenario('so are they when the destination has become an HTTP receiver', async (open, stopped) => {
  const [site, receiver] = await Promise.all([withStagedFiles(open), stopped(startReceiver())]);
  site.configure(configOf({ http: { url: receiver.url } }));
  await (await site.start()).reaches('orders', has('delivered', 30));
  expect([receiver.taken(), hidden(site, 'old')]).toEqual([items(25, 5), []]);
});

scenario(
  'a gateway that collects on close holds the batch, and gets it with `staging: none`',
  async (open, stopped) => {
    const gateway = await stopped(startSftpGateway({ collectsOnClose: true }));
    const sftp = { ...gateway.settings, path: gateway.root, name: '{seq}.ndjson' };
    const site = await open(configOf({ order: 'none', sftp }));
    const first = await site.start();
    await first.post('orders', ndjson(items(150)));
    const status = await first.reaches('orders', has('held', 150));
    expect(status.destinations.out).toMatchObject({ delivered: 0, error: expect.stringContaining('staging: none') });
    expect(gateway.collected.splice(0).map(({ bytes }) => bytes.length)).toEqual([0]);
    await first.kill('SIGTERM');

    site.configure(configOf({ order: 'none', sftp: { ...sftp, staging: 'none' } }));
    const second = await site.start();
    for (const batch of await held(second)) await mend(second, batch, 'retry');
    await second.reaches('orders', has('delivered', 150));
    const files = gateway.collected.toSorted((one, other) => one.name.localeCompare(other.name));
    expect(files.map(({ name, bytes }) => [parseInt(name) - 1, JSON.parse(bytes).n])).toEqual(
      items(150).map(({ n }) => [n, n]),
    );
  },
);

scenario('a file whose fate is unknown is held, and an operator retries or skips it', async (open, stopped) => {
  const gateway = await stopped(startSftpGateway());
  const site = await open(configOf({ sftp: { ...gateway.settings, path: gateway.root } }));
  const millrace = await site.start();
  const received = () => fs.readdirSync(gateway.root).map((name) => fs.readFileSync(`${gateway.root}/${name}`, 'utf8'));
  // The connection breaks at a rename, and somebody tidies up before the next attempt.
  const postInDoubt = async (list) => {
    gateway.hangsUp = (_moment, request) => {
      if (request !== 'RENAME') return false;
      gateway.hangsUp = undefined;
      for (const name of fs.readdirSync(gateway.root)) if (name.startsWith('.')) fs.rmSync(`${gateway.root}/${name}`);
      return true;
    };
    await millrace.post('orders', ndjson(list));
    await millrace.reaches('orders', has('held', 1));
    const [batch] = await held(millrace);
    expect(batch.cause).toMatch(/unknown whether.*staging/);
    return batch;
  };

  await mend(millrace, await postInDoubt(items(3)), 'retry');
  await millrace.reaches('orders', has('delivered', 3));
  await mend(millrace, await postInDoubt(items(3, 3)), 'skip');
  expect(await millrace.reaches('orders', has('delivered', 5))).toMatchObject({ dead: 1 });
  expect(received().join('')).toBe(ndjson([...items(3), ...items(2, 4)]));
  for (const key of ['journal', 'witnesses']) expect(await site.server.call('KEYS', `*${key}`)).toEqual([]);
});

scenario('an outbox that has gone is not created again, and is a problem until it is back', async (open) => {
  const site = await open(configOf({ key: 'n', folder: { path: 'share/out', name: '{key}/{id}' } }));
  const millrace = await site.start();
  await millrace.post('orders', { n: 1 });
  await millrace.reaches('orders', has('delivered', 1));
  fs.renameSync(site.path('share'), site.path('away'));
  fs.mkdirSync(site.path('share'));
  await millrace.post('orders', { n: 2 });
  const { problems } = await millrace.reaches(
    'orders',
    (status) => status.problems.length > 0 || status.destinations.out.delivered > 1,
  );
  expect(problems).toMatchObject([
    { subject: 'destination out', error: expect.stringMatching(/out is missing.*Mount/) },
  ]);
  expect(fs.readdirSync(site.path('share'))).toEqual([]);

  fs.renameSync(site.path('away/out'), site.path('share/out'));
  await millrace.reaches('orders', (status) => status.problems.length === 0 && has('delivered', 2)(status));
  expect(site.list('share/out')).toEqual(['1', '2']);
});

/** Two routes, each in a process of its own, deliver files of the same names at the same time. */
async function race(site, count) {
  const [gateway] = await Promise.all([
    site.start('gateway,splitter,repository'),
    ...['a', 'b'].map((route) => site.start('delivery', { args: ['--route', route] })),
  ]);
  const listOf = (route) => items(count).map(({ n }) => ({ route, n }));
  await Promise.all(['a', 'b'].map((route) => gateway.post(route, ndjson(listOf(route)))));
  for (const route of ['a', 'b']) await gateway.reaches(route, has('delivered', count), 100_000);
  return ['a', 'b'].flatMap((route) => listOf(route).map((item) => ndjson([item]))).sort();
}

/** Holds the first write back until a second comes, or for long enough that one could have. */
function lingering() {
  let meet;
  const met = new Promise((resolve) => (meet = resolve));
  let count = 0;
  return () => {
    setTimeout(meet, ++count === 1 ? 1500 : 0);
    return met;
  };
}

scenario('two routes on a cluster do not overwrite each other through a link', async (open) => {
  const to = (path) => routeTo({ order: 'none', folder: { path, name: '{seq}.ndjson', exists: 'suffix' } });
  const site = await open({ routes: { a: to('out'), b: to('link') } }, { server: await startCluster() });
  fs.mkdirSync(site.path('out'));
  fs.symlinkSync('out', site.path('link'));
  // A slow disk: a quarter of a second passes between the look at a name and the rename.
  site.write(
    'slow.js',
    `const fs = require('node:fs');
    const { renameSync } = fs;
    fs.renameSync = (...paths) => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 250);
      renameSync(...paths);
    };`,
  );
  site.env.NODE_OPTIONS = `--require ${site.path('slow.js')}`;
  const sent = await race(site, 6);
  expect(site.batches('out').map(ndjson).sort()).toEqual(sent);
});

scenario('nothing is overwritten on an S3 server that ignores If-None-Match', async (open, stopped) => {
  const server = await stopped(startS3Server());
  const proxy = await stopped(startUnconditionalS3(server));
  const linger = lingering();
  proxy.before = ({ method }) => method === 'PUT' && linger();
  await server.put('0000000003.ndjson', 'theirs');
  const route = routeTo({ s3: { ...proxy.settings, name: '{seq}.ndjson', exists: 'suffix' } });
  const site = await open({ routes: { a: route, b: route } });
  Object.assign(site.env, server.env);
  const sent = await race(site, 4);
  const contents = await Promise.all((await server.keys()).map(async (key) => String(await server.get(key))));
  expect(contents.sort()).toEqual(['theirs', ...sent]);
});

scenario('after a restore a batch knows its own file, and tells it from that of another', async (open) => {
  const to = (path, name?) => routeTo({ key: 'n', folder: { path, name } });
  const config = { routes: { orders: to('plain'), keyed: to('out', '{key}'), counted: to('counted', '{seq}') } };
  const routes = Object.keys(config.routes);
  const site = await open(config);
  const gateway = await site.start('gateway,splitter,repository');
  for (const route of routes) await gateway.post(route, ndjson(items(2)));
  for (const route of routes) await gateway.reaches(route, has('batches', 2));
  await gateway.kill('SIGTERM');
  await site.server.kill();
  fs.cpSync(site.server.dir, site.path('backup'), { recursive: true });
  await site.server.restart();

  const first = await site.start();
  await first.post('counted', { n: 'lost' });
  for (const route of routes) await first.reaches(route, has('delivered', route === 'counted' ? 3 : 2));
  await first.kill('SIGTERM');
  // The restored store knows nothing of that message, so the audit cannot trace it.
  first.accepted = [];
  await site.server.kill();
  fs.rmSync(`${site.server.dir}/appendonlydir`, { recursive: true });
  fs.cpSync(site.path('backup'), site.server.dir, { recursive: true });
  await site.server.restart();

  const restored = await site.start();
  for (const route of routes) await restored.reaches(route, has('delivered', 2));
  for (const folder of ['plain', 'out']) expect(site.batches(folder).flat()).toHaveLength(2);
  expect(['plain', 'out', 'counted'].flatMap((folder) => hidden(site, folder))).toEqual([]);

  await restored.post('counted', { n: 'lost' });
  const { problems } = await restored.reaches('counted', (status) => status.problems.length > 0);
  expect(problems[0].error).toMatch(/0000000003 is in use.*after a restore.*Move that file away/);
  fs.rmSync(site.path('counted/0000000003'));
  await restored.reaches('counted', (status) => status.problems.length === 0 && has('delivered', 3)(status));

  // The second of these is older than the first one's file, and has the same name and bytes.
  await restored.post('keyed', ndjson([{ n: 'twin' }, { n: 'twin' }]));
  const { destinations } = await restored.reaches('keyed', (status) => status.destinations.out.error);
  expect(destinations.out).toMatchObject({ delivered: 3, error: expect.stringContaining('twin is in use') });
  fs.rmSync(site.path('out/twin'));
  await restored.reaches('keyed', has('delivered', 4));
  expect(site.list('out')).toContain('twin');
});

scenario('a batch that is sealed again after a restore knows its own file', async (open, stopped) => {
  const [bucket, partner] = await Promise.all([stopped(startS3Server()), stopped(startSftpGateway())]);
  const batch = { count: 2, window: '1h' };
  const routes = {
    batched: routeTo({ batch, folder: { path: 'batched', name: 'PAY-{seq}' } }),
    single: routeTo({ folder: { path: 'single', name: '{seq}' } }),
    s3: routeTo({ batch, s3: { ...bucket.settings, name: 'PAY-{seq}' } }),
    sftp: routeTo({ batch, sftp: { ...partner.settings, path: partner.root, name: 'PAY-{seq}' } }),
  };
  const site = await open({ routes }, { server: null });
  Object.assign(site.env, bucket.env);
  const gateway = await site.start('gateway');
  for (const route of Object.keys(routes)) await gateway.post(route, ndjson(items(2)));
  await gateway.kill('SIGTERM');
  fs.cpSync(site.path('.millrace'), site.path('backup'), { recursive: true });
  expect(await site.run('run', '--once')).toMatchObject({ status: 0 });
  fs.rmSync(site.path('.millrace'), { recursive: true });
  fs.renameSync(site.path('backup'), site.path('.millrace'));

  const restored = await site.start();
  for (const route of Object.keys(routes)) {
    const status = await restored.reaches(route, (now) => has('delivered', 2)(now) || now.destinations.out.error);
    expect([route, status.destinations.out]).toMatchObject([route, { delivered: 2 }]);
  }
  for (const folder of ['batched', 'single']) expect(site.batches(folder).flat()).toEqual(items(2));
  expect([await bucket.keys(), fs.readdirSync(partner.root)]).toEqual([['PAY-0000000001'], ['PAY-0000000001']]);
});
