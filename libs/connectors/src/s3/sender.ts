import type { S3Target } from '#config';
import type { FileNames, FileRecord } from '../journal';
import { locationOf } from '../location';
import { NameReservation } from '../name-reservation';
import { candidateName, fillName, givesUniqueNames, parcelTag } from '../names';
import { mustRecord, nameInUse, outcomesOf } from '../outcomes';
import type { Outcome, Parcel, Sending, Transport } from '../sender';
import { Bucket, hasStatus, S3Error, tolerateStatus } from './bucket';
import { upload } from './upload';

/** The metadata by which a parcel knows its own object. */
const OWNER = 'millrace-parcel';

/** Delivers objects at least once, and replaces none. */
export class S3Sender implements Transport {
  private readonly bucket: Bucket;
  private readonly location: string;
  private readonly hasUniqueNames: boolean;

  constructor(
    private readonly target: S3Target,
    private readonly names: FileNames,
  ) {
    this.bucket = new Bucket(target);
    this.location = locationOf(target);
    this.hasUniqueNames = givesUniqueNames(target.name);
  }

  send(parcels: Parcel[], sending: Sending, records: (FileRecord | undefined)[]): Promise<Outcome[]> {
    return outcomesOf(this.location, sending.signal, async (delivered) => {
      const reservation = new NameReservation(this.names);
      try {
        // A server may ignore If-None-Match, and one bucket may be reached by several addresses.
        const server = `s3:${this.bucket.name}`;
        const holders = (this.hasUniqueNames ? [] : parcels).map((parcel) => {
          const name = this.bucket.prefix + fillName(this.target.name, parcel.names);
          return { holder: { tag: parcelTag(parcel), name, server } };
        });
        await reservation.reserve(holders);
        for (const [index, parcel] of parcels.entries()) {
          if (index > 0 && !sending.mayGoOn()) return;
          delivered.push(await this.sendOne(parcel, records[index], reservation, sending));
        }
      } finally {
        await reservation.release();
      }
    });
  }

  /** Gives the object's name. */
  private async sendOne(
    parcel: Parcel,
    record: FileRecord | undefined,
    reservation: NameReservation,
    sending: Sending,
  ): Promise<string> {
    const tag = parcelTag(parcel);
    const plainName = fillName(this.target.name, parcel.names);
    let name = record?.name ?? plainName;
    await reservation.turn(tag);
    try {
      for (let turn = 1; !(await this.put(parcel, name, sending)); turn++) {
        if (this.target.exists === 'wait') throw nameInUse(name, this.target.name);
        name = candidateName(plainName, tag, turn);
        // A repeat must keep this name, even if the plain one is free by then.
        await mustRecord(sending.journal, [{ parcelId: parcel.id, record: { hidden: '', name } }]);
      }
      return name;
    } catch (error) {
      if (error instanceof S3Error && error.status === undefined) reservation.keep(tag);
      throw error;
    }
  }

  /** False if the name belongs to another object. */
  private async put(parcel: Parcel, name: string, sending: Sending): Promise<boolean> {
    const { bucket } = this;
    const { body, sizeBytes } = parcel;
    const key = bucket.prefix + name;
    const tag = parcelTag(parcel);
    try {
      // Looking first guards against a server that ignores If-None-Match, and saves sending a large body in vain.
      // An account that may only write is refused the look.
      const looks = !this.hasUniqueNames || parcel.attempt > 1 || !Buffer.isBuffer(body);
      const found = looks ? await bucket.head(key).catch(tolerateStatus(403)) : undefined;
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
