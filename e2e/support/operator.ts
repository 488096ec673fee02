import * as schemas from '../../apps/gateway/src/api/schemas';
import { ndjson, system, traceOf } from './system';

/** A running system with one route, `orders`, which takes NDJSON by HTTP unless it says otherwise. */
export async function operated(route, more = {}, options = {}) {
  const configOf = (settings) => ({
    routes: { orders: { from: [{ http: {} }], read: { format: 'ndjson' }, ...settings } },
    ...more,
  });
  const site = await system(configOf(route), options);
  const operator = {
    site,
    gateway: await site.start(),
    /** Gives the message's id. */
    send: async (items) =>
      (await operator.gateway.post('orders', Array.isArray(items) ? ndjson(items) : items)).body.id,
    /** Gives the answer, once it has met the schema of that name. */
    async get(path, schema) {
      const { status, body } = await operator.gateway.call(`/api/${path}`);
      expect({ status, body }).toEqual({ status: 200, body: schemas[schema].parse(body) });
      return body;
    },
    post: (path, body?) => operator.gateway.call(`/api/${path}`, { method: 'POST', body: JSON.stringify(body) }),
    trace: async (id) => schemas.Trace.strict().parse(await traceOf(operator.gateway, id)),
    reaches: (condition) => operator.gateway.reaches('orders', condition),
    delivered: (count, name = 'out') => operator.reaches(({ destinations }) => destinations[name].delivered === count),
    async reconfigure(settings) {
      await operator.gateway.kill();
      site.configure(configOf(settings));
      operator.gateway = await site.start();
    },
  };
  return operator;
}

export function eventsOf({ events }) {
  return events.map(({ event }) => event);
}
