import { stampOf } from '#core';
import { until } from '../../../../testing/until';
import { apply, attempt, failed, pace, plan, seal } from '../testing/batches';
import { limits, post, splitting } from '../testing/intakes';
import { command, dump, HOUR_MS, patch, routeKeys, run, stored, twice, withoutEffect } from '../testing/route';
import { abandon } from './scripts';

const idOf = ({ intake, first }) => `orders-m${intake}-${first}`;
const waiting = (more = {}) => ({
  reply: { secret: 's', wait: { timeoutMs: HOUR_MS, most: 100, pace, perCall: 1, ...more } },
});
const tell = async (...requests) => apply({ ...(await plan()), requests });

/** However long the test takes, the intake is still young enough for more messages. */
const keepOpen = (intake) => patch(`intake:${intake}`, (record) => (record.receivedMs += HOUR_MS));

describe('accept', () => {
  test('stores messages in a new intake with a job, and a repeat gets the same ids', async () => {
    const names = [{ at: 1, name: 'b.csv' }];
    const [{ jobs, ...reply }, repeat] = await twice(() => post({ writer: 'w', count: 2, names }));
    const { intake } = reply;
    expect(repeat).toEqual({ intake, first: 0 });
    expect(jobs).toMatchObject([{ queue: 'split', id: intake, score: 0, isNew: true, work: { count: 2 } }]);
    expect(await dump()).toMatchObject({
      [`intake:${intake}`]: { kind: 'pushed', state: 'waiting', source: 'web', count: 2, bytes: 20, named: true },
      [`frames:${intake}`]: ['frame'],
      [`names:${intake}`]: { 1: 'b.csv' },
      'line:http': [intake],
      figures: { messages: 2, unsplitItems: 2, unsplitBytes: 20 },
    });
  });

  test('adds to the open intake without a further job', async () => {
    const { intake } = await post({ count: 2 });
    await keepOpen(intake);
    expect(await post()).toEqual({ intake, first: 2 });
    expect(await stored('grown')).toEqual([intake]);
  });

  test.each([
    ['is claimed', {}, splitting],
    ['is a second old', {}, (intake) => patch(`intake:${intake}`, (record) => (record.receivedMs = Date.now() - 1001))],
    ['has 4,000 messages', { count: 4000 }, () => {}],
    ['has 960 KiB', { bytes: 960 * 1024 }, () => {}],
  ])('starts another intake once the open one %s', async (_, first, close) => {
    const { intake } = await post(first);
    await keepOpen(intake);
    await close(intake);
    const next = await post();
    expect(await stored('line:http')).toEqual([intake, next.intake]);
  });

  test('stores nothing of a group in which an Idempotency-Key is known', async () => {
    const key = (at, name) => ({ at, first: at, key: name, digest: `of ${name}` });
    const first = await post({ keys: [key(0, 'a')] });
    expect(await withoutEffect(() => post({ count: 2, keys: [key(0, 'b'), key(1, 'a')] }))).toEqual({
      known: [{ at: 1, id: idOf(first), digest: 'of a' }],
    });
  });

  test.each([
    [23, true],
    [25, false],
  ])('after %d hours, knows an Idempotency-Key: %s', async (hours, isKnown) => {
    const keys = [{ at: 0, first: 0, key: 'a', digest: 'of a' }];
    await post({ keys: [{ ...keys[0], key: 'other' }] });
    await command('hset', 'idempotency:0', 'a', `${stampOf((Date.now() - hours * HOUR_MS) * 1000)}0 of a`);
    expect('known' in (await post({ keys }))).toBe(isKnown);
  });

  test.each([
    [{ items: 3 }, { limit: 'backlog', messages: 1 }],
    [{ bytes: 30 }, { limit: 'backlog', bytes: 10 }],
    [{ memoryBytes: 1 }, { limit: 'memory', messages: 0 }],
  ])('refuses a whole group that does not fit %j', async (tight, room) => {
    await post({ count: 2 });
    expect(await withoutEffect(() => post({ count: 2, limits: { ...limits, ...tight } }))).toMatchObject({ room });
  });

  test('lets the last request pass the limit on bytes, so that a large one gets in', async () => {
    expect(await post({ bytes: 500, lastBytes: 500, limits: { ...limits, bytes: 1 } })).toHaveProperty('intake');
  });

  test('keeps to a rate, and says when there is room again', async () => {
    const rated = (periodMs) => post({ count: 2, limits: { ...limits, rate: { count: 3, periodMs } } });
    await rated(HOUR_MS);
    const { room } = await rated(HOUR_MS);
    expect(room).toMatchObject({ limit: 'rate', messages: 1 });
    expect(room.waitMs).toBeGreaterThan(HOUR_MS / 2);
    await until('the period to pass', async () => (await rated(1)).intake);
  });

  test('tells a caller who meets a full backlog when delivery is next tried', async () => {
    const [batch] = await seal({});
    await attempt(batch, failed(batch));
    expect((await post({ limits: { ...limits, items: 1 }, paces: [pace] })).room.waitMs).toBeGreaterThan(HOUR_MS / 2);
  });

  test.each([
    ['waiting', { most: 2 }],
    ['pace', { pace: { ...pace, rate: { count: 2, periodMs: 2 * HOUR_MS } } }],
  ])('lets no more callers wait than the limit `%s` allows', async (limit, wait) => {
    await post({ count: 2, ...waiting(wait) });
    expect((await withoutEffect(() => post(waiting(wait)))).room).toMatchObject({ limit, messages: 0 });
  });
});

describe('a request', () => {
  test('is answered once every item has an outcome', async () => {
    const heard = [];
    await routeKeys.connection.subscribe(`${routeKeys.prefix}answers`, (text) => heard.push(text));
    const id = idOf(await post(waiting()));
    await tell({ id, left: 1, ended: true, outcomes: 'one\n' });
    expect(await stored(`request:${id}`)).not.toHaveProperty('answer');
    await tell({ id, left: -1, outcomes: 'two\n' });
    expect(await until('the answer', () => heard[0])).toBe(`${id}\tone\ntwo\n`);
    expect(await run(abandon, { ids: [id] })).toEqual({ requests: [{ answer: 'one\ntwo\n' }] });
    expect([await stored('waiting'), await stored(`outcomes:${id}`)]).toEqual([undefined, undefined]);
    expect(await command('pttl', `request:${id}`)).toBeGreaterThan(0);
  });
});

describe('abandon', () => {
  test('cancels a request that is not sealed, which voids plans and frees its Idempotency-Key', async () => {
    const keyed = () => post({ ...waiting(), keys: [{ at: 0, first: 0, key: 'k', digest: 'd' }] });
    const id = idOf(await keyed());
    const earlier = await plan();
    const cancelled = { requests: [{ cancelled: true }, {}] };
    expect(await twice(() => run(abandon, { ids: [id, 'unknown'] }))).toEqual([cancelled, cancelled]);
    expect([await stored('cancelled'), await stored('waiting')]).toEqual([[id], undefined]);
    expect(await apply(earlier)).toEqual({ stale: true });
    expect(await keyed()).toHaveProperty('intake');
  });

  test('leaves a sealed request to go on, and it is forgotten when it ends', async () => {
    const id = idOf(await post(waiting()));
    await tell({ id, left: 1, ended: true, sealed: true, failure: '503' });
    expect(await run(abandon, { ids: [id] })).toEqual({ requests: [{ failure: '503' }] });
    await tell({ id, left: -1, outcomes: 'late\n' });
    expect(await stored(`request:${id}`)).toBeUndefined();
  });
});
