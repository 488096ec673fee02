import { constants } from 'node:fs';
import { filledPart, KiB, MiB, Spares, spares } from '#core';
import { type OpenFile, tolerate } from '../files/file-system';
import { Gate } from '../overlap';
import type { SystemCalls } from './system-calls';

/** This much of every file goes through the page cache, so a file of ordinary size is read back from memory. */
export const CACHED_BYTES = 8 * MiB;
/** Direct transfers must be aligned to the disk's sectors, in the file and in memory. */
const SECTOR_BYTES = 4 * KiB;
/** A block, and a sector for one that begins in the middle of another. */
const STAGE_BYTES = MiB + SECTOR_BYTES;

/**
 * A disk that takes longer than this over a block is better served by the cache, which spares it the reading back. It is
 * judged on the average, and on a few blocks at least.
 */
const SLOW_BLOCK_MS = 8;
const BLOCKS_OF_GRACE = 16;

/** The system reads nothing ahead for direct transfers. These last while the disk does other work, and all files share them. */
const BLOCKS_UNDER_WAY = 12;
let directFiles = 0;
/** The others wait their turn, which leaves threads for other work, and keeps the wait out of a block's time. */
const BLOCKS_AT_THE_DISK = 2;

const Resizable = ArrayBuffer as new (sizeBytes: number, options: { maxByteLength: number }) => ArrayBuffer;
/** Unlike any other, a resizable buffer begins at the start of a page. */
const stages = new Spares((sizeBytes) => Buffer.from(new Resizable(sizeBytes, { maxByteLength: sizeBytes })));

/**
 * A file whose blocks past `CACHED_BYTES` go straight to the disk or come straight from it. They have to be synced
 * anyway, and caching them takes more processor time than all else that is done to them. The cache is used after
 * all if the file system refuses, or the disk is slow.
 */
export class UncachedFile implements OpenFile {
  readonly blockBytes = MiB;
  private direct?: Promise<number | undefined>;
  private readonly disk = new Gate(BLOCKS_AT_THE_DISK);
  private hasCachedWrites = false;
  /** Direct transfers end once this is used up. */
  private creditMs = BLOCKS_OF_GRACE * SLOW_BLOCK_MS;

  constructor(
    private readonly cached: OpenFile,
    private readonly calls: SystemCalls,
    private readonly fd: number,
    private readonly mode: 'read' | 'write',
  ) {}

  get depth(): number {
    return Math.max(this.cached.depth, this.direct ? Math.floor(BLOCKS_UNDER_WAY / directFiles) : 0);
  }

  /** Opened by its descriptor, since the name may lead to another file by now. */
  private openDirect(): Promise<number | undefined> {
    directFiles++;
    const flags = constants.O_DIRECT | (this.mode === 'read' ? constants.O_RDONLY : constants.O_WRONLY);
    return this.calls.quick<number>('open', `/proc/self/fd/${this.fd}`, flags).catch(() => undefined);
  }

  /** How many bytes were moved, which is none if they cannot be moved directly. */
  private async transfer(stage: Buffer, offset: number, sizeBytes: number): Promise<number> {
    const fd = await (this.direct ??= this.openDirect());
    const startMs = performance.now();
    const movedBytes =
      fd === undefined
        ? undefined
        : await this.calls.slow<number>(this.mode, fd, stage, 0, sizeBytes, offset).catch(tolerate('EINVAL'));
    this.creditMs += movedBytes === undefined ? -Infinity : SLOW_BLOCK_MS - (performance.now() - startMs);
    return movedBytes ?? 0;
  }

  private goesDirectly(offset: number, sizeBytes: number): boolean {
    return offset >= CACHED_BYTES && sizeBytes === this.blockBytes && this.creditMs > 0;
  }

  read(offset: number, sizeBytes: number): Promise<Buffer> {
    return this.disk.pass(() => this.readNow(offset, sizeBytes));
  }

  write(offset: number, block: Buffer): Promise<void> {
    return this.disk.pass(() => this.writeNow(offset, block));
  }

  private async readNow(offset: number, sizeBytes: number): Promise<Buffer> {
    if (!this.goesDirectly(offset, sizeBytes)) return this.cached.read(offset, sizeBytes);
    const stage = stages.take(STAGE_BYTES);
    const start = offset % SECTOR_BYTES;
    const end = await this.transfer(stage, offset - start, start === 0 ? sizeBytes : STAGE_BYTES);
    const block = spares.take(sizeBytes);
    const readBytes = end > start ? stage.copy(block, 0, start, end) : 0;
    stages.giveBack(stage);
    if (readBytes > 0) return filledPart(block, readBytes);
    spares.giveBack(block);
    return this.cached.read(offset, sizeBytes);
  }

  private async writeNow(offset: number, block: Buffer): Promise<void> {
    let writtenBytes = 0;
    if (this.goesDirectly(offset, block.length)) {
      const stage = stages.take(STAGE_BYTES);
      writtenBytes = await this.transfer(stage, offset, block.copy(stage));
      stages.giveBack(stage);
    }
    if (writtenBytes === block.length) return;
    this.hasCachedWrites = true;
    await this.cached.write(offset + writtenBytes, block.subarray(writtenBytes));
  }

  facts(): ReturnType<OpenFile['facts']> {
    return this.cached.facts();
  }

  /** Direct writes leave a sync nothing to do. */
  async syncAhead(): Promise<void> {
    if (!this.hasCachedWrites) return;
    this.hasCachedWrites = false;
    await this.sync();
  }

  /** A sync covers the file, whichever descriptor wrote to it. */
  sync(): Promise<void> {
    return this.cached.sync();
  }

  async close(): Promise<void> {
    if (this.direct) directFiles--;
    try {
      const fd = await this.direct;
      if (fd !== undefined) await this.calls.quick('close', fd);
    } finally {
      await this.cached.close();
    }
  }
}
