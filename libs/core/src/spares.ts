import { KiB, MiB } from './units';

/** Smaller buffers are cheap to make. */
const LEAST_BYTES = 16 * KiB;
const MOST_SPARE_BYTES = 32 * MiB;
const KEPT_MS = 2000;

/**
 * Buffers that are used again. A new one for each block of a large file costs more than moving the block does, in page
 * faults and collections. One that is never given back is collected like any other.
 */
export class Spares {
  private readonly lent = new WeakSet<Buffer>();
  private readonly spare: Buffer[] = [];
  private spareBytes = 0;
  private expiry?: NodeJS.Timeout;

  constructor(private readonly make: (sizeBytes: number) => Buffer) {}

  /** Its content is arbitrary. */
  take(sizeBytes: number): Buffer {
    if (sizeBytes < LEAST_BYTES) return this.make(sizeBytes);
    const at = this.spare.findLastIndex(({ length }) => length === sizeBytes);
    const buffer = at < 0 ? this.make(sizeBytes) : this.remove(at);
    this.lent.add(buffer);
    return buffer;
  }

  /** Nothing may use the buffer or a view of it afterwards. Any but the very object that `take` gave is left alone. */
  giveBack(buffer: Buffer): void {
    if (!this.lent.delete(buffer)) return;
    this.spare.push(buffer);
    this.spareBytes += buffer.length;
    this.keepAtMost(MOST_SPARE_BYTES);
    this.expiry = this.expiry?.refresh() ?? setTimeout(() => this.keepAtMost(0), KEPT_MS).unref();
  }

  private keepAtMost(bytes: number): void {
    while (this.spareBytes > bytes) this.remove(0);
  }

  private remove(at: number): Buffer {
    const [buffer] = this.spare.splice(at, 1) as [Buffer];
    this.spareBytes -= buffer.length;
    return buffer;
  }
}

/** Files are read into these, and whatever writes a stream gives them back. So whoever passes a chunk on gives it up. */
export const spares = new Spares((sizeBytes) => Buffer.allocUnsafe(sizeBytes));

/** The filled part of a buffer. A full one stays the same object, so that it can be given back. */
export function filledPart(buffer: Buffer, filledBytes: number): Buffer {
  return filledBytes === buffer.length ? buffer : buffer.subarray(0, filledBytes);
}
