/** A run or group is interrupted after this long, so that its progress is saved. */
const CHECKPOINT_MS = 100;
/** While calls are faster than this on average, saving so often would cost much of the time, and a turn may go on. */
const FAST_CALL_MS = 20;
const LONGEST_CHECKPOINT_MS = 1000;

/** Times the calls that a worker makes between one save of its progress and the next. */
export class CheckpointTimer {
  private readonly startMs = performance.now();
  private calls = 0;

  /** `isHalted` says that the destination is to get no calls for now. */
  constructor(private readonly isHalted: () => boolean) {}

  /** Counts `calls` more calls, and says whether another may follow before the next save. */
  mayGoOn(calls: number): boolean {
    const spentMs = performance.now() - this.startMs;
    this.calls += calls;
    const allowedMs = Math.min(LONGEST_CHECKPOINT_MS, this.calls * FAST_CALL_MS);
    return spentMs < CHECKPOINT_MS || (spentMs < allowedMs && !this.isHalted());
  }
}
