import fs from 'node:fs';
import { LocalFileSystem } from '../folder/file-system';
import { delivery, MemoryJournal } from '../testing/journal';
import { usePlace } from '../testing/places';

const { until } = require('../../../../testing/until');

const here = usePlace('sftp');
afterEach(() => jest.restoreAllMocks());

const local = (path, more = {}) => ({ kind: 'folder', path: `${here.root}/${path}`, ...more });

/** Starts a delivery to `out/sub/f` that stops between its look at the name and its rename. Gives what lets it go on. */
async function stalledWriter(more = {}) {
  fs.mkdirSync(`${here.root}/out/sub`, { recursive: true });
  fs.symlinkSync('out/sub', `${here.root}/link`);
  const sender = await here.sender(local('out', { name: 'sub/{filename}', ...more }));
  const { rename } = LocalFileSystem.prototype;
  let sent;
  const goOn = await new Promise<() => void>((stalled) => {
    jest.spyOn(LocalFileSystem.prototype, 'rename').mockImplementationOnce(async function (...paths) {
      await new Promise<void>(stalled);
      return rename.apply(this, paths);
    });
    sent = new MemoryJournal().send(sender, [delivery('a', 'first')]);
  });
  return () => (goOn(), sent);
}

test.each([
  ['the same path', () => local('out', { name: 'sub/{filename}' })],
  ['a sub-folder as its path', () => local('out/sub')],
  ['a link', () => local('link')],
  ['a link, with `staging: none`', () => local('link', { staging: 'none' })],
  ['SFTP', () => ({ path: `${here.root}/link` })],
  ['a link, while the first has a staging folder', () => local('link'), () => ({ staging: `${here.root}/stage` })],
])(
  'a destination that reaches the folder by %s waits for one that is about to use the name',
  async (_, second, first = undefined) => {
    const finishFirst = await stalledWriter(first?.());
    const reserve = jest.spyOn(here.records.names, 'reserve');
    const sender = await here.sender({ name: '{filename}', exists: 'suffix', ...second() });
    const sent = new MemoryJournal().send(sender, [delivery('b', 'second')]);
    await Promise.race([sent, until('a second look at the queue', () => reserve.mock.calls.length > 1)]);
    await Promise.all([finishFirst(), sent]);
    const folder = `${here.root}/out/sub`;
    expect(fs.readdirSync(folder).map((name) => fs.readFileSync(`${folder}/${name}`, 'utf8'))).toEqual([
      'first',
      'second',
    ]);
  },
);

test.each([
  ['another folder', () => local('other', { name: 'sub/{filename}' })],
  ['another sub-folder', () => local('out', { name: 'other/{filename}' })],
])('the same name in %s does not wait', async (_, second) => {
  const finishFirst = await stalledWriter();
  const outcomes = await new MemoryJournal().send(await here.sender(second()), [delivery('b', 'second')]);
  expect([...outcomes, ...(await finishFirst())].map(({ kind }) => kind)).toEqual(['delivered', 'delivered']);
});
