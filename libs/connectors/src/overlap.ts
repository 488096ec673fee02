/** Maps with at most `limit` steps at once. After a failure it starts no more, and throws once the others have ended. */
export async function mapOverlapped<T, U>(
  list: readonly T[],
  limit: number,
  step: (entry: T, index: number) => Promise<U>,
): Promise<U[]> {
  const results = new Array<U>(list.length);
  const failures: unknown[] = [];
  let next = 0;
  const work = async () => {
    while (next < list.length && failures.length === 0) {
      const index = next++;
      try {
        results[index] = await step(list[index] as T, index);
      } catch (error) {
        failures.push(error);
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, list.length) }, work));
  if (failures.length > 0) throw failures[0];
  return results;
}

/** Like `Promise.all`, but it throws only once all have ended. */
export async function allEnded<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

/** Keeps a few promises running, and hands their results back in order. One that nobody waits for may fail quietly. */
export class Pipeline<T> {
  private readonly running: Promise<T>[] = [];

  get length(): number {
    return this.running.length;
  }

  add(promise: Promise<T>): void {
    promise.catch(() => undefined);
    this.running.push(promise);
  }

  next(): Promise<T> {
    return this.running.shift() as Promise<T>;
  }

  async settle(): Promise<void> {
    await Promise.allSettled(this.running);
  }
}

/** Lets a bounded number of tasks run at once. The others wait their turn. */
export class Semaphore {
  private readonly waiting: { places: number; admit: () => void }[] = [];

  constructor(private free: number) {}

  /** A task may count as several, up to all that there are. */
  async pass<T>(task: () => Promise<T>, places = 1): Promise<T> {
    if (this.free >= places && this.waiting.length === 0) this.free -= places;
    else await new Promise<void>((admit) => this.waiting.push({ places, admit }));
    try {
      return await task();
    } finally {
      this.free += places;
      for (let next = this.waiting[0]; next && next.places <= this.free; next = this.waiting[0]) {
        this.free -= next.places;
        this.waiting.shift()?.admit();
      }
    }
  }
}
