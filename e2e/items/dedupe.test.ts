import { eventsOf, operated } from '../support/operator';
import { receiver, system, until } from '../support/system';

const dedupe = { key: 'n' };
const ns = (items) => items.map(({ n }) => n);
const settled = (operator, items) =>
  operator.reaches(
    (status) => status.items === items && status.backlog.items === 0 && status.unassigned + status.unsplit === 0,
  );

test('a repeat of an item that cannot be mapped for one destination goes to that one alone, and once', async () => {
  const to = {
    all: { folder: { path: 'all' } },
    picky: { map: { n: 'n', a: '$number(a)' }, folder: { path: 'picky' } },
  };
  const operator = await operated({ dedupe, to });
  const [bad, good] = [
    { n: 1, a: 'x' },
    { n: 1, a: '5' },
  ];
  await operator.send([bad, bad]);
  await operator.send([bad]);
  expect(await settled(operator, 3)).toMatchObject({ dead: 3, duplicates: 0 });
  const mended = await operator.send([good, good, bad]);
  expect(await settled(operator, 6)).toMatchObject({ dead: 3, duplicates: 2 });
  expect(operator.site.batches('all').flat()).toEqual([bad]);
  expect(operator.site.batches('picky').flat()).toEqual([{ n: 1, a: 5 }]);

  const trace = await operator.trace(`${mended}.1`);
  expect(trace).toMatchObject({ state: 'delivered', deliveries: [{ destination: 'picky', state: 'delivered' }] });
  expect(trace.events).toContainEqual(expect.objectContaining({ event: 'duplicate', destination: 'all' }));
  expect(eventsOf(trace)).not.toContain('cancelled');
});

test.each(['sent again', 'retried'])(
  'an item that one receiver refused reaches each once, if first %s',
  async (first) => {
    const [crm, erp] = [await receiver(), await receiver(() => 422)];
    const operator = await operated({
      dedupe,
      to: { crm: { http: { url: crm.url } }, erp: { http: { url: erp.url } } },
    });
    await operator.send([{ n: 1 }]);
    await settled(operator, 1);
    await operator.send([{ n: 1 }]);
    expect(await settled(operator, 2)).toMatchObject({ dead: 2 });

    erp.answer = () => 200;
    let items = 2;
    const sendAgain = () => operator.send([{ n: 1 }]).then(() => items++);
    const retry = () => operator.post('routes/orders/dead/retry', { all: true });
    for (const step of first === 'retried' ? [retry, sendAgain] : [sendAgain, retry]) {
      await step();
      await settled(operator, items);
    }
    expect([ns(crm.taken()), ns(erp.taken())]).toEqual([[1], [1]]);
    expect(await settled(operator, 3)).toMatchObject({ dead: 0 });
  },
);

test('a cancelled request that is sent again reaches the reply destination, and not the others again', async () => {
  const erp = await receiver(({ items }) => ({ body: items }));
  const to = {
    erp: {
      batch: { count: 2, window: '1h' },
      write: { format: 'json' },
      http: { url: erp.url, results: { each: '$' } },
    },
    copy: { folder: { path: 'copy' } },
  };
  const reply = { destination: 'erp', timeout: '2s' };
  const site = await system({ routes: { prices: { from: [{ http: {} }], dedupe, reply, to } } });
  const millrace = await site.start();
  expect(await millrace.post('prices', { n: 1 })).toMatchObject({ status: 504, body: { state: 'cancelled' } });

  await millrace.post('prices', [{ n: 1 }, { n: 2 }], { prefer: 'respond-async' });
  await until('the call', () => erp.taken().length === 2);
  await millrace.reaches('prices', ({ backlog }) => backlog.items === 0);
  expect(ns(erp.taken())).toEqual([1, 2]);
  expect(ns(site.batches('copy').flat())).toEqual([1, 2]);
});
