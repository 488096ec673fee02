import fs from 'node:fs';
import { mailboxDefaults, usePlace } from '../testing/places';
import { LocalFileSystem } from '../folder/file-system';
import { FileMailbox } from './mailbox';

const here = usePlace('folder');
const CROWD = Array.from({ length: 1200 }, (_, index) => `kept-${index}`);

let nowMs;
beforeEach(() => {
  nowMs = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => nowMs);
});
afterEach(() => jest.restoreAllMocks());

/** A mailbox that has had its first looks at a crowd. */
async function crowded({ watched = true, folder = '', ...settings } = {}) {
  const kept = new Set(CROWD.map((name) => folder + name));
  here.put(`${folder}.seed`, '');
  for (const path of kept) {
    fs.linkSync(`${here.root}/${folder}.seed`, `${here.root}/${path}`);
    if (settings.marker) fs.linkSync(`${here.root}/${folder}.seed`, `${here.root}/${path}${settings.marker}`);
  }
  fs.rmSync(`${here.root}/${folder}kept-1`);
  here.put(`${folder}kept-1`, 'first');
  const disk = new LocalFileSystem(here.root);
  if (!watched) disk.watch = () => undefined;
  const source = { ...here.settings, ...mailboxDefaults, after: 'keep', ...settings };
  const mailbox = here.closeLater(new FileMailbox(disk, source));
  if (settings.match) kept.clear();
  const look = async () => (await mailbox.list((path) => kept.has(path))).map(({ path }) => path).sort();
  await look();
  await look();
  return { look, kept, examined: jest.spyOn(disk, 'facts'), listed: jest.spyOn(disk, 'list') };
}

describe.each([
  ['a disk that tells of changes', true],
  ['a mount that does not', false],
])('on %s', (_, watched) => {
  test.each([
    ['kept', {}],
    ['kept with their markers', { marker: '.ok' }],
    ['kept in a folder below', { recursive: true, folder: 'sub/' }],
    ['not matched', { match: 'new' }],
  ])('a look examines no files that are %s, and finds a new one until it is taken', async (_, settings) => {
    const { look, kept, examined } = await crowded({ watched, ...settings });
    const path = `${settings.folder ?? ''}new`;
    here.put(path, 'new');
    if (settings.marker) here.put('new.ok', '');
    expect([await look(), await look()]).toEqual([[path], [path]]);
    kept.add(path);
    expect(await look()).toEqual([]);
    expect(examined.mock.calls.filter(([file]) => file.includes('kept-'))).toEqual([]);
  });

  test('files that `recursive` found not to match are passed over too', async () => {
    const { look, examined } = await crowded({ watched, recursive: true, match: '*.csv' });
    await look();
    examined.mockClear();
    here.put('a/b.csv', '');
    expect(await look()).toEqual(['a/b.csv']);
    expect(examined).toHaveBeenCalledTimes(2);
  });

  test.each([
    ['kept', {}],
    ['not matched', { match: '*.csv' }],
  ])('a folder that took the name of a file that was %s is in every look once it is found', async (_, settings) => {
    const { look } = await crowded({ watched, recursive: true, ...settings });
    await look();
    here.remove('kept-1');
    here.put('kept-1/new.csv', '');
    if (watched) expect([await look(), await look()]).toEqual([['kept-1/new.csv'], ['kept-1/new.csv']]);
    nowMs = 250;
    expect(await look()).toContain('kept-1/new.csv');
    expect([await look(), await look()]).toEqual([['kept-1/new.csv'], ['kept-1/new.csv']]);
  });

  test('every kept file is listed again after a second for each 5,000', async () => {
    const { look } = await crowded({ watched });
    nowMs = 230;
    expect(await look()).toEqual([]);
    nowMs = 250;
    expect(await look()).toEqual(CROWD.toSorted());
    expect(await look()).toEqual([]);
  });
});

describe('a crowded folder on a local disk', () => {
  test('is not listed, and shows a kept file at once that is written to or replaced', async () => {
    const { look, listed } = await crowded();
    fs.appendFileSync(`${here.root}/kept-1`, 'more');
    here.put('.upload', 'another');
    fs.renameSync(`${here.root}/.upload`, `${here.root}/kept-2`);
    here.remove('kept-3');
    fs.writeFileSync(Buffer.from(`${here.root}/\xf6`, 'latin1'), '');
    expect(await look()).toEqual(['kept-1', 'kept-2', '\uEFF6']);
    expect(listed).not.toHaveBeenCalled();
  });

  test('shows a changed file whose marker stayed, or came later', async () => {
    const { look } = await crowded({ marker: '.ok' });
    here.put('kept-1', 'second');
    expect(await look()).toEqual(['kept-1']);
    here.remove('kept-1.ok');
    here.put('kept-1', 'and a third');
    expect(await look()).toEqual([]);
    here.put('kept-1.ok', '');
    expect(await look()).toEqual(['kept-1']);
  });

  test('is listed again after a flood that is moved away, and then watched again', async () => {
    const { look, listed } = await crowded({ match: 'new-*', after: 'archive' });
    const flood = Array.from({ length: 100 }, (_, index) => `new-${100 + index}`);
    for (const name of flood) here.put(name, '');
    expect(await look()).toEqual(flood);
    for (const name of flood.slice(1)) here.remove(name);
    expect([await look(), await look()]).toEqual([['new-100'], ['new-100']]);
    expect(listed).toHaveBeenCalledTimes(1);
  });

  test('is followed when another folder takes its place', async () => {
    const { look } = await crowded();
    fs.renameSync(here.root, `${here.root}-earlier`);
    here.put('new', '');
    expect(await look()).toEqual(['new']);
  });

  test('loses no file to more changes than the system can queue', async () => {
    const { look } = await crowded();
    const queued = Number(fs.readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'));
    for (let count = 0; count <= queued; count++) fs.chmodSync(`${here.root}/kept-${count % 2}`, 0o600);
    here.put('new', '');
    expect(await look()).toEqual(['new']);
  });
});
