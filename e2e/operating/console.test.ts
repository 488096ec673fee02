import { readFileSync } from 'node:fs';
import { launchBrowser, openPage } from '../../testing/browser';
import { afterwards, ndjson, range, receiver, system, until } from '../support/system';

let browser;
beforeAll(async () => (browser = await launchBrowser()));
afterAll(() => browser?.close());

const route = (destination) => ({
  from: [{ http: {} }],
  read: { format: 'ndjson' },
  index: { order: 'order' },
  to: { erp: { key: 'region', batch: { count: 3, window: '1h' }, ...destination } },
});
const orders = (count, first) => range(count, first).map((order) => ({ order, region: 'north' }));

/** Starts a system and opens its console. A page that calls another host, or breaks its policy, fails the test. */
async function consoleOf(config, { role = undefined, ...options } = {}) {
  const installation = await system(config);
  const millrace = await installation.start(role);
  const page = await openPage(browser, millrace.url, options);
  afterwards(() => page.context().close());
  await page.goto('/');
  const panel = (name) => page.getByRole('region', { name });
  const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
  return {
    ...{ installation, millrace, page, panel, press },
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    follow: (name, within = page) => within.getByRole('link', { name }).first().click(),
    titled: (name) => page.getByRole('heading', { level: 1, name }).waitFor(),
    confirm: (name) => press(name, page.getByRole('dialog')),
  };
}

test('an order is found by keyboard, followed to its EBCDIC batch and back, and sent again', async () => {
  const fields = [
    { value: 'region', width: 6 },
    { value: 'order', type: 'zoned', digits: 6 },
  ];
  const write = { format: 'fixed', encoding: 'ibm037', newline: 'none', fields };
  const { installation, millrace, page, panel, press, sees, follow, titled, confirm } = await consoleOf({
    routes: { orders: route({ write, folder: { path: 'out' } }) },
  });
  await sees('Nothing is stuck');
  const { id } = (await millrace.post('orders', ndjson(orders(4, 4710)))).body;
  await sees('3', page.getByRole('listitem').filter({ hasText: /^Delivered/ }));

  await page.keyboard.type('/4711\n');
  await titled(`${id}.2 delivered`);
  await follow(/^orders-b/, panel('Deliveries'));
  await titled(/^orders-b.* delivered/);
  await sees('it reached its count', panel('Timeline'));
  expect(await page.locator('pre').textContent()).toBe('north 004710\nnorth 004711\nnorth 004712');
  const [download] = await Promise.all([page.waitForEvent('download'), follow('Download')]);
  const delivered = readFileSync(installation.path('out', installation.list('out')[0]));
  expect(readFileSync(await download.path())).toEqual(delivered);

  await follow(`${id}.2`, panel('Linked to'));
  await titled(`${id}.2`);
  await page.reload();
  await press('Replay batch');
  await confirm('Replay batch');
  await sees('Made from');
  await until('the replay', () => installation.list('out').length === 2);

  await follow(/^orders$/);
  await sees('1 of 3', panel('Open batches'));
  await press('Pause');
  await sees('An operator has paused delivery');
  await press('Flush');
  await confirm('Flush');
  await follow('Waiting');
  await sees('north', panel('Waiting batches'));
  expect(installation.list('out')).toHaveLength(2);
  await press('Resume');
  await until('the flushed batch', () => installation.list('out').length === 3);

  await page.keyboard.type('/9999\n');
  await sees('Nothing was found');
  expect(page.faults).toEqual([]);
});

test('a dead letter is shown as text, corrected, and arrives; the others are paged and discarded', async () => {
  const erp = await receiver();
  const { millrace, page, panel, press, sees, follow, titled, confirm } = await consoleOf({
    routes: { orders: route({ batch: { count: 1 }, http: { url: erp.url } }) },
  });
  const note = '<img src=x onerror=alert(1)><b>bold</b>';
  await millrace.post('orders', `{"order":12345678901234567890,"note":"${note}\u202e"}\n${'{oops\n'.repeat(30)}`);
  await follow(/31 dead letters.*not valid JSON/, panel('Needs attention'));
  await follow(/region finds nothing/, panel('Causes'));
  await follow('Open', panel('1 dead letter with this cause'));
  expect(await page.locator('pre').textContent()).toContain(`${note}\\u202e`);
  expect(await page.locator('main img, main b').count()).toBe(0);

  await press('Correct');
  const box = page.getByLabel('Corrected content');
  const original = await box.inputValue();
  await box.fill('{ broken');
  await press('Save and retry');
  await sees('cannot be used');
  await box.fill(original.replace('{', '{ "region": "north",'));
  await press('Save and retry');
  await titled(/delivered/);
  await sees('corrected', panel('Timeline'));
  expect(erp.arrivals.map(({ body }) => String(body))).toEqual([
    `{"region":"north","order":12345678901234567890,"note":"${note}\u202e"}\n`,
  ]);

  await page.goto('/#/routes/orders/dead');
  const rows = panel('30 dead letters').locator('tbody tr');
  await until('a full page', async () => (await rows.count()) === 25);
  await press('Next');
  await until('the last page', async () => (await rows.count()) === 5);
  await press('Discard all');
  await page.keyboard.press('Escape');
  await press('Discard', rows.first());
  await confirm('Discard');
  await panel('29 dead letters').waitFor();
  await press('Discard all');
  await confirm('Discard all');
  await sees('Discarded 29 dead letters');
  expect((await millrace.status('orders')).dead).toBe(0);
  expect(page.faults).toEqual([]);
});

test('held batches show their cause, and are skipped or retried', async () => {
  const erp = await receiver(() => ({ status: 422, body: '<i>The period is closed</i>' }));
  const { millrace, page, panel, press, sees, follow, confirm } = await consoleOf({
    routes: { orders: route({ onRefusal: 'hold', http: { url: erp.url } }) },
  });
  await millrace.post('orders', ndjson(orders(6, 1)));
  await follow(/1 batch held.*<i>The period is closed<\/i>/, panel('Needs attention'));
  const skipped = await panel('Held batches').getByRole('link').textContent();
  await press('Skip');
  await confirm('Skip');
  await until('the next batch', async () => (await panel('Held batches').getByRole('link').textContent()) !== skipped);

  erp.answer = () => 200;
  await press('Retry');
  await sees('No held batches');
  await follow('Dead letters');
  await press('Retry all');
  await until('every order', () => erp.taken().length === 6);
  expect(erp.taken().map(({ order }) => order)).toEqual([4, 5, 6, 1, 2, 3]);
  expect(page.faults).toEqual([]);
});

test('all held batches are retried or skipped at once, and a dead letter is corrected by upload', async () => {
  const erp = await receiver(() => 422);
  const { millrace, page, press, sees, titled, confirm } = await consoleOf({
    routes: { orders: route({ batch: { count: 1 }, onRefusal: 'hold', http: { url: erp.url } }) },
  });
  const holdTwo = async (first) => {
    erp.answer = () => 422;
    const items = ['north', 'south'].map((region, at) => ({ order: first + at, region }));
    const { body } = await millrace.post('orders', ndjson(items));
    await millrace.reaches('orders', ({ heldBatches }) => heldBatches === 2);
    erp.answer = () => 200;
    return body.id;
  };
  await holdTwo(1);
  await page.goto('/#/routes/orders/held');
  await press('Retry all');
  await sees('Retried 2 batches');
  await until('both batches', () => erp.taken().length === 2);

  const id = await holdTwo(3);
  await press('Skip all');
  await confirm('Skip all');
  await sees('Skipped 2 batches');
  await millrace.reaches('orders', ({ dead, heldBatches }) => dead === 2 && heldBatches === 0);

  await page.goto(`/#/trace/${id}.1`);
  await press('Correct');
  const upload = async (text) => {
    const file = { name: 'order.json', mimeType: 'application/json', buffer: Buffer.from(text) };
    await page.getByLabel('Or upload').setInputFiles(file);
    await press('Save and retry');
  };
  await upload('{"order":');
  await sees('cannot be used');
  await upload('\ufeff{\r\n  "order": 3,\r\n  "region": "Zürich"\r\n}\r\n');
  await titled(/delivered/);
  expect(erp.taken().slice(2)).toEqual([{ order: 3, region: 'Zürich' }]);
  expect(page.faults).toEqual([]);
});

test('the token opens the console and the queues, until signing out', async () => {
  const token = 'the-operators-token';
  const config = { server: { token }, routes: { orders: route({ folder: { path: 'out' } }) } };
  const { millrace, page, press, sees, follow, titled } = await consoleOf(config, { role: 'gateway' });
  const signIn = async (text) => {
    await page.getByLabel('Token').fill(text);
    await page.keyboard.press('Enter');
  };
  expect((await millrace.call('/')).headers.get('content-security-policy')).toContain("default-src 'none'");
  expect((await millrace.call('/queues/api/queues')).status).toBe(401);
  await page.goto('/#/routes/orders');
  await signIn('a-wrong-token');
  await sees('That is not the token');
  await signIn(token);
  await titled('orders');

  // As in a new tab, which has the cookie alone.
  await page.evaluate('sessionStorage.clear()');
  await press('Pause');
  await signIn(token);
  await press('Pause');
  await titled('orders Paused');

  await follow('Queues');
  await sees('orders.deliver.erp');

  await page.goto('/');
  await press('Sign out');
  await titled('Sign in');
  expect((await page.request.get('/queues/api/queues')).status()).toBe(401);
  await page.goto('/queues');
  await titled('Sign in');
  expect(page.faults).toEqual([]);
});

test('200 routes are paged and filtered on a phone, and an absent store or gateway is named', async () => {
  const routes = Object.fromEntries(
    range(200).map((at) => [`partner-${at}`, route({ folder: { path: `out/${at}` } })]),
  );
  const options = { role: 'gateway', viewport: { width: 375, height: 700 }, colorScheme: 'dark' };
  const { installation, millrace, page, press, sees, follow } = await consoleOf({ routes }, options);
  const overflows = () => page.evaluate('document.documentElement.scrollWidth > innerWidth');
  await press('Next');
  await sees('partner-39');
  expect(await page.getByRole('list', { name: 'The flow of' }).count()).toBe(20);
  expect(await overflows()).toBe(false);
  const filter = page.getByLabel('Filter routes');
  await filter.pressSequentially('-1');
  await sees('Page 1 of 6');
  await press('Next');
  await sees('Page 2 of 6');
  const scrolled = () => page.evaluate('scrollY');
  const link = page.getByRole('link', { name: 'partner-120', exact: true });
  // In one step, since a trouble that appears above the list moves it.
  const place = await link.evaluate(
    (one) => (one.scrollIntoView({ block: 'center' }), one.click(), globalThis.scrollY),
  );
  expect(place).toBeGreaterThan(0);
  await sees('No open batches');
  await page.goBack();
  await until('the same place', async () => (await scrolled()) === place);
  await page.reload();
  await link.click();
  await follow('Overview');
  await sees('Page 2 of 6');
  expect(await filter.inputValue()).toBe('-1');
  await filter.fill('-173');
  await follow('partner-173');
  await sees('No open batches');
  expect(await overflows()).toBe(false);

  await installation.server.kill();
  await sees('The store is away');
  await installation.server.restart();
  await sees('Live');
  await millrace.kill();
  await sees('The gateway is away');
  expect(page.faults).toEqual([]);
});
