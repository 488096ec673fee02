import {
  apply,
  attempt,
  delivered,
  died,
  halvesOf,
  keepAll,
  plan,
  purgeAll,
  replaced,
  seal,
  turnOf,
} from '../testing/batches';
import { END, limits, post, split, splitting } from '../testing/intakes';
import { age, command, dump, HOUR_MS, kindsOfKeys, run, stored, twice, withoutEffect } from '../testing/route';
import { purge, spilled, upload } from './scripts';

/** With no history left, and `writer` until it expires. */
const LASTING = ['destination', 'destinations', 'figures', 'writer'];

async function sent(wanted = {}) {
  const [batch] = await seal(wanted);
  await attempt(batch, delivered(batch));
  return batch;
}

/** Its rows are in `pages` pages of one row each. */
async function sentInPages(pages) {
  const [batch] = await seal({ count: pages });
  const page = { id: batch.id, ranges: JSON.stringify([[batch.blob, 0, 1]]) };
  await apply({ ...(await plan()), pages: Array(pages).fill(page) });
  await attempt(batch, delivered(batch, { releases: {}, paged: true }));
  return batch;
}

const layouts = async () => Object.keys((await stored('layouts')) ?? {}).sort();

describe('upload', () => {
  const put = (offset, piece, more = {}) => run(upload, { blob: 'big', offset, limits, ...more }, piece);

  test('joins pieces, which expire unless a bulk takes them up', async () => {
    await put(0, 'abc');
    expect(await twice(() => put(3, 'def'))).toEqual([{ stored: true }, { stored: true }]);
    expect(await command('pttl', 'payload:big')).toBeGreaterThan(0);
    const splitter = await splitting((await post()).intake);
    await splitter.put({ bulk: splitter.bulk(1, { blobs: [{ id: 'big', bytes: 6, refs: 1 }] }), commit: END });
    expect([await stored('payload:big'), await command('pttl', 'payload:big')]).toEqual(['abcdef', -1]);
  });

  test.each([
    ['a piece is missing', 6, limits],
    ['the store is full', 3, { ...limits, memoryBytes: 1 }],
  ])('drops all pieces if %s', async (_, offset, limits) => {
    await put(0, 'abc');
    expect(await put(offset, 'def', { limits })).toEqual({ stored: false });
    expect(await dump()).toEqual({});
  });
});

describe('spilled', () => {
  test('frees the memory of a blob that is needed', async () => {
    const [{ blob }] = await seal({});
    await twice(() => run(spilled, { blob }));
    const keys = await dump();
    expect(keys).toMatchObject({ [`blob:${blob}`]: { spilled: true, refs: 1 }, figures: { residentBytes: 0 } });
    expect([keys[`payload:${blob}`], keys.resident]).toEqual([undefined, undefined]);
  });

  test('keeps the age of a blob that is history', async () => {
    const { blob } = await sent();
    await age('past:payloads');
    const before = await stored('past:payloads');
    await twice(() => run(spilled, { blob }));
    expect(await dump()).toMatchObject({ 'past:spilled': before, figures: { pastSpilledBytes: 10 } });
    expect(await stored('past:payloads')).toBeUndefined();
  });

  test('has the copy of a forgotten blob removed', async () => {
    await twice(() => run(spilled, { blob: 'gone' }));
    expect(await dump()).toEqual({ trash: ['gone'] });
  });
});

describe('purge', () => {
  test('keeps history within its retention, and tells how old it is', async () => {
    const { id, blob } = await sent();
    const keys = await dump();
    expect(await withoutEffect(() => run(purge, keepAll))).toMatchObject({
      more: false,
      residentBytes: 0,
      oldestPayloadMs: keys['past:payloads'][blob],
      oldestTraceMs: keys['past:batches'][id],
    });
  });

  test.each([
    [{ payloadMs: 0 }, { traceMs: 0 }],
    [{ payloadsUntilMs: Date.now() + HOUR_MS }, { tracesUntilMs: Date.now() + HOUR_MS }],
  ])('forgets payloads with %j, and all else with %j', async (payloads, traces) => {
    const { id, blob } = await sent();
    await age('layouts-used');
    await purgeAll({ ...keepAll, ...payloads });
    expect([await stored(`payload:${blob}`), (await stored(`batch:${id}`)).state]).toEqual([undefined, 'delivered']);
    await purgeAll({ ...keepAll, ...traces });
    expect(await kindsOfKeys()).toEqual(LASTING);
    expect(id).toContain((await stored('figures')).purgedStamp);
  });

  test('leaves undelivered work, and the content of dead letters', async () => {
    await seal({}, { draft: { held: true } }, [{}, {}]);
    const [batch] = await seal({});
    await attempt(batch, died(batch));
    await split();
    await run(purge, { ...keepAll, traceMs: 0, eventsMs: 0 });
    await withoutEffect(purgeAll);
    expect(await dump()).toMatchObject({
      [`payload:${batch.blob}`]: 'rows',
      'destination:erp': { pending: 3, held: 1 },
    });
  });

  test('keeps a group while one of its batches waits, and a halved batch while a half does', async () => {
    const [group, whole] = await seal([{}, {}], { count: 2 });
    const [a, b] = halvesOf(whole);
    await attempt(group, turnOf(group, '..', 'd.'));
    await attempt(whole, replaced(whole, [a, b]));
    await attempt(a, delivered(a));
    await purgeAll();
    expect(await dump()).toMatchObject({
      [`batch:${group.id}`]: { fates: 'd.' },
      [`batch:${whole.id}`]: { state: 'replaced' },
    });
    await attempt(group, turnOf(group, 'd.', 'dd'));
    await attempt(b, delivered(b));
    await age('layouts-used');
    await purgeAll();
    expect(await kindsOfKeys()).toEqual(LASTING);
  });

  test("forgets a bulk's index values with its trace, and `dedupe` keys when they expire", async () => {
    const partly = [{ key: 'old', lacking: ['erp'] }];
    await apply(
      await plan(await split({ items: 0 }), { index: ['0123456789ab'], seen: ['old'], seenUntilMs: 1, partly }),
    );
    await apply(await plan(await split({ items: 0 }), { seen: ['new'], seenUntilMs: Date.now() + HOUR_MS }));
    await purgeAll();
    expect(await kindsOfKeys()).toEqual(['figures', 'seen', 'writer']);
    expect(Object.keys(await stored('seen:0'))).toEqual(['new']);
  });

  test('keeps the spill within `diskBytes`, oldest first', async () => {
    const old = await sent();
    await age('past:payloads');
    const recent = await sent();
    for (const { blob } of [old, recent]) await run(spilled, { blob });
    expect((await run(purge, { ...keepAll, diskBytes: 10 })).trash).toEqual([old.blob]);
    expect(Object.keys(await stored('past:spilled'))).toEqual([recent.blob]);
  });

  test('releases the rows of a large batch forty pages at a time', async () => {
    const { id, blob } = await sentInPages(41);
    expect((await run(purge, keepAll)).more).toBe(true);
    expect(await dump()).toMatchObject({ releasing: [id], [`blob:${blob}`]: { refs: 1 } });
    expect((await run(purge, keepAll)).more).toBe(false);
    expect(Object.keys(await stored('past:batches'))).toEqual([id]);
    await age('layouts-used');
    await purgeAll();
    expect(await kindsOfKeys()).toEqual(LASTING);
  });
});

describe('purge, of layouts', () => {
  test('forgets one with its last batch, and keeps those of later batches', async () => {
    await sent({ layout: 'old' });
    await age('past:batches', 'layouts-used');
    await sent({ layout: 'new' });
    await purgeAll(keepAll);
    expect(await layouts()).toEqual(['new', 'old']);
    await purgeAll({ ...keepAll, traceMs: HOUR_MS / 2 });
    expect([await layouts(), Object.keys(await stored('layouts-used'))]).toEqual([['new'], ['new']]);
  });

  test.each([
    [
      'opened',
      async () =>
        apply({
          ...(await plan()),
          layouts: { csv: '' },
          open: [{ batches: ['s', ''], openedMs: Date.now(), isNew: true }],
        }),
    ],
    ['pending', () => seal({})],
    ['held', () => seal({ draft: { held: true } })],
  ])('keeps that of a batch which has been in `%s` for long', async (list, prepare) => {
    await prepare();
    await age(list, 'layouts-used');
    await purgeAll();
    expect(await layouts()).toEqual(['csv']);
  });

  test('keeps that of a batch which was sealed long ago and delivered just now', async () => {
    const [batch] = await seal({});
    await age('pending', 'layouts-used');
    await attempt(batch, delivered(batch));
    await purgeAll(keepAll);
    expect(await layouts()).toEqual(['csv']);
  });

  test('keeps that of a large batch, also in the round that releases its last page', async () => {
    await sentInPages(41);
    await age('layouts-used');
    await purgeAll(keepAll);
    expect(await layouts()).toEqual(['csv']);
  });
});
