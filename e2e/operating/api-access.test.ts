import { request } from 'node:http';
import { operated } from '../support/operator';
import { range, receiver, system, until } from '../support/system';

/** Unlike fetch, this leaves the path and Host as they are. */
function statusOf({ url }, path, options = {}) {
  return new Promise((resolve, reject) =>
    request(url, { path, agent: false, ...options }, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end(),
  );
}

const bearer = (token) => ({ authorization: `Bearer ${token}` });

test('the token guards every call that is described, and no answer holds a secret', async () => {
  const http = { url: 'http://127.0.0.1:9/hooks/s3cret-path?key=s3cret-query', headers: { 'x-key': 's3cret-header' } };
  const route = (token) => ({ from: [{ http: { token } }], to: { out: { http } } });
  const site = await system({
    server: { token: 's3cret-of-the-operator' },
    routes: { orders: route('s3cret-of-orders'), stock: route('s3cret-of-stock') },
  });
  const gateway = await site.start('gateway,splitter,repository');
  const headers = bearer('s3cret-of-the-operator');

  const { body: description } = await gateway.call('/api/openapi.json', { headers });
  expect(Object.keys(description.paths)).toEqual(
    expect.arrayContaining(['/in/{route}', '/in/{route}/{id}', '/api/trace/{id}']),
  );
  for (const [, name] of JSON.stringify(description).matchAll(/"#\/components\/schemas\/(\w+)"/g))
    expect(description.components.schemas).toHaveProperty(name);
  const session = await gateway.call('/api/session', { method: 'POST', headers });
  expect(session.headers.get('set-cookie')).toMatch(/HttpOnly; SameSite=Strict/);
  expect(session.headers.get('set-cookie')).not.toContain('s3cret');
  const [cookie] = session.headers.get('set-cookie').split(';');

  for (const [template, methods] of Object.entries(description.paths).filter(([path]) => path.startsWith('/api'))) {
    const path = template.replace('{route}', 'orders').replace('{id}', 'x');
    for (const method of Object.keys(methods).filter((name) => name !== 'delete')) {
      const status = (given) => statusOf(gateway, path, { method, headers: given });
      const refused = await Promise.all([{}, bearer('s3cret-of-orders'), { cookie: `${cookie}x` }].map(status));
      expect([path, refused]).toEqual([path, [401, 401, 401]]);
      expect([path, (await status({ cookie })) === 401]).toEqual([path, method === 'post']);
      expect([200, 400, 404, 409]).toContain(await status(headers));
    }
  }
  for (const path of [
    '/%61pi/routes',
    '/api/%72outes',
    '//api/routes',
    '/healthz/../api/routes',
    '/API/routes',
    `${gateway.url}/api/routes`,
    '/%71ueues',
    '//queues',
    '/%71ueues/api/queues',
  ])
    expect([path, [400, 401, 403, 404].includes(await statusOf(gateway, path))]).toEqual([path, true]);
  for (const [path, status] of Object.entries({ '/queues': 302, '/queues/queue/x': 302, '/queues/api/queues': 401 }))
    expect([path, await statusOf(gateway, path)]).toEqual([path, status]);
  for (const path of ['/healthz', '/readyz', '/metrics']) expect(await statusOf(gateway, path)).toBe(200);

  expect((await gateway.post('stock', {}, bearer('s3cret-of-orders'))).status).toBe(401);
  const {
    body: { id },
  } = await gateway.post('orders', '{', { ...bearer('s3cret-of-orders'), 'x-signature': 's3cret-signature' });
  await until('the dead letter', async () => (await gateway.call(`/api/trace/${id}`, { headers })).body.dead);
  for (const path of ['overview', `trace/${id}`, 'routes/orders/dead', `routes/orders/dead/${id}`]) {
    const { status, body } = await gateway.call(`/api/${path}`, { headers });
    expect(status).toBe(200);
    expect(JSON.stringify(body)).not.toContain('s3cret');
  }
});

test('without a token a page of another site is refused, and without the store every caller is told', async () => {
  const { site, gateway, post } = await operated({ to: { out: { folder: { path: 'outbox' } } } });
  expect(await statusOf(gateway, '/api/routes', { headers: { host: 'shop.example' } })).toBe(403);
  const pause = (origin) =>
    statusOf(gateway, '/api/routes/orders/pause', {
      method: 'POST',
      headers: { origin, 'content-type': 'application/json' },
    });
  expect(await pause('https://shop.example')).toBe(403);
  expect((await gateway.status('orders')).paused).toBe(false);
  expect(await pause(gateway.url)).toBe(200);

  await site.server.kill();
  await until('the outage to be noticed', async () => (await gateway.call('/readyz')).status === 503);
  const answers = [
    gateway.call('/api/overview'),
    gateway.call('/api/trace/orders-m0000000000-0'),
    post('routes/orders/resume'),
  ];
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([503, 503, 503]);
});

test('the overview counts parked files, and keeps a removed route that has work in sight', async () => {
  const to = { out: { folder: { path: 'outbox' } } };
  const operator = await operated({
    from: [{ folder: { name: 'partner', path: 'inbox', settle: '0ms', every: '50ms' } }],
    backlog: { items: 5 },
    to,
  });
  const { site, get, post, reaches } = operator;
  await post('routes/orders/pause');
  for (const n of range(30)) site.write(`inbox/${n}.ndjson`, '{}\n');
  const { parked } = await reaches((status) => status.messages >= 5 && status.parked === 30 - status.messages);
  expect(parked).toBeGreaterThan(0);
  expect(await get('overview', 'Overview')).toMatchObject({
    routes: [{ parkedBySource: { partner: parked } }],
    descriptions: [{ sources: [{ name: 'partner', location: site.path('inbox') }], backlog: { items: 5 } }],
    removedRoutes: [],
  });

  await operator.gateway.kill();
  site.configure({ routes: { stock: { from: [{ http: {} }], to } } });
  operator.gateway = await site.start('gateway');
  const { removedRoutes, store } = await get('overview', 'Overview');
  expect(removedRoutes).toMatchObject([{ name: 'orders' }]);
  expect(store.usedBytes).toBeGreaterThan(0);
});

test('odd spellings of a path or page get a problem or the plain meaning, and a quoted URL is hidden', async () => {
  const erp = await receiver(({ url }) => ({ status: 404, body: `Cannot POST ${url}` }));
  const { site, gateway, send, get, reaches } = await operated({
    backlog: { items: 1 },
    to: { out: { http: { url: `${erp.url}/hooks/s3cret` } } },
  });
  const message = await send('{"n":1}\n{oops\n');
  const status = await reaches(({ dead, destinations }) => dead === 1 && destinations.out.error);
  expect(status.destinations.out.error).toBe('404 Not Found: Cannot POST ***');
  expect((await get('routes/orders/dead?next=', 'DeadPage')).entries).toHaveLength(1);
  for (const [id, code] of Object.entries({ '%zz': 400, [`${message}.02`]: 404 })) {
    const { headers, body } = await gateway.call(`/api/trace/${id}`);
    expect([headers.get('content-type'), body.status]).toEqual([expect.stringMatching(/problem\+json/), code]);
  }
  const { stdout } = await site.run('status', 'orders', '--url', gateway.url);
  expect(stdout).toMatch(/^orders: Backlog full: Intake has stopped[^]*^orders: Dead letters: 1 dead letter/m);
});
