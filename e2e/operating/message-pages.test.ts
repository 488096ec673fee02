import { readFileSync } from 'node:fs';
import { launchBrowser, openPage } from '../../testing/browser';
import { afterwards, range, system } from '../support/system';

test('an operator finds a file by filter and by search, sees its dead items first, and downloads it', async () => {
  const orders = {
    from: [{ folder: { name: 'inbox', path: 'in', every: '50ms', settle: '0s' } }, { http: { name: 'web' } }],
    read: { format: 'csv', types: { qty: { type: 'integer' } } },
    index: { order: 'order' },
    to: { erp: { batch: { message: true }, folder: { path: 'out', name: 'erp-{seq}.ndjson' } } },
  };
  const site = await system({ routes: { orders } });
  const millrace = await site.start();
  const browser = await launchBrowser();
  afterwards(() => browser.close());
  const name = '<b>März.csv';
  const csv = `order,qty\n${range(40, 1)
    .map((n) => `SO${n},${n === 33 ? 'many' : n}\n`)
    .join('')}SO41,1,2\n`;
  site.write(`in/${name}`, csv);
  await millrace.reaches('orders', ({ destinations, inFlight }) => destinations.erp.delivered === 39 && inFlight === 0);
  const posted = (await millrace.post('orders', 'order,qty\nSO50,1\n')).body.id;

  const page = await openPage(browser, millrace.url);
  const panel = (title) => page.getByRole('region', { name: title });
  const sees = (text) => page.getByText(text).first().waitFor();
  const row = (text, within) => panel(within).getByRole('row').filter({ hasText: text });
  const search = async (q) => {
    await page.getByRole('searchbox').first().fill(q);
    await page.keyboard.press('Enter');
  };
  await page.goto('/');
  await sees('Needs attention');
  await search('orders');
  await page.getByRole('navigation', { name: 'Route' }).getByRole('link', { name: 'Messages' }).click();
  await row(posted, 'Messages').getByText('delivered').waitFor();
  await page.getByLabel('State').selectOption('dead');
  await row(posted, 'Messages').waitFor({ state: 'detached' });
  await page.getByLabel('File name').fill('<b>*');
  await page.keyboard.press('Enter');
  await page.waitForURL(/state=dead&name=/);
  await page.reload();
  await row(name, 'Messages').waitFor();
  expect((await row(name, 'Messages').getByRole('cell').allInnerTexts()).slice(4, 8)).toEqual(['41', '39', '2', '0']);
  expect([await page.getByLabel('State').inputValue(), await page.getByLabel('File name').inputValue()]).toEqual([
    'dead',
    '<b>*',
  ]);

  await page.getByRole('link', { name }).click();
  await row('SO33', 'Items').waitFor();
  const [, ...rows] = await panel('Items').getByRole('row').allInnerTexts();
  expect(rows.slice(0, 3)).toEqual(
    [/\.33\s+dead\s+SO33.*"many"/s, /\.41\s+dead/, /\.1\s+delivered\s+SO1/].map((one) => expect.stringMatching(one)),
  );
  expect(rows[0]).not.toContain(name);
  const [error, items] = await Promise.all(
    [row('.41', 'Items').getByRole('cell').last(), panel('Items')].map((one) => one.boundingBox()),
  );
  expect(error.x + error.width).toBeLessThanOrEqual(items.x + items.width);
  await panel('Items').getByRole('button', { name: 'Next' }).click();
  await row('SO40', 'Items').waitFor();
  const [download] = await Promise.all([page.waitForEvent('download'), panel('Original').getByRole('link').click()]);
  expect([download.suggestedFilename(), readFileSync(await download.path(), 'utf8')]).toEqual([
    expect.stringMatching(/März\.csv$/),
    csv,
  ]);

  await search(posted);
  await sees('kept only as its items');
  await search(name);
  await row('SO33', 'Items').waitFor();
  await search('erp-*');
  await page.getByRole('link', { name: 'erp-0000000001.ndjson' }).waitFor();
  await search('SO33');
  await page.getByRole('heading', { level: 1, name: /\.33 dead/ }).waitFor();
  await search('SO41');
  await sees('could not be indexed');
  await page.getByRole('link', { name: /^1 in orders/ }).click();
  await page.getByRole('link', { name: /\.41$/ }).waitFor();

  await millrace.call('/api/routes/orders/dead/retry', {
    method: 'POST',
    body: '{"all":true}',
    headers: { prefer: 'wait=30' },
  });
  await page.goto('/#/routes/orders/messages?state=dead');
  await row(name, 'Messages').getByRole('link', { name: '2', exact: true }).click();
  await page.getByRole('list', { name: 'Bulks' }).getByRole('link').nth(1).waitFor();
  await row('line 42 has 3 cells', 'Items').waitFor();
  expect(page.faults).toEqual([]);
});
