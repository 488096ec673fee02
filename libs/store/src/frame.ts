import type { MessageFacts } from '#core';

// A frame is a group of HTTP messages as one value: their count, the size of their headers, the time, the size of each
// body, the headers as a JSON array, and the bodies.

const FIXED_BYTES = 16;

export interface Posted {
  body: Buffer;
  headers: object;
}

export function encodeFrame(messages: readonly Posted[], bodyBytes: number): Buffer {
  const headers = JSON.stringify(messages.map((message) => message.headers));
  const headersBytes = Buffer.byteLength(headers);
  let end = FIXED_BYTES + 4 * messages.length;
  const frame = Buffer.allocUnsafe(end + headersBytes + bodyBytes);
  frame.writeUInt32LE(messages.length, 0);
  frame.writeUInt32LE(headersBytes, 4);
  frame.writeDoubleLE(Date.now(), 8);
  end += frame.write(headers, end);
  messages.forEach(({ body }, at) => {
    frame.writeUInt32LE(body.length, FIXED_BYTES + 4 * at);
    frame.set(body, end);
    end += body.length;
  });
  return frame;
}

export class Frame {
  readonly bodies: Buffer[] = [];
  readonly receivedMs: number;
  private readonly headersText: Buffer;
  private parsedHeaders?: MessageFacts['headers'][];

  constructor(frame: Buffer) {
    const count = frame.readUInt32LE(0);
    const start = FIXED_BYTES + 4 * count;
    let end = start + frame.readUInt32LE(4);
    this.receivedMs = frame.readDoubleLE(8);
    this.headersText = frame.subarray(start, end);
    for (let at = 0; at < count; at++) {
      this.bodies.push(frame.subarray(end, (end += frame.readUInt32LE(FIXED_BYTES + 4 * at))));
    }
  }

  /** Most routes never ask, so they are parsed on first use. */
  headers(at: number): MessageFacts['headers'] {
    this.parsedHeaders ??= JSON.parse(this.headersText.toString()) as MessageFacts['headers'][];
    return this.parsedHeaders[at] ?? {};
  }
}
