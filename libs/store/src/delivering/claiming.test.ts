import { abandon } from '../accepting/scripts';
import { BEHIND, CLAIMED, HELD } from '../jobs/jobs';
import { attempt, claimed, delivered, failed, held, JOBS, mend, pace, seal, Worker } from '../testing/batches';
import { age, command, dump, HOUR_MS, patch, run, stored, twice, withoutEffect } from '../testing/route';
import { noteDeparture } from './scripts';

const stateOf = async (batch, terms) => (await new Worker(batch, terms).claim()).state;
const several = (count) => seal(...Array(count).fill({}));

describe('claim-batch', () => {
  test('grants a batch with its record, and a repeat gets the same', async () => {
    const [batch] = await seal({ key: 'x' });
    const worker = new Worker(batch);
    const [first, repeat] = await twice(() => worker.claim());
    expect(first).toEqual({ state: 'send', record: expect.objectContaining({ attempts: 1, count: 1 }) });
    expect(repeat).toEqual(first);
    expect(await stored(JOBS)).toEqual({ [batch.id]: CLAIMED });
  });

  test('grants a group with its members, and says whether other workers are idle', async () => {
    const [first, second] = await seal([{}, {}], [{}, {}]);
    expect(await new Worker(first).claim()).not.toHaveProperty('idle');
    expect(await new Worker(second).claim()).toMatchObject({ state: 'send', idle: true, members: 'members' });
  });

  test('grants nothing that is behind, finished or unknown', async () => {
    const [done, , behind] = await seal({ key: 'x' }, { key: 'x' }, { key: 'x' });
    await attempt(done, delivered(done));
    const states = await withoutEffect(() => Promise.all([behind, done, { id: 'unknown' }].map((one) => stateOf(one))));
    expect(states).toEqual(['behind', 'done', 'done']);
    expect((await stored(JOBS))[behind.id]).toBe(BEHIND);
  });

  test('grants nothing while a former name of the destination has items', async () => {
    const [batch] = await seal({});
    const claim = () => new Worker(batch, { formers: ['gone', 'old'] }).claim();
    await command('set', 'destination:old', JSON.stringify({ pending: 0, held: 1 }));
    expect(await withoutEffect(claim)).toMatchObject({ state: 'limited' });
    await command('set', 'destination:old', JSON.stringify({ pending: 0, held: 0 }));
    expect(await claim()).toMatchObject({ state: 'send' });
  });

  test('takes the claim from an earlier worker, under a new attempt number', async () => {
    const [batch] = await seal({});
    const old = await claimed(batch);
    expect((await new Worker(batch).claim()).record.attempts).toBe(2);
    expect((await withoutEffect(() => old.settle(delivered(batch)))).state).toBe('fenced');
  });

  test('leaves it to BullMQ when a backoff ends', async () => {
    const [batch] = await seal({});
    await attempt(batch, failed(batch));
    expect(await stateOf(batch)).toBe('send');
  });

  test('lets a held batch go only if its failed job was retried', async () => {
    const [batch] = await seal({});
    await attempt(batch, held(batch), { addedMs: 1, failures: 3 });
    expect(await stateOf(batch, { addedMs: 1, failures: 3 })).toBe('held');
    // Someone removed the job, and it was added again.
    expect(await stateOf(batch, { addedMs: 2, failures: 4 })).toBe('held');
    expect(await stored(JOBS)).toEqual({ [batch.id]: HELD });
    expect(await stateOf(batch, { addedMs: 2, failures: 5 })).toBe('send');
    expect(await dump()).toMatchObject({
      [`batch:${batch.id}`]: { actions: [{ event: 'retried' }] },
      'destination:erp': { pending: 1, held: 0 },
    });
  });

  test('with `onlySkip`, takes a skipped batch out of turn, unless another worker has just taken it', async () => {
    const [plain, skipped] = await seal({ key: 'x' }, { key: 'x', draft: { held: true } });
    const onlySkip = (batch) => stateOf(batch, { onlySkip: true });
    await mend('skipped', [skipped]);
    expect(await withoutEffect(() => onlySkip(plain))).toBe('done');
    expect(await onlySkip(skipped)).toBe('send');
    await patch(`batch:${skipped.id}`, ({ claim }) => (claim.atMs += HOUR_MS));
    expect(await withoutEffect(() => onlySkip(skipped))).toBe('done');
    await patch(`batch:${skipped.id}`, ({ claim }) => (claim.atMs = Date.now() - 5001));
    expect(await onlySkip(skipped)).toBe('send');
  });

  test('says that a caller has gone, or else keeps the request from being cancelled', async () => {
    const [gone, staying] = await seal({ draft: { request: 'gone' } }, { draft: { request: 'staying' } });
    for (const id of ['gone', 'staying']) await command('set', `request:${id}`, '{"left":1,"each":true,"ended":true}');
    expect(await new Worker(staying).claim()).not.toHaveProperty('cancelled');
    expect(await run(abandon, { ids: ['gone', 'staying'] })).toEqual({ requests: [{ cancelled: true }, {}] });
    expect(await new Worker(gone).claim()).toMatchObject({ state: 'send', cancelled: true });
  });
});

describe('a rate', () => {
  const rated = { pace: { ...pace, rate: { count: 2, periodMs: HOUR_MS / 2 } } };

  test('allows one call for each claim, and no more claims than its window has room for', async () => {
    const [a, b, c] = await several(3);
    const worker = new Worker(a, rated);
    expect((await twice(() => worker.claim()))[0].single).toBe(true);
    await worker.settle(delivered(a), 'release', { sentMs: 0 });
    await claimed(b, rated);
    const refusal = await withoutEffect(() => new Worker(c, rated).claim());
    expect(refusal.state).toBe('limited');
    expect(refusal.waitMs).toBeGreaterThan(HOUR_MS / 4);
    await age('calls:erp');
    expect(await stateOf(c, rated)).toBe('send');
  });

  test('does not count a call that never left', async () => {
    const [batch] = await seal({});
    await attempt(batch, failed(batch), rated);
    expect(await stored('calls:erp')).toBeUndefined();
  });

  test('counts a call from a little after `note-departure` says that it left, but only for the latest claim', async () => {
    const [batch] = await seal({});
    const { token, call } = await claimed(batch, rated);
    const note = (more) => run(noteDeparture, { job: batch.id, token, call, ...rated, sentMs: 0, ...more });
    for (const stale of [{ token: 'old' }, { call: call - 1 }, { job: 'unknown' }])
      await withoutEffect(() => note(stale));
    await twice(note);
    const { claim } = await stored(`batch:${batch.id}`);
    expect(Object.values(await stored('calls:erp'))).toEqual([claim.atMs + 0.06 * rated.pace.rate.periodMs]);
  });
});

test('Retry-After stops every batch of a destination, and is no outage', async () => {
  const [a, b] = await several(2);
  await attempt(a, failed(a, { retryAfterMs: HOUR_MS }));
  const { state, waitMs } = await new Worker(b).claim();
  expect([state, waitMs > HOUR_MS / 2, (await stored('destination:erp')).streak]).toEqual(['limited', true, 0]);
});

describe('an outage', () => {
  async function afterFailures(count, terms) {
    const batches = await several(count + 2);
    for (const batch of batches.slice(2)) await attempt(batch, failed(batch), terms);
    return batches;
  }
  const patient = { retry: { delay: HOUR_MS, maxDelay: HOUR_MS } };

  test('is not made by four batches that fail, however often', async () => {
    const [waiting, , failing] = await afterFailures(4, patient);
    for (let round = 0; round < 5; round++) await attempt(failing, failed(failing), patient);
    expect(await new Worker(waiting).claim()).toEqual({ state: 'send', record: expect.anything() });
  });

  test('turns jobs away until the next probe, and spreads out those that come again', async () => {
    const [waiting] = await afterFailures(5);
    await patch('destination:erp', (destination) => (destination.probeAtMs += HOUR_MS));
    await seal(...Array(100).fill({}));
    const claim = () => new Worker(waiting, { ...patient, chance: 0.99 }).claim();
    const [first, second] = [await claim(), await claim()];
    expect(first).toMatchObject({ state: 'outage', error: '503', record: { attempts: 0 } });
    expect(first.waitMs).toBeLessThanOrEqual(HOUR_MS);
    expect(second.waitMs).toBeGreaterThan(HOUR_MS);
  });

  test('allows one probe at a time, and ends when one is answered', async () => {
    const [probe, other] = await afterFailures(5);
    const worker = new Worker(probe);
    expect(await worker.claim()).toMatchObject({ state: 'send', single: true });
    expect(await stateOf(other)).toBe('outage');
    expect(await worker.settle(failed(probe))).toMatchObject({ state: 'delayed', probes: 1 });
    expect(await attempt(other, delivered(other))).toMatchObject({ state: 'done', recovered: true });
    expect(await new Worker(probe).claim()).not.toHaveProperty('single');
  });

  test('is not prolonged by the claim of a worker that died', async () => {
    const [probe] = await afterFailures(5);
    await claimed(probe);
    expect(await stateOf(probe)).toBe('send');
  });
});
