import { BEHIND, CLAIMED } from '../jobs/jobs';
import { apply, plan, seal } from '../testing/batches';
import { END, limits, mailed, post, split, Splitter, splitting } from '../testing/intakes';
import { command, dump, HOUR_MS, kindsOfKeys, patch, reported, stored, twice, withoutEffect } from '../testing/route';

const bulkOf = (intake, ordinal) => `orders-k${intake}-${ordinal}`;
const MIDDLE = { message: 0, n: 5 };

describe('claim-intake', () => {
  test('gives an intake with its frames or entries, and a repeat gets the same', async () => {
    const [{ intake }, files] = [await post(), await mailed()];
    const splitter = new Splitter(intake);
    const [first, repeat] = await twice(() => splitter.claim());
    expect(first).toMatchObject({
      intake: { state: 'splitting', crashes: 0 },
      pressure: { next: 'go' },
      parts: ['frame'],
    });
    expect(repeat).toEqual(first);
    expect(await new Splitter(files).claim()).toMatchObject({ mark: first.mark, parts: ['["offered"]'] });
    expect(await stored('jobs:split')).toEqual({ [intake]: CLAIMED, [files]: CLAIMED });
  });

  test('says that an intake which is split, or unknown, is done', async () => {
    const { intake } = await split();
    for (const id of [intake, 'unknown']) expect((await withoutEffect(() => new Splitter(id).claim())).done).toBe(true);
  });

  test('has the splitter wait for an intake that is open for more messages', async () => {
    await patch(`intake:${(await post()).intake}`, (first) => delete first.open);
    const { intake } = await post({ lingerMs: HOUR_MS });
    expect((await withoutEffect(() => new Splitter(intake).claim())).waitMs).toBeGreaterThan(HOUR_MS / 2);
  });

  test('takes over as of the last commit, counts the crash, and fences off the earlier splitter', async () => {
    const old = await splitting(await mailed());
    await old.put({ bulk: old.bulk(), commit: MIDDLE });
    await old.put({ bulk: old.bulk(), trying: true });
    const { intake } = await new Splitter(old.job).claim();
    expect(intake).toMatchObject({ position: MIDDLE, staged: 1, committed: 1, crashes: 1, tries: 1 });
    expect(Object.keys(await dump()).filter((key) => key.includes(bulkOf(old.job, 1)))).toEqual([]);
    expect(await withoutEffect(() => old.put({ bulk: old.bulk(), commit: END }))).toEqual({ fenced: true });
    await withoutEffect(() => old.release());
  });

  test.each([
    ['the last worker of a route with several mailboxes', { shared: true, concurrency: 1 }, () => {}],
    ['a worker while HTTP messages wait', {}, post],
    ['a worker while the backlog is full', { limits: { ...limits, items: 1 } }, () => seal({})],
  ])('gives only the head of a line %s', async (_, terms, prepare) => {
    await prepare();
    const [head, second] = [await mailed(), await mailed()];
    const splitter = new Splitter(second);
    expect(await twice(() => splitter.claim(terms))).toMatchObject([{ behind: true }, { behind: true }]);
    expect(await new Splitter(head).claim(terms)).toHaveProperty('intake');
    expect(await stored('jobs:split')).toMatchObject({ [head]: CLAIMED, [second]: BEHIND });
  });

  test('offers as many intakes again as there are workers, when their line moves up', async () => {
    const bulk = await split({ intake: await mailed() });
    const parked = [await mailed(), await mailed(), await mailed()];
    for (const id of parked) await new Splitter(id).claim({ concurrency: 2, limits: { ...limits, items: 1 } });
    expect(reported(await apply(await plan(bulk)))).toEqual({ [parked[0]]: 0, [parked[1]]: 0 });
  });
});

describe('put-bulk', () => {
  test('stores bulks invisibly, until a commit gives each a job', async () => {
    const splitter = await splitting((await post()).intake);
    const { job } = splitter;
    const first = { call: ++splitter.call, bulk: splitter.bulk(2, { slots: 'slot', dedupe: 'key' }) };
    expect((await twice(() => splitter.put(first)))[0]).toEqual({ next: 'go', crowded: false });
    expect(await dump()).toMatchObject({
      [`staged:${bulkOf(job, 0)}`]: { items: 2, bytes: 20, source: 'web' },
      [`manifest:${bulkOf(job, 0)}`]: { manifest: 'manifest', slots: 'slot', dedupe: 'key' },
      [`payload:${bulkOf(job, 0)}~a`]: 'rows',
    });
    expect(await kindsOfKeys()).not.toContain('assignable');

    const second = { call: ++splitter.call, bulk: splitter.bulk(3), commit: MIDDLE };
    const [reply] = await twice(() => splitter.put(second));
    expect(reported(reply)).toEqual({ [bulkOf(job, 0)]: 0, [bulkOf(job, 1)]: 0 });
    expect(await dump()).toMatchObject({
      [`starts:${job}`]: ['0:0', '0:1'],
      figures: { unsplitItems: 1, unassignedBulks: 2, unassignedItems: 5, unassignedBytes: 50 },
    });
  });

  test('ends the claim and the job with the last commit, and lets go of the messages', async () => {
    const splitter = await splitting((await post()).intake);
    const last = { call: 1, bulk: splitter.bulk(1, { unreadable: [0] }), commit: END };
    expect((await twice(() => splitter.put(last)))[1]).toEqual({ fenced: true });
    const keys = await dump();
    expect(keys).toMatchObject({
      [`intake:${splitter.job}`]: { state: 'split', unreadable: [0] },
      figures: { unsplitItems: 0, unsplitBytes: 0 },
    });
    expect([keys['jobs:split'], keys[`frames:${splitter.job}`]]).toEqual([undefined, undefined]);
  });

  test('puts the bulks of a later intake behind, until the earlier is assigned', async () => {
    const [first, second] = [await mailed(), await mailed()];
    const later = await split({ intake: second });
    const earlier = await split({ intake: first });
    expect(await stored('jobs:assign')).toEqual({ [earlier.id]: 0, [later.id]: BEHIND });
    expect(reported(await apply(await plan(earlier)))).toEqual({ [later.id]: 0 });
  });

  test('discards what is not committed, and has a spilled blob of it removed', async () => {
    const splitter = await splitting(await mailed());
    await splitter.put({ bulk: splitter.bulk(1, { blobs: [{ id: 'far', bytes: 10, refs: 1, spilled: true }] }) });
    await splitter.put({ bulk: splitter.bulk() });
    await twice(() => splitter.put({ call: 3, discard: true }));
    expect((await kindsOfKeys()).filter((kind) => /staged|manifest|blob|payload|starts/.test(kind))).toEqual([]);
    expect(await dump()).toMatchObject({ trash: ['far'], figures: { residentBytes: 0 } });
  });

  test.each([
    ['an earlier call', () => ({ call: 2 })],
    ['a piece of an upload', (splitter) => ({ bulk: splitter.bulk(1, { blobs: [{ id: 'big', bytes: 9, refs: 1 }] }) })],
  ])('hands the intake back if a failover has lost %s', async (_, progress) => {
    const splitter = await splitting(await mailed());
    await command('set', 'payload:big', 'part');
    expect(await splitter.put(progress(splitter))).toEqual({ fenced: true });
    expect(await dump()).toMatchObject({
      [`intake:${splitter.job}`]: { state: 'waiting', staged: 0, crashes: 0 },
      'jobs:split': { [splitter.job]: 0 },
    });
  });

  test.each([
    ['go', 'within an envelope, although the backlog is full', { items: 1 }, { sealed: true, staged: true }],
    ['wait', 'as the head of its line, while the backlog drains', { items: 1 }, { sealed: true }],
    ['park', 'behind the head of its line', { items: 1 }, { sealed: true, second: true }],
    ['full', 'when memory is used up and nothing drains', { memoryBytes: 1000 }, {}],
    ['yield', 'when that happens within an envelope', { memoryBytes: 1000 }, { staged: true }],
    ['overflow', 'for an envelope that can never fit', { memoryBytes: 10 }, { staged: true }],
  ])('says `%s` %s', async (next, _, tight, { sealed, staged, second }) => {
    if (sealed) await seal({});
    if (second) await mailed();
    const splitter = await splitting(await mailed());
    const reply = await splitter.put({ bulk: staged && splitter.bulk(), limits: { ...limits, ...tight } });
    expect(reply).toEqual({ next, crowded: 'memoryBytes' in tight });
  });
});

describe('release-intake', () => {
  test('hands an intake back as of its last commit, and fences off its splitter', async () => {
    const id = await mailed();
    await splitting(id);
    const splitter = await splitting(id);
    await splitter.put({ bulk: splitter.bulk() });
    expect(await twice(() => splitter.release({ acquitted: true }))).toEqual([{}, {}]);
    expect(await dump()).toMatchObject({
      [`intake:${id}`]: { state: 'waiting', staged: 0, crashes: 0, released: true },
      'jobs:split': { [id]: 0 },
    });
    expect(await withoutEffect(() => splitter.put())).toEqual({ fenced: true });
  });

  test('delays the head of a line, and parks the others behind it', async () => {
    const [head, second] = [await splitting(await mailed()), await splitting(await mailed())];
    const how = { parked: true, delayMs: HOUR_MS };
    expect(await head.release(how)).toEqual({});
    expect(await twice(() => second.release(how))).toEqual([{ behind: true }, { behind: true }]);
    expect((await stored('jobs:split'))[head.job]).toBeGreaterThan(Date.now());
  });
});
