import { createHash } from 'node:crypto';
import type { HeadObjectCommandOutput } from '@aws-sdk/client-s3';
import { sizeOf } from '../files/own-file';
import { locationOf } from '../location';
import { Marker } from '../marker';
import type { FileNames, FileRecord } from '../sending/journal';
import { NameReservation } from '../sending/name-reservation';
import { candidateName, deliveryTag, digest, fillName, givesUniqueNames } from '../sending/names';
import { mustRecord, nameInUse, outcomesOf } from '../sending/outcomes';
import type { Delivery, Outcome, Sending, Transport } from '../sending/sender';
import { Bucket, hasStatus, S3Error, tolerateStatus } from './bucket';
import type { S3Target } from './connector';
import { upload } from './upload';

/** The metadata by which a delivery knows its own object. */
const OWNER = 'millrace-parcel';
/** The metadata that stays the same when a batch is sealed again after a restore, and gets another id. */
const ORIGIN = 'millrace-origin';

function metadataOf(delivery: Delivery): Record<string, string> {
  const { names, acceptedMs } = delivery;
  const origin = acceptedMs === undefined ? undefined : digest(names.route, names.destination, String(acceptedMs));
  return { [OWNER]: deliveryTag(delivery), ...(origin && { [ORIGIN]: origin }) };
}

async function hashOf(content: Iterable<Buffer> | AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash('sha256');
  for await (const block of content) hash.update(block);
  return hash.digest('hex');
}

/** Delivers objects at least once, and replaces none. */
export class S3Sender implements Transport {
  private readonly bucket: Bucket;
  private readonly location: string;
  private readonly hasUniqueNames: boolean;
  private readonly marker?: Marker;

  constructor(
    private readonly target: S3Target,
    private readonly names: FileNames,
  ) {
    this.bucket = new Bucket(target);
    this.location = locationOf(target);
    this.hasUniqueNames = givesUniqueNames(target.name);
    this.marker = Marker.from(target);
  }

  send(deliveries: Delivery[], sending: Sending, records: (FileRecord | undefined)[]): Promise<Outcome[]> {
    return outcomesOf(this.location, deliveries.length, sending.signal, async (delivered) => {
      const reservation = new NameReservation(this.names);
      try {
        // A server may ignore If-None-Match, and one bucket may be reached by several addresses.
        const server = `s3:${this.bucket.name}`;
        const holders = (this.hasUniqueNames ? [] : deliveries).map((delivery) => {
          const name = this.bucket.prefix + fillName(this.target.name, delivery.names, this.target);
          const tag = deliveryTag(delivery);
          return { holder: { tag, name, server }, fingerprint: tag };
        });
        await reservation.reserve(holders);
        for (const [index, delivery] of deliveries.entries()) {
          if (index > 0 && !sending.mayGoOn()) return;
          const name = await this.sendOne(delivery, records[index], reservation, sending);
          if (this.marker) await this.putMarker(delivery, this.marker.of(name), sending);
          delivered.push(name);
        }
      } finally {
        await reservation.release();
      }
    });
  }

  /** Gives the object's name. */
  private async sendOne(
    delivery: Delivery,
    record: FileRecord | undefined,
    reservation: NameReservation,
    sending: Sending,
  ): Promise<string> {
    const tag = deliveryTag(delivery);
    const plainName = fillName(this.target.name, delivery.names, this.target);
    let name = record?.name ?? plainName;
    await reservation.turn(tag);
    try {
      for (let turn = 1; ; turn++) {
        const marker = name === plainName ? await this.earlierMarker(name) : undefined;
        const found = marker?.found ?? (await this.put(delivery, name, sending));
        const owner = found?.Metadata?.[OWNER];
        if (!found || (owner && [tag, record?.owner].includes(owner))) return name;
        if (owner && (await this.isFromBeforeRestore(delivery, name, owner, found))) {
          await mustRecord(sending.journal, [{ deliveryId: delivery.id, record: { hidden: '', name, owner } }]);
          // No equal batch may take it for its own as well.
          await reservation.remember(tag, owner);
          return name;
        }
        if (this.target.exists === 'wait') throw nameInUse(marker?.name ?? name, this.target.name);
        name = candidateName(plainName, tag, turn);
        // A repeat must keep this name, even if the plain one is free by then.
        await mustRecord(sending.journal, [{ deliveryId: delivery.id, record: { hidden: '', name } }]);
      }
    } catch (error) {
      if (error instanceof S3Error && error.status === undefined) reservation.keep(tag);
      throw error;
    }
  }

  /** A marker without its object keeps the name in use. One that has this delivery's tag shows that it was delivered. */
  private async earlierMarker(name: string): Promise<{ name: string; found: HeadObjectCommandOutput } | undefined> {
    const head = (path: string) => this.bucket.head(this.bucket.prefix + path).catch(tolerateStatus(403));
    const marker = this.marker?.of(name);
    const found = marker && (await head(marker));
    return marker && found && !(await head(name)) ? { name: marker, found } : undefined;
  }

  private async putMarker(delivery: Delivery, name: string, { signal }: Sending): Promise<void> {
    const { bucket } = this;
    const headers = { Metadata: { [OWNER]: deliveryTag(delivery) } };
    await upload(bucket, bucket.prefix + name, { content: Buffer.alloc(0), headers, onlyNew: true, signal }).catch(
      tolerateStatus(412),
    );
  }

  /** An equal batch of the same message may have written the object too, but then the store remembers its `owner`. */
  private async isFromBeforeRestore(
    delivery: Delivery,
    name: string,
    owner: string,
    found: HeadObjectCommandOutput,
  ): Promise<boolean> {
    const { bucket } = this;
    const { body } = delivery;
    const { Metadata, LastModified, ContentLength = 0, ETag } = found;
    const origin = metadataOf(delivery)[ORIGIN];
    if (this.hasUniqueNames || !origin || Metadata?.[ORIGIN] !== origin) return false;
    if (ContentLength !== (sizeOf(delivery) ?? ContentLength)) return false;
    if (await this.names.remembers(owner, LastModified?.getTime() ?? 0)) return false;
    const theirs = await hashOf(bucket.read(bucket.prefix + name, ContentLength, { IfMatch: ETag }));
    return theirs === (await hashOf(Buffer.isBuffer(body) ? [body] : body()));
  }

  /** Writes the object, or gives the one that has its name. */
  private async put(delivery: Delivery, name: string, sending: Sending): Promise<HeadObjectCommandOutput | undefined> {
    const { bucket } = this;
    const { body, sizeBytes } = delivery;
    const key = bucket.prefix + name;
    try {
      // Looking first guards against a server that ignores If-None-Match, and saves sending a large body in vain.
      // An account that may only write is refused the look.
      const looks = !this.hasUniqueNames || delivery.attempt > 1 || !Buffer.isBuffer(body);
      const found = looks ? await bucket.head(key).catch(tolerateStatus(403)) : undefined;
      if (found) return found;
      await upload(bucket, key, {
        content: Buffer.isBuffer(body) ? body : body(),
        sizeBytes,
        headers: {
          ContentType: (delivery.wrapper ?? delivery).contentType,
          Metadata: metadataOf(delivery),
        },
        onlyNew: true,
        signal: sending.signal,
      });
      return undefined;
    } catch (error) {
      if (!hasStatus(error, 412)) throw error;
      const found = await bucket.head(key);
      if (!found) throw error;
      return found;
    } finally {
      sending.onSent();
    }
  }

  close(): Promise<void> {
    return this.bucket.close();
  }
}
