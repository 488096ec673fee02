import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { afterwards, range, system, until } from './system';

/** Runs an example and its stand-in receiver, on free ports. */
async function example(name, script, urlVariable) {
  const folder = join(__dirname, '..', 'examples', name);
  const child = spawn(process.execPath, [join(folder, script)], { env: { PORT: '0' } });
  afterwards(() => child.kill());
  let printed = '';
  child.stdout.on('data', (text) => (printed += text));
  const installation = await system(parse(readFileSync(join(folder, 'millrace.yaml'), 'utf8')));
  const [, port] = await until('the stand-in', () => /port (\d+)/.exec(printed));
  const millrace = await installation.start(undefined, { env: { [urlVariable]: `http://127.0.0.1:${port}` } });
  return { millrace, printed: () => printed };
}

test('examples/webhooks-to-rest saves each webhook once, within the rate', async () => {
  const { millrace, printed } = await example('webhooks-to-rest', 'crm.js', 'CRM_URL');
  const hook = (n, email = `buyer-${n}@example.com`) => ({ id: `event-${n}`, customer: { email }, total: 19.9 });
  await Promise.all(
    [...range(300).map((n) => hook(n)), hook(7), hook(300, 'none')].map((body) => millrace.post('webhooks', body)),
  );
  await millrace.reaches(
    'webhooks',
    ({ dead, duplicates, destinations }) => dead === 1 && duplicates === 1 && destinations.crm.delivered === 300,
  );
  expect(printed()).not.toContain('Too many calls');
});

test('examples/price-lookup gives each caller its own price, within the rate', async () => {
  const { millrace, printed } = await example('price-lookup', 'erp.js', 'ERP_URL');
  const articles = ['unheard-of', ...range(100).map((n) => `A-${n}`)];
  const [unknown, ...known] = await Promise.all(articles.map((article) => millrace.post('prices', { article })));
  expect(unknown).toMatchObject({ status: 422, body: { detail: expect.stringContaining('unknown material') } });
  expect(known.map(({ body }) => body)).toEqual(
    range(100).map((n) => ({ article: `A-${n}`, price: `${n}.50`, currency: 'EUR' })),
  );
  expect(printed()).not.toContain('Too many calls');
});
