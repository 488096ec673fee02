import { claimed, delivered, seal } from '../testing/batches';
import { command, dump, HOUR_MS, kindsOfKeys, run, stored, twice, withoutEffect } from '../testing/route';
import { controlNumbers, fileNames, journal, numberBatch } from './scripts';

// claiming.test.ts and settling.test.ts have the other scripts of this folder.

describe('journal', () => {
  const entry = (delivery) => ({ delivery, staged: 'renaming', witness: 'w' });

  test('replaces records, counts those that need a witness, and is cleared by the settlement', async () => {
    const [batch] = await seal({});
    const worker = await claimed(batch);
    const record = (...entries) => twice(() => run(journal, { token: worker.token, batch: batch.id, entries }));
    expect(await record(entry('a'), entry('b'), entry('c'))).toEqual([{}, {}]);
    await record({ delivery: 'a', staged: 'renamed' }, { delivery: 'b' });
    const keys = await dump();
    expect(keys.journal).toEqual({ a: '{"staged":"renamed"}', c: expect.stringContaining('renaming') });
    expect(keys.witnesses).toEqual({ w: '1' });
    await worker.settle(delivered(batch, { deliveries: ['a', 'c'] }));
    expect((await kindsOfKeys()).filter((kind) => /journal|witnesses/.test(kind))).toEqual([]);
  });

  test('fences off a worker that was replaced, or has settled', async () => {
    const [batch] = await seal({});
    const [old, latest] = [await claimed(batch), await claimed(batch)];
    const record = ({ token }) => withoutEffect(() => run(journal, { token, batch: batch.id, entries: [entry('a')] }));
    expect(await record(old)).toEqual({ fenced: true });
    await latest.settle(delivered(batch));
    expect(await record(latest)).toEqual({ fenced: true });
  });
});

describe('control-numbers', () => {
  const take = (batch, more = {}) =>
    run(controlNumbers, { take: { batch, series: 'acme', count: 1, lowest: 1, ...more } });

  test('counts each series, and gives a batch that asks again the same numbers', async () => {
    expect(await twice(() => take('a', { count: 3 }))).toEqual([{ first: 1 }, { first: 1 }]);
    expect([await take('b'), await take('c', { series: 'other' })]).toEqual([{ first: 4 }, { first: 1 }]);
    expect(await command('pttl', 'taken:a')).toBeGreaterThan(6 * 24 * HOUR_MS);
  });

  test('never goes back', async () => {
    expect(await take('a', { lowest: 100 })).toEqual({ first: 100 });
    await withoutEffect(() => run(controlNumbers, { raise: [['acme', 50]] }));
    expect(await run(controlNumbers, { raise: [['acme', 999_999_998]] })).toEqual({});
    expect(await take('b')).toEqual({ first: 999_999_999 });
  });
});

describe('number-batch', () => {
  test('keeps the first number that a batch is given', async () => {
    const [{ id }] = await seal({});
    expect(await run(numberBatch, { id, control: 7 })).toEqual({ control: 7 });
    expect(await withoutEffect(() => run(numberBatch, { id, control: 8 }))).toEqual({ control: 7 });
  });

  test('does not bring back a batch that is gone', async () => {
    await withoutEffect(() => run(numberBatch, { id: 'purged', control: 7 }));
  });
});

describe('file-names', () => {
  const entry = (holder) => ({ key: 'a.csv', holder, lifeMs: HOUR_MS, fingerprint: 'print' });

  test('tells each holder who is ahead, and keeps only the fingerprint once all are released', async () => {
    const entries = [entry('a'), entry('b')];
    expect(await run(fileNames, { entries })).toEqual({ ahead: [{}, ['a']] });
    expect(await run(fileNames, { entries: entries.toReversed() })).toEqual({ ahead: [['a'], {}] });
    await run(fileNames, { entries, release: true });
    expect([await kindsOfKeys(), Object.keys(await stored('fingerprints'))]).toEqual([['fingerprints'], ['print']]);
  });
});
