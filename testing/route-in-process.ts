// One route on a real server, with no workers running, so that a test can call a service's passes itself.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Queue } from 'bullmq';
import { stringify } from 'yaml';
import { parseConfig } from '#config';
import { serverPolicy } from '#runtime';
import { connect, GroupCommitter, queueSpecs, readEvents, Store } from '#store';
import { openDeliveries } from '../apps/delivery/src/route-deliveries';
import { Assigner } from '../apps/repository/src/assigner';
import { RouteSplitter } from '../apps/splitter/src/route-splitter';
import { startValkey } from './valkey';

const log = { debug() {}, info() {}, warn() {}, error() {} };
const cleanUps = [];
let server;
let count = 0;

beforeAll(async () => (server = await startValkey()));
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});
afterAll(() => server.stop());

/** Gives the `RouteContext` of a route with these settings, and ways to move its work. It lasts for one test. */
export async function routeInProcess(settings = {}, { policy = serverPolicy, retention = {} } = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'millrace-route-'));
  const prefix = `test-${++count}`;
  const r = { from: [{ http: {} }], to: { out: { folder: { path: 'out' } } }, ...settings };
  const config = parseConfig(
    stringify({ store: { ...server.store, prefix }, retention, routes: { r } }),
    path.join(folder, 'millrace.yaml'),
  );
  const connection = connect(config.store, { log });
  await connection.opened;
  const queues = queueSpecs(connection, prefix, config.routes).map(({ name, ...options }) =>
    new Queue(name, options).on('error', () => {}),
  );
  const queueNamed = (name) => queues.find((queue) => queue.name === name);
  const all = new Store(config.routes, config.routes, { connection, prefix, queueNamed, log });
  await all.open();

  const [store] = all.routes;
  const stopper = new AbortController();
  const services = new Map();
  const subscription = { serve: (service) => services.set(service.queue, service), on() {} };
  const context = { store, subscription, stopping: stopper.signal, policy, log };
  const workers = [];
  cleanUps.push(async () => {
    stopper.abort();
    await Promise.all(workers.map((worker) => worker.stop()));
    await store.heartbeat.stop();
    await Promise.all(queues.map((queue) => queue.close()));
    await connection.close();
    fs.rmSync(folder, { recursive: true });
  });

  const jobs = (queue) => store.routeKeys.command('zrange', `jobs:${queue}`, [0, -1]);
  /** Runs each unfinished job of a queue once, and gives how they ended. */
  async function work(queue, open) {
    if (!services.has(queue)) workers.push(await open());
    const ends = [];
    for (const id of await jobs(queue)) ends.push(await services.get(queue).work({ id }, new AbortController().signal));
    return ends;
  }

  const partition = new GroupCommitter(store, { line: 'http', source: 'http-1' });
  const { fileNames, controlNumbers } = all;
  return {
    all,
    config,
    context,
    store,
    jobs,
    path: (...parts) => path.join(folder, ...parts),
    stopLater: (worker) => workers.push(worker),
    events: async () => (await readEvents(store.routeKeys)).map(({ id, atMs, ...event }) => event),
    push(text) {
      const body = Buffer.from(typeof text === 'string' ? text : JSON.stringify(text));
      return partition.append({ messages: [{ body, headers: {} }], bytes: body.length });
    },
    split: () => work('split', () => RouteSplitter.open(context)),
    assign: () => work('assign', () => new Assigner(context)),
    deliver: () =>
      work('deliver.out', () => openDeliveries(context, { fileNames, controlNumbers, routes: config.routes })),
  };
}
