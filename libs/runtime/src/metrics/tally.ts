export const DURATION_BOUNDS_MS = [5, 25, 100, 250, 1000, 2500, 10_000, 30_000];

/** How long the attempts at one destination took. */
export class Durations {
  /** For each bound, the attempts that took no longer than it but longer than the one before. */
  readonly buckets = DURATION_BOUNDS_MS.map(() => 0);
  count = 0;
  sumMs = 0;

  constructor(readonly labels: { route: string; destination: string }) {}

  add(tookMs: number): void {
    const at = DURATION_BOUNDS_MS.findIndex((boundMs) => tookMs <= boundMs);
    if (at >= 0) this.buckets[at] = (this.buckets[at] ?? 0) + 1;
    this.count++;
    this.sumMs += tookMs;
  }
}

/** What this process has done, as plain numbers, so that counting costs next to nothing and needs no library. */
class Tally {
  readonly durations = new Map<string, Durations>();

  deliveries(route: string, destination: string): Durations {
    const key = `${route}.${destination}`;
    const durations = this.durations.get(key) ?? new Durations({ route, destination });
    this.durations.set(key, durations);
    return durations;
  }

  /** Forgets the destinations that are no longer configured. */
  keepOnly(isConfigured: (labels: Durations['labels']) => boolean): void {
    for (const [key, { labels }] of this.durations) if (!isConfigured(labels)) this.durations.delete(key);
  }
}

export const tally = new Tally();
