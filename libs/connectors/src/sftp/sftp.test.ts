import { once } from 'node:events';
import fs from 'node:fs';
import { Server } from 'ssh2';
import { delivery, MemoryJournal } from '../testing/journal';
import { usePlace } from '../testing/places';
import { SftpFileSystem } from './file-system';

const { makeKey } = require('../../../../testing/sftp-server');
const { until } = require('../../../../testing/until');

const here = usePlace('sftp');

test('any of the server’s host keys will do, and no other', async () => {
  const { hostKeys } = here.server;
  expect(await (await here.mailbox({ hostKey: hostKeys.ecdsa })).list()).toEqual([]);
  const mailbox = await here.mailbox({ hostKey: `SHA256:${'A'.repeat(43)}` });
  await expect(mailbox.list()).rejects.toThrow(`is ${hostKeys.ed25519} or ${hostKeys.ecdsa}, not SHA256:AAA`);
});

test('a missing directory or key file is named', async () => {
  await expect((await here.mailbox({ path: `${here.root}/typo` })).list()).rejects.toThrow(/typo.*No such file/);
  await expect((await here.mailbox({ privateKey: `${here.root}/key` })).list()).rejects.toThrow(`${here.root}/key`);
});

test('many mailboxes share a bounded pool, which opening does not touch', async () => {
  for (let index = 0; index < 500; index++) here.put(`f${index}`, '');
  const before = here.proxy.accepted;
  const mailboxes = await Promise.all(Array.from({ length: 100 }, () => here.mailbox({ after: 'keep' })));
  expect(here.proxy.accepted).toBe(before);
  for (const files of await Promise.all(mailboxes.map((mailbox) => mailbox.list()))) expect(files).toHaveLength(500);
  expect(here.proxy.accepted - before).toBeLessThanOrEqual(2);
});

test('a server that goes dark times out, both in use and when connecting', async () => {
  const disk = here.closeLater(new SftpFileSystem(here.settings, 1500));
  // On a busy machine, even a server that answers may miss so short a timeout.
  await until('a connection', () => disk.facts(here.root));
  here.proxy.goDark();
  await expect(disk.facts(here.root)).rejects.toThrow('No answer');
  await expect(disk.facts(here.root)).rejects.toThrow(/Cannot connect.*no answer/);
});

test('a file whose rename was never answered is not delivered again', async () => {
  const sender = await here.sender();
  const journal = new MemoryJournal();
  const watcher = fs.watch(here.root, (_, name) => name === 'a.txt' && here.proxy.cut());
  await sender.send([delivery('a')], journal.sending());
  watcher.close();
  here.remove('a.txt');
  let outcomes;
  do outcomes = await journal.send(sender, [delivery('a', 'again', { attempt: 2 })]);
  while (outcomes[0].kind === 'failed');
  expect(here.names()).toEqual([]);
});

/** OpenSSH checks passwords against the system's accounts, so another server stands in. Its disk is full. */
async function startPasswordServer(method) {
  const hostKey = makeKey(`${here.root}/key`);
  let refusals = 0;
  const server = new Server({ hostKeys: [here.get('key')] }, (client) => {
    client.on('error', () => {});
    client.on('authentication', (login) => {
      const judge = (password) => (password === 'right-secret' ? login.accept() : (refusals++, login.reject([method])));
      if (login.method !== method) login.reject([method]);
      else if (method === 'password') judge(login.password);
      else login.prompt([{ prompt: 'Password:', echo: false }], ([answer]) => judge(answer));
    });
    client.on('session', (accept) =>
      accept().on('sftp', (open) => {
        const sftp = open();
        sftp.on('STAT', (id) => sftp.attrs(id, { mode: 0o40755 }));
        sftp.on('LSTAT', (id) => sftp.attrs(id, { mode: 0o100644, size: 0 }));
        sftp.on('CLOSE', (id) => sftp.status(id, 0));
        sftp.on('OPEN', (id) => sftp.handle(id, Buffer.from('h')));
        sftp.on('WRITE', (id) => sftp.status(id, 4));
      }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  here.closeLater(server);
  const send = async (password) => {
    const sender = await here.sender({ port: server.address().port, hostKey, privateKey: undefined, password });
    return (await new MemoryJournal().send(sender, [delivery('a')]))[0].answer;
  };
  return { send, refusals: () => refusals };
}

test.each(['password', 'keyboard-interactive'])('a wrong %s answer and a full disk are told apart', async (method) => {
  const { send, refusals } = await startPasswordServer(method);
  for (const answer of [await send('wrong-secret'), await send('wrong-secret')]) {
    expect(answer).toContain('refused the sign-in');
    expect(answer).not.toContain('secret');
  }
  expect(refusals()).toBe(1);
  expect(await send('right-secret')).toContain('disk may be full');
});
