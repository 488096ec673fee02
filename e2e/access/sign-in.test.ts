import { launchBrowser, openPage } from '../../testing/browser';
import { makeCertificates } from '../../testing/certificates';
import { install } from '../../testing/millrace';
import { startProvider } from '../../testing/oidc-provider';
import { startTlsProxy } from '../../testing/tls-proxy';
import { actionsOn } from '../support/events';
import { routeTo } from '../support/orders';

// Two replicas behind a TLS proxy, and a provider on another site. One replica starts each sign-in, and the other ends it.

const clientSecret = 's3cret-of-the-client';
const accounts = {
  ann: { email: 'ann@example.com', groups: ['staff', 'edi-ops'] },
  bob: { email: '<b>bob</b>@example.com', groups: ['support'] },
  eve: { email: 'eve@example.com', groups: ['staff'] },
};
let site, proxy, provider, browser, replicas;

function configWith(changes = {}, server = {}) {
  const roles = { claim: 'groups', operator: ['edi-ops'], viewer: ['support'] };
  const oidc = { issuer: provider.issuer, clientId: 'millrace', clientSecret, roles, routes: { support: ['orders'] } };
  const to = (path) => routeTo({ folder: { path } });
  return { server: { oidc: { ...oidc, ...changes }, ...server }, routes: { orders: to('a'), payroll: to('b') } };
}

beforeAll(async () => {
  const { ca, server: tls } = makeCertificates();
  proxy = await startTlsProxy(tls);
  const client = { client_id: 'millrace', client_secret: clientSecret, redirect_uris: [`${proxy.url}/auth/callback`] };
  [provider, browser] = await Promise.all([startProvider({ tls, client, accounts }), launchBrowser()]);
  site = await install(configWith());
  site.env.NODE_EXTRA_CA_CERTS = ca;
  replicas = await Promise.all([site.start('gateway'), site.start('gateway')]);
  let turn = 0;
  proxy.upstream = ({ url }) => replicas[{ '/auth/start': 0, '/auth/finish': 1 }[url] ?? turn++ % 2].url;
});

afterAll(() => Promise.all([browser?.close(), site?.close(), provider?.stop(), proxy?.stop()]));

const titled = (page, name) => page.getByRole('heading', { level: 1, name }).waitFor();
const press = (page, name) => page.getByRole('button', { name, exact: typeof name === 'string' }).click();
const keyOf = (page) => page.evaluate("localStorage.getItem('millrace-session-key')");
const statusWith = async (gateway, key) =>
  (await gateway.call('/api/routes', { headers: { authorization: `Bearer ${key}` } })).status;

async function atProvider(path) {
  const page = await openPage(browser, proxy.url, { ignoreHTTPSErrors: true });
  await page.context().route(`${provider.issuer}/**`, (route) => route.continue());
  await page.goto(path);
  await press(page, /^Sign in with localhost/);
  return page;
}

async function signedIn(account, path = '/#/routes/orders') {
  const page = await atProvider(path);
  await page.getByLabel('Account').fill(account);
  await press(page, 'Continue');
  return page;
}

test('an operator comes back to the page that she wanted, acts in any tab under her name, and signs out', async () => {
  const page = await signedIn('ann', '/#/routes/payroll');
  await titled(page, 'payroll');
  await page.getByRole('navigation', { name: 'Main' }).getByText('ann@example.com operator').waitFor();
  expect(page.url()).toBe(`${proxy.url}/#/routes/payroll`);
  expect(await page.context().cookies(proxy.url)).toMatchObject([{ secure: true, httpOnly: true }]);

  const tab = await page.context().newPage();
  await tab.goto('/#/routes/payroll');
  await press(tab, 'Pause');
  await titled(tab, 'payroll Paused');
  expect(await actionsOn(site, 'payroll')).toEqual([{ kind: 'pause', actor: 'ann@example.com' }]);

  const key = await keyOf(page);
  await press(tab, 'Sign out');
  await titled(page, 'Sign in');
  expect(await Promise.all(replicas.map((one) => statusWith(one, key)))).toEqual([401, 401]);
  expect(page.faults).toEqual([]);
  for (const { stderr } of replicas) expect(stderr).not.toContain('s3cret');
});

test("a viewer who opens the queues gets his group's routes, until the group or the client's secret changes", async () => {
  const page = await signedIn('bob', '/queues/');
  await page.getByText('orders.deliver.out').first().waitFor();
  expect(await page.content()).not.toContain('payroll');
  await page.goto('/#/routes/orders');
  await page.getByText('<b>bob</b>@example.com viewer').waitFor();
  await titled(page, 'orders');
  expect(await page.getByRole('button', { name: 'Pause' }).count()).toBe(0);

  const key = await keyOf(page);
  const statuses = [];
  for (const changes of [{ routes: { support: ['orders', 'payroll'] } }, { clientSecret: 'another' }]) {
    site.configure(configWith(changes));
    statuses.push(await statusWith(await site.start('gateway'), key));
  }
  expect([await statusWith(replicas[0], key), ...statuses]).toEqual([200, 401, 401]);
});

test('a user without a role, one who cancels, and an answer from another tab are told why they are not let in', async () => {
  const refusal = (page) => page.getByRole('alert').textContent();
  const eve = await signedIn('eve');
  expect(await refusal(eve)).toBe('eve@example.com is in no group of server.oidc.roles, and so has no access.');

  const undecided = await atProvider('/');
  await press(undecided, 'Cancel');
  expect(await refusal(undecided)).toContain('access_denied');

  const ann = await atProvider('/');
  const callback = ann.waitForRequest(/\/auth\/callback/);
  await ann.getByLabel('Account').fill('ann');
  await press(ann, 'Continue');
  await undecided.getByRole('button', { name: /^Sign in with/ }).click();
  await undecided.getByLabel('Account').waitFor();
  await undecided.goto((await callback).url());
  expect(await refusal(undecided)).toBe('This sign-in was not started in this tab. Sign in again.');
  for (const page of [eve, undecided]) expect(await page.context().cookies(proxy.url)).toEqual([]);
});

test("a wrong issuer or client's secret is named", async () => {
  const gatewayWith = (changes) => (site.configure(configWith(changes, { url: proxy.url })), site.start('gateway'));
  for (const [issuer, cause] of [
    [provider.issuer.replace('localhost', '127.0.0.1'), `it gives its issuer as ${provider.issuer}.`],
    [`${provider.issuer}/realm`, `${provider.issuer}/realm/.well-known/openid-configuration answered 404.`],
  ])
    expect((await (await gatewayWith({ issuer })).call('/auth/start', { method: 'POST' })).body.detail).toContain(
      cause,
    );

  const [{ url }, { upstream }] = [await gatewayWith({ clientSecret: 'another' }), proxy];
  proxy.upstream = () => url;
  const page = await signedIn('ann');
  const refusal = await page
    .getByRole('alert')
    .textContent()
    .finally(() => (proxy.upstream = upstream));
  expect(refusal).toMatch(/invalid_client.*Check clientId and clientSecret/);
});

test('server.url names the redirect, and a provider that is away is named, and keeps no token from working', async () => {
  site.configure(configWith({}, { url: `${proxy.url}/`, token: 'the-token' }));
  const start = async (gateway) => gateway.call('/auth/start', { method: 'POST' });
  const [one, other] = await Promise.all([site.start('gateway'), site.start('gateway')]);
  expect(Object.fromEntries(new URL((await start(one)).body.url).searchParams)).toMatchObject({
    redirect_uri: `${proxy.url}/auth/callback`,
    scope: 'openid email groups',
    code_challenge_method: 'S256',
    nonce: expect.any(String),
  });
  await provider.stop();
  expect((await start(other)).body).toMatchObject({
    status: 502,
    detail: expect.stringMatching(/server.oidc.issuer.*fetch failed/),
  });
  expect(await statusWith(other, 'the-token')).toBe(200);
});
