import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { MiB, whole } from '#core';
import { codedError } from '../files/file-system';
import { readExactly, writeFile } from '../files/transfer';
import { SftpFileSystem } from './file-system';
import { Pool } from './pool';
import { Session } from './session';

const { startSftpServer } = require('../../../../testing/sftp-server');

const content = randomBytes(15 * MiB + 1);
const { request } = Session.prototype as { request };
afterEach(() => jest.restoreAllMocks());

/** Writes a large file to a server with these options, and gives the number of syncs. */
async function upload(options, firstSync = request, bytes = content) {
  const server = await startSftpServer(options);
  const disk = new SftpFileSystem({ ...server.settings, connections: 1 });
  let syncs = 0;
  jest.spyOn(Session.prototype, 'request').mockImplementation(function (what, send) {
    return (what.startsWith('sync') && ++syncs === 1 ? firstSync : request).call(this, what, send);
  });
  try {
    await writeFile(disk, `${server.root}/a`, bytes);
    expect(fs.readFileSync(`${server.root}/a`).equals(bytes)).toBe(true);
    return syncs;
  } finally {
    await disk.close();
    await server.stop();
  }
}

test.each([
  ['as it grows, and at its end', {}, 2],
  ['only at its end, where a second channel is refused', { maxSessions: 1 }, 1],
  ['never, where the server cannot', { without: ['fsync'] }, 0],
])('a large file is synced %s', async (_, options, syncs) => expect(await upload(options)).toBe(syncs));

test('an early sync that fails makes the write fail', async () => {
  const refuse = () => Promise.reject(codedError('EFAILURE', 'Failure'));
  await expect(upload({}, refuse)).rejects.toThrow('disk may be full');
});

test('an early sync that is slow holds up no write', async () => {
  const long = Buffer.concat([content, content]);
  const sizeOnceWritten = async (path) => {
    while (fs.statSync(path).size < long.length) await setImmediate();
  };
  const syncs = await upload({}, (what) => sizeOnceWritten(what.slice('sync '.length)), long);
  expect(syncs).toBe(2);
});

test('large files go up and down at once on one connection, and small requests pass between them', async () => {
  const server = await startSftpServer();
  const disk = new SftpFileSystem({ ...server.settings, connections: 1 });
  const [a, b] = [`${server.root}/a`, `${server.root}/b`];
  fs.writeFileSync(a, content);
  try {
    const [, facts, read] = await Promise.all([
      writeFile(disk, b, readExactly(disk, a, 0, content.length)),
      disk.facts(a),
      whole(readExactly(disk, a, 0, content.length)),
    ]);
    expect([fs.readFileSync(b).equals(content), facts?.sizeBytes, read.equals(content)]).toEqual([
      true,
      content.length,
      true,
    ]);
  } finally {
    await disk.close();
    await server.stop();
  }
});

describe('on a connection', () => {
  let server;
  let pool;
  beforeEach(async () => {
    server = await startSftpServer();
    pool = Pool.join({ ...server.settings, connections: 2 });
  });
  afterEach(() => (pool.leave(), server.stop()));
  const examine = (sftp, done) => sftp.stat(server.root, done);

  test('nothing is asked of a second channel that has ended, and the first goes on', async () => {
    const session = await pool.session();
    await session.requestAside('end it', (side, done) => side.once('close', done).end());
    expect(await session.requestAside('examine', examine)).toBeUndefined();
    expect(await session.request('examine', examine)).toHaveProperty('mode');
  });

  test('a second channel that never answers is given up on, however busy the first is', async () => {
    const session = await pool.session();
    await session.requestAside('examine', examine);
    jest.useFakeTimers({ doNotFake: ['Date', 'nextTick', 'setImmediate', 'clearInterval'] });
    try {
      const waiting = expect(session.requestAside('wait', () => undefined)).rejects.toThrow('No answer for 300 s');
      for (let minute = 0; minute < 5; minute++) {
        await session.request('examine', examine);
        jest.advanceTimersByTime(60_000);
      }
      await waiting;
    } finally {
      jest.useRealTimers();
    }
  });

  test('a large file sends other work to another', async () => {
    const busy = await pool.session();
    const other = await busy.traffic.carry(MiB, async () => {
      while ((await pool.session()) === busy) await setImmediate();
      return pool.session();
    });
    expect(other).not.toBe(busy);
  });
});

test('large files share one allowance of memory, whatever their connections', async () => {
  const server = await startSftpServer();
  // Accounts that differ in anything have a pool each.
  const disks = Array.from({ length: 8 }, (_, n) => new SftpFileSystem({ ...server.settings, password: `${n}` }));
  try {
    const files = await Promise.all(disks.map((disk, n) => disk.open(`${server.root}/${n}`, 'write')));
    const [first, ...others] = files;
    await Promise.all(files.map((file) => file.write(0, content.subarray(0, MiB))));
    const depthAmongMany = first.depth;
    await Promise.all(others.map((file) => file.close()));
    expect([depthAmongMany, first.depth]).toEqual([1, 4]);
    await first.close();
  } finally {
    await Promise.all(disks.map((disk) => disk.close()));
    await server.stop();
  }
});
