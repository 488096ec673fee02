import { MiB } from '#core';
import { HttpProblem, problemOf, storeAway, type Runtime } from '#runtime';
import type { Acceptance, Acceptor, Offer, Room } from '#store';

/** A second write does not wait for the first once this many messages would share it. */
const ENOUGH_MESSAGES = 32;
const GROUP_MESSAGES = 1000;
const GROUP_BYTES = MiB;
/** How long a write waits for a store that has gone away. */
const STORE_WAIT_MS = 5000;

const LIMITS: Record<Room['limit'], string> = {
  backlog: "The route's backlog is full.",
  memory: 'The route has used its share of the store.',
  rate: "The route's rate is used up.",
  waiting: 'As many requests as the route allows are waiting for an answer.',
  pace: "The receiver's rate leaves no chance of an answer before the timeout.",
};
const OTHER_BODY = new HttpProblem(422, 'This Idempotency-Key was first used with another body.');

export interface Caller extends Offer {
  /** The message is on disk. `repeat` says that it came before, under the same Idempotency-Key. */
  accepted(id: string, repeat: boolean): void;
  refused(problem: HttpProblem): void;
}

/** Writes one group at a time. */
class Lane {
  private giveUp = new AbortController();
  private readonly timer = setTimeout(() => {
    this.giveUp.abort();
    this.giveUp = new AbortController();
  }, STORE_WAIT_MS).unref();

  constructor(private readonly acceptor: Acceptor) {}

  write(group: Caller[], bytes: number): Promise<Acceptance> {
    this.timer.refresh();
    return this.acceptor.accept(group, bytes, this.giveUp.signal);
  }
}

/**
 * Group commit: while a write to the store is in flight, the messages that arrive share the next. Once enough of them
 * wait, that one goes at once, so that the store need not stand idle until this process has seen its reply.
 */
export class Door {
  private waiting: Caller[] = [];
  private readonly free: Lane[];
  private readonly writes = new Set<Promise<void>>();
  private soon?: NodeJS.Immediate;

  constructor(
    newAcceptor: () => Acceptor,
    private readonly runtime: Runtime,
  ) {
    this.free = [new Lane(newAcceptor()), new Lane(newAcceptor())];
  }

  admit(caller: Caller): void {
    if (this.waiting.push(caller) >= ENOUGH_MESSAGES) return this.start();
    if (this.writes.size > 0) return;
    // The requests that were read in this turn of the event loop go together.
    this.soon ??= setImmediate(() => {
      this.soon = undefined;
      this.start();
    });
  }

  /** Resolves once every caller has been answered. */
  async idle(): Promise<void> {
    while (this.writes.size + this.waiting.length > 0) await Promise.all([...this.writes, new Promise(setImmediate)]);
    await new Promise(setImmediate);
  }

  private start(): void {
    const wanted = this.waiting.length >= (this.writes.size === 0 ? 1 : ENOUGH_MESSAGES);
    const lane = wanted && this.free.pop();
    if (!lane) return;
    const { group, bytes } = this.nextGroup();
    const write = this.write(lane, group, bytes)
      .catch((error: unknown) => {
        const problem = problemOf(error, this.runtime.log);
        for (const caller of group) caller.refused(problem);
      })
      .then(() => {
        this.writes.delete(write);
        this.free.push(lane);
        this.start();
      });
    this.writes.add(write);
  }

  /** A second use of an Idempotency-Key waits for the next group, when the store knows the first. */
  private nextGroup(): { group: Caller[]; bytes: number } {
    let keys: Set<string> | undefined;
    let [count, bytes] = [0, 0];
    for (const { key, body } of this.waiting) {
      if (count === GROUP_MESSAGES || bytes >= GROUP_BYTES || (key && keys?.has(key))) break;
      if (key) (keys ??= new Set()).add(key);
      bytes += body.length;
      count++;
    }
    return { group: this.waiting.splice(0, count), bytes };
  }

  private async write(lane: Lane, group: Caller[], bytes: number): Promise<void> {
    if (!this.runtime.store.connection.ready) throw storeAway();
    const answer = await lane.write(group, bytes);
    if ('idOf' in answer) {
      // The next write leaves first, so that the store works on it while these are answered.
      const answerAll = () => group.forEach((caller, at) => caller.accepted(answer.idOf(at), false));
      return void setImmediate(answerAll);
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
      let [fit, before] = [0, 0];
      while (fit < Math.min(room.messages, group.length) && before < room.bytes)
        before += (group[fit++] as Caller).body.length;
      for (const caller of group.slice(fit)) caller.refused(problem);
      again = group.slice(0, fit);
    }
    this.waiting = again.concat(this.waiting);
  }
}
