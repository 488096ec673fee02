import { launchBrowser, openPage } from '../../testing/browser';
import { operated } from '../support/operator';
import { afterwards, range, receiver } from '../support/system';

/** An item without a `key` is a dead letter, and the batch of any other is held. */
async function refusing() {
  const erp = await receiver(() => 422);
  const operator = await operated({
    to: { out: { key: 'key', batch: { count: 1 }, onRefusal: 'hold', http: { url: erp.url } } },
  });
  let keys = 0;
  const adding = (figure, item) => async (count) => {
    const before = (await operator.gateway.status('orders'))[figure];
    const id = await operator.send(range(count).map(item));
    await operator.reaches((status) => status[figure] === before + count);
    return id;
  };
  return { ...operator, erp, kill: adding('dead', () => ({})), hold: adding('heldBatches', () => ({ key: keys++ })) };
}

test('an action on all, given the asOf of a list, leaves what came after that list', async () => {
  const { erp, gateway, send, get, post, reaches, kill, hold } = await refusing();
  const count = async (path, body) => (await post(`routes/orders/${path}`, body)).body.count;
  await kill(250);
  await send('{oops\n');
  await reaches(({ dead }) => dead === 251);
  const { asOf, total, entries } = await get('routes/orders/dead?limit=1', 'DeadPage');
  expect(total).toBe(251);
  const later = await kill(40);
  expect(await count('dead/retry', { all: true, cause: entries[0].cause, asOf })).toBe(250);
  await reaches(({ dead }) => dead === 291);
  // Those that died again are new letters.
  expect(await count('dead/discard', { all: true, asOf })).toBe(1);
  expect((await get('routes/orders/dead?limit=1', 'DeadPage')).entries[0].id).toBe(`${later}.1`);
  expect(await count('dead/discard', { all: true })).toBe(290);

  await hold(2);
  const held = await get('routes/orders/batches?state=held&limit=1', 'BatchPage');
  expect(held.total).toBe(2);
  await hold(5);
  expect(await count('held/retry', { asOf: held.asOf })).toBe(2);
  await reaches(({ heldBatches }) => heldBatches === 7 && erp.arrivals.length === 9);
  expect(await count('held/skip', { asOf: held.asOf })).toBe(0);
  expect((await post('routes/orders/held/skip', { asOf: 'yesterday' })).status).toBe(400);
  expect((await gateway.call('/api/routes/orders/held/skip', { method: 'POST' })).body.count).toBe(7);
  await reaches(({ dead }) => dead === 7);
});

test('the console acts on the 2 that were shown and confirmed, while 40 more arrive', async () => {
  const browser = await launchBrowser();
  afterwards(() => browser.close());
  const { gateway, reaches, kill, hold } = await refusing();
  const page = await openPage(browser, gateway.url);
  const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
  const confirmAfter = async (name, question, arrive) => {
    await press(name);
    await page.getByRole('dialog', { name: question }).waitFor();
    await arrive(40);
    await press(name, page.getByRole('dialog'));
  };
  /** The click is on its way to the gateway when they arrive. */
  const retryBefore = async (arrive) => {
    await page.route('**/retry', async (route) => (await arrive(3), route.continue()), { times: 1 });
    await press('Retry all');
  };

  await kill(2);
  await page.goto('/#/routes/orders/dead');
  await confirmAfter('Discard all', 'Discard 2 dead letters?', kill);
  await page.getByText('Discarded 2 dead letters.').waitFor();
  await page.getByRole('link', { name: /^40 route: key/ }).click();
  await page.getByRole('region', { name: '40 dead letters with this cause' }).waitFor();
  await retryBefore(kill);
  await page.getByText('Retried 40 dead letters.').waitFor();

  await hold(2);
  await page.goto('/#/routes/orders/held');
  await confirmAfter('Skip all', 'Skip 2 held batches?', hold);
  await page.getByText('Skipped 2 batches.').waitFor();
  await reaches(({ dead, heldBatches }) => dead === 45 && heldBatches === 40);
  await page.getByRole('region', { name: '40 held batches' }).waitFor();
  await retryBefore(hold);
  await page.getByText('Retried 40 batches.').waitFor();
  expect(page.faults).toEqual([]);
});
