import type { Destination } from '#config';
import { KiB } from '#core';
import { rest, type Runtime } from '#runtime';
import { Shift, type Claimed, type RouteStore, type Settlement, type Station } from '#store';
import type { Courier } from './courier';
import type { Load } from './load';

/** Bounds a process's memory and connections. More deliveries at once take more workers. */
const MOST_SLOTS = 64;
/** With a quick receiver, a slot claims the small batches that it can send in this time, to save trips to the store. */
const AHEAD_MS = 20;
const MOST_AHEAD = 8;
const SMALL_BATCH_BYTES = 64 * KiB;
/** After a call this slow, what was claimed ahead goes back, for other workers and to hear of a pause. */
const SLOW_MS = 10 * AHEAD_MS;
/** Under a rate, a call that is not answered this soon has its departure reported by itself. */
const DEPARTURE_REPORT_MS = 10;
const ASK_AGAIN_MS = 100;
const LONGEST_TIMER_MS = 5000;
const STOP_WAIT_MS = 12_000;
/** `run --once` gives up on a receiver after this many failed probes, or if it asks for a longer pause. */
const ONCE_PROBES = 2;
const ONCE_WAIT_MS = 60_000;

interface Task {
  claimed: Claimed;
  load?: Promise<Load>;
}

/** What belongs to one lease, and is worthless once that has ended. */
class Term {
  readonly cut = new AbortController();
  readonly tasks: Task[] = [];
  settlements: Settlement[] = [];
  departures: { id: string; sentMs: number }[] = [];
  sending = 0;
  slots = 0;

  constructor(readonly shift: Shift) {}
}

/** Keeps this process's slots for one destination busy. All that it has to tell or ask the store shares one call. */
export class Pump {
  readonly stopped: Promise<void>;
  private readonly station: Station;
  private term: Term;
  private exchanging = false;
  private wanted = false;
  /** Jobs that end once there is nothing more to claim. Until then the others stay in the queue, as the backlog. */
  private jobs: (() => void)[] = [];
  private timer?: NodeJS.Timeout;
  private usualMs = AHEAD_MS;
  private givenUp = false;
  private onIdle?: () => void;

  constructor(
    private readonly store: RouteStore,
    private readonly destination: Destination,
    private readonly courier: Courier,
    private readonly runtime: Runtime,
  ) {
    this.term = new Term(new Shift(store, destination));
    const look = () =>
      new Promise<void>((resolve) => {
        this.jobs.push(resolve);
        this.ask();
      });
    this.station = store.pulse.work({
      queue: `deliver.${destination.name}`,
      cap: destination.concurrency,
      single: true,
      look,
    });
    this.stopped = new Promise((resolve) => runtime.stopping.addEventListener('abort', () => resolve(this.stop())));
  }

  private get wantedSlots(): number {
    const waits = this.store.predecessors.waitsFor(this.destination.name) !== undefined;
    return waits || this.givenUp || this.runtime.stopping.aborted ? 0 : Math.min(MOST_SLOTS, this.station.share);
  }

  private ask(): void {
    this.wanted = true;
    if (this.exchanging) return;
    this.exchanging = true;
    setImmediate(() => void this.exchanges());
  }

  private async exchanges(): Promise<void> {
    const { problems } = this.store;
    const subject = `destination ${this.destination.name}`;
    while (this.wanted) {
      this.wanted = false;
      try {
        await this.exchange();
        problems.clear(subject, 'claiming batches');
      } catch (error) {
        if (!this.runtime.stopping.aborted) problems.report(subject, 'claiming batches', error);
        this.startOver();
        await rest(LONGEST_TIMER_MS, this.runtime.stopping);
      }
    }
    this.exchanging = false;
    if (this.term.sending === 0) this.onIdle?.();
  }

  private async exchange(): Promise<void> {
    const { term, wantedSlots } = this;
    const { settlements, departures } = term;
    const jobs = this.jobs.length;
    term.settlements = [];
    term.departures = [];
    term.slots = Math.min(term.slots, wantedSlots);
    const holding = term.sending + term.tasks.length;
    const busy = Math.max(term.sending, Math.min(term.slots, holding));
    const ahead = Math.max(1, Math.min(MOST_AHEAD, Math.floor(AHEAD_MS / this.usualMs)));
    const reply = await term.shift.exchange(settlements, { departures, holding, busy, slots: wantedSlots, ahead });
    if (!reply) {
      this.startOver();
      this.wanted = !this.runtime.stopping.aborted;
      return;
    }

    term.slots = reply.slots;
    for (const claimed of reply.claimed) {
      const small = claimed.head.bytes <= SMALL_BATCH_BYTES;
      term.tasks.push({ claimed, load: small ? this.courier.load(claimed) : undefined });
    }
    // The store has yet to hear of a failure that came while it was being asked.
    const failed = term.settlements.some(({ contact }) => contact === 'failed');
    if (failed || (reply.halted && reply.claimed.length === 0) || this.runtime.stopping.aborted) this.handBack(term);
    this.fillSlots(term);

    if (
      this.runtime.once &&
      ((reply.probes ?? 0) >= ONCE_PROBES ||
        (reply.waitMs ?? 0) > ONCE_WAIT_MS + (this.destination.rate?.periodMs ?? 0))
    ) {
      this.givenUp = true;
      this.runtime.activity.givenUp.add(`${this.store.route.name}.${this.destination.name}`);
    }
    // Having asked for no slots, it sets no timer, so it must not keep its job even if it wants some by now.
    if (!reply.more || wantedSlots === 0 || this.wantedSlots === 0)
      for (const done of this.jobs.splice(0, jobs)) done();
    else if (this.station.peers > 1) this.store.jobs.add(this.station.work.queue, Math.min(1, reply.jobs));
    // With more to send and slots to spare, the cap is taken up by other workers.
    const waitMs = reply.more ? (term.sending < wantedSlots ? ASK_AGAIN_MS : undefined) : reply.waitMs;
    clearTimeout(this.timer);
    if (waitMs !== undefined && this.wantedSlots > 0)
      this.timer = setTimeout(() => this.ask(), Math.min(waitMs, LONGEST_TIMER_MS));
  }

  private fillSlots(term: Term): void {
    while (term.sending < term.slots && term.tasks.length > 0) {
      term.sending++;
      void this.send(term, term.tasks.shift() as Task);
    }
  }

  private async send(term: Term, { claimed, load }: Task): Promise<void> {
    const startMs = performance.now();
    let report: NodeJS.Timeout | undefined;
    const onSent = (sentMs: number) => {
      if (!this.destination.rate) return;
      report ??= setTimeout(() => {
        term.departures.push({ id: claimed.head.id, sentMs });
        this.ask();
      }, DEPARTURE_REPORT_MS);
    };
    const errand = { shift: term.shift, signal: term.cut.signal, onSent };
    const settlement = await this.courier.deliver(claimed, load ?? this.courier.load(claimed), errand);
    clearTimeout(report);
    const failed = settlement.contact === 'failed';
    const tookMs = failed ? AHEAD_MS : performance.now() - startMs;
    this.usualMs += (tookMs - this.usualMs) / (failed ? 1 : 8);
    term.sending--;
    if (term !== this.term) return;
    term.settlements.push(settlement);
    // The store decides whether the others may still go.
    if (failed || tookMs > SLOW_MS) this.handBack(term);
    this.fillSlots(term);
    // While the slots have plenty in hand, settlements gather for one call.
    if (term.settlements.length >= term.tasks.length / 2) this.ask();
    else if (term.settlements.length === 1) setTimeout(() => this.ask(), AHEAD_MS);
  }

  private handBack(term: Term): void {
    for (const { claimed } of term.tasks.splice(0)) {
      term.settlements.push({ id: claimed.head.id, step: 'continue' });
      this.wanted = true;
    }
  }

  private startOver(): void {
    this.term.cut.abort();
    this.term.shift.end().catch(() => undefined);
    this.term = new Term(new Shift(this.store, this.destination));
    for (const done of this.jobs.splice(0)) done();
  }

  /** Lets the deliveries under way finish, and cuts those that take too long. */
  private async stop(): Promise<void> {
    clearTimeout(this.timer);
    for (const done of this.jobs.splice(0)) done();
    this.handBack(this.term);
    if (this.exchanging || this.term.sending > 0 || this.term.settlements.length > 0) {
      const cut = setTimeout(() => this.term.cut.abort(), STOP_WAIT_MS);
      await new Promise<void>((resolve) => {
        this.onIdle = resolve;
        this.ask();
      });
      clearTimeout(cut);
    }
    await this.term.shift.end().catch(() => undefined);
    await this.courier.close();
  }
}
