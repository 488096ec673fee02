import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { FatalError } from '#core';
import { program } from '../../../../testing/programs';
import { keep, opened, recordingLog, until } from '../connection/testing/fixtures';
import { startEmbedded } from './embedded';

let dataDir;
beforeEach(() => {
  const parent = fs.mkdtempSync(join(tmpdir(), 'mr-'));
  keep({
    async stop() {
      // The last process to leave has stopped the server.
      await until(() => !fs.existsSync(inStore('server.pid')) || !isRunning(serverPid()));
      fs.rmSync(parent, { recursive: true });
    },
  });
  dataDir = join(parent, 'data');
});

async function start() {
  const { log, logged } = recordingLog();
  const embedded = keep(await startEmbedded({ dataDir, log }));
  return { embedded, logged, store: await opened({ url: embedded.url }) };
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
  await until(() => logged.some(({ level }) => level === 'warn'));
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
