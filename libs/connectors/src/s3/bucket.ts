import type { Readable } from 'node:stream';
import {
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  S3Client,
  type GetObjectCommandInput,
  type HeadObjectCommandOutput,
  type S3ServiceException,
} from '@aws-sdk/client-s3';
import { errorText } from '#core';
import { isAnyProxySet, proxyNote } from '#http';
import { locationOf } from '../location';
import { keyPrefix } from '../paths';
import type { S3Place } from './connector';
import { addForwarding, tunnellingAgents } from './proxy';

export interface Listed {
  key: string;
  sizeBytes: number;
  modifiedMs: number;
  etag: string;
}

/** How many requests of one call are under way at once. */
export const OVERLAP = 16;
const TIMEOUT_MS = 30_000;

/** What to do about the mistakes of a first setup, which the SDK words in its own terms. */
function adviceFor(cause: unknown): string {
  if (errorText(cause).includes('wrong version number'))
    return ' If the server has no TLS, start endpoint with http://.';
  if ((cause as Partial<Error>).name !== 'CredentialsProviderError') return '';
  return '. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give this process an AWS profile or role.';
}

export class S3Error extends Error {
  readonly code: string;
  readonly status?: number;

  constructor(what: string, cause: unknown) {
    const { name, $metadata } = cause as Partial<S3ServiceException>;
    const status = $metadata?.httpStatusCode;
    super(`Cannot ${what}: ${errorText(cause).trim()}${status ? ` (${status} ${name})` : ''}${adviceFor(cause)}`);
    this.code = name ?? '';
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is S3Error {
  return error instanceof S3Error && statuses.includes(error.status ?? 0) && error.code !== 'NoSuchBucket';
}

/** For `catch`: answers with these statuses give `undefined`. A missing bucket stays an error. */
export function tolerateStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
  };
}

// The notice is about later versions of the SDK, and would break up the JSON lines on standard error.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

const clients = new Map<string, { client: S3Client; users: number }>();

function createClient({ region, endpoint }: S3Place, timeoutMs: number): S3Client {
  const agent = { keepAlive: true, maxSockets: 1024 };
  const connectionTimeout = timeoutMs / 3;
  const mayUseProxy = isAnyProxySet();
  const agents = mayUseProxy ? tunnellingAgents(agent, connectionTimeout) : { httpAgent: agent, httpsAgent: agent };
  const client = new S3Client({
    endpoint,
    region: region ?? (endpoint && (process.env.AWS_REGION ?? 'us-east-1')),
    forcePathStyle: endpoint !== undefined,
    followRegionRedirects: true,
    // Many servers other than AWS refuse the SDK's newer checksums. Uploads use Content-MD5 instead.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    maxAttempts: 2,
    cacheMiddleware: true,
    requestHandler: { connectionTimeout, socketTimeout: timeoutMs, ...agents },
  });
  if (mayUseProxy) addForwarding(client);
  return client;
}

/** A bucket, on a client that is shared with all others of its server and region. */
export class Bucket {
  readonly name: string;
  readonly prefix: string;
  private readonly location: string;
  private readonly proxyNote: string;
  private readonly shared: { client: S3Client; users: number };
  private readonly clientKey: string;
  private closed = false;

  constructor(
    settings: S3Place,
    private readonly timeoutMs = TIMEOUT_MS,
  ) {
    this.name = settings.bucket;
    this.prefix = keyPrefix(settings.prefix);
    const root = { ...settings, prefix: '' };
    this.location = locationOf(root);
    this.proxyNote = settings.endpoint ? proxyNote(settings.endpoint) : '';
    this.clientKey = `${settings.endpoint} ${settings.region}`;
    this.shared = clients.get(this.clientKey) ?? { client: createClient(settings, timeoutMs), users: 0 };
    this.shared.users++;
    clients.set(this.clientKey, this.shared);
  }

  async request<T>(
    verb: string,
    key: string,
    send: (client: S3Client, object: { Bucket: string; Key: string }) => Promise<T>,
  ): Promise<T> {
    try {
      return await send(this.shared.client, { Bucket: this.name, Key: key });
    } catch (error) {
      throw new S3Error(`${verb} ${this.location}/${key}${this.proxyNote}`, error);
    }
  }

  head(key: string): Promise<HeadObjectCommandOutput | undefined> {
    return this.request('examine', key, (client, object) => client.send(new HeadObjectCommand(object))).catch(
      tolerateStatus(404),
    );
  }

  /** With `etag`, an object that has another is left alone, where the server checks. */
  async remove(key: string, etag?: string): Promise<void> {
    await this.request('remove', key, (client, object) =>
      client.send(new DeleteObjectCommand({ ...object, IfMatch: etag })),
    ).catch((error: unknown) => (etag && hasStatus(error, 501) ? this.remove(key) : tolerateStatus(404, 412)(error)));
  }

  /** Streams exactly `sizeBytes`, or fails. Only time spent waiting for the server counts toward the timeout. */
  async *read(
    key: string,
    sizeBytes: number,
    input: Pick<GetObjectCommandInput, 'IfMatch' | 'Range'>,
  ): AsyncGenerator<Buffer> {
    const { Body } = await this.request('read', key, (client, object) =>
      client.send(new GetObjectCommand({ ...object, ...input })),
    );
    const body = Body as Readable;
    let isWaiting = true;
    let readBytes = 0;
    const timer = setTimeout(
      () => isWaiting && body.destroy(new Error(`no data for ${this.timeoutMs / 1000} s`)),
      this.timeoutMs,
    );
    try {
      for await (const chunk of body as AsyncIterable<Buffer>) {
        readBytes += chunk.length;
        if (readBytes > sizeBytes) break;
        isWaiting = false;
        yield chunk;
        isWaiting = true;
        timer.refresh();
      }
      if (readBytes !== sizeBytes) throw new Error(`${sizeBytes} bytes were expected, and ${readBytes} came`);
    } catch (error) {
      throw new S3Error(`read ${this.location}/${key}`, error);
    } finally {
      clearTimeout(timer);
    }
  }

  /**
   * Lists keys page by page. `excludedFolder` gives the prefix that rules a key out, if one does; the listing then
   * jumps past that prefix, so a full archive costs one page.
   */
  async *list(
    prefix: string,
    recursive: boolean,
    excludedFolder?: (key: string) => string | undefined,
  ): AsyncGenerator<Listed[]> {
    const fixed = {
      Bucket: this.name,
      Prefix: prefix,
      Delimiter: recursive ? undefined : '/',
      EncodingType: 'url' as const,
    };
    let from: { ContinuationToken?: string; StartAfter?: string } | undefined = {};
    while (from) {
      const command: ListObjectsV2Command = new ListObjectsV2Command({ ...fixed, ...from });
      const page = await this.request('list', prefix, (client) => client.send(command));
      const objects = (page.Contents ?? []).map(({ Key = '', Size = 0, LastModified, ETag = '' }) => ({
        key: page.EncodingType === 'url' ? decodeURIComponent(Key.replaceAll('+', ' ')) : Key,
        sizeBytes: Size,
        modifiedMs: LastModified?.getTime() ?? 0,
        etag: ETag,
      }));
      yield objects.filter(({ key }) => !key.endsWith('/') && excludedFolder?.(key) === undefined);
      const last = objects.at(-1)?.key;
      const folder = last && excludedFolder?.(last);
      const end = `${folder}\u{10FFFF}`;
      if (!page.IsTruncated) from = undefined;
      else if (folder?.endsWith('/') && !last?.startsWith(end)) from = { StartAfter: end };
      else from = { ContinuationToken: page.NextContinuationToken };
    }
  }

  close(): Promise<void> {
    if (!this.closed && --this.shared.users === 0) {
      clients.delete(this.clientKey);
      this.shared.client.destroy();
    }
    this.closed = true;
    return Promise.resolve();
  }
}
