import { eventsOf, operated } from '../support/operator';
import { range, receiver } from '../support/system';

const orders = (count) => range(count, 1).map((n) => ({ n, amount: `${n}.25` }));
const keyOf = ({ headers }) => headers['idempotency-key'];

/** Replays a batch, and gives the answer and the requests that follow. */
async function replayed({ post, reaches }, erp, id) {
  const before = erp.arrivals.length;
  const { status, body } = await post(`batches/${id}/replay`);
  await reaches(({ destinations }) => destinations.out.pending === 0);
  return { status, ...body, arrivals: erp.arrivals.slice(before) };
}

test('a replay has only the items that the receiver accepted, under a trailer that counts those', async () => {
  let refused = [2, 3, 5, 6];
  const erp = await receiver(({ body }) => {
    const numbers = [...String(body).matchAll(/^D(\d+)/gm)].map(([, n]) => Number(n));
    return { body: numbers.map((n) => ({ ok: !refused.includes(n) })) };
  });
  const write = {
    format: 'fixed',
    fields: [
      { value: '"D"', width: 1 },
      { value: 'n', type: 'zoned', digits: 2 },
    ],
    trailer: [
      { value: '"T"', width: 1 },
      { value: '$batch.count', type: 'zoned', digits: 2 },
      { value: '$batch.records', type: 'zoned', digits: 2 },
      { value: '$batch.totals.sum', type: 'zoned', digits: 5, scale: 2 },
    ],
  };
  const http = { url: erp.url, results: { each: '$', ok: 'ok' } };
  const operator = await operated({
    to: {
      out: { write, http, batch: { message: true, totals: { sum: 'amount' } } },
      copy: { folder: { path: 'copy' } },
    },
  });
  const { site, gateway, send, post, trace, reaches, delivered } = operator;
  const message = await send(orders(7));
  await reaches(({ dead }) => dead === 4);
  const batch = keyOf(erp.arrivals[0]);
  expect((await trace(batch)).batch).toMatchObject({ state: 'delivered', count: 7, dead: 4 });

  refused = [];
  await post('routes/orders/dead/discard', { ids: [`${message}.2`] });
  await post(`routes/orders/dead/${message}.3/correct`, { content: '{"n":33,"amount":1}' });
  await post('routes/orders/dead/retry', { ids: [`${message}.5`] });
  await delivered(5);
  const accepted = 'D01\nD04\nD07\nT030301275\n';
  const again = await replayed(operator, erp, batch);
  expect(again).toMatchObject({ count: 3, leftOut: 4 });
  expect(again.arrivals.map(({ body }) => String(body))).toEqual([accepted]);
  expect((await trace(again.id)).items).toEqual([1, 4, 7].map((n) => `${message}.${n}`));
  expect(eventsOf(await trace(`${message}.2`))).not.toContain('replayed');

  // The batch that did deliver a corrected item sends it again, and so does another destination's.
  const batchOf = async (n, name) =>
    (await trace(`${message}.${n}`)).deliveries.find((way) => way.destination === name);
  const corrected = await replayed(operator, erp, (await batchOf(3, 'out')).batch);
  expect(String(corrected.arrivals[0].body)).toBe('D33\nT010100100\n');
  await delivered(7, 'copy');
  expect((await post(`batches/${(await batchOf(2, 'copy')).batch}/replay`)).body.count).toBe(1);

  // The released version kept no list of a batch's dead items.
  const key = `millrace:{orders}:batch:${batch}`;
  const { deadPlaces: _, ...released } = JSON.parse(await site.server.call('GET', key));
  await site.server.call('SET', key, JSON.stringify(released));
  refused = [4];
  const { stdout } = await site.run('replay', batch, '--url', gateway.url);
  expect(stdout).toMatch(/is sent again as \S+, with 3 items\. It leaves out 4 that became dead letters\./);
  await reaches(({ dead }) => dead === 2);
  expect(String(erp.arrivals.at(-1).body)).toBe(accepted);

  // An item that died in a replay is sent by mending its letter.
  refused = [1, 7];
  expect(String((await replayed(operator, erp, batch)).arrivals[0].body)).toBe('D01\nD07\nT020200850\n');
  expect(await replayed(operator, erp, batch)).toMatchObject({
    status: 409,
    detail: expect.stringMatching(/Nothing of \S+ is left to replay/),
    arrivals: [],
  });
});

test('the replay of a run, or of one of its items, leaves out those that were refused', async () => {
  const erp = await receiver(({ items }) => (items[0].n % 2 === 0 ? 422 : 200));
  const operator = await operated({ to: { out: { http: { url: erp.url } } } });
  const { site, send, post, trace, reaches } = operator;
  const message = await send(orders(5));
  await reaches(({ dead, destinations }) => dead === 2 && destinations.out.delivered === 3);
  const [first, second] = erp.arrivals.map(keyOf);
  const { parent: run } = await trace(first);

  await send([{ n: 6 }, { n: 8 }]);
  await reaches(({ dead }) => dead === 4);
  const { parent: refusedRun } = await trace(keyOf(erp.arrivals.at(-1)));
  expect((await replayed(operator, erp, refusedRun)).detail).toMatch(/is dead/);

  erp.answer = () => 200;
  await post('routes/orders/dead/discard', { ids: [`${message}.2`] });
  // A run that took long is kept for longer than the record of this discard.
  await site.server.call('DEL', `millrace:{orders}:mended:${message}.2`);
  const again = await replayed(operator, erp, run);
  expect(again.arrivals.flatMap(({ items }) => items.map(({ n }) => n))).toEqual([1, 3, 5]);
  expect(new Set(erp.arrivals.map(keyOf)).size).toBe(erp.arrivals.length);
  expect(await replayed(operator, erp, second)).toMatchObject({ status: 409, arrivals: [] });
  expect((await replayed(operator, erp, first)).arrivals).toMatchObject([{ items: [{ n: 1 }] }]);
});

test('of a batch that was halved, each delivered half replays what it delivered', async () => {
  const erp = await receiver(({ items }) =>
    items.some(({ n }) => n === 1) ? 422 : { body: items.map(({ n }) => ({ ok: n !== 5 })) },
  );
  const operator = await operated({
    to: { out: { batch: { count: 6 }, http: { url: erp.url, results: { each: '$', ok: 'ok' } } } },
  });
  await operator.send(orders(6));
  await operator.reaches(({ dead, destinations }) => dead === 2 && destinations.out.delivered === 4);
  const whole = keyOf(erp.arrivals[0]);
  for (const id of [whole, `${whole}a`, `${whole}aaa`]) expect((await replayed(operator, erp, id)).status).toBe(409);
  expect((await replayed(operator, erp, `${whole}b`)).arrivals).toMatchObject([{ items: [{ n: 4 }, { n: 6 }] }]);
});
