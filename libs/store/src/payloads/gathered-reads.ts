import { KiB, MiB } from '#core';

/** Fetching a gap of this size costs about as much as another read. */
const GAP_BYTES = 16 * KiB;
const MOST_BYTES = 2 * MiB;

type Fetch = (blob: string, offset: number, bytes: number) => Promise<Buffer>;

interface WantedRange {
  offset: number;
  end: number;
  resolve(piece: Buffer): void;
  reject(error: unknown): void;
}

/** Batches that are claimed together mostly lie side by side, so the reads of one moment share their fetches. */
export class GatheredReads {
  private wishes?: Map<string, WantedRange[]>;

  constructor(private readonly fetch: Fetch) {}

  read(blob: string, offset: number, bytes: number): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      if (!this.wishes) process.nextTick(() => this.fetchAll());
      this.wishes ??= new Map();
      const wish = { offset, end: offset + bytes, resolve, reject };
      if (!this.wishes.get(blob)?.push(wish)) this.wishes.set(blob, [wish]);
    });
  }

  private fetchAll(): void {
    const { wishes = [] } = this;
    this.wishes = undefined;
    for (const [blob, all] of wishes) {
      let group: WantedRange[] = [];
      let [start, end] = [0, 0];
      for (const wish of all.sort((a, b) => a.offset - b.offset)) {
        if (group.length > 0 && (wish.offset > end + GAP_BYTES || wish.end - start > MOST_BYTES)) {
          this.fetchFor(group, blob, start, end);
          group = [];
        }
        if (group.push(wish) === 1) start = wish.offset;
        end = Math.max(end, wish.end);
      }
      this.fetchFor(group, blob, start, end);
    }
  }

  private fetchFor(group: WantedRange[], blob: string, start: number, end: number): void {
    this.fetch(blob, start, end - start).then(
      (bytes) => group.forEach((wish) => wish.resolve(bytes.subarray(wish.offset - start, wish.end - start))),
      (error: unknown) => group.forEach((wish) => wish.reject(error)),
    );
  }
}
