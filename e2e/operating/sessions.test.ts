import { launchBrowser, openPage } from '../../testing/browser';
import { routeTo } from '../support/orders';
import { afterwards, system } from '../support/system';

const token = 'the-operators-token';
const configWith = (token) => ({ server: { token }, routes: { orders: routeTo({ folder: { path: 'out' } }) } });
const bearer = (text) => ({ authorization: `Bearer ${text}` });

/** Gives the headers that carry the new session's `cookie`, and its `key`. */
async function signIn(gateway, headers = bearer(token)) {
  const answer = await gateway.call('/api/session', { method: 'POST', headers });
  return { cookie: { cookie: answer.headers.get('set-cookie').split(';')[0] }, key: bearer(answer.body.key) };
}

const statusOf = async (gateway, headers, path = '/api/routes', method = 'GET') =>
  (await gateway.call(path, { method, headers })).status;

test('signing out ends one session on every gateway and through restarts, and a new token ends all', async () => {
  const site = await system(configWith(token));
  const [one, two] = await Promise.all([site.start('gateway'), site.start('gateway')]);
  const [ann, bob] = [await signIn(one), await signIn(one)];
  const reads = (gateway, ...callers) => Promise.all(callers.map((headers) => statusOf(gateway, headers)));
  expect(await reads(two, ann.cookie, bob.cookie)).toEqual([200, 200]);

  expect(await statusOf(one, ann.cookie, '/api/session', 'DELETE')).toBe(200);
  expect(await reads(two, ann.cookie, ann.key, bob.cookie, bob.key)).toEqual([401, 401, 200, 200]);
  expect(await statusOf(one, ann.cookie, '/queues/api/queues')).toBe(401);
  expect(await statusOf(one, { ...ann.cookie, ...ann.key }, '/api/session', 'POST')).toBe(401);
  await signIn(one, { ...ann.cookie, ...bearer(token) });
  expect(await reads(one, ann.cookie, ann.key)).toEqual([401, 401]);

  const pause = (headers) => statusOf(two, headers, '/api/routes/orders/pause', 'POST');
  const cookieValue = bob.cookie.cookie.split('=')[1];
  expect([await pause(bob.cookie), await pause(bearer(cookieValue)), await pause(bob.key)]).toEqual([401, 401, 200]);
  const stored = await site.server.call('ZRANGE', 'millrace:{_sessions}:live', 0, -1);
  expect(await reads(two, ...stored.map(bearer))).toEqual([401, 401]);

  await Promise.all([one.kill(), site.server.kill()]);
  await two.logged(/The store is away/);
  expect(await reads(two, ann.cookie, bob.cookie)).toEqual([503, 503]);
  expect(await statusOf(two, bob.cookie, '/api/session', 'DELETE')).toBe(503);
  await site.server.restart();
  expect(await reads(await site.start('gateway'), ann.cookie, bob.cookie)).toEqual([401, 200]);

  site.configure(configWith('another-operators-token'));
  expect(await reads(await site.start('gateway'), bob.cookie, bob.key)).toEqual([401, 401]);
  for (const { stderr } of site.processes) expect(stderr).not.toContain(cookieValue.split('.')[1]);
});

test("signing out takes every tab of a browser to the sign-in page, and leaves other people's alone", async () => {
  const site = await system(configWith(token));
  const [gateway, browser] = await Promise.all([site.start('gateway'), launchBrowser()]);
  afterwards(() => browser.close());
  const titled = (page, name) => page.getByRole('heading', { level: 1, name }).waitFor();
  const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
  const typeToken = async (page) => {
    await page.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
    await titled(page, 'orders');
  };
  const [first, colleague] = [await openPage(browser, gateway.url), await openPage(browser, gateway.url)];
  const context = first.context();
  const openTab = async (path = '/#/routes/orders') => {
    const tab = await context.newPage();
    await tab.goto(path);
    return tab;
  };
  for (const page of [first, colleague]) {
    await page.goto('/#/routes/orders');
    await typeToken(page);
  }

  // From here on, the first tab's key is not of the cookie's session.
  await context.clearCookies();
  const leaving = await openTab();
  await typeToken(leaving);
  const [reading, queues, elsewhere] = [await openTab(), await openTab('/queues/'), await openTab()];
  await titled(reading, 'orders');
  await queues.getByText('orders.deliver.out').first().waitFor();
  await press(elsewhere, 'Pause');
  await typeToken(elsewhere);
  // It hears of no sign-out there, and keeps what it has stored.
  await elsewhere.goto('/healthz');
  const kept = await Promise.all([first, elsewhere].map((tab) => tab.evaluate('Object.values(sessionStorage)')));

  await press(leaving, 'Sign out');
  for (const tab of [leaving, first, reading, queues]) await titled(tab, 'Sign in');
  await elsewhere.goto('/#/routes/orders');
  await titled(elsewhere, 'Sign in');
  expect(await context.cookies()).toEqual([]);
  expect(await Promise.all(kept.flat().map((key) => statusOf(gateway, bearer(key))))).toEqual([401, 401]);

  await press(colleague, 'Pause');
  await titled(colleague, 'orders Paused');
  await typeToken(reading);
  expect(first.faults).toEqual([]);
});
