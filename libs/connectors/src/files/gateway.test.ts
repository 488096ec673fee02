import fs from 'node:fs';
import { openSender } from '..';
import { delivery, MemoryJournal, memoryRecords } from '../testing/journal';
import { folderAt } from '../testing/folder-at';

const { startSftpGateway } = require('../../../../testing/sftp-gateway');

let gateway, folder, journal, records, senders;
beforeEach(async () => {
  gateway = await startSftpGateway();
  [folder, journal, records, senders] = [folderAt(gateway.root), new MemoryJournal(), memoryRecords(), []];
});
afterEach(async () => {
  await Promise.all(senders.map((sender) => sender.close()));
  await gateway.stop();
});

async function open(habits, settings = {}) {
  Object.assign(gateway.habits, habits);
  const place = { kind: 'sftp', ...gateway.settings, connections: 1, path: gateway.root };
  const target = { ...place, name: '{id}', exists: 'wait', staging: 'hidden', ...settings };
  senders.push(await openSender(target, { isOrdered: true, records }));
  return senders.at(-1);
}

const deliveriesIn = (ids, attempt = 1) => [...ids].map((id) => delivery(id, id.repeat(3), { attempt }));
const kindsOf = (outcomes) => outcomes.map(({ kind }) => kind);
const collected = () => gateway.collected.map(({ name, bytes }) => [name, String(bytes)]);
const HELD = { kind: 'held', answer: expect.stringContaining('staging: none') };

function hangUpOnce(when, what) {
  gateway.hangsUp = (moment, request) => {
    if (moment !== when || request !== what) return false;
    gateway.hangsUp = undefined;
    return true;
  };
}

describe('with hidden staging', () => {
  test.each([{ collectsOnClose: true }, { hidesUploads: true, noRename: true }])(
    'a server with %j gets one empty file and no content, however many batches come',
    async (habits) => {
      const sender = await open(habits);
      const outcomes = await Promise.all([...'abcdef'].map((id) => journal.send(sender, deliveriesIn(id))));
      outcomes.push(await journal.send(sender, deliveriesIn('gh')));
      expect(outcomes.flat()).toMatchObject(Array(7).fill(HELD));
      expect(gateway.requests).toMatchObject({ OPEN: 1 });
      expect(gateway.requests.WRITE).toBeUndefined();
    },
  );

  test('a server that starts to collect gets no content, and an operator’s retry tries it again at once', async () => {
    const sender = await open({});
    await journal.send(sender, deliveriesIn('a'));
    gateway.habits.collectsOnClose = true;
    expect(await journal.send(sender, deliveriesIn('bc'))).toMatchObject([HELD]);
    expect(collected()).toEqual([[expect.any(String), '']]);
    gateway.habits.collectsOnClose = false;
    await journal.send(sender, deliveriesIn('b', 2), { retriedMs: 1 });
    expect(folder.names()).toEqual(['a', 'b']);
  });

  test('a server that collects a moment later gets one file, which does not count as delivered', async () => {
    const sender = await open({});
    const taken = [];
    gateway.hangsUp = (moment, request) => {
      if (request === 'RENAME')
        for (const name of folder.names()) taken.push(String(folder.get(name)), folder.remove(name));
    };
    expect(await journal.send(sender, deliveriesIn('abc'))).toMatchObject([{ ...HELD, count: 1 }]);
    expect(await journal.send(sender, deliveriesIn('de'))).toMatchObject([HELD]);
    expect(taken.filter(Boolean)).toEqual(['aaa']);
  });

  test('a server that hides uploads and renames them gets each under its name', async () => {
    const sender = await open({ hidesUploads: true });
    const outcomes = [await journal.send(sender, deliveriesIn('a')), await journal.send(sender, deliveriesIn('bc'))];
    expect(kindsOf(outcomes.flat())).toEqual(Array(3).fill('delivered'));
    expect(folder.names().map((name) => String(folder.get(name)))).toEqual(['', 'aaa', 'bbb', 'ccc']);
  });

  test('a refused rename names `staging`, uploads nothing twice, and leaves nothing once that is `none`', async () => {
    const sender = await open({ noRename: true });
    for (const attempt of [1, 2, 3]) {
      expect(await journal.send(sender, deliveriesIn('ab', attempt))).toMatchObject([{ ...HELD, kind: 'failed' }]);
    }
    expect(gateway.requests.WRITE).toBe(1);
    await journal.send(await open({}, { staging: 'none' }), deliveriesIn('ab', 4));
    expect(folder.names()).toEqual(['a', 'b']);
  });

  test.each(['before', 'after'])('a connection that breaks %s the rename gives one file', async (moment) => {
    const sender = await open({});
    hangUpOnce(moment, 'RENAME');
    expect(kindsOf(await journal.send(sender, deliveriesIn('a')))).toEqual(['failed']);
    if (moment === 'after') folder.remove('a');
    expect(kindsOf(await journal.send(sender, deliveriesIn('a', 2)))).toEqual(['delivered']);
    expect(folder.names()).toEqual(moment === 'after' ? [] : ['a']);
  });

  test('a file that is in the way is not read, since that would take it', async () => {
    folder.put('f', 'xxx');
    const sender = await open({ readsOnce: true }, { name: '{filename}' });
    expect(kindsOf(await journal.send(sender, deliveriesIn('a')))).toEqual(['failed']);
    expect(String(folder.get('f'))).toBe('xxx');
  });
});

describe('with `staging: none`', () => {
  const none = { staging: 'none', name: '{filename}' };

  test('a server that collects on close, and allows nothing else, gets each file under its name', async () => {
    const sender = await open({ collectsOnClose: true, noRename: true, noMkdir: true, noFstat: true }, none);
    for (const id of 'ab') expect(kindsOf(await journal.send(sender, deliveriesIn(id)))).toEqual(['delivered']);
    expect(collected()).toEqual([
      ['f', 'aaa'],
      ['f', 'bbb'],
    ]);
  });

  test('a file whose marker is cut off is not sent again', async () => {
    const sender = await open({ collectsOnClose: true, noRename: true }, { staging: 'none', marker: '.ok' });
    gateway.hangsUp = (_, request, path) => request === 'OPEN' && path.endsWith('.ok');
    expect(kindsOf(await journal.send(sender, deliveriesIn('a')))).toEqual(['failed']);
    gateway.hangsUp = undefined;
    expect(kindsOf(await journal.send(sender, deliveriesIn('a', 2)))).toEqual(['delivered']);
    expect(collected()).toEqual([
      ['a', 'aaa'],
      ['a.ok', ''],
    ]);
  });

  test('half a file is not collected', async () => {
    async function* body() {
      yield Buffer.alloc(1_100_000);
      throw new Error('the store went away');
    }
    const outcomes = await journal.send(await open({ collectsOnClose: true }, none), [delivery('a', body)]);
    expect([kindsOf(outcomes), collected(), folder.names()]).toEqual([['failed'], [], []]);
  });

  test.each([{}, { hidesUploads: true }, { readsOnce: true }])(
    'an upload that is cut is written again, on a server with %j',
    async (habits) => {
      const sender = await open(habits, none);
      hangUpOnce('before', 'WRITE');
      expect(kindsOf(await journal.send(sender, deliveriesIn('a')))).toEqual(['failed']);
      folder.put('f', 'a');
      expect(kindsOf(await journal.send(sender, deliveriesIn('a', 2)))).toEqual(['delivered']);
      expect(String(folder.get('f'))).toBe('aaa');
    },
  );

  test('an earlier upload that the server hides is not replaced', async () => {
    const sender = await open({ hidesUploads: true }, none);
    await journal.send(sender, deliveriesIn('a'));
    for (const attempt of [1, 2])
      expect(kindsOf(await journal.send(sender, deliveriesIn('b', attempt)))).toEqual(['failed']);
    expect(fs.readFileSync(`${gateway.root}/f`, 'utf8')).toBe('aaa');
  });
});

describe('after a restore, under a name with {seq},', () => {
  const sealed = (id, body = 'same') => ({ ...delivery(id, body), acceptedMs: Date.now() - 5000 });
  const send = async (one, habits = {}) => kindsOf(await journal.send(await open(habits, { name: '{seq}' }), [one]));
  beforeEach(async () => {
    await send(sealed('a'));
    records = memoryRecords();
    const earlier = new Date(Date.now() - 2000);
    fs.utimesSync(`${gateway.root}/1`, earlier, earlier);
  });

  test('a batch that is sealed again knows its file', async () => {
    expect([await send(sealed('b')), folder.names()]).toEqual([['delivered'], ['1']]);
  });

  test('a file of the same size with other bytes is not its own', async () => {
    expect(await send(sealed('b', 'else'))).toEqual(['failed']);
  });

  test('a file is not read on a server that would remove it', async () => {
    expect(await send(sealed('b'), { readsOnce: true })).toEqual(['failed']);
    expect(String(folder.get('1'))).toBe('same');
  });

  test('nor on one that would refuse it to the receiver', async () => {
    const read = new Set();
    gateway.answers = (request, usual, path, flags) => {
      if (request === 'OPEN' && flags === 1 && read.size === read.add(path).size) throw new Error('read already');
      return usual();
    };
    expect(await send(sealed('b'))).toEqual(['failed']);
    expect(read).not.toContain(`${gateway.root}/1`);
  });
});
