import * as schemas from '../../apps/gateway/src/api/schemas';
import { launchBrowser, openPage } from '../../testing/browser';
import { afterwards, HOUR, MINUTE, ndjson, range, receiver, system, until } from '../support/system';

const sumOf = (points, figure) => points.reduce((sum, point) => sum + point[figure], 0);
const bearing = (token) => ({ headers: { authorization: `Bearer ${token}` } });
const [ANN, BOB] = ['the-token-of-ann-the-operator', 'the-token-of-bob-the-viewer'];

/** To a few seconds after a day and time of March 2041. The store caches its time for a moment. */
async function setClock({ clock, server }, time) {
  clock.set(`2041-03-${time}:05Z`);
  await until('the clock', async () => 1000 * (await server.call('TIME'))[0] >= Date.parse(`2041-03-${time}Z`));
}

test("the morning's console shows a night with an outage and a restart, which nobody watched", async () => {
  const erp = await receiver();
  const to = { erp: { key: 'region', batch: { count: 2, window: '24h' }, http: { url: erp.url } } };
  const site = await system(
    {
      server: { users: { ann: { token: ANN, role: 'operator' } } },
      routes: { orders: { from: [{ http: {} }], read: { format: 'ndjson' }, to } },
    },
    { clocked: true },
  );
  const at = (time) => setClock(site, time);
  const send = (count) => millrace.post('orders', ndjson(range(count).map((n) => ({ n, region: n % 6 }))));
  const reaches = (condition) =>
    until(String(condition), async () =>
      condition((await millrace.call('/api/routes/orders', bearing(ANN))).body.destinations.erp),
    );

  await at('04T22:00');
  let millrace = await site.start();
  await send(36);
  await reaches(({ delivered }) => delivered === 36);
  await at('05T01:00');
  erp.answer = () => ({ status: 503, body: 'Closed for the night' });
  await send(12);
  await reaches(({ outage, sending }) => outage && sending === 0);
  await at('05T02:00');
  await millrace.kill('SIGTERM');
  await at('05T03:00');
  millrace = await site.start();
  await at('05T04:00');
  await millrace.call('/api/routes/orders/pause', { method: 'POST', ...bearing(ANN) });
  erp.answer = () => 200;
  for (const action of ['retry', 'resume'])
    await millrace.call(`/api/routes/orders/${action}`, { method: 'POST', ...bearing(ANN) });
  await reaches(({ delivered }) => delivered === 48);
  await at('05T07:00');
  expect((await site.run('events', '--url', millrace.url, '--token', ANN, '--kind', 'recovered')).stdout).toMatch(
    /T04:0\d:\d\dZ +orders +recovered +erp is back \(the first failure was at 2041-03-05T01:0\d:\d\dZ\)\n$/,
  );

  const browser = await launchBrowser();
  afterwards(() => browser.close());
  const page = await openPage(browser, millrace.url, { timezoneId: 'Europe/Berlin' });
  const panel = (name) => page.getByRole('region', { name, exact: true });
  const chartSays = (name, text) => page.getByRole('figure', { name }).filter({ hasText: text }).waitFor();
  const hasRow = (name, text) => panel(name).getByRole('row', { name: text }).waitFor();
  await page.goto('/#/routes/orders');
  await page.getByLabel('Token').fill(ANN);
  await page.keyboard.press('Enter');

  // The page's times are an hour ahead of UTC.
  await chartSays('Items', /In 48\s*Delivered 48/);
  await chartSays('Backlog', 'Highest 12');
  await hasRow('Events', /5 Mar 2041, 02:0\d:\d\d outage erp is down.*503.*Closed for the night/);
  await hasRow('Events', /03:0\d:\d\d stop /);
  await hasRow('Events', /04:0\d:\d\d start /);
  await hasRow('Events', /05:0\d:\d\d pause .* ann$/);
  await hasRow(
    'Events',
    /05:0\d:\d\d recovered erp is back.*down for (2 h 59 min|3 h).*first failure was at .* 02:0\d/,
  );
  await page.getByRole('button', { name: 'Table' }).click();
  await hasRow('History', /4 Mar, 23:00 to 23:0\d 1 36 36 0 0 0$/);
  await hasRow('History', /5 Mar, 02:00 to 02:0\d 1 12 0 12 [1-9]\d* 0$/);
  await hasRow('History', /5 Mar, 0[23]:0\d to 04:00 Not measured/);
  await hasRow('History', /5 Mar, 05:00 to 05:0\d 0 0 12 /);

  // Of a day that ends at 07:00 UTC, the outage takes the 19th to the 21st hour.
  const outage = page.locator('.chart .down').first();
  const band = await until('the outage', () => outage.getAttribute('d'));
  const hours = /^M([\d.]+) 0H([\d.]+)V100H[\d.]+z$/.exec(band).slice(1);
  expect(hours.map((percent) => Math.round(0.24 * Number(percent)))).toEqual([18, 21]);
  expect(await page.locator('.axis circle.bad').textContent()).toMatch(/^02:0\d erp is down/);

  await page.getByLabel('From', { exact: true }).fill('2041-03-05T01:30');
  await page.getByLabel('to', { exact: true }).fill('2041-03-05T03:30');
  await page.getByRole('button', { name: 'Show', exact: true }).click();
  await chartSays('Items', /In 12\s*Delivered 0/);
  await page.reload();
  await chartSays('Items', /In 12\s*Delivered 0/);
  expect(await page.getByLabel('From', { exact: true }).inputValue()).toBe('2041-03-05T01:30');
  await hasRow('Events', /outage/);
  await until('an outage that outlasts the range', async () => /H100V/.test(await outage.getAttribute('d')));
  expect(
    await panel('Events')
      .getByRole('row', { name: /recovered/ })
      .count(),
  ).toBe(0);

  await page.getByRole('link', { name: '30d' }).click();
  await chartSays('Items', /In 48\s*Delivered 48/);
  await page.goBack();
  await chartSays('Items', /In 12\s*Delivered 0/);

  await page.goto('/');
  await hasRow('Latest events', /orders recovered/);
  await page.getByRole('link', { name: 'All events' }).click();
  await page.getByRole('link', { name: 'Outages' }).click();
  await until('two events', async () => (await panel('Events').locator('tbody tr').count()) === 2);
  expect(page.faults).toEqual([]);
});

test('runs with --once and replicas of separate roles make one history, which the API and the command give', async () => {
  const route = (name) => ({
    from: [{ folder: { path: `${name}/in`, settle: '0s' } }],
    read: { format: 'ndjson' },
    to: { out: { batch: { count: 5 }, folder: { path: `${name}/out` } } },
  });
  const users = { ann: { token: ANN, role: 'operator' }, bob: { token: BOB, role: 'viewer', routes: ['orders'] } };
  const site = await system(
    { server: { users }, routes: { orders: route('orders'), payroll: route('payroll') } },
    { clocked: true },
  );
  const items = (count) => ndjson(range(count).map((n) => ({ n })));
  await setClock(site, '04T10:00');
  site.write('orders/in/a.ndjson', `${items(7)}{oops\n`);
  expect((await site.run('run', '--once')).status).toBe(3);

  await setClock(site, '04T13:00');
  site.write('orders/in/b.ndjson', items(20));
  const workers = await Promise.all(range(2).map(() => site.start('poller,splitter,repository,delivery')));
  await until('every batch', () => site.batches('orders/out').flat().length === 27);
  await Promise.all(workers.map((worker) => worker.kill('SIGTERM')));

  await setClock(site, '04T15:00');
  const gateway = await site.start('gateway');
  const call = (path, token = ANN, method = 'GET') => gateway.call(`/api/${path}`, { method, ...bearing(token) });
  const history = async (query = '') =>
    schemas.History.strict().parse((await call(`routes/orders/history${query}`)).body);
  const byHour = ({ points }) =>
    [...new Set(points.map(({ time }) => time.slice(11, 13)))].map((hour) => {
      const own = points.filter(({ time }) => time.slice(11, 13) === hour);
      return [hour, ...['messages', 'items', 'delivered', 'dead'].map((figure) => sumOf(own, figure))].join(' ');
    });
  const day = ['10 1 8 7 1', '13 1 20 20 0', '15 0 0 0 0'];
  expect([byHour(await history()), (await history()).stepMs]).toEqual([day, MINUTE]);
  expect(byHour(await history('?from=&to='))).toEqual(day);
  expect([byHour(await history('?from=2041-01-01')), (await history('?from=60d')).stepMs]).toEqual([day, HOUR]);
  expect(byHour(await history('?from=2041-03-04T13:00:00+02:00&to=2041-03-04T14:00Z'))).toEqual([day[1]]);

  for (const [path, detail] of [
    ['routes/orders/history?from=yesterday', /"from": must be a time such as/],
    ['routes/orders/history?to=2041-02-30', /"to": must be a time such as/],
    ['routes/orders/history?from=2041-03-04T10:00:00', /"from": must be a time such as/],
    ['routes/orders/history?from=1h&to=2h', /"from" must be before "to"/],
    ['events?from=2041-03-05&to=2041-03-04', /"from" must be before "to"/],
    ['events?kind=outages', /"kind": must be one or more of outage, /],
    ['events?next=2', /"next" must be the value/],
  ])
    expect(await call(path)).toMatchObject({ status: 400, body: { detail: expect.stringMatching(detail) } });

  for (const name of ['payroll', 'orders']) await call(`routes/${name}/pause`, ANN, 'POST');
  const events = async (query, token?) =>
    schemas.EventPage.parse((await call(`events?${query}`, token)).body).entries.map(({ kind, route, actor }) =>
      [kind, route, actor].filter(Boolean).join(' '),
    );
  expect(await events('limit=3')).toEqual(['pause orders ann', 'pause payroll ann', 'start']);
  expect(await events('route=&kind=&from=&to=&limit=3')).toEqual(await events('limit=3'));
  expect(await events('limit=2', BOB)).toEqual(['pause orders ann', 'start orders']);
  expect(await events('route=payroll&kind=pause')).toEqual(['pause payroll ann']);
  expect(await events('kind=troubles,processes&to=2041-03-04T12:00:00Z')).toEqual(['stop', 'dead orders', 'start']);
  for (const path of ['events?route=payroll', 'routes/payroll/history'])
    expect((await call(path, BOB)).status).toBe(404);

  const command = (...args) => site.run('events', '--url', gateway.url, '--token', ANN, ...args);
  expect((await command('orders', '--from', '1h', '--kind', 'actions')).stdout).toMatch(
    /^TIME +ROUTE +KIND +WHO +WHAT\n2041-03-04T15:0\d:\d\dZ +orders +pause +ann +Paused delivery\n$/,
  );
  expect(await command('--from', 'noon')).toMatchObject({ status: 1, stderr: expect.stringContaining('such as 12h') });
});
