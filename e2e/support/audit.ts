// After each test: accepted items equal delivered, dead, dropped and pending ones. The counters are checked for all of
// them, and the traces for a sample, which is everything in a small run.

import { isDeepStrictEqual } from 'node:util';
import { acknowledgementIds, figuresOf } from './accounts';

const MOST_ROUTES = 3;
const MOST_BATCHES = 4;
const MOST_MESSAGES = 12;
const MOST_ITEMS = 36;
const ANSWER_MS = 3000;
const ITEM_STATES = ['pending', 'delivered', 'held', 'dead', 'dropped', 'cancelled'];

/** The test has left the gateway or its store stopped, or out of reach. */
class OutOfReach extends Error {}

/** Its calls give nothing for what is purged. */
function readerOf(gateway, token) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  return async (path) => {
    const answer = await gateway
      .call(`/api/${path}`, { headers, signal: AbortSignal.timeout(ANSWER_MS) })
      .catch(() => undefined);
    if (!answer || [401, 503].includes(answer.status)) throw new OutOfReach();
    if (answer.status === 410) return undefined;
    if (answer.status !== 200)
      throw new Error(`/api/${path} was answered with ${answer.status}: ${answer.body.detail}`);
    return answer.body;
  };
}

/** Traces the messages that were posted, or that batches and dead letters lead to, and their items. */
async function sampleOf(read, route, posted) {
  const traceAll = async (ids, limit) =>
    (await Promise.all(ids.map((id) => read(`trace/${id}?limit=${limit}`)))).filter(Boolean);
  const lists = ['open', 'pending', 'held', 'delivered'].map((state) => `batches?state=${state}&`);
  const [letters, ...batches] = await Promise.all(
    ['dead?', ...lists].map(async (list) => (await read(`routes/${route}/${list}limit=${MOST_MESSAGES}`)).entries),
  );
  const traced = await traceAll(
    batches.flatMap((list) => list.slice(0, MOST_BATCHES).map(({ id }) => id)),
    MOST_MESSAGES,
  );
  const ids = new Set([
    ...letters.map(({ message }) => message.id),
    ...posted.filter((id) => id.slice(0, id.lastIndexOf('-m')) === route),
    ...traced.flatMap((batch) => batch.messages),
  ]);
  const messages = await traceAll([...ids].slice(0, MOST_MESSAGES), MOST_ITEMS);
  const firsts = messages.flatMap((message) => message.items);
  const items = await traceAll(firsts.slice(0, MOST_ITEMS), MOST_ITEMS);
  // A retry may have split a dead item into several.
  const parts = items.flatMap((item) => item.items);
  items.push(...(await traceAll(parts.slice(0, MOST_ITEMS), 1)));
  const sent = acknowledgementIds(messages);
  const acknowledgements = await traceAll(sent.slice(0, MOST_ITEMS), 1);
  const hasGaps =
    sent.length >= MOST_ITEMS ||
    [...messages, ...items].some(({ next }) => next) ||
    items.length < firsts.length + parts.length;
  return {
    messages,
    items,
    acknowledgements,
    hasGaps,
    replays: batches.flat().some(({ reason }) => reason === 'replay'),
  };
}

function countersOf({ messages, items, dropped, duplicates, dead, deadEver, unsplit, unassigned, destinations }) {
  const ways = Object.entries(destinations).map(([name, { delivered, pending, held, cancelled }]) => [
    name,
    { delivered, pending, held, cancelled },
  ]);
  const underWay = unsplit + unassigned;
  return { messages, items, dropped, duplicates, dead, deadEver, underWay, destinations: Object.fromEntries(ways) };
}

/** `keepsAll`: no destination has been removed with its counters. `isSimple`: no item can have been sent twice. */
function faultsOfCounters({ items, dropped, duplicates, deadEver, destinations }, { keepsAll, isSimple }) {
  const ends = Object.values(destinations)
    .flatMap(Object.values)
    .reduce((sum, count) => sum + count, dropped + duplicates);
  if (keepsAll && ends + deadEver < items) return [`${items - ends - deadEver} items have no end`];
  return isSimple && ends > items ? [`${ends - items} items have two ends`] : [];
}

/** A whole sample must give the counters, and a part no more than them. A replay counts its items once more. */
function faultsOfSample(counters, { messages, items, acknowledgements, hasGaps, replays }, keepsAll) {
  const figures = figuresOf(messages, items, Object.keys(counters.destinations), acknowledgements);
  const isWhole = keepsAll && !hasGaps && figures.messages === counters.messages;
  const compare = (traced, counted, where, exactly) =>
    Object.entries(traced)
      .filter(
        ([name, count]) => typeof count === 'number' && (exactly ? count !== counted[name] : count > counted[name]),
      )
      .map(([name, count]) => `${where}${name} is ${counted[name]}, and the traces show ${count}`);
  return [
    ...compare(figures, counters, '', isWhole),
    ...Object.entries(figures.destinations).flatMap(([name, traced]) =>
      compare(traced, counters.destinations[name], `${name}.`, isWhole && !replays),
    ),
  ];
}

async function faultsOf(read, route, { processes, config, configurations }) {
  const before = countersOf(await read(`routes/${route}`));
  const posted = processes.flatMap(({ accepted }) => accepted);
  const sample = await sampleOf(read, route, posted);
  const faults = sample.items.flatMap(({ id, state }) => (ITEM_STATES.includes(state) ? [] : `${id} is ${state}`));
  // Counters can be compared only while they stand still.
  if (before.underWay > 0 || !isDeepStrictEqual(before, countersOf(await read(`routes/${route}`)))) return faults;

  const names = Object.keys(before.destinations);
  const keepsAll = configurations.every(({ routes }) =>
    Object.keys(routes?.[route]?.to ?? {}).every((name) => names.includes(name)),
  );
  const isSimple = names.length === 1 && !sample.replays;
  const isPurged = config.retention || config.store?.memory;
  return [
    ...faults,
    ...faultsOfCounters(before, { keepsAll, isSimple }),
    ...faultsOfSample(before, { ...sample, hasGaps: sample.hasGaps || !!isPurged }, keepsAll),
  ].map((fault) => `${route}: ${fault}, at ${JSON.stringify(before)}`);
}

/** Does nothing without a live gateway whose store answers. */
export async function audit(installation) {
  const servesApi = ({ child: { spawnargs } }) =>
    !spawnargs.includes('--role') || spawnargs[spawnargs.indexOf('--role') + 1].includes('gateway');
  const gateway = installation.processes.findLast((millrace) => millrace.alive && millrace.url && servesApi(millrace));
  if (!gateway) return;
  const read = readerOf(gateway, installation.config.server?.token);
  try {
    const used = (await read('routes')).filter(({ messages }) => messages > 0).slice(0, MOST_ROUTES);
    const faults = await Promise.all(used.map(({ name }) => faultsOf(read, name, installation)));
    if (faults.flat().length > 0)
      throw new Error(`The items do not add up after this test.\n${faults.flat().join('\n')}`);
  } catch (error) {
    if (!(error instanceof OutOfReach)) throw error;
  }
}
