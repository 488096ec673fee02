import type { SenderOptions } from '../connector';
import type { FileRecord } from '../sending/journal';
import { outcomesOf } from '../sending/outcomes';
import { ResumingSender } from '../sending/resuming-sender';
import type { Delivery, Outcome, Sender, Sending, Transport } from '../sending/sender';
import { StagedWrite } from './delivery';
import { DirectWrite } from './direct-delivery';
import type { FileSystem } from './file-system';
import { Outbox } from './outbox';
import type { FileTarget } from './settings';
import { Staging } from './staging';

/** Delivers files to a folder or an SFTP server: exactly once, or with `staging: none` at least once. */
class FileSender implements Transport {
  private readonly staging?: Staging;

  constructor(
    private readonly outbox: Outbox,
    private readonly ordered: boolean,
  ) {
    if (outbox.staging !== undefined) this.staging = new Staging(outbox, outbox.staging);
  }

  send(deliveries: Delivery[], sending: Sending, records: (FileRecord | undefined)[]): Promise<Outcome[]> {
    const { outbox, staging, ordered } = this;
    const write = staging ? new StagedWrite(outbox, staging, sending, ordered) : new DirectWrite(outbox, sending);
    return outcomesOf(outbox.location, deliveries.length, sending.signal, (delivered) =>
      write.run(deliveries, records, delivered),
    );
  }

  close(): Promise<void> {
    return this.outbox.fs.close();
  }
}

export function createFileSender(fs: FileSystem, target: FileTarget, { isOrdered, records }: SenderOptions): Sender {
  const outbox = new Outbox(fs, target, records);
  return new ResumingSender(new FileSender(outbox, isOrdered), records, outbox);
}
