import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parse } from 'yaml';
import { afterwards, range, system, until } from '../support/system';

/** Runs an example and its stand-in receiver, on free ports. */
async function example(name, script, urlVariable) {
  const folder = join(__dirname, '../..', 'examples', name);
  const child = spawn(process.execPath, [join(folder, script)], { env: { PORT: '0' } });
  afterwards(() => child.kill());
  const printed = [];
  createInterface(child.stdout).on('line', (line) => printed.push({ line, atMs: performance.now() }));
  const installation = await system(parse(readFileSync(join(folder, 'millrace.yaml'), 'utf8')));
  const [, port] = await until('the stand-in', () => /port (\d+)/.exec(printed[0].line));
  const millrace = await installation.start(undefined, { env: { [urlVariable]: `http://127.0.0.1:${port}` } });
  const startMs = performance.now();
  /** The stand-in prints a line for each call. Its own verdict will not do: when it is slow, calls seem closer to it. */
  const callsAheadOf = (count, periodMs) =>
    printed.slice(1).filter(({ atMs }, call) => atMs - startMs < Math.floor(call / count) * periodMs);
  return { millrace, callsAheadOf };
}

test('examples/webhooks-to-rest saves each webhook once, within the rate', async () => {
  const { millrace, callsAheadOf } = await example('webhooks-to-rest', 'crm.js', 'CRM_URL');
  const hook = (n, email = `buyer-${n}@example.com`) => ({ id: `event-${n}`, customer: { email }, total: 19.9 });
  await Promise.all(
    [...range(300).map((n) => hook(n)), hook(7), hook(300, 'none')].map((body) => millrace.post('webhooks', body)),
  );
  await millrace.reaches(
    'webhooks',
    ({ dead, duplicates, destinations }) => dead === 1 && duplicates === 1 && destinations.crm.delivered === 300,
  );
  expect(callsAheadOf(2, 1000)).toEqual([]);
});

test('examples/price-lookup gives each caller its own price, within the rate', async () => {
  const { millrace, callsAheadOf } = await example('price-lookup', 'erp.js', 'ERP_URL');
  const unknown = await millrace.post('prices', { article: 'unheard-of' });
  const known = await Promise.all(range(100).map((n) => millrace.post('prices', { article: `A-${n}` })));
  expect(unknown).toMatchObject({ status: 422, body: { detail: expect.stringContaining('unknown material') } });
  expect(known.map(({ body }) => body)).toEqual(
    range(100).map((n) => ({ article: `A-${n}`, price: `${n}.50`, currency: 'EUR' })),
  );
  expect(callsAheadOf(1, 2000)).toEqual([]);
});
