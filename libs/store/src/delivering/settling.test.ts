import { until } from '../../../../testing/until';
import { BEHIND, CLAIMED, HELD } from '../jobs/jobs';
import {
  attempt,
  chainOf,
  claimed,
  delivered,
  died,
  failed,
  halvesOf,
  held,
  JOBS,
  mend,
  orderOf,
  progress,
  replaced,
  seal,
  turnOf,
  Worker,
} from '../testing/batches';
import { dump, HOUR_MS, kindsOfKeys, reported, stored, withoutEffect } from '../testing/route';

const [x, y] = [{ key: 'x' }, { key: 'y' }];
const goesOn = ({ id }) => ({ id, step: 'continue', contact: 'answered', progress: progress(1) });

/** Settles, and checks that a repeat changes nothing and leads the worker to the same state. */
async function settle(worker, outcome, after) {
  const reply = await worker.settle(outcome, after);
  expect((await withoutEffect(worker.again)).state).toBe(reply.state);
  return reply;
}

describe('settle-batch, for a batch', () => {
  test('makes history of one that is delivered, and reports the next of its key', async () => {
    const [first, second] = await seal({ ...x, count: 2 }, x);
    const reply = await settle(await claimed(first), delivered(first, { events: ['sent'] }));
    expect(reply).toMatchObject({ state: 'done', record: { state: 'delivered', done: 2, events: [{ text: 'sent' }] } });
    expect(reported(reply)).toEqual({ [second.id]: 0 });
    expect(await dump()).toMatchObject({
      'destination:erp': { pending: 1, delivered: 2, sealedBytes: 10 },
      'past:batches': { [first.id]: reply.record.finishedMs },
      [`blob:${first.blob}`]: { refs: 1 },
    });
    await attempt(second, delivered(second));
    expect((await kindsOfKeys()).filter((kind) => /order|jobs|pending|resident|undelivered/.test(kind))).toEqual([]);
  });

  test('delays one that has failed, which keeps its place', async () => {
    const [first, second] = await seal(x, x);
    const reply = await settle(await claimed(first), failed(first));
    expect(reply).toMatchObject({ state: 'delayed', waitMs: HOUR_MS, record: { failures: 1, error: '503' } });
    expect(await stored(JOBS)).toEqual({ [first.id]: reply.record.notBeforeMs, [second.id]: BEHIND });
    expect(await stored('destination:erp')).toMatchObject({ error: '503', failing: first.id });
    await attempt(first, delivered(first));
    expect(await stored('destination:erp')).not.toHaveProperty('error');
  });

  // BullMQ takes a backoff of -1 to mean that the job has failed for good.
  test('gives a repeat that comes after the backoff no negative wait', async () => {
    const [batch] = await seal({});
    const worker = await claimed(batch);
    const { record } = await worker.settle(failed(batch, { delayMs: 1 }));
    await until('the backoff to pass', () => Date.now() > record.notBeforeMs);
    expect(await worker.again()).toMatchObject({ state: 'delayed', waitMs: 0 });
  });

  test('holds one, which keeps its place but leaves the backlog', async () => {
    const [first, second] = await seal({ ...x, count: 2 }, x);
    const worker = await claimed(first);
    expect((await worker.settle(held(first))).state).toBe('held');
    // A repeat cannot be told from an old worker's call, so it is sent to claim again.
    expect((await withoutEffect(worker.again)).state).toBe('waiting');
    expect((await withoutEffect(() => worker.claim())).state).toBe('held');
    expect(await dump()).toMatchObject({
      [JOBS]: { [first.id]: HELD, [second.id]: BEHIND },
      'destination:erp': { pending: 1, held: 2 },
      figures: { sealedItems: 1 },
    });
  });

  test.each([
    ['claim', 1, 'send'],
    ['yield', 0, 'send'],
    ['yield', 1, 'waiting'],
    ['release', 0, 'waiting'],
  ])('saves the progress of a run, and after `%s` with %d other jobs says `%s`', async (after, others, state) => {
    const [run] = await seal({ count: 3 }, ...Array(others).fill({}));
    const reply = await settle(await claimed(run), goesOn(run), after);
    expect(reply).toMatchObject({ state, record: { done: 1, bytesLeft: 20, attempts: state === 'send' ? 1 : 0 } });
  });

  test('never uses an attempt number again once a worker has been replaced', async () => {
    const [run] = await seal({ count: 3 });
    await claimed(run);
    expect((await settle(await claimed(run), goesOn(run), 'claim')).record.attempts).toBe(3);
  });

  test('keeps the rows that a dead letter needs', async () => {
    const [batch] = await seal({});
    await settle(await claimed(batch), died(batch));
    expect(await dump()).toMatchObject({
      'dead-ids:0': { [batch.id]: '512' },
      [`blob:${batch.blob}`]: { refs: 1 },
      'destination:erp': { pending: 0, dead: 1 },
    });
  });

  test('keeps the first and the latest of more than twenty events', async () => {
    const [batch] = await seal({});
    const events = Array.from({ length: 30 }, (_, at) => String(at));
    const { record } = await attempt(batch, failed(batch, { events }));
    expect(record.events.map(({ text }) => text)).toEqual([...events.slice(0, 9), ...events.slice(19)]);
  });

  test.each([
    ['fenced', 'has', () => {}],
    ['done', 'has delivered', (worker, batch) => worker.settle(delivered(batch))],
    ['delayed', 'has failed with', (worker, batch) => worker.settle(failed(batch))],
    ['waiting', 'has held', (worker, batch) => worker.settle(held(batch))],
  ])('changes nothing and says `%s` to an old worker, if another %s the batch', async (state, _, act) => {
    const [batch] = await seal({});
    const old = await claimed(batch);
    await act(await claimed(batch, { failures: 1 }), batch);
    expect((await withoutEffect(() => old.settle(died(batch), 'claim'))).state).toBe(state);
  });
});

describe('settle-batch, for a batch that is halved', () => {
  test('puts the halves ahead of the rest of their key, and keeps the whole until both are history', async () => {
    const [whole, next] = await seal({ ...x, count: 2 }, x);
    const [a, b] = halvesOf(whole);
    const reply = await settle(await claimed(whole), replaced(whole, [a, b]));
    expect(reported(reply)).toEqual({ [a.id]: 0, [b.id]: BEHIND });
    expect(await orderOf(x)).toEqual([a.id, b.id, next.id]);
    await attempt(a, delivered(a));
    expect(Object.keys(await stored('past:batches'))).toEqual([a.id]);
    await attempt(b, delivered(b));
    expect(Object.keys(await stored('past:batches')).sort()).toEqual([whole.id, a.id, b.id]);
    expect(await kindsOfKeys()).not.toContain('family');
  });

  test('skips the halves of a batch that was skipped during the attempt', async () => {
    const [whole] = await seal({ ...x, count: 2 });
    await attempt(whole, failed(whole));
    const worker = await claimed(whole);
    await mend('skipped', [whole], { failing: true });
    const [a, b] = halvesOf(whole);
    expect(reported(await settle(worker, replaced(whole, [a, b])))).toEqual({ [a.id]: 0, [b.id]: 0 });
    expect((await stored('skipped')).sort()).toEqual([a.id, b.id]);
  });

  test.each([
    [true, BEHIND],
    [false, 0],
  ])('where no order is kept, and `inTurn` is %s, gives the second half the score %d', async (inTurn, score) => {
    const [whole] = await seal({ count: 2 });
    const [a, b] = halvesOf(whole);
    expect(reported(await attempt(whole, { ...replaced(whole, [a, b]), inTurn }))).toEqual({
      [a.id]: 0,
      [b.id]: score,
    });
  });

  test.each([
    ['holds the rest after ten single items are refused in a row', -1, HELD],
    ['counts refusals anew after a delivery', 4, 0],
  ])('%s', async (_, deliveredAt, score) => {
    const [whole] = await seal({ ...x, count: 11 });
    const parts = [...'abcdefhijkl'].map((letter) => ({ ...whole, id: whole.id + letter, count: 1, family: whole.id }));
    const last = parts.at(-1);
    let reply = await attempt(whole, replaced(whole, parts));
    for (const [at, part] of parts.slice(0, 10).entries())
      reply = await attempt(part, at === deliveredAt ? delivered(part) : died(part, { refusedAlone: true }));
    expect(reported(reply)).toEqual({ [last.id]: score });
  });
});

describe('settle-batch, for a group', () => {
  test('frees a key as soon as its batches are delivered, and ends with the last', async () => {
    const [group, afterX, afterY] = await seal([x, y], x, y);
    const worker = await claimed(group);
    const first = await settle(worker, turnOf(group, '..', 'd.'), 'claim');
    expect(first).toMatchObject({ state: 'send', record: { fates: 'd.', done: 1 } });
    expect(reported(first)).toEqual({ [afterX.id]: 0 });
    const last = await settle(worker, turnOf(group, 'd.', 'dd'), 'claim');
    expect([last.state, reported(last)]).toEqual(['done', { [afterY.id]: 0 }]);
    const outcomes = expect.stringMatching(/^\d+ outcomes$/);
    expect(await dump()).toMatchObject({
      [`members:${group.id}`]: ['members', outcomes, outcomes],
      'destination:erp': { pending: 2, delivered: 2 },
    });
  });

  test('gives a batch that fails its own record and job, ahead of the group, whose other keys go on', async () => {
    const [group] = await seal([x, x, y]);
    const [failing] = group.members;
    const worker = await claimed(group);
    const reply = await settle(worker, turnOf(group, '...', 'l..', failed(failing)), 'claim');
    expect(reply).toMatchObject({ state: 'send', record: { blocked: { [chainOf(x)]: true } } });
    expect(reply.jobs).toMatchObject([{ id: failing.id, isNew: true, waitMs: HOUR_MS, work: { error: '503' } }]);
    expect(await orderOf(x)).toEqual([failing.id, group.id]);
    expect((await settle(worker, turnOf(group, 'l..', 'l.d'), 'claim')).state).toBe('behind');
    expect(reported(await attempt(failing, delivered(failing)))).toEqual({ [group.id]: 0 });
  });

  test('puts the halves of a refused batch ahead of the group', async () => {
    const [group] = await seal([{ ...x, count: 2 }, x]);
    const [a, b] = halvesOf(group.members[0]);
    const reply = await attempt(group, turnOf(group, '..', 'l.', replaced(group.members[0], [a, b])));
    expect([reply.state, reported(reply)]).toEqual(['behind', { [a.id]: 0, [b.id]: BEHIND }]);
    expect(await orderOf(x)).toEqual([a.id, b.id, group.id]);
  });

  test('with `keep`, lets other keys go in their order while the claim lasts', async () => {
    const [group, later] = await seal([x, y, y], y);
    const [, y1, y2] = group.members;
    const worker = await claimed(group);
    const reply = await settle(worker, turnOf(group, '...', '.ll'), 'keep');
    expect(reply).toMatchObject({ state: 'send', record: { attempts: 1 } });
    expect(await stored(JOBS)).toEqual({ [group.id]: CLAIMED, [y1.id]: 0, [y2.id]: BEHIND, [later.id]: BEHIND });
    expect(await orderOf(y)).toEqual([y1.id, y2.id, later.id]);
    expect((await settle(worker, turnOf(group, '.ll', 'dll'))).state).toBe('done');
  });

  test('fences off an old worker', async () => {
    const [group] = await seal([x, y]);
    const old = await claimed(group);
    await new Worker(group).claim();
    expect(await withoutEffect(() => old.settle(turnOf(group, '..', 'dl'), 'keep'))).toEqual({ state: 'fenced' });
  });
});
