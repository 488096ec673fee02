import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FatalError, StoreAwayError } from '#core';
import { program } from '../../../../testing/programs';
import { connect } from '../connection/connect';
import { keep, recordingLog, until } from '../connection/testing/fixtures';
import { startEmbedded } from './embedded';

let dataDir;
beforeEach(() => {
  const parent = fs.mkdtempSync(join(tmpdir(), 'mr-'));
  keep({
    async stop() {
      // The last process to leave has stopped the server.
      await until(() => !fs.existsSync(inStore('server.pid')) || !isRunning(serverPid()));
      fs.rmSync(parent, { recursive: true, force: true });
    },
  });
  dataDir = join(parent, 'data');
});

async function start() {
  const { log, logged } = recordingLog();
  const embedded = await startEmbedded({ dataDir, spill: { path: inData('spill'), prefix: 'p' }, log });
  keep({ stop: () => embedded.stop().catch(() => undefined) });
  const store = keep(connect({ prefix: 'millrace', durability: 'disk', url: embedded.url }, { log, disk: embedded }));
  await store.opened;
  return { embedded, logged, store };
}

/** Another process that uses the folder, in a process group of its own, as a shell would start it. */
async function startOther(env = {}) {
  const source = `
    const log = { info: (_, text) => console.error(text) };
    require(${JSON.stringify(join(dirname(require.resolve('#package')), 'dist/libs/store/src/embedded/embedded'))})
      .startEmbedded({ dataDir: process.argv[1], log })
      .then((embedded) => { process.on('SIGINT', () => console.log('draining')).on('SIGTERM', () => embedded.stop()); console.log('started'); })
      .catch((error) => console.log(error.message));`;
  const child = spawn(process.execPath, ['-e', source, dataDir], { detached: true, env: { ...process.env, ...env } });
  const exited = once(child, 'exit');
  const stop = (signal = 'SIGTERM') => (child.kill(signal), exited);
  keep({ stop });
  return { child, stop, said: String(await once(child.stdout, 'data')).trim() };
}

const inData = (name) => join(dataDir, name);
const inStore = (name) => join(dataDir, 'store', name);
const serverPid = () => Number(fs.readFileSync(inStore('server.pid'), 'utf8'));
const isRunning = (pid) => /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout);
const aof = () => inStore('appendonlydir/appendonly.aof.1.incr.aof');

test('is private, durable, and has no TCP port', async () => {
  const { store } = await start();
  const setting = async (name) => (await store.command('config', 'GET', [name]))[1];
  const names = ['port', 'save', 'appendfsync', 'auto-aof-rewrite-min-size'];
  expect(await Promise.all(names.map(setting))).toEqual(['0', '', 'always', String(1024 ** 3)]);
  expect([dataDir, inStore('')].map((folder) => fs.statSync(folder).mode & 0o777)).toEqual([0o700, 0o700]);
});

test('leaves the permissions of a folder that holds other things', async () => {
  fs.mkdirSync(join(dataDir, 'inbox'), { recursive: true });
  fs.chmodSync(dataDir, 0o755);
  await start();
  expect(fs.statSync(dataDir).mode & 0o777).toBe(0o755);
});

test('comes back with its data after it is killed, on a path too long for a socket', async () => {
  dataDir = join(dataDir, 'größe #1 100%?'.repeat(10));
  const { store, embedded, logged } = await start();
  await store.command('set', 'k', ['v'], { durable: true });
  process.kill(serverPid(), 'SIGKILL');
  await until(() => logged.some(({ text }) => text.includes('Starting it again')));
  expect(await store.command('get', 'k')).toBe('v');
  await embedded.stop();
  expect(fs.existsSync(dirname(new URL(embedded.url).pathname))).toBe(false);
});

test.each([
  ['cut short', '*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$5\r\nne'],
  ['an open transaction', '*1\r\n$5\r\nMULTI\r\n*2\r\n$3\r\nDEL\r\n$1\r\nk\r\n'],
  ['ending in zeros', `*3\r\n$3\r\nSE${'\0'.repeat(100_000)}`],
])('survives a last write that is %s', async (_, tail) => {
  const first = await start();
  await first.store.command('set', 'k', ['v']);
  await first.embedded.stop();
  fs.appendFileSync(aof(), tail);
  expect(await (await start()).store.command('get', 'k')).toBe('v');
});

test('explains damage before the end, and leaves the file alone', async () => {
  await (await start()).embedded.stop();
  const damaged = `?${fs.readFileSync(aof(), 'utf8')}`;
  fs.writeFileSync(aof(), damaged);
  await expect(start()).rejects.toThrow(/did not start.*check-aof/);
  expect(fs.readFileSync(aof(), 'utf8')).toBe(damaged);
});

test('explains a folder that it cannot make', async () => {
  fs.writeFileSync(dataDir, '');
  await expect(start()).rejects.toThrow(FatalError);
});

test('is shared by processes that start at once, restarted once, and stops with the last', async () => {
  const [mine, ...others] = await Promise.all([start(), startOther(), startOther(), startOther()]);
  const clients = await Promise.all([start(), start()]);
  expect(others.map(({ said }) => said)).toEqual(['started', 'started', 'started']);
  const killed = serverPid();
  process.kill(killed, 'SIGKILL');
  await until(() => serverPid() !== killed && serverPid() > 0);
  const pid = serverPid();
  await Promise.all([mine.embedded.stop(), clients[0].embedded.stop(), others[0].stop(), others[1].stop('SIGKILL')]);
  expect(await clients[1].store.command('info', 'server')).toContain(`process_id:${pid}\r`);
  await Promise.all([clients[1].embedded.stop(), others[2].stop()]);
  await until(() => !isRunning(pid));
  expect(fs.readdirSync(inStore('')).sort()).toEqual(['appendonlydir', 'server.log']);
});

test('outlives a Ctrl-C, and is taken over after its process is killed', async () => {
  const other = await startOther();
  const pid = serverPid();
  process.kill(-other.child.pid, 'SIGINT');
  await once(other.child.stdout, 'data');
  await other.stop('SIGKILL');
  const { embedded, store } = await start();
  expect(await store.command('info', 'server')).toContain(`process_id:${pid}\r`);
  await embedded.stop();
  await until(() => !isRunning(pid));
});

test('reads with Redis 7.0 what another server has rewritten', async () => {
  const first = await start();
  await first.store.command('hset', 'k', ['f', 'v']);
  await first.store.queueClient.bgrewriteaof();
  await until(() => !fs.existsSync(aof()));
  await first.embedded.stop();
  await startOther({ PATH: dirname(program('redis-7.0')) });
  const { store } = await start();
  expect([await store.command('hget', 'k', ['f']), await store.command('info', 'server')]).toEqual([
    'v',
    expect.stringContaining('redis_version:7.0'),
  ]);
});

test('names the command to run when it has no server and no package manager', async () => {
  const { said } = await startOther({ PATH: '', XDG_CACHE_HOME: join(dataDir, 'cache') });
  expect(said).toMatch(/none could be installed\. Run .*install.*--redis/);
});

describe('when its files go while it runs', () => {
  /** The server may add a file to a folder while that is being emptied. Node's own retries do not list it again. */
  function remove(path) {
    try {
      fs.rmSync(path, { recursive: true, force: true });
    } catch (error) {
      if (error.code !== 'ENOTEMPTY') throw error;
      remove(path);
    }
  }
  const write = (store, key) => store.command('set', key, ['v'], { durable: true });
  const backup = () => join(dirname(dataDir), 'backup');
  const restore = () => fs.cpSync(backup(), inStore('appendonlydir'), { recursive: true });
  const errors = (logged) => logged.filter(({ level }) => level === 'error').map(({ text }) => text);

  /** With `early` in a backup, and `before` only in the store. */
  async function startWithData() {
    const started = await start();
    await write(started.store, 'early');
    fs.cpSync(inStore('appendonlydir'), backup(), { recursive: true });
    await started.store.command('set', 'before', ['v'.repeat(1000)], { durable: true });
    return { ...started, pid: serverPid() };
  }

  /** The keys in the files that the manifest lists at this moment. */
  function keysOnDisk() {
    const folder = inStore('appendonlydir');
    const names = fs.readFileSync(join(folder, 'appendonly.aof.manifest'), 'utf8').match(/(?<=^file )\S+/gm);
    const text = names.map((name) => fs.readFileSync(join(folder, name), 'utf8')).join('');
    return ['early', 'before', 'after'].filter((key) => text.includes(`\r\n${key}\r\n`));
  }

  test.each([
    ['the data folder is deleted', () => remove(dataDir)],
    ['the data folder is moved', () => fs.renameSync(dataDir, `${dataDir}.old`)],
    ['its own folder is deleted', () => remove(inStore(''))],
    ['the increment is deleted', () => remove(aof())],
    ['the base is deleted', () => remove(aof().replace('incr', 'base'))],
    ['the manifest is deleted', () => remove(inStore('appendonlydir/appendonly.aof.manifest'))],
    ['a backup takes their place', () => (remove(inStore('appendonlydir')), restore())],
    ['a backup is written over one', () => fs.writeFileSync(aof(), fs.readFileSync(join(backup(), basename(aof()))))],
  ])('confirms no write until all is on disk again, if %s', async (_, harm) => {
    const { store, embedded, logged, pid } = await startWithData();
    harm();
    await write(store, 'after');
    expect(keysOnDisk()).toEqual(['early', 'before', 'after']);
    expect(errors(logged)).toEqual([expect.stringContaining('deleted or replaced')]);
    const pids = [pid, serverPid()];
    await embedded.stop();
    await until(() => !pids.some(isRunning));
  });

  test("keeps a backup that was put there, and another process's writes", async () => {
    const [one, two] = [await startWithData(), await start()];
    remove(dataDir);
    restore();
    await Promise.all([write(one.store, 'other'), write(two.store, 'after')]);
    const aside = fs.readdirSync(inStore('')).filter((name) => name.startsWith('appendonlydir.replaced'));
    expect(aside.map((name) => fs.readFileSync(inStore(`${name}/${basename(aof())}`)))).toEqual([
      fs.readFileSync(join(backup(), basename(aof()))),
    ]);
    await one.embedded.stop();
    expect(await two.store.command('exists', 'before', ['other', 'after'])).toBe(3);
    await two.embedded.stop();
    expect(await (await start()).store.command('exists', 'before', ['other', 'after'])).toBe(3);
  });

  test('writes them before it stops, even at once', async () => {
    const { embedded } = await startWithData();
    remove(dataDir);
    await embedded.stop();
    expect([keysOnDisk(), fs.existsSync(inStore('server.pid'))]).toEqual([['early', 'before'], false]);
  });

  test('raises no alarm over its own rewrite, a lost socket, or a torn write that a restart drops', async () => {
    const [{ store, logged, pid }, other] = [await startWithData(), await start()];
    remove(inStore('server.sock'));
    await until(() => !isRunning(pid) && serverPid() !== pid);
    await Promise.all([write(store, 'k'), write(other.store, 'k')]);

    const torn = serverPid();
    process.kill(torn, 'SIGSTOP');
    fs.appendFileSync(aof(), `*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$50000\r\n${'v'.repeat(40_000)}`);
    other.embedded.isInPlace();
    process.kill(torn, 'SIGKILL');
    await Promise.all([write(store, 'k'), write(other.store, 'k')]);

    await store.queueClient.bgrewriteaof();
    while (fs.existsSync(aof())) await write(store, 'k');
    await write(other.store, 'after');
    expect([keysOnDisk(), errors([...logged, ...other.logged])]).toEqual([['early', 'before', 'after'], []]);
  });

  test('takes no work for as long as it cannot write them', async () => {
    const { store, logged } = await startWithData();
    remove(dataDir);
    fs.writeFileSync(dataDir, '');
    const writing = write(store, 'after');
    await until(() => errors(logged).some((text) => text.includes('cannot be written again')));
    expect(store.ready).toBe(false);
    remove(dataDir);
    await writing;
    expect(keysOnDisk()).toEqual(['early', 'before', 'after']);
  });

  test('leaves no server, and makes no folder, after the whole project is deleted', async () => {
    const { embedded, pid } = await startWithData();
    remove(dirname(dataDir));
    await expect(embedded.stop()).rejects.toThrow('no longer in');
    await until(() => !isRunning(pid));
    expect(fs.existsSync(dirname(dataDir))).toBe(false);
  });

  test('does not go on with an empty store if the server dies too', async () => {
    const { embedded, store, pid } = await startWithData();
    remove(dataDir);
    process.kill(pid, 'SIGKILL');
    await expect(embedded.failed).rejects.toThrow('what it held is lost');
    expect([store.ready, fs.existsSync(inStore('appendonlydir'))]).toEqual([false, false]);
  });

  test('either keeps all or fails, if they go again while they are restored', async () => {
    const parent = dirname(dataDir);
    const members = [];
    for (const gapMs of [520, 550, 580, 620, 680]) {
      dataDir = join(parent, `data-${gapMs}`);
      members.push({ gapMs, folder: dataDir, pair: [await startWithData(), await start()] });
    }
    const outcomes = members.map(async ({ gapMs, folder, pair }) => {
      remove(folder);
      for (const { embedded } of pair) embedded.isInPlace();
      await sleep(gapMs);
      remove(folder);
      const outcomeOf = ({ store, embedded }) =>
        Promise.race([write(store, 'after').then(() => store.command('exists', 'before')), embedded.failed]).catch(
          (error) => error.message,
        );
      const found = await Promise.all(pair.map(outcomeOf));
      await Promise.allSettled(pair.map(({ embedded }) => embedded.stop()));
      return found;
    });
    for (const outcome of (await Promise.all(outcomes)).flat())
      expect(String(outcome)).toMatch(/^1$|what it held is lost/);
  });

  test('saves its data beside a store that has taken its place', async () => {
    const { embedded, pid } = await startWithData();
    const mine = dataDir;
    dataDir = `${mine}2`;
    await start();
    remove(mine);
    fs.symlinkSync(dataDir, mine);
    await expect(embedded.failed).rejects.toThrow('is saved in');
    await expect(embedded.stop()).rejects.toThrow('is saved in');
    await until(() => !isRunning(pid));
    expect([keysOnDisk(), isRunning(serverPid())]).toEqual([[], true]);
    const saved = fs.readdirSync(dataDir).find((name) => name.startsWith('store.saved'));
    fs.mkdirSync(`${mine}3`);
    fs.renameSync(inData(saved), `${mine}3/store`);
    dataDir = `${mine}3`;
    expect(keysOnDisk()).toEqual(['early', 'before']);
  });

  test.each([
    ['the data folder', () => remove(dataDir)],
    ["a route's folder", () => remove(inData('spill/p/orders'))],
    ['only its files', () => ['README', 'p/orders/blob'].forEach((name) => remove(inData(`spill/${name}`)))],
  ])('fails, with the rest on disk, if a spill that was used loses %s', async (_, harm) => {
    const { embedded, store } = await startWithData();
    fs.mkdirSync(inData('spill/p/orders'));
    fs.writeFileSync(inData('spill/p/orders/blob'), 'x');
    harm();
    const writing = write(store, 'after').catch((error) => error);
    await expect(embedded.failed).rejects.toThrow('The spill at');
    await store.close();
    expect([await writing, keysOnDisk()]).toEqual([expect.any(StoreAwayError), expect.arrayContaining(['before'])]);
  });
});
