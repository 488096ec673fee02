import { routeInProcess } from '../../../../testing/route-in-process';
import { until } from '../../../../testing/until';
import { recordAction } from '../events/record-action';
import { Acting } from './acting';
import { RouteAdmin } from './route-admin';
import * as scripts from './scripts';
import { applyPauses, arePaused, setPaused } from './switches';

const pausing = { token: 'a', paused: true, destinations: ['out'] };

test('an action that reaches the store after its deadline does nothing', async () => {
  const { store, events } = await routeInProcess();
  const { now } = await store.routeKeys.run(scripts.gauge, {});
  expect(await store.routeKeys.run(scripts.setPaused, { ...pausing, untilMs: now - 1 })).toEqual({ late: true });
  expect([await events(), await store.routeKeys.command('exists', 'pauses')]).toEqual([[], 0]);
});

test('a pause whose gateway died after recording it is carried out by any process', async () => {
  const { store } = await routeInProcess();
  await store.routeKeys.run(scripts.setPaused, pausing);
  store.heartbeat.start(true);
  await until('the pause', async () => (await arePaused(store))[0]);
});

test('a pause that reaches BullMQ after a later resume is taken back', async () => {
  const { store } = await routeInProcess();
  await store.routeKeys.run(scripts.setPaused, pausing);
  await setPaused(store, false);
  await applyPauses(store, { out: true });
  expect([await arePaused(store), (await store.routeKeys.read('figures')).unappliedPauses]).toEqual([
    [false],
    undefined,
  ]);
});

test('no number of downloads pushes an action out of the events', async () => {
  const { store, config, events } = await routeInProcess();
  const as = (actor) => new RouteAdmin(store, config.store.prefix, new Acting(actor)).routeKeys;
  await setPaused(store, true, { routeKeys: as('ann') });
  for (let round = 0; round < 15; round++)
    await Promise.all(Array.from({ length: 500 }, () => recordAction(store.routeKeys, { kind: 'download' })));
  expect((await events())[0]).toEqual({ kind: 'pause', actor: 'ann' });
  expect(await store.routeKeys.command('xlen', 'events')).toBe(2001);
});
