import { readHistory } from '../history/history';
import { BEHIND, HELD } from '../jobs/jobs';
import { attempt, delivered, JOBS, ordersIn } from '../testing/batches';
import { mailed, split, splitting } from '../testing/intakes';
import { command, dump, HOUR_MS, reported, routeKeys, run, stored, twice, withoutEffect } from '../testing/route';
import { migrate } from './scripts';

// e2e/store/migration.test.ts migrates a store that the released version wrote. These are the steps, on a few records.

const step = (more = {}) => run(migrate, { migrator: 'm', ...more });
const set = (key, record) => command('set', key, JSON.stringify(record));

async function stepsUntilFinish() {
  for (let steps = 1; ; steps++) {
    const reply = await step();
    if (reply.next !== 'step') return { ...reply, steps };
  }
}

/** In format 1: `count` batches of one key, named b0, b1 and so on, and one that is held. */
async function oldRoute(count) {
  const batch = { destination: 'erp', head: '{"layout":"csv"}', count: 1, done: 0, bytesLeft: 10, seq: 1, attempts: 0 };
  const link = (at) => (at >= 0 && at < count ? `b${at}` : undefined);
  const figures = { pending: count, held: 1, delivered: 0, dead: 0, cancelled: 0, batches: count + 1, streak: 0 };
  await Promise.all([
    set('route', { paused: true, sealedItems: count, sealedBytes: 10 * count }),
    set('destination:erp', figures),
    set('batch:stuck', { ...batch, state: 'held' }),
    ...Array.from({ length: count }, (_, at) => [
      set(`batch:b${at}`, { ...batch, state: 'pending', chain: 'x', previous: link(at - 1), next: link(at + 1) }),
      command('zadd', 'pending', at, `b${at}`),
    ]).flat(),
    command('zadd', 'held', 1, 'stuck'),
    command('hset', 'tails', 'x', link(count - 1)),
    command('sadd', 'destinations', 'erp'),
    command('hset', 'layouts', 'csv', '{}'),
    command('zadd', 'leases', 1, 'token'),
    set('lease:token', {}),
  ]);
}

test('marks a route without data as format 2', async () => {
  expect(await twice(step)).toEqual([{ next: 'nothing' }, { next: 'nothing' }]);
  expect(await dump()).toEqual({ route: { format: '2' } });
});

test('first makes every script of format 1 fail, and then lets one migrator work at a time', async () => {
  await oldRoute(1);
  await step();
  await expect(command('get', 'route')).rejects.toThrow('WRONGTYPE');
  await command('set', 'migrator', 'other');
  expect(await withoutEffect(step)).toEqual({ next: 'wait' });
});

test('gives batches their order and the scores of their jobs, and removes what format 2 has no use for', async () => {
  await oldRoute(2);
  const dueMs = Date.now() + HOUR_MS;
  await command('zadd', 'ready:erp', dueMs, 'b0');
  expect(await stepsUntilFinish()).toMatchObject({ next: 'finish', paused: true, destinations: ['erp'] });
  expect(await twice(() => step({ finish: true }))).toEqual([{ next: 'nothing' }, { next: 'nothing' }]);
  const keys = await dump();
  expect(keys).toMatchObject({
    route: { format: '2' },
    firsts: { x: 'b0' },
    'behind:x': ['b1'],
    [JOBS]: { b0: dueMs, b1: BEHIND, stuck: HELD },
    'destination:erp': { sealedItems: 2, sealedBytes: 20 },
    'layouts-used': { csv: expect.any(Number) },
  });
  expect(Object.keys(keys).filter((key) => /^(tails|lease|ready|migrator)/.test(key))).toEqual([]);
  const first = { id: 'b0', count: 1 };
  expect(reported(await attempt(first, delivered(first, { releases: {} })))).toEqual({ b1: 0 });
});

test('takes 500 batches in a step, and keeps the order of a key across steps', async () => {
  await oldRoute(501);
  // One to begin, two for the order, two for those that are pending, one for the held, and the answer.
  expect((await stepsUntilFinish()).steps).toBe(7);
  expect(ordersIn(await dump()).x).toEqual(Array.from({ length: 501 }, (_, at) => `b${at}`));
  expect(await command('zrange', JOBS, 0, 0, 'BYSCORE')).toEqual(['b0']);
});

test('takes intakes from their splitters, and gives them and their bulks scores', async () => {
  const old = await splitting(await mailed());
  await old.put({ bulk: old.bulk() });
  const later = await split({ intake: await mailed() });
  // Apart from these keys, format 1 keeps intakes in the same way.
  await set('route', await stored('figures'));
  for (const key of ['figures', 'jobs:split', 'jobs:assign']) await command('del', key);
  await stepsUntilFinish();
  const keys = await dump();
  expect([keys['jobs:split'], keys['jobs:assign']]).toEqual([{ [old.job]: 0 }, { [later.id]: BEHIND }]);
  expect(keys[`intake:${old.job}`]).toMatchObject({ state: 'waiting', staged: 0, crashes: 0 });
  expect(await old.put()).toEqual({ fenced: true });
});

test('lists the batches that have delivered anything under their destination', async () => {
  await oldRoute(1);
  const ends = { sent: ['delivered', 1], cut: ['replaced', 1], halved: ['replaced', 0], refused: ['dead', 1] };
  for (const [id, [state, done]] of Object.entries(ends)) {
    await set(`batch:${id}`, { destination: 'erp', state, done, finishedMs: 7 });
    await command('zadd', 'past:batches', 9, id);
  }
  await stepsUntilFinish();
  expect(await stored('delivered:erp')).toEqual({ sent: 7, cut: 7 });
});

test('starts the history without what was counted before', async () => {
  await set('route', { messages: 40, items: 900 });
  await stepsUntilFinish();
  await mailed();
  const { points } = await readHistory(routeKeys, 0, {});
  const sumOf = (figure) => points.reduce((sum, point) => sum + point[figure], 0);
  expect([sumOf('messages'), sumOf('items')]).toEqual([1, 0]);
});
