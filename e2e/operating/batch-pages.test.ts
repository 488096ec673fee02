// The console's pages of batches and dead letters. Each test has a route of its own.

import { readFileSync } from 'node:fs';
import { launchBrowser, openPage } from '../../testing/browser';
import { install } from '../../testing/millrace';
import { startReceiver } from '../../testing/receiver';
import { ndjson, range, until } from '../support/system';

const from = [{ http: {} }];
const read = { format: 'ndjson' };
const layout = { format: 'fixed', encoding: 'ibm037', newline: 'none' };
const amount = { type: 'packed', digits: 7, scale: 2 };

let browser, erp, site, gateway, page;

beforeAll(async () => {
  erp = await startReceiver();
  const write = {
    ...layout,
    compress: 'gzip',
    fields: [
      { value: 'name', width: 8 },
      { value: 'amount', ...amount },
    ],
    trailer: [{ value: '$batch.count', type: 'binary', digits: 4 }],
  };
  const fields = [
    { name: 'name', width: 2 },
    { name: 'amount', ...amount },
  ];
  const routes = {
    files: {
      from,
      read,
      to: {
        host: { batch: { message: true }, write, folder: { path: 'host', name: 'PAY{seq}.{ext}' } },
        copy: { batch: { message: true }, folder: { path: 'copy' } },
      },
    },
    host: { from, read: { ...layout, fields }, to: { out: { folder: { path: 'out' } } } },
    letters: { from, read, to: { out: { key: 'region', batch: { count: 1 }, folder: { path: 'letters' } } } },
    asked: { from, read, to: { out: { key: 'region', batch: { count: 1 }, http: { url: erp.url } } } },
  };
  site = await install({ routes });
  [browser, gateway] = await Promise.all([launchBrowser(), site.start()]);
  page = await openPage(browser, gateway.url);
  // On a loaded machine, an outcome may take longer than the console waits.
  await page.route(/\/(retry|correct)$/, (route) => {
    const headers = route.request().headers();
    return route.continue({ headers: { ...headers, prefer: String(headers.prefer).replace('wait=5', 'wait=30') } });
  });
});

afterEach(() => expect(page.faults).toEqual([]));
afterAll(() => Promise.all([browser?.close(), site?.close(), erp?.stop()]));

const panel = (name) => page.getByRole('region', { name });
const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
const sees = (text, within = page) => within.getByText(text).first().waitFor();
const act = (path, body = {}) => gateway.call(`/api/routes/${path}`, { method: 'POST', body: JSON.stringify(body) });

async function values() {
  const tables = page.getByRole('group', { name: 'Fields' });
  await tables.waitFor();
  return tables.locator('td').allTextContents();
}

test('a delivered file is found by destination and time, shown by its fields, and downloaded as it went', async () => {
  const items = [
    { name: 'Müller', amount: 1234.5 },
    { name: 'Rossi', amount: -0.25 },
  ];
  const { id } = (await gateway.post('files', ndjson(items))).body;
  await gateway.reaches('files', ({ destinations: { host, copy } }) => host.delivered + copy.delivered === 4);
  const [name] = site.list('host');
  const rows = panel('Delivered batches').locator('tbody tr');

  await page.goto('/#/routes/files/delivered');
  await sees(site.list('copy')[0], rows);
  await page.getByLabel('Destination').selectOption('host');
  await page.getByRole('link', { name: '1h', exact: true }).click();
  await page.reload();
  await sees(name, rows);
  expect([new URL(page.url()).hash, await rows.count()]).toEqual([
    '#/routes/files/delivered?destination=host&from=1h',
    1,
  ]);
  await page.goto('/#/routes/files/delivered?destination=host&to=2020-01-01');
  await sees('matches this filter');
  await page.goBack();

  await rows.getByRole('link').click();
  expect(await values()).toEqual(['1', 'Müller', '1234.5', '2', 'Rossi', '-0.25', '3', '2']);
  expect((await page.locator('main').innerText()).match(/\b\d+ B\b.{12}/g)).toEqual(Array(2).fill('26 B before gzip'));
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Download').click()]);
  expect(download.suggestedFilename()).toBe(name);
  expect(readFileSync(await download.path())).toEqual(readFileSync(site.path('host', name)));

  await page.goto(`/#/trace/${id}.2`);
  await sees(name, panel('Deliveries'));
  expect(await values()).toEqual(['1', 'Rossi', '-0.25']);
});

test('a dead record shows the field that is no number', async () => {
  const { id } = (await gateway.post('host', Buffer.from('c1c200012f4c', 'hex'))).body;
  await gateway.reaches('host', ({ dead }) => dead === 1);
  await page.goto(`/#/trace/${id}.1`);
  await panel('Dead letter').waitFor();
  expect(await values()).toEqual(['1', 'AB', 'hex 00012F4C']);
});

test('a retry that ends in the same deaths is no success, and a correction outlasts the retries of others', async () => {
  const { id } = (await gateway.post('letters', ndjson(range(25).map((n) => ({ n }))))).body;
  await gateway.reaches('letters', ({ dead }) => dead === 25);
  await page.goto('/#/routes/letters/dead');
  await press('Retry all');
  await sees(/Retried 25 dead letters\. 25 died again \(the first: .*region/, page.locator('.notices .bad'));

  await page.goto(`/#/trace/${id}.1`);
  await press('Correct');
  const box = page.getByLabel('Corrected content');
  await box.fill('{"region":"typed"}');
  await act('letters/dead/retry', { ids: [`${id}.1`] });
  await sees('it is dead again');
  await press('Save and retry');
  await sees('It was delivered', page.locator('.notices .good'));
  expect(site.batches('letters')).toEqual([[{ region: 'typed' }]]);

  await page.goto(`/#/trace/${id}.2`);
  await page.getByRole('heading', { name: `${id}.2` }).waitFor();
  await press('Correct');
  await box.fill('{"region":"mine"}');
  await act(`letters/dead/${id}.2/correct`, { content: '{"region":"theirs"}' });
  await sees('Your correction stays here');
  expect(await box.inputValue()).toBe('{"region":"mine"}');
  expect(await page.getByRole('button', { name: 'Save and retry' }).isDisabled()).toBe(true);
});

test('a batch that waits for a Retry-After says so, and is tried now', async () => {
  erp.answer = ({ items }) => (items[0].region === 'south' ? 200 : { status: 429, headers: { 'retry-after': '3000' } });
  const { id } = (await gateway.post('asked', ndjson([{ region: 'north' }, { region: 'north' }]))).body;
  await gateway.reaches('asked', ({ destinations }) => destinations.out.failures === 1);
  await gateway.post('asked', { region: 'south' });
  await page.goto(`/#/trace/${id}.2`);
  await sees(/It is behind .*Retry-After/, panel('Deliveries'));

  await page.goto('/#/routes/asked/waiting');
  const row = page.getByRole('row').filter({ hasText: 'south' });
  await sees('The receiver has asked for a wait with Retry-After', row);
  await press('Retry now', row);
  await until('the batch', () => erp.taken().length === 1);
  await sees('Retried 1 batch. It was delivered.');
});
