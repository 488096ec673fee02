import { routeInProcess } from '../../../../testing/route-in-process';
import { GroupCommitter } from './group-committer';

const offer = (more = {}) => ({ messages: [{ body: Buffer.from('{}'), headers: {} }], bytes: 2, ...more });
const step = (from, to) => offer({ cursor: { from, to } });
const outcomes = async (partition, offers) =>
  (await Promise.all(offers.map((one) => partition.append(one)))).map(({ outcome }) => outcome);

async function partitions(settings, ...lines) {
  const route = await routeInProcess(settings);
  return [route, ...lines.map((line) => new GroupCommitter(route.store, { line, source: 's' }))];
}

test('a cursor moves with its messages, and each partition has its own cursor and intake', async () => {
  const [route, a, b] = await partitions({}, 'a', 'b');
  expect(await outcomes(a, [step(undefined, '1'), step('1', 'é"\ud800')])).toEqual(['stored', 'stored']);
  expect([await a.readCursor(), await b.readCursor()]).toEqual(['é"\ud800', undefined]);
  await b.append(offer());
  expect(await route.jobs('split')).toHaveLength(2);
});

test('of two replicas that have read from the same cursor, one stores', async () => {
  const [route, one, other] = await partitions({}, 'a', 'a');
  const both = await Promise.all([one, other].map((replica) => outcomes(replica, [step(undefined, '1')])));
  expect(both.flat().sort()).toEqual(['cursor moved', 'stored']);
  expect((await route.store.status()).messages).toBe(1);
});

test('no offer is stored past one that found no room', async () => {
  const [route, partition] = await partitions({ backlog: { items: 2 } }, 'a');
  const offers = [step(undefined, '1'), step('1', '2'), step('2', '3')];
  expect(await outcomes(partition, offers)).toEqual(['stored', 'stored', 'no room']);
  await route.split();
  await route.assign();
  await route.deliver();
  expect(await outcomes(partition, [step('3', '4')])).toEqual(['cursor moved']);
  expect(await partition.readCursor()).toBe('2');
});

test('a repeated key gets the first id, and is refused with other content', async () => {
  const [, partition] = await partitions({}, 'a');
  const [first, repeat, other] = await Promise.all(
    ['x', 'x', 'y'].map((digest) => partition.append(offer({ key: 'k'.repeat(14), digest: digest.repeat(6) }))),
  );
  expect([repeat, other]).toEqual([{ ...first, isRepeat: true }, { outcome: 'key in use' }]);
});
