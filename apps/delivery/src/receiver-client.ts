import type { Destination } from '#config';
import { targetTraits, type Journal, type Outcome, type Sender } from '#connectors';
import { tally, type RouteContext } from '#runtime';
import { HaltCheck, type Claimed } from '#store';
import type { LoadedBatch } from './batch-loader';
import { CheckpointTimer } from './checkpoint-timer';

/** How long a turn publishes files. All are written beforehand, and each must be checked again after a break. */
const RUN_OF_FILES_MS = 1000;

/** What an attempt has from the worker that makes it. */
export interface Attempt {
  journal: Journal;
  signal: AbortSignal;
  /** Reports that the call was sent, `sentMs` after its claim. */
  onSent(sentMs: number): void;
}

/** What came of the deliveries of one attempt. */
export interface CallResults {
  outcomes: Outcome[];
  last: Outcome;
  tookMs: number;
  /** How long after its claim the last call was sent. */
  sentMs: number;
}

/** Hands an attempt's deliveries to a destination's sender, for as long as its turn lasts. */
export class ReceiverClient {
  readonly sendsFiles: boolean;
  private readonly durations;
  private readonly haltCheck: HaltCheck;
  private pausedUntilMs = 0;

  constructor(
    private readonly destination: Destination,
    private readonly sender: Sender,
    private readonly context: RouteContext,
  ) {
    const { store } = context;
    this.sendsFiles = targetTraits(destination.target).fileName !== undefined;
    this.durations = tally.deliveries(store.route.name, destination.name);
    this.haltCheck = new HaltCheck(store, destination);
  }

  /** The receiver has sent this process a Retry-After. */
  pauseFor(ms: number): void {
    this.pausedUntilMs = performance.now() + ms;
  }

  /** Gives a function to ask after each call, or after several, which says whether another may follow before progress is saved. */
  startCheckpointTimer(): (calls?: number) => boolean {
    const turn = new CheckpointTimer(this.haltCheck.isHalted);
    return (calls = 1) => turn.mayGoOn(calls) && this.mayCall;
  }

  call({ stored, askedMs }: Claimed, { deliveries }: LoadedBatch, attempt: Attempt): Promise<CallResults> {
    const startMs = performance.now();
    let sentMs = 0;
    const sent = this.sender.send(deliveries, {
      journal: attempt.journal,
      isFirst: stored.attempts === 1 && stored.done === 0,
      retriedMs: stored.actions?.findLast(({ event }) => event === 'retried')?.atMs ?? 0,
      mayGoOn: this.sendsFiles ? this.startRunOfFiles() : this.startCheckpointTimer(),
      onSent: () => attempt.onSent(Math.ceil((sentMs = performance.now()) - askedMs)),
      signal: attempt.signal,
    });
    return sent.then((outcomes) => {
      const endMs = performance.now();
      this.durations.add(endMs - startMs);
      const last = outcomes.at(-1) as Outcome;
      return { outcomes, last, tookMs: Math.round(endMs - startMs), sentMs: Math.ceil((sentMs || endMs) - askedMs) };
    });
  }

  private get mayCall(): boolean {
    return (this.pausedUntilMs === 0 || performance.now() > this.pausedUntilMs) && !this.context.stopping.aborted;
  }

  private startRunOfFiles(): () => boolean {
    let endsMs: number | undefined;
    return () => performance.now() < (endsMs ??= performance.now() + RUN_OF_FILES_MS) && this.mayCall;
  }
}
