import { ListMultipartUploadsCommand } from '@aws-sdk/client-s3';
import { FileGoneError } from '../mailboxes/mailbox';
import { mapOverlapped } from '../overlap';
import { keyPrefix } from '../paths';
import type { Spill } from '../spill';
import { Bucket, hasStatus, OVERLAP } from './bucket';
import type { S3Place } from './connector';
import { abortUpload, upload } from './upload';

/** Joins the name of an object and the id of an upload that was cut short. */
const UPLOAD = '?upload=';

export class S3Spill implements Spill {
  private readonly bucket: Bucket;

  constructor(settings: S3Place) {
    this.bucket = new Bucket(settings);
  }

  put(name: string, content: Buffer | AsyncIterable<Buffer>): Promise<void> {
    return upload(this.bucket, this.bucket.prefix + name, { content });
  }

  async *read(name: string, offset: number, sizeBytes: number): AsyncGenerator<Buffer> {
    if (sizeBytes === 0) return;
    const key = this.bucket.prefix + name;
    try {
      yield* this.bucket.read(key, sizeBytes, { Range: `bytes=${offset}-${offset + sizeBytes - 1}` });
    } catch (error) {
      if (!hasStatus(error, 404, 416)) throw error;
      throw new FileGoneError(`${key} is missing from the spill, or cut short.`);
    }
  }

  async remove(names: string[]): Promise<void> {
    const { bucket } = this;
    await mapOverlapped(names, OVERLAP, (name) => {
      const [path = '', uploadId] = name.split(UPLOAD);
      return uploadId ? abortUpload(bucket, bucket.prefix + path, uploadId) : bucket.remove(bucket.prefix + path);
    });
  }

  async *list(folder: string): AsyncGenerator<{ name: string; modifiedMs: number }> {
    const { bucket } = this;
    const prefix = bucket.prefix + keyPrefix(folder);
    for await (const page of bucket.list(prefix, false)) {
      yield* page.map(({ key, modifiedMs }) => ({ name: key.slice(bucket.prefix.length), modifiedMs }));
    }
    let from: { KeyMarker?: string; UploadIdMarker?: string } | undefined = {};
    while (from) {
      const input = { Bucket: bucket.name, Prefix: prefix, Delimiter: '/' };
      const command: ListMultipartUploadsCommand = new ListMultipartUploadsCommand({ ...input, ...from });
      const page = await bucket.request('list the uploads in', prefix, (client) => client.send(command));
      for (const { Key = '', UploadId, Initiated } of page.Uploads ?? []) {
        yield {
          name: Key.slice(bucket.prefix.length) + UPLOAD + UploadId,
          modifiedMs: Initiated?.getTime() ?? Date.now(),
        };
      }
      from = page.IsTruncated ? { KeyMarker: page.NextKeyMarker, UploadIdMarker: page.NextUploadIdMarker } : undefined;
    }
  }

  close(): Promise<void> {
    return this.bucket.close();
  }
}
