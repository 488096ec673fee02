import { MiB } from '#core';
import { HttpProblem, problemOf, storeAway, type Runtime } from '#runtime';
import type { Acceptor, Offer, Room } from '#store';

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

/** Group commit: one write to the store is in flight, and the messages that arrive meanwhile share the next. */
export class Door {
  private waiting: Caller[] = [];
  private writing?: Promise<void>;
  private giveUp = new AbortController();
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly acceptor: Acceptor,
    private readonly runtime: Runtime,
  ) {
    this.timer = setTimeout(() => {
      this.giveUp.abort();
      this.giveUp = new AbortController();
    }, STORE_WAIT_MS).unref();
  }

  admit(caller: Caller): void {
    this.waiting.push(caller);
    // The requests that were read in this turn of the event loop go together.
    this.writing ??= new Promise(setImmediate).then(() => this.writeAll());
  }

  async idle(): Promise<void> {
    await this.writing;
    await new Promise(setImmediate);
  }

  private async writeAll(): Promise<void> {
    while (this.waiting.length > 0) {
      const { group, bytes } = this.nextGroup();
      try {
        if (!this.runtime.store.connection.ready) throw storeAway();
        this.timer.refresh();
        await this.write(group, bytes);
      } catch (error) {
        const problem = problemOf(error, this.runtime.log);
        for (const caller of group) caller.refused(problem);
      }
    }
    this.writing = undefined;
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

  private async write(group: Caller[], bytes: number): Promise<void> {
    const answer = await this.acceptor.accept(group, bytes, this.giveUp.signal);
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
