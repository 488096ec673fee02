import type { Appended, Offer, Partition } from '#connectors';
import { MiB } from '#core';
import { awayError } from '../connection/connection';
import type { RouteStore } from '../route-store';
import { GroupWriter, type PartitionSettings, type Room } from './group-writer';

/** The longest that a write waits for more offers. */
const GATHER_MS = 2;
const GROUP_MESSAGES = 1000;
const GROUP_BYTES = MiB;
/** How long an offer waits for a store that has gone away. */
const STORE_WAIT_MS = 5000;

interface Pending {
  offer: Offer;
  resolve: (appended: Appended) => void;
  reject: (error: unknown) => void;
}

/** The last one that fits may go past the room's bytes, as it may in the store. */
function countThatFit(group: Pending[], room: Room): number {
  let [count, messages, bytes] = [0, 0, 0];
  for (const { offer } of group) {
    if ((messages += offer.messages.length) > room.messages || bytes >= room.bytes) break;
    bytes += offer.bytes;
    count++;
  }
  return count;
}

/** Two offers can share a write if neither has a cursor, or if one's starts where the other's ends. */
function continues({ cursor }: Offer, before: Offer): boolean {
  return cursor ? before.cursor !== undefined && cursor.from === before.cursor.to : !before.cursor;
}

/**
 * Group commit: one write to the store is in flight, and the offers that arrive meanwhile share the next one and its
 * fsync. A busy client sends its next message as soon as it is answered, so that write first waits a moment for as many
 * offers as were just answered.
 */
export class GroupCommitter implements Partition {
  private readonly writer: GroupWriter;
  /**
   * Set on a reply route, where a client sends again only after its reply has come. The moment of waiting then starts
   * with the next offer, and not at the end of a write.
   */
  private readonly countWaiting?: () => number;
  private pending: Pending[] = [];
  /** The next write leaves as soon as this many are pending. */
  private expected = 0;
  private writing?: Promise<void>;
  private soon?: NodeJS.Immediate;
  private readonly gathering = setTimeout(
    () => (!this.countWaiting || this.pending.length > 0) && this.start(),
    GATHER_MS,
  ).unref();
  private giveUp = new AbortController();
  private readonly timeout = setTimeout(() => {
    this.giveUp.abort();
    this.giveUp = new AbortController();
  }, STORE_WAIT_MS).unref();

  constructor(
    private readonly store: RouteStore,
    settings: PartitionSettings,
  ) {
    this.writer = new GroupWriter(store, settings);
    this.countWaiting = settings.reply?.countWaiting;
  }

  append(offer: Offer): Promise<Appended> {
    return new Promise((resolve, reject) => {
      this.pending.push({ offer, resolve, reject });
      if (!this.writing) this.schedule();
    });
  }

  readCursor(): Promise<string | undefined> {
    return this.writer.readCursor(AbortSignal.timeout(STORE_WAIT_MS));
  }

  /** Resolves once every offer has been answered. */
  async idle(): Promise<void> {
    while (this.writing || this.pending.length > 0) {
      this.start();
      await this.writing;
    }
  }

  private schedule(): void {
    if (this.pending.length < this.expected) {
      if (this.countWaiting && this.pending.length === 1) this.gathering.refresh();
      return;
    }
    if (this.expected > 0) return this.start();
    // After a lull, the offers that are made in this turn of the event loop go together.
    this.soon ??= setImmediate(() => {
      this.soon = undefined;
      this.start();
    });
  }

  private start(): void {
    this.expected = 0;
    if (this.writing || this.pending.length === 0) return;
    const { group, bytes } = this.nextGroup();
    const leftBehind = this.pending.length > 0;
    this.writing = this.write(group, bytes)
      .catch((error: unknown) => {
        for (const { reject } of group) reject(error);
        return 0;
      })
      .then((stored) => {
        this.writing = undefined;
        if (leftBehind || stored === 0 || (this.countWaiting && this.pending.length > 0)) return this.start();
        this.expected = Math.min(GROUP_MESSAGES, this.countWaiting?.() ?? this.pending.length + stored);
        if (!this.countWaiting) this.gathering.refresh();
      });
  }

  /** A second use of an idempotency key waits for the next group, when the store knows the first. */
  private nextGroup(): { group: Pending[]; bytes: number } {
    let keys: Set<string> | undefined;
    let before: Offer | undefined;
    let [count, messages, bytes] = [0, 0, 0];
    for (const { offer } of this.pending) {
      const { key } = offer;
      if (messages >= GROUP_MESSAGES || bytes >= GROUP_BYTES || (key && keys?.has(key))) break;
      if (before && !continues(offer, before)) break;
      if (key) (keys ??= new Set()).add(key);
      messages += offer.messages.length;
      bytes += offer.bytes;
      before = offer;
      count++;
    }
    return { group: this.pending.splice(0, count), bytes };
  }

  /** Gives the number of offers that it has stored. Those that it neither stores nor refuses are pending again. */
  private async write(group: Pending[], bytes: number): Promise<number> {
    const { connection } = this.store.routeKeys;
    if (!connection.ready) throw awayError(connection);
    this.timeout.refresh();
    const offers = group.map(({ offer }) => offer);
    const answer = await this.writer.write(offers, bytes, this.giveUp.signal);
    if ('idOf' in answer) {
      group.forEach(({ resolve }, at) => resolve({ outcome: 'stored', id: answer.idOf(at), isRepeat: false }));
      return group.length;
    }

    let again: Pending[] = [];
    if ('known' in answer) {
      const known = new Map(answer.known.map((first) => [group[first.at] as Pending, first]));
      for (const [{ offer, resolve }, { id, digest }] of known)
        resolve(digest === offer.digest ? { outcome: 'stored', id, isRepeat: true } : { outcome: 'key in use' });
      again = group.filter((one) => !known.has(one));
    } else if ('room' in answer) {
      const fit = countThatFit(group, answer.room);
      const noRoom = { outcome: 'no room', limit: answer.room.limit, waitMs: answer.room.waitMs } as const;
      for (const { resolve } of group.slice(fit)) resolve(noRoom);
      again = group.slice(0, fit);
    } else {
      for (const { resolve } of group) resolve({ outcome: 'cursor moved' });
    }
    this.pending = again.concat(this.pending);
    return 0;
  }
}
