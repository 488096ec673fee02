import { request } from 'node:http';
import { startTcpProxy } from '../../testing/tcp-proxy';
import { actionsOn } from '../support/events';
import { routeTo, runOrders } from '../support/orders';
import { afterwards, system, until } from '../support/system';

const act = (gateway, action) => gateway.call(`/api/routes/orders/${action}`, { method: 'POST' });

test('an action that has failed does not take effect when the store or the gateway goes on', async () => {
  const { installation: site, millrace: gateway } = await runOrders({ folder: { path: 'out' } });
  const isReady = async () => (await gateway.call('/api/routes/orders')).status === 200;

  process.kill(site.server.pid, 'SIGSTOP');
  const answers = await Promise.all(['pause', 'flush', 'retry'].map((action) => act(gateway, action))).finally(() =>
    process.kill(site.server.pid, 'SIGCONT'),
  );
  expect(answers.map(({ status }) => status)).toEqual([503, 503, 503]);
  await until('the store to be back', isReady);

  gateway.child.kill('SIGSTOP');
  await new Promise((resolve) => {
    const abandoned = request(`${gateway.url}/api/routes/orders/pause`, { method: 'POST', agent: false });
    abandoned.on('error', resolve).end(() => abandoned.destroy());
  });
  gateway.child.kill('SIGCONT');

  await gateway.post('orders', {});
  await gateway.reaches('orders', ({ destinations }) => destinations.out.delivered === 1);
  expect([(await gateway.status('orders')).paused, await actionsOn(site, 'orders')]).toEqual([false, []]);
});

test('an action whose answer from the store is lost is said to be in doubt, and is one event', async () => {
  const routes = { orders: routeTo({ folder: { path: 'out' } }) };
  const site = await system({ routes });
  const proxy = await startTcpProxy(site.server.port);
  afterwards(() => proxy.stop());
  site.configure({ routes, store: { url: `redis://127.0.0.1:${proxy.port}` } });
  const gateway = await site.start('gateway');

  const cut = proxy.loseReplyTo('"paused":true').then(() => proxy.refuse());
  expect((await act(gateway, 'pause')).body).toMatchObject({
    status: 503,
    detail: expect.stringContaining('may have been done'),
  });
  await cut;
  proxy.heal();
  await gateway.reaches('orders', ({ paused }) => paused);
  expect(await actionsOn(site, 'orders')).toEqual([{ kind: 'pause', actor: 'local' }]);
});
