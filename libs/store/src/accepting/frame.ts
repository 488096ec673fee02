import type { PushedMessage } from '#connectors';
import type { MessageFacts } from '#core';

// A frame is a group of pushed messages as one value: their count, the size of their headers, the time, the size of each
// body, the headers as a JSON array, and the bodies. Callers repeat most of their headers, so each message has only those
// in which it differs from the one before, with null for any that it lacks.

const FIXED_BYTES = 16;

type Headers = MessageFacts['headers'];
type Changes = Record<string, Headers[string] | null | undefined>;

function changesTo(before: PushedMessage['headers'], headers: PushedMessage['headers']): Changes {
  const changes: Changes = {};
  for (const name in headers) if (headers[name] !== before[name]) changes[name] = headers[name];
  for (const name in before) if (!Object.hasOwn(headers, name)) changes[name] = null;
  return changes;
}

function changed(before: Headers, changes: Changes): Headers {
  return Object.fromEntries(Object.entries({ ...before, ...changes }).filter(([, value]) => value !== null)) as Headers;
}

export function encodeFrame(messages: readonly PushedMessage[], bodyBytes: number): Buffer {
  const text = JSON.stringify(messages.map(({ headers }, at) => changesTo(messages[at - 1]?.headers ?? {}, headers)));
  const headersBytes = Buffer.byteLength(text);
  let end = FIXED_BYTES + 4 * messages.length;
  const frame = Buffer.allocUnsafe(end + headersBytes + bodyBytes);
  frame.writeUInt32LE(messages.length, 0);
  frame.writeUInt32LE(headersBytes, 4);
  frame.writeDoubleLE(Date.now(), 8);
  end += frame.write(text, end);
  messages.forEach(({ body }, at) => {
    frame.writeUInt32LE(body.length, FIXED_BYTES + 4 * at);
    frame.set(body, end);
    end += body.length;
  });
  return frame;
}

export class Frame {
  readonly count: number;
  readonly receivedMs: number;
  /** Where the headers end, and then each body. */
  private readonly ends: number[];
  private parsedHeaders?: Headers[];

  constructor(private readonly frame: Buffer) {
    this.count = frame.readUInt32LE(0);
    this.receivedMs = frame.readDoubleLE(8);
    let end = FIXED_BYTES + 4 * this.count + frame.readUInt32LE(4);
    this.ends = [end];
    for (let at = 0; at < this.count; at++) this.ends.push((end += frame.readUInt32LE(FIXED_BYTES + 4 * at)));
  }

  body(at: number): Buffer {
    return this.frame.subarray(this.ends[at], this.ends[at + 1]);
  }

  /** Most routes never ask, so they are parsed on first use. */
  headers(at: number): Headers {
    if (!this.parsedHeaders) {
      const text = this.frame.toString('utf8', FIXED_BYTES + 4 * this.count, this.ends[0]);
      let headers: Headers = {};
      this.parsedHeaders = (JSON.parse(text) as Changes[]).map((changes) => (headers = changed(headers, changes)));
    }
    return this.parsedHeaders[at] ?? {};
  }
}
