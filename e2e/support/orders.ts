import { ndjson, range, system, until } from './system';

/** A route that takes NDJSON over HTTP, to one destination named `out`. */
export function routeTo(destination, settings = {}) {
  return { from: [{ http: {} }], read: { format: 'ndjson' }, to: { out: destination }, ...settings };
}

/** Runs that route as `orders`, in one process. */
export async function runOrders(destination, settings?, options?) {
  const installation = await system({ routes: { orders: routeTo(destination, settings) } }, options);
  return { installation, millrace: await installation.start() };
}

export function numbered(count, first = 0) {
  return range(count, first).map((n) => ({ n }));
}

/** Sends the items as one message, and gives its id. */
export async function send(millrace, items, route = 'orders') {
  const { status, body } = await millrace.post(route, ndjson(items));
  expect(status).toBe(202);
  return body.id;
}

/** Waits until `out` has these figures, and gives the route's status. */
export function outReaches(millrace, figures, timeoutMs?) {
  const met = ({ destinations }) => Object.entries(figures).every(([name, value]) => destinations.out[name] === value);
  met.toString = () => JSON.stringify(figures);
  return millrace.reaches('orders', met, timeoutMs);
}

/** Expects a 429 whose Retry-After keeps the sender away until `atMs`. */
export function expectRetryAfter({ status, headers }, atMs) {
  expect(status).toBe(429);
  expect(Date.now() + 1000 * Number(headers.get('retry-after'))).toBeGreaterThanOrEqual(atMs);
}

export function sortedNumbers(items) {
  return items.map(({ n }) => n).sort((a, b) => a - b);
}

/** The keys of `orders` in the store, without their prefix. */
export async function storeKeys(installation) {
  const prefix = 'millrace:{orders}:';
  return (await installation.server.call('KEYS', `${prefix}*`)).map((key) => key.slice(prefix.length));
}

/** A process counts as working on a destination for three seconds after it has ended. */
export function workersGone(installation, destination) {
  const isGone = async () => !(await storeKeys(installation)).includes(`workers:deliver.${destination}`);
  return until(`the workers of ${destination} to count as gone`, isGone);
}
