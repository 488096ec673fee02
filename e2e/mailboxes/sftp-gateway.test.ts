import { once } from 'node:events';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { Client } from 'ssh2';

const { startSftpGateway } = require('../../testing/sftp-gateway');

let gateway, client, sftp;
const ask = (request, ...args) => promisify(sftp[request]).call(sftp, ...args);
const listed = async () => (await ask('readdir', gateway.root)).map(({ filename }) => filename).sort();

beforeEach(async () => {
  gateway = await startSftpGateway();
  const { host, port, user, password } = gateway.settings;
  client = new Client().connect({ host, port, username: user, password }).on('error', () => undefined);
  await once(client, 'ready');
  sftp = await promisify(client.sftp).call(client);
  fs.writeFileSync(`${gateway.root}/in.txt`, 'from the partner');
});
afterEach(() => gateway.stop());

describe('the simulated SFTP gateway', () => {
  it('is a plain server without habits, and keeps to its folder', async () => {
    await ask('mkdir', 'out');
    await ask('writeFile', 'a', 'one');
    await ask('rename', 'a', `${gateway.root}/out/b`);
    expect(String(await ask('readFile', 'out/b'))).toBe('one');
    await expect(ask('rename', 'in.txt', 'out/b')).rejects.toMatchObject({ code: 4 });
    await expect(ask('stat', '../host')).rejects.toMatchObject({ code: 3 });
    expect(await listed()).toEqual(['in.txt', 'out']);
  });

  it('lets a file be read once', async () => {
    gateway.habits.readsOnce = true;
    const handle = await ask('open', 'in.txt', 'r');
    expect(await listed()).toEqual([]);
    await expect(ask('fstat', handle)).rejects.toMatchObject({ code: 2 });
    expect(await ask('read', handle, Buffer.alloc(99), 0, 99, 0)).toBe(16);
  });

  it('collects an upload when it is closed', async () => {
    gateway.habits.collectsOnClose = true;
    await ask('writeFile', 'a', 'one');
    expect(gateway.collected).toEqual([{ name: 'a', bytes: Buffer.from('one') }]);
    expect(await listed()).toEqual(['in.txt']);
  });

  it('hides uploads, also once they are renamed', async () => {
    gateway.habits.hidesUploads = true;
    await ask('writeFile', 'a', 'one');
    await expect(ask('lstat', 'a')).rejects.toMatchObject({ code: 2 });
    await ask('rename', 'a', 'b');
    expect(await listed()).toEqual(['in.txt']);
    expect(fs.readFileSync(`${gateway.root}/b`, 'utf8')).toBe('one');
  });

  it('does without FSTAT, type bits, rename and mkdir', async () => {
    Object.assign(gateway.habits, { noFstat: true, noTypeBits: true, noRename: true, noMkdir: true });
    await expect(ask('fstat', await ask('open', 'in.txt', 'r'))).rejects.toMatchObject({ code: 8 });
    expect((await ask('readdir', '.'))[0].attrs.mode & fs.constants.S_IFMT).toBe(0);
    await expect(ask('rename', 'in.txt', 'b')).rejects.toMatchObject({ code: 8 });
    await expect(ask('mkdir', 'out')).rejects.toMatchObject({ code: 3 });
  });

  it('hangs up between a request and its answer', async () => {
    gateway.hangsUp = (moment, request) => moment === 'after' && request === 'RENAME';
    await expect(ask('rename', 'in.txt', 'b')).rejects.toThrow('No response');
    expect(fs.readdirSync(gateway.root)).toEqual(['b']);
  });
});
