import { outReaches, runOrders, send } from '../support/orders';

test('a daily schedule makes one batch a day across both daylight-saving changes', async () => {
  const destination = { batch: { schedule: '30 2 * * *', timezone: 'Europe/Berlin' }, folder: { path: 'out' } };
  const { installation, millrace } = await runOrders(destination, {}, { clocked: true });

  // 02:30 does not come on 30 March, and comes twice on 26 October. Each row is the times of one batch's items.
  const days = [
    ['03-28T12:00', '03-29T01:25'],
    ['03-29T01:35', '03-30T00:55'],
    ['03-30T01:35', '03-31T00:25'],
    ['03-31T00:35'],
    ['10-24T12:00', '10-25T00:25'],
    ['10-25T00:35', '10-26T00:25'],
    ['10-26T00:35', '10-26T01:25', '10-26T01:35', '10-27T01:25'],
  ];
  for (const [before, time] of days.flat().entries()) {
    installation.clock.set(`2031-${time}Z`);
    await send(millrace, [{ time }]);
    await millrace.reaches('orders', ({ destinations: { out } }) => out.delivered + out.pending > before);
  }
  installation.clock.set('2031-10-27T01:35Z');
  await outReaches(millrace, { pending: 0 });
  expect(installation.batches('out').map((batch) => batch.map(({ time }) => time))).toEqual(days);
});
