import { ItemError } from '#core';
import { codePage, isCodePage } from '../text/code-pages';
import { misfit, readingEncoding, type Encoding } from '../text/encoding';

/**
 * Shows bytes as raw text: one character for each byte, with ASCII as itself. Segments are cut in raw text, because a
 * binary segment counts bytes and need not be valid in the encoding.
 */
export interface ByteText {
  encoding: Encoding;
  /** Every character that is a line break. */
  breaks: string;
  raw(bytes: Buffer): string;
  bytes(raw: string): Buffer;
  /** What raw text stands for. Fails with an `ItemError` if it does not fit the encoding. */
  text: (raw: string) => string;
  withoutBreaks(raw: string): string;
}

export const BEYOND_ASCII = /[\u0080-\uffff]/;

export function byteText(name: string): ByteText {
  const encoding = readingEncoding(name);
  const breaks = isCodePage(name) ? '\r\n\x85' : '\r\n';
  const anyBreak = new RegExp(`[${breaks}]`, 'g');
  const shared = { encoding, breaks, withoutBreaks: (raw: string) => raw.replace(anyBreak, '') };
  if (isCodePage(name)) {
    const page = codePage(name);
    return { ...shared, raw: (bytes) => page.decode(bytes), bytes: (raw) => page.encode(raw), text: (raw) => raw };
  }
  return {
    ...shared,
    raw: (bytes) => bytes.toString('latin1'),
    bytes: (raw) => Buffer.from(raw, 'latin1'),
    text(raw) {
      const text = BEYOND_ASCII.test(raw) ? encoding.decode(Buffer.from(raw, 'latin1')) : raw;
      if (text === undefined) throw new ItemError(`it ${misfit(encoding)}`);
      return text;
    },
  };
}
