import { install } from '../testing/millrace';
import { startReceiver } from '../testing/receiver';

export { until } from '../testing/until';

const cleanUps = [];

afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

/** Runs after the test, in reverse order. */
export function afterwards(cleanUp) {
  cleanUps.push(cleanUp);
}

/** An installation that lasts for one test. */
export async function system(config, options?) {
  const installation = await install(config, options);
  afterwards(() => installation.close());
  return installation;
}

/** A receiver that lasts for one test. */
export async function receiver(answer?) {
  const started = await startReceiver(answer);
  afterwards(() => started.stop());
  return started;
}

export function range(count, first = 0) {
  return Array.from({ length: count }, (_, at) => first + at);
}

export function ndjson(items) {
  return items.map((item) => `${JSON.stringify(item)}\n`).join('');
}

/** A trace with the linked ids of all its pages. */
export async function traceOf(gateway, id, options?) {
  let trace;
  do {
    const { status, body } = await gateway.call(`/api/trace/${id}${trace ? `?next=${trace.next}` : ''}`, options);
    if (status !== 200) throw new Error(`The trace of ${id} was answered with ${status}: ${body.detail}`);
    for (const link of ['messages', 'items', 'bulks', 'batches'])
      body[link] = [...new Set([...(trace?.[link] ?? []), ...body[link]])];
    trace = body;
  } while (trace.next);
  return trace;
}

/**
 * Checks by id that each item of these messages has a state, and that the states add up to the route's counters. They must
 * be all that the route has accepted, and it must be at rest. `replayed` has the items sent again, by destination.
 * Gives the items' ids by state.
 */
export async function expectAccounted(gateway, route, messageIds, { replayed = {} } = {}) {
  const status = await gateway.reaches(route, ({ unsplit, unassigned }) => unsplit + unassigned === 0);
  const traceAll = async (ids) => {
    const traces = [];
    for (let at = 0; at < ids.length; at += 50)
      traces.push(...(await Promise.all(ids.slice(at, at + 50).map((id) => traceOf(gateway, id)))));
    return traces;
  };
  const messages = await traceAll(messageIds);
  expect(messages.filter(({ state }) => state === 'pending')).toEqual([]);
  const items = await traceAll(messages.flatMap((message) => message.items));
  // A retry may have split a dead item into several.
  items.push(...(await traceAll(items.flatMap((item) => item.items))));
  const ids = { delivered: [], dead: [], dropped: [], pending: [], held: [], cancelled: [] };
  for (const { id, state } of items) ids[state].push(id);

  const ways = items.flatMap(({ deliveries }) => deliveries);
  const count = (name, state) => ways.filter((way) => way.destination === name && way.state === state).length;
  const destinations = Object.keys(status.destinations).map((name) => [
    name,
    {
      delivered: count(name, 'delivered') + (replayed[name] ?? 0),
      pending: count(name, 'pending'),
      held: count(name, 'held'),
    },
  ]);
  expect(status).toMatchObject({
    messages: messages.length,
    items: new Set(items.map(({ id }) => id)).size,
    dead: [...messages, ...items].filter(({ dead }) => dead).length,
    dropped: items.filter(({ state, duplicate }) => state === 'dropped' && !duplicate).length,
    duplicates: items.filter(({ duplicate }) => duplicate).length,
    destinations: Object.fromEntries(destinations),
  });
  return ids;
}
