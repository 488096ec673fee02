// What tells one record from the next: a line end, a length prefix (RDW), or nothing.
import { UsageError } from '#core';
import { NEWLINES } from '../settings';
import type { Charset } from './layout';
import type { FixedReadSettings } from './settings';

type Newline = FixedReadSettings['newline'];

export const PREFIX_BYTES = 4;
/** The most that z/OS allows after a prefix. */
export const MAX_PREFIXED_BYTES = 32_756;

const ENDINGS = { ...NEWLINES, nl: '\u0085', none: '' };

/** Gives a record with what stands around it in a file. */
export type Framer = (record: Buffer) => Buffer[];

export function framer(newline: Newline, { encoding, ebcdic }: Charset): Framer {
  if (newline === 'rdw') return (record) => [prefixOf(record), record];
  if (newline === 'nl' && !ebcdic) {
    throw new UsageError('"newline: nl" is the line end of EBCDIC; set "encoding" to a page such as ibm037, or use lf');
  }
  const ending = encoding.encode(ENDINGS[newline]);
  return (record) => [record, ending];
}

export function endsLines(newline: Newline): boolean {
  return newline !== 'none' && newline !== 'rdw';
}

function prefixOf({ length }: Buffer): Buffer {
  return Buffer.of((length + PREFIX_BYTES) >> 8, length + PREFIX_BYTES, 0, 0);
}

/** The length that the prefix at `at` gives, which includes its own. Undefined if no prefix is there. */
export function prefixedLength(bytes: Buffer, at: number): number | undefined {
  if (bytes[at + 2] !== 0 || bytes[at + 3] !== 0) return undefined;
  const length = bytes.readUInt16BE(at);
  return length >= PREFIX_BYTES ? length : undefined;
}
