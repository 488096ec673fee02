import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { openMailbox } from '..';
import { folderAt, mailboxDefaults } from '../testing/places';

const { startSftpGateway } = require('../../../../testing/sftp-gateway');

let gateway, mailbox;

async function open(habits, settings = {}) {
  gateway = await startSftpGateway(habits);
  const place = { kind: 'sftp', ...gateway.settings, connections: 1, path: gateway.root };
  mailbox = await openMailbox({ ...place, ...mailboxDefaults, ...settings });
  return folderAt(gateway.root);
}

afterEach(() => Promise.all([mailbox.close(), gateway.stop()]));

test.each([
  ['readsOnce', 10],
  ['readsOnce', 300_000],
  ['noFstat', 10],
  ['noFstat', 300_000],
])('with %s, a claimed file of %d bytes is read in one opening', async (habit, size) => {
  const content = randomBytes(size);
  (await open({ [habit]: true })).put('a', content);
  const [file] = await mailbox.list();
  await mailbox.claim('c1', [file]);
  expect((await buffer(mailbox.read('c1', file))).equals(content)).toBe(true);
  expect(gateway.requests.OPEN).toBe(1);
  await mailbox.finish('c1', [{ file, readable: true }]);
  expect(await mailbox.claims()).toEqual([]);
});

test("a server's clock shows in the time of its folder", async () => {
  const { put, root } = await open({}, { settle: 2000 });
  await mailbox.list();
  put('a', 'a');
  const behind = new Date(Date.now() - 3_600_000);
  fs.utimesSync(root, behind, behind);
  await mailbox.list();
  expect(Math.round(mailbox.files.clockAheadMs / 600_000)).toBe(-6);
  put('b', 'b');
  await mailbox.list();
  expect(mailbox.files.clockAheadMs).toBe(0);
});
