import { randomUUID } from 'node:crypto';
import { slotOf } from '#batching';
import { batchId } from '#core';
import { stretchesOf } from '../assigning/groups';
import { assign, look } from '../assigning/scripts';
import { claimBatch, settleBatch } from '../delivering/scripts';
import { discardBatches, findLetters, mendBatches } from '../operating/scripts';
import { purge } from '../payloads/scripts';
import { BYTES, split } from './intakes';
import { dump, HOUR_MS, routeKeys, run } from './route';

// The calls of the repository, delivery workers and operators, for the destination `erp`.
// A batch is { id, blob, count, key? } here, and has no place in any order without a key. A group is { id, members }.

export const QUEUE = 'deliver.erp';
export const JOBS = `jobs:${QUEUE}`;
export const pace = { destination: 'erp', concurrency: 4 };

export const chainOf = ({ key }) => key && slotOf('erp', key);
export const chainsOf = (batches) => [...new Set(batches.flatMap((batch) => chainOf(batch) ?? []))];
export const sumOf = (batches) => batches.reduce((sum, { count }) => sum + count, 0);

/** The batches and groups of each chain in order, from a dump of the store. */
export function ordersIn(keys) {
  const lists = Object.keys(keys).flatMap((key) => /^behind:(.*)/.exec(key)?.[1] ?? []);
  const chains = [...Object.keys(keys.firsts ?? {}), ...lists];
  return Object.fromEntries(chains.map((chain) => [chain, [keys.firsts?.[chain], ...(keys[`behind:${chain}`] ?? [])]]));
}

export const orderOf = async (batch) => ordersIn(await dump())[chainOf(batch)];

export function draftOf(batch) {
  const { id, count, layout = 'csv', draft } = batch;
  const head = JSON.stringify({ id, layout });
  return { id, destination: 'erp', head, count, bytes: count * BYTES, chain: chainOf(batch), ...draft };
}

function groupDraftOf({ id, members }) {
  const ids = members.map((member) => member.id);
  const listed = { ids: ids.join(' '), batches: ids.length, stretches: stretchesOf(ids) };
  return { ...draftOf({ id, count: sumOf(members) }), ...listed, chains: chainsOf(members), members: 2 };
}

/** A plan that changes nothing, or with a bulk from `split` only takes that in. */
export async function plan(bulk, changes = {}) {
  const [{ version, stamp, bulk: next }] = await routeKeys.runForAttachments(look, { job: bulk?.id, destinations: [] });
  const lists = { open: [], closed: [], pages: [], sealed: [], voided: [], requests: [] };
  const outcomes = { dropped: 0, duplicates: 0, dead: [], seen: [], seenUntilMs: 0, partly: [], index: [] };
  const taken = next && {
    ...next,
    ...outcomes,
    blob: bulk.blob,
    items: bulk.items,
    suffix: `${bulk.intake}-0`,
    ...changes,
  };
  return { version, stamp, ...lists, counts: {}, layouts: {}, releases: {}, bulk: taken };
}

export function apply(input) {
  return run(assign, input, 'trace', 'members');
}

/** Takes a message through to sealed batches. A list stands for a group. Gives `{ sealed, input, reply }`. */
export async function sealing(wanted) {
  const withCount = (one) => ({ count: 1, ...one });
  const bulk = await split({ items: sumOf(wanted.flat().map(withCount)) });
  const input = await plan(bulk);
  let seqs = 0;
  const batchOf = (one) => ({ ...withCount(one), id: batchId('orders', input.stamp, seqs++), blob: bulk.blob });
  const sealed = wanted.map((one) => {
    const seq = seqs;
    const made = Array.isArray(one)
      ? { id: `${batchId('orders', input.stamp, seq)}g`, members: one.map(batchOf) }
      : batchOf(one);
    input.sealed.push({ ...(made.members ? groupDraftOf(made) : draftOf(made)), seq });
    return made;
  });
  input.counts.erp = { open: 0, cancelled: 0, seqs };
  for (const { layout = 'csv' } of wanted.flat()) input.layouts[layout] = `the layout ${layout}`;
  return { sealed, input, reply: await apply(input) };
}

export async function seal(...wanted) {
  return (await sealing(wanted)).sealed;
}

export function progress(delivered, dead = 0) {
  return { delivered, dead, cancelled: 0, bytes: (delivered + dead) * BYTES };
}

function finished({ id, blob, count }, state) {
  return { id, step: 'finish', state, releases: { [blob]: count } };
}

// Settlements.

export function delivered(batch, more = {}) {
  return {
    ...finished(batch, 'delivered'),
    contact: 'answered',
    progress: progress(batch.count - (batch.done ?? 0)),
    ...more,
  };
}

/** The draft of a page of dead letters. Its text is the call's first attachment. */
export function pageOf(...letters) {
  return { text: 1, causes: ['refused'], letters: letters.map((letter) => ({ cause: 1, ...letter })) };
}

/** A letter that `died` has made, as `mend-dead` takes it. */
export async function letterOf({ id, blob }) {
  const { orders } = await run(findLetters, { keys: [id] });
  return { order: Number(orders[0].split(' ').at(-1)), cause: 'refused', blob, also: 0 };
}

/** With one dead letter, under the batch's id. */
export function died(batch, more = {}) {
  const letters = [pageOf({ key: batch.id, blob: batch.blob, destinations: ['erp'] })];
  const outcome = { progress: progress(0, batch.count - (batch.done ?? 0)), letters, retains: { [batch.blob]: 1 } };
  return { ...finished(batch, 'dead'), ...outcome, ...more };
}

export function failed({ id }, more = {}) {
  return { id, step: 'retry', delayMs: HOUR_MS, contact: 'failed', error: '503', ...more };
}

export function held({ id }) {
  return { id, step: 'hold', contact: 'answered' };
}

export function halvesOf({ id, key, blob, count, family = id }) {
  const counts = { a: Math.ceil(count / 2), b: Math.floor(count / 2) };
  return Object.entries(counts).map(([letter, own]) => ({ id: id + letter, key, blob, count: own, family }));
}

export function replaced(batch, parts) {
  const children = parts.map((part) => ({
    ...draftOf(part),
    family: part.family,
    retains: { [part.blob]: part.count },
  }));
  return { ...finished(batch, 'replaced'), contact: 'answered', children, inTurn: true };
}

/** A group's turn, from its fates before and after it. `settlements` are for those that leave after an attempt. */
export function turnOf({ members }, before, fates, ...settlements) {
  const withFate = (fate) => members.filter((_, at) => before[at] === '.' && fates[at] === fate);
  const [sent, remaining] = [withFate('d'), chainsOf(withFate('.'))];
  const items = sumOf(sent);
  const outcome = { items, bytes: items * BYTES, releases: { [members[0].blob]: items }, deliveries: [], outcomes: 1 };
  return {
    fates,
    delivered: items > 0 ? outcome : undefined,
    leaving: withFate('l').map((member) => ({ ...draftOf(member), seq: 1 })),
    settlements,
    finishedChains: chainsOf([...sent, ...withFate('l')]).filter((chain) => !remaining.includes(chain)),
  };
}

/** A delivery worker with the job of a batch or group. `terms` go into all its calls. */
export class Worker {
  token = randomUUID();
  call = 0;
  /** Sends its latest call again. */
  again;

  constructor(
    readonly work,
    readonly terms = {},
  ) {}

  claim(more = {}) {
    return this.send(claimBatch, { call: ++this.call, ...more });
  }

  /** Takes a settlement, or a group's turn. */
  settle(outcome, after = 'release', more = {}) {
    return this.send(settleBatch, {
      call: this.call++,
      after,
      [outcome.fates ? 'group' : 'settlement']: outcome,
      ...more,
    });
  }

  private send(script, own) {
    const usual = { pace, retry: { delay: 0, maxDelay: 0 }, chance: 0, addedMs: 1, failures: 0 };
    const input = { job: this.work.id, token: this.token, ...usual, ...this.terms, ...own };
    this.again = async () => {
      const [reply, [record, members]] = await routeKeys.runForAttachments(script, input, { attach: ['outcomes'] });
      return { ...reply, record: record && JSON.parse(record), members };
    };
    return this.again();
  }
}

export async function claimed(work, terms) {
  const worker = new Worker(work, terms);
  expect((await worker.claim()).state).toBe('send');
  return worker;
}

/** Claims and settles. */
export async function attempt(work, outcome, terms) {
  return (await claimed(work, terms)).settle(outcome);
}

export function mend(action, batches, more = {}) {
  return run(mendBatches, { token: randomUUID(), action, ids: batches.map(({ id }) => id), ...more });
}

/** Of a group, give only the members that still wait. */
export function discard(works, more = {}) {
  const batches = works.map(({ id, members, blob, count, done = 0 }) => {
    const rows = members ? sumOf(members) : count;
    const releases = { [blob ?? members[0].blob]: rows };
    return {
      id,
      left: rows - done,
      releases,
      paged: false,
      deliveries: [],
      chains: chainsOf(members ?? []),
      requests: [],
    };
  });
  return run(discardBatches, { token: randomUUID(), destination: 'erp', batches, ...more });
}

export const keepAll = { payloadMs: 24 * HOUR_MS, traceMs: 24 * HOUR_MS, eventsMs: 24 * HOUR_MS, diskBytes: 1e9 };

/** By default it keeps no history. */
export async function purgeAll(retention = { payloadMs: 0, traceMs: 0, eventsMs: 0, diskBytes: 0 }) {
  while ((await run(purge, retention)).more);
}
