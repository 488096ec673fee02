import fs from 'node:fs';
import { batchId, stampOf } from '#core';
import { stagedName } from '../files/hidden-names';
import { locationOf } from '../location';
import { delivery, MemoryJournal, memoryRecords } from '../testing/journal';
import { usePlace } from '../testing/places';
import { folderAt } from '../testing/folder-at';
import { deliveryTag } from './names';

const { until } = require('../../../../testing/until');

const deliveriesIn = (ids, attempt = 1) => [...ids].map((id) => delivery(id, id, { attempt }));
const kindsOf = (outcomes) => outcomes.map(({ kind }) => kind);
const delivered = (count) => Array(count).fill('delivered');

describe.each(['folder', 'sftp'])('a sender of kind %s', (kind) => {
  const here = usePlace(kind);
  let journal, old, next;
  beforeEach(() => {
    journal = new MemoryJournal();
    [old, next] = ['old', 'next'].map((name) => folderAt(`${here.root}/${name}`));
    for (const { root } of [old, next]) fs.mkdirSync(root);
  });
  const senderTo = ({ root }, settings = {}) => here.sender({ path: root, name: '{id}', ...settings });
  const removeHidden = ({ root }) =>
    fs.readdirSync(root).forEach((name) => name.startsWith('.') && fs.rmSync(`${root}/${name}`));

  /** Leaves `a` renamed and `b` and `c` staged, and the journal as a kill at that moment would. */
  async function killed(settings = {}) {
    const lease = journal.leased();
    const sending = journal.sending({ journal: lease, onSent: lease.fence, mayGoOn: () => false });
    await (await senderTo(old, settings)).send(deliveriesIn('abc'), sending);
  }

  describe('that stopped in good order', () => {
    beforeEach(
      async () => void (await journal.send(await senderTo(old), deliveriesIn('abc'), { mayGoOn: () => false })),
    );

    test('writes its staged files again if they have been removed', async () => {
      removeHidden(old);
      await journal.send(await senderTo(old), deliveriesIn('bc'));
      expect(old.names()).toEqual(['a', 'b', 'c']);
    });

    test.each([{}, { staging: 'none' }, { staging: '.stage' }])('moves on to another folder, with %j', async (more) => {
      await journal.send(await senderTo(next, more), deliveriesIn('bc'));
      expect([old.names(), next.names(), journal.records.size]).toEqual([['a'], ['b', 'c'], 0]);
    });

    test('moves on if the old folder is gone', async () => {
      fs.rmSync(old.root, { recursive: true });
      await journal.send(await senderTo(next), deliveriesIn('bc'));
      expect([fs.existsSync(old.root), next.names()]).toEqual([false, ['b', 'c']]);
    });
  });

  describe('that was killed among its renames', () => {
    beforeEach(() => killed());

    test('delivers in another folder only what the old one has not had', async () => {
      old.remove('a');
      const outcomes = await journal.send(await senderTo(next), deliveriesIn('abc', 2));
      expect(outcomes.map(({ answer }) => answer.split('/').slice(-2).join('/'))).toEqual([
        'old/a',
        'next/b',
        'next/c',
      ]);
      expect([old.names(), next.names()]).toEqual([[], ['b', 'c']]);
    });

    test('goes on in a folder that has been moved', async () => {
      old.remove('a');
      fs.renameSync(old.root, next.root);
      expect(kindsOf(await journal.send(await senderTo(next), deliveriesIn('abc', 2)))).toEqual(delivered(3));
      expect(next.names()).toEqual(['b', 'c']);
    });

    test('resolves its deliveries one by one, in any order', async () => {
      old.remove('a');
      for (const id of 'cba')
        expect(kindsOf(await journal.send(await senderTo(old), deliveriesIn(id, 2)))).toEqual(delivered(1));
      expect(old.names()).toEqual(['b', 'c']);
    });

    test('holds what is unknown once the hidden files are removed, until an operator retries it', async () => {
      removeHidden(old);
      const sender = await senderTo(old);
      const unknown = { kind: 'held', count: 2, answer: expect.stringMatching(/whether b arrived.*staging/) };
      expect(await journal.send(sender, deliveriesIn('abc', 2), { retriedMs: 5 })).toMatchObject([
        { name: 'a' },
        unknown,
      ]);
      expect(await journal.send(sender, deliveriesIn('bc', 3), { retriedMs: 5 })).toEqual([unknown]);
      expect(kindsOf(await journal.send(sender, deliveriesIn('bc', 4), { retriedMs: 6 }))).toEqual(delivered(2));
      expect(old.names()).toEqual(['a', 'b', 'c']);
    });

    test('holds while the old folder is away, and a retry finds out once it is back', async () => {
      old.remove('a');
      fs.renameSync(old.root, `${here.root}/away`);
      const sender = await senderTo(next);
      expect(await journal.send(sender, deliveriesIn('abc', 2))).toMatchObject([{ kind: 'held', count: 3 }]);
      fs.renameSync(`${here.root}/away`, old.root);
      expect(kindsOf(await journal.send(sender, deliveriesIn('abc', 3), { retriedMs: 1 }))).toEqual(delivered(3));
      expect([old.names(), next.names()]).toEqual([[], ['b', 'c']]);
    });

    test('waits while its own folder is away', async () => {
      fs.renameSync(old.root, `${here.root}/away`);
      expect(await journal.send(await senderTo(old), deliveriesIn('abc', 2))).toEqual([
        { kind: 'failed', stuckAt: 'finding its folder', answer: expect.stringContaining('is missing') },
      ]);
    });

    test('leaves nothing hidden of deliveries that are skipped', async () => {
      await (await senderTo(next)).discard([...'abc'], journal);
      expect(old.names()).toEqual(['a']);
    });
  });

  test('clears an earlier folder of files that a killed worker never recorded', async () => {
    const hang = new Promise(() => {});
    const sender = await senderTo(old);
    await new Promise((staged) => {
      const record = () => (staged(true), hang);
      void sender.send(deliveriesIn('ab'), journal.sending({ journal: { ...journal, record } }));
    });
    expect(old.names()).toHaveLength(3);
    await journal.send(await senderTo(next), deliveriesIn('ab', 2));
    expect([old.names(), next.names()]).toEqual([[], ['a', 'b']]);
  });

  test('holds a file that the receiver takes under its hidden name, and then stages one at a time', async () => {
    const taken = [];
    const record = (entries) => {
      taken.push(...old.names().filter((name) => old.get(name).length > 0));
      removeHidden(old);
      return journal.record(entries);
    };
    const sender = await senderTo(old);
    for (const ids of ['abc', 'def']) {
      const outcomes = await sender.send(deliveriesIn(ids), journal.sending({ journal: { ...journal, record } }));
      expect(outcomes).toMatchObject([{ kind: 'held', answer: expect.stringContaining('staging') }]);
    }
    expect(taken).toHaveLength(4);
  });

  test.each(['.stage', '../stage', '/'])('stages in the folder %s, also through a kill', async (written) => {
    const staging = written === '/' ? `${here.root}/stage` : written;
    await killed({ staging });
    expect(old.names().filter((name) => !name.includes('/'))).toEqual(['a']);
    old.remove('a');
    await journal.send(await senderTo(old, { staging }), deliveriesIn('abc', 2));
    expect(here.names()).toEqual(['old/b', 'old/c']);
  });

  describe('with `staging: none`, after a kill', () => {
    const whole = delivery('a', 'all of it', { attempt: 2 });
    const found = (content) => {
      journal.records.set('a', {
        state: 'writing',
        place: locationOf({ ...here.settings, path: old.root }),
        name: 'a',
        hidden: '',
      });
      old.put('a', content);
    };

    test.each([
      ['all of it', 'none'],
      ['all o', 'none'],
      ['', 'none'],
      ['all o', 'hidden'],
    ])('finishes a file that holds %j, with staging now %s', async (content, staging) => {
      found(content);
      expect(kindsOf(await journal.send(await senderTo(old, { staging }), [whole]))).toEqual(delivered(1));
      expect(await here.contents()).toEqual({ 'old/a': 'all of it' });
    });

    test('leaves alone a file that is not its own', async () => {
      found('other');
      expect(kindsOf(await journal.send(await senderTo(old, { staging: 'none' }), [whole]))).toEqual(['failed']);
      expect(await here.contents()).toEqual({ 'old/a': 'other' });
    });
  });

  describe('with records of store format 1', () => {
    function recorded(ids, { staged = '' } = {}) {
      for (const one of deliveriesIn(ids)) {
        const hidden = stagedName(deliveryTag(one), 1);
        journal.records.set(one.id, { hidden, name: one.id });
        if (staged.includes(one.id)) old.put(hidden, one.id);
      }
    }

    test('finishes what a kill has left, though the receiver has removed the first', async () => {
      recorded('abc', { staged: 'bc' });
      expect(kindsOf(await journal.send(await senderTo(old), deliveriesIn('abc', 2)))).toEqual(delivered(3));
      expect(old.names()).toEqual(['b', 'c']);
    });

    test('takes a file that is there as delivered, and holds one of which there is no sign', async () => {
      recorded('ab');
      old.put('a', 'a');
      expect(kindsOf(await journal.send(await senderTo(old), deliveriesIn('ab', 2)))).toEqual(['delivered', 'held']);
    });

    test('writes again in another folder what a worker left in good order', async () => {
      recorded('bc', { staged: 'bc' });
      await journal.send(await senderTo(next), deliveriesIn('bc'));
      expect(next.names()).toEqual(['b', 'c']);
    });
  });

  describe.each([
    ['hidden', 'wait'],
    ['hidden', 'suffix'],
    ['none', 'wait'],
    ['none', 'suffix'],
  ])('with staging %s and exists: %s, under a name that others may have,', (staging, exists) => {
    const settings = { name: '{filename}', staging, exists };
    const openedAgo = (ms, number, body = 'same') => ({
      ...delivery(batchId('r', stampOf((Date.now() - ms) * 1000), number), body),
      acceptedMs: Date.now() - ms,
    });
    const isSecond = (outcomes) =>
      exists === 'wait'
        ? expect(outcomes).toMatchObject([{ kind: 'failed' }])
        : expect(outcomes).toMatchObject([{ name: expect.stringMatching(/^f-/) }]);

    test('knows its own file in a store that has lost the delivery', async () => {
      const batch = openedAgo(5000, 0);
      await journal.send(await senderTo(old, settings), [batch]);
      here.records = memoryRecords();
      const earlier = new Date(Date.now() - 2000);
      fs.utimesSync(`${old.root}/f`, earlier, earlier);
      expect(await journal.send(await senderTo(old, settings), [batch])).toMatchObject([{ name: 'f' }]);
      expect(old.names()).toEqual(['f']);
    });

    test('does not take the equal file of another batch for its own', async () => {
      await journal.send(await senderTo(old, settings), [openedAgo(5000, 0)]);
      // Within one second the two would have one fingerprint.
      if (exists === 'wait')
        await until(
          'the next second',
          () => Date.now() - 20 > Math.ceil(fs.statSync(`${old.root}/f`).mtimeMs / 1000) * 1000,
        );
      isSecond(await journal.send(await senderTo(old, settings), [openedAgo(5000, 1)]));
    });

    test('nor one that is older than the batch, or has other bytes', async () => {
      old.put('f', 'same');
      isSecond(await journal.send(await senderTo(old, settings), [openedAgo(-1000, 0)]));
      isSecond(await journal.send(await senderTo(old, settings), [openedAgo(5000, 1, 'else')]));
    });
  });
});
