import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { program } from '../testing/programs';
import { ndjson, range, receiver, system, until } from './system';

const monitoring = (name) => join(__dirname, '..', 'monitoring', name);
const dashboard = JSON.parse(readFileSync(monitoring('dashboard.json'), 'utf8'));
const panelQueries = dashboard.panels.flatMap(({ targets = [] }) => targets.map(({ expr }) => expr));
const rules = parse(readFileSync(monitoring('alerts.yaml'), 'utf8')).groups.flatMap((group) => group.rules);

function expectPromtoolToAccept(args, input?) {
  const { status, stdout, stderr } = spawnSync(program('promtool'), args, { input, encoding: 'utf8' });
  expect(status === 0 ? 'accepted' : stdout + stderr).toBe('accepted');
}

async function scrape(millrace) {
  const { status, body: text } = await millrace.call('/metrics');
  expect(status).toBe(200);
  const samples = [...text.matchAll(/^([a-z].*) (\S+)$/gm)].map(([, series, value]) => [series, Number(value)]);
  return { text, values: Object.fromEntries(samples) };
}

const ordersTo = (url) => ({
  routes: {
    orders: {
      from: [{ http: {} }],
      read: { format: 'ndjson' },
      backlog: { items: 5000 },
      to: { erp: { key: 'customer', batch: { count: 2, window: '1h' }, http: { url } } },
    },
  },
});

test('the alerts fire when they should, and only then', () => {
  expectPromtoolToAccept(['check', 'rules', monitoring('alerts.yaml')]);
  expectPromtoolToAccept(['test', 'rules', monitoring('alerts.test.yaml')]);
  const cases = readFileSync(monitoring('alerts.test.yaml'), 'utf8');
  expect(rules.map(({ alert }) => alert).filter((alert) => !cases.includes(alert))).toEqual([]);
});

test('the metrics count what happened, and hold all that the dashboard, rules and manual name', async () => {
  const installation = await system({ server: { token: 'only-for-the-api' }, ...ordersTo((await receiver()).url) });
  const millrace = await installation.start();
  await millrace.post('orders', ndjson([...range(5).map(() => ({ customer: 'acme' })), {}]));
  await millrace.post('nowhere', '{}');
  const [route, destination] = ['{route="orders"}', '{route="orders",destination="erp"}'];
  const { text, values } = await until('four deliveries', async () => {
    const scraped = await scrape(millrace);
    return scraped.values[`millrace_delivered_items_total${destination}`] === 4 && scraped;
  });

  expect(values).toMatchObject({
    millrace_store_up: 1,
    [`millrace_messages_total${route}`]: 1,
    [`millrace_items_total${route}`]: 6,
    [`millrace_dead_letters${route}`]: 1,
    [`millrace_open_batches${route}`]: 1,
    [`millrace_backlog_limit_items${route}`]: 5000,
    [`millrace_pending_items${destination}`]: 1,
    [`millrace_delivery_duration_seconds_count${destination}`]: 2,
    'millrace_delivery_duration_seconds_bucket{route="orders",destination="erp",le="30"}': 2,
    'millrace_intake_responses_total{status="202"}': 1,
    'millrace_intake_responses_total{status="404"}': 1,
    'millrace_intake_responses_total{status="429"}': 0,
  });
  expect(values.millrace_store_memory_bytes).toBeGreaterThan(100_000);
  expect(text).not.toContain('acme');
  expectPromtoolToAccept(['check', 'metrics'], text);

  const manual = readFileSync(join(__dirname, '..', 'docs', 'monitoring.md'), 'utf8');
  const queries = [...panelQueries, ...dashboard.templating.list.map(({ query }) => query)];
  const named = [...queries, ...rules.map(({ expr }) => expr), manual].join(' ').match(/\b(millrace|process)_\w+/g);
  expect(named.filter((name) => !new RegExp(`^(# TYPE )?${name}[{ ]`, 'm').test(text))).toEqual([]);
  const served = [...text.matchAll(/^# TYPE (millrace_\w+)/gm)].map(([, name]) => name);
  expect(served.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);

  const asRules = panelQueries.map((expr) => ({ record: 'panel', expr: expr.replaceAll('$__rate_interval', '5m') }));
  installation.write('panels.yaml', stringify({ groups: [{ name: 'panels', rules: asRules }] }));
  expectPromtoolToAccept(['check', 'rules', '--lint=none', installation.path('panels.yaml')]);
});

test("every role serves the store's figures, and still answers once the store is away", async () => {
  const installation = await system(ordersTo((await receiver()).url));
  const [gateway, delivery] = await Promise.all([installation.start('gateway'), installation.start('delivery')]);
  await gateway.post('orders', { customer: 'acme' });
  const waiting = 'millrace_queue_waiting_jobs{route="orders",queue="split"}';
  for (const millrace of [gateway, delivery]) {
    // A heartbeat that comes between the message and its job adds a spare one.
    await until('the jobs that no splitter takes', async () => {
      const jobs = await installation.server.call('LLEN', 'millrace:{orders}:q:orders.split:wait');
      return jobs > 0 && (await scrape(millrace)).values[waiting] === jobs;
    });
  }
  expect((await scrape(delivery)).text).not.toContain('millrace_intake_responses_total{');

  await installation.server.stop();
  const { text, values } = await scrape(gateway);
  expect(values).toMatchObject({ millrace_store_up: 0, 'millrace_intake_responses_total{status="202"}': 1 });
  expect(values.process_resident_memory_bytes).toBeGreaterThan(0);
  expect(text).not.toContain('millrace_backlog_items');
});
