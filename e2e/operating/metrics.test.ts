import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { program } from '../../testing/programs';
import { expectDemand } from '../deployment/autoscaling';
import { kustomize } from '../deployment/rendered';
import { outReaches, routeTo, send } from '../support/orders';
import { ndjson, range, receiver, system, until } from '../support/system';

const monitoring = (name) => join(__dirname, '../..', 'monitoring', name);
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

  const manual = readFileSync(join(__dirname, '../..', 'docs', 'monitoring.md'), 'utf8');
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
    await until('a job that no splitter takes', async () => (await scrape(millrace)).values[waiting] === 1);
  }
  expect((await scrape(delivery)).text).not.toContain('millrace_intake_responses_total{');

  await installation.server.stop();
  const { text, values } = await scrape(gateway);
  expect(values).toMatchObject({ millrace_store_up: 0, 'millrace_intake_responses_total{status="202"}': 1 });
  expect(values.process_resident_memory_bytes).toBeGreaterThan(0);
  expect(text).not.toContain('millrace_backlog_items');
});

describe('the autoscaler', () => {
  let objects;
  beforeAll(() => void (objects = kustomize('overlays/keda')));

  /** A route without a delivery worker. Its receiver never answers, unless `answer` does. */
  async function backlog(settings, answer: unknown = () => new Promise(() => undefined)) {
    const erp = await receiver(answer);
    const retry = { delay: '1h', maxDelay: '1h' };
    const destination = { key: 'key', batch: { count: 1 }, retry, http: { url: erp.url }, ...settings };
    const site = await system({ routes: { orders: routeTo(destination) } });
    const processes = [await site.start('gateway,splitter,repository')];
    const [gateway] = processes;
    let sent = 0;
    return {
      gateway,
      addPod: async () => processes.push(await site.start('delivery')),
      /** One at a time, so that each has a job of its own. */
      async sendTo(keys) {
        for (const key of keys) {
          await send(gateway, [{ key }]);
          await outReaches(gateway, { batches: ++sent });
        }
      },
      async expectQueue(figures, demand) {
        const none = { waiting: 0, startable: 0, active: 0, behind: 0, delayed: 0, failed: 0 };
        const labels = '{route="orders",queue="deliver.out"}';
        const jobs = Object.entries({ ...none, ...figures }).map(([state, count]) => [`${state}_jobs`, count]);
        const expected = [...jobs, ['workers', processes.length - 1]];
        await until("the queue's figures", async () => {
          const { values } = await scrape(gateway);
          expect(expected.map(([name]) => [name, values[`millrace_queue_${name}${labels}`]])).toEqual(expected);
          return true;
        });
        await expectDemand(objects, processes, 'delivery', demand);
      },
    };
  }

  test('asks for one pod for one slot, however much waits, and for none while paused', async () => {
    const { gateway, addPod, sendTo, expectQueue } = await backlog({ concurrency: 1 });
    await sendTo(range(20));
    await expectQueue({ waiting: 20, startable: 1 }, { jobs: 1, pods: 1 });
    await gateway.call('/api/routes/orders/pause', { method: 'POST' });
    await expectQueue({ waiting: 20 }, { jobs: 0, pods: 0 });
    await gateway.call('/api/routes/orders/resume', { method: 'POST' });
    await addPod();
    await expectQueue({ waiting: 19, active: 1 }, { jobs: 1, pods: 1 });
  });

  test('keeps the pods that carry a full load, and counts nothing that is held, in backoff or behind', async () => {
    const answers = { held: 422, late: 503 };
    const answer = ({ items: [{ key }] }) => answers[key] ?? new Promise(() => undefined);
    const { addPod, sendTo, expectQueue } = await backlog({ concurrency: 12, onRefusal: 'hold' }, answer);
    await sendTo(['held', 'late', 'held', 'late', ...range(15)]);
    await expectQueue({ waiting: 17, startable: 12, behind: 2 }, { jobs: 12, pods: 3 });
    await addPod();
    await expectQueue({ waiting: 3, active: 12, behind: 2, delayed: 1, failed: 1 }, { jobs: 12, pods: 3 });
  });

  test('counts nothing that a rate holds back', async () => {
    const { addPod, sendTo, expectQueue } = await backlog({ rate: '2/h' }, () => 200);
    await sendTo(range(6));
    await expectQueue({ waiting: 6, startable: 2 }, { jobs: 2, pods: 1 });
    await addPod();
    await expectQueue({ waiting: 4 }, { jobs: 0, pods: 0 });
  });
});
