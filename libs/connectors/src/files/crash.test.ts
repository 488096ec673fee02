import { text } from 'node:stream/consumers';
import { delivery, MemoryJournal } from '../testing/journal';
import { mailboxDefaults, usePlace } from '../testing/places';
import { LocalFileSystem } from '../folder/file-system';
import { directCalls } from '../folder/system-calls';
import { codedError } from './file-system';
import { FileMailbox } from './mailbox';
import { createFileSender } from './sender';

/** A real disk, with `before` run ahead of each system call. Nothing here loses power, so syncs are left out. */
function diskWith(root, before) {
  const call = async (name, ...args) => {
    if (name !== 'close') await before(name, args);
    return name === 'fsync' ? undefined : directCalls.quick(name, ...args);
  };
  return Object.defineProperty(new LocalFileSystem(root), 'calls', { value: { quick: call, slow: call } });
}

const here = usePlace('folder');

/** Runs `scene` once for each system call of its first process, which stops there for good or until `wake`. */
async function atEveryCall(scene, rule = () => {}) {
  for (let point = 0, reached = true; reached; point++) {
    here.renew();
    let calls = 0;
    let stop, wake;
    const stopped = new Promise((resolve) => (stop = resolve));
    const woken = new Promise((resolve) => (wake = resolve));
    const frail = diskWith(here.root, (name, args) =>
      calls++ < point ? rule(name, args) : (stop(), woken.then(() => rule(name, args))),
    );
    await scene(frail, diskWith(here.root, rule), async (work) => {
      const ended = work.catch(() => {});
      reached = await Promise.race([ended.then(() => false), stopped.then(() => true)]);
      await new Promise(setImmediate);
      return () => (wake(), ended);
    });
  }
}

const senderOn = (disk, target, ordered) =>
  createFileSender(disk, { ...target, staging: 'hidden' }, { isOrdered: ordered, records: here.records });

const mailboxOn = (disk) =>
  new FileMailbox(disk, { ...here.settings, ...mailboxDefaults, recursive: true, marker: '.ok' });

async function listed(mailbox) {
  for (const name of ['a', 'a.ok', 'sub/b', 'sub/b.ok']) here.put(name, `old ${name}`);
  return (await mailbox.list()).sort((x, y) => x.path.localeCompare(y.path));
}

test('a claim is completed after a crash at any point', () =>
  atEveryCall(async (frail, sound, untilStopped) => {
    const mailbox = mailboxOn(sound);
    const files = await listed(mailbox);
    await untilStopped(mailboxOn(frail).claim('c', files));
    expect(await mailbox.claim('c', files)).toEqual([true, true]);
    expect(await here.names()).toEqual(['a', 'a.ok', 'sub/b', 'sub/b.ok'].map((name) => `.millrace/c/${name}`));
  }));

test('a claim is undone after a crash at any point', () =>
  atEveryCall(async (frail, sound, untilStopped) => {
    const mailbox = mailboxOn(sound);
    await untilStopped(mailboxOn(frail).claim('c', await listed(mailbox)));
    for (const id of await mailbox.claims()) await mailbox.restore(id);
    expect([await here.names(), await mailbox.claims()]).toEqual([['a', 'a.ok', 'sub/b', 'sub/b.ok'], []]);
  }));

test('a claimer that wakes from a pause puts no newer file over a claimed one', () =>
  atEveryCall(async (frail, sound, untilStopped) => {
    const mailbox = mailboxOn(sound);
    const files = await listed(mailbox);
    const wake = await untilStopped(mailboxOn(frail).claim('c', files));
    await mailbox.claim('c', files);
    here.put('a', 'a newer file');
    here.put('a.ok', '');
    await wake();
    expect(await text(mailbox.read('c', files[0]))).toBe('old a');
    expect((await mailbox.list()).map(({ path }) => path)).toEqual(['a']);
  }));

const otherDevice = (name, [from, to]) => {
  if (['link', 'rename'].includes(name) && from.includes('.archive') !== to.includes('.archive'))
    throw codedError('EXDEV', 'other device');
};
const noLinks = (name) => {
  if (name === 'link') throw codedError('EPERM', 'no links');
};

test.each([
  ['on one file system', undefined],
  ['on another file system', otherDevice],
  ['without links', noLinks],
])('each file is archived once %s, after a crash at any point', (_, rule) =>
  atEveryCall(async (frail, sound, untilStopped) => {
    const mailbox = mailboxOn(sound);
    const files = await listed(mailbox);
    here.put('.archive/a', 'earlier');
    await mailbox.claim('c', files);
    const outcomes = files.map((file) => ({ file, readable: true }));
    await untilStopped(mailboxOn(frail).finish('c', outcomes));
    await mailbox.finish('c', outcomes);
    const kept = Object.entries(await here.contents()).filter(
      ([name, content]) => content && !name.includes('/.millrace-'),
    );
    expect(kept.map(([, content]) => content).sort()).toEqual(['earlier', 'old a', 'old sub/b']);
    expect(kept.filter(([name]) => !name.startsWith('.archive/'))).toEqual([]);
  }, rule),
);

test.each([
  ['crashes', 2, true, '{id}'],
  ['crashes', 2, false, '{filename}'],
  ['crashes and is followed much later', 50, true, '{id}'],
  ['pauses', 2, true, '{id}'],
  ['pauses', 2, false, '{id}'],
  ['pauses', 2, true, '{filename}'],
])(
  'a receiver that removes files at once gets each once if a worker %s (attempt %i, ordered: %s, name: %s)',
  (fate, attempt, ordered, name) =>
    atEveryCall(async (frail, sound, untilStopped) => {
      const target = { ...here.settings, name, exists: 'wait' };
      const journal = new MemoryJournal();
      const received = [];
      const collect = () => {
        for (const name of here.names().filter((one) => !one.startsWith('.'))) {
          received.push(String(here.get(name)));
          here.remove(name);
        }
      };
      const first = journal.leased();
      const wake = await untilStopped(
        senderOn(frail, target, ordered).send(
          ['a', 'b'].map((id) => delivery(id, id, { filename: id })),
          journal.sending({ journal: first }),
        ),
      );
      first.fence();
      collect();
      const outcomes = await journal.send(
        senderOn(sound, target, ordered),
        ['a', 'b'].map((id) => delivery(id, id, { attempt, filename: id })),
      );
      expect(outcomes.map(({ name }) => name)).toEqual(['a', 'b']);
      collect();
      if (fate === 'pauses') await wake();
      expect([ordered ? received : received.sort(), here.names()]).toEqual([['a', 'b'], []]);
    }),
);

test('a receiver gets each marker once, after its file, if a worker stops at any point and wakes later', () =>
  atEveryCall(async (frail, sound, untilStopped) => {
    const target = { ...here.settings, name: '{id}.csv', marker: '{stem}.ok', exists: 'wait' };
    const journal = new MemoryJournal();
    const received = [];
    // It leaves the files, as one that is still working on them would.
    const collect = () => {
      for (const marker of here.names().filter((name) => name.endsWith('.ok'))) {
        received.push(String(here.get(marker.replace('.ok', '.csv'))));
        here.remove(marker);
      }
    };
    const deliveriesIn = (attempt) => ['a', 'b'].map((id) => delivery(id, id, { attempt }));
    const first = journal.leased();
    const wake = await untilStopped(
      senderOn(frail, target, true).send(deliveriesIn(1), journal.sending({ journal: first })),
    );
    first.fence();
    collect();
    await journal.send(senderOn(sound, target, true), deliveriesIn(2));
    collect();
    await wake();
    expect([received, here.names()]).toEqual([
      ['a', 'b'],
      ['a.csv', 'b.csv'],
    ]);
  }));

test('a marker that failed follows its file to the folder that the destination had', async () => {
  const target = { ...here.settings, name: '{id}', marker: '.ok', exists: 'wait' };
  const journal = new MemoryJournal();
  const refusing = diskWith(here.root, (name, [, to]) => {
    if (name === 'rename' && to.endsWith('.ok')) throw codedError('ENOSPC', 'full');
  });
  expect(await journal.send(senderOn(refusing, target, true), [delivery('a')])).toEqual([
    { kind: 'failed', answer: 'a is delivered, and waits for its marker: full' },
  ]);
  const moved = { ...target, path: `${here.root}/next`, marker: undefined };
  await journal.send(senderOn(new LocalFileSystem(here.root), moved, true), [delivery('a', 'again', { attempt: 2 })]);
  expect(await here.contents()).toEqual({ a: 'body of a', 'a.ok': '' });
});

test('a file that is put back gets a shared marker that left with another', async () => {
  const mailbox = await here.mailbox({ marker: '{stem}.ok' });
  for (const name of ['a.csv', 'a.xml', 'a.ok']) here.put(name, '');
  const [first, second] = await mailbox.list();
  await mailbox.claim('c', [first]);
  await mailbox.claim('lost', [second]);
  await mailbox.restore('lost');
  expect((await mailbox.list()).map(({ path }) => path)).toEqual([second.path]);
});

test('a rename that fails among others is the failure of its own file, and repeats none of them', async () => {
  const target = { ...here.settings, name: '{id}', exists: 'wait' };
  const journal = new MemoryJournal();
  const refusing = diskWith(here.root, (name, [, to]) => {
    if (name === 'rename' && to.endsWith('/b')) throw codedError('EIO', 'not b');
  });
  const deliveries = ['a', 'b', 'c'].map((id) => delivery(id));
  expect(await journal.send(senderOn(refusing, target, false), deliveries)).toMatchObject([
    { kind: 'delivered', name: 'a' },
    { kind: 'failed', answer: 'not b' },
  ]);
  here.remove('c');
  const again = deliveries.slice(1).map((one) => ({ ...one, attempt: 2 }));
  const outcomes = await journal.send(senderOn(new LocalFileSystem(here.root), target, false), again);
  expect([outcomes.map(({ name }) => name), here.names()]).toEqual([
    ['b', 'c'],
    ['a', 'b'],
  ]);
});

test.each([
  ['the path has changed', 'next', false],
  ['the hidden files are removed', '.', true],
])('after a crash at any point, and though %s, only a file that got its name counts', (_, path, removesHidden) =>
  atEveryCall(async (frail, sound, untilStopped) => {
    const target = { ...here.settings, name: '{id}', exists: 'wait' };
    const journal = new MemoryJournal();
    const first = journal.leased();
    const deliveriesIn = (attempt) => ['a', 'b'].map((id) => delivery(id, id, { attempt }));
    await untilStopped(senderOn(frail, target, true).send(deliveriesIn(1), journal.sending({ journal: first })));
    first.fence();
    if (removesHidden) for (const name of here.names()) if (name.startsWith('.')) here.remove(name);
    const sender = senderOn(sound, { ...target, path: `${here.root}/${path}` }, true);
    let outcomes = await sender.send(deliveriesIn(2), journal.sending());
    if (removesHidden) outcomes = await sender.send(deliveriesIn(3), journal.sending({ retriedMs: 1 }));
    expect(outcomes.map(({ name }) => name)).toEqual(['a', 'b']);
    expect(
      here
        .names()
        .map((name) => name.replace('next/', ''))
        .sort(),
    ).toEqual(['a', 'b']);
  }),
);

test('a worker that wakes at any point of its successor’s work neither repeats nor loses a file', async () => {
  const target = () => ({ ...here.settings, name: '{id}', exists: 'wait' });
  await atEveryCall(async (frail, _, untilStopped) => {
    const journal = new MemoryJournal();
    const first = journal.leased();
    let reach, wake;
    const atRename = new Promise((resolve) => (reach = resolve));
    const slow = diskWith(here.root, (name) => name === 'rename' && new Promise((resolve) => reach((wake = resolve))));
    const woken = senderOn(slow, target(), true).send([delivery('a', 'a')], journal.sending({ journal: first }));
    await atRename;
    first.fence();
    const sent = journal.send(senderOn(frail, target(), true), [delivery('a', 'a', { attempt: 2 })]);
    const goOn = await untilStopped(sent);
    wake();
    await woken;
    const received = here.names().filter((name) => !name.startsWith('.'));
    received.forEach(here.remove);
    await goOn();
    expect([await sent, [...received, ...here.names()]]).toMatchObject([[{ kind: 'delivered' }], ['a']]);
  });
});
