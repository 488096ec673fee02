import { startReceiver } from '../../../testing/receiver';
import { routeInProcess } from '../../../testing/route-in-process';
import { OncePolicy } from '../../cli/src/once/policy';

let [receiver, status] = [undefined, 200];
beforeEach(async () => (receiver = await startReceiver(() => status)));
afterEach(() => receiver.stop());

async function withBatch(settings = {}, options = {}) {
  const out = { batch: { count: 2 }, retry: { delay: '1s' }, http: { url: receiver.url }, ...settings };
  const route = await routeInProcess({ to: { out } }, options);
  await route.push([{ n: 1 }, { n: 2 }]);
  await route.split();
  await route.assign();
  return route;
}

test('a job sends its batch, and says what the receiver answered', async () => {
  status = 201;
  const route = await withBatch();
  expect(await route.deliver()).toMatchObject([
    { state: 'done', result: { state: 'delivered', answer: expect.stringContaining('201') } },
  ]);
  expect(receiver.arrivals.map(({ body }) => String(body))).toEqual(['{"n":1}\n{"n":2}\n']);
});

test('a failure delays the job by its backoff', async () => {
  status = 503;
  const [end] = await (await withBatch()).deliver();
  expect(end).toMatchObject({ state: 'delayed', cause: expect.stringContaining('503') });
  expect(end.waitMs).toBeLessThanOrEqual(1000);
});

test('a refusal holds the batch where the destination says so, and that is an event', async () => {
  status = 422;
  const route = await withBatch({ onRefusal: 'hold' });
  expect(await route.deliver()).toMatchObject([{ state: 'held', cause: expect.stringContaining('422') }]);
  expect(await route.events()).toEqual([{ kind: 'held', destination: 'out' }]);
});

test('a single run puts a batch off after three failures', async () => {
  status = 503;
  const policy = new OncePolicy();
  const route = await withBatch({}, { policy });
  const ends = [...(await route.deliver()), ...(await route.deliver()), ...(await route.deliver())];
  expect(ends.map(({ waitMs }) => waitMs > 60_000)).toEqual([false, false, true]);
  expect([...policy.postponed]).toEqual(['r']);
});
