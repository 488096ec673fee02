import { MessageError } from '#core';
import { encodingNamed, misfit, streamDecoder, type Encoding } from './encoding';

export const NO_BYTES = Buffer.alloc(0);

/** The length of the longest byte order mark. */
export const MARK_BYTES = 3;

/** The encoding that a byte order mark at the start of `bytes` names. */
export function markedEncoding(bytes: Buffer): string | undefined {
  if (bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf) return 'utf-8';
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  return bytes[0] === 0xfe && bytes[1] === 0xff ? 'utf-16be' : undefined;
}

/** The start of a message without its byte order mark. Fails if that is the mark of another encoding. */
export function withoutMark(head: Buffer, encoding: Encoding): Buffer {
  const marked = markedEncoding(head);
  if (marked === undefined) return head;
  if (marked === encoding.name) return head.subarray(marked === 'utf-8' ? 3 : 2);
  throw new MessageError(
    `it starts with the byte order mark of ${marked}, but is read as ${encoding.name}; set "encoding" to ${marked}`,
  );
}

/** Decodes one message that is cut anywhere, without its byte order mark. Bad bytes are a `MessageError`. */
export class TextStream {
  private readonly encoding: Encoding;
  private head: Buffer | undefined = NO_BYTES;
  /** Holds a character that the end of a chunk has cut. Slower than `encoding`, so it is made only then. */
  private decoder: ReturnType<typeof streamDecoder> | undefined;
  private offset = 0;

  constructor(encoding: string) {
    this.encoding = encodingNamed(encoding);
  }

  push(chunk: Buffer): string {
    if (!this.head) return this.decode(chunk, true);
    const head = this.head.length > 0 ? Buffer.concat([this.head, chunk]) : chunk;
    this.head = head.length < MARK_BYTES ? head : undefined;
    return this.head ? '' : this.decode(withoutMark(head, this.encoding), true);
  }

  end(): string {
    return this.decode(this.head ? withoutMark(this.head, this.encoding) : NO_BYTES, false);
  }

  private decode(bytes: Buffer, stream: boolean): string {
    const start = this.offset;
    this.offset += bytes.length;
    const whole = this.decoder ? undefined : this.encoding.decode(bytes);
    if (whole !== undefined) return whole;
    try {
      if (!this.encoding.multiByte) throw new RangeError();
      this.decoder ??= streamDecoder(this.encoding.name);
      const text = this.decoder(bytes, stream);
      if (this.encoding.name === 'utf-8' && (bytes.at(-1) ?? 0x80) < 0x80) this.decoder = undefined;
      return text;
    } catch {
      throw new MessageError(`the text between bytes ${start} and ${this.offset} ${misfit(this.encoding)}`);
    }
  }
}

/** A copy of a string. V8 makes a slice point into its parent, so a kept slice keeps a whole chunk alive. */
export function detached(text: string): string {
  return text.length < 13 ? text : ` ${text}`.slice(1);
}

/** How many line feeds it holds. */
export function linesIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}
