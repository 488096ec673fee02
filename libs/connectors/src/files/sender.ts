import type { SenderOptions } from '../connector';
import type { FileRecord } from '../sending/journal';
import { outcomesOf } from '../sending/outcomes';
import { ResumingSender } from '../sending/resuming-sender';
import type { Outcome, Parcel, Sender, Sending, Transport } from '../sending/sender';
import { FileDelivery } from './delivery';
import { DirectDelivery } from './direct-delivery';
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

  send(parcels: Parcel[], sending: Sending, records: (FileRecord | undefined)[]): Promise<Outcome[]> {
    const { outbox, staging, ordered } = this;
    const delivery = staging
      ? new FileDelivery(outbox, staging, sending, ordered)
      : new DirectDelivery(outbox, sending);
    return outcomesOf(outbox.location, parcels.length, sending.signal, (delivered) =>
      delivery.run(parcels, records, delivered),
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
