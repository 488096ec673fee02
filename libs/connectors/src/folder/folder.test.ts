import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { buffer, text } from 'node:stream/consumers';
import { until } from '../../../../testing/until';
import { usePlace } from '../testing/places';
import { FileGoneError } from '..';
import { readExactly, writeFile } from '../files/transfer';
import { LocalFileSystem } from './file-system';
import { parseMounts, remoteMountOf } from './mounts';
import { ThreadedCalls } from './system-calls';

const here = usePlace('folder');

/** Root may open anything, so it runs these tests as nobody. */
async function withoutPrivilege(task) {
  if (process.geteuid() !== 0) return task();
  for (const path of [`${here.root}/..`, here.root]) fs.chmodSync(path, 0o777);
  process.seteuid(65534);
  try {
    await task();
  } finally {
    process.seteuid(0);
  }
}

test('a missing mailbox is created', async () => {
  expect(await (await here.mailbox({ path: `${here.root}/a/b` })).list()).toEqual([]);
  expect(fs.existsSync(`${here.root}/a/b`)).toBe(true);
});

test('a file that cannot be opened is gone, with the cause, and is moved aside', async () => {
  fs.writeFileSync(`${here.root}/a`, 'x', { mode: 0 });
  const mailbox = await here.mailbox();
  await withoutPrivilege(async () => {
    const [file] = await mailbox.list();
    await mailbox.claim('c1', [file]);
    await expect(text(mailbox.read('c1', file))).rejects.toThrow(FileGoneError);
    await expect(text(mailbox.read('c1', file))).rejects.toThrow('permission denied');
    await mailbox.finish('c1', [{ file, readable: false }]);
  });
  expect(here.names()).toEqual(['.unreadable/a']);
});

test('a file that cannot be moved is reported, and holds up no other', async () => {
  here.put('locked/a', 'a');
  here.put('b', 'b');
  fs.chmodSync(`${here.root}/locked`, 0o555);
  here.closeLater({ close: () => fs.chmodSync(`${here.root}/locked`, 0o755) });
  const mailbox = await here.mailbox({ recursive: true });
  await withoutPrivilege(async () => {
    expect(await mailbox.claim('c1', await mailbox.list())).toEqual([true, false]);
    expect(mailbox.obstacle()).toMatch(/locked\/a.*permission denied/);
    expect(await mailbox.list()).toEqual([]);
  });
});

test('a network mount is found on the way to a path, behind a link, or below it', () => {
  const root = fs.realpathSync(here.root);
  fs.symlinkSync('net share/in', `${root}/link`);
  const mounts = parseMounts(`/dev/a / ext4 rw 0 0\nserver:/ ${root}/net\\040share nfs4 rw 0 0\n`);
  for (const path of ['/net share/in', '/link/deeper', ''])
    expect(remoteMountOf(root + path, mounts)).toBe(`${root}/net share`);
  expect(remoteMountOf(`${root}/other`, mounts)).toBeUndefined();
  expect(remoteMountOf(root, new Map())).toBe('/');
});

test('the threads of a network mount do the same work', async () => {
  const disk = Object.defineProperty(new LocalFileSystem(here.root), 'calls', { value: new ThreadedCalls('/net') });
  const content = randomBytes(3_000_000);
  await writeFile(disk, `${here.root}/a`, content);
  await disk.moveNew(`${here.root}/a`, `${here.root}/\uEFF6`);
  expect(await disk.list(here.root, () => true)).toMatchObject([
    { name: '\uEFF6', facts: { kind: 'file', sizeBytes: 3_000_000 } },
  ]);
  expect((await buffer(readExactly(disk, `${here.root}/\uEFF6`, 0, 3_000_000))).equals(content)).toBe(true);
  await expect(disk.open(`${here.root}/a`, 'read')).rejects.toMatchObject({ code: 'ENOENT' });
});

test('a call that hangs times out though other threads keep answering', async () => {
  const fifo = `${here.root}/fifo`;
  execFileSync('mkfifo', [fifo]);
  const calls = new ThreadedCalls('/net', 1500);
  let failure;
  calls.quick('open', fifo, 'r').catch((error) => (failure = error));
  await until('the timeout', async () => (await calls.quick('lstat', here.root), failure), 10_000).finally(() =>
    fs.openSync(fifo, 'r+'),
  );
  expect(failure.message).toContain('/net has not answered');
});

test('calls that hang time out, and leave other file work alone', async () => {
  const fifo = `${here.root}/fifo`;
  execFileSync('mkfifo', [fifo]);
  const calls = new ThreadedCalls('/net', 500);
  const hung = Promise.allSettled(Array.from({ length: 10 }, () => calls.quick('open', fifo, 'r')));
  expect(await fs.promises.readdir(here.root)).toEqual(['fifo']);
  for (const { reason } of await hung) expect(reason.message).toContain('/net has not answered');
  // A writer that stays open lets every thread go on, however late it comes to the FIFO.
  fs.openSync(fifo, 'r+');
});

describe('an empty mailbox', () => {
  const paths = async (mailbox) => (await mailbox.list()).map(({ path }) => path);
  let listings;
  beforeEach(() => (listings = jest.spyOn(LocalFileSystem.prototype, 'list')));
  afterEach(() => jest.restoreAllMocks());

  /** Waits for the disk's coarse clock to move on, and makes all that came before seem old. */
  async function age() {
    const nowMs = Date.now();
    await until('the next tick', () => Date.now() > nowMs + 20);
    jest.spyOn(Date, 'now').mockReturnValue(nowMs + 10_000);
  }

  test('is listed again only once it has changed', async () => {
    const mailbox = await here.mailbox();
    await age();
    await mailbox.list();
    listings.mockClear();
    expect(await paths(mailbox)).toEqual([]);
    expect(listings).not.toHaveBeenCalled();
    fs.writeFileSync(`${here.root}/a`, 'x');
    expect([await paths(mailbox), await paths(mailbox)]).toEqual([['a'], ['a']]);
  });

  test('is listed each time while its last change is recent', async () => {
    const mailbox = await here.mailbox();
    await mailbox.list();
    listings.mockClear();
    await mailbox.list();
    expect(listings).toHaveBeenCalled();
  });

  test('shows a file that comes to a folder within it', async () => {
    fs.mkdirSync(`${here.root}/inner`);
    const mailbox = await here.mailbox({ recursive: true });
    await age();
    await mailbox.list();
    fs.writeFileSync(`${here.root}/inner/a`, 'x');
    expect(await paths(mailbox)).toEqual(['inner/a']);
  });
});
