import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { createGunzip, gunzipSync } from 'node:zlib';
import { formatSize, KiB } from '#core';
import { HttpProblem } from '#http';
import { BodyAllowance } from './body-allowance';

const SMALL_BYTES = 64 * KiB;
/** A large body has stalled unless this much more of it comes in this time. */
const [PROGRESS_BYTES, PROGRESS_MS] = [16 * KiB, 15_000];

const EMPTY = Buffer.alloc(0);
const CROWDED = new HttpProblem(429, 'Too many large messages are arriving at once.', {}, { 'retry-after': 1 });
const STALLED = new HttpProblem(
  408,
  `Less than ${formatSize(PROGRESS_BYTES)} of the body came in ${PROGRESS_MS / 1000} seconds. Nothing was stored.`,
  {},
  { connection: 'close' },
);

type Done = (body: Buffer | HttpProblem) => void;

function isGzipped({ headers }: IncomingMessage): boolean {
  const encoding = headers['content-encoding'];
  return encoding !== undefined && /gzip/i.test(encoding);
}

/** Reads the bodies of one source. */
export class BodyReader {
  readonly allowance = new BodyAllowance();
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
      else this.gather(request, isGzipped(request), response, done);
    });
  }

  /** As `read`, but `verify` first gets the bytes as they came. A body that it refuses is not unpacked. */
  readVerified(
    request: IncomingMessage,
    response: ServerResponse,
    verify: (received: Buffer) => HttpProblem | undefined,
    done: Done,
  ): void {
    this.gather(request, false, response, (received) => {
      const body = received instanceof HttpProblem ? received : (verify(received) ?? received);
      if (body instanceof HttpProblem || !isGzipped(request)) done(body);
      else this.gather(Readable.from([body]), true, response, done);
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

  private gather(source: Readable, unpacks: boolean, response: ServerResponse, done: Done): void {
    const gunzip = unpacks ? createGunzip() : undefined;
    let chunks: Buffer[] | undefined = [];
    let bytes = 0;
    let stall: NodeJS.Timeout | undefined;
    const fail = (problem: HttpProblem): void => {
      clearTimeout(stall);
      if (!chunks) return;
      chunks = undefined;
      if (gunzip) source.unpipe(gunzip.destroy()).resume();
      done(problem);
    };

    if (gunzip) {
      let packedBytes = 0;
      source.on('data', (chunk: Buffer) => (packedBytes += chunk.length) > this.maxBytes && fail(this.tooLarge));
      source.pipe(gunzip).on('error', ({ message }) => {
        fail(new HttpProblem(400, `The body is not the gzip that Content-Encoding says: ${message}.`));
      });
      response.once('close', () => {
        chunks = undefined;
        gunzip.destroy();
      });
    }
    const plain = gunzip ?? source;
    plain.on('data', (chunk: Buffer) => {
      if (!chunks) return;
      const hasProgressed = (bytes % PROGRESS_BYTES) + chunk.length >= PROGRESS_BYTES;
      bytes += chunk.length;
      if (bytes > SMALL_BYTES && !stall) {
        stall = setTimeout(() => fail(STALLED), PROGRESS_MS);
        response.once('close', () => clearTimeout(stall));
      } else if (hasProgressed) stall?.refresh();
      if (bytes > this.maxBytes) fail(this.tooLarge);
      else if (bytes <= SMALL_BYTES || (!response.destroyed && this.allowance.hold(response, bytes)))
        chunks.push(chunk);
      else fail(CROWDED);
    });
    plain.on('end', () => {
      clearTimeout(stall);
      if (chunks) done(chunks.length > 1 ? Buffer.concat(chunks, bytes) : (chunks[0] ?? EMPTY));
    });
  }
}
