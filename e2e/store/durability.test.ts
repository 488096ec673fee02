import { accept } from '../../libs/store/src/accepting/scripts';
import { assign, look } from '../../libs/store/src/assigning/scripts';
import { claimBatch, journal, settleBatch } from '../../libs/store/src/delivering/scripts';
import { tick } from '../../libs/store/src/jobs/scripts';
import { claimIntake, putBulk } from '../../libs/store/src/splitting/scripts';
import { startTcpProxy } from '../../testing/tcp-proxy';
import { outReaches, routeTo, runOrders, send, sortedNumbers } from '../support/orders';
import { afterwards, range, receiver, system, until } from '../support/system';

const toFiles = { batch: { count: 50, window: '50ms' }, folder: { path: 'out' } };

test('nothing is lost or doubled when the reply to any script is lost', async () => {
  const target = await receiver();
  const orders = routeTo(toFiles);
  orders.to.each = { http: { url: target.url } };
  const installation = await system({ routes: { orders } });
  const proxy = await startTcpProxy(installation.server.port);
  afterwards(() => proxy.stop());
  installation.configure({ store: { url: `redis://127.0.0.1:${proxy.port}` }, routes: { orders } });
  const millrace = await installation.start();

  const accepted = [];
  let n = 0;
  for (const script of [accept, claimIntake, putBulk, look, assign, claimBatch, settleBatch, journal, tick]) {
    for (let losses = script === tick ? 1 : 3; losses > 0; losses--) {
      let lost = false;
      void proxy.loseReplyTo(script.sha).then(() => (lost = true));
      await until(`a call of ${script.name}`, async () => {
        const item = { n: n++ };
        // With a key, a sender may repeat whatever got a 503.
        const post = () => millrace.post('orders', item, n % 2 ? { 'idempotency-key': `k${n}` } : {});
        let { status } = await post();
        if (status === 503 && n % 2) await until('a 202', async () => (status = (await post()).status) === 202);
        if (status === 202) accepted.push(item);
        return lost;
      });
    }
  }
  const { length } = accepted;
  await millrace.reaches('orders', ({ destinations: { out, each } }) => out.delivered + each.delivered >= 2 * length);
  expect(installation.batches('out').flat()).toEqual(accepted);
  expect(target.taken()).toEqual(accepted);
  expect(await millrace.status('orders')).toMatchObject({ messages: length, backlog: { items: 0, bytes: 0 } });
});

test('whatever got a 202 is delivered once, through kill -9 of the gateway and of the store', async () => {
  const installation = await system({ routes: { orders: routeTo(toFiles) } });
  let [gateway] = await Promise.all([
    installation.start('gateway'),
    installation.start('splitter,repository,delivery'),
  ]);
  const accepted = [];
  let [next, sending] = [0, true];
  afterwards(() => (sending = false));
  const senders = range(16).map(async () => {
    while (sending) {
      await until('a gateway that accepts', async () => {
        const n = next++;
        return !sending || ((await gateway.post('orders', { n })).status === 202 && accepted.push(n));
      });
    }
  });
  const moreAccepted = (before = accepted.length) => until('more 202s', () => accepted.length > before + 200);

  await moreAccepted();
  await gateway.kill();
  gateway = await installation.start('gateway');
  await moreAccepted();
  await installation.server.restart();
  await moreAccepted();
  sending = false;
  await Promise.all(senders);

  await gateway.reaches('orders', ({ messages, destinations }) => destinations.out.delivered === messages);
  const delivered = sortedNumbers(installation.batches('out').flat());
  const distinct = new Set(delivered);
  expect(distinct.size).toBe(delivered.length);
  expect(accepted.filter((n) => !distinct.has(n))).toEqual([]);
});

test('unbatched items keep their order and their keys through a kill', async () => {
  const target = await receiver();
  const { installation, millrace } = await runOrders({ key: 'n % 3', http: { url: target.url } });
  target.answer = async () => void (target.arrivals.length === 300 && (await millrace.kill()));
  const items = range(900).map((n) => ({ n }));
  await send(millrace, items);
  await millrace.exited;
  await outReaches(await installation.start(), { delivered: 900, pending: 0 });

  const byKey = new Map(target.arrivals.map(({ headers, items }) => [headers['idempotency-key'], items[0].n]));
  expect(byKey.size).toBe(900);
  expect(target.arrivals.filter(({ headers, items }) => byKey.get(headers['idempotency-key']) !== items[0].n)).toEqual(
    [],
  );
  for (const key of range(3)) {
    expect([...byKey.values()].filter((n) => n % 3 === key)).toEqual(range(900).filter((n) => n % 3 === key));
  }
});

test('SIGTERM lets a delivery under way finish, so it is not repeated', async () => {
  const target = await receiver();
  const { installation, millrace } = await runOrders({ http: { url: target.url } });
  target.answer = async () => {
    target.answer = () => 200;
    void millrace.kill('SIGTERM');
    await millrace.logged(/^Stopping/);
  };
  await send(millrace, [{ n: 0 }, { n: 1 }]);
  expect(await millrace.exited).toBe(0);
  await outReaches(await installation.start(), { delivered: 2 });
  expect(target.arrivals.flatMap(({ items }) => items)).toEqual([{ n: 0 }, { n: 1 }]);
});
