import { launchBrowser, openPage } from '../../testing/browser';
import { operated } from '../support/operator';
import { numbered, routeTo, send, workersGone } from '../support/orders';
import { afterwards, receiver, system } from '../support/system';

test('a failing batch of a removed destination is not offered for a retry, and its route is not called removed', async () => {
  const browser = await launchBrowser();
  afterwards(() => browser.close());
  const away = await receiver(() => 503);
  const operator = await operated({ to: { old: { http: { url: away.url } } } });
  await operator.send(numbered(1));
  await operator.reaches(({ destinations }) => destinations.old.failing);
  await operator.reconfigure({ to: { out: { folder: { path: 'out' } } } });

  const { stdout } = await operator.site.run('status', '--url', operator.gateway.url);
  expect(stdout).toContain('millrace discard orders old');
  expect(stdout).not.toMatch(/503|millrace retry|held skip/);

  const page = await openPage(browser, operator.gateway.url);
  await page.goto('/');
  await page.getByRole('link', { name: /^Work left orders 1 item for old/ }).click();
  await page.getByRole('cell', { name: 'Its destination is no longer in the configuration' }).waitFor();
  expect(await page.getByRole('button', { name: /Retry|Skip/ }).count()).toBe(0);

  await workersGone(operator.site, 'old');
  expect((await operator.post('routes/orders/discard', { destination: 'old' })).status).toBe(200);
});

test('flushing a renamed route seals the open batches of its old name, which it waits for', async () => {
  const route = routeTo({ batch: { count: 100, window: '1h' }, folder: { path: 'out' } });
  const site = await system({ routes: { orders: route } });
  const old = await site.start();
  await send(old, numbered(2));
  await old.reaches('orders', ({ openBatches }) => openBatches === 1);
  await old.kill('SIGTERM');

  site.configure({ routes: { sales: { ...route, replaces: 'orders' } } });
  const millrace = await site.start();
  await send(millrace, numbered(1, 2), 'sales');
  await millrace.reaches('sales', ({ openBatches }) => openBatches === 1);
  expect((await millrace.call('/api/routes/sales/flush', { method: 'POST' })).body).toEqual({ complete: true });
  expect(await millrace.status('orders')).toMatchObject({ openBatches: 0 });
  await millrace.reaches('sales', ({ destinations }) => destinations.out.delivered === 1);
  expect(site.batches('out').map((items) => items.length)).toEqual([2, 1]);
});
