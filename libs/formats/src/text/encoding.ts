import { isUtf8 } from 'node:buffer';
import { ItemError } from '#core';
import { characterName, lacks } from '../faults';
import { codePage, isCodePage } from './code-pages';
import { tableEncoder } from './code-table';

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
/** Each is read as a Windows page, which has more characters at 80 to 9F, and is written without those. */
const WINDOWS_PAGES: Record<string, string> = { 'iso-8859-9': 'windows-1254', 'tis-620': 'windows-874' };
/** What Node makes of the codes that Windows and Hong Kong added to these pages. */
const MISREAD: Record<string, RegExp> = { 'euc-kr': /[\x80-\x9f]/, 'big5-hkscs': /\p{Co}/u };
/** Some versions of Node give IBM's order of these three in shift_jis and ibm866. */
const IBM_CONTROLS: Record<string, string> = { '\x1c': '\x1a', '\x7f': '\x1c', '\x1a': '\x7f' };
const IBM_CONTROL = new RegExp(`[${Object.keys(IBM_CONTROLS).join('')}]`);
const MORE = { stream: true };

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

/** For a reader that turns text back into bytes: its `encode` takes whatever its `decode` gave. */
export function readingEncoding(name: string): Encoding {
  return encodingNamed(WINDOWS_PAGES[encodingNamed(name).name] ?? name);
}

/** Decodes pieces that may end within a character while `more` are to come. Throws for bytes that do not fit. */
export function streamDecoder(name: string): (bytes: Buffer | undefined, more: boolean) => string {
  const decoder = new TextDecoder(name, { fatal: true, ignoreBOM: true });
  const misread = MISREAD[name];
  const swaps = !name.startsWith('utf-') && decoder.decode(Buffer.of(0x1a)) === '\x1c';
  return (bytes, more) => {
    const text = more ? decoder.decode(bytes, MORE) : decoder.decode(bytes);
    if (misread?.test(text)) throw new RangeError(`not ${name}`);
    return swaps && IBM_CONTROL.test(text)
      ? text.replace(new RegExp(IBM_CONTROL, 'g'), (control) => IBM_CONTROLS[control] as string)
      : text;
  };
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
  if (label === 'big5-hkscs') return label;
  try {
    const { encoding } = new TextDecoder(label);
    const standardPage = Object.keys(WINDOWS_PAGES).find((name) => WINDOWS_PAGES[name] === encoding);
    if (standardPage && !/1254|874/.test(label)) return standardPage;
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
  let next = streamDecoder(name);
  const decode: Encoding['decode'] = (bytes, start, end) => {
    try {
      // Without `stream`, some versions of Node read windows-1252 as iso-8859-1.
      return next(bytes.subarray(start, end), true) + next(undefined, false);
    } catch {
      next = streamDecoder(name);
      return undefined;
    }
  };
  const multiByte = MULTI_BYTE.test(name);
  if (!name.startsWith('utf-16')) {
    const own: Encoding['decode'] = (bytes) =>
      name in WINDOWS_PAGES && /[\x80-\x9f]/.test(bytes.toString('latin1')) ? undefined : decode(bytes);
    return { name, multiByte, decode, encode: tableEncoder(name, own, multiByte) };
  }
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
