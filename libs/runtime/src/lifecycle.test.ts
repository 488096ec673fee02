import { openDeliveries } from '../../../apps/delivery/src/route-deliveries';
import { EndpointRouter } from '../../../apps/gateway/src/intake/endpoint-router';
import { RouteSources } from '../../../apps/gateway/src/intake/route-sources';
import { RouteSplitter } from '../../../apps/splitter/src/route-splitter';
import { routeInProcess } from '../../../testing/route-in-process';
import { until } from '../../../testing/until';
import { Lifecycle } from './lifecycle';

async function started() {
  const to = { out: { http: { url: 'http://127.0.0.1:9' } } };
  const { all, config, context, stopLater } = await routeInProcess({ reply: { destination: 'out' }, to });
  const lifecycle = new Lifecycle(all, context.policy, context.log);
  const router = new EndpointRouter();
  await lifecycle.supervise((own) => RouteSources.open(own, router, () => undefined));
  await lifecycle.supervise((own) => RouteSplitter.open(own));
  await lifecycle.supervise((own) => openDeliveries(own, { ...all, routes: [] }));
  stopLater(lifecycle);
  await lifecycle.start();
  return { all, lifecycle, route: config.routes[0], change: (...routes) => lifecycle.change(routes, routes, () => {}) };
}

test('a hundred changes leave no connection, timer or listener, and never touch the route that stays', async () => {
  const { all, lifecycle, route, change } = await started();
  const [kept] = all.routes;
  const { queueClient, supervisor } = all.connection;
  const held = async () => ({
    connections: (await queueClient.client('LIST')).trim().split('\n').length,
    timers: process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length,
    listeners: queueClient.eventNames().reduce((sum, name) => sum + queueClient.listenerCount(name), 0),
    subscribers: [...supervisor.subscriptions.listeners.values()].flat().length,
    retiring: lifecycle.retiring.size,
  });
  const before = await held();
  for (let n = 0; n < 100; n++) await change(route, { ...route, name: `other-${n >> 1}` });
  await change(route);
  expect(all.routes).toHaveLength(1);
  expect(all.routes[0]).toBe(kept);
  // The route that stays may not have opened its workers at the first count.
  const slack = { connections: 2, timers: 8, listeners: 8, subscribers: 0, retiring: 0 };
  await until(
    async () => `${JSON.stringify(await held())} to come back to ${JSON.stringify(before)}`,
    async () => Object.entries(await held()).every(([name, count]) => count <= before[name] + slack[name]),
  );
});

test('nothing changes if one route cannot be opened', async () => {
  const { all, route, change } = await started();
  const { routes } = all;
  const broken = { ...route, name: 'broken', schema: '/no/such/schema.json' };
  await expect(change({ ...route }, broken)).rejects.toThrow('cannot be loaded');
  expect(all.routes).toBe(routes);
  expect(await routes[0].jobs.queue('split').getWaitingCount()).toBe(0);
});
