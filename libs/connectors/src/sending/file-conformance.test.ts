import { randomBytes } from 'node:crypto';
import { delivery, MemoryJournal } from '../testing/journal';
import { kindsWith, usePlace } from '../testing/places';

const kindsOf = (outcomes) => outcomes.map(({ kind }) => kind);
const large = randomBytes(9_000_001);
async function* streamLarge() {
  for (let at = 0; at < large.length; at += 70_001) yield large.subarray(at, at + 70_001);
}

describe.each(kindsWith('target'))('a sender of kind %s', (kind) => {
  const here = usePlace(kind);
  let journal;
  beforeEach(() => void (journal = new MemoryJournal()));

  test('delivers deliveries and leaves nothing else', async () => {
    const onSent = jest.fn();
    const deliveries = [delivery('a'), delivery('b', ''), delivery('c', async function* () {})];
    const outcomes = await journal.send(await here.sender(), deliveries, { onSent });
    expect(outcomes).toEqual(
      ['a.txt', 'b.txt', 'c.txt'].map((name) => ({ kind: 'delivered', name, answer: expect.stringContaining(name) })),
    );
    expect(await here.contents()).toEqual({ 'a.txt': 'body of a', 'b.txt': '', 'c.txt': '' });
    expect(onSent).toHaveBeenCalledTimes(3);
    // One record for all before the first rename, and one after the last.
    expect(journal.writes).toBe(kind === 's3' ? 0 : 2);
  });

  test('passes a file on under its own path', async () => {
    const deliveries = [
      delivery('a', 'x', { path: 'acme/2027/größe 1.csv' }),
      delivery('b', 'y', { path: '../../.up' }),
    ];
    await journal.send(await here.sender({ name: '{path}' }), deliveries);
    expect(await here.contents()).toEqual({ 'acme/2027/größe 1.csv': 'x', '_./_./_up': 'y' });
  });

  test('`exists: wait` stops at a name in use, and goes on once it is free', async () => {
    await here.put('b.txt', 'theirs');
    const sender = await here.sender();
    const outcomes = await journal.send(
      sender,
      ['a', 'b', 'c'].map((id) => delivery(id)),
    );
    expect(kindsOf(outcomes)).toEqual(['delivered', 'failed']);
    expect(outcomes[1].answer).toContain('b.txt is in use');
    expect(String(await here.get('b.txt'))).toBe('theirs');
    await here.remove('b.txt');
    await journal.send(
      sender,
      ['b', 'c'].map((id) => delivery(id, id, { attempt: 2 })).map((one) => ({ ...one, body: delivery(one.id).body })),
    );
    expect(await here.contents()).toEqual({ 'a.txt': 'body of a', 'b.txt': 'body of b', 'c.txt': 'body of c' });
  });

  test('`exists: suffix` replaces nothing, whoever sends at once', async () => {
    await here.put('same.csv', 'theirs');
    const sender = await here.sender({ name: 'same.csv', exists: 'suffix' });
    const calls = ['a', 'b', 'c'].map((key) => [1, 2, 3].map((n) => delivery(key + n, key + n)));
    await Promise.all(calls.map((deliveries) => journal.send(sender, deliveries)));
    const contents = await here.contents();
    expect(contents['same.csv']).toBe('theirs');
    expect(Object.values(contents).sort()).toEqual([...calls.flat().map(({ id }) => id), 'theirs']);
    expect(Object.keys(contents).filter((name) => !/^same(-\w+)?\.csv$/.test(name))).toEqual([]);
  });

  test('a second batch of one day waits for the day’s name, even with the same bytes', async () => {
    const sender = await here.sender({ name: '{route}{destination}{time:yyyyMMdd}', timezone: 'America/Lima' });
    const [first, second] = ['a', 'b'].map((id) => ({ ...delivery(id, 'same'), acceptedMs: Date.now() - 5000 }));
    expect(kindsOf(await journal.send(sender, [first]))).toEqual(['delivered']);
    expect((await journal.send(sender, [second]))[0].answer).toContain('rd19691231 is in use');
  });

  test('a marker follows each file, and keeps its name in use until the receiver removes it', async () => {
    const sender = await here.sender({ name: '{path}', marker: '{stem}.done' });
    const named = (id, path, attempt) => delivery(id, id, { path, attempt });
    const outcomes = await journal.send(sender, [named('a', 'x/a.csv'), named('b', 'b.csv')]);
    expect(outcomes.map(({ name }) => name)).toEqual(['x/a.csv', 'b.csv']);
    expect(await here.contents()).toEqual({ 'x/a.csv': 'a', 'x/a.done': '', 'b.csv': 'b', 'b.done': '' });
    await here.remove('b.csv');
    expect((await journal.send(sender, [named('c', 'b.xml')]))[0].answer).toContain('b.done is in use');
    await here.remove('b.done');
    await journal.send(sender, [named('c', 'b.xml', 2)]);
    expect(await here.names()).toEqual(['b.done', 'b.xml', 'x/a.csv', 'x/a.done']);
  });

  test('a file that gets a suffix, or has the longest name, has its own marker', async () => {
    const sender = await here.sender({ name: '{key}.csv', marker: '.done', exists: 'suffix' });
    const deliveries = ['a', 'b'].map((id) => delivery(id, id, { key: 'k'.repeat(300) }));
    const names = (await journal.send(sender, deliveries)).map(({ name }) => name);
    expect(await here.names()).toEqual(names.flatMap((name) => [name, `${name}.done`]).sort());
    expect(new Set(names).size).toBe(2);
  });

  test('two destinations never replace each other’s file', async () => {
    const senders = [await here.sender({ name: '{filename}' }), await here.sender({ name: '{filename}' })];
    const sent = senders.map((sender, n) =>
      new MemoryJournal().send(sender, [delivery('a', `${n}`, { destination: `d${n}` })]),
    );
    const kinds = kindsOf((await Promise.all(sent)).flat());
    expect(kinds.toSorted()).toEqual(['delivered', 'failed']);
    expect(String(await here.get('f'))).toBe(`${kinds.indexOf('delivered')}`);
  });

  test.each(['wait', 'suffix'])('a repeat is recognised and keeps its name (exists: %s)', async (exists) => {
    const sender = await here.sender({ exists });
    if (exists === 'suffix') await here.put('a.txt', 'theirs');
    const first = await sender.send([delivery('a', 'mine')], journal.sending());
    if (exists === 'suffix') await here.remove('a.txt');
    expect(await journal.send(sender, [delivery('a', 'mine', { attempt: 2 })])).toEqual(first);
    expect(await here.contents()).toEqual({ [first[0].name]: 'mine' });
  });

  test('stops when it may not go on, or is aborted', async () => {
    const sender = await here.sender();
    expect(kindsOf(await journal.send(sender, [delivery('a'), delivery('b')], { mayGoOn: () => false }))).toEqual([
      'delivered',
    ]);
    const abort = new AbortController();
    async function* body() {
      yield large;
      abort.abort();
      yield large;
    }
    expect(kindsOf(await journal.send(sender, [delivery('c', body)], { signal: abort.signal }))).toEqual(['failed']);
    await expect(async () => here.get('c.txt')).rejects.toThrow();
  });

  test('a body that fails half-way leaves nothing', async () => {
    async function* body() {
      yield large;
      throw new Error('the store went away');
    }
    expect(await journal.send(await here.sender(), [delivery('a', body)])).toEqual([
      { kind: 'failed', answer: 'the store went away' },
    ]);
    expect(await here.names()).toEqual([]);
  });

  test('a large delivery arrives whole, also after a cut in mid-transfer', async () => {
    const sender = await here.sender();
    if (here.proxy) {
      const down = here.proxy.cutAfter(2_000_000, 'up').then(here.proxy.refuse);
      expect(kindsOf(await journal.send(sender, [delivery('a', streamLarge)]))).toEqual(['failed']);
      await down;
      expect(await here.names()).not.toContain('a.txt');
      here.proxy.heal();
    }
    let attempt = 1;
    while ((await journal.send(sender, [delivery('a', streamLarge, { attempt: ++attempt })]))[0].kind !== 'delivered') {
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    expect(await here.names()).toEqual(['a.txt']);
    expect((await here.get('a.txt')).equals(large)).toBe(true);
  });
});
