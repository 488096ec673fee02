import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { inBlocks, MiB } from '#core';
import type { RouteStore } from '../route-store';
import * as scripts from './scripts';

/** Files are written in blocks of this size. Cutting them here copies the bytes once for both. */
const BLOCK_BYTES = MiB;
/** How far sending may be ahead of keeping. */
const AHEAD_BLOCKS = 2;

type Bytes = AsyncIterable<Buffer>;

interface Output {
  sizeBytes: number | undefined;
  body: () => Bytes;
}

/**
 * For a delivery whose bytes would differ on each attempt: keeps those of the first. They stay for as long as `owner` is
 * needed, which is the blob of the delivery's first row.
 */
export class KeptOutput {
  private kept?: { blob: string; bytes: number };

  constructor(
    private readonly store: RouteStore,
    private readonly key: { delivery: string; owner: string },
    private readonly make: () => Bytes,
  ) {}

  /** The bytes are durable when this resolves. */
  async beforeSending(): Promise<Output> {
    if (!(await this.isKept())) await this.keep(this.make());
    return this.output();
  }

  /**
   * For a receiver that sees nothing of a body that fails. The bytes are durable before the last of them is given, so any
   * two bodies that end have the same bytes.
   */
  async whileSending(): Promise<Output> {
    await this.isKept();
    return this.output();
  }

  private output(): Output {
    return {
      sizeBytes: this.kept?.bytes,
      body: () => (this.kept ? this.store.payloads.stream(this.kept.blob, 0, this.kept.bytes) : this.madeAndKept()),
    };
  }

  private async isKept(): Promise<boolean> {
    ({ kept: this.kept } = await this.store.routeKeys.run(scripts.keepOutput, this.key, { durable: true }));
    return !!this.kept;
  }

  /** False if another worker's bytes were kept first. */
  private async keep(content: Bytes): Promise<boolean> {
    const { routeKeys, payloads } = this.store;
    // The name of a bulk's blob has a `~`, and such a blob is kept for replay.
    const upload = await payloads.upload(`${this.key.owner.replace('~', '!')}-${randomUUID()}`, content, 1);
    ({ kept: this.kept } = await routeKeys.run(scripts.keepOutput, { ...this.key, upload }, { durable: true }));
    if (!this.kept) throw new Error('another worker has finished it');
    return this.kept.blob === upload.id;
  }

  private async *madeAndKept(): Bytes {
    const copy = new PassThrough({ objectMode: true, highWaterMark: AHEAD_BLOCKS });
    const keeping = this.keep(copy);
    const ended = keeping.catch(() => undefined);
    let last: Buffer | undefined;
    try {
      for await (const block of inBlocks(this.make(), BLOCK_BYTES)) {
        if (!copy.write(block)) await Promise.race([new Promise((resolve) => copy.once('drain', resolve)), keeping]);
        if (last) yield last;
        last = block;
      }
      copy.end();
      if (!(await keeping)) throw new Error('another worker has begun to send it');
    } finally {
      // An upload whose content has not ended fails, and is not kept.
      copy.destroy();
      await ended;
    }
    if (last) yield last;
  }
}
