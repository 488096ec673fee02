import type { BlobReader, Range } from '#batching';
import type { Spill } from '#connectors';
import { inBlocks, KiB, MiB, whole } from '#core';
import type { RouteKeys } from '../scripting/route-keys';
import { GatheredReads } from './gathered-reads';
import type { Limits } from './limits';
import { RecentPayloads } from './recent-payloads';
import * as scripts from './scripts';

/** The longest string that a server takes by default. */
const MAX_STORED_BYTES = 500 * MiB;

/** Larger content goes in pieces, so that no write holds up the connection that all routes share. */
const MOST_ATTACHED_BYTES = 4 * MiB;
/** From this size, a file costs less than the store's log and memory do, from which it would have to move to a file. */
const WORTH_A_FILE_BYTES = 512 * KiB;
/** Many destinations may stream an item of up to this size at once, so they share each piece, and none reads ahead. */
const MOST_SHARED_BYTES = 32 * MiB;

const recent = new RecentPayloads();

/** A blob for a script to take up. With neither `spilled` nor `attachment`, its content is under its key already. */
export interface Upload {
  id: string;
  bytes: number;
  refs: number;
  /** Other blobs, which are kept for as long as this one is needed. */
  holds?: string[];
  /** It will not be needed soon. */
  cold?: true;
  spilled?: true;
  /** Its place among the call's attachments, from 1. */
  attachment?: number;
}

/** A route's blobs, wherever they are: under a key of the store, or in the spill under a name made from their id. */
export class Payloads implements BlobReader {
  private readonly reads: GatheredReads = new GatheredReads((blob, offset, bytes) => this.fetch(blob, offset, bytes));

  /** Those that are on their way. */
  private readonly pieces = new Map<string, Promise<Buffer>>();
  private keepsRecent = false;

  constructor(
    private readonly routeKeys: RouteKeys,
    readonly spill: Spill | undefined,
    /** The route's folder in the spill. */
    readonly folder: string,
    private readonly limits: () => Limits,
  ) {}

  /** For a process that delivers. From now on it keeps what it stores for a moment, and this shelf looks there first. */
  withRecent(): BlobReader {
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
      const size = Math.min(MiB, end - offset);
      const piece = await (bytes <= MOST_SHARED_BYTES
        ? this.fetchShared(blob, offset, size)
        : this.readStored(blob, offset, size));
      if (!piece) {
        yield* this.readSpilled(blob, offset, end - offset);
        return;
      }
      yield piece;
    }
  }

  async pages(batchId: string, first: number, count: number): Promise<Range[]> {
    const pages = await this.routeKeys.command<string[]>('lrange', `pages:${batchId}`, [first, first + count - 1]);
    if (pages.length === 0) throw new Error(`the list of the items in ${batchId} is no longer kept`);
    return pages.flatMap((page) => JSON.parse(page) as Range[]);
  }

  /** The largest content that `upload` takes. */
  get largestUpload(): number {
    return this.spill ? Infinity : Math.min(MAX_STORED_BYTES, this.routeKeys.connection.memoryLimitBytes * 0.4);
  }

  /** By the server that holds the route. */
  usedBytes(): Promise<number> {
    return this.routeKeys.measureMemory();
  }

  /** Streams content to the spill or, without one, to the store. It is swept away unless a script takes it up. */
  async upload(id: string, content: AsyncIterable<Buffer> | Buffer[] | Buffer, refs: number): Promise<Upload> {
    let bytes = 0;
    if (this.spill) {
      const counted = async function* (chunks: AsyncIterable<Buffer> | Buffer[]) {
        for await (const chunk of chunks) {
          bytes += chunk.length;
          yield chunk;
        }
      };
      if (Buffer.isBuffer(content)) bytes = content.length;
      await this.spill.put(this.spillName(id), Buffer.isBuffer(content) ? content : counted(content));
      return { id, bytes, refs, spilled: true };
    }
    for await (const chunk of inBlocks(content, MiB)) {
      const input = { blob: id, offset: bytes, limits: this.limits() };
      const { stored } = await this.routeKeys.run(scripts.upload, input, { attach: [chunk] });
      if (!stored) throw new Error('the store has no room for it now; set store.spill, or raise store.memory');
      bytes += chunk.length;
    }
    return { id, bytes, refs };
  }

  /** Adds content to a call's attachments, or uploads it: if it is large, or with `toSpill` if there is a spill. */
  async place(id: string, content: Buffer, refs: number, attach: Buffer[], toSpill: boolean): Promise<Upload> {
    if (this.keepsRecent) recent.add(id, content);
    if (content.length > MOST_ATTACHED_BYTES || (toSpill && this.spill)) return this.upload(id, content, refs);
    // On one machine the spill is as safe as the store. If it fails, the store will do.
    const prefersSpill =
      content.length >= WORTH_A_FILE_BYTES && this.spill?.isLocal && this.routeKeys.connection.isLocal;
    const upload = prefersSpill && (await this.upload(id, content, refs).catch(() => undefined));
    return upload || { id, bytes: content.length, refs, attachment: attach.push(content) };
  }

  async moveToSpill(blob: string): Promise<void> {
    const bytes = await this.routeKeys.command<number>('strlen', `payload:${blob}`);
    if (!this.spill) return;
    // An empty one needs no object, but it has to leave the list of those that are to be moved.
    if (bytes > 0) await this.spill.put(this.spillName(blob), this.stream(blob, 0, bytes));
    await this.routeKeys.run(scripts.spilled, { blob });
  }

  spillName(blob: string): string {
    return `${this.folder}/${blob}`;
  }

  private async fetch(blob: string, offset: number, bytes: number): Promise<Buffer> {
    return (await this.readStored(blob, offset, bytes)) ?? whole(this.readSpilled(blob, offset, bytes));
  }

  private fetchShared(blob: string, offset: number, bytes: number): Promise<Buffer> {
    const name = `${blob} ${offset} ${bytes}`;
    const piece = this.pieces.get(name) ?? this.fetch(blob, offset, bytes).finally(() => this.pieces.delete(name));
    this.pieces.set(name, piece);
    return piece;
  }

  private async readStored(blob: string, offset: number, bytes: number): Promise<Buffer | undefined> {
    const range = [offset, offset + bytes - 1];
    const piece = await this.routeKeys.command<Buffer>('getrange', `payload:${blob}`, range, { binary: true });
    return piece.length === bytes ? piece : undefined;
  }

  private readSpilled(blob: string, offset: number, bytes: number): AsyncIterable<Buffer> {
    if (!this.spill) throw new Error(`the payload ${blob} is not in the store, and no store.spill is set`);
    return this.spill.read(this.spillName(blob), offset, bytes);
  }
}
