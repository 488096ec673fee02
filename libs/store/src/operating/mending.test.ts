import { BEHIND, CLAIMED } from '../jobs/jobs';
import { forgetLetters, purge } from '../payloads/scripts';
import {
  apply,
  attempt,
  orderOf,
  claimed,
  delivered,
  died,
  discard,
  draftOf,
  failed,
  held,
  JOBS,
  keepAll,
  letterOf,
  mend,
  pageOf,
  plan,
  purgeAll,
  QUEUE,
  seal,
  turnOf,
} from '../testing/batches';
import { split } from '../testing/intakes';
import { command, dump, HOUR_MS, kindsOfKeys, reported, run, stored, twice, withoutEffect } from '../testing/route';
import { countLetters, findLetters, mendDead, replay } from './scripts';

const [x, y] = [{ key: 'x' }, { key: 'y' }];
const incomplete = { ...x, draft: { held: true } };

describe('mend-batches', () => {
  test('retries held batches in their order, and names those that are in another state', async () => {
    const [first, second, plain] = await seal(incomplete, incomplete, y);
    const [reply, repeat] = await twice(() =>
      mend('retried', [first, second, plain, { id: 'unknown' }], { token: 't' }),
    );
    expect(reported(reply)).toEqual({ [first.id]: 0, [second.id]: BEHIND });
    expect(repeat).toEqual({ missed: [plain.id, 'unknown'] });
    expect(await dump()).toMatchObject({
      [`batch:${first.id}`]: { state: 'pending', actions: [{ event: 'retried' }] },
      'destination:erp': { pending: 3, held: 0 },
    });
  });

  test('does not retry a batch that was held again before the repeat came', async () => {
    const [batch] = await seal(incomplete);
    await mend('retried', [batch], { token: 't' });
    await attempt(batch, held(batch));
    await withoutEffect(() => mend('retried', [batch], { token: 't' }));
  });

  test('lets a skipped batch end out of turn', async () => {
    const [first, skipped, last] = await seal(x, incomplete, x);
    expect(reported(await mend('skipped', [skipped]))).toEqual({ [skipped.id]: 0 });
    expect(reported(await attempt(skipped, died(skipped)))).toEqual({});
    expect([await orderOf(x), await stored('skipped')]).toEqual([[first.id, last.id], undefined]);
  });

  test('with `failing`, ends the backoff of a batch and the Retry-After of its receiver', async () => {
    const [batch] = await seal({});
    await attempt(batch, failed(batch, { retryAfterMs: HOUR_MS }));
    expect(await mend('retried', [batch])).toEqual({ missed: [batch.id] });
    expect(reported(await mend('retried', [batch], { failing: true }))).toEqual({ [batch.id]: 0 });
    // An outage delays a job without changing its score.
    expect(reported(await mend('retried', [batch], { failing: true }))).toEqual({ [batch.id]: 0 });
    await claimed(batch);
  });

  test.each(Object.entries({ failed, held }))(
    'skips a batch that is being sent if it is then %s',
    async (_, outcome) => {
      const [batch] = await seal({});
      await attempt(batch, failed(batch));
      const worker = await claimed(batch);
      expect(reported(await mend('skipped', [batch], { failing: true }))).toEqual({});
      expect(await stored(JOBS)).toEqual({ [batch.id]: CLAIMED });
      expect(await worker.settle(outcome(batch))).toMatchObject({ state: 'waiting', record: { skip: true } });
    },
  );
});

describe('mend-dead', () => {
  async function dead() {
    const [batch] = await seal({});
    await attempt(batch, died(batch));
    return { ...batch, letter: await letterOf(batch) };
  }
  const retry = { entries: 1, label: '{}' };
  const act = (action, letters, more = {}) => run(mendDead, { token: action, action, letters, ...more }, '["given"]');

  test('retries letters as one intake, which keeps their content until it is split', async () => {
    const [a, b] = [await dead(), await dead()];
    const [{ jobs }] = await twice(() => act('retried', [a.letter, b.letter], { retry }));
    const [{ id: intake }] = jobs;
    expect(jobs).toMatchObject([{ queue: 'split', score: 0, work: { kind: 'retry', count: 2 } }]);
    expect(await dump()).toMatchObject({
      [`entries:${intake}`]: ['given'],
      'dead-page:2': { fates: 'm', mends: [{ action: 'retried', intake, first: 1, places: [0] }] },
      [`blob:${a.blob}`]: { refs: 1 },
      figures: { dead: 0, deadBytes: 0, deadEver: 2 },
    });
    expect((await kindsOfKeys()).filter((kind) => /dead-(pages|causes)/.test(kind))).toEqual([]);
  });

  test('discards a letter, whose content becomes history, and leaves its page until that is forgotten', async () => {
    const { id, blob, letter } = await dead();
    const forget = () => run(forgetLetters, { pages: [{ number: 1, keys: [id] }] });
    await withoutEffect(forget);
    await twice(() => act('discarded', [letter]));
    expect(await dump()).toMatchObject({
      [`blob:${blob}`]: { refs: 0 },
      'dead-page:1': { mends: [{ action: 'discarded' }] },
    });
    expect((await run(purge, keepAll)).mendedPages).toEqual({});
    expect((await run(purge, { ...keepAll, traceMs: 0 })).mendedPages).toEqual(['1']);
    await twice(forget);
    expect((await kindsOfKeys()).filter((kind) => kind.startsWith('dead'))).toEqual([]);
  });

  test('retries a correction, which holds on to the original until it is split', async () => {
    const { blob, letter } = await dead();
    const upload = { id: 'fix', bytes: 9, refs: 1, holds: [blob], attachment: 1 };
    const [{ jobs }] = await twice(() => act('corrected', [letter], { retry, upload }));
    expect(await dump()).toMatchObject({ 'payload:fix': ['given'], [`blob:${blob}`]: { refs: 1 } });
    await split({ intake: jobs[0].id, releases: { fix: 1 } });
    expect([await stored('payload:fix'), (await stored(`blob:${blob}`)).refs]).toEqual([undefined, 0]);
  });

  test('restores a letter as a new one, which a call for the old leaves alone', async () => {
    const { id, blob, letter } = await dead();
    await twice(() => act('restored', [letter], { restored: { ...pageOf({ key: id, blob }), causes: ['first'] } }));
    expect(await act('discarded', [letter])).toEqual({ stale: true });
    expect(await run(findLetters, { keys: [id, 'unknown'] })).toEqual({ orders: ['512 1024', ''] });
    expect(await run(countLetters, { cause: 'first' })).toEqual({ total: 1, pages: 2 });
    expect(await dump()).toMatchObject({ 'dead-page:2': { fates: '.' }, [`blob:${blob}`]: { refs: 1 } });
  });

  test('mends none if one has died for a further destination since it was read', async () => {
    const [a, b] = [await dead(), await dead()];
    await apply(await plan(await split(), { dead: [pageOf({ key: b.id, destinations: ['crm'] })] }));
    expect(await act('retried', [a.letter, b.letter], { retry })).toEqual({ stale: true });
    expect(await run(countLetters, {})).toMatchObject({ total: 2 });
    expect(await act('discarded', [a.letter, { ...b.letter, also: 1 }])).toEqual({});
  });
});

describe('replay', () => {
  async function sent() {
    const [batch] = await seal(x);
    await attempt(batch, delivered(batch));
    const draft = { ...draftOf({ ...batch, id: `${batch.id}9` }), retains: { [batch.blob]: 1 } };
    return { batch, draft, again: () => run(replay, { token: 't', of: batch.id, draft }) };
  }

  test('adds a batch at the end of its key, and takes its rows out of history', async () => {
    const { batch, draft, again } = await sent();
    await seal(x);
    expect(reported((await twice(again))[0])).toEqual({ [draft.id]: BEHIND });
    expect((await stored(`batch:${batch.id}`)).actions).toMatchObject([{ event: 'replayed', batch: draft.id }]);
    await purgeAll();
    expect(await dump()).toMatchObject({ [`payload:${batch.blob}`]: 'rows', [`batch:${draft.id}`]: { seq: 3 } });
  });

  test.each([{ payloadMs: 0 }, { traceMs: 0 }])('refuses after a purge with %j', async (retention) => {
    const { again } = await sent();
    await purgeAll({ ...keepAll, ...retention });
    expect(await again()).toEqual({ gone: true });
    expect(await stored(JOBS)).toBeUndefined();
  });
});

describe('discard-batches', () => {
  test('ends batches and groups in any state and order, and their worker can do nothing more', async () => {
    const [group, waiting, stuck, unordered] = await seal([x, y, y], y, incomplete, [{}, {}]);
    const worker = await claimed(group);
    await worker.settle(turnOf(group, '...', 'd..'), 'claim');
    await mend('skipped', [stuck]);
    const rest = { ...group, members: group.members.slice(1) };
    expect(await twice(() => discard([waiting, rest, stuck, unordered], { token: 't' }))).toEqual([
      { items: 6 },
      { items: 6 },
    ]);
    expect(await dump()).toMatchObject({
      [`batch:${group.id}`]: { state: 'discarded', actions: [{ event: 'discarded' }] },
      'destination:erp': { pending: 0, held: 0, delivered: 1, discarded: 6 },
      figures: { sealedItems: 0, sealedBytes: 0, residentBytes: 0 },
    });
    expect((await kindsOfKeys()).filter((kind) => /order|jobs|pending|held|skipped/.test(kind))).toEqual([]);
    expect((await withoutEffect(() => worker.settle(turnOf(group, 'd..', 'ddd')))).state).toBe('done');
  });

  test('leaves a batch that has changed since it was read', async () => {
    const [group, batch] = await seal([x, y], {});
    await attempt(group, turnOf(group, '..', 'd.'));
    await attempt(batch, delivered(batch));
    expect(await discard([group, batch])).toEqual({ items: 0 });
  });

  test('refuses while a process works on the destination', async () => {
    const [batch] = await seal({});
    await command('zadd', `workers:${QUEUE}`, 1, 'worker');
    expect(await discard([batch])).toEqual({ served: true });
    expect(await stored(JOBS)).toEqual({ [batch.id]: 0 });
  });
});
