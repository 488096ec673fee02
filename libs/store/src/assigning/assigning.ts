import { Batcher, rowsByBlob, type DeadLetter, type Layout, type Manifest, type OpenBatch } from '#batching';
import { stampTimeMs } from '#core';
import { RequestUpdates } from '../accepting/requests';
import { BEHIND } from '../jobs/jobs';
import { deliveryQueue } from '../jobs/queues';
import { paceOf, replyDestination } from '../payloads/limits';
import type { RouteStore } from '../route-store';
import { listOf } from '../scripting/script';
import { Assignment } from './assignment';
import { draftsOfSealed } from './groups';
import { decodeOpenBatch, encodeOpenBatch } from './open-batches';
import * as scripts from './scripts';
import { seenKeysOf, seenUnderOtherNames } from './seen-keys';

/** The usual and the longest wait before a batch that is kept open for a busy receiver is checked again. */
const RECHECK_MS = 10;
const LATEST_RECHECK_MS = 250;

export interface Pass {
  /** There is more to seal at once. */
  more: boolean;
  /** The state of the job's bulk. `waiting` needs another pass, and `blocked` needs one after `waitMs`. */
  bulk: 'assigned' | 'waiting' | 'blocked' | 'behind';
  /** The batches that it joined. */
  batches?: string[];
  /** How long until the next deadline of an open batch. */
  waitMs?: number;
  dead?: DeadLetter[];
}

/** An open batch as it was read. */
interface OpenBatchAsRead {
  text: string;
  batch: OpenBatch;
  count: number;
  checkMs?: number;
}

function untilDeadline({ nextDeadlineMs, now }: { nextDeadlineMs?: number; now: number }): number | undefined {
  return nextDeadlineMs === undefined ? undefined : nextDeadlineMs - now;
}

/** See `include/successors.lua`. Rows that keep no order stay with their own destination. */
function underSuccessors(layouts: Layout[], successors: Record<string, string> = {}): Layout[] {
  const renamed = new Map(Object.entries(successors));
  return layouts.map((layout) => {
    const destination = layout.ordered && renamed.get(layout.destination);
    return destination ? { ...layout, destination } : layout;
  });
}

/** How the open batches differ from what was read, for `assign.lua`. */
function changesOf(
  batcher: Batcher,
  before: Map<string, OpenBatchAsRead>,
  nowMs: number,
  recheckMs: number,
  seqs: Map<string, number>,
) {
  const counts = Object.create(null) as scripts.Plan['counts'];
  const countsOf = (destination: string) => (counts[destination] ??= { open: 0, cancelled: 0, seqs: 0 });
  const closed: scripts.Plan['closed'] = [];
  for (const [slot, { batch, count }] of before) {
    countsOf(batch.destination).open -= count;
    if (batcher.open.get(slot) === batch) continue;
    const last = closed.at(-1);
    if (last && last.message === batch.message) last.slots.push(slot);
    else closed.push({ message: batch.message, slots: [slot] });
  }

  const open: scripts.Plan['open'] = [];
  for (const [slot, batch] of batcher.open) {
    const { destination, count, deadline, openedMs, message } = batch;
    const was = before.get(slot);
    const isNew = was?.batch !== batch;
    const text = encodeOpenBatch(batch);
    const overdue = deadline && deadline.atMs <= nowMs;
    countsOf(destination).open += count;
    if (!isNew && !overdue && text === was.text) continue;
    const checkMs = overdue ? nowMs + recheckMs : isNew || deadline?.atMs !== was.checkMs ? deadline?.atMs : undefined;
    const last = open.at(-1);
    if (last?.openedMs === openedMs && last.checkMs === checkMs && last.message === message && last.isNew === isNew)
      last.batches.push(slot, text);
    else open.push({ openedMs, checkMs, message, isNew, batches: [slot, text] });
  }
  for (const { destination } of batcher.cancelled) countsOf(destination).cancelled++;
  for (const [destination, count] of seqs) countsOf(destination).seqs = count;
  return { open, closed, counts };
}

/**
 * Seals the batches that are due, and those in the slots of `seal`. While the bulk of a `job` waits, it also assigns the
 * route's next bulk: the lines take turns, so that may be another. The plan is made here and applied in one step, unless
 * another was applied meanwhile, so any number of processes may call this at once.
 */
export async function assignNext(
  store: RouteStore,
  { job, seal }: { job?: string; seal?: string[] } = {},
): Promise<Pass> {
  const { routeKeys, route, destinations, jobs } = store;
  const reply = replyDestination(route);
  const names = destinations.map(({ name }) => name);
  const [[look, [manifestText, openLines]], isPaused] = await Promise.all([
    routeKeys.runForAttachments(scripts.look, {
      job,
      destinations: names,
      reply: reply && paceOf(reply),
      slots: seal,
      histories: store.predecessors.histories,
    }),
    reply && jobs.queue(deliveryQueue(reply.name)).isPaused(),
  ]);
  const bulk = look.score === undefined ? 'assigned' : look.score === BEHIND ? 'behind' : 'waiting';
  if (!look.bulk && !openLines) return { more: false, bulk, waitMs: untilDeadline(look) };
  if (isPaused) Object.assign(look, { room: 0, noRoomForMs: LATEST_RECHECK_MS });

  const manifest = manifestText ? (JSON.parse(manifestText) as Manifest) : undefined;
  const elsewhere = await seenUnderOtherNames(store, manifest?.dedupe?.keys ?? []);
  if (!elsewhere) return { more: false, bulk: 'blocked', waitMs: LATEST_RECHECK_MS };

  const before = new Map<string, OpenBatchAsRead>();
  for (const text of openLines ? openLines.split('\n') : []) {
    const batch = decodeOpenBatch(text);
    before.set(batch.slot, { text, batch, count: batch.count, checkMs: batch.deadline?.atMs });
  }
  const { version, stamp, flushMs, room, noRoomForMs = RECHECK_MS } = look;
  const nowMs = stampTimeMs(stamp);
  const planContext = {
    route: route.name,
    stamp,
    nowMs,
    flushMs,
    flushSlots: seal && new Set(seal),
    room,
    cancelled: new Set(listOf(look.cancelled)),
  };
  const batcher = new Batcher(
    planContext,
    [...before.values()].map(({ batch }) => batch),
  );
  const seen = seenKeysOf(look.seen ?? {}, look.histories);
  const assignment = manifest && new Assignment(manifest, seen, planContext.cancelled, elsewhere);
  const layouts = manifest?.layouts ?? [];
  const batchedAs = underSuccessors(layouts, look.successors);
  if (assignment) batcher.assign({ ...assignment.manifest, layouts: batchedAs }, assignment.check.repeatedRows);

  const released = assignment?.released() ?? [];
  const requests = new RequestUpdates();
  if (assignment?.manifest.requests) assignment.updateRequests(requests);
  for (const { request, row } of batcher.cancelled) {
    requests.of(request).left--;
    released.push(row.blob);
  }
  for (const { head } of batcher.sealed) {
    if (!head.each) for (const [request] of head.members ?? []) requests.of(request).sealed = true;
  }

  const attach: (Buffer | string)[] = assignment
    ? [assignment.trace(batcher, batchedAs, look.bulk?.splitMs ?? nowMs, nowMs)]
    : [];
  const freeSlots = (name: string) => {
    const destination = destinations.find((one) => one.name === name);
    return destination ? destination.concurrency - (look.due[name] as number) : 0;
  };
  const { drafts, seqs } = draftsOfSealed(batcher.sealed, freeSlots, attach);
  const input = {
    version,
    stamp,
    ...changesOf(batcher, before, nowMs, Math.min(noRoomForMs, LATEST_RECHECK_MS), seqs),
    pages: batcher.pages.map(({ id, ranges }) => ({ id, ranges: JSON.stringify(ranges) })),
    sealed: drafts,
    voided: batcher.voided.map((batch) => ({
      id: batch.id,
      destination: batch.destination,
      head: JSON.stringify({ ...batch, sealedMs: nowMs, reason: 'none' }),
    })),
    layouts: Object.fromEntries(layouts.map((layout) => [layout.id, JSON.stringify(layout)])),
    releases: rowsByBlob(released),
    requests: requests.list(),
    bulk: assignment && look.bulk && { ...look.bulk, ...assignment.describe(nowMs, look.histories, attach) },
  };
  const applied = await routeKeys.run(scripts.assign, input, { attach });
  if (applied.stale) return { more: true, bulk };
  const pass = {
    more: applied.more ?? false,
    waitMs: untilDeadline(applied),
    dead: assignment?.check.dead.map(({ letter }) => letter),
  };
  if (!look.bulk || look.bulk.id !== job) return { ...pass, bulk };
  return { ...pass, bulk: 'assigned', batches: [...new Set(batcher.placements.map(([, , batch]) => batch))] };
}
