import type { Batcher } from '../batches/batcher';
import type { Range } from '../batches/ranges';
import type { Bulk } from '../bulks/bulk';
import type { BlobReader } from './contents';

/** Keeps batches' contents where there is no store. */
export class MemoryBlobs implements BlobReader {
  private readonly blobs = new Map<string, Buffer>();
  private readonly pagesById = new Map<string, Range[][]>();

  /** `batcher` has assigned the bulk. */
  keep({ manifest, payload }: Bulk, batcher: Batcher): void {
    if (manifest.blob) this.blobs.set(manifest.blob, payload);
    for (const { id, ranges } of batcher.pages) this.pagesById.set(id, [...(this.pagesById.get(id) ?? []), ranges]);
  }

  async read(blob: string, offset: number, bytes: number): Promise<Buffer> {
    const found = this.blobs.get(blob)?.subarray(offset, offset + bytes);
    if (found?.length !== bytes) throw new RangeError(`${blob} has no ${bytes} bytes at ${offset}`);
    return Buffer.from(found);
  }

  async *stream(blob: string, offset: number, bytes: number): AsyncIterable<Buffer> {
    yield await this.read(blob, offset, bytes);
  }

  async pages(batchId: string, first: number, count: number): Promise<Range[]> {
    return (this.pagesById.get(batchId) ?? []).slice(first, first + count).flat();
  }
}
