import { RouteSplitter } from '../../../apps/splitter/src/route-splitter';
import { routeInProcess } from '../../../testing/route-in-process';
import { until } from '../../../testing/until';
import { RouteSupervisor } from './route-supervisor';

test("a route's worker is started, drained and stopped in that order, each once", async () => {
  const { store, context } = await routeInProcess();
  const calls = [];
  const supervisor = new RouteSupervisor(({ stopping }) => {
    const note = (call) => [call, () => void calls.push(stopping.aborted ? `${call} after the abort` : call)];
    return Object.fromEntries(['start', 'drain', 'stop'].map(note));
  }, context);
  await supervisor.add(store);
  expect(calls).toEqual([]);
  await supervisor.start(store);
  await supervisor.drain(store, AbortSignal.abort());
  await Promise.all([supervisor.remove(store), supervisor.remove(store)]);
  expect(calls).toEqual(['start', 'drain', 'stop after the abort']);
});

test('a route that is removed leaves its jobs, and takes them up when it is added again', async () => {
  const route = await routeInProcess();
  const supervisor = new RouteSupervisor((context) => RouteSplitter.open(context), route.context);
  route.stopLater({ stop: () => supervisor.remove(route.store) });
  const isSplit = async () => (await route.jobs('split')).length === 0;
  await supervisor.add(route.store);
  await route.all.start();
  await supervisor.start(route.store);
  await route.push({ n: 1 });
  await until('the split', isSplit);

  await supervisor.remove(route.store);
  await route.push({ n: 2 });
  await until('a waiting job', async () => (await route.store.jobs.queue('split').getWaitingCount()) === 1);
  await supervisor.add(route.store);
  await until('the split', isSplit);
});
