import type { IncomingMessage } from 'node:http';
import { gunzip } from 'node:zlib';
import { errorCode, formatSize, KiB, MiB } from '#core';
import { HttpProblem } from '#runtime';

/** What a process holds of large bodies that are not in the store yet. */
const MOST_HELD_BYTES = 128 * MiB;
const SMALL_BYTES = 64 * KiB;

const EMPTY = Buffer.alloc(0);
const CROWDED = new HttpProblem(429, 'Too many large messages are arriving at once.', {}, { 'retry-after': 1 });

let heldBytes = 0;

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
  read(request: IncomingMessage, response: NodeJS.EventEmitter, done: (body: Buffer | HttpProblem) => void): void {
    let chunks: Buffer[] | undefined = [];
    let bytes = 0;
    let ownBytes = 0;
    const hold = (total: number): boolean => {
      const more = total - ownBytes;
      // One body by itself may be as large as the route allows.
      if (heldBytes > ownBytes && heldBytes + more > MOST_HELD_BYTES) return false;
      if (ownBytes === 0) response.once('close', () => (heldBytes -= ownBytes));
      heldBytes += more;
      ownBytes = total;
      return true;
    };

    request.on('data', (chunk: Buffer) => {
      if (!chunks) return;
      bytes += chunk.length;
      if (bytes <= this.maxBytes && (bytes <= SMALL_BYTES || hold(bytes))) return void chunks.push(chunk);
      chunks = undefined;
      done(bytes > this.maxBytes ? this.tooLarge : CROWDED);
    });
    request.on('end', () => {
      if (!chunks) return;
      const body = chunks.length > 1 ? Buffer.concat(chunks, bytes) : (chunks[0] ?? EMPTY);
      const encoding = request.headers['content-encoding'];
      if (encoding === undefined || encoding.toLowerCase() === 'identity') return done(body);
      gunzip(body, { maxOutputLength: this.maxBytes }, (error, plain) => {
        if (request.socket.destroyed) return;
        if (!error) done(plain.length <= Math.max(SMALL_BYTES, ownBytes) || hold(plain.length) ? plain : CROWDED);
        else if (errorCode(error) === 'ERR_BUFFER_TOO_LARGE') done(this.tooLarge);
        else done(new HttpProblem(400, `The body is not the gzip that Content-Encoding says: ${error.message}.`));
      });
    });
  }
}
