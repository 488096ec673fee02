import type { S3Target } from '#config';
import { locationOf } from '../location';
import { candidateName, fillName, parcelTag } from '../names';
import { nameInUse, outcomesOf, TAKEN_OVER } from '../outcomes';
import type { Outcome, Parcel, Sender, Sending } from '../sender';
import { Bucket, hasStatus, tolerateStatus } from './bucket';
import { upload } from './upload';

/** The metadata by which a parcel knows its own object. */
const OWNER = 'millrace-parcel';

/** Delivers objects at least once, and replaces none. */
export class S3Sender implements Sender {
  private readonly bucket: Bucket;
  private readonly location: string;

  constructor(private readonly target: S3Target) {
    this.bucket = new Bucket(target);
    this.location = locationOf(target);
  }

  send(parcels: Parcel[], sending: Sending): Promise<Outcome[]> {
    return outcomesOf(this.location, sending.signal, async (delivered) => {
      const waits = this.target.exists === 'wait';
      const records = waits ? [] : await sending.journal.load(parcels.map(({ id }) => id));
      for (const [index, parcel] of parcels.entries()) {
        if (index > 0 && !sending.mayGoOn()) return;
        const plainName = fillName(this.target.name, parcel.names);
        let name = records[index]?.name ?? plainName;
        for (let turn = 1; !(await this.put(parcel, name, sending)); turn++) {
          if (waits) throw nameInUse(name);
          name = candidateName(plainName, parcelTag(parcel), turn);
          // A repeat must keep this name, even if the plain one is free by then.
          const entry = { parcelId: parcel.id, staged: { hidden: '', name } };
          if (!(await sending.journal.record([entry]))) throw new Error(TAKEN_OVER);
        }
        delivered.push(name);
      }
    });
  }

  /** False if the name belongs to another object. */
  private async put(parcel: Parcel, name: string, sending: Sending): Promise<boolean> {
    const { bucket } = this;
    const { body, sizeBytes } = parcel;
    const key = bucket.prefix + name;
    const tag = parcelTag(parcel);
    try {
      // Looking first saves sending a large body in vain. An account that may only write is refused the look.
      const found = Buffer.isBuffer(body) ? undefined : await bucket.head(key).catch(tolerateStatus(403));
      if (found) return found.Metadata?.[OWNER] === tag;
      await upload(bucket, key, {
        content: Buffer.isBuffer(body) ? body : body(),
        sizeBytes,
        headers: { ContentType: parcel.gzipped ? 'application/gzip' : parcel.contentType, Metadata: { [OWNER]: tag } },
        onlyNew: true,
        signal: sending.signal,
      });
      return true;
    } catch (error) {
      if (!hasStatus(error, 412)) throw error;
      const found = await bucket.head(key);
      if (!found) throw error;
      return found.Metadata?.[OWNER] === tag;
    } finally {
      sending.onSent();
    }
  }

  close(): Promise<void> {
    return this.bucket.close();
  }
}
