import { hash } from 'node:crypto';
import {
  AbortMultipartUploadCommand,
  CompleteMultipartUploadCommand,
  type CompletedPart,
  CreateMultipartUploadCommand,
  GetObjectCommand,
  type GetObjectCommandOutput,
  PutObjectCommand,
  type S3ServiceException,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import { errorCode, inBlocks, MiB } from '#core';
import { Pipeline } from '../overlap';
import { type Bucket, S3Error, tolerateStatus } from './bucket';

/** The least that S3 takes. A stream of unknown size has larger parts, since their number limits it. */
const LEAST_PART_BYTES = 5 * MiB;
const UNSIZED_PART_BYTES = 8 * MiB;
const MAX_PARTS = 10_000;
const PARTS_AT_ONCE = 3;
/** With this many under way in the process, each upload keeps to one. That bounds memory, and none waits for another. */
const PARTS_OF_ALL = 4;
const ALWAYS_HASHED_BYTES = MiB;
const REFUSALS_OF_ANY_CALL = ['NoSuchBucket', 'InvalidAccessKeyId', 'SignatureDoesNotMatch', 'ExpiredToken'];

export interface Upload {
  content: Buffer | AsyncIterable<Buffer>;
  sizeBytes?: number;
  headers?: { ContentType?: string; Metadata?: Record<string, string> };
  /** Fails with status 412 if the key is in use. */
  onlyNew?: boolean;
  signal?: AbortSignal;
}

const bucketsThatNeedChecksums = new WeakSet<Bucket>();

const isCut = (error: unknown) => errorCode(error) === 'ECONNRESET' || errorCode(error) === 'EPIPE';

/**
 * A bucket with Object Lock refuses a write without a checksum, and MD5 is the one that every server takes. It is slow, and
 * the request's signature covers the body anyway, so a long body gets one only after the bucket has refused one without.
 * Servers word that refusal differently, or hang up.
 */
async function sendBody<T>(
  bucket: Bucket,
  Body: Buffer,
  send: (body: { Body: Buffer; ContentMD5?: string }) => Promise<T>,
): Promise<T> {
  const withChecksum = () => send({ Body, ContentMD5: hash('md5', Body, 'base64') });
  if (Body.length <= ALWAYS_HASHED_BYTES || bucketsThatNeedChecksums.has(bucket)) return withChecksum();
  try {
    return await send({ Body });
  } catch (error) {
    if ((error as Partial<S3ServiceException>).$metadata?.httpStatusCode !== 400 && !isCut(error)) throw error;
    const answer = await withChecksum();
    bucketsThatNeedChecksums.add(bucket);
    return answer;
  }
}

/** A server may refuse a long body by hanging up in the middle of it. A request without a body then learns why. */
async function explainCut(error: unknown, ask: () => Promise<GetObjectCommandOutput>): Promise<never> {
  if (!isCut(error)) throw error;
  const answer = await ask()
    .then(({ Body }) => Body?.transformToByteArray())
    .catch((refusal: unknown) => refusal);
  throw REFUSALS_OF_ANY_CALL.includes((answer as Partial<Error> | undefined)?.name ?? '') ? answer : error;
}

/** Writes an object, in parts if it is a long stream. It appears whole or not at all. */
export async function upload(bucket: Bucket, key: string, what: Upload): Promise<void> {
  const { content, headers, signal } = what;
  const put = async (Body: Buffer) => {
    const input = { ...headers, IfNoneMatch: what.onlyNew ? '*' : undefined };
    await bucket.request('write', key, (client, object) =>
      sendBody(bucket, Body, (body) =>
        client.send(new PutObjectCommand({ ...object, ...input, ...body }), signal && { abortSignal: signal }),
      ).catch((error: unknown) =>
        explainCut(error, () => client.send(new GetObjectCommand({ ...object, Range: 'bytes=0-0' }))),
      ),
    );
  };
  if (Buffer.isBuffer(content)) return put(content);

  const partBytes = what.sizeBytes
    ? Math.max(LEAST_PART_BYTES, Math.ceil(what.sizeBytes / MAX_PARTS))
    : UNSIZED_PART_BYTES;
  const parts = inBlocks(content, partBytes);
  let multipart: Multipart | undefined;
  try {
    for await (const part of parts) {
      if (!multipart && part.length < partBytes) return await put(part);
      multipart ??= await Multipart.begin(bucket, key, what);
      await multipart.add(part);
    }
    await (multipart ? multipart.complete() : put(Buffer.alloc(0)));
  } catch (error) {
    await multipart?.abort().catch(() => undefined);
    throw error;
  }
}

export async function abortUpload(bucket: Bucket, key: string, UploadId: string | undefined): Promise<void> {
  await bucket
    .request('abort the upload of', key, (client, object) =>
      client.send(new AbortMultipartUploadCommand({ ...object, UploadId })),
    )
    .catch(tolerateStatus(404));
}

class Multipart {
  private static underWay = 0;
  private readonly sending = new Pipeline<CompletedPart>();
  private readonly sent: CompletedPart[] = [];

  private constructor(
    private readonly bucket: Bucket,
    private readonly key: string,
    private readonly what: Upload,
    private readonly id: string | undefined,
  ) {}

  static async begin(bucket: Bucket, key: string, what: Upload): Promise<Multipart> {
    const { UploadId } = await bucket.request('write', key, (client, object) =>
      client.send(new CreateMultipartUploadCommand({ ...object, ...what.headers }), { abortSignal: what.signal }),
    );
    return new Multipart(bucket, key, what, UploadId);
  }

  async add(Body: Buffer): Promise<void> {
    const PartNumber = this.sent.length + this.sending.length + 1;
    const input = { UploadId: this.id, PartNumber };
    const sending = this.bucket.request('write', this.key, (client, object) =>
      sendBody(this.bucket, Body, (body) =>
        client.send(new UploadPartCommand({ ...object, ...input, ...body }), { abortSignal: this.what.signal }),
      ),
    );
    Multipart.underWay++;
    this.sending.add(sending.finally(() => Multipart.underWay--).then(({ ETag }) => ({ ETag, PartNumber })));
    while (this.sending.length >= (Multipart.underWay < PARTS_OF_ALL ? PARTS_AT_ONCE : 1)) {
      this.sent.push(await this.sending.next());
    }
  }

  async complete(): Promise<void> {
    while (this.sending.length > 0) this.sent.push(await this.sending.next());
    // Some servers ignore the condition below, and the parts may have taken long.
    if (this.what.onlyNew && (await this.bucket.head(this.key).catch(tolerateStatus(403)))) {
      const cause = Object.assign(new Error('the key is in use'), { $metadata: { httpStatusCode: 412 } });
      throw new S3Error(`write ${this.key}`, cause);
    }
    const input = {
      UploadId: this.id,
      MultipartUpload: { Parts: this.sent },
      IfNoneMatch: this.what.onlyNew ? '*' : undefined,
    };
    await this.bucket.request('write', this.key, (client, object) =>
      client.send(new CompleteMultipartUploadCommand({ ...object, ...input }), { abortSignal: this.what.signal }),
    );
  }

  /** A part that is still on its way could outlive the abort. */
  async abort(): Promise<void> {
    await this.sending.settle();
    await abortUpload(this.bucket, this.key, this.id);
  }
}
