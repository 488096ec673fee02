import { launchBrowser, openPage } from '../../testing/browser';
import { install } from '../../testing/millrace';
import { startReceiver } from '../../testing/receiver';
import { until } from '../../testing/until';
import { actionsOn } from '../support/events';
import { ndjson } from '../support/system';

// `orders` and `payroll` each have a delivered batch, a held one and dead letters. `pensions` was removed with work left.
// The channel that is told of `payroll` fails.

const users = {
  ann: { token: 'token-of-ann', role: 'operator' },
  bob: { token: 'token-of-bob', role: 'viewer', routes: ['orders'] },
  cyd: { token: 'token-of-cyd', role: 'operator', routes: ['orders'] },
  dee: { token: 'token-of-dee', role: 'viewer' },
};
const HIDDEN = /payroll|pensions/;
const ids = {};
let site, gateway, erp, revoked, browser;

const bearer = (text) => ({ authorization: `Bearer ${text}` });
const as = (name, path, method = 'GET', body = undefined, at = gateway) =>
  at.call(path, { method, headers: bearer(`token-of-${name}`), body: JSON.stringify(body) });
const get = async (path) => (await as('ann', `/api/${path}`)).body;
const reaches = (route, condition) =>
  until(`${route} at ${condition}`, async () => condition(await get(`routes/${route}`)));

function configWith(users, names = ['orders', 'payroll']) {
  const route = (name) => ({
    from: [{ http: {} }],
    read: { format: 'ndjson' },
    index: { n: 'n' },
    to: {
      erp: { key: 'n', batch: { count: 1 }, onRefusal: 'hold', http: { url: erp.url } },
      copy: { batch: { count: 1 }, folder: { path: `out/${name}` } },
    },
  });
  return {
    server: { token: 'token-of-token', users },
    notify: names.includes('payroll') ? { 'payroll-team': { webhook: revoked.url, routes: ['payroll'] } } : {},
    routes: Object.fromEntries(names.map((name) => [name, route(name)])),
  };
}

beforeAll(async () => {
  erp = await startReceiver(({ items }) => (items[0].n === 'refused' ? 422 : 200));
  revoked = await startReceiver(() => 404);
  site = await install(configWith(users, ['pensions']));
  const earlier = await site.start('gateway');
  await earlier.post('pensions', {});
  await earlier.kill();
  site.configure(configWith(users));
  [gateway, browser] = await Promise.all([site.start(), launchBrowser()]);
  for (const route of ['orders', 'payroll']) {
    const { id: message } = (await gateway.post(route, ndjson([{ n: 'taken' }, { n: 'refused' }]) + '{\n'.repeat(1000)))
      .body;
    await reaches(
      route,
      ({ dead, destinations: { erp, copy } }) => dead === 1000 && erp.held && erp.delivered && copy.delivered === 2,
    );
    const first = async (list) => (await get(`routes/${route}/${list}`)).entries[0].id;
    const [delivered, held, letter] = await Promise.all(
      ['batches?state=delivered', 'batches?state=held', 'dead'].map(first),
    );
    ids[route] = { message, item: `${message}.1`, delivered, held, letter };
  }
  await until('the channel to fail', async () => (await get('overview')).troubles.length > 0);
});

afterAll(() => Promise.all([browser?.close(), site?.close(), erp?.stop(), revoked?.stop()]));

/** Every call of the API that concerns routes, about this route and each of its ids. */
async function callsAbout(route, idsOfRoute) {
  const { paths } = await get('openapi.json');
  const described = Object.entries(paths).filter(([path]) => /^\/api\/(?!session$|openapi)/.test(path));
  const calls = described.flatMap(([template, methods]) =>
    Object.entries(methods).flatMap(([method, { parameters }]) =>
      idsOfRoute.flatMap((id) => {
        const path = template.replace('{route}', route).replace(/\{\w+\}/g, id);
        const valuesOf = ({ name, schema }) =>
          ({ route: [route], q: [route, id, 'taken', 'ndjson'] })[name] ?? schema.enum ?? [];
        const queries = parameters
          .filter((parameter) => parameter.in === 'query')
          .flatMap((parameter) => valuesOf(parameter).map((value) => `?${parameter.name}=${value}`));
        return ['', ...queries, ...(path.endsWith(`${route}/search`) ? ['?n=taken'] : [])].map(
          (query) => `${method.toUpperCase()} ${path}${query}`,
        );
      }),
    ),
  );
  return [...new Set(calls)].map((call) => call.split(' '));
}

const bodyFor = (method, path) =>
  method === 'GET'
    ? undefined
    : /dead\/(retry|discard)/.test(path)
      ? { all: true }
      : /correct/.test(path)
        ? { content: '{}' }
        : {};

describe('a user who is limited to one route', () => {
  test('reads all of it, in answers that name no other, and as a viewer changes nothing', async () => {
    const answered = new Set();
    for (const [method, path] of await callsAbout('orders', Object.values(ids.orders))) {
      const { status, body } = await as('bob', path, method, bodyFor(method, path));
      const expected = method === 'GET' ? (await as('dee', path)).status : 403;
      expect([method, path, status, JSON.stringify(body).match(HIDDEN)]).toEqual([method, path, expected, null]);
      if (status === 200) answered.add(path);
    }
    expect(answered.size).toBeGreaterThan(25);
    expect(new Set((await actionsOn(site, 'orders')).map(({ kind }) => kind))).toEqual(new Set(['download']));
    expect(await get('overview')).toMatchObject({ routes: [{}, {}], removedRoutes: [{ name: 'pensions' }] });
  });

  test.each(['bob', 'cyd'])('cannot tell another route from one that does not exist: %s', async (user) => {
    for (const route of ['payroll', 'pensions']) {
      const masked = (text) => text.replaceAll(route, 'nothing');
      for (const [method, path] of await callsAbout(route, Object.values(ids[route] ?? { id: 'x' }))) {
        const [real, absent] = await Promise.all(
          [path, masked(path)].map((one) => as(user, one, method, bodyFor(method, path))),
        );
        expect([method, path, real.status]).toEqual([method, path, absent.status]);
        // An answer may repeat the name that it was asked for.
        const text = JSON.stringify(real.body);
        if (real.status === 200 && !real.body.note) expect([path, text.match(HIDDEN)]).toEqual([path, null]);
        else expect([path, masked(text)]).toEqual([path, JSON.stringify(absent.body)]);
      }
      expect(await actionsOn(site, route)).toEqual([]);
    }
  });

  test('has only its queues, and no metrics', async () => {
    const queues = async (user) => (await as(user, '/queues/api/queues')).body.queues;
    expect((await queues('ann')).map(({ name }) => name)).toContain('payroll.deliver.erp');
    expect(JSON.stringify(await queues('bob'))).not.toMatch(HIDDEN);
    const writable = async (user) =>
      (await queues(user)).flatMap(({ name, readOnlyMode }) => (readOnlyMode ? [] : name));
    expect([await writable('bob'), await writable('cyd')]).toEqual([[], ['orders.deliver.erp', 'orders.deliver.copy']]);

    const statusOf = async (user, path, method?) => (await as(user, `/queues/api/queues/${path}`, method)).status;
    for (const path of ['workers', 'rate-limit', ids.payroll.held, `${ids.payroll.held}/logs`])
      expect(await Promise.all(['ann', 'bob'].map((user) => statusOf(user, `payroll.deliver.erp/${path}`)))).toEqual([
        200, 404,
      ]);
    for (const action of ['pause', 'promote', 'empty', 'retry/failed', 'clean/failed']) {
      const [own, other] = ['orders', 'payroll'].map((route) => `${route}.deliver.erp/${action}`);
      expect([await statusOf('bob', own, 'PUT'), await statusOf('cyd', other, 'PUT')]).toEqual([403, 404]);
    }

    const worker = await site.start('splitter');
    for (const at of [gateway, worker]) {
      const answers = await Promise.all(
        ['nobody', 'bob', 'dee', 'token'].map((user) => as(user, '/metrics', 'GET', undefined, at)),
      );
      expect(answers.map(({ status }) => status)).toEqual([401, 403, 200, 200]);
    }
    await worker.kill('SIGTERM');
  });
});

describe('the console', () => {
  const titled = (page, name) => page.getByRole('heading', { level: 1, name, exact: true }).waitFor();
  const button = (page, name) => page.getByRole('button', { name, exact: true });
  async function signedIn(user, path) {
    const page = await openPage(browser, gateway.url);
    await page.goto(path);
    await page.getByLabel('Token').fill(`token-of-${user}`);
    await page.keyboard.press('Enter');
    await page.getByRole('navigation', { name: 'Main' }).getByText(`${user} ${users[user].role}`).waitFor();
    return page;
  }

  test('offers a viewer no action, and shows no other route', async () => {
    const { held, letter, delivered } = ids.orders;
    const pages = [
      ['/#/', 'orders'],
      ['/#/routes/orders', 'Destinations'],
      ['/#/routes/orders/held', held],
      ['/#/routes/orders/dead', letter],
      [`/#/trace/${letter}`, 'Failed at'],
      [`/#/trace/${held}`, '422'],
      [`/#/trace/${delivered}`, 'Download'],
    ];
    const ACTIONS = /^(Pause|Resume|Flush|Retry|Try|Skip|Discard|Correct|Restore|Replay)/;
    const [bob, ann] = await Promise.all([signedIn('bob', '/'), signedIn('ann', '/')]);
    for (const [path, text] of pages) {
      await Promise.all([bob, ann].map((page) => page.goto(path)));
      if (path !== '/#/') await ann.getByRole('button', { name: ACTIONS }).first().waitFor();
      await bob.getByRole('main').getByText(text).first().waitFor();
      expect([path, await bob.getByRole('button', { name: ACTIONS }).allTextContents()]).toEqual([path, []]);
      expect(await bob.content()).not.toMatch(HIDDEN);
    }
    expect(bob.faults).toEqual([]);
  });

  test('pauses once on a double click, and pauses one destination', async () => {
    const page = await signedIn('cyd', '/#/routes/orders');
    const before = (await actionsOn(site, 'orders')).length;
    await button(page, 'Pause').hover();
    for (const clickCount of [1, 2]) {
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
      await titled(page, 'orders Paused');
    }
    await button(page, 'Resume copy').click();
    await titled(page, 'orders');
    await button(page, 'Resume erp').click();
    await button(page, 'Pause erp').waitFor();
    expect((await actionsOn(site, 'orders')).slice(before)).toEqual([
      { kind: 'pause', actor: 'cyd' },
      { kind: 'resume', actor: 'cyd', destination: 'copy' },
      { kind: 'resume', actor: 'cyd', destination: 'erp' },
    ]);
  });

  test('keeps its session when the browser signs in and out at another port of the host', async () => {
    const other = await install(configWith(users));
    try {
      const [page, { url }] = await Promise.all([signedIn('ann', '/'), other.start('gateway')]);
      const { request } = page.context();
      await request.post(`${url}/api/session`, { headers: bearer('token-of-dee') });
      const userAt = async (origin) => (await (await request.get(`${origin}/api/session`)).json()).user?.name;
      expect([await userAt(gateway.url), await userAt(url)]).toEqual(['ann', 'dee']);
      await request.delete(`${url}/api/session`);
      expect([await userAt(gateway.url), await userAt(url)]).toEqual(['ann', undefined]);
    } finally {
      await other.close();
    }
  });
});

test('a paused destination waits while the other delivers', async () => {
  const millrace = (...args) => site.run(...args, '--url', gateway.url, '--token', 'token-of-cyd');
  expect((await millrace('pause', 'orders', '--destination', 'copy')).stdout).toMatch(
    /^The destination copy of orders is paused/,
  );
  await gateway.post('orders', { n: 'later' });
  await reaches('orders', ({ destinations }) => destinations.erp.delivered === 2);
  expect(await get('routes/orders')).toMatchObject({
    paused: false,
    destinations: { copy: { paused: true, pending: 1 } },
  });
  expect(await millrace('resume', 'orders', '--destination', 'cpy')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('orders has no destination named cpy. It has: erp, copy.'),
  });
  expect((await as('ann', '/api/routes/orders/resume?destination=erp', 'POST')).body).toMatchObject({
    status: 400,
    detail: 'This call takes no query, and got "destination". Send its options in the JSON body.',
  });
  expect((await as('ann', '/api/routes/orders/flush', 'POST', { destination: 'erp' })).body).toMatchObject({
    status: 400,
    detail: 'This call takes no options, and got "destination".',
  });
  await as('ann', '/api/routes/orders/resume', 'POST');
  await reaches('orders', ({ destinations }) => destinations.copy.delivered === 3);
  expect((await actionsOn(site, 'orders')).at(-2)).toEqual({ kind: 'pause', actor: 'cyd', destination: 'copy' });
});

test('each action and download is one event with its actor, however many steps it takes', async () => {
  const { held, letter, delivered } = ids.payroll;
  const act = async (user, path, body?, method = 'POST') => {
    const answer = await as(user, path, method, body);
    expect([path, answer.status < 300]).toEqual([path, true]);
    return answer.body;
  };
  const queue = '/queues/api/queues/payroll.deliver.erp';
  await act('dee', `/api/content/${letter}/download`, undefined, 'GET');
  await act('token', '/api/routes/payroll/flush');
  await act('ann', '/api/routes/payroll/retry');
  await act('ann', `/api/routes/payroll/dead/${letter}/correct`, { content: '{"n":"mended"}' });
  await act('ann', '/api/routes/payroll/dead/discard', { all: true });
  const replayed = await act('ann', `/api/batches/${delivered}/replay`);
  await act('ann', `${queue}/pause`, undefined, 'PUT');
  await act('ann', `${queue}/clean/delayed`, undefined, 'PUT');
  await act('ann', `/api/batches/${held}/skip`);
  expect(await actionsOn(site, 'payroll')).toEqual([
    { kind: 'download', actor: 'dee', target: letter, name: expect.any(String) },
    { kind: 'flush', actor: 'token' },
    { kind: 'retry', actor: 'ann' },
    { kind: 'correct', actor: 'ann', of: 'letters', count: 1, target: letter },
    { kind: 'discard', actor: 'ann', of: 'letters', count: 999 },
    { kind: 'replay', actor: 'ann', destination: expect.any(String), target: replayed.id },
    { kind: 'pause', actor: 'ann', destination: 'erp' },
    { kind: 'remove', actor: 'ann', of: 'jobs', count: 0, destination: 'erp' },
    { kind: 'skip', actor: 'ann', of: 'batches', count: 1, target: held },
  ]);

  await until(
    'the removed route to be discarded',
    async () => (await as('ann', '/api/routes/pensions/discard', 'POST')).status === 200,
  );
  expect(await actionsOn(site, '_installation')).toEqual([
    { kind: 'discard', actor: 'ann', of: 'route', route: 'pensions', count: 1 },
  ]);
  expect(gateway.stderr).not.toContain('token-of');
});

test('a session ends when its user is removed, or has another token, role or routes, and stays else', async () => {
  const keys = await Promise.all(
    ['ann', 'bob', 'cyd', 'dee', 'token'].map(async (user) => (await as(user, '/api/session', 'POST')).body.key),
  );
  const statuses = (at, given = keys) =>
    Promise.all(given.map(async (key) => (await at.call('/api/routes', { headers: bearer(key) })).status));
  const [id, signature] = keys[1].split('.');
  expect(await statuses(gateway, [...keys, `${id}.${signature}.${keys[0].split('.')[2]}`])).toEqual([
    200, 200, 200, 200, 200, 401,
  ]);

  const { ann, bob, cyd } = users;
  site.configure(
    configWith({
      ann: { ...ann, token: 'new' },
      bob: { ...bob, role: 'operator' },
      cyd: { ...cyd, routes: ['payroll'] },
    }),
  );
  expect(await statuses(await site.start('gateway'))).toEqual([401, 401, 401, 401, 200]);
});
