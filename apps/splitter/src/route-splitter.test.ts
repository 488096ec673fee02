import { routeInProcess } from '../../../testing/route-in-process';

test('a job turns its messages into one bulk, and counts their items', async () => {
  const route = await routeInProcess({ drop: 'n = 2' });
  await Promise.all([route.push([{ n: 1 }, { n: 2 }]), route.push({ n: 3 })]);
  expect(await route.split()).toEqual([{ state: 'done', result: { bulks: 1 } }]);
  expect(await route.jobs('split')).toEqual([]);
  await route.assign();
  expect(await route.store.status()).toMatchObject({ messages: 2, items: 3, dropped: 1, dead: 0 });
});

test('a broken envelope is one dead letter, and the message after it goes on', async () => {
  const route = await routeInProcess();
  await Promise.all([route.push('[{"n":1},{"n":'), route.push({ n: 2 })]);
  await route.split();
  await route.assign();
  expect(await route.store.status()).toMatchObject({ dead: 1, destinations: { out: { pending: 1 } } });
});

test('a large message becomes several bulks', async () => {
  const route = await routeInProcess({ read: { format: 'ndjson' } });
  await route.push(`{"text":"${'x'.repeat(1000)}"}\n`.repeat(2500));
  expect(await route.split()).toEqual([{ state: 'done', result: { bulks: 3 } }]);
});
