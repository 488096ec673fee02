// A file of EDIFACT interchanges as text. Each may name another character set.

import { ItemError } from '#core';
import { isCodePage } from '../text/code-pages';
import { readingEncoding, type Encoding } from '../text/encoding';
import { byteText } from './byte-text';
import { encodingOfSyntax, textUnder } from './character-sets';

const INTERCHANGE_START = /(?=UNB[^\w\s]UNO[A-Z])/;

export function startsAsEdifact(head: Buffer): boolean {
  return /^\s*UN[AB][^\w\s]/.test(head.toString('latin1', 0, 64));
}

function identifierOf(interchange: string): string {
  return /^UNB[^\w\s](UNO[A-Z])/.exec(interchange)?.[1] ?? '';
}

function unlessItFails<Result>(convert: () => Result): Result | undefined {
  try {
    return convert();
  } catch (error) {
    if (error instanceof ItemError) return undefined;
    throw error;
  }
}

/** Decodes as the reader does under the route's `encoding`, and encodes to bytes that it reads as the same text. */
export function edifactEncoding(setting: string | undefined, head: Buffer): Encoding {
  const codec = byteText(setting ?? 'utf-8');
  if (isCodePage(codec.encoding.name)) return codec.encoding;
  const read = (raw: string) => unlessItFails(() => textUnder(identifierOf(raw), codec, setting !== undefined)(raw));

  function written(text: string): { name: string; bytes: Buffer } | undefined {
    for (const name of [setting, encodingOfSyntax(identifierOf(text)), 'utf-8']) {
      const bytes = name === undefined ? undefined : unlessItFails(() => readingEncoding(name).encode(text));
      if (name && bytes && read(codec.raw(bytes)) === text) return { name, bytes };
    }
    return undefined;
  }

  const first = codec.raw(head).split(INTERCHANGE_START, 2).at(-1) ?? '';
  const named = written(read(first) ?? '');
  return {
    name: named && codec.raw(named.bytes) === first ? readingEncoding(named.name).name : codec.encoding.name,
    multiByte: true,
    decode(bytes, start, end) {
      const texts = codec.raw(bytes.subarray(start, end)).split(INTERCHANGE_START).map(read);
      return texts.includes(undefined) ? undefined : texts.join('');
    },
    // Where nothing fits, the route's encoding names the character that it lacks.
    encode: (text) =>
      Buffer.concat(text.split(INTERCHANGE_START).map((part) => written(part)?.bytes ?? codec.encoding.encode(part))),
  };
}
