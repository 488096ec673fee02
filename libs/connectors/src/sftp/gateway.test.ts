import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { openMailbox } from '..';
import { mailboxDefaults } from '../testing/places';
import { folderAt } from '../testing/folder-at';

const { listsFilesAsFolders, startSftpGateway } = require('../../../../testing/sftp-gateway');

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

describe('on a server that gives no types', () => {
  /** `change` alters the attributes of everything that is listed or examined. */
  async function openUntyped({ listsFiles }, change, settings = {}) {
    const folder = await open({}, settings);
    gateway.answers = (request, usual, subject) => {
      const answer = listsFiles ? listsFilesAsFolders(request, usual, subject) : usual();
      const all = request === 'READDIR' ? answer[1].map(({ attrs }) => attrs) : [];
      for (const attrs of request.endsWith('STAT') ? [answer[1]] : all) {
        const isFolder = (attrs.mode & fs.constants.S_IFDIR) !== 0;
        Object.assign(attrs, { mode: attrs.mode & 0o777 }, change(isFolder));
      }
      return answer;
    };
    fs.mkdirSync(`${folder.root}/empty`);
    return folder;
  }
  const listed = async () => (await mailbox.list()).map(({ path }) => path).sort();
  const sizeless = (isFolder) => ({ mode: 0o777, ...(isFolder && { size: 0 }) });
  const alike = (isFolder) => ({ mode: 0o777, ...(isFolder && { size: 4096 }) });

  test.each([
    ['permissions', (isFolder) => (isFolder ? alike(true) : {})],
    ['size', sizeless],
  ])('a file that lists as an empty folder is known by its %s, and taken', async (_, change) => {
    const { put, names } = await openUntyped({ listsFiles: true }, change, { recursive: true, marker: '.done' });
    for (const path of ['a', 'below/b']) {
      put(path, 'text');
      put(`${path}.done`, '');
    }
    expect([await listed(), mailbox.obstacle()]).toEqual([['a', 'below/b'], undefined]);
    const files = await mailbox.list();
    expect(await mailbox.claim('c1', files)).toEqual([true, true]);
    expect(String(await buffer(mailbox.read('c1', files[0])))).toBe('text');
    await mailbox.finish(
      'c1',
      files.map((file) => ({ file, readable: true })),
    );
    expect(names()).toEqual(['.archive/a', '.archive/below/b']);
  });

  test('one that nothing tells from a folder is named', async () => {
    (await openUntyped({ listsFiles: true }, alike)).put('a', 'text');
    expect(await listed()).toEqual([]);
    expect(mailbox.obstacle()).toMatch(/^"a" cannot be taken.*empty folder[^(]*$/);
  });

  test('an empty folder is no obstacle where files cannot be listed', async () => {
    const { put } = await openUntyped({ listsFiles: false }, (isFolder) => ({
      mode: 0o777,
      ...(isFolder && { size: 6 }),
    }));
    put('a', 'text');
    expect([await listed(), mailbox.obstacle()]).toEqual([['a'], undefined]);
  });
});
