import { BEHIND, CLAIMED, HELD } from '../jobs/jobs';
import { chainOf, ordersIn, sumOf } from './batches';
import { BYTES } from './intakes';

export const leftOf = (batches) => batches.reduce((sum, { count, done }) => sum + count - done, 0);

const nameOf = (key) => key.slice(key.indexOf(':') + 1);
const startingWith = (keys, prefix) => Object.entries(keys).filter(([key]) => key.startsWith(prefix));
const idsOf = (works) => works.map(({ id }) => id).sort();

/**
 * What the store should hold. It knows order only as one list of batches, in which each waits for all earlier ones of
 * its chain, and has none of the store's lists or counts for it.
 */
export class Model {
  /** Those that are not finished: { id, key?, chain?, blob, count, done, group?, state, skip?, isFailing?, isDelayed? }. */
  batches = [];
  totals = { sealed: 0, delivered: 0, dead: 0, discarded: 0 };
  /** Each holds one row. */
  letters = [];

  /** The batches with a record of their own, and the groups. Each has a job, and may have a `worker`. */
  get works() {
    return [...new Set(this.batches.map((batch) => batch.group ?? batch))];
  }

  batchesOf(work) {
    return this.batches.filter((batch) => (batch.group ?? batch) === work);
  }

  isFirst(batch) {
    return !batch.chain || this.batches.find(({ chain }) => chain === batch.chain) === batch;
  }

  mayStart(work) {
    return work.skip || this.batchesOf(work).some((batch) => this.isFirst(batch));
  }

  add(work) {
    for (const batch of work.members ?? [work]) {
      const state = batch.draft?.held ? 'held' : 'pending';
      this.batches.push(Object.assign(batch, { chain: chainOf(batch), done: 0, state, group: work.members && work }));
      this.totals.sealed += batch.count;
    }
  }

  advance(batch, outcome, items = leftOf([batch])) {
    this.totals[outcome] += items;
    Object.assign(batch, { done: batch.done + items, isFailing: false });
    if (batch.done === batch.count) this.batches.splice(this.batches.indexOf(batch), 1);
  }

  halve(whole, halves) {
    for (const half of halves) Object.assign(half, { chain: whole.chain ?? whole.id, done: 0, state: 'pending' });
    this.batches.splice(this.batches.indexOf(whole), 1, ...halves);
  }

  scoreOf(work) {
    if (work.state === 'held') return HELD;
    if (work.worker) return CLAIMED;
    return !this.mayStart(work) ? BEHIND : work.isDelayed ? 'later' : 0;
  }

  /** What `observed` should give. */
  get expected() {
    const { batches, works, letters } = this;
    const [pending, held] = ['pending', 'held'].map((state) => leftOf(batches.filter((one) => one.state === state)));
    const [order, refs] = [{}, {}];
    for (const batch of batches) {
      const { id } = batch.group ?? batch;
      if (batch.chain && !order[batch.chain]?.includes(id)) (order[batch.chain] ??= []).push(id);
    }
    for (const { blob } of [...batches, ...letters])
      refs[blob] = sumOf([...batches, ...letters].filter((one) => one.blob === blob));
    const { sealed, ...outcomes } = this.totals;
    return {
      scores: Object.fromEntries(works.map((work) => [work.id, this.scoreOf(work)])),
      unfinished: idsOf(works),
      pending: idsOf(works.filter(({ state }) => state !== 'held')),
      held: idsOf(works.filter(({ state }) => state === 'held')),
      skipped: idsOf(works.filter(({ skip }) => skip)),
      items: { pending, held, ...outcomes, all: sealed },
      backlog: [pending, pending * BYTES, pending, pending * BYTES],
      order,
      refs,
    };
  }
}

/** The same facts, from a dump of the store. */
export function observed(keys) {
  const { figures = {}, 'destination:erp': destination = {}, 'jobs:deliver.erp': jobs = {} } = keys;
  const { pending = 0, held = 0, delivered = 0, dead = 0, discarded = 0 } = destination;
  const scoreOf = (id, score) => (score > 0 && score === keys[`batch:${id}`].notBeforeMs ? 'later' : score);
  return {
    scores: Object.fromEntries(Object.entries(jobs).map(([id, score]) => [id, scoreOf(id, score)])),
    unfinished: startingWith(keys, 'batch:')
      .flatMap(([key, { finishedMs }]) => (finishedMs ? [] : nameOf(key)))
      .sort(),
    pending: Object.keys(keys.pending ?? {}).sort(),
    held: Object.keys(keys.held ?? {}).sort(),
    skipped: keys.skipped ?? [],
    items: { pending, held, delivered, dead, discarded, all: pending + held + delivered + dead + discarded },
    backlog: [figures, destination].flatMap(({ sealedItems = 0, sealedBytes = 0 }) => [sealedItems, sealedBytes]),
    order: ordersIn(keys),
    refs: Object.fromEntries(
      startingWith(keys, 'blob:').flatMap(([key, { refs }]) => (refs ? [[nameOf(key), refs]] : [])),
    ),
  };
}
