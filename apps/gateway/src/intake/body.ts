import type { IncomingMessage, ServerResponse } from 'node:http';
import { createGunzip, gunzipSync } from 'node:zlib';
import { formatSize, KiB, MiB } from '#core';
import { HttpProblem } from '#runtime';

/** What a process holds of large bodies that are not in the store yet. */
const MOST_HELD_BYTES = 128 * MiB;
const SMALL_BYTES = 64 * KiB;

const EMPTY = Buffer.alloc(0);
const CROWDED = new HttpProblem(429, 'Too many large messages are arriving at once.', {}, { 'retry-after': 1 });

type Done = (body: Buffer | HttpProblem) => void;

let heldBytes = 0;
/** Each large body's part of that, by the response to it. */
const shares = new WeakMap<ServerResponse, number>();

function holdBody(response: ServerResponse, bytes: number): boolean {
  const ownBytes = shares.get(response) ?? 0;
  // One body by itself may be as large as the route allows.
  if (heldBytes > ownBytes && heldBytes - ownBytes + bytes > MOST_HELD_BYTES) return false;
  if (ownBytes === 0) response.once('close', () => releaseBody(response));
  heldBytes += bytes - ownBytes;
  shares.set(response, bytes);
  return true;
}

/** For a body that is stored while its response stays open. */
export function releaseBody(response: ServerResponse): void {
  heldBytes -= shares.get(response) ?? 0;
  shares.delete(response);
}

function isGzipped({ headers }: IncomingMessage): boolean {
  const encoding = headers['content-encoding'];
  return encoding !== undefined && /gzip/i.test(encoding);
}

/** Reads the bodies of one source. */
export class BodyReader {
  private readonly tooLarge: HttpProblem;

  constructor(private readonly maxBytes: number) {
    this.tooLarge = new HttpProblem(413, `The message is larger than this route's limit of ${formatSize(maxBytes)}.`);
  }

  /** What the headers alone say against the body. */
  objection({ headers }: IncomingMessage): HttpProblem | undefined {
    if (Number(headers['content-length']) > this.maxBytes) return this.tooLarge;
    const encoding = headers['content-encoding'];
    if (encoding === undefined || /^(identity|(x-)?gzip)$/i.test(encoding)) return undefined;
    return new HttpProblem(415, 'The only Content-Encoding taken is gzip.', {}, { 'accept-encoding': 'gzip' });
  }

  /** `done` is not called for a request that is cut short. */
  read(request: IncomingMessage, response: ServerResponse, done: Done): void {
    queueMicrotask(() => {
      const body = this.takeIfReady(request);
      if (body) done(body);
      else this.gather(request, response, done);
    });
  }

  /** A small body mostly comes with its headers. Streaming it would cost more than all else that is done with it. */
  private takeIfReady(request: IncomingMessage): Buffer | undefined {
    const bytes = request.readableLength;
    if (bytes === 0 || bytes > SMALL_BYTES || bytes !== Number(request.headers['content-length'])) return undefined;
    const body = request.read() as Buffer;
    if (!isGzipped(request)) return body;
    try {
      return gunzipSync(body, { chunkSize: 2 * KiB, maxOutputLength: Math.min(SMALL_BYTES, this.maxBytes) });
    } catch {
      // It is large or broken, and the stream tells which.
      request.unshift(body);
      return undefined;
    }
  }

  private gather(request: IncomingMessage, response: ServerResponse, done: Done): void {
    const gunzip = isGzipped(request) ? createGunzip() : undefined;
    let chunks: Buffer[] | undefined = [];
    let bytes = 0;
    const fail = (problem: HttpProblem): void => {
      if (!chunks) return;
      chunks = undefined;
      if (gunzip) request.unpipe(gunzip.destroy()).resume();
      done(problem);
    };

    if (gunzip) {
      let packedBytes = 0;
      request.on('data', (chunk: Buffer) => (packedBytes += chunk.length) > this.maxBytes && fail(this.tooLarge));
      request.pipe(gunzip).on('error', ({ message }) => {
        fail(new HttpProblem(400, `The body is not the gzip that Content-Encoding says: ${message}.`));
      });
      response.once('close', () => {
        chunks = undefined;
        gunzip.destroy();
      });
    }
    const plain = gunzip ?? request;
    plain.on('data', (chunk: Buffer) => {
      if (!chunks) return;
      bytes += chunk.length;
      if (bytes > this.maxBytes) fail(this.tooLarge);
      else if (bytes <= SMALL_BYTES || (!response.destroyed && holdBody(response, bytes))) chunks.push(chunk);
      else fail(CROWDED);
    });
    plain.on('end', () => chunks && done(chunks.length > 1 ? Buffer.concat(chunks, bytes) : (chunks[0] ?? EMPTY)));
  }
}
