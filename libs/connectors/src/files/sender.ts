import type { FolderTarget, SftpTarget } from '#config';
import { locationOf } from '../location';
import { outcomesOf } from '../outcomes';
import type { Outcome, Parcel, Sender, Sending } from '../sender';
import { FileDelivery } from './delivery';
import type { FileSystem } from './file-system';

/** Delivers files exactly once, to a folder or an SFTP server. */
export class FileSender implements Sender {
  private readonly location: string;

  constructor(
    private readonly fs: FileSystem,
    private readonly target: FolderTarget | SftpTarget,
    private readonly ordered = true,
  ) {
    this.location = locationOf(target);
  }

  send(parcels: Parcel[], sending: Sending): Promise<Outcome[]> {
    return outcomesOf(this.location, sending.signal, (delivered) =>
      new FileDelivery(this.fs, this.target, this.location, sending, this.ordered).run(parcels, delivered),
    );
  }

  close(): Promise<void> {
    return this.fs.close();
  }
}
