import {
  fileNameAt,
  readWaits,
  Refusal,
  sizeAt,
  type BatchLocation,
  type DestinationWait,
  type SealedRecord,
  type TraceReader,
} from '#store';
import { waitBehind, waitOf, type Wait } from './batch-waits';
import type { Batch } from './schemas';
import { batchView } from './views';

/** Adds to batches what their records alone do not tell: the file's name and size, and what each waits for. For one answer. */
export class BatchDescriber {
  private waits?: Promise<Map<string, DestinationWait>>;

  constructor(private readonly traces: TraceReader) {}

  async describe(location: BatchLocation, died = false): Promise<Batch> {
    const batch = batchView(location, died);
    const [name, size, wait] = await Promise.all([
      fileNameAt(this.traces.admin, location),
      this.sizeOf(location),
      batch.state === 'pending' ? this.waitOf(location.record as SealedRecord) : undefined,
    ]);
    // Nothing will try it again.
    const failing = wait?.waitsFor === 'configuration' ? undefined : batch.failing;
    return { ...batch, name, ...size, ...wait, failing };
  }

  private async sizeOf(location: BatchLocation): Promise<Pick<Batch, 'bytes' | 'compress'> | undefined> {
    try {
      const { sizeBytes, sentIn } = await sizeAt(this.traces.admin, location);
      return { bytes: sizeBytes, compress: sentIn?.name };
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  }

  /** For one that is pending. */
  async waitOf(record: SealedRecord): Promise<Wait> {
    const wait = (await (this.waits ??= readWaits(this.traces.admin))).get(record.head.destination);
    const own = waitOf(record, wait);
    if (!record.behind || own.waitsFor === 'configuration' || record.stored.skip) return own;
    const first = await this.traces.batches.get(record.behind);
    const ahead = first && batchView({ record: first });
    if (!first?.stored || ahead?.state !== 'pending') return waitBehind(record.behind, ahead);
    return own.waitsFor === 'pause' ? own : waitBehind(record.behind, { ...ahead, ...waitOf(first, wait) });
  }
}
