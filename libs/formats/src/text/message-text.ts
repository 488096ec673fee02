// A whole message as text, for a person to read and correct.

import { MessageError } from '#core';
import { edifactEncoding, startsAsEdifact } from '../edi/edifact-text';
import { declaredEncoding } from '../xml/text';
import { encodingNamed, readingEncoding, type Encoding } from './encoding';
import { markedEncoding, NO_BYTES } from './text-stream';

interface Settings {
  format: string;
  encoding?: string;
}

const XML_ENCODING = /^(\s*<\?xml\s[^>]*?encoding\s*=\s*["'])[^"']*/;

function isXml({ format }: Settings): boolean {
  return format === 'xml' || format === 'idoc-xml';
}

function declaredByXml(head: Buffer): string | undefined {
  try {
    return declaredEncoding(head);
  } catch (error) {
    if (error instanceof MessageError) return undefined;
    throw error;
  }
}

/** The encoding of a message that starts with `head`: by its byte order mark, the settings, or what it declares. */
export function encodingOfMessage(settings: Settings, head: Buffer): Encoding {
  const { format, encoding } = settings;
  const marked = markedEncoding(head);
  if (marked) return encodingNamed(marked);
  if (format === 'edifact' || (format === 'raw' && startsAsEdifact(head))) return edifactEncoding(encoding, head);
  const declared = isXml(settings) || format === 'raw' ? declaredByXml(head) : undefined;
  return readingEncoding(encoding ?? declared ?? 'utf-8');
}

/**
 * The bytes that are read as `text` under these settings. `shownIn` is the encoding of the message that it replaces.
 * Fails with an `ItemError` that names a character which the encoding lacks.
 */
export function encodeMessage(settings: Settings, text: string, shownIn = 'utf-8'): Buffer {
  // Nothing reads a raw message, so it has to reach its receiver in the encoding that it claims.
  if (settings.format === 'raw') {
    const isWide = shownIn.startsWith('utf-16');
    return (isWide ? encodingNamed(shownIn) : encodingOfMessage(settings, Buffer.from(text))).encode(text);
  }
  const unmarked = text.replace(/^\ufeff/, '');
  // XML that is free to name its encoding gets the one that has every character.
  const isFree = isXml(settings) && settings.encoding === undefined;
  return encodingOfMessage(settings, NO_BYTES).encode(isFree ? unmarked.replace(XML_ENCODING, '$1UTF-8') : unmarked);
}
