import { MiB } from '#core';

const ALL_BYTES = 24 * MiB;
const KEPT_MS = 3000;

interface Kept {
  start: number;
  bytes: number;
  atMs: number;
}

/**
 * Copies of the payloads that this process has just stored. Where it also delivers them, most are never read back from the
 * store. They lie in one buffer, in which the newest overwrite the oldest, so that they cost the garbage collector nothing.
 */
export class RecentPayloads {
  private buffer?: Buffer;
  /** Oldest first. */
  private readonly kept = new Map<string, Kept>();
  private end = 0;

  constructor(private readonly allBytes = ALL_BYTES) {}

  add(blob: string, content: Buffer): void {
    if (content.length === 0 || content.length > this.allBytes / 4) return;
    const atMs = performance.now();
    const wraps = this.end + content.length > this.allBytes;
    const start = wraps ? 0 : this.end;
    for (const [id, old] of this.kept) {
      const isPassed = wraps && old.start >= this.end;
      const isOverwritten = old.start >= start && old.start < start + content.length;
      if (!isPassed && !isOverwritten && old.atMs > atMs - KEPT_MS) break;
      this.kept.delete(id);
    }
    // Under light traffic, only the start of the buffer ever takes up memory.
    const at = this.kept.size === 0 ? 0 : start;
    this.end = at + content.copy((this.buffer ??= Buffer.allocUnsafeSlow(this.allBytes)), at);
    this.kept.delete(blob);
    this.kept.set(blob, { start: at, bytes: content.length, atMs });
  }

  /** The caller may change what it gets. */
  read(blob: string, offset: number, bytes: number): Buffer | undefined {
    const kept = this.kept.get(blob);
    if (!kept || offset + bytes > kept.bytes || kept.atMs <= performance.now() - KEPT_MS) return undefined;
    return Buffer.copyBytesFrom(this.buffer as Buffer, kept.start + offset, bytes);
  }
}
