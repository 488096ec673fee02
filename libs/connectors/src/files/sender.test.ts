import { LocalFileSystem } from '../folder/file-system';
import { delivery, MemoryJournal } from '../testing/journal';
import { usePlace } from '../testing/places';
import { Outbox } from './outbox';
import { createFileSender } from './sender';

const here = usePlace('folder');

test.each(['is stopped', 'fails to record that'])(
  'a delivery that %s after its last rename is delivered, and no more',
  async (how) => {
    const [journal, abort] = [new MemoryJournal(), new AbortController()];
    let noteSynced;
    const synced = new Promise((resolve) => (noteSynced = resolve));
    const sender = await here.sender();
    const { record } = journal;
    journal.record = async (entries) => {
      if (entries[0]?.record.state !== 'renamed') return record(entries);
      if (how !== 'is stopped') throw new Error('the store is away');
      await synced;
      abort.abort();
      return record(entries);
    };
    const { syncNames } = Outbox.prototype;
    jest.spyOn(Outbox.prototype, 'syncNames').mockImplementation(async function (names) {
      await syncNames.call(this, names);
      if (names.includes('a.txt')) setImmediate(noteSynced);
    });
    const outcomes = await journal.send(sender, [delivery('a')], { signal: abort.signal });
    jest.restoreAllMocks();
    expect(outcomes.map(({ kind }) => kind)).toEqual(['delivered']);
  },
);

/** Like a Windows share or a Mac's disk, it takes several spellings for one name. */
class FoldingFileSystem extends LocalFileSystem {
  fold = (path) => here.root + path.slice(here.root.length).normalize().toLowerCase();
  facts(path) {
    return super.facts(this.fold(path));
  }
  rename(from, to) {
    return super.rename(from, this.fold(to));
  }
}

describe.each([
  ['case', ['Order.csv', 'order.csv']],
  ['how an accent is encoded', ['caf\u00e9.csv', 'cafe\u0301.csv']],
])('with `order: none`, names that differ only in %s', (_, names) => {
  async function send(Disk, exists) {
    const sender = createFileSender(
      new Disk(here.root),
      { ...here.settings, name: '{path}', exists, staging: 'hidden' },
      { isOrdered: false, records: here.records },
    );
    const deliveries = names.map((path, at) => delivery(`${at}`, `content ${at}`, { path }));
    const outcomes = await new MemoryJournal().send(sender, deliveries);
    const visible = here.names().filter((name) => !name.startsWith('.'));
    return [outcomes.map(({ kind }) => kind), visible.map((name) => String(here.get(name))).sort()];
  }

  test('do not replace each other where they are one name', async () => {
    expect(await send(FoldingFileSystem, 'wait')).toEqual([['delivered', 'failed'], ['content 0']]);
  });

  test('get a suffix where they are one name', async () => {
    expect((await send(FoldingFileSystem, 'suffix'))[1]).toEqual(['content 0', 'content 1']);
  });

  test('stay as they are elsewhere', async () => {
    await send(LocalFileSystem, 'suffix');
    expect(here.names().sort()).toEqual(names.toSorted());
  });
});
