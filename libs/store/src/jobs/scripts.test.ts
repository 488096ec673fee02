import { createHash } from 'node:crypto';
import { attempt, claimed, failed, mend, pace, QUEUE, seal } from '../testing/batches';
import { mailed, post, split, take } from '../testing/intakes';
import { age, command, HOUR_MS, patch, run, stored, withoutEffect } from '../testing/route';
import { BEHIND, CLAIMED, HELD } from './jobs';
import { callRoom, countWork, describeJobs, tick } from './scripts';

const queues = ['split', 'assign', QUEUE];
const beat = (more = {}) => run(tick, { worker: 'w', present: [QUEUE], queues, destinations: ['erp'], ...more });

async function outage() {
  for (const batch of await seal({}, {}, {}, {}, {})) await attempt(batch, failed(batch));
}

describe('tick', () => {
  test('writes nothing on a route without work, and tells of its next deadline', async () => {
    await command('zadd', 'deadlines', 5, 'slot');
    const idle = { busy: false, removed: { items: 0, bytes: 0 }, workers: {}, nextDeadlineMs: 5 };
    expect(await withoutEffect(beat)).toEqual({ ...idle, now: expect.any(Number) });
  });

  test.each([
    ['messages', post, false],
    ['files to claim', () => take(['a']), true],
    ['a bulk', split, false],
    ['a batch', () => seal({}), false],
  ])('finds a route busy that has %s', async (_, prepare, tasks) => {
    await prepare();
    expect(await beat()).toMatchObject({ busy: true, tasks });
    expect(await command('pttl', 'heard')).not.toBe(-1);
  });

  test('counts the live workers of each queue', async () => {
    await post();
    await command('zadd', `workers:${QUEUE}`, Date.now() + HOUR_MS, 'live', 1, 'silent');
    expect((await beat()).workers).toEqual({ [QUEUE]: 2 });
  });

  test('has one process at a time check the jobs, with the outages and the intakes that have grown', async () => {
    await outage();
    const { intake } = await post();
    await patch(`intake:${intake}`, (record) => (record.receivedMs += HOUR_MS));
    await post();
    expect(await beat()).toMatchObject({ checksJobs: true, outages: { [QUEUE]: true }, grown: [intake] });
    const checked = `checked:${createHash('sha1').update(queues.join(' ')).digest('hex')}`;
    expect(await command('pttl', checked)).not.toBe(-1);
    await command('set', checked, 1);
    expect(await beat({ worker: 'other' })).not.toHaveProperty('checksJobs');
    expect(await beat({ worker: 'newer', queues: [...queues, 'deliver.added'] })).toHaveProperty('checksJobs');
  });

  test('has the jobs of held batches checked on a route that is otherwise idle, and tells of skipped ones', async () => {
    const [batch] = await seal({ draft: { held: true } });
    expect(await beat()).toMatchObject({ busy: false, checksJobs: true });
    await mend('skipped', [batch]);
    expect(await beat()).toMatchObject({ busy: true, skipped: { erp: [batch.id] } });
  });

  test('adds up the work of destinations that are no longer configured', async () => {
    await seal({ count: 2 });
    expect((await beat()).removed).toEqual({ items: 0, bytes: 0 });
    expect((await beat({ destinations: ['crm'] })).removed).toEqual({ items: 2, bytes: 20 });
  });

  test('abandons the requests of a gateway that died', async () => {
    const wait = { timeoutMs: HOUR_MS / 2, most: 9, pace, perCall: 1 };
    const { intake } = await post({ reply: { secret: 's', wait } });
    await beat();
    expect(await stored('cancelled')).toBeUndefined();
    await age('waiting');
    await beat();
    expect(await stored('cancelled')).toEqual([`orders-m${intake}-0`]);
  });
});

describe('describe-jobs', () => {
  const read = async (queue, ids) => (await withoutEffect(() => run(describeJobs, { queue, ids }))).described;

  test('gives the score and record of work in each state, and neither for work that is finished', async () => {
    const batches = await seal({ key: 'x' }, { key: 'x' }, { draft: { held: true } }, {}, {});
    await claimed(batches[0]);
    await attempt(batches[4], failed(batches[4]));
    const described = await read(QUEUE, [...batches.map(({ id }) => id), 'finished']);
    expect(described.slice(0, 4)).toMatchObject(
      [CLAIMED, BEHIND, HELD, 0].map((score) => ({ score, work: { count: 1 } })),
    );
    expect(described[4].waitMs).toBeGreaterThan(HOUR_MS / 2);
    expect(described[5]).toEqual({ queue: QUEUE, id: 'finished' });
  });

  test('describes intakes and bulks', async () => {
    const [bulk, intake] = [await split({ items: 3 }), await mailed()];
    expect(await read('split', [intake, bulk.intake])).toMatchObject([{ score: 0, work: { kind: 'files' } }, {}]);
    expect(await read('assign', [bulk.id])).toMatchObject([{ score: 0, work: { items: 3, source: 'web' } }]);
  });
});

test('count-work counts the unfinished work of each queue, held batches too, and its workers', async () => {
  const [batch] = await seal({}, {});
  await command('zadd', `jobs:${QUEUE}`, HELD, batch.id);
  await beat();
  expect((await withoutEffect(() => run(countWork, { queues: ['split', QUEUE] }))).queues).toEqual({
    split: { jobs: 0, workers: 0 },
    [QUEUE]: { jobs: 2, workers: 1 },
  });
});

describe('call-room', () => {
  const rated = { ...pace, rate: { count: 3, periodMs: HOUR_MS } };
  const roomOf = async (one) => (await withoutEffect(() => run(callRoom, { paces: [one] }))).room;

  test('gives what is left of a rate, and nothing for a destination without a limit', async () => {
    expect(await run(callRoom, { paces: [pace, rated] })).toEqual({ room: { erp: 3 } });
    await claimed((await seal({}))[0], { pace: rated });
    expect([await roomOf(rated), await roomOf(pace)]).toEqual([{ erp: 2 }, {}]);
  });

  test('gives one call in an outage, and none while the probe is under way', async () => {
    await outage();
    expect(await roomOf(pace)).toEqual({ erp: 1 });
    await claimed((await seal({}))[0]);
    expect(await roomOf(pace)).toEqual({ erp: 0 });
  });
});
