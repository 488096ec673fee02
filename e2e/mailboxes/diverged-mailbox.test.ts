import fs from 'node:fs';
import { serverPolicy } from '#runtime';
import { loadConfig } from '#config';
import { connect, Mailboxes, RouteStore } from '#store';
import { MailboxTasks } from '../../apps/poller/src/mailbox-tasks';
import { startValkey } from '../../testing/valkey';
import { afterwards, system, until } from '../support/system';

const log = { info() {}, warn() {}, error() {} };

/** A claimed file, and two stores: `replaced` has its items, and `promoted` only knows of the claim. */
async function diverged() {
  const route = { from: [{ folder: { path: 'in', settle: '0ms' } }], to: { out: { folder: { path: 'out' } } } };
  const mill = await system({ routes: { orders: route } }, { unaudited: 'its item is never assigned' });
  mill.write('in/a.json', '{"n":1}');
  const poller = await mill.start('poller');
  await until('the claim', async () => (await mill.server.call('KEYS', '*:jobs:split')).length > 0);
  await poller.kill('SIGTERM');

  const promoted = await startValkey();
  afterwards(() => promoted.stop());
  const keys = await mill.server.call('KEYS', '*');
  await mill.server.call('MIGRATE', '127.0.0.1', promoted.port, '', 0, 5000, 'COPY', 'KEYS', ...keys);
  const splitter = await mill.start('gateway,splitter');
  await splitter.reaches('orders', ({ unassigned }) => unassigned === 1);
  await splitter.kill('SIGTERM');
  return { mill, replaced: mill.server, promoted };
}

/** A poller's tasks in a failover that comes just after its first call: only durable calls are then sent again. */
async function choresOn(mill, first, lasting) {
  const { store, routes } = await loadConfig(mill.path('millrace.yaml'));
  const [before, after] = [first, lasting].map((server) => connect({ ...store, ...server.store }, { log }));
  afterwards(() => Promise.all([before.close(), after.close()]));
  const reach = (options) => (options?.durable ? after : before);
  const connection = {
    run: (script, key, args, options) =>
      (script.name === 'lead' ? before : reach(options)).run(script, key, args, options),
    command: (name, key, args, options) => reach(options).command(name, key, args, options),
  };
  const route = new RouteStore(routes[0], { connection, prefix: store.prefix, log });
  const mailboxes = new Mailboxes(route);
  const [inbox] = await mailboxes.present();
  const subscription = route.heartbeat.subscribe();
  const context = { store: route, subscription, stopping: new AbortController().signal, policy: serverPolicy };
  const tasks = new MailboxTasks(mailboxes, context);
  return {
    async work() {
      await until('the lead', () => tasks.leads());
      await tasks.stop();
    },
    restore: () => tasks.restoreOrphans(inbox),
  };
}

const whereIn = (mill) =>
  fs.readdirSync(mill.path('in'), { recursive: true }).filter((path) => String(path).endsWith('a.json'));
const CLAIMED = [expect.stringMatching(/^\.millrace\//)];

test('a file is not archived on the word of a primary that has been replaced', async () => {
  const { mill, replaced, promoted } = await diverged();
  await (await choresOn(mill, replaced, promoted)).work();
  expect(whereIn(mill)).toEqual(CLAIMED);
  await (await choresOn(mill, replaced, replaced)).work();
  expect(whereIn(mill)).toEqual(['.archive/a.json']);
});

test('a file is not put back because a primary that has been replaced does not know its claim', async () => {
  const { mill, replaced, promoted } = await diverged();
  await replaced.call('FLUSHALL');
  await (await choresOn(mill, replaced, promoted)).restore();
  expect(whereIn(mill)).toEqual(CLAIMED);
  await (await choresOn(mill, replaced, replaced)).restore();
  expect(whereIn(mill)).toEqual(['a.json']);
});
