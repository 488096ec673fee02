import { startReceiver } from '../../../../testing/receiver';
import { routeInProcess } from '../../../../testing/route-in-process';
import { endBackoff, sealOpenBatches, setPaused } from '../operating/switches';
import { History } from '../payloads/history';
import { readEvents } from './events';
import { recordAction, recordProcess } from './record-action';

const kindsOf = (events) => events.map(({ kind }) => kind);

test("an operator's switches are events, which a reader can page through", async () => {
  const { store } = await routeInProcess();
  await setPaused(store, true);
  await setPaused(store, false);
  await sealOpenBatches(store);
  await endBackoff(store, 'retry');
  const first = await readEvents(store.routeKeys, undefined, 2);
  expect(kindsOf(first)).toEqual(['pause', 'resume']);
  expect(kindsOf(await readEvents(store.routeKeys, first[1].id))).toEqual(['flush', 'retry']);
});

test('events outlast the traces, and go after 90 days', async () => {
  const { store, events } = await routeInProcess();
  const add = (daysAgo, kind) =>
    store.routeKeys.command('xadd', 'events', [Date.now() - daysAgo * 86_400_000, 'event', JSON.stringify({ kind })]);
  const purge = () => new History(store).purge({ trace: 0, payload: 0, disk: 0 });
  await add(91, 'pause');
  await purge();
  expect(await store.routeKeys.command('exists', 'events')).toBe(0);
  await add(90.1, 'dead');
  await add(89.9, 'dead-over');
  await purge();
  expect(await events()).toEqual([{ kind: 'dead-over' }]);
});

test('starts and stops push out only each other', async () => {
  const { installation } = (await routeInProcess()).all;
  await recordAction(installation, { kind: 'discard', of: 'route', route: 'old' });
  for (let pid = 0; pid < 2100; pid += 50) {
    const started = Array.from({ length: 50 }, (_, at) => ({ kind: 'start', pid: pid + at }));
    await Promise.all(started.map((event) => recordProcess(installation, event)));
  }
  expect(await installation.command('xlen', 'events')).toBe(2001);
  expect(await readEvents(installation, undefined, 2)).toMatchObject([{ kind: 'discard' }, { pid: 100 }]);
});

test('a problem is an event when it starts and when it ends', async () => {
  const { store, events } = await routeInProcess();
  for (const error of ['no such folder', 'no permission']) store.problems.report('source a', 'listing', error);
  store.problems.clear('source a', 'listing');
  store.problems.clear('source b', 'listing');
  await store.status();
  expect(await events()).toEqual([
    { kind: 'problem', subject: 'source a', step: 'listing', error: 'no such folder' },
    { kind: 'problem-over', subject: 'source a', step: 'listing' },
  ]);
});

test('any number of dead letters is one event', async () => {
  const route = await routeInProcess({ read: { format: 'ndjson' } });
  await route.push('bad\n'.repeat(2000));
  await route.split();
  await route.assign();
  expect([(await route.store.status()).dead, await route.events()]).toEqual([2000, [{ kind: 'dead' }]]);
});

test('an outage is an event when it starts and when it ends', async () => {
  let status = 503;
  const receiver = await startReceiver(() => status);
  const route = await routeInProcess({ to: { out: { key: 'n', http: { url: receiver.url } } } });
  await route.push([1, 2, 3, 4, 5, 6].map((n) => ({ n })));
  await route.split();
  await route.assign();
  await route.deliver();
  status = 200;
  await endBackoff(route.store, 'hurry');
  await route.deliver();
  await receiver.stop();
  expect(await route.events()).toEqual([
    { kind: 'outage', destination: 'out', error: expect.stringContaining('503'), sinceMs: expect.any(Number) },
    { kind: 'recovered', destination: 'out', sinceMs: expect.any(Number) },
  ]);
});
