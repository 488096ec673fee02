import { MiB } from '#core';
import { HttpProblem, problemOf, storeAway, type Runtime } from '#runtime';
import type { Acceptor, Offer, Room } from '#store';

/** The longest that a write waits for callers to come back. */
const GATHER_MS = 2;
const GROUP_MESSAGES = 1000;
const GROUP_BYTES = MiB;
/** How long a caller waits for a store that has gone away. */
export const STORE_WAIT_MS = 5000;

const LIMITS: Record<Room['limit'], string> = {
  backlog: "The route's backlog is full.",
  memory: 'The route has used its share of the store.',
  rate: "The route's rate is used up.",
  waiting: 'As many requests as the route allows are waiting for an answer.',
  pace: "The receiver's rate leaves no chance of an answer before the timeout.",
};
const OTHER_BODY = new HttpProblem(422, 'This Idempotency-Key was first used with another body.');

export interface Caller extends Offer {
  /** The messages are on disk, the first under `id`. `repeat` says that they came before, under the same Idempotency-Key. */
  accepted(id: string, repeat: boolean): void;
  refused(problem: HttpProblem): void;
}

/** The last one that fits may go past the room's bytes, as it may in the store. */
function countThatFit(group: Caller[], room: Room): number {
  let [count, messages, bytes] = [0, 0, 0];
  for (const caller of group) {
    if ((messages += caller.messages.length) > room.messages || bytes >= room.bytes) break;
    bytes += caller.bytes;
    count++;
  }
  return count;
}

/**
 * Group commit: one write to the store is in flight, and the messages that arrive meanwhile share the next. Busy callers
 * come straight back once they are answered, so that write waits a moment for as many as there were.
 */
export class Door {
  private waiting: Caller[] = [];
  /** The next write leaves as soon as this many wait. */
  private expected = 0;
  private writing?: Promise<void>;
  private soon?: NodeJS.Immediate;
  private readonly gathering = setTimeout(
    () => (!this.staying || this.waiting.length > 0) && this.start(),
    GATHER_MS,
  ).unref();
  private giveUp = new AbortController();
  private readonly patience = setTimeout(() => {
    this.giveUp.abort();
    this.giveUp = new AbortController();
  }, STORE_WAIT_MS).unref();

  /** `staying` is for callers who wait for a reply, and so come back later. It gives how many of them wait now. */
  constructor(
    private readonly acceptor: Acceptor,
    private readonly runtime: Runtime,
    private readonly staying?: () => number,
  ) {}

  admit(caller: Caller): void {
    this.waiting.push(caller);
    if (this.writing) return;
    if (this.waiting.length < this.expected) {
      if (this.staying && this.waiting.length === 1) this.gathering.refresh();
      return;
    }
    if (this.expected > 0) return this.start();
    // After a lull, the requests that are read in this turn of the event loop go together.
    this.soon ??= setImmediate(() => {
      this.soon = undefined;
      this.start();
    });
  }

  /** Resolves once every caller has been answered. */
  async idle(): Promise<void> {
    while (this.writing || this.waiting.length > 0) {
      this.start();
      await this.writing;
    }
  }

  private start(): void {
    this.expected = 0;
    if (this.writing || this.waiting.length === 0) return;
    const { group, bytes } = this.nextGroup();
    const leftBehind = this.waiting.length > 0;
    this.writing = this.write(group, bytes)
      .catch((error: unknown) => {
        const problem = problemOf(error, this.runtime.log);
        for (const caller of group) caller.refused(problem);
        return 0;
      })
      .then((accepted) => {
        this.writing = undefined;
        if (leftBehind || accepted === 0 || (this.staying && this.waiting.length > 0)) return this.start();
        this.expected = Math.min(GROUP_MESSAGES, this.staying?.() ?? this.waiting.length + accepted);
        if (!this.staying) this.gathering.refresh();
      });
  }

  /** A second use of an Idempotency-Key waits for the next group, when the store knows the first. */
  private nextGroup(): { group: Caller[]; bytes: number } {
    let keys: Set<string> | undefined;
    let [count, messages, bytes] = [0, 0, 0];
    for (const caller of this.waiting) {
      const { key } = caller;
      if (messages >= GROUP_MESSAGES || bytes >= GROUP_BYTES || (key && keys?.has(key))) break;
      if (key) (keys ??= new Set()).add(key);
      messages += caller.messages.length;
      bytes += caller.bytes;
      count++;
    }
    return { group: this.waiting.splice(0, count), bytes };
  }

  /** Gives the number of callers whose messages it has stored. */
  private async write(group: Caller[], bytes: number): Promise<number> {
    if (!this.runtime.store.connection.ready) throw storeAway(this.runtime.store.connection);
    this.patience.refresh();
    const answer = await this.acceptor.accept(group, bytes, this.giveUp.signal);
    if ('idOf' in answer) {
      group.forEach((caller, at) => caller.accepted(answer.idOf(at), false));
      return group.length;
    }

    let again: Caller[];
    if ('known' in answer) {
      const known = new Map(answer.known.map((first) => [group[first.at] as Caller, first]));
      for (const [caller, { id, digest }] of known) {
        if (digest === caller.digest) caller.accepted(id, true);
        else caller.refused(OTHER_BODY);
      }
      again = group.filter((caller) => !known.has(caller));
    } else {
      const { room } = answer;
      const retryAfter = Math.max(1, Math.ceil(room.waitMs / 1000));
      const problem = new HttpProblem(
        429,
        `${LIMITS[room.limit]} Nothing was stored.`,
        {},
        { 'retry-after': retryAfter },
      );
      const fit = countThatFit(group, room);
      for (const caller of group.slice(fit)) caller.refused(problem);
      again = group.slice(0, fit);
    }
    this.waiting = again.concat(this.waiting);
    return 0;
  }
}
