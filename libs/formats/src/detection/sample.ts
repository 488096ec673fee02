import { KiB, MessageError, MiB, pauseIfDue, whole } from '#core';
import type { OpenReader } from '../format';
import { isCodePage } from '../text/code-pages';
import { encodingNamed } from '../text/encoding';
import { markedEncoding } from '../text/text-stream';

/** A file's bytes so far. */
export interface Content {
  sizeBytes: number;
  read(offset: number, sizeBytes: number): AsyncIterable<Buffer> | Buffer[];
}

/** How much of each end is looked at. */
const END_BYTES = 16 * KiB;
/** A larger file is not read through just to see how it ends. */
const MOST_SCANNED_BYTES = 64 * MiB;

/** A file with its two ends as text. Only ASCII is sure to be right in that text, and nothing else is looked for. */
export class Sample {
  private constructor(
    readonly content: Content,
    private readonly reader: OpenReader,
    private readonly decode: (bytes: Buffer) => string,
    readonly head: string,
    readonly tail: string,
  ) {}

  static async of(content: Content, reader: OpenReader, encoding = 'utf-8'): Promise<Sample> {
    const { sizeBytes } = content;
    const head = await whole(content.read(0, Math.min(sizeBytes, END_BYTES)));
    const decode = decoderOf(markedEncoding(head) ?? encoding);
    const tailAt = sizeBytes - END_BYTES + (sizeBytes % 2);
    const text = decode(head);
    const tail = sizeBytes > END_BYTES ? decode(await whole(content.read(tailAt, sizeBytes - tailAt))) : text;
    return new Sample(content, reader, decode, text, tail);
  }

  get isSmall(): boolean {
    return this.content.sizeBytes <= END_BYTES;
  }

  get isScannable(): boolean {
    return this.content.sizeBytes <= MOST_SCANNED_BYTES;
  }

  /** Old transfer programs end a file with 0x1a. */
  get endsLine(): boolean {
    return '\n\r\x1a'.includes(this.tail.at(-1) ?? ' ');
  }

  get lastLine(): string {
    return this.tail.slice(Math.max(this.tail.lastIndexOf('\n'), this.tail.lastIndexOf('\r')) + 1);
  }

  async scan<Scanner extends { push(text: string): void }>(scanner: Scanner): Promise<Scanner> {
    if (this.isSmall) scanner.push(this.head);
    else for await (const chunk of this.chunks()) scanner.push(this.decode(chunk));
    return scanner;
  }

  /** Whether it holds a record, and ends after a sound one. Also true for a fault that no further bytes would mend. */
  async readsToEnd({ faultsCount = false } = {}): Promise<boolean> {
    if (!this.isScannable) return false;
    let [isSound, atEnd] = [false, false];
    const reader = this.reader({ item: () => (isSound = true), fault: () => (isSound = faultsCount) });
    try {
      for await (const chunk of this.chunks()) reader.push(chunk);
      atEnd = true;
      reader.end();
      return isSound;
    } catch (error) {
      if (!(error instanceof MessageError)) throw error;
      return !atEnd;
    }
  }

  private async *chunks(): AsyncIterable<Buffer> {
    for await (const chunk of this.content.read(0, this.content.sizeBytes)) {
      yield chunk;
      await pauseIfDue();
    }
  }
}

function decoderOf(name: string): (bytes: Buffer) => string {
  const encoding = encodingNamed(name);
  if (encoding.name.startsWith('utf-16')) return (bytes) => new TextDecoder(encoding.name).decode(bytes);
  if (isCodePage(name)) return (bytes) => (encoding.decode(bytes) ?? '').replaceAll('\u0085', '\n');
  return (bytes) => bytes.toString('latin1');
}

/** Whether a file ends where a whole one would. */
export type CompletenessTest = (sample: Sample, fileName: string) => boolean | Promise<boolean>;
