import { isUtf8 } from 'node:buffer';

// A file's name is bytes. One that is not UTF-8 travels as text with each high byte as a private-use character, which
// survives JSON and the store, and leads back to the same file.

const FIRST = 0xef00;
const ESCAPED = /[\uEF80-\uEFFF]/;

/** Whether a name that was decoded as UTF-8 may not lead back to its file. */
export function isLossy(name: string): boolean {
  return /[\uFFFD\uEF80-\uEFFF]/.test(name);
}

/** For a name that was decoded with one character a byte. */
export function nameFromLatin1(name: string): string {
  if (!/[\x80-\xff]/.test(name)) return name;
  const bytes = Buffer.from(name, 'latin1');
  const text = bytes.toString();
  if (isUtf8(bytes) && !ESCAPED.test(text)) return text;
  return String.fromCharCode(...[...bytes].map((byte) => (byte < 0x80 ? byte : FIRST + byte)));
}

export function systemPath(path: string): string | Buffer {
  if (!ESCAPED.test(path)) return path;
  return Buffer.concat(
    [...path].map((one) => (ESCAPED.test(one) ? Buffer.of(one.charCodeAt(0) - FIRST) : Buffer.from(one))),
  );
}
