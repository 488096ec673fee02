import { launchBrowser, openPage } from '../../testing/browser';
import { routeTo } from '../support/orders';
import { afterwards, ndjson, range, receiver, system, until } from '../support/system';

const token = 'the-operators-token';
const headers = { authorization: `Bearer ${token}` };

/** A route whose destinations `out` and `copy` hold the keys that begin with `held`, and put off those with `late`. */
async function troubled(keys, server: object = { token }) {
  const erp = await receiver(({ items: [{ key }] }) => (key.startsWith('held') ? 422 : 503));
  const to = { key: 'key', batch: { count: 1 }, onRefusal: 'hold', retry: { delay: '1h', maxDelay: '1h' } };
  const at = (path) => ({ ...to, http: { url: erp.url + path } });
  const site = await system({
    server,
    routes: { orders: routeTo({}, { to: { out: at('/out'), copy: at('/copy') } }) },
  });
  const gateway = await site.start();
  const get = async (path) => (await gateway.call(path, { headers })).body;
  const jobs = async (status, name = 'out') => {
    const { queues } = await get(
      `/queues/api/queues?activeQueue=orders.deliver.${name}&status=${status}&jobsPerPage=99`,
    );
    return queues.flatMap((queue) => queue.jobs);
  };
  const has = (status, count, name?) =>
    until(`${count} ${status} jobs`, async () => {
      const found = await jobs(status, name);
      return found.length === count && found;
    });
  await gateway.post('orders', ndjson(keys.map((key) => ({ key }))));
  return {
    ...{ site, gateway, erp, get, jobs, has },
    put: (path, given: object = headers, method = 'PUT') =>
      gateway.call(`/queues/api/queues/${path}`, { method, headers: given }),
    delivered: (out, copy) =>
      until(`${out} and ${copy} deliveries`, async () => {
        const { destinations } = await get('/api/routes/orders');
        return destinations.out.delivered === out && destinations.copy.delivered === copy;
      }),
    retries: async (id) => (await get(`/api/trace/${id}`)).events.filter(({ event }) => event === 'retried').length,
  };
}

test("the board's buttons do what the console's do", async () => {
  const { gateway, erp, get, has, put, delivered, retries } = await troubled([
    'held1',
    'held2',
    'held3',
    'late1',
    'late2',
  ]);
  const [held, late] = [await has('failed', 3), await has('delayed', 2)];
  await Promise.all([has('failed', 3, 'copy'), has('delayed', 2, 'copy')]);

  expect((await put(`orders.deliver.out/${held[0].id}/clean`)).status).toBe(204);
  for (const path of ['clean/failed', 'clean/delayed', 'empty'])
    expect((await put(`orders.deliver.out/${path}`)).status).toBe(200);
  await Promise.all([has('failed', 3), has('delayed', 2)]);
  expect(erp.arrivals).toHaveLength(10);

  erp.answer = () => 200;
  await put('orders.deliver.out/pause');
  await gateway.logged(/An operator has paused a destination/);
  expect((await put(`orders.deliver.out/${held[0].id}/retry`)).status).toBe(200);
  // No worker has seen it yet.
  expect(await retries(held[0].id)).toBe(1);
  expect(await get('/api/routes/orders')).toMatchObject({
    paused: false,
    destinations: { out: { paused: true, held: 2 } },
  });
  await put('orders.deliver.copy/resume');
  expect((await get('/api/routes/orders')).destinations.out.paused).toBe(true);
  await put('orders.deliver.out/resume');
  await delivered(1, 0);

  expect((await put('orders.deliver.out/retry/failed')).body).toEqual({ retried: 2, skipped: 0 });
  await delivered(3, 0);
  await put(`orders.deliver.out/${late[0].id}/promote`);
  await delivered(4, 0);
  expect(await Promise.all([...held, ...late].map(({ id }) => retries(id)))).toEqual([1, 1, 1, 1, 0]);
  await put('orders.deliver.out/promote');
  await delivered(5, 2);
  await has('failed', 3, 'copy');

  const again = await put(`orders.deliver.out/${held[0].id}/retry`);
  expect(again).toMatchObject({ status: 409, body: { message: expect.stringContaining('Only a held or failing') } });
  expect(erp.taken()).toHaveLength(7);
});

test('a job that an outage has delayed, and that has not failed itself, can be promoted', async () => {
  const { gateway, erp, has, put, delivered } = await troubled(range(5).map((n) => `late${n}`));
  await Promise.all([has('delayed', 5), has('delayed', 5, 'copy')]);
  await gateway.post('orders', { key: 'late-and-untried' });
  const { id } = (await has('delayed', 6)).find(({ data }) => data.key === 'late-and-untried');
  erp.answer = () => 200;
  expect((await put(`orders.deliver.out/${id}/promote`)).status).toBe(200);
  await delivered(6, 6);
});

test('actions need what those of the API need, and those that Millrace lacks are refused with the reason', async () => {
  const { gateway, get, has, put, retries } = await troubled(['held']);
  const [{ id }] = await has('failed', 1);
  const session = await gateway.call('/api/session', { method: 'POST', headers });
  const cookie = session.headers.get('set-cookie').split(';')[0];
  for (const path of [`${id}/retry`, `${id}/promote`, `${id}/clean`, 'retry/failed', 'promote', 'pause', 'empty'])
    for (const given of [{}, { cookie }])
      expect([path, (await put(`orders.deliver.out/${path}`, given)).status]).toEqual([path, 401]);

  const refused = [
    ...['obliterate', 'concurrency', 'rate-limit', 'retry/completed'].map((path) => [
      `orders.deliver.out/${path}`,
      'PUT',
    ]),
    ...['update-data', 'delay', 'priority'].map((path) => [`orders.deliver.out/${id}/${path}`, 'PATCH']),
    ['orders.deliver.out/add', 'POST'],
    ['pause', 'PUT'],
  ];
  for (const [path, method] of refused) {
    const { status, body } = await put(path, headers, method);
    expect([path, status, body.message]).toEqual([path, 405, expect.stringContaining('Millrace makes its own jobs')]);
  }
  const others = {
    'orders.split/pause': 404,
    'orders.deliver.out/nothing/retry': 404,
    'orders.deliver.out/clean/active': 400,
  };
  for (const [path, status] of Object.entries({ ...others, [`orders.deliver.out/${id}/promote`]: 409 }))
    expect([path, (await put(path)).status]).toEqual([path, status]);
  expect([await retries(id), (await get('/api/routes/orders')).destinations.out.paused]).toEqual([0, undefined]);

  expect((await put(`orders.deliver.out/${id}/retry`, { authorization: `Bearer ${session.body.key}` })).status).toBe(
    200,
  );
  expect(await retries(id)).toBe(1);
});

test("without a token, another site's page cannot act", async () => {
  const { gateway, put } = await troubled(['held'], {});
  expect((await put('orders.deliver.out/pause', { origin: 'https://elsewhere.example' })).status).toBe(403);
  expect((await put('orders.deliver.out/pause', { origin: gateway.url })).status).toBe(200);
});

test('a visitor signs in, is taken back to the page, and retries a held batch there', async () => {
  const [{ gateway, erp, has, delivered }, browser] = await Promise.all([troubled(['held']), launchBrowser()]);
  afterwards(() => browser.close());
  await has('failed', 1);
  const path = '/queues/queue/orders.deliver.out?status=failed';
  const signIn = async (page) => {
    await page.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
  };
  const confirm = (page) => page.getByRole('button', { name: 'Confirm' }).click();
  const retry = async (page) => {
    await page.getByRole('button', { name: 'Retry all' }).click();
    await confirm(page);
  };

  const first = await openPage(browser, gateway.url);
  await first.goto(path);
  await signIn(first);
  await first.getByText('key held').waitFor();
  expect(first.url()).toBe(gateway.url + path);
  await first.getByRole('link', { name: 'Behind' }).waitFor();

  // Another tab has only the cookie, which reads. It is not taken to an address of another site.
  const second = await first.context().newPage();
  await second.goto(`/#/sign-in?next=${encodeURIComponent('//127.0.0.1:9/queues')}`);
  await second.waitForURL('/queues/');
  await second.goto(path);
  erp.answer = () => 200;
  await retry(second);
  await second.getByText('Nothing was changed').waitFor();
  await signIn(second);
  await retry(second);
  await delivered(1, 0);

  // The session ends under an open page.
  await first.request.delete('/api/session');
  await first.bringToFront();
  await first.getByRole('heading', { name: 'Sign in to Millrace' }).waitFor();
  expect(first.faults).toEqual([]);
});
