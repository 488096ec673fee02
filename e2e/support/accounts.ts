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

  const figures = figuresOf(
    messages,
    items,
    Object.keys(status.destinations),
    await traceAll(acknowledgementIds(messages)),
  );
  for (const [name, count] of Object.entries(replayed)) figures.destinations[name].delivered += count;
  expect(status).toMatchObject(figures);
  return ids;
}

export function acknowledgementIds(messages) {
  return messages.flatMap(({ events }) =>
    events.flatMap(({ event, detail }) => (event === 'acknowledgement' ? detail : [])),
  );
}

/** What these traces add to a route's counters. */
export function figuresOf(messages, items, destinations, acknowledgements = []) {
  const ways = [...items, ...acknowledgements].flatMap(({ deliveries }) => deliveries);
  const figures = (name) => {
    const count = (state) => ways.filter((way) => way.destination === name && way.state === state).length;
    return { delivered: count('delivered'), pending: count('pending'), held: count('held') };
  };
  return {
    messages: messages.length,
    items: new Set(items.map(({ id }) => id)).size,
    dead: [...messages, ...items, ...acknowledgements].filter(({ dead }) => dead).length,
    dropped: items.filter(({ state, duplicate }) => state === 'dropped' && !duplicate).length,
    duplicates: items.filter(({ duplicate }) => duplicate).length,
    destinations: Object.fromEntries(destinations.map((name) => [name, figures(name)])),
  };
}
