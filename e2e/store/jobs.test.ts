// What a stock BullMQ `Queue` sees and does, as in a dashboard that is not Millrace's.

import { Queue } from 'bullmq';
import { outReaches, routeTo, runOrders, send } from '../support/orders';
import { afterwards, ndjson, range, receiver, system, traceOf, until } from '../support/system';

const UNFINISHED = ['waiting', 'active', 'delayed', 'failed', 'waiting-children'] as const;
const NONE = Object.fromEntries(UNFINISHED.map((state) => [state, 0]));
const AN_HOUR = { delay: '1h', maxDelay: '1h' };

/** As docs/monitoring.md says to. */
function queueOf({ server }, name) {
  const connection = { host: '127.0.0.1', port: server.port };
  const queue = new Queue(`orders.${name}`, { connection, prefix: 'millrace:{orders}:q', skipMetasUpdate: true });
  afterwards(() => queue.close());
  return queue;
}

/** Waits until the queue has exactly these unfinished jobs, and gives them. */
async function shows(queue, counts) {
  await until(`the jobs of ${queue.name}`, async () => {
    expect(await queue.getJobCounts(...UNFINISHED)).toEqual({ ...NONE, ...counts });
    return true;
  });
  return queue.getJobs([...UNFINISHED]);
}

const itemsOf = (jobs) => jobs.reduce((sum, { data }) => sum + data.items, 0);
const onKeys = (keys, count, first = 0) =>
  range(count, first).map((n) => ({ n, key: keys[n % keys.length], card: 'payload-4111' }));

function laterAnswer() {
  let resolve;
  const promise = new Promise((given) => (resolve = given));
  return { promise, resolve };
}

/** Every item once, and those of each key in their order. */
function expectDelivered(erp, items) {
  const byKey = (all) => all.toSorted((a, b) => a.key.localeCompare(b.key));
  expect(byKey(erp.taken())).toEqual(byKey(items));
}

test('a backlog of 5,000 batches shows as jobs that name their work, at every stage and with two replicas', async () => {
  const gate = laterAnswer();
  const erp = await receiver(() => gate.promise);
  const http = { url: `${erp.url}/s3cret-path?key=s3cret-query`, headers: { 'x-key': 's3cret-header' } };
  const from = [{ http: { token: 's3cret-token' } }, { folder: { path: 'in' } }];
  const site = await system({
    routes: { orders: routeTo({ key: 'key', batch: { count: 10, window: '1h' }, http }, { from }) },
  });
  const [split, assign, deliver] = ['split', 'assign', 'deliver.out'].map((name) => queueOf(site, name));
  const twice = (role) => Promise.all([site.start(role), site.start(role)]);
  const expectTraced = async (ids) => {
    for (const { status, stdout } of await Promise.all(ids.map((id) => site.run('trace', id, '--url', gateway.url))))
      expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringContaining('orders-') });
  };

  const keys = ['a', 'b', 'c', 'd', 'e'];
  const items = onKeys(keys, 50_000);
  const text = ndjson(items);
  const [gateway] = await twice('gateway,poller');
  const { body: message } = await gateway.post('orders', text, { authorization: 'Bearer s3cret-token' });
  site.write('in/empty.ndjson', '\n');
  const intakes = await shows(split, { waiting: 2 });
  const named = Object.fromEntries(intakes.map(({ name, data }) => [name, data]));
  expect(named).toEqual({
    'messages from http-1': { source: 'http-1', items: 1, bytes: text.length, ids: [message.id] },
    'empty.ndjson': expect.objectContaining({ items: 1, files: ['empty.ndjson'], ids: [expect.any(String)] }),
  });
  await expectTraced(intakes.flatMap(({ data }) => data.ids));

  await twice('splitter');
  await shows(split, {});
  const bulks = await until('a job for each bulk', async () => {
    const jobs = await assign.getJobs([...UNFINISHED]);
    return itemsOf(jobs) === 50_000 && jobs;
  });
  expect(bulks.map(({ name }) => name)).toContain('bulk from http-1');
  await expectTraced(bulks.find(({ data }) => data.items > 0).data.ids);

  await twice('repository');
  await shows(assign, {});
  await outReaches(gateway, { batches: 5000, pending: 50_000 });
  const batches = await until('a job for each batch', async () => {
    const jobs = await deliver.getJobs([...UNFINISHED]);
    return itemsOf(jobs) === 50_000 && jobs;
  });
  expect(batches.length).toBeGreaterThanOrEqual(50);
  const ids = batches.flatMap(({ data }) => data.ids);
  expect([ids.length, new Set(ids).size]).toEqual([5000, 5000]);
  await expectTraced([ids[0], ids[2550]]);
  const behind = batches.length - keys.length;
  await shows(deliver, { waiting: 5, 'waiting-children': behind });
  expect((await deliver.getWaiting()).map(({ name }) => name).sort()).toEqual(keys.map((key) => `key ${key}`));

  await twice('delivery');
  await until('a call for each key', () => erp.arrivals.length === 5);
  expect(itemsOf(await shows(deliver, { active: 5, 'waiting-children': behind }))).toBe(50_000);

  gate.resolve(201);
  await outReaches(gateway, { delivered: 50_000 }, 200_000);
  await shows(deliver, {});
  expectDelivered(erp, items);
  const completed = await deliver.getCompleted();
  expect(completed.map(({ id }) => id).sort()).toEqual(batches.map(({ id }) => id).sort());
  for (const { returnvalue } of completed) {
    expect(returnvalue.to).toBe('out');
    expect(returnvalue.answers ?? [returnvalue.answer]).toEqual([expect.stringContaining('201')]);
  }
  const seen = [intakes, bulks, batches, completed, await split.getCompleted(), await assign.getCompleted()];
  expect(JSON.stringify(seen).match(/s3cret[\w-]*|payload-4111/g)).toBeNull();
});

test('a completed job names the file that its batch became', async () => {
  const { installation, millrace } = await runOrders({ batch: { count: 2, window: '1h' }, folder: { path: 'out' } });
  await send(millrace, onKeys(['a'], 2));
  const queue = queueOf(installation, 'deliver.out');
  const { returnvalue } = await until('a completed job', async () => (await queue.getCompleted())[0]);
  expect(returnvalue).toEqual({
    to: 'out',
    state: 'delivered',
    answer: expect.stringContaining(installation.list('out')[0]),
  });
});

test('a group whose call hangs shows only what is left of it', async () => {
  const gate = laterAnswer();
  const erp = await receiver(({ items: [{ n }] }) => (n === 30 ? gate.promise : 200));
  const destination = { key: 'key', batch: { count: 1 }, concurrency: 1, http: { url: erp.url } };
  const { installation, millrace } = await runOrders(destination);
  const queue = queueOf(installation, 'deliver.out');
  await send(millrace, onKeys(['a'], 40));
  await outReaches(millrace, { delivered: 30, pending: 10 });
  const [{ id, data }] = await until('its job to show that', async () => {
    const active = await queue.getActive();
    return itemsOf(active) === 10 && active;
  });
  expect((await traceOf(millrace, data.ids[0])).state).toBe('pending');
  expect(await traceOf(millrace, id)).toMatchObject({ id: erp.arrivals[0].headers['idempotency-key'], count: 1 });
  gate.resolve(200);
  await outReaches(millrace, { delivered: 40 });
});

test("an outage shows as delayed jobs with the receiver's answer, and ends without them", async () => {
  const erp = await receiver(() => ({ status: 503, body: 'closed for stocktaking' }));
  const destination = { key: 'key', batch: { count: 1 }, concurrency: 2, retry: AN_HOUR, http: { url: erp.url } };
  const { installation, millrace } = await runOrders(destination);
  const queue = queueOf(installation, 'deliver.out');
  const items = onKeys(range(12).map(String), 36);
  await send(millrace, items);
  await outReaches(millrace, { outage: true });
  await until('every job to be delayed or behind', async () => {
    const [delayed, behind] = [await queue.getDelayed(), await queue.getWaitingChildren()];
    expect(delayed.length).toBeGreaterThanOrEqual(5);
    for (const { data } of delayed) expect(data.answer).toMatch(/503.*stocktaking/);
    return itemsOf([...delayed, ...behind]) === 36;
  });
  expect(await queue.getFailedCount()).toBe(0);
  const attempts = (await queue.getDelayed()).reduce((sum, { attemptsMade }) => sum + attemptsMade, 0);
  expect(attempts).toBeLessThanOrEqual(erp.arrivals.length);

  erp.answer = () => 200;
  await millrace.call('/api/routes/orders/retry', { method: 'POST' });
  await outReaches(millrace, { delivered: 36 });
  await shows(queue, {});
  expectDelivered(erp, items);
});

/** A held and a delayed job, with one behind each. `fillSlots` adds active and waiting ones. */
async function everyState() {
  const gate = laterAnswer();
  const answers = { held: { status: 422, body: 'no such customer' }, late: 503 };
  const erp = await receiver(({ items: [{ key }] }) => answers[key] ?? gate.promise);
  const destination = { key: 'key', batch: { count: 1 }, concurrency: 2, onRefusal: 'hold', retry: AN_HOUR };
  const { installation, millrace } = await runOrders({ ...destination, http: { url: erp.url } });
  const queue = queueOf(installation, 'deliver.out');
  const items = [];
  const sendTo = async (keys, counts) => {
    for (const key of keys) {
      items.push({ n: items.length, key });
      await send(millrace, items.slice(-1));
      await outReaches(millrace, { batches: items.length });
    }
    return shows(queue, counts);
  };
  const stuck = { failed: 1, delayed: 1, 'waiting-children': 2 };
  await sendTo(['held', 'late', 'held', 'late'], stuck);
  const answerAll = () => {
    erp.answer = () => 200;
    gate.resolve(200);
  };
  return {
    ...{ installation, millrace, erp, queue, items, stuck, answerAll },
    async fillSlots() {
      const counts = { ...stuck, active: 2, waiting: 3, 'waiting-children': 3 };
      await sendTo(['a', 'b', 'c', 'd', 'e', 'a'], counts);
      return counts;
    },
    async sendAll() {
      answerAll();
      for (const action of ['held/retry', 'retry'])
        await millrace.call(`/api/routes/orders/${action}`, { method: 'POST' });
      await outReaches(millrace, { delivered: items.length });
      await shows(queue, {});
    },
  };
}

test('a held batch is a failed job with its cause, which a stock queue retries, as it promotes a delayed one', async () => {
  const { millrace, erp, queue, items, stuck, answerAll } = await everyState();
  const [[held], [late]] = [await queue.getFailed(), await queue.getDelayed()];
  expect(held).toMatchObject({ name: 'key held', failedReason: expect.stringMatching(/422.*no such customer/) });
  expect(held.data).toMatchObject({ key: 'held', items: 1, ids: [held.id] });

  // Each tries once more, and is back where it was if that fails.
  await held.retry();
  await late.promote();
  await until('two more attempts', () => erp.arrivals.length === 4);
  await shows(queue, stuck);

  answerAll();
  await queue.retryJobs();
  await queue.promoteJobs();
  await outReaches(millrace, { delivered: 4, held: 0 });
  expectDelivered(erp, items);
  const { events } = await traceOf(millrace, held.id);
  expect(events.filter(({ event }) => event === 'retried')).toHaveLength(2);
});

test('jobs that are removed, singly, by state or with their queue, come back as they were', async () => {
  const { erp, queue, items, stuck, fillSlots, sendAll } = await everyState();
  const idsOf = (jobs) => jobs.map(({ id }) => id).sort();
  const before = await shows(queue, stuck);
  for (const job of before) await job.remove();
  expect(idsOf(await shows(queue, stuck))).toEqual(idsOf(before));
  await Promise.all([queue.clean(0, 0, 'failed'), queue.clean(0, 0, 'delayed')]);
  await shows(queue, stuck);
  await queue.obliterate();
  await shows(queue, stuck);
  expect((await queue.getFailed())[0].failedReason).toMatch(/422.*no such customer/);
  // Neither the hold nor the backoff was cut short.
  expect(erp.arrivals).toHaveLength(2);

  const counts = await fillSlots();
  await queue.drain(true);
  await queue.clean(0, 0, 'active');
  await shows(queue, counts);
  await sendAll();
  expectDelivered(erp, items);
  expect(erp.mostAtOnce).toBe(2);
});

test('a queue that is obliterated by force comes back, and only the calls under way are repeated', async () => {
  const { erp, queue, items, fillSlots, sendAll } = await everyState();
  const counts = await fillSlots();
  await until('two calls under way', () => erp.arrivals.length === 4);
  const idOf = ({ headers }) => headers['idempotency-key'];
  const underWay = erp.arrivals.slice(2);
  await queue.obliterate({ force: true });
  await until('two calls in place of those that were cut', () => erp.arrivals.length === 6);
  await shows(queue, counts);
  expect(await queue.getGlobalConcurrency()).toBe(2);

  await sendAll();
  const later = erp.arrivals.slice(4);
  expect(later.map(idOf)).toEqual(expect.arrayContaining(underWay.map(idOf)));
  expectDelivered({ taken: () => later.flatMap((arrival) => arrival.items) }, items);
});

test('the cap holds across replicas after an idle queue is obliterated', async () => {
  const gate = laterAnswer();
  const erp = await receiver(() => gate.promise);
  const { installation, millrace } = await runOrders({ key: 'key', concurrency: 1, http: { url: erp.url } });
  await installation.start('delivery');
  const queue = queueOf(installation, 'deliver.out');
  await until('the cap', () => queue.getGlobalConcurrency());
  await queue.obliterate();
  await until('the cap to be back', async () => (await queue.getGlobalConcurrency()) === 1);
  const items = onKeys(['a', 'b', 'c', 'd'], 4);
  for (const item of items) {
    await send(millrace, [item]);
    await outReaches(millrace, { pending: item.n + 1 });
  }
  await shows(queue, { active: 1, waiting: 3 });
  gate.resolve(200);
  await outReaches(millrace, { delivered: 4 });
  expect(erp.mostAtOnce).toBe(1);
});

test('the jobs of messages and bulks come back too', async () => {
  const erp = await receiver();
  const site = await system({ routes: { orders: routeTo({ key: 'key', http: { url: erp.url } }) } });
  const gateway = await site.start('gateway');
  const items = onKeys(['a', 'b'], 6);
  await send(gateway, items);
  for (const [name, role] of [
    ['split', 'splitter'],
    ['assign', 'repository,delivery'],
  ]) {
    const queue = queueOf(site, name);
    const [before] = await shows(queue, { waiting: 1 });
    await queue.obliterate();
    expect(await shows(queue, { waiting: 1 })).toMatchObject([{ id: before.id, data: before.data }]);
    await site.start(role);
  }
  await outReaches(gateway, { delivered: 6 });
  expectDelivered(erp, items);
});
