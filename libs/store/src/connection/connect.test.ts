import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { FatalError, StoreAwayError, UsageError } from '#core';
import { makeCertificates } from '../../../../testing/certificates';
import { reservePort } from '../../../../testing/ports';
import { startTcpProxy } from '../../../../testing/tcp-proxy';
import { startValkey } from '../../../../testing/valkey';
import { keep, open, opened, script, until } from './testing/fixtures';

const valkey = async (options?) => keep(await startValkey(options));
const put = script('put', `return redis.call('SET', KEYS[1], ARGV[1])`);
const putOnce = script('put-once', `return redis.call('SETNX', KEYS[1], ARGV[1])`);
const callsOf = async (server, command) =>
  Number(new RegExp(`cmdstat_${command}:calls=(\\d+)`).exec(await server.call('INFO', 'commandstats'))?.[1] ?? 0);

async function behindProxy(options?) {
  const server = await valkey(options);
  const proxy = keep(await startTcpProxy(server.port));
  return { server, proxy, store: await opened({ url: `redis://127.0.0.1:${proxy.port}` }) };
}

describe('opening', () => {
  test('waits for a store that is away, and says so once', async () => {
    const port = await reservePort();
    const store = open({ url: `valkey://127.0.0.1:${port}/3` });
    const early = store.run(put, 'k', ['v']);
    await until(() => store.logged.length > 0);
    expect(store.ready).toBe(false);
    const server = await valkey({ port, args: ['--maxmemory', 100_000_000] });
    await store.opened;
    expect(await early).toBe('OK');
    expect(store).toMatchObject({ ready: true, memoryLimitBytes: 70_000_000 });
    expect(store.logged.map(({ level }) => level)).toEqual(['warn', 'info']);
    expect(await store.command('get', 'millrace:format')).toBe('2');
    expect(await server.call('INFO', 'keyspace')).toContain('db3:keys=2');
  });

  test('ends with its signal, as do the calls that wait', async () => {
    const controller = new AbortController();
    const store = open({ url: `redis://127.0.0.1:${await reservePort()}` }, controller.signal);
    const waiting = Promise.allSettled([store.opened, store.command('get', 'k'), store.subscribe('c', () => {})]);
    controller.abort();
    expect(await waiting).toEqual(Array(3).fill({ status: 'rejected', reason: expect.any(StoreAwayError) }));
  });

  test('takes a socket, and a password in the URL', async () => {
    const server = await valkey({ acl: true, args: ['--unixsocket', 's.sock'] });
    const { username, password } = server.store;
    await opened({ url: `unix://${join(server.dir, 's.sock')}`, username, password, memory: 5 });
    const store = await opened({ url: `redis://${username}:${encodeURIComponent(password)}@${server.address}` });
    expect(store.memoryLimitBytes).toBe(1024 ** 3);
  });

  test.each(['redis://:hush#1@host', 'redis://:hush%@host', 'redis://:12/hush@host', 'http://:hush@host', 'hush'])(
    'refuses the URL %s without quoting it',
    (url) => {
      expect(() => open({ url })).toThrow(UsageError);
      expect(() => open({ url })).not.toThrow(/hush/);
    },
  );

  async function expectRefusal(settings, pattern) {
    const error = await open(settings).opened.catch((error) => error);
    expect(error).toBeInstanceOf(FatalError);
    expect(error.message).toMatch(pattern);
    expect(error.message).not.toMatch(/hush|w0rd/);
  }

  test('refuses wrong credentials and certificates', async () => {
    const { store } = await valkey({ tls: true, acl: true });
    const stranger = makeCertificates();
    await expectRefusal({ ...store, password: 'hush' }, /WRONGPASS.*store\.password/);
    await expectRefusal({ url: store.url, tls: store.tls }, /NOAUTH.*store\.password/);
    await expectRefusal({ ...store, tls: { ...store.tls, ca: stranger.ca } }, /store\.tls\.ca/);
    await expectRefusal({ ...store, tls: { ca: store.tls.ca } }, /client certificate/);
    await expectRefusal({ ...store, tls: { ...store.tls, key: stranger.client.key } }, /store\.tls is not usable/);
    await expectRefusal({ ...store, tls: { ca: `${stranger.ca}.gone` } }, /Cannot read store\.tls\.ca/);
    await expectRefusal({ ...store, url: `${store.url}/99` }, /database number/);
  });

  test.each([
    [{ args: ['--maxmemory-policy', 'allkeys-lru'] }, /allkeys-lru.*noeviction/],
    [{ args: ['--appendonly', 'no'] }, /append-only file is off.*store\.durability/],
    [{ args: ['--appendfsync', 'no'] }, /appendfsync is no/],
    [{ args: ['--no-appendfsync-on-rewrite', 'yes'] }, /on-rewrite is yes/],
    [{ args: ['--appendfsync', 'no', '--rename-command', 'CONFIG', ''], server: 'valkey-server' }, /does not sync/],
    [{ args: ['--appendfsync', 'everysec'], server: 'redis-7.0' }, /everysec.*WAITAOF/],
    [{ args: ['--cluster-enabled', 'yes', '--cluster-port', 'free'] }, /store\.cluster/],
  ])('refuses a server with %j', async (options, pattern) => {
    const port = await reservePort();
    await expectRefusal(
      (await valkey({ ...options, args: options.args.map((arg) => (arg === 'free' ? port : arg)) })).store,
      pattern,
    );
  });

  test('refuses a version before 7.0', async () => {
    const info = 'redis_version:6.2.14\r\n';
    const old = createServer((socket) => socket.once('data', () => socket.end(`$${info.length}\r\n${info}\r\n`)));
    await once(old.listen(0, '127.0.0.1'), 'listening');
    keep({ stop: () => old.close() });
    await expectRefusal({ url: `redis://127.0.0.1:${old.address().port}` }, /version 6\.2\.14/);
  });

  test('refuses a newer format, but not under another prefix', async () => {
    const server = await valkey();
    await server.call('SET', 'millrace:format', 3);
    await expectRefusal(server.store, /format 3.*Upgrade/);
    expect((await opened({ ...server.store, prefix: 'other' })).ready).toBe(true);
  });

  test('takes a server without a disk for durability: memory', async () => {
    const store = await opened({ ...(await valkey({ args: ['--appendonly', 'no'] })).store, durability: 'memory' });
    expect(await store.run(put, 'k', ['v'], { durable: true })).toBe('OK');
  });
});

describe.each(['valkey-server', 'redis-7.0'])('a call to %s', (name) => {
  test('keeps large and small arguments intact and in order, at no cost for being durable', async () => {
    const server = await valkey({ server: name });
    const store = await opened(server.store);
    await server.call('CONFIG', 'RESETSTAT');
    const args = [
      'Köln',
      Buffer.alloc(3_000_000, '\r\n\0\xff', 'latin1'),
      42,
      Buffer.alloc(0),
      Buffer.alloc(20_000, 1),
    ];
    const echo = script('echo', 'return ARGV');
    const replies = await Promise.all([1, 2].map(() => store.run(echo, 'k', args, { binary: true, durable: true })));
    const hex = (list) => list.map((one) => Buffer.from(Buffer.isBuffer(one) ? one : String(one)).toString('hex'));
    expect(replies.map(hex)).toEqual([hex(args), hex(args)]);
    expect([await callsOf(server, 'eval'), await callsOf(server, 'evalsha'), await callsOf(server, 'wait')]).toEqual([
      1, 1, 0,
    ]);
  });

  test('rejects for its own error, with the name of its script and none of its arguments', async () => {
    const store = await opened((await valkey({ server: name })).store);
    const error = await store.run(script('broken', 'return nil + 1'), 'k', ['payload']).catch((error) => error);
    expect(error.message).toContain('broken');
    expect(JSON.stringify({ ...error })).not.toContain('payload');
    expect(store.ready).toBe(true);
  });

  test('waits out flushed scripts and a restart, and so does a subscription', async () => {
    const server = await valkey({ server: name });
    const store = await opened(server.store);
    const heard = [];
    await store.subscribe('news', (text) => heard.push(text));
    await store.run(put, 'k', [1]);
    await server.call('SCRIPT', 'FLUSH');
    await store.run(put, 'k', [2], { durable: true });
    await server.kill();
    await until(() => !store.ready);
    store.publish('news', 'missed');
    const read = store.command('get', 'k');
    await server.restart();
    expect(await read).toBe('2');
    await until(() => (store.publish('news', 'back'), heard.length > 0));
    expect(heard[0]).toBe('back');
  });

  test('waits for memory, while other calls go on, and says so once', async () => {
    const server = await valkey({ server: name });
    const store = await opened(server.store);
    await server.call('CONFIG', 'SET', 'maxmemory', 1);
    const writes = Promise.all([store.run(put, 'a', [1]), store.command('set', 'b', [1])]);
    await until(async () => /errorstat_OOM:count=([6-9]|\d\d)/.test(await server.call('INFO', 'errorstats')));
    expect(await (await opened(server.store)).command('del', 'a')).toBe(0);
    await server.call('CONFIG', 'SET', 'maxmemory', 0);
    expect(await writes).toEqual(['OK', 'OK']);
    expect(store.logged).toMatchObject([{ level: 'warn', cause: expect.stringContaining('OOM') }]);
  });
});

describe('an outage', () => {
  test.each([
    [
      'READONLY',
      async (server) => server.call('REPLICAOF', '127.0.0.1', await reservePort()),
      ['REPLICAOF', 'NO', 'ONE'],
    ],
    [
      'BUSY',
      async (server) => {
        server.call('EVAL', 'while true do end', 0).catch(() => {});
        await until(() =>
          server.call('PING').then(
            () => false,
            () => true,
          ),
        );
      },
      ['SCRIPT', 'KILL'],
    ],
    [
      'MISCONF',
      async (server) => {
        mkdirSync(join(server.dir, 'dump.rdb'));
        await server.call('CONFIG', 'SET', 'save', '3600 1');
        await server.call('BGSAVE');
        await until(() =>
          server.call('PING').then(
            () => false,
            () => true,
          ),
        );
      },
      ['CONFIG', 'SET', 'save', ''],
    ],
  ])('with %s is waited out', async (_, cause, cure) => {
    const server = await valkey({ args: ['--busy-reply-threshold', 10] });
    const store = await opened(server.store);
    await cause(server);
    const write = store.run(put, 'k', [1]);
    await until(() => !store.ready);
    await server.call(...cure);
    expect(await write).toBe('OK');
    expect(store.logged.map(({ level }) => level)).toEqual(['warn', 'info']);
  });

  test('while the server loads its data is waited out', async () => {
    const server = await valkey();
    const store = await opened(server.store);
    await store.run(script('fill', `for n = 1, 3000 do redis.call('INCR', KEYS[1]) end`), 'k', []);
    await server.kill();
    const read = store.command('get', 'k');
    await server.restart(['--key-load-delay', 100]);
    expect(await read).toBe('3000');
  });

  test('that is only silence is noticed, and an aborted call is not sent again', async () => {
    const { proxy, store, server } = await behindProxy();
    const controller = new AbortController();
    proxy.goDark();
    const abandoned = store.run(put, 'abandoned', [1], { signal: controller.signal });
    const patient = store.run(put, 'patient', [1]);
    controller.abort();
    await expect(abandoned).rejects.toBeInstanceOf(StoreAwayError);
    await until(() => !store.ready);
    expect(store.logged[0].cause).toBe('it has stopped answering');
    proxy.heal();
    await patient;
    expect(await server.call('MGET', 'abandoned', 'patient')).toEqual([null, '1']);
  });

  test('that ends with a server that fails its checks goes on, and is explained once', async () => {
    const server = await valkey();
    const store = await opened(server.store);
    await server.kill();
    const write = store.run(put, 'k', [1]);
    await server.restart(['--maxmemory-policy', 'allkeys-lru']);
    await until(async () => (await callsOf(server, 'info')) >= 6);
    expect([store.ready, await server.call('GET', 'k')]).toEqual([false, null]);
    await server.call('CONFIG', 'SET', 'maxmemory-policy', 'noeviction');
    expect(await write).toBe('OK');
    expect(store.logged.map(({ level }) => level)).toEqual(['warn', 'error', 'info']);
  });
});

test('durable calls with appendfsync everysec wait for the next sync together, and hold up no other call', async () => {
  const server = await valkey({ server: 'valkey-server', args: ['--appendfsync', 'everysec'] });
  const store = await opened(server.store);
  expect(store.logged).toMatchObject([{ level: 'warn', text: expect.stringContaining('appendfsync always') }]);
  const serverMs = async () => (await server.call('TIME')).reduce((seconds, micros) => seconds * 1000 + micros / 1000);
  const startMs = await serverMs();
  let done = false;
  const writes = Promise.all(Array.from({ length: 200 }, (_, n) => store.run(put, `k${n}`, [n], { durable: true })));
  void writes.then(() => (done = true));
  expect([await store.command('get', 'k199'), done]).toEqual(['199', false]);
  await writes;
  // The server has just synced the format's key, and cannot sync again within the second.
  expect((await serverMs()) - startMs).toBeGreaterThan(1000);
  expect(await callsOf(server, 'waitaof')).toBeLessThan(50);
  expect(await server.call('DBSIZE')).toBe(201);
});

test('a durable call whose reply was lost still waits for the replica, though its second run writes nothing', async () => {
  const server = await valkey();
  const [toServer, replication] = [keep(await startTcpProxy(server.port)), keep(await startTcpProxy(server.port))];
  const replica = await valkey({ args: ['--replicaof', '127.0.0.1', replication.port] });
  await until(async () => (await server.call('INFO', 'replication')).includes('state=online'));
  const store = await opened({ url: `redis://127.0.0.1:${toServer.port}` });
  replication.goDark();
  toServer.dropReplies();
  let done = false;
  const write = store.run(putOnce, 'k', [1], { durable: true }).finally(() => (done = true));
  await until(() => server.call('GET', 'k'));
  toServer.heal();
  await until(async () => done || (await callsOf(server, 'wait')) >= 2);
  expect(done).toBe(false);
  replication.heal();
  expect(await write).toBe(0);
  expect(await replica.call('GET', 'k')).toBe('1');
});
