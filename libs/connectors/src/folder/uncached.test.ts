import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { MiB } from '#core';
import { usePlace } from '../testing/places';
import { codedError } from '../files/file-system';
import { LocalFileSystem } from './file-system';
import { FolderSpill } from './spill';
import { directCalls } from './system-calls';
import { CACHED_BYTES } from './uncached';

const here = usePlace('folder');
const content = randomBytes(CACHED_BYTES + 8 * MiB + 1234);
const { quick, slow } = { ...directCalls };
let nowMs;

beforeEach(() => {
  nowMs = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => nowMs);
});
afterEach(() => jest.restoreAllMocks());

/** Those of this test. What other tests have left open in this process may close at any time. */
function openFiles() {
  const links = fs.readdirSync('/proc/self/fd').map((fd) => `/proc/self/fd/${fd}`);
  const paths = links.filter((link) => fs.existsSync(link)).map((link) => fs.readlinkSync(link));
  return paths.filter((path) => path.startsWith(fs.realpathSync(here.root)));
}

/** Stands between the files and the disk for direct transfers, and gives the list of those that were asked for. */
function onDirect(transfer = slow) {
  const asked = [];
  jest.spyOn(directCalls, 'slow').mockImplementation((name, ...args) => {
    if (!args[1]?.buffer?.resizable) return slow(name, ...args);
    asked.push(name);
    return transfer(name, ...args);
  });
  return asked;
}

async function expectRoundTrip() {
  const spill = new FolderSpill(here.root);
  await spill.put('a', content);
  expect(here.get('a').equals(content)).toBe(true);
  expect((await buffer(spill.read('a', 16, content.length - 16))).equals(content.subarray(16))).toBe(true);
  return spill;
}

(process.platform === 'linux' ? describe : describe.skip)('a large file', () => {
  test('goes past the cache after its beginning, and leaves nothing open', async () => {
    const asked = onDirect();
    await expectRoundTrip();
    expect(asked).toEqual([...Array(8).fill('write'), ...Array(8).fill('read')]);
    expect(openFiles()).toEqual([]);
  });

  test('is read far ahead when it is alone, and no further than any other among many', async () => {
    await expectRoundTrip();
    const disk = new LocalFileSystem(here.root);
    const files = await Promise.all(Array.from({ length: 8 }, () => disk.open(`${here.root}/a`, 'read', true)));
    const [first, ...others] = files;
    const depths = [first.depth];
    await first.read(CACHED_BYTES, MiB);
    depths.push(first.depth);
    for (const file of others) await file.read(CACHED_BYTES, MiB);
    depths.push(first.depth);
    for (const file of others) await file.close();
    depths.push(first.depth);
    await first.close();
    expect(depths).toEqual([2, 12, 2, 12]);
  });

  test('gives any range, and none past its end', async () => {
    const spill = await expectRoundTrip();
    for (const offset of [CACHED_BYTES - 1, CACHED_BYTES, CACHED_BYTES + 4095, content.length - MiB]) {
      expect((await buffer(spill.read('a', offset, MiB))).equals(content.subarray(offset, offset + MiB))).toBe(true);
    }
    for (const offset of [content.length - MiB + 1, content.length, content.length + 1]) {
      await expect(buffer(spill.read('a', offset, MiB))).rejects.toThrow('shorter');
    }
  });

  test('goes through the cache where it cannot be opened for direct transfers', async () => {
    const asked = onDirect();
    jest
      .spyOn(directCalls, 'quick')
      .mockImplementation((name, ...args) =>
        name === 'open' && args[1] & fs.constants.O_DIRECT
          ? Promise.reject(codedError('EINVAL', ''))
          : quick(name, ...args),
      );
    await expectRoundTrip();
    expect(asked).toEqual([]);
  });

  test.each([
    ['are refused', () => Promise.reject(codedError('EINVAL', 'invalid argument'))],
    ['are slow', (...args) => slow(...args).finally(() => (nowMs += 1000))],
  ])('goes through the cache once direct transfers %s', async (_, transfer) => {
    const asked = onDirect(transfer);
    await expectRoundTrip();
    expect(asked).toContain('read');
    expect(asked.length).toBeLessThanOrEqual(4);
  });

  test('is whole when direct transfers fall short', async () => {
    onDirect((name, fd, stage, start, _, offset) => slow(name, fd, stage, start, MiB / 2, offset));
    await expectRoundTrip();
  });

  test('is not stored when the disk is full', async () => {
    onDirect(() => Promise.reject(codedError('ENOSPC', 'no space left on device')));
    await expect(new FolderSpill(here.root).put('a', content)).rejects.toThrow('no space left');
    expect(here.names()).toEqual([]);
  });
});
