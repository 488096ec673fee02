import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** Below this, compressing costs more time than it saves room. */
const PLAIN_BYTES = 2048;
const DEFLATED = 0;

/** JSON for the store: as it is if it is short, and otherwise compressed at that `level`, after a zero byte. */
export function packJson(value: object, level: number): Buffer {
  const text = Buffer.from(JSON.stringify(value));
  return text.length < PLAIN_BYTES ? text : Buffer.concat([Buffer.of(DEFLATED), deflateRawSync(text, { level })]);
}

export function unpackJson<T>(stored: Buffer): T {
  return JSON.parse((stored[0] === DEFLATED ? inflateRawSync(stored.subarray(1)) : stored).toString()) as T;
}
