import { MessageError } from '#core';
import { encodingNamed, isEncoding } from '../text/encoding';
import { markedEncoding, NO_BYTES, TextStream } from '../text/text-stream';

/** A declaration ends within this many bytes. */
const HEAD_BYTES = 256;

/** Decodes an XML message by the setting or, without one, by what the message declares. */
export class XmlText {
  private stream: TextStream | undefined;
  private head: Buffer = NO_BYTES;

  constructor(encoding: string | undefined) {
    if (encoding !== undefined) this.stream = new TextStream(encoding);
  }

  push(chunk: Buffer): string {
    if (this.stream) return this.stream.push(chunk);
    this.head = this.head.length > 0 ? Buffer.concat([this.head, chunk]) : chunk;
    return this.head.length < HEAD_BYTES ? '' : this.start().push(this.head);
  }

  end(): string {
    if (this.stream) return this.stream.end();
    const stream = this.start();
    return stream.push(this.head) + stream.end();
  }

  private start(): TextStream {
    return (this.stream = new TextStream(declaredEncoding(this.head)));
  }
}

/** By appendix F of the XML specification. */
export function declaredEncoding(bytes: Buffer): string {
  const head = bytes.subarray(0, HEAD_BYTES);
  const start = head.toString('hex', 0, 2);
  const unicode = markedEncoding(head) ?? { '3c00': 'utf-16le', '003c': 'utf-16be' }[start];
  if (unicode) return unicode;
  const text = encodingNamed(start === '4c6f' ? 'ibm037' : 'latin1').decode(head) ?? '';
  const [, name = 'utf-8'] = /^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"']*)["']/.exec(text) ?? [];
  if (isEncoding(name) && !/^(utf-16|ucs|unicode)/i.test(name)) return name;
  const problem = isEncoding(name) ? 'but its bytes are not in it' : 'which is not known';
  throw new MessageError(`it declares the encoding "${name}", ${problem}; set "encoding" to the one it was saved in`);
}
