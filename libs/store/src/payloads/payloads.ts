import type { Range, Shelf } from '#batching';
import type { Spill } from '#connectors';
import { MiB, whole } from '#core';
import { gauge } from '../operating/scripts';
import { GatheredReads } from './gathered-reads';
import type { Limits } from './limits';
import { RecentPayloads } from './recent-payloads';
import type { Space } from '../scripting/space';
import * as scripts from './scripts';

/** The longest string that a server takes by default. */
const MAX_STORED_BYTES = 500 * MiB;

const recent = new RecentPayloads();

/** A blob for a script to take up. With neither `spilled` nor `attachment`, its content is under its key already. */
export interface Upload {
  id: string;
  bytes: number;
  refs: number;
  /** Other blobs, which are kept for as long as this one is needed. */
  holds?: string[];
  spilled?: true;
  /** Its place among the call's attachments, from 1. */
  attachment?: number;
}

/** A route's blobs, wherever they are: under a key of the store, or in the spill under a name made from their id. */
export class Payloads implements Shelf {
  private readonly reads: GatheredReads = new GatheredReads(
    async (blob, offset, bytes) =>
      (await this.readStored(blob, offset, bytes)) ?? whole(this.readSpilled(blob, offset, bytes)),
  );

  private keepsRecent = false;

  constructor(
    private readonly space: Space,
    readonly spill: Spill | undefined,
    /** The route's folder in the spill. */
    readonly folder: string,
  ) {}

  /** For a process that delivers. From now on it keeps what it stores for a moment, and this shelf looks there first. */
  withRecent(): Shelf {
    this.keepsRecent = true;
    return {
      read: async (blob, offset, bytes) => recent.read(blob, offset, bytes) ?? this.read(blob, offset, bytes),
      stream: (blob, offset, bytes) => this.stream(blob, offset, bytes),
      pages: (batchId, first, count) => this.pages(batchId, first, count),
    };
  }

  async read(blob: string, offset: number, bytes: number): Promise<Buffer> {
    return bytes === 0 ? Buffer.alloc(0) : this.reads.read(blob, offset, bytes);
  }

  async *stream(blob: string, offset: number, bytes: number): AsyncIterable<Buffer> {
    for (const end = offset + bytes; offset < end; offset += MiB) {
      const piece = await this.readStored(blob, offset, Math.min(MiB, end - offset));
      if (!piece) {
        yield* this.readSpilled(blob, offset, end - offset);
        return;
      }
      yield piece;
    }
  }

  async pages(batchId: string, first: number, count: number): Promise<Range[]> {
    const pages = await this.space.command<string[]>('lrange', `pages:${batchId}`, [first, first + count - 1]);
    if (pages.length === 0) throw new Error(`the list of the items in ${batchId} is no longer kept`);
    return pages.flatMap((page) => JSON.parse(page) as Range[]);
  }

  /** The largest content that `upload` takes. */
  largestUpload({ memoryBytes }: Limits): number {
    return this.spill ? Infinity : Math.min(MAX_STORED_BYTES, memoryBytes * 0.4);
  }

  /** By the server that holds the route. */
  async usedBytes(): Promise<number> {
    return (await this.space.run(gauge, {})).usedBytes;
  }

  /** Streams content to the spill or, without one, to the store. It is swept away unless a script takes it up. */
  async upload(id: string, content: AsyncIterable<Buffer> | Buffer[], refs: number, limits: Limits): Promise<Upload> {
    let bytes = 0;
    if (this.spill) {
      const counted = async function* () {
        for await (const chunk of content) {
          bytes += chunk.length;
          yield chunk;
        }
      };
      await this.spill.put(this.spillName(id), counted());
      return { id, bytes, refs, spilled: true };
    }
    for await (const chunk of content) {
      const input = { blob: id, offset: bytes, limits };
      const { stored } = await this.space.run(scripts.upload, input, { attach: [chunk] });
      if (!stored) throw new Error('the store has no room for it now; set store.spill, or raise store.memory');
      bytes += chunk.length;
    }
    return { id, bytes, refs };
  }

  /** Adds content to a call's attachments or, with `toSpill`, writes it to the spill if there is one. */
  async place(id: string, content: Buffer, refs: number, attach: Buffer[], toSpill: boolean): Promise<Upload> {
    const upload = { id, bytes: content.length, refs };
    if (this.keepsRecent) recent.add(id, content);
    if (!toSpill || !this.spill) return { ...upload, attachment: attach.push(content) };
    await this.spill.put(this.spillName(id), content);
    return { ...upload, spilled: true };
  }

  async moveToSpill(blob: string): Promise<void> {
    const bytes = await this.space.command<number>('strlen', `payload:${blob}`);
    if (!this.spill) return;
    // An empty one needs no object, but it has to leave the list of those that are to be moved.
    if (bytes > 0) await this.spill.put(this.spillName(blob), this.stream(blob, 0, bytes));
    await this.space.run(scripts.spilled, { blob });
  }

  spillName(blob: string): string {
    return `${this.folder}/${blob}`;
  }

  private async readStored(blob: string, offset: number, bytes: number): Promise<Buffer | undefined> {
    const range = [offset, offset + bytes - 1];
    const piece = await this.space.command<Buffer>('getrange', `payload:${blob}`, range, { binary: true });
    return piece.length === bytes ? piece : undefined;
  }

  private readSpilled(blob: string, offset: number, bytes: number): AsyncIterable<Buffer> {
    if (!this.spill) throw new Error(`the payload ${blob} is not in the store, and no store.spill is set`);
    return this.spill.read(this.spillName(blob), offset, bytes);
  }
}
