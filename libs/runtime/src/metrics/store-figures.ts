import type { Route } from '#config';
import { ACKNOWLEDGEMENT_STATES } from '#core';
import {
  readDepths,
  storeTroubles,
  type Trouble,
  type Depths,
  type DestinationStatus,
  type RouteStatus,
  type Store,
} from '#store';
import { family, type Family, type Sample } from './family';

/** Well within Prometheus's default scrape timeout of 10 s. */
const STORE_WAIT_MS = 4000;
const SHARED = 'From the store, so the same on every replica: aggregate with max.';

type Figure<Source> = [name: string, help: string, read: (source: Source) => number | boolean];
type RouteReading = RouteStatus & { route: Route; depths: Depths };

const OF_A_ROUTE: Figure<RouteReading>[] = [
  ['messages_total', 'Messages accepted.', (it) => it.messages],
  ['items_total', 'Items split out of messages, dead and dropped ones included.', (it) => it.items],
  ['dropped_items_total', 'Items left out by drop.', (it) => it.dropped],
  ['duplicate_items_total', 'Items left out by dedupe.', (it) => it.duplicates],
  ['dead_lettered_total', 'Dead letters ever made.', (it) => it.deadEver],
  ['dead_letters', 'Dead letters that wait for an operator.', (it) => it.dead],
  ['parked_files', 'Files that are still in the mailboxes.', (it) => it.parked],
  ['in_flight_files', 'Files taken from mailboxes and not yet stored.', (it) => it.inFlight],
  ['backlog_items', 'Items that wait for a worker or a receiver.', (it) => it.backlog.items],
  ['backlog_bytes', 'The size of the backlog.', (it) => it.backlog.bytes],
  ['backlog_limit_items', 'The backlog at which intake stops.', (it) => it.route.backlog.items],
  ['backlog_limit_bytes', 'The size of backlog at which intake stops.', (it) => it.route.backlog.bytes],
  ['oldest_age_seconds', 'The age of the oldest work that is not delivered.', (it) => it.oldestAgeMs / 1000],
  ['backlog_age_seconds', 'For how long the oldest part of the backlog has waited.', (it) => it.backlogAgeMs / 1000],
  ['open_batches', 'Batches that are still filling.', (it) => it.openBatches],
  ['stored_bytes', "Payloads in the store's memory that are still needed.", (it) => it.storedBytes],
  ['paused', '1 while delivery is paused.', (it) => it.paused],
  ['problems', 'Steps that keep failing and are retried, such as listing a mailbox.', (it) => it.problems.length],
];

const OF_A_DESTINATION: Figure<DestinationStatus>[] = [
  ['delivered_items_total', 'Items delivered.', (it) => it.delivered],
  ['batches_total', 'Batches sealed.', (it) => it.batches],
  ['delivery_failures_total', 'Failed attempts at a delivery.', (it) => it.failures],
  ['pending_items', 'Items not yet delivered, those in open batches included.', (it) => it.pending],
  ['held_items', 'Items in held batches.', (it) => it.held],
  ['active_deliveries', 'Deliveries under way.', (it) => it.sending],
  ['destination_outage', '1 while the receiver is down.', (it) => it.outage],
];

const OF_A_QUEUE: Figure<Depths['queues'][string]>[] = [
  [
    'queue_waiting_jobs',
    'Jobs that wait for a worker, for room under a cap, or for a pause to end.',
    (it) => it.waiting,
  ],
  ['queue_startable_jobs', 'Waiting jobs that further workers could start now.', (it) => it.startable],
  ['queue_active_jobs', 'Jobs that a worker has.', (it) => it.active],
  ['queue_behind_jobs', 'Jobs that wait for earlier work of their key or source.', (it) => it.behind],
  ['queue_delayed_jobs', 'Jobs in backoff.', (it) => it.delayed],
  ['queue_failed_jobs', 'Jobs of held batches.', (it) => it.failed],
  ['queue_workers', 'Live processes that serve the queue, counted while the route has work.', (it) => it.workers],
];

function families<Source>(figures: Figure<Source>[], sources: [Sample['labels'], Source][]): Family[] {
  return figures.map(([name, help, read]) => {
    const values = sources.map(([labels, source]) => ({ labels, value: Number(read(source)) }));
    return family(name, `${help} ${SHARED}`, values);
  });
}

/** One sample for each kind and severity of trouble that there is, by route and destination. */
function troubleFamily(lists: { name?: string; troubles: Trouble[] }[]): Family {
  const samples = new Map<string, Sample>();
  for (const { name, troubles } of lists) {
    for (const { destination, kind, severity } of troubles) {
      const labels = { ...(name && { route: name }), ...(destination && { destination }), kind, severity };
      const key = JSON.stringify(labels);
      samples.set(key, { labels, value: (samples.get(key)?.value ?? 0) + 1 });
    }
  }
  return family('troubles', `The troubles that the console lists. ${SHARED}`, [...samples.values()]);
}

/** Only for the destinations that await acknowledgements. */
function acknowledgementFamilies(destinations: [Sample['labels'], DestinationStatus][]): Family[] {
  const byState = destinations.flatMap(([labels, { acknowledgements: counts }]) =>
    counts ? ACKNOWLEDGEMENT_STATES.map((state) => ({ state, labels: { ...labels, state }, counts })) : [],
  );
  return [
    family(
      'open_acknowledgements',
      `Interchanges that are not accepted, sent again or dismissed. ${SHARED}`,
      byState.flatMap(({ state, labels, counts }) => (state === 'accepted' ? [] : { labels, value: counts[state] })),
    ),
    family(
      'acknowledgements_total',
      `Interchanges that have entered the state. ${SHARED}`,
      byState.map(({ state, labels, counts }) => ({ labels, value: counts.ever[state] })),
    ),
  ];
}

function readRoutes(store: Store, signal: AbortSignal): Promise<RouteReading[]> {
  return Promise.all(
    store.routes.map(async (part) => {
      const [status, depths] = await Promise.all([part.status(signal), readDepths(part, signal)]);
      return { ...status, route: part.route, depths };
    }),
  );
}

/** While the store is away its figures are left out, so that a gap shows instead of a false zero. */
export async function storeFigures(store: Store, channels: string[]): Promise<Family[]> {
  const signal = AbortSignal.timeout(STORE_WAIT_MS);
  const read = () =>
    Promise.all([
      readRoutes(store, signal),
      store.removedRoutes(signal),
      store.channelTroubles(channels, signal),
      store.configurationTroubles(store.routes, signal),
    ]).catch(() => undefined);
  const [routes, removed = [], ofChannels = [], ofConfiguration = []] = (store.ready ? await read() : undefined) ?? [];
  const single = (name: string, help: string, value: number) => family(name, help, [{ labels: {}, value }]);
  const up = single('store_up', '1 if this process reaches the store. Aggregate with min.', routes ? 1 : 0);
  if (!routes) return [up];

  const within = <Source>(label: string, partsOf: (route: RouteReading) => Record<string, Source>) =>
    routes.flatMap((route) =>
      Object.entries(partsOf(route)).map(([name, part]): [Sample['labels'], Source] => [
        { route: route.name, [label]: name },
        part,
      ]),
    );
  const destinations = within('destination', (route) => route.destinations);
  const usedBytes = Math.max(0, ...routes.map(({ depths }) => depths.usedBytes));
  const troubles = [...storeTroubles(usedBytes, store.connection.memoryLimitBytes), ...ofChannels, ...ofConfiguration];
  return [
    up,
    single('store_memory_bytes', `Memory in use on the fullest server. ${SHARED}`, usedBytes),
    single('store_memory_limit_bytes', `Where intake stops. ${SHARED}`, store.connection.memoryLimitBytes),
    troubleFamily([{ troubles }, ...routes, ...removed]),
    ...families(
      OF_A_ROUTE,
      routes.map((route) => [{ route: route.name }, route]),
    ),
    ...families(OF_A_DESTINATION, destinations),
    ...acknowledgementFamilies(destinations),
    ...families(
      OF_A_QUEUE,
      within('queue', (route) => route.depths.queues),
    ),
  ];
}
