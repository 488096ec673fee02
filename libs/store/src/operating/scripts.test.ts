import { stampOf } from '#core';
import { apply, attempt, claimed, died, failed, JOBS, plan, seal, turnOf, Worker } from '../testing/batches';
import { post } from '../testing/intakes';
import {
  age,
  command,
  dump,
  HOUR_MS,
  kindsOfKeys,
  routeKeys,
  run,
  stored,
  twice,
  withoutEffect,
} from '../testing/route';
import { control, discardRoute, gauge, keepSession, readBatches, status } from './scripts';

// mending.test.ts has the other scripts of this folder.

async function open(id, openedMs) {
  await apply({ ...(await plan()), open: [{ batches: [id, JSON.stringify({ id })], openedMs, isNew: true }] });
}

describe('status', () => {
  test('reads an empty route', async () => {
    const counts = { holdings: expect.any(Object), openBatches: 0, heldBatches: 0, now: expect.any(Number) };
    expect(await run(status, {})).toEqual({ route: {}, destinations: {}, problems: {}, parked: {}, ...counts });
  });

  test('counts work in every state', async () => {
    const [sending, dead] = await seal({}, {}, {}, { draft: { held: true } });
    await claimed(sending);
    await attempt(dead, died(dead));
    await open('open', 1);
    await command('hset', 'parked', 'partner', 7);
    expect(await withoutEffect(() => run(status, {}))).toMatchObject({
      route: { messages: 1, items: 4, sealedItems: 2 },
      destinations: { erp: { pending: 2, held: 1, dead: 1, sending: 1, due: 1, outage: false, nextMs: 0 } },
      ...{ openBatches: 1, heldBatches: 1, parked: ['partner', '7'] },
      oldestMs: (await stored('undelivered'))[sending.blob],
    });
  });
});

test('gauge reads the oldest work that a flush has to wait for', async () => {
  expect(await run(gauge, {})).toEqual({ now: expect.any(Number) });
  const { intake } = await post();
  await open('open', 5);
  await run(control, { action: 'flush' });
  const { unassigned, figures } = await dump();
  expect(await withoutEffect(() => run(gauge, {}))).toMatchObject({
    oldestUnassignedMs: unassigned[intake],
    oldestOpenMs: 5,
    flushMs: figures.flushMs,
  });
});

describe('control', () => {
  test.each([
    ['hurry', 'limited'],
    ['retry', 'send'],
  ])('with `%s` ends a backoff, after which a claim under Retry-After gets `%s`', async (action, state) => {
    const [batch] = await seal({ key: 'x' }, { key: 'x' }, { draft: { held: true } });
    const before = await stored(JOBS);
    await attempt(batch, failed(batch, { retryAfterMs: HOUR_MS }));
    expect(await run(control, { action })).toEqual({ more: false });
    expect(await stored(JOBS)).toEqual(before);
    expect((await new Worker(batch).claim()).state).toBe(state);
  });

  test('ends a thousand backoffs at a time', async () => {
    await seal(...Array(1001).fill({ draft: { delayMs: HOUR_MS } }));
    const hurry = () => run(control, { action: 'hurry' });
    expect([await hurry(), await hurry()]).toEqual([{ more: true }, { more: false }]);
    expect(await command('zcount', JOBS, 0, 0)).toBe(1001);
  });
});

test('read-batches finds a batch that is sealed, in a group, out of its group or open', async () => {
  const [batch, group] = await seal({}, [{}, {}, {}]);
  const [left, first, second] = group.members;
  await attempt(group, turnOf(group, '...', 'l..', failed(left)));
  const [openId, unknown] = [0, 1].map((number) => `orders-b${stampOf(5000)}-${number}`);
  await open(openId, 5);
  const ids = [batch.id, left.id, first.id, second.id, openId, unknown];
  const [{ groups }, texts] = await withoutEffect(() => routeKeys.runForAttachments(readBatches, { ids }));
  const keys = await dump();
  expect(groups).toEqual({ [first.id]: group.id, [second.id]: group.id });
  const records = [batch, left, group].map(({ id }) => keys[`batch:${id}`]);
  expect(texts.map((text) => text && JSON.parse(text))).toEqual([...records, '', { id: openId }, '']);
});

describe('discard-route', () => {
  test('deletes every key of the route but its format, and stays marked until the last step', async () => {
    await seal({ key: 'x' }, [{}, {}]);
    await command('hset', 'route', 'format', 2);
    await routeKeys.connection.command('set', 'millrace:{orders-2}:figures', ['{}']);
    let { cursor } = await run(discardRoute, {});
    while (cursor !== '0') ({ cursor } = await run(discardRoute, { cursor }));
    expect(await kindsOfKeys()).toEqual(['discarding', 'route']);
    await twice(() => run(discardRoute, { last: true }));
    expect(await kindsOfKeys()).toEqual(['route']);
    expect(await routeKeys.connection.command('del', 'millrace:{orders-2}:figures')).toBe(1);
  });

  test('refuses a route that a process has just worked on, and ignores a late step', async () => {
    await post();
    expect(await withoutEffect(() => run(discardRoute, { cursor: '7' }))).toEqual({ cursor: '0' });
    await command('set', 'heard', 1);
    expect(await withoutEffect(() => run(discardRoute, {}))).toEqual({ served: true });
  });
});

describe('keep-session', () => {
  const keep = async (id, isNew, lifeMs = HOUR_MS) =>
    (await run(keepSession, { id, owner: 'ann', isNew, lifeMs, most: 2, mostOfOne: 9 })).kept;

  test('ends the session that would expire first when there are too many, but not for a repeat', async () => {
    await keep('short', true, HOUR_MS / 2);
    for (const id of ['a', 'a']) await keep(id, true);
    expect(Object.keys(await stored('live'))).toEqual(['short', 'a']);
    await keep('b', true);
    expect([await keep('short', false), await keep('a', false)]).toEqual([false, true]);
  });

  test('does not prolong a session that has expired', async () => {
    await keep('a', true);
    await Promise.all([age('live'), age('of:ann')]);
    expect([await keep('a', false), await dump()]).toEqual([false, {}]);
  });
});
