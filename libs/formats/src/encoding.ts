import { isUtf8 } from 'node:buffer';
import { ItemError } from '#core';
import { codePage, isCodePage } from './code-pages';
import { characterName, lacks } from './faults';

export interface Encoding {
  /** The usual name, whichever was asked for. */
  readonly name: string;
  /** `undefined` if the bytes do not fit. The string shares no memory with another, and keeps a byte order mark. */
  readonly decode: (bytes: Buffer, start?: number, end?: number) => string | undefined;
  /** Fails with an `ItemError` that names a character which the encoding lacks. */
  readonly encode: (text: string) => Buffer;
  /** True if a character may take several bytes, and so may be cut by the end of a chunk. */
  readonly multiByte: boolean;
}

/** `TextDecoder` takes these names for windows-1252, which has characters that a receiver of either would not know. */
const LATIN_1 = /^(latin-?1|l1|iso[-_]?8859-?1)$/;
const ASCII = /^(us-)?ascii$/;
const MULTI_BYTE = /^(utf-|shift_jis|euc-|gb|big5)/;

const known = new Map<string, Encoding>();

export function isEncoding(name: string): boolean {
  return isCodePage(name) || usualName(name) !== undefined;
}

/** `name` must have passed `isEncoding`. */
export function encodingNamed(name: string): Encoding {
  let encoding = known.get(name);
  if (!encoding) known.set(name, (encoding = isCodePage(name) ? codePage(name) : standard(usualName(name) ?? name)));
  return encoding;
}

/** Gives text as `Rendered.data`, where UTF-8 stays a string. Fails as `Encoding.encode` does. */
export function textRenderer(name: string): (text: string) => string | Buffer {
  const encoding = encodingNamed(name);
  return encoding.name === 'utf-8' ? wellFormed : encoding.encode;
}

/** Why text could not be decoded, to follow the words that say where. */
export function misfit(encoding: Encoding): string {
  return `has bytes that are not valid ${encoding.name}; set "encoding" to the one it was saved in, such as windows-1252`;
}

function usualName(name: string): string | undefined {
  const label = name.trim().toLowerCase();
  if (LATIN_1.test(label)) return 'iso-8859-1';
  if (ASCII.test(label)) return 'us-ascii';
  try {
    const { encoding } = new TextDecoder(label);
    // It shifts between states, so its lines cannot be decoded one by one.
    return encoding === 'iso-2022-jp' ? undefined : encoding;
  } catch {
    return undefined;
  }
}

function wellFormed(text: string): string {
  if (text.isWellFormed()) return text;
  throw new ItemError(`${characterName(/\p{Cs}/u.exec(text)?.[0] ?? '')} is half a character, and cannot be written`);
}

function standard(name: string): Encoding {
  if (name === 'utf-8') return utf8;
  if (name === 'iso-8859-1') return firstCodePoints(name, /[\u0100-\u{10ffff}]/u);
  if (name === 'us-ascii') return firstCodePoints(name, /[\u0080-\u{10ffff}]/u);
  const open = () => new TextDecoder(name, { fatal: true, ignoreBOM: true });
  let decoder = open();
  const decode: Encoding['decode'] = (bytes, start, end) => {
    try {
      // Without `stream`, some versions of Node read windows-1252 as iso-8859-1.
      return decoder.decode(bytes.subarray(start, end), { stream: true }) + decoder.decode();
    } catch {
      decoder = open();
      return undefined;
    }
  };
  const multiByte = MULTI_BYTE.test(name);
  if (!name.startsWith('utf-16')) return { name, multiByte, decode, encode: inverse(name, decode, multiByte) };
  const littleEndian = (text: string) => Buffer.from(wellFormed(text), 'utf16le');
  return {
    name,
    multiByte,
    decode,
    encode: name === 'utf-16le' ? littleEndian : (text) => littleEndian(text).swap16(),
  };
}

const utf8: Encoding = {
  name: 'utf-8',
  multiByte: true,
  decode(bytes, start, end) {
    const text = bytes.toString(undefined, start, end);
    return text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end)) ? undefined : text;
  },
  encode: (text) => Buffer.from(wellFormed(text)),
};

function firstCodePoints(name: string, beyond: RegExp): Encoding {
  return {
    name,
    multiByte: false,
    decode(bytes, start, end) {
      const text = bytes.toString('latin1', start, end);
      return beyond.test(text) ? undefined : text;
    },
    encode(text) {
      const [character] = beyond.exec(text) ?? [];
      if (character) throw lacks(name, character);
      return Buffer.from(text, 'latin1');
    },
  };
}

/** Node encodes only Unicode, so the table comes from decoding every code of one or two bytes. */
function inverse(name: string, decode: Encoding['decode'], multiByte: boolean): Encoding['encode'] {
  let codes: Map<string, number> | undefined;
  const tabulate = () => {
    const table = new Map<string, number>();
    for (let code = 0; code < (multiByte ? 0xffff : 0x100); code = code === 0xff ? 0x8140 : code + 1) {
      const character = decode(Buffer.from(code > 0xff ? [code >> 8, code & 0xff] : [code]));
      if (character && !table.has(character)) table.set(character, code);
    }
    return table;
  };
  return (text) => {
    codes ??= tabulate();
    const bytes = Buffer.allocUnsafe(text.length * (multiByte ? 2 : 1));
    let length = 0;
    for (const character of text) {
      const code = codes.get(character);
      if (code === undefined) throw lacks(name, character);
      if (code > 0xff) bytes[length++] = code >> 8;
      bytes[length++] = code & 0xff;
    }
    return bytes.subarray(0, length);
  };
}
